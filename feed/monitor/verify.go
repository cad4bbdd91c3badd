package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/receiver"
	"loomwatch/feed/shell"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/model/query"
	"loomwatch/model/state"
)

const (
	// DefaultVerifyEvery is how often a monitor that follows the feed verifies.
	DefaultVerifyEvery = 15 * time.Minute
	// readRowsFor is the time limit on all of the receiver's sources together.
	readRowsFor = 5 * time.Minute
	// A verify that failed, or left a known difference undecided, is tried again this soon.
	verifyAgainAfter = 30 * time.Second
)

// VerifyConfig says where the receiver's own rows are. Each source may be empty.
type VerifyConfig struct {
	Nights, Bookings, Received string
	// Every is the time between verifies while following. Zero is only when asked.
	Every time.Duration
}

// Given reports whether there is anything to verify.
func (c VerifyConfig) Given() bool { return c.Nights+c.Bookings+c.Received != "" }

// verifier holds the parsed sources, and lets one verify run at a time.
type verifier struct {
	sources [3]receiver.Source // by sourceNames
	turn    chan struct{}
}

var sourceNames = [...]string{"nights", "bookings", "received"}

func (m *Monitor) addVerifier() (err error) {
	c := m.config.Verify
	m.verifier.turn = make(chan struct{}, 1)
	for i, text := range [...]string{c.Nights, c.Bookings, c.Received} {
		if text == "" {
			continue
		}
		if m.verifier.sources[i], err = receiver.Parse(text, m.database); err != nil {
			return Usage(&state.TableError{Source: sourceNames[i], Err: err})
		}
	}
	return nil
}

func (v *verifier) names() (names []string) {
	for i, source := range v.sources {
		if source.Given() {
			names = append(names, sourceNames[i])
		}
	}
	return names
}

func (v *verifier) read(ctx context.Context) (tables [3]*state.Table, _ error) {
	limited, cancel := context.WithTimeout(ctx, readRowsFor)
	defer cancel()
	for i, source := range v.sources {
		var err error
		switch {
		case !source.Given():
		case sourceNames[i] == "received":
			tables[i], err = source.Received(limited)
		default:
			tables[i], err = source.Rows(limited)
		}
		if err != nil && limited.Err() != nil {
			err = cmp.Or(ctx.Err(), fmt.Errorf("no answer within %s", model.RoundAge(readRowsFor)))
		}
		if err != nil {
			return tables, &state.TableError{Source: sourceNames[i], Err: err}
		}
	}
	return tables, nil
}

// CanVerify reports whether any source was given.
func (m *Monitor) CanVerify() bool { return m.config.Verify.Given() }

// Verified is what a verify found.
type Verified struct {
	*state.Outcome
	Snapshot *index.Snapshot
	// Current says that the head was read after the rows. Otherwise the receiver may be
	// ahead of the archive, and nothing is recorded.
	Current  bool
	Recorded bool // in the archive, so that it counts in the verdict
}

// Verify compares the receiver's rows with the feed, within a query that may be empty.
// The result for the production application is recorded, and so is a failure.
func (m *Monitor) Verify(ctx context.Context, q *query.Query) (*Verified, error) {
	select {
	case m.verifier.turn <- struct{}{}:
		defer func() { <-m.verifier.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// A long first download must not lie between the rows and the head.
	question := NightQuestion{Query: q}
	if err := m.readForVerify(ctx, question); err != nil {
		return nil, err
	}
	a, _ := m.source()
	began := a.Snapshot().Clock(time.Now())
	tables, err := m.verifier.read(ctx)
	var result *Verified
	if err == nil {
		result, err = m.compare(ctx, a, question, tables, began)
	}
	_, sourceFailed := errors.AsType[*state.TableError](err)
	if nothing, ok := errors.AsType[*state.NothingCompared](err); ok && len(nothing.Awaited) > 0 {
		sourceFailed = false // its values are only too recent
	}
	switch {
	case !m.config.Receiver || a.Snapshot().FromFiles || ctx.Err() != nil:
	case sourceFailed && q.Empty():
		err = errors.Join(err, m.recordFailure(a, err))
	case err == nil && result.Current:
		err = m.recordOutcome(a, result.Outcome, began)
		result.Recorded = err == nil
	}
	return result, err
}

// readForVerify reads the head and what the question needs. Bookings and received events
// may be any property's.
func (m *Monitor) readForVerify(ctx context.Context, question NightQuestion) error {
	if c := m.config.Verify; c.Received != "" {
		question.Query = new(query.Query)
	}
	return m.readForNights(ctx, question)
}

// awaitSharedPoll gives whoever keeps an offline archive fresh the time to poll once more.
func (m *Monitor) awaitSharedPoll(ctx context.Context, since time.Time) {
	for m.follower == nil && !m.Snapshot().FromFiles {
		m.refresh(nil)
		s := m.Snapshot()
		if !s.PolledAt.Before(since) || s.Clock(time.Now()).Sub(s.PolledAt) > sharedPollWithin || sleep(ctx, viewsApart) != nil {
			return
		}
	}
}

// A process that follows the feed polls at least this often, unless its budget is tight.
const sharedPollWithin = 6 * time.Second

func (m *Monitor) compare(ctx context.Context, a *archive.Archive, question NightQuestion, tables [3]*state.Table, began time.Time) (
	*Verified, error) {
	m.awaitSharedPoll(ctx, began)
	if err := m.readForVerify(ctx, question); err != nil {
		return nil, err
	}
	current, link := m.source()
	if current != a {
		return nil, errFeedChanged
	}
	s := a.Snapshot()
	var atRisk model.Ranges
	if question.UsesRisk() {
		v := m.View()
		s, atRisk = v.Snapshot, v.Risk.Sequences
	}
	question.allBookings = tables[1] != nil || tables[2] != nil
	if question.Empty() && !question.allBookings {
		question.only = state.TypesFor(tables[0])
	}
	nights, err := question.answer(ctx, s, a, atRisk)
	if err != nil {
		return nil, err
	}
	c := &state.Comparison{
		Nights: tables[0], Bookings: tables[1], Received: tables[2], Grid: nights.Grid, Reader: a, Now: began,
		Grace: m.View().Limits.Warn,
		Asked: state.Question{
			Nights: nights.Filter.Nights, Night: nights.Matches, Source: nights.MatchesSource,
			PastToo: question.NamesNights(), Narrow: !question.Empty(),
		},
	}
	if c.Bookings != nil || c.Received != nil {
		found, err := search(ctx, question.Query, Found{Snapshot: s, Reader: a}, atRisk, nil, nil)
		if err != nil {
			return nil, err
		}
		c.Asked.Events = found.Selection
	}
	unread := s.Unread()
	if link.Online {
		unread = link.Holes // the rest was read through the API's filters, or is other properties'
	}
	c.CertainAbove = max(unread.Max(), s.Gaps().Max())
	if s.Verification != nil {
		c.Known = s.Verification.Differences
	}
	outcome, err := c.Run(ctx)
	return &Verified{Outcome: outcome, Snapshot: s, Current: link.Online || !s.PolledAt.Before(began)}, err
}

func (m *Monitor) recordOutcome(a *archive.Archive, outcome *state.Outcome, began time.Time) error {
	defer m.notify()
	late := m.nearlyLate(a)
	return a.RecordVerification(func(s *index.Snapshot) (*model.Verification, []model.Action) {
		var lacking []model.Range
		for _, d := range outcome.Differences {
			lacking = append(lacking, model.Range{From: d.Sequence, To: d.Sequence})
		}
		verified := model.Marked(s.Actions, model.Verified, model.Withdrawn)
		actions := slices.DeleteFunc([]model.Action{
			{Kind: model.Verified, Sequences: outcome.Confirmed.Minus(verified).Intersect(late), Who: m.config.Who, At: began},
			{Kind: model.Withdrawn, Sequences: verified.Intersect(model.RangesOf(lacking...)), Who: m.config.Who, At: began},
		}, func(action model.Action) bool { return len(action.Sequences) == 0 })
		return health.AfterVerify(s.Verification, outcome, m.verifier.names(), began), actions
	})
}

// quoted finds what an error quotes. That may be a cell with a guest's details, which
// must reach neither the archive nor, through the verdict, a page.
var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B'[^']*'\B`)

// shareable words a source's failure without what the source gave or printed.
func shareable(failure error) string {
	return quoted.ReplaceAllString(shell.WithoutOutput(failure).Error(), `"…"`)
}

func (m *Monitor) recordFailure(a *archive.Archive, failure error) error {
	problem := shareable(failure)
	defer m.notify()
	return a.RecordVerification(func(s *index.Snapshot) (*model.Verification, []model.Action) {
		return health.AfterFailedVerify(s.Verification, problem, m.verifier.names(), s.Clock(time.Now())), nil
	})
}

// verifiesOnSchedule is false offline. A viewer may be unable to read the sources, and
// its failure would count for everyone.
func (m *Monitor) verifiesOnSchedule() bool {
	c := m.config
	return c.Follow && !c.Offline && c.Receiver && c.Verify.Given() && c.Verify.Every > 0
}

// verifyOnSchedule verifies at once, and then at the set interval.
func (m *Monitor) verifyOnSchedule() {
	for wait := time.Duration(0); sleep(m.ctx, wait) == nil; {
		wait = m.config.Verify.Every
		result, err := m.Verify(m.ctx, new(query.Query))
		if err != nil || !result.Current || len(result.Awaited) > 0 && len(m.View().Drift.Differences) > 0 {
			wait = min(wait, verifyAgainAfter)
		}
	}
}
