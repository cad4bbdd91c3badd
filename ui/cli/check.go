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

// performanceData is a plugin's last line. A figure that is not known is left out.
func performanceData(a *health.Assessment) string {
	s := newStatusJSON(a)
	figures := []string{
		figure("at_risk", s.Delivery.AtRisk, ""),
		figure("open", s.Delivery.Open, ""),
		figure("oldest_open", s.Delivery.Oldest, "s"),
		figure("refusing", s.Delivery.Refusing, "s"),
		figure("last_event_age", s.LastEventAge, "s"),
		figure("monitor_lag", s.Monitor.Lag, ""),
	}
	for _, c := range s.Consumers {
		name := labelSafe.Replace(text.Safe(c.Name))
		figures = append(figures, figure("consumer_"+name+"_lag", c.Lag, ""), figure("consumer_"+name+"_age", c.Age, "s"))
	}
	if all := strings.Join(figures, ""); all != "" {
		return "|" + all + "\n"
	}
	return ""
}

var labelSafe = strings.NewReplacer(" ", "_", "=", "_", "'", "_", "|", "_", ";", "_")

func figure[N int | int64](label string, value *N, unit string) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(" %s=%d%s", label, *value, unit)
}
