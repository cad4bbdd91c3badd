package model

import (
	"slices"
	"testing"
)

func TestDifferencesAreLookedUpByEventAndNight(t *testing.T) {
	v := new(Verification)
	for _, night := range []Night{12, 0, 10, 11} {
		for _, sequence := range []int64{7, 3, 5} {
			v.Differences = append(v.Differences, Difference{Sequence: sequence, Key: ValueKey{Night: night}})
		}
	}
	check := func(found []*Difference, want ...Night) {
		t.Helper()
		isOf := func(d *Difference, night Night) bool { return d.Sequence == 5 && d.Key.Night == night }
		if !slices.EqualFunc(found, want, isOf) {
			t.Errorf("found %v, want those of %v", found, want)
		}
	}
	check(v.Of(5), 0, 10, 11, 12)
	check(v.On(5, 11), 0, 11)
	check(v.Of(4))
	check(v.With(nil).Of(5))
	check((*Verification)(nil).On(5, 11))
}
