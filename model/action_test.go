package model_test

import (
	"testing"

	"pgregory.net/rapid"

	"loomwatch/model"
	"loomwatch/model/expect"
	"loomwatch/model/storytest"
)

func TestMarkedAgreesWithOneActionAtATime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var actions []model.Action
		var want model.Ranges
		for range rapid.IntRange(0, 20).Draw(t, "actions") {
			a := model.Action{
				Kind:      rapid.SampledFrom([]model.ActionKind{model.Acked, model.Unacked, model.Resent}).Draw(t, "kind"),
				Sequences: model.RangesOf(rapid.SliceOfN(storytest.RangesNear(0, 30), 0, 3).Draw(t, "sequences")...),
			}
			actions = append(actions, a)
			switch a.Kind {
			case model.Acked:
				want = want.Plus(a.Sequences...)
			case model.Unacked:
				want = want.Minus(a.Sequences)
			}
		}
		expect.Same(t, "marked", model.Marked(actions, model.Acked, model.Unacked), want)
	})
}
