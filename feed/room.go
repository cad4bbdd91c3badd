package feed

import (
	"errors"

	"loomwatch/model"
)

// A reply stays in memory until it is merged, and its size shows only as it arrives.
// An ordinary one has some 250 kB, and the largest that is allowed has 64 MiB.
const (
	// sharedRoom is for the reply to a request that is sent while others are out.
	sharedRoom = model.MaxReply / maxInFlight
	// No more pages are asked for while this many bytes wait to be confirmed.
	mostUnconfirmedBytes = model.MaxReply / 2
)

// errNoRoom is a reply that was dropped for being larger than sharedRoom. It is no
// failure: the request is simply chosen again, and then goes alone.
var errNoRoom = errors.New("the reply is too large to read beside others")

// room bounds the bytes of the replies in flight. After a large reply, requests go
// one at a time until a run of them has been small.
type room struct {
	alone int // how many more small replies it takes
}

func (r *room) allowsAnother(inFlight int) bool {
	return inFlight == 0 || inFlight < maxInFlight && r.alone == 0
}

// forReply is how many bytes the reply to the next request may have.
func (r *room) forReply(inFlight int) int {
	if inFlight == 0 {
		return model.MaxReply
	}
	return sharedRoom
}

func (r *room) observe(got reply) {
	if got.crowdedOut || got.size > sharedRoom {
		r.alone = maxInFlight
	} else {
		r.alone = max(r.alone-1, 0)
	}
}

// cores has a place for each core that the work on replies may take at once.
type cores chan struct{}

func (c cores) run(work func()) {
	c <- struct{}{}
	defer func() { <-c }()
	work()
}

// LeaveACore keeps a burst of replies from holding up a screen. It must come before any request.
func (c *Client) LeaveACore() { c.cores = make(cores, max(model.Workers()-1, 1)) }
