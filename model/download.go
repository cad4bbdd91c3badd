package model

import "time"

const (
	// Polls and checks take about one request in eight of a download's.
	downloadOverhead = 8.0 / 7
	// Pages are stored several at a time, so a download's own pace takes a while to show.
	downloadTrend         = 2 * time.Minute
	shortestDownloadTrend = 45 * time.Second
)

// TimeFor is about how long that many requests take at the present pace; 0 when there is no cap.
func (l Connection) TimeFor(requests int64) time.Duration {
	return boundedDuration(float64(requests) * downloadOverhead * float64(l.RequestEvery))
}

// DownloadLeft is about how long the unread history will take, from recent readings
// of its size, or until there are enough of those, from the pace of requests. It is
// unknown while nothing is being read.
func (a *Assessment) DownloadLeft(unread Series) (left time.Duration, known bool) {
	events := a.Unread.Minus(a.Connection.Holes).Len()
	if events == 0 || !a.Connection.Verified || a.Connection.ErrorKind != NoError {
		return 0, false
	}
	change, over := unread.Change(downloadTrend)
	switch {
	case over < shortestDownloadTrend && a.Connection.RequestEvery > 0:
		return a.Connection.TimeFor((events-1)/BlockSize + 1), true
	case change >= 0:
		return 0, false
	}
	return boundedDuration(float64(over) * float64(events) / float64(-change)), true
}

// boundedDuration keeps an absurd head from overflowing an estimate.
func boundedDuration(nanoseconds float64) time.Duration {
	return time.Duration(min(nanoseconds, 1e18))
}
