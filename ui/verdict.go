package ui

import (
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// verdict is what broke, who is affected and what to do. Each has its own lines where
// the user has come to read them, and elsewhere they share one.
func (c chrome) verdict() []string {
	t, v := c.theme, c.shownVerdict()
	badge := " " + t.badge[v.Level].Of(" "+levelMarks[v.Level]+" "+strings.ToUpper(v.Level.String())+" ") + " "
	if v.Has(health.PartialHistory) {
		badge += t.Warn.Of("provisional") + " "
	}
	indent := text.Width(badge)
	width, most := max(c.room.Width-indent-1, 8), c.verdictLines()
	if most > 0 {
		c.nameAffected(v.Reasons, width)
	}
	parts := text.VerdictParts(v)
	first := min(len(parts.Findings), 1)
	whole := slices.Concat(parts.Findings[:first], parts.Affected, parts.Advice, parts.Findings[first:])
	if v.Level == health.OK {
		whole = nil
		for _, r := range v.Reasons {
			whole = append(whole, text.Reason(r))
		}
	}
	var lines []string
	add := func(label string, sentences []string, most int) {
		for _, line := range text.FitSentences(sentences, width, most) {
			lines, label = append(lines, text.Right(label, indent)+line), ""
		}
	}
	switch {
	case most == 0:
		add(badge, whole, 1)
		return lines
	case v.Level == health.OK:
		add(badge, whole, most)
	default:
		add(badge, parts.Findings, most)
		add(t.Faint.Of("affected  "), parts.Affected, most)
		add(t.Faint.Of("to do  "), parts.Advice, most)
	}
	// A spare line keeps the panels still when the reasons come and go.
	return widget.Fill(lines, widget.Size{Width: c.room.Width, Height: max(len(lines), 2)})
}

// verdictLines is how many lines the findings may take, or 0 where all parts share one.
func (c chrome) verdictLines() int {
	switch {
	case c.room.Height < 20 || c.room.Height < 30 && c.typing: // a dialog needs the room
		return 0
	case c.showing(overviewTab):
		return 2
	case c.showing(riskTab):
		return max(c.room.Height/8, 2)
	}
	return 0
}

// shownVerdict leaves a connection's error to the banner, which would otherwise repeat it,
// and names keys in place of commands.
func (c chrome) shownVerdict() health.Verdict {
	v := c.view.Verdict
	v.Reasons = slices.Clone(v.Reasons)
	for i := range v.Reasons {
		switch r := &v.Reasons[i]; {
		case r.Cause == health.NoContact && c.view.Contact.Failing():
			r.Finding, r.Remedy = "loomwatch can't read the feed.", model.NoRemedy
		case r.Cause == health.Drifted && !c.readOnly:
			r.Advice = "Mend the cause. To re-send the values, press 4 and then a."
		}
	}
	return v
}

// nameAffected ends each count of properties with as many of their names as fit on a line.
func (c chrome) nameAffected(reasons []health.Reason, width int) {
	for i := range reasons {
		r := &reasons[i]
		start := strings.TrimSuffix(r.Affected, ".") + ": "
		if names := c.someNames(r.Properties, width-text.Width(start+".")); names != "" {
			r.Affected = start + names + "."
		}
	}
}

// someNames lists the properties that fit, and counts the rest. It is "" if none does.
func (c chrome) someNames(ids []int64, width int) (fitting string) {
	// Long names are shortened to leave room for three.
	longest := max(width/max(min(len(ids), 3), 1)-2, 16)
	var names []string
	for i, id := range ids {
		var rest string
		if n := len(ids) - i - 1; n > 0 {
			rest = " and " + model.Number(n) + " more"
		}
		names = append(names, text.CutName(c.propertyLabel(id), longest))
		list := strings.Join(names, ", ")
		if text.Width(list) > width {
			break
		}
		if text.Width(list+rest) <= width {
			fitting = list + rest
		}
	}
	return fitting
}
