package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

// A feed that is reset more often than this is a broken server, and must not fill
// the disk with new archives.
const newArchivesApart = 10 * time.Second

var errKeepsChanging = errors.New("the feed keeps changing: its replies are not from one series of events")

// selector finds the archive that the key's feed belongs in. No other is ever shown.
//
// A key that has proved itself before gets its archive at once. Otherwise an empty
// throwaway is shown until an event names the integration. Each archive of that
// integration is then tried with one poll, and a new one is made only when all
// have turned out to hold other feeds.
type selector struct {
	dir   archive.Dir
	host  string
	owner archive.Owner

	shown   *archive.Archive
	reading *archive.Archive // what replies are weighed against: shown, or one on trial
	search  *search          // nil unless the feed's archive is being looked for
	left    archive.Name     // the last shown archive that turned out to hold another feed

	blank     *archive.Archive // the latest throwaway
	createdAt time.Time
	files     map[archive.Name]*archive.Archive
	// Readers may still hold an archive that was left, so these stay open to the end.
	everShown []*archive.Archive
}

// search is what has been found out about one integration's archives.
type search struct {
	integration model.Integration
	found       map[archive.Name]evidence // none for an archive that is still to be tried
	trials      int
	empty       bool // the archive on trial held no event when it was chosen
}

// start shows the archive that the key last proved to be its own, if there is one.
func (sel *selector) start(owner archive.Owner) error {
	sel.owner, sel.search, sel.left = owner, nil, archive.Name{}
	listings, err := sel.dir.List(func(n archive.Name) bool { return n.Host == sel.host })
	if err = errors.Join(err, sel.showBlank()); err != nil {
		return err
	}
	i := slices.IndexFunc(listings, func(l archive.Listing) bool { return l.OwnedBy(owner) })
	if i < 0 {
		return nil
	}
	a, err := sel.open(listings[i].Name, model.Integration{ID: listings[i].Integration})
	if err == nil {
		sel.show(a)
	}
	return err
}

func (sel *selector) show(a *archive.Archive) {
	sel.shown, sel.reading = a, a
	if !slices.Contains(sel.everShown, a) {
		sel.everShown = append(sel.everShown, a)
	}
}

func (sel *selector) showBlank() error {
	if sel.blank == nil || sel.blank.Snapshot().HeadKnown {
		blank, err := archive.Throwaway(model.Feed{})
		if err != nil {
			return err
		}
		sel.blank = blank
	}
	sel.show(sel.blank)
	return nil
}

func (sel *selector) open(name archive.Name, integration model.Integration) (*archive.Archive, error) {
	if a := sel.files[name]; a != nil {
		return a, a.Refresh()
	}
	a, err := sel.dir.Open(name, integration)
	if err == nil {
		sel.files[name] = a
	}
	return a, err
}

// nameOf is the zero Name for a throwaway.
func (sel *selector) nameOf(a *archive.Archive) archive.Name {
	for name, file := range sel.files {
		if file == a {
			return name
		}
	}
	return archive.Name{}
}

// onTrial reports whether the archive being read has yet to be proved this key's.
func (sel *selector) onTrial() bool { return sel.reading != sel.shown }

func (sel *selector) trials() int {
	if sel.search == nil {
		return 0
	}
	return sel.search.trials
}

// abandonTrial starts the search again, for the archives are no longer as they were listed.
func (sel *selector) abandonTrial() error {
	sel.search = nil
	return sel.showBlank()
}

// consider takes in a reply that did not prove the archive being read, and moves
// on to the next one to try. It reports whether the reply belongs in that one.
func (sel *selector) consider(r reply, found evidence, now time.Time) (belongs bool, err error) {
	tried := sel.nameOf(sel.reading)
	integration := cmp.Or(r.integration, sel.reading.Snapshot().Integration)
	if sel.search == nil || sel.search.integration.ID != integration.ID {
		sel.search = &search{integration: integration, found: map[archive.Name]evidence{}}
	}
	sel.search.found[tried] = found
	sel.search.trials++
	if found == otherFeed && sel.reading == sel.shown && tried != (archive.Name{}) {
		sel.left = tried
		if err := sel.showBlank(); err != nil {
			return false, err
		}
	}
	sibling := archive.Name{Host: sel.host, Integration: integration.ID}
	listings, err := sel.dir.List(sibling.Siblings)
	if err != nil {
		return false, err
	}
	candidates, err := sel.candidates(listings, r, tried)
	if err != nil {
		return false, err
	}
	name, ok := sel.choose(candidates, r.page.ReadAt)
	switch {
	case ok:
		sel.reading = sel.files[name]
		sel.search.empty = sel.reading.Snapshot().Cursor() == 0
		return name == tried && found == unprovable || sel.search.empty && r.integration.ID != 0, nil
	case r.integration.ID == 0:
		return false, sel.showBlank() // only an event can start an archive
	}
	return sel.create(listings, now)
}

// candidates lists the archives that may hold the feed, the likeliest first, and
// weighs the reply against those that it was not asked for.
func (sel *selector) candidates(listings []archive.Listing, r reply, tried archive.Name) ([]archive.Listing, error) {
	var ours, unowned []archive.Listing
	for _, l := range listings {
		switch {
		case l.Err != nil:
			continue
		case l.BaseURL() == sel.owner.BaseURL:
			ours = append(ours, l)
		case l.BaseURL() == "":
			unowned = append(unowned, l)
		default:
			continue
		}
		a, err := sel.open(l.Name, sel.search.integration)
		if err != nil {
			return nil, err
		}
		switch likeness, err := a.Compare(r.page); {
		case err != nil:
			return nil, err
		case l.Name == tried:
		case likeness == archive.OtherEvent:
			sel.search.found[l.Name] = otherFeed
		case likeness == archive.SameEvent:
			// Only a poll is proof: a feed restored from a backup shares its older events.
			if sel.search.found[l.Name] != endsEarly {
				delete(sel.search.found, l.Name)
			}
		}
	}
	return append(ours, unowned...), nil
}

// choose picks the candidate to read next, unless all hold other feeds.
func (sel *selector) choose(candidates []archive.Listing, now time.Time) (archive.Name, bool) {
	found := sel.search.found
	if i := slices.IndexFunc(candidates, func(l archive.Listing) bool { return found[l.Name] == noEvidence }); i >= 0 {
		return candidates[i].Name, true
	}
	// When all that it holds has expired, the archive in use goes on with a gap. One of
	// unknown origin does so only if its events are old enough for that.
	if len(candidates) > 0 && found[candidates[0].Name] == unprovable {
		s := sel.files[candidates[0].Name].Snapshot()
		if _, newest := s.Period(); candidates[0].BaseURL() != "" || newest <= retentionStart(s, now) {
			return candidates[0].Name, true
		}
	}
	// What is left may be the feed of a lagging server. Each is tried in its turn.
	waiting := slices.DeleteFunc(candidates, func(l archive.Listing) bool { return found[l.Name] != endsEarly })
	if len(waiting) == 0 {
		return archive.Name{}, false
	}
	return waiting[sel.search.trials/2%len(waiting)].Name, true
}

func (sel *selector) create(siblings []archive.Listing, now time.Time) (created bool, err error) {
	name := archive.Name{Host: sel.host, Integration: sel.search.integration.ID, Generation: 1}
	for _, l := range siblings {
		if l.Err != nil {
			return false, l.Err // it may be this feed's
		}
		name.Generation = max(name.Generation, l.Generation+1)
	}
	if now.Sub(sel.createdAt) < newArchivesApart {
		return false, cmp.Or(sel.abandonTrial(), errKeepsChanging)
	}
	a, err := sel.open(name, sel.search.integration)
	if err != nil {
		return false, err
	}
	sel.reading, sel.search.empty = a, a.Snapshot().Cursor() == 0
	return sel.search.empty, nil // another process may have been quicker
}

// claim is what a page must store with it to end the search, if there is one.
func (sel *selector) claim() *archive.Claim {
	if sel.search == nil || sel.reading == sel.blank {
		return nil
	}
	return &archive.Claim{Owner: sel.owner, Empty: sel.search.empty}
}

// settle ends the search once the claim is stored. The notice tells of an archive that was left.
func (sel *selector) settle(claim *archive.Claim, head int64, now time.Time) (notice string, err error) {
	name := sel.nameOf(sel.reading)
	// A head that has fallen shows that the throwaway followed another feed.
	if s := sel.shown.Snapshot(); sel.shown == sel.blank && s.HeadKnown && s.Head <= head {
		if err := sel.blank.HandOver(sel.reading); err != nil {
			return "", err
		}
	}
	notice = sel.notice(name, claim.Empty)
	if claim.Empty {
		sel.createdAt = now
	}
	sel.show(sel.reading)
	sel.search, sel.left = nil, archive.Name{}
	for name, a := range sel.files {
		if !slices.Contains(sel.everShown, a) {
			err = errors.Join(err, a.Close())
			delete(sel.files, name)
		}
	}
	return notice, err
}

func (sel *selector) notice(entered archive.Name, created bool) string {
	const kept = "The old events are kept: open them with --offline --integration "
	old := cmp.Or(sel.left, sel.nameOf(sel.shown))
	if !old.Siblings(entered) && created {
		old = archive.Name{}
		for name := range sel.search.found {
			if sel.files[name] != nil && name.Siblings(entered) && name != entered && name.Generation > old.Generation {
				old = name
			}
		}
	}
	switch {
	case !old.Siblings(entered) || old == entered:
		return ""
	case !created:
		return fmt.Sprintf("The feed was reset or has come back, so %s is the archive now. %s%s", entered.File(), kept, old.File())
	case sel.files[old].Snapshot().BaseURL == "":
		return "The feed was reset, or the old archive is another URL's, so a new one was started. " + kept + old.File()
	}
	return "The feed was reset, so a new archive was started. " + kept + old.File()
}

func (sel *selector) close() (err error) {
	for _, a := range sel.files {
		if !slices.Contains(sel.everShown, a) {
			err = errors.Join(err, a.Close())
		}
	}
	for _, a := range sel.everShown {
		err = errors.Join(err, a.Close())
	}
	return err
}
