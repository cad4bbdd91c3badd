package feed

import (
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
)

// resets tells the archive on trial which feeds it takes the place of. It goes by the
// archive that was polled last, so it makes no difference whether a process saw the change.
func (sel *selector) resets(now time.Time) ([]model.Reset, error) {
	entered := sel.nameOf(sel.reading)
	listings, err := sel.dir.List(entered.Siblings)
	i := slices.IndexFunc(listings, func(l archive.Listing) bool {
		return l.Polled() && (l.BaseURL() == sel.owner.BaseURL || l.BaseURL() == "")
	})
	if err != nil || i < 0 || listings[i].Name == entered {
		return nil, err
	}
	left, err := sel.open(listings[i].Name, sel.search.integration)
	if err != nil {
		return nil, err
	}
	s := left.Snapshot()
	resets := slices.DeleteFunc(s.Breaks.NewResets(), func(r model.Reset) bool { return r.Archive == entered.File() || !r.LeftEvents() })
	// A feed that has come back, or an archive that may be another URL's, matters only for what is left undelivered.
	if last := health.ResetOf(s, listings[i].File(), now); last.LeftEvents() || sel.search.empty && s.BaseURL != "" {
		resets = append(resets, last)
	}
	return resets, nil
}
