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
	width, parts := max(c.room.Width-indent-1, 8), text.VerdictParts(v)
	first := min(len(parts.Findings), 1)
	whole := slices.Concat(parts.Findings[:first], parts.Affected, parts.Advice, parts.Findings[first:])
	if v.Level == health.OK {
		whole = nil
		for _, r := range v.Reasons {
			whole = append(whole, text.Reason(r))
		}
	}
	most := c.verdictLines()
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
		add(t.Faint.Of("affected  "), append(parts.Affected, c.namesAtRisk(parts.Affected, width)...), most-1)
		add(t.Faint.Of("to do  "), parts.Advice, most-1)
	}
	// A spare line keeps the panels still when the reasons come and go.
	return widget.Fill(lines, widget.Size{Width: c.room.Width, Height: max(len(lines), 2)})
}

// verdictLines is how many lines the findings may take, or 0 where all parts share one.
func (c chrome) verdictLines() int {
	switch {
	case c.room.Height < 20:
		return 0
	case c.showing(overviewTab):
		return 2
	case c.showing(riskTab):
		return max(c.room.Height/8, 2)
	}
	return 0
}

// shownVerdict leaves a connection's error to the banner, which would otherwise repeat it.
func (c chrome) shownVerdict() health.Verdict {
	v := c.view.Verdict
	v.Reasons = slices.Clone(v.Reasons)
	for i := range v.Reasons {
		if r := &v.Reasons[i]; r.Cause == health.NoContact && c.view.Contact.Failing() {
			r.Finding, r.Remedy = "loomwatch can't read the feed.", model.NoRemedy
		}
	}
	return v
}

// namesAtRisk names as many properties as fit on the line after those sentences.
func (c chrome) namesAtRisk(before []string, width int) []string {
	if !c.view.Verdict.Has(health.StaleData) {
		return nil
	}
	ids, room := c.view.Risk.Properties, width-text.Width(strings.Join(before, " "))-1
	var names, fitting []string
	for i, id := range ids {
		names = append(names, c.propertyName(id))
		sentence := strings.Join(names, ", ") + "."
		if rest := len(ids) - i - 1; rest > 0 {
			sentence = strings.Join(names, ", ") + " and " + model.Number(rest) + " more."
		}
		if text.Width(strings.Join(names, ", ")) > room {
			break
		}
		if text.Width(sentence) <= room {
			fitting = []string{sentence}
		}
	}
	return fitting
}
