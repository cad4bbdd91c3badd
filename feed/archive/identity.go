package archive

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Likeness is what some events show about whether they come from an archive's feed.
type Likeness uint8

// One different event outweighs any number that are the same.
const (
	NoOverlap  Likeness = iota
	SameEvent           // a held sequence has the event that is held
	OtherEvent          // a held sequence has another event
)

// Compare sets a page's events against those held at the same sequences.
func (a *Archive) Compare(p *Page) (found Likeness, err error) {
	s, newest := a.Snapshot(), a.current.Load().state.Newest
	var held index.Envelopes
	for _, in := range p.blocks {
		switch {
		case in.overlaps(s.Held):
			if err := a.Envelopes(in.number, &held); err != nil {
				return NoOverlap, err
			}
		case index.BlockRange(in.number).Contains(newest.Sequence):
			clear(held.BySlot[:])
		default:
			continue
		}
		for i := range in.records {
			r := &in.records[i]
			switch envelope := held.BySlot[index.SlotOf(r.Sequence)]; {
			case len(envelope) > 0 && bytes.Equal(envelope, r.Envelope):
				found = max(found, SameEvent)
			case len(envelope) > 0:
				found = max(found, likeness(model.Decode(envelope), r.Event))
			case r.Sequence == newest.Sequence:
				found = max(found, likeness(model.Event{ID: newest.ID}, r.Event))
			}
		}
	}
	return found, nil
}

// overlaps looks at the records only if their block has any of held, as few new ones do.
func (in incoming) overlaps(held model.Ranges) bool {
	return held.Overlaps(index.BlockRange(in.number)) &&
		slices.ContainsFunc(in.records, func(r model.Record) bool { return held.Contains(r.Sequence) })
}

// likeness compares two events of one sequence whose bytes differ.
func likeness(held, served model.Event) Likeness {
	switch {
	case held.Integration.ID != served.Integration.ID && held.Integration.ID != 0 && served.Integration.ID != 0:
		return OtherEvent
	case held.ID == "" || served.ID == "":
		return NoOverlap
	case held.ID == served.ID:
		return SameEvent
	}
	return OtherEvent
}

// landmark names the newest event ever stored, so that its feed can still be
// recognised after a prune.
type landmark struct {
	Sequence int64  `json:"sequence"`
	ID       string `json:"id"`
}

// An id is 26 bytes. An absurd one must not swell the state, which every write stores.
const longestLandmark = 256

// Owner is a key at a base URL. An archive keeps only a salted hash of the key.
type Owner struct{ BaseURL, Key string }

// Claim binds an archive to an owner whose replies have proved to be its feed.
type Claim struct {
	Owner
	// Empty says that there was no event to compare, so the archive must still hold none.
	Empty bool
	// Resets is the feeds that this one has just replaced.
	Resets []model.Reset
}

// ErrClaimed means that another process claimed the archive first, perhaps for another feed.
var ErrClaimed = errors.New("another process has just taken the archive")

// owners is who has proved to read an archive's feed.
type owners struct {
	BaseURL   string   `json:"base_url"`
	Salt      string   `json:"salt"`
	KeyHashes []string `json:"key_hashes"`
	// Adopted says that the archive held events before it had an owner.
	Adopted bool `json:"adopted,omitzero"`
}

func (o owners) hash(key string) string {
	mac := hmac.New(sha256.New, []byte(o.Salt))
	mac.Write([]byte(key))
	return hex.EncodeToString(mac.Sum(nil))
}

func (o owners) has(owner Owner) bool {
	return o.BaseURL == owner.BaseURL && slices.Contains(o.KeyHashes, o.hash(owner.Key))
}

func (w *writer) claim(c Claim) error {
	o, filled := &w.state.Owners, w.snapshot.Cursor() > 0
	if c.Empty && filled || cmp.Or(o.BaseURL, c.BaseURL) != c.BaseURL {
		return ErrClaimed
	}
	if o.BaseURL == "" {
		*o = owners{BaseURL: c.BaseURL, Salt: rand.Text(), Adopted: filled}
	}
	for _, reset := range c.Resets {
		outdated := func(r model.Reset) bool { return r.Archive == reset.Archive }
		w.state.Breaks.Resets = append(slices.DeleteFunc(slices.Clone(w.state.Breaks.Resets), outdated), reset)
	}
	if !o.has(c.Owner) {
		o.KeyHashes = append(slices.Clone(o.KeyHashes), o.hash(c.Key))
	}
	return nil
}
