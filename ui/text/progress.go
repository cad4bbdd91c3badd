package text

import (
	"fmt"
	"strings"
	"time"

	"loomwatch/model"
)

// Bar draws a share of width columns, as its done and its remaining part.
func Bar(done, total int64, width int) (filled, rest string) {
	n := 0
	if total > 0 && width > 0 {
		n = int(float64(width) * min(max(float64(done)/float64(total), 0), 1))
	}
	return strings.Repeat("█", n), strings.Repeat("░", max(width-n, 0))
}

// Progress tells how far work has got, its rate and the time left. That is never
// less than atLeast, since a first burst makes the rate look better than it is.
func Progress(done, total int64, elapsed, atLeast time.Duration) string {
	line := model.Number(done) + " of " + model.Count(total, "event")
	left := atLeast
	if done > 0 && elapsed > 0 {
		rate := float64(done) / elapsed.Seconds()
		left = max(left, time.Duration(min(float64(total-done)/rate, 1e9)*float64(time.Second)))
		line += " · " + model.Number(int64(rate)) + "/s"
	} else if left == 0 {
		return line
	}
	return line + " · ETA " + model.Age(left)
}

// Roughly gives an estimate with no more digits than it deserves.
func Roughly(d time.Duration) string {
	switch {
	case d <= 90*time.Second:
		return fmt.Sprintf("%.0fs", max(d.Round(5*time.Second), 5*time.Second).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%.0fm", d.Minutes())
	}
	return model.Age(d)
}

// Awaited says what must be read before a command can go on, and how long the rate limit makes that.
func Awaited(link model.Connection) string {
	var parts []string
	if n := link.Awaited.Events; n > 0 {
		parts = append(parts, model.Count(n, "unread event"))
	}
	if n := link.Awaited.Statuses; n > 0 {
		parts = append(parts, "the latest status of "+model.Count(n, "event"))
	}
	line := "Waiting for " + strings.Join(parts, " and ")
	if link.RequestEvery == 0 {
		return line + "."
	}
	pace := fmt.Sprintf("%.0f requests a minute", time.Minute.Seconds()/link.RequestEvery.Seconds())
	if link.RequestEvery > 30*time.Second {
		pace = "a request every " + Roughly(link.RequestEvery)
	}
	return fmt.Sprintf("%s: about %s to read them all, at %s.", line, Roughly(link.TimeFor(link.Awaited.Requests)), pace)
}
