package text

import (
	"fmt"
	"time"

	"loomwatch/model"
	"loomwatch/model/state"
)

// NightsCoverage says how many nights match and are unknown, and whether history was complete.
func NightsCoverage(g *state.Grid, asked model.Ranges, matches int, unknown int64, unread model.Ranges, zone *time.Location) []string {
	s := g.Snapshot
	summary := fmt.Sprintf("%s found %s; %s unknown", model.Count(matches, "night"), nightsAsked(asked), model.Number(unknown))
	if unknown > 0 {
		summary += ", for want of an event that gives the value"
	}
	lines := []string{summary + "."}
	if g.At != 0 {
		lines = append(lines, "This is not the present, but "+Time(g.At, zone)+".")
	}
	oldest, _ := s.Period()
	switch lost := s.Gaps().Plus(s.Pruned...); {
	case s.FromFiles:
		return append(lines, filesCoverage(g)...)
	case s.Unanswered():
		return append(lines, "Doorloom has not answered yet, so any night may have values and stays that are not known.")
	case len(unread) > 0:
		lines = append(lines, fmt.Sprintf("History is incomplete: %s unread (%s), so any value may be out of date.",
			model.Count(unread.Len(), "event"), unread))
	case len(lost) > 0:
		lines = append(lines, fmt.Sprintf("History is incomplete: events %s expired or were pruned, so what they set is unknown. "+
			"The oldest held is from %s.", lost, Time(oldest, zone)))
	default:
		lines = append(lines, "History is complete.")
	}
	if polled := model.StampOf(s.PolledAt); g.At == 0 || g.At > polled {
		lines[len(lines)-1] += " It ends at " + Time(polled, zone) + "."
	}
	if pruned := prunedStays(g, asked); pruned != "" {
		lines = append(lines, pruned)
	}
	return lines
}

func nightsAsked(nights model.Ranges) string {
	if len(nights) == 0 {
		return "on no date"
	}
	first, last := model.Night(nights[0].From), model.Night(nights.Max())
	switch open := state.AllNights; {
	case first == last:
		return "on " + first.String()
	case first == open.First && last == open.Last():
		return "on any date"
	case last == open.Last():
		return "from " + first.String() + " on"
	case first == open.First:
		return "up to " + last.String()
	}
	return "from " + first.String() + " to " + last.String()
}

// filesCoverage says which sequences saved files lack, and what those can change about a night.
func filesCoverage(g *state.Grid) []string {
	s := g.Snapshot
	lacking := s.NotInFiles()
	if len(lacking) == 0 {
		return []string{fmt.Sprintf("The saved files have every event up to %d. What Doorloom sent later is unknown.", s.Head)}
	}
	lines := []string{fmt.Sprintf("History is incomplete: the saved files lack %s (%s), and any after %d. Those may have changed "+
		"a value, or made, moved or cancelled a stay, so a double booking may be false or missed.",
		model.Count(lacking.Len(), "event"), lacking, s.Head)}
	if g.At != 0 && s.Mix()[model.Superseded] == 0 {
		lines = append(lines, "The files have no superseded event, though one may have given the value at that moment. "+
			"An export has them with status:any.")
	}
	return lines
}

// prunedStays says on how many of the dates asked about a stay was pruned, or is "".
func prunedStays(g *state.Grid, asked model.Ranges) string {
	var dates model.Ranges
	for date := range g.Pruned {
		dates = append(dates, model.Range{From: int64(date), To: int64(date)})
	}
	dates = model.RangesOf(dates...).Intersect(asked)
	if len(dates) == 0 {
		return ""
	}
	return fmt.Sprintf("Stays on %s (%s) were pruned and are not listed. Their properties are not known, so any may have had one.",
		model.Count(dates.Len(), "date"), nightsAsked(dates))
}

// Loss says what a prune takes from coming nights, or is "". loses is the verb, such as "would lose".
func Loss(loss state.Loss, loses string) string {
	if loss.Nights == 0 {
		return ""
	}
	return fmt.Sprintf("%s %s a value or a stay: values on %s, and stays on %s.", model.Count(loss.Nights, "coming night"), loses,
		model.Number(loss.Values), model.Number(loss.Stays))
}
