package ui

import (
	"github.com/muesli/termenv"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// theme adds the looks of statuses and verdicts to the widgets' theme.
type theme struct {
	*widget.Theme
	status [model.NumStatuses]widget.Style
	badge  [health.Critical + 1]widget.Style
}

func newTheme(profile termenv.Profile, dark bool) *theme {
	t := widget.NewTheme(profile, dark)
	return &theme{
		Theme: t,
		status: [...]widget.Style{
			model.NoStatus: t.Faint, model.Pending: t.Info, model.Delivering: t.Busy, model.Delivered: t.Good,
			model.Failed: t.Warn, model.Dead: t.Bad, model.Superseded: t.Faint, model.OtherStatus: t.Accent,
		},
		badge: [...]widget.Style{health.OK: t.GoodBadge, health.Unknown: t.FaintBadge, health.Warning: t.WarnBadge, health.Critical: t.BadBadge},
	}
}

// A status is never told by colour alone: it has a mark, and a shade for bars.
var (
	statusMarks = [...]string{
		model.NoStatus: "?", model.Pending: "○", model.Delivering: "◐", model.Delivered: "✓",
		model.Failed: "▲", model.Dead: "✖", model.Superseded: "≈", model.OtherStatus: "?",
	}
	statusShades = [...]string{
		model.NoStatus: "?", model.Pending: "░", model.Delivering: "▒", model.Delivered: "█",
		model.Failed: "▓", model.Dead: "✖", model.Superseded: "≈", model.OtherStatus: "?",
	}
	levelMarks = [...]string{health.OK: "✓", health.Unknown: "?", health.Warning: "▲", health.Critical: "✖"}
)

func (t *theme) mark(s model.Status) string { return t.status[s].Of(statusMarks[s]) }

func (t *theme) statusLabel(s model.Status) string {
	return t.status[s].Of(statusMarks[s] + " " + s.String())
}

func (t *theme) level(l health.Level) widget.Style {
	return [...]widget.Style{health.OK: t.Good, health.Unknown: t.Faint, health.Warning: t.Warn, health.Critical: t.Bad}[l]
}

// deadCount is red only while something is at risk: dead events stay dead when healed.
func (t *theme) deadCount(dead, atRisk int) string {
	if atRisk == 0 {
		return t.count(dead, "")
	}
	return t.count(dead, t.Bad)
}

func (t *theme) driftCount(n int) string {
	if n == 0 {
		return t.count(0, "")
	}
	return t.Warn.Of(driftMark + " " + model.Number(n))
}

// count shows a number in a style, or faintly when it is zero.
func (t *theme) count(n int, s widget.Style) string {
	if n == 0 {
		return t.Faint.Of("0")
	}
	return s.Of(model.Number(n))
}

// pending is what to show while a loader has nothing, or has failed.
func (t *theme) pending(room widget.Size, err error) []string {
	if err != nil {
		return t.Notice(room, "This could not be read.", text.Safe(text.Error(err)))
	}
	return t.Notice(room, "", "Reading the archive…")
}
