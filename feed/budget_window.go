package feed

import (
	"math"
	"time"
)

const (
	ourShare    = 0.5 // of the limit, at most
	marginShare = 0.1 // of the limit, left over for requests that no reply has shown yet
	// Only a request shows that the allowance is back, so this many go in any window that is not used up.
	fewestPerWindow = 2

	// As a share of the limit: about what each of five equals sees beside a busy production.
	largestCrowd = 0.2

	// A burst allows for this many others that burst at the same moment.
	unseenStarters = 4
	// It leaves this many times the reserve, so that later starters find some room too.
	burstReserves = 1.6

	// While a window is overdue, a look comes after this share of its guessed length.
	overdueLookShare = 0.25
	longestWindow    = 32 * time.Hour
)

// rateWindow is what replies have shown of one rate limit. A good reply does not
// say when its window ends, so that is learnt from Remaining coming back.
type rateWindow struct {
	Limit  int
	Length time.Duration
	// Overdue says that the allowance did not come back in time, so Length is only a guess.
	Overdue bool

	// The current window opened between these times. OpenedAfter is zero unless
	// the allowance was seen to come back.
	OpenedAfter, OpenedBy time.Time

	Remaining       int       // the lowest seen in this window
	AskedAt, SeenAt time.Time // when the request that showed it began and ended

	Ours, Unanswered   int // requests sent from this archive directory in this window
	OthersInLastWindow int
	// Crowd is how far Remaining has lately fallen for each request of ours: 1 when we are alone.
	Crowd float64
}

func newRateWindow(q Quota, began, now time.Time) rateWindow {
	return rateWindow{
		Limit: q.Limit, Length: time.Minute, OpenedBy: now,
		Remaining: q.Remaining, AskedAt: began, SeenAt: now, Ours: 1, Crowd: 1,
	}
}

// closesBy is the latest that the window can end, if Length is right.
func (w *rateWindow) closesBy() time.Time { return w.OpenedBy.Add(w.Length) }

// outdated reports whether so long has passed that the window says nothing of the present.
func (w *rateWindow) outdated(now time.Time) bool { return now.Sub(w.SeenAt) > 2*w.Length }

func (w *rateWindow) margin() float64 { return marginShare * float64(w.Limit) }

// left is how many requests the window still has, as far as we know.
func (w *rateWindow) left(now time.Time) float64 {
	if now.Before(w.closesBy()) {
		return float64(w.Remaining - w.Unanswered)
	}
	return float64(w.Limit - w.Unanswered)
}

// reserve is what production is owed: its half of the limit, times the share of the window that is left.
func (w *rateWindow) reserve(now time.Time) float64 {
	share := 1.0
	if now.Before(w.closesBy()) && !w.Overdue {
		share = min(float64(w.closesBy().Sub(now))/float64(w.Length), 1)
	}
	return (1 - ourShare) * float64(w.Limit) * share
}

// spent reports whether all that is left is production's.
func (w *rateWindow) spent(now time.Time) bool {
	return now.Before(w.closesBy()) && w.left(now)-1 < max(w.reserve(now), w.margin())
}

// shareLeft is how many more requests keep this directory to its share of the window. A
// thirtieth of the limit on top lets a pace that is just too quick go on without a pause.
// While nobody else spends, the reserve is the only bound.
func (w *rateWindow) shareLeft(now time.Time) float64 {
	if others := w.Limit - w.Remaining - w.Ours; others <= 0 || !now.Before(w.closesBy()) || w.Overdue {
		return math.Inf(1)
	}
	return (ourShare+1.0/30)*float64(w.Limit) - float64(w.Ours)
}

// spentIndefinitely reports whether it is spent, with no telling when that will end.
func (w *rateWindow) spentIndefinitely(now time.Time) bool { return w.Overdue && w.spent(now) }

// roomForBurst reports whether a request may go at once. Others may be starting
// too, so each one that is still unanswered stands for several.
func (w *rateWindow) roomForBurst(now time.Time) bool {
	return w.left(now)-w.Crowd-float64(unseenStarters*w.Unanswered) >= burstReserves*w.reserve(now)+w.margin()/2
}

// interval is the even pace: our share of the limit, or less if others needed
// more than theirs last time. That leaves room for a burst late in the window.
func (w *rateWindow) interval() time.Duration {
	unused := float64(w.Limit-w.OthersInLastWindow) - w.margin()/2
	return time.Duration(float64(w.Length) / min(max(unused, w.margin()), ourShare*float64(w.Limit)))
}

// readyAt is when what others spend leaves room for the request after the one at last.
//
// Say 36 of 60 are left with 40 seconds to go, and Remaining has been falling by 5
// for each of ours. Counting 6, the 30 above the margin last for 5 more such rounds,
// so we wait 8 seconds. Every other loomwatch sees the same figures and slows down too.
func (w *rateWindow) readyAt(last time.Time) time.Time {
	closes, left := w.closesBy(), float64(w.Remaining-w.Unanswered)
	switch {
	case left <= w.margin()/2 || w.shareLeft(last) < 1:
		return closes
	case w.spentIndefinitely(last):
		return last.Add(scaled(w.Length, overdueLookShare))
	}
	// Going by Crowd alone, each would keep whatever share it has. Counting one more
	// costs the fastest most, and counting at most largestCrowd helps the slowest.
	crowd := min(w.Crowd+min(max(w.Crowd-2, 0), 1), largestCrowd*float64(w.Limit))
	rounds := min(max((left-w.margin())/crowd, 1), w.shareLeft(last)+1)
	if w.spent(last) {
		rounds = math.Floor(rounds) // a round that only partly fits would be production's loss
	}
	return last.Add(min(scaled(closes.Sub(last), 1/rounds), w.Length/fewestPerWindow))
}

// observe takes in a reply to a request that began then.
func (w *rateWindow) observe(q Quota, began, now time.Time) {
	switch {
	case w.outdated(now):
		*w = newRateWindow(q, began, now)
		return
	case !w.OpenedAfter.IsZero() && began.Before(w.OpenedBy):
		return // it may have been counted in the window before
	case q.Remaining >= w.Remaining && !began.After(w.SeenAt):
		return // requests that were out together may be answered in any order
	case q.Remaining >= w.Remaining:
		w.cameBack(now)
	case w.mayHaveComeBack(q, now):
		w.reopen(time.Time{}, now)
	case began.Before(w.closesBy()):
		w.measureCrowd(w.Remaining-q.Remaining, now)
	default:
		w.lengthen()
	}
	w.Remaining, w.AskedAt, w.SeenAt = q.Remaining, began, now
}

// mayHaveComeBack reports whether a new window could have opened, and been spent
// further than the old one, while we were not looking. That is assumed only while
// half the limit is left, since a mistake then costs production nothing.
func (w *rateWindow) mayHaveComeBack(q Quota, now time.Time) bool {
	couldHaveClosed := !now.Before(w.OpenedAfter.Add(w.Length))
	return couldHaveClosed && now.Sub(w.SeenAt) > w.Length/2 && q.Remaining > w.Limit/2
}

// measureCrowd averages in a fall of Remaining. One large fall may be a burst that
// is over, so it counts only in part. A short gap between replies is weak evidence
// of being alone, so there Crowd can rise but hardly sink.
func (w *rateWindow) measureCrowd(fall int, now time.Time) {
	sample, weight := min(float64(fall), 3*w.Crowd+3), 0.5
	if sample < w.Crowd {
		weight *= min(float64(now.Sub(w.SeenAt))/float64(w.interval()), 1)
	}
	w.Crowd += weight * (sample - w.Crowd)
}

// cameBack starts a new window. If the last one was seen to open too, its length is now known.
func (w *rateWindow) cameBack(now time.Time) {
	switch {
	case w.Overdue && w.Length == 2*time.Minute:
		// A burst just as a window opens can hide one return, so one miss does not disprove the minute.
		w.Length = time.Minute
	case !w.OpenedAfter.IsZero():
		w.Length = min(w.Length, max(now.Sub(w.OpenedAfter).Truncate(time.Minute), time.Minute))
	}
	w.reopen(w.AskedAt, now)
}

func (w *rateWindow) reopen(after, by time.Time) {
	w.OthersInLastWindow = max(w.Limit-w.Remaining-(w.Ours-1), 0)
	w.OpenedAfter, w.OpenedBy, w.Overdue = after, by, false
	w.Ours, w.Unanswered = 1, 0
}

// lengthen doubles the guess, since the allowance has not come back in time.
func (w *rateWindow) lengthen() {
	if w.Length >= longestWindow {
		w.reopen(time.Time{}, w.closesBy())
		return
	}
	w.Length, w.Overdue = 2*w.Length, true
}

func scaled(d time.Duration, factor float64) time.Duration {
	return time.Duration(float64(d) * factor)
}
