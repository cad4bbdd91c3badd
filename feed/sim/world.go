package sim

import (
	"math/rand/v2"
	"slices"
	"time"
)

// world is the simulation behind the feed. It moves only in advance, from one
// scheduled moment to the next, and draws random numbers only at those moments.
type world struct {
	cfg    Config
	rng    *rand.Rand
	now    instant
	ledger *ledger

	portfolio   portfolio
	lastBooking int64
	drafts      []draft // queued and not yet published
	scratch     phpJSON

	rate       float64
	nextAction instant

	script    []Phase
	nextPhase int
	phase     Phase
	phaseEnd  instant
	staged    window // the villa's rate edit that the current drill lets die

	agenda        agenda
	parked        []*delivery // held by a stuck queue
	casualties    []draft     // died in a drill and await redelivery
	redeliverAt   instant
	strayFailures bool
}

// newWorld builds the history up to now and starts the script. Each generation
// has its own random stream, so a reset changes the ids even on the same seed.
func newWorld(cfg Config, generation uint64, now instant) *world {
	rng := rand.New(rand.NewPCG(cfg.Seed, generation))
	w := &world{
		cfg:         cfg,
		rng:         rng,
		ledger:      newLedger(cfg.Expired+1, cfg.Events),
		portfolio:   newPortfolio(cfg.Properties, cfg.Horizon, rng),
		nextAction:  never,
		redeliverAt: never,
	}
	w.writeHistory(now.add(-cfg.WarmUp))
	w.setRate(cfg.Rate)
	w.strayFailures = !slices.ContainsFunc(cfg.Script, func(p Phase) bool { return p.Drill })
	if cfg.WarmUp > 0 {
		w.play(nil)
		w.advance(now)
	}
	w.play(cfg.Script)
	return w
}

// advance plays everything due up to t. A clock that steps back stops the world
// until it catches up.
func (w *world) advance(t instant) {
	for {
		next := min(w.phaseEnd, w.agenda.next(), w.redeliverAt, w.nextAction)
		if next > t {
			break
		}
		w.now = next
		switch next {
		case w.phaseEnd:
			w.enterNextPhase()
		case w.agenda.next():
			w.stepDelivery()
		case w.redeliverAt:
			w.redeliver()
		default:
			w.scheduleAction(w.publishAction(maxBatch))
		}
	}
	w.now = max(w.now, t)
	w.ledger.expireBefore(w.now.add(-w.cfg.retention()))
}

// maxBatch is more events than any one action causes.
const maxBatch = 64

// publishAction publishes up to limit events of one action and returns how
// many. What is cut off goes out first next time, so that counts can be exact
// without a booking losing its availability events.
func (w *world) publishAction(limit int) int {
	if len(w.drafts) == 0 {
		w.act()
	}
	n := min(limit, len(w.drafts))
	for _, d := range w.drafts[:n] {
		w.publish(d)
	}
	w.drafts = slices.Delete(w.drafts, 0, n)
	return n
}

func (w *world) publish(d draft) {
	seq := w.ledger.head() + 1
	w.ledger.add(d, w.render(d, seq), w.now)
	w.startDelivery(d, seq)
}

func (w *world) setRate(rate float64) {
	w.rate = rate
	w.scheduleAction(1)
}

// scheduleAction waits in proportion to the events just published, so that the
// rate counts events rather than actions.
func (w *world) scheduleAction(published int) {
	rate := w.rate
	if w.phase.Surge > 0 {
		rate *= w.phase.Surge
	}
	w.nextAction = never
	if rate > 0 {
		wait := float64(published) * (0.5 + w.rng.Float64()) / rate * float64(time.Second)
		w.nextAction = w.now.add(time.Duration(min(max(wait, 1), 1<<62)))
	}
}

func (w *world) play(script []Phase) {
	if len(script) == 0 {
		script = []Phase{{Endpoint: Healthy}}
	}
	w.script, w.nextPhase = script, 0
	w.enterNextPhase()
}

func (w *world) enterNextPhase() {
	old := w.phase
	w.phase = w.script[w.nextPhase]
	w.nextPhase = (w.nextPhase + 1) % len(w.script)
	if w.phase.For > 0 {
		w.phaseEnd = w.now.add(w.phase.For)
	} else {
		w.phaseEnd, w.phase.Drill = never, false
	}

	if old.Drill {
		w.redeliverAt = min(w.redeliverAt, w.now.add(old.For/4))
	}
	if w.phase.Endpoint != QueueStuck {
		w.releaseParked()
	}
	if w.phase.Surge != old.Surge {
		w.scheduleAction(1)
	}
	if writingHistory := w.ledger.head() < w.cfg.Expired+int64(w.cfg.Events); w.phase.Drill && (writingHistory || w.rate > 0) {
		w.stageRateEdits()
		w.publishAction(maxBatch)
	}
}

// between draws a duration in [low, high), favouring the low end as latencies do.
func (w *world) between(low, high time.Duration) time.Duration {
	f := w.rng.Float64()
	return low + time.Duration(f*f*float64(high-low))
}
