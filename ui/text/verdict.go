package text

import (
	"slices"
	"strings"

	"loomwatch/model"
	"loomwatch/model/health"
)

// Parts is a verdict sorted by the question that each sentence answers, the worst reason's first.
type Parts struct{ Findings, Affected, Advice []string }

// firstSteps is the advice for causes that bring none of their own.
var firstSteps = map[health.Cause]string{
	health.EndpointRefusing: "Mend your endpoint.",
	health.QueueNotSending:  "Tell Doorloom.",
	health.PropertyFailing:  "Look for these events in your handler's log.",
	health.TypeFailing:      "Look for these events in your handler's log.",
	health.StatusUnknown:    "Ask Doorloom what that status means.",
	health.StaleData:        "Re-send what is at risk.",
	health.ConsumerLate:     "Look at that consumer.",
	health.ConsumerRewound:  "Look at that consumer.",
	health.ConsumerAhead:    "Check which feed that consumer follows.",
}

// VerdictParts sorts the reasons' sentences.
func VerdictParts(v health.Verdict) (p Parts) {
	add := func(part *[]string, sentence string) {
		if sentence = Safe(sentence); sentence != "" && !slices.Contains(*part, sentence) {
			*part = append(*part, sentence)
		}
	}
	for _, r := range v.Reasons {
		add(&p.Findings, r.Finding)
		add(&p.Findings, r.Then)
		add(&p.Affected, r.Affected)
		if r.Advice == "" {
			add(&p.Advice, firstSteps[r.Cause])
		}
		add(&p.Advice, r.Advice)
		add(&p.Advice, remedySentence(r.Remedy))
	}
	return p
}

// remedySentence is a remedy that stands by itself.
func remedySentence(remedy model.Remedy) string {
	words := strings.TrimLeft(remedies[remedy], ".:; ")
	if words == "" {
		return ""
	}
	return strings.ToUpper(words[:1]) + words[1:] + "."
}

// FitSentences wraps as many whole sentences as fit in so many lines, and marks that
// there are more. Only a first one that is too long by itself is cut, at a clause or a word.
func FitSentences(sentences []string, width, most int) []string {
	const more = " …"
	for n := len(sentences); n > 0; n-- {
		passage := strings.Join(sentences[:n], " ")
		if n < len(sentences) {
			passage += more
		}
		if lines := Wrap(passage, width); len(lines) <= most {
			return lines
		}
	}
	if len(sentences) == 0 {
		return nil
	}
	lines := Wrap(sentences[0], width-Width(more))
	lines = lines[:min(len(lines), most)]
	last := &lines[len(lines)-1]
	if clause := max(strings.LastIndex(*last+" ", ", "), strings.LastIndex(*last+" ", ": ")); clause > len(*last)/2 {
		*last = (*last)[:clause+1]
	}
	*last += more
	return lines
}
