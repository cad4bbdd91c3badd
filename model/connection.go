package model

import "time"

// ErrorKind is the kind of problem that keeps loomwatch from reading the feed.
type ErrorKind uint8

// The kinds of trouble.
const (
	NoError     ErrorKind = iota
	Unreachable           // no reply, or one that is not a replay page
	KeyRejected
	RateLimited
	Refused  // a 422, or input past a limit: the same request will fail again
	Storage  // the archive can't be written
	WrongKey // the key is accepted, and is not known to read the integration that is meant
)

// Connection is the state of the connection to Doorloom.
type Connection struct {
	Online    bool // false for an archive that is only read, and for saved files
	Verified  bool // a poll has shown that the archive belongs to this feed
	PipeOpen  bool // saved events come from a pipe that may bring more
	ErrorKind ErrorKind
	Detail    string    // the latest error; it may quote the server
	Remedy    Remedy    // for that error
	Since     time.Time // when the trouble began
	RetryAt   time.Time
	Limit     int  // X-RateLimit-Limit; 0 when not sent
	Remaining int  // X-RateLimit-Remaining
	Yielding  bool // what is left of the budget is production's
	PollEvery time.Duration
	// RequestEvery is the time between the requests that loomwatch can count on; 0 is no cap.
	RequestEvery time.Duration
	Holes        Ranges // unread sequences that were asked for and not served
	Notice       Notice
	Awaited      Awaited
}

// Notice tells of something that is no error, such as a reset feed or a refused event.
type Notice struct {
	Text        string
	KeptArchive string // the file that has the events of a feed that is no longer followed
}

// Awaited is what must still be read for the commands and searches that are waiting.
type Awaited struct {
	Events   int64 // unread ones
	Statuses int64 // of held events, to be read again
	Requests int64 // for both; reading through the API's filters may take fewer
}

// StaleAfter is the age at which a poll or a status no longer tells the present.
func (l Connection) StaleAfter() time.Duration { return max(30*time.Second, 3*l.PollEvery) }

// Polls and checks take about one request in eight of a download's.
const downloadOverhead = 8.0 / 7

// TimeFor is about how long that many requests take at the present pace; 0 when there is no cap.
func (l Connection) TimeFor(requests int64) time.Duration {
	return BoundedDuration(float64(requests) * downloadOverhead * float64(l.RequestEvery))
}

// BoundedDuration keeps an absurd head from overflowing an estimate.
func BoundedDuration(nanoseconds float64) time.Duration {
	return time.Duration(min(nanoseconds, 1e18))
}
