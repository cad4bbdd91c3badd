package health

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// PageEvent is what a notification says of an alert.
type PageEvent string

// The events. An alert has one Trigger, any number of Updates and one Resolve.
const (
	Trigger PageEvent = "trigger"
	Update  PageEvent = "update"
	Resolve PageEvent = "resolve"
)

// PageRules are the user's choices about paging.
type PageRules struct {
	Hold     time.Duration // how long a change for the better must last to be believed
	Renotify time.Duration // between reminders; 0 sends none
}

// A longer pause between two verdicts, as when a laptop sleeps, is time unobserved.
const longestPause = 30 * time.Second

// An open alert whose last page was refused is told again this often.
const retellEvery = 5 * time.Minute

// Pager decides when to notify. It remembers only how long this process has seen
// each thing, so a restart counts as neither ok nor unknown.
type Pager struct {
	PageRules

	now         time.Time
	verdict     Verdict
	steadySince time.Time           // the level and the causes have not changed since
	knownSince  time.Time           // zero while something is unknown
	blindFor    time.Duration       // unknown in all, since all was last known for a whole Hold
	causes      map[Cause]time.Time // the present ones, and since when
}

// Observe takes the verdict of a moment. Trouble and Blindness then speak of it.
func (p *Pager) Observe(v Verdict, now time.Time) {
	pause := now.Sub(p.now)
	if p.now.IsZero() || pause < 0 || pause > longestPause {
		*p = Pager{PageRules: p.PageRules, steadySince: now, blindFor: p.blindFor}
	} else if p.verdict.incomplete() {
		p.blindFor += pause
	}
	causes := map[Cause]time.Time{}
	for _, cause := range v.Troubles() {
		causes[cause] = now
		if since, present := p.causes[cause]; present {
			causes[cause] = since
		}
	}
	if v.Level != p.verdict.Level || !maps.Equal(causes, p.causes) || v.incomplete() {
		p.steadySince = now
	}
	p.now, p.verdict, p.causes = now, v, causes
	switch {
	case v.incomplete():
		p.knownSince = time.Time{}
	case p.knownSince.IsZero():
		p.knownSince = now
	case p.held(p.knownSince):
		p.blindFor = 0
	}
}

// held reports whether a whole Hold has passed. A clock that was set back must not
// keep an alert open until it has caught up.
func (p *Pager) held(since time.Time) bool { return p.now.Sub(since).Abs() >= p.Hold }

// Trouble moves the alert about known trouble on. The alert is nil while none is
// open, and a new one gets the id.
func (p *Pager) Trouble(open *Alert, id string) (*Alert, *Page) {
	level := p.verdict.Level
	p.noteConsumers(open, Warning)
	switch {
	case open == nil && level < Warning:
		return nil, nil
	case open == nil:
		open = p.newAlert(id)
		p.noteConsumers(open, Warning)
		p.noteTrouble(open)
		return open, p.tell(open, Page{Event: Trigger})
	case level == OK && p.held(p.steadySince) && p.held(open.SeenAt):
		return nil, p.tell(open, Page{Event: Resolve, Dropped: open.Consumers})
	case level == OK:
		return open, nil
	}
	worse := level == Critical && open.CriticalAt.IsZero()
	if worse || p.hasNewCause(open) {
		p.noteTrouble(open)
		return open, p.tell(open, Page{Event: Update})
	}
	p.refresh(open)
	return open, p.remind(open, Page{})
}

// Doubt keeps count of a spell of not knowing in an alert that nobody is told of, so that a
// restart does not start it again. It reports whether the spell has lasted for the given time.
// A long stop counts only if requests are failing after it too.
func (p *Pager) Doubt(spell *Alert, failing bool, after time.Duration) (_ *Alert, overdue bool) {
	if !p.verdict.incomplete() {
		return nil, false
	}
	if spell == nil || p.now.Before(spell.Began) {
		spell = &Alert{Began: p.now, SeenAt: p.now}
	}
	if pause := p.now.Sub(spell.SeenAt); pause > longestPause {
		spell.Unobserved += int64(pause.Seconds())
	}
	spell.SeenAt = p.now
	lasted := p.now.Sub(spell.Began)
	if !failing {
		lasted -= time.Duration(spell.Unobserved) * time.Second
	}
	return spell, lasted >= after
}

// Blindness moves on the alert about not knowing, which opens after the
// given time. It goes by the reasons: a warning must not hide a rejected key.
func (p *Pager) Blindness(open *Alert, id string, after time.Duration) (*Alert, *Page) {
	blind := p.verdict.incomplete()
	p.noteConsumers(open, Unknown)
	wrongKey := p.verdict.Has(WrongIntegration) // which no waiting mends
	switch {
	case open == nil && blind && (wrongKey || p.blindFor >= after):
		open = p.newAlert(id)
		open.WrongKey = wrongKey
		p.noteConsumers(open, Unknown)
		return open, p.tell(open, Page{Event: Trigger, Blind: true})
	case open == nil:
		return nil, nil
	case wrongKey && !open.WrongKey:
		open.SeenAt, open.WrongKey = p.now, true
		return open, p.tell(open, Page{Event: Update, Blind: true})
	case blind:
		open.SeenAt = p.now
		return open, p.remind(open, Page{Blind: true})
	case p.held(p.knownSince) && p.held(open.SeenAt):
		return nil, p.tell(open, Page{Event: Resolve, Blind: true, Dropped: open.Consumers})
	}
	return open, nil
}

// Leave closes an alert whose feed is no longer read, once nobody else has seen it for a whole Hold.
func (p *Pager) Leave(open *Alert) *Page {
	if !p.held(open.SeenAt) {
		return nil
	}
	return p.tell(open, Page{Event: Resolve, Left: cmp.Or(open.Feed, "its integration")})
}

// noteConsumers keeps the names of the consumers that have a reason of that level or
// worse, until they are seen without any.
func (p *Pager) noteConsumers(open *Alert, least Level) {
	if open == nil {
		return
	}
	for _, name := range p.verdict.Watched {
		i := slices.IndexFunc(p.verdict.Reasons, func(r Reason) bool { return r.Consumer == name })
		switch {
		case i < 0, least == Unknown && p.verdict.Reasons[i].Level != Unknown:
			open.Consumers = slices.DeleteFunc(open.Consumers, func(noted string) bool { return noted == name })
		case p.verdict.Reasons[i].Level >= least && !slices.Contains(open.Consumers, name):
			open.Consumers = append(open.Consumers, name)
		}
	}
}

func (p *Pager) newAlert(id string) *Alert {
	return &Alert{ID: id, Began: p.now, SeenAt: p.now}
}

// hasNewCause waits out the causes that a recovery passes through.
func (p *Pager) hasNewCause(open *Alert) bool {
	for cause, since := range p.causes {
		if _, told := open.Causes[cause]; !told && p.held(since) {
			return true
		}
	}
	return false
}

// noteTrouble marks all that is wrong now as told.
func (p *Pager) noteTrouble(open *Alert) {
	if open.Causes == nil {
		open.Causes = map[Cause]time.Time{}
	}
	maps.Copy(open.Causes, p.causes)
	p.refresh(open)
}

// refresh notes what is still so, and forgets what has been over for a whole Hold,
// so that its return is news.
func (p *Pager) refresh(open *Alert) {
	open.SeenAt = p.now
	settled := p.held(p.steadySince)
	if p.verdict.Level == Critical {
		open.CriticalAt = p.now
	} else if settled && p.held(open.CriticalAt) {
		open.CriticalAt = time.Time{}
	}
	for cause, seenAt := range open.Causes {
		if _, present := p.causes[cause]; present {
			open.Causes[cause] = p.now
		} else if settled && p.held(seenAt) {
			delete(open.Causes, cause)
		}
	}
}

// remind keeps quiet in the first moments of a process, when nothing is known yet.
func (p *Pager) remind(open *Alert, page Page) *Page {
	every := p.Renotify
	if open.Refused != "" {
		every = min(cmp.Or(every, retellEvery), retellEvery)
	}
	starting := p.verdict.Level == Unknown && p.blindFor < min(every, longestPause)
	if every == 0 || starting || p.now.Sub(open.ToldAt).Abs() < every {
		return nil
	}
	page.Event, page.Reminder = Update, true
	return p.tell(open, page)
}

func (p *Pager) tell(open *Alert, page Page) *Page {
	if open.Refused == Trigger && page.Event == Update {
		page.Event = Trigger
	}
	open.ToldAt, open.Refused = p.now, ""
	page.ID, page.Lasted = open.ID, max(p.now.Sub(open.Began), 0)
	return &page
}

// incomplete reports whether something is unknown, even beside known trouble.
func (v Verdict) incomplete() bool {
	return slices.ContainsFunc(v.Reasons, func(r Reason) bool { return r.Level == Unknown })
}

// Troubles is the causes of a warning or worse, without those that only accompany another.
func (v Verdict) Troubles() (causes []Cause) {
	for _, r := range v.Reasons {
		if r.Level >= Warning && !r.Cause.Accompanies() {
			causes = append(causes, r.Cause)
		}
	}
	return causes
}

// Accompanies reports whether a cause only ever adds detail to another.
func (c Cause) Accompanies() bool { return c == StaleData || c == AcceptingAgain }
