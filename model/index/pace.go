package index

import (
	"time"

	"loomwatch/model"
)

const (
	hour = model.Stamp(time.Hour / time.Second)
	// What is usual comes from the week before the last hour, and needs a few hours of it.
	usualFrom, usualNeeds = 7 * 24 * hour, 3 * hour
)

// Pace compares each property's last hour with its usual one.
type Pace struct {
	LastHour map[int64]int // events, by property id
	// Usual is the mean of an earlier hour. It is nil while too little history is held.
	Usual map[int64]float64
}

// NewPace counts up to now. What is usual comes only from the newest unbroken run of
// events, since missing ones would make a property seem quieter than it is.
func NewPace(s *Snapshot, now model.Stamp) Pace {
	p := Pace{LastHour: map[int64]int{}}
	if len(s.Held) == 0 || now <= usualFrom+hour {
		return p
	}
	hourStart := now - hour
	unbroken, from := s.Held[len(s.Held)-1], hourStart
	for e := range s.Entries(unbroken) {
		if e.At != 0 {
			from = min(max(e.At, hourStart-usualFrom), hourStart)
			break
		}
	}
	recent, earlier := make([]int, len(s.Identities)), make([]int, len(s.Identities))
	for _, b := range s.Blocks {
		if b.Newest < from {
			continue
		}
		for i := range b.Headers {
			switch h := &b.Headers[i]; {
			case h.At > hourStart:
				recent[h.Identity]++
			case h.At >= from:
				earlier[h.Identity]++
			}
		}
	}
	if hourStart-from >= usualNeeds {
		p.Usual = map[int64]float64{}
	}
	for ref, id := range s.Identities {
		p.LastHour[id.Property] += recent[ref]
		if p.Usual != nil {
			p.Usual[id.Property] += float64(earlier[ref]) * float64(hour) / float64(hourStart-from)
		}
	}
	return p
}

// Surge is how many times its usual a property's last hour was, or 0 if that is unknown.
// A usual below one event counts as one, or a sleepy property's first would be a flood.
func (p Pace) Surge(property int64) float64 {
	if p.Usual == nil {
		return 0
	}
	return float64(p.LastHour[property]) / max(p.Usual[property], 1)
}
