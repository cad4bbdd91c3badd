package health

import (
	"time"

	"loomwatch/model"
	"loomwatch/model/index"
)

// Pages are stored several at a time, so a download's own pace takes a while to show.
const (
	downloadTrend         = 2 * time.Minute
	shortestDownloadTrend = 45 * time.Second
)

// DownloadLeft is about how long the unread history will take, from recent readings
// of its size, or until there are enough of those, from the pace of requests. It is
// unknown while nothing is being read.
func (a *Assessment) DownloadLeft(unread Series) (left time.Duration, known bool) {
	events := a.Unread.Minus(a.Connection.Holes).Len()
	if events == 0 || !a.Connection.Verified || a.Contact.Failing() {
		return 0, false
	}
	change, over := unread.Change(downloadTrend)
	switch {
	case over < shortestDownloadTrend && a.Connection.RequestEvery > 0:
		return a.Connection.TimeFor((events-1)/index.BlockSize + 1), true
	case change >= 0:
		return 0, false
	}
	return model.BoundedDuration(float64(over) * float64(events) / float64(-change)), true
}
