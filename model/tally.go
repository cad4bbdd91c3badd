package model

// Spread is the lowest and the highest of some numbers.
type Spread struct {
	Low, High float64
	Found     bool
}

func (s *Spread) add(v Value) {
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
}

func (t *Tally) add(kind Type, entry Object) {
	switch kind {
	case Availability:
		t.Free.add(entry.Get(AvailableUnits))
		t.Units.add(entry.Get(TotalUnits))
		if entry.Get(IsBlocked).True() {
			t.Blocked++
		}
	case Rates:
		t.Price.add(entry.Get(BasePrice))
	default:
		t.MinStay.add(entry.Get(MinNightsField))
		t.MaxStay.add(entry.Get(MaxNightsField))
		if entry.Get(StopSell).True() {
			t.OnStopSell++
		}
	}
}

// TallyOf is the tally of one entry of a windowed type.
func TallyOf(kind Type, entry Value) Tally {
	t := Tally{Nights: 1}
	t.add(kind, entry.Object())
	return t
}

// Tally sums up, in one pass, the entries that Nightly would give, and gives its context.
func (e *Event) Tally() (t Tally, context Value) {
	split := splitter{tally: &t, kind: e.Type, members: make(Object, 0, usualMembers)}
	if e.Nights.Count > 0 {
		_ = scan(e.Data, func(s *scanner) { split.data(s, e.Nights) })
	}
	t.Nights = e.Nights.Count
	return t, split.Context
}
