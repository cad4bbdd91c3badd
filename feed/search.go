package feed

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

// A feed that is reset more often than this is a broken server, and must not fill
// the disk with new archives.
const newArchivesApart = 10 * time.Second

var errKeepsChanging = errors.New("the feed keeps changing: its replies are not from one series of events")

// search is what has been found out about one integration's archives.
type search struct {
	integration model.Integration
	found       map[archive.Name]evidence // none for an archive that is still to be tried
	triedAgain  []archive.Name
	elsewhere   archive.Listing // the latest archive of another base URL
	trials      int
	empty       bool // the archive on trial held no event when it was chosen
}

// tryAgain gives one more poll to an archive that was ruled out and yet shares an event
// with the feed. That event is no proof: a feed restored from a backup shares its older ones.
func (s *search) tryAgain(name archive.Name) {
	if found := s.found[name]; found != noEvidence && found != endsEarly && !slices.Contains(s.triedAgain, name) {
		delete(s.found, name)
		s.triedAgain = append(s.triedAgain, name)
	}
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
	case r.integration.ID == 0 || r.After > 0:
		// Only a feed's first events start an archive. Others of that feed hold them too,
		// so they show it if the feed has come back during the search.
		return false, sel.showBlank()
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
			if sel.search.elsewhere.BaseURL() == "" {
				sel.search.elsewhere = l
			}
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
			sel.search.tryAgain(l.Name)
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
