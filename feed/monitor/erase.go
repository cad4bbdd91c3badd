package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loomwatch/feed/archive"
	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/model/query"
)

// BookingName says which booking to erase.
type BookingName struct {
	Name   string // its id, or its external id
	OnlyID bool   // Name is no external id
}

// Erasure is what erasing a booking does.
type Erasure struct {
	health.Erasure
	Newest *model.Record // nil if an earlier prune left only its stay
	key    uint64
}

var errNoSuchBooking = errors.New("the archive has no booking")

// Erase drops a whole booking for good, and leaves no trace of it in the archive's files.
// Unless forced, it refuses while history is unread or the booking still matters.
func (m *Monitor) Erase(ctx context.Context, name BookingName, force bool) (Erasure, error) {
	a, _ := m.source()
	done, err := m.PlanErasure(ctx, name, force)
	if err == nil {
		// Another process may have stored more of it meanwhile.
		err = a.Erase(done.key, func(s *index.Snapshot) error {
			done.Erasure = health.PlanErasure(s, done.key, PruningTime(s))
			return refuseErasure(s, done.Needed, force)
		})
	}
	// A booking that is gone may have been left in the file by a run that was interrupted.
	if err == nil || errors.Is(err, errNoSuchBooking) {
		err = cmp.Or(a.Scrub(), err)
	}
	return done, err
}

func refuseErasure(s *index.Snapshot, needed model.Ranges, force bool) error {
	var why string
	switch unread := s.Unread(); {
	case force || len(unread)+len(needed) == 0:
		return nil
	case len(unread) > 0:
		why = fmt.Sprintf("history is not fully read (%s unread: %s), and may have more of the booking",
			model.Count(unread.Len(), "event"), unread)
	default:
		why = fmt.Sprintf("the verdict or a recovery may still need %s of the booking (%s): open, at risk, or bearing on such an event",
			model.Count(needed.Len(), "event"), needed)
	}
	return model.WithRemedy(errors.New(why+". Nothing was dropped"), model.ForceErasure)
}

// PlanErasure tells what Erase would do now.
func (m *Monitor) PlanErasure(ctx context.Context, name BookingName, force bool) (Erasure, error) {
	a, _ := m.source()
	s := a.Snapshot()
	if err := refuseErasure(s, nil, force); err != nil {
		return Erasure{}, err
	}
	found, err := findBookings(ctx, a, s, name)
	switch {
	case err != nil:
		return Erasure{}, err
	case len(found) == 0:
		return Erasure{}, fmt.Errorf("%w %q, so nothing was dropped", errNoSuchBooking, name.Name)
	case len(found) > 1:
		var ids []string
		for _, each := range found {
			id := name.Name
			if each.Newest != nil {
				id = each.Newest.Event.BookingID
			}
			ids = append(ids, "booking:id="+id)
		}
		return Erasure{}, Usage(fmt.Errorf("%q names several bookings; choose one: %s", name.Name, strings.Join(ids, ", ")))
	}
	plan := found[0]
	plan.Erasure = health.PlanErasure(s, plan.key, PruningTime(s))
	return plan, refuseErasure(s, plan.Needed, force)
}

// findBookings lists those that go by the name and have left anything in the archive.
func findBookings(ctx context.Context, a *archive.Archive, s *index.Snapshot, name BookingName) (found []Erasure, _ error) {
	keys := []uint64{index.BookingKey(name.Name)}
	if !name.OnlyID {
		keys = append(keys, query.BookingKeys(s, name.Name)...)
		slices.Sort(keys)
	}
	for _, key := range slices.Compact(keys) {
		newest := s.OfBooking(key).Ranges().Max()
		if _, stay := s.PrunedStays[key]; newest == 0 && stay {
			found = append(found, Erasure{key: key})
		}
		if newest == 0 {
			continue
		}
		records, err := index.Fetch(ctx, a, newest)
		if err != nil {
			return nil, err
		}
		found = append(found, Erasure{key: key, Newest: records[newest]})
	}
	return found, nil
}
