package feed

import (
	"math"
	"slices"
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

const (
	// This many events in a row with no delivery look like an outage.
	outageRun = 20
	// The oldest events of an outage are read this often, to see it end.
	recoveryEvery   = 8 * time.Second
	samplesPerRound = 3
)

// lastDelivered is the highest sequence held as delivered, or 0.
func lastDelivered(s *index.Snapshot) int64 {
	for _, b := range slices.Backward(s.Blocks) {
		if b.LastDelivery == 0 {
			continue
		}
		for e := range s.Backward(index.BlockRange(b.Number)) {
			if e.Status == model.Delivered {
				return e.Sequence
			}
		}
	}
	return 0
}

// undeliveredRun reports whether the newest events held look like an outage.
func undeliveredRun(s *index.Snapshot) bool {
	return s.Held.Within(model.Above(lastDelivered(s))).Len() >= outageRun
}

// watchRecovery reads the first open events since the last delivery. Going round
// a large backlog takes many minutes, and a recovery shows first at one of its
// ends: a queue drains from here, and polls see new events and the quickest retries.
func (p *plan) watchRecovery(s *index.Snapshot, at pace) (request, bool) {
	backlog := s.OpenRanges(model.Above(lastDelivered(s)))
	if len(backlog) == 0 || p.role != leading && !p.surveying() {
		return request{}, false
	}
	b := s.Block(index.BlockOf(backlog[0].From))
	open := unwatched(s, b, p.requests.taken(filter{}))
	// However slow the pace, it leaves most turns to the rest.
	due := at.now.Sub(p.statuses.lastRead(s, b, at.now)) >= max(recoveryEvery, 4*at.interval)
	return span(refresh, open), due && open.Len() > 0
}

// outageStart is the unread range in which the present outage began, if it did.
func (p *plan) outageStart(s *index.Snapshot) (model.Range, bool) {
	delivered := lastDelivered(s)
	unread := p.wanted(s).Within(model.Above(delivered))
	if len(unread) == 0 {
		return model.Nothing, false
	}
	r := unread[0]
	below := s.Held.Within(model.Range{From: delivered + 1, To: r.From}).Len()
	above := s.Held.Within(model.Above(r.To)).Len()
	// A narrower range is as soon read whole.
	wide := r.Len() > 2*index.BlockSize
	return r, wide && below < outageRun && above >= outageRun && len(p.history.limits) == 0
}

// datingOutage reports whether the next requests go to find out how old an outage is.
func (p *plan) datingOutage(s *index.Snapshot) bool {
	if slices.ContainsFunc(p.requests.unconfirmed, func(u unconfirmed) bool { return u.purpose == newestPage && u.undelivered }) {
		return true
	}
	_, undated := p.outageStart(s)
	return undated && p.verified() && (p.role == leading || p.surveying())
}

// sampleOutage looks for the start of an outage, whose age decides the verdict,
// long before reading history in order would reach it.
//
// A round's samples lie at distances from the head that grow by one ratio. With
// 250,000 events unread, they go about 42,000, 7,000 and 1,200 back. The next round
// divides the stretch between the last sample with a delivery and the first without.
func (p *plan) sampleOutage(s *index.Snapshot, _ pace) (request, bool) {
	if p.role != leading && !p.surveying() {
		return request{}, false
	}
	within, ok := p.outageStart(s)
	if !ok {
		return request{}, false
	}
	nearest, furthest := float64(s.Head-within.To), float64(s.Head-within.From)
	free := model.RangesOf(within).Minus(p.requests.taken(filter{}))
	for i := range samplesPerRound {
		distance := nearest * math.Pow(furthest/nearest, float64(samplesPerRound-i)/(samplesPerRound+1))
		if seq := s.Head - int64(distance); free.Contains(seq) {
			return span(sample, hull(free, seq)), true
		}
	}
	return request{}, false
}
