package cli

import (
	"fmt"
	"strings"

	"loomwatch/model/health"
	"loomwatch/ui/text"
)

// Pagers and dashboards show only a plugin's first line, and cut it at 80 bytes.
const longestFirstLine = 79

// pluginText lays out a status as monitoring plugins do: a short first line, the whole
// of it again if it had to be cut, and the rest. Bars are replaced, since the first
// one starts performance data.
func pluginText(status string) string {
	status = strings.ReplaceAll(status, "|", "¦")
	headline, _, _ := strings.Cut(status, "\n")
	if len(headline) <= longestFirstLine {
		return status
	}
	const more = " ..."
	short := strings.ToValidUTF8(headline[:longestFirstLine-len(more)], "")
	if wordEnd := strings.LastIndexByte(short, ' '); wordEnd > len(short)/2 {
		short = short[:wordEnd]
	}
	return short + more + "\n" + status
}

// performanceData is a plugin's last line, if it has any figures.
func performanceData(figures string) string {
	if figures == "" {
		return ""
	}
	return "|" + figures + "\n"
}

// checkFigures starts each label with prefix. A figure that is not known is left out.
func checkFigures(a *health.Assessment, prefix string) string {
	s := newStatusJSON(a)
	prefix = labelSafe.Replace(prefix)
	figures := []string{
		figure(prefix+"at_risk", s.Delivery.AtRisk, ""),
		figure(prefix+"open", s.Delivery.Open, ""),
		figure(prefix+"oldest_open", s.Delivery.Oldest, "s"),
		figure(prefix+"refusing", s.Delivery.Refusing, "s"),
		figure(prefix+"last_event_age", s.LastEventAge, "s"),
		figure(prefix+"monitor_lag", s.Monitor.Lag, ""),
	}
	for _, c := range s.Consumers {
		name := labelSafe.Replace(text.Safe(c.Name))
		figures = append(figures, figure(prefix+"consumer_"+name+"_lag", c.Lag, ""), figure(prefix+"consumer_"+name+"_age", c.Age, "s"))
	}
	return strings.Join(figures, "")
}

var labelSafe = strings.NewReplacer(" ", "_", "=", "_", "'", "_", "|", "_", ";", "_")

func figure[N int | int64](label string, value *N, unit string) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(" %s=%d%s", label, *value, unit)
}
