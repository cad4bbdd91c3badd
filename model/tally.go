package model

// Spread is the lowest and the highest of some numbers.
type Spread struct {
	Low, High float64
	Found     bool
}

func (s *Spread) add(v Value) {
	if v == nil {
		return
	}
	switch n, isNumber := v.Number(); {
	case isNumber && s.Found:
		s.Low, s.High = min(s.Low, n), max(s.High, n)
	case isNumber:
		*s = Spread{n, n, true}
	}
}

// Tally sums up the known fields of some entries of dates[].
type Tally struct {
	Nights              int
	Free, Units, Price  Spread
	MinStay, MaxStay    Spread
	Blocked, OnStopSell int
	Context             Value // the rest of their event's data
}

// tallied is the fields of one entry that a tally takes.
type tallied struct{ free, units, price, minStay, maxStay, blocked, stopSell Value }

func (f *tallied) take(name []byte, v Value) {
	switch string(name) {
	case AvailableUnits:
		f.free = v
	case TotalUnits:
		f.units = v
	case BasePrice:
		f.price = v
	case MinNightsField:
		f.minStay = v
	case MaxNightsField:
		f.maxStay = v
	case IsBlocked:
		f.blocked = v
	case StopSell:
		f.stopSell = v
	}
}

func (t *Tally) add(f *tallied) {
	t.Free.add(f.free)
	t.Units.add(f.units)
	t.Price.add(f.price)
	t.MinStay.add(f.minStay)
	t.MaxStay.add(f.maxStay)
	if f.blocked.True() {
		t.Blocked++
	}
	if f.stopSell.True() {
		t.OnStopSell++
	}
}

// TallyOf is the tally of one entry.
func TallyOf(context, entry Value) Tally {
	var fields tallied
	for _, m := range entry.Object() {
		fields.take(m.Name, m.Value)
	}
	t := Tally{Nights: 1, Context: context}
	t.add(&fields)
	return t
}

// Tally sums up the entries that Nightly would give. It is empty for a type with no window.
func (e *Event) Tally() Tally { return (&splitter{tally: new(Tally)}).tallyOf(e) }

// DecodeTallied is Decode and Tally, in one pass where DecodeNightly takes one.
func DecodeTallied(envelope []byte) (Event, Tally) {
	split := splitter{tally: new(Tally)}
	e := decode(envelope, &split)
	return e, split.tallyOf(&e)
}

func (n *splitter) tallyOf(e *Event) Tally {
	if !e.Type.Windowed() || e.Nights.Count == 0 {
		return Tally{}
	}
	n.finish(e)
	n.tally.Nights, n.tally.Context = e.Nights.Count, n.Context
	return *n.tally
}
