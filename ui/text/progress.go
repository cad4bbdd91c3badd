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

// Progress tells how far work has got, its rate and the time left.
func Progress(done, total int64, elapsed time.Duration) string {
	line := model.Number(done) + " of " + model.Count(total, "event")
	if done <= 0 || elapsed <= 0 {
		return line
	}
	rate := float64(done) / elapsed.Seconds()
	left := time.Duration(min(float64(total-done)/rate, 1e9) * float64(time.Second))
	return fmt.Sprintf("%s · %s/s · ETA %s", line, model.Number(int64(rate)), model.Age(left))
}
