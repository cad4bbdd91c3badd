package sim

// eventType indexes typeNames. The date-scoped types come first.
type eventType uint8

const (
	availabilityChanged eventType = iota
	ratesChanged
	restrictionsChanged
	inventoryChanged
	propertyChanged
	bookingChanged
	ping
	typeCount
)

var typeNames = [typeCount]string{
	"availability.changed", "rates.changed", "restrictions.changed",
	"inventory.changed", "property.changed", "booking.changed", "ping",
}

func (t eventType) dated() bool { return t <= restrictionsChanged }

// draft says what an event is about. Its payload is read from the world when it
// is published, so publishing a draft again gives a redelivery with fresh data.
type draft struct {
	typ      eventType
	property *property // nil for a ping
	window   window    // zero unless the type is dated
	booking  *booking
}

// act has a host or a guest do one thing, which queues at least one draft.
// The mix keeps the average envelope near 1.1 kB.
func (w *world) act() {
	p := w.portfolio.pick(w.rng)
	switch roll := w.rng.IntN(1000); {
	case roll < 300:
		w.guestActs(p)
	case roll < 730:
		w.editRates(p)
	case roll < 860:
		w.editRestrictions(p)
	case roll < 955:
		w.editBlock(p)
	case roll < 972:
		w.editInventory(p)
	case roll < 994:
		p.name = p.title + oneOf(w.rng, tagLines)
		w.queue(draft{typ: propertyChanged, property: p})
	default:
		w.queue(draft{typ: ping})
	}
}

func (w *world) queue(d draft) { w.drafts = append(w.drafts, d) }

// queueNights queues one draft for each calendar month that nights touches.
func (w *world) queueNights(typ eventType, p *property, nights window) {
	for from := nights.from; from <= nights.to; {
		to := min(from.monthEnd(), nights.to)
		w.queue(draft{typ: typ, property: p, window: window{from, to}})
		from = to + 1
	}
}

// upcoming picks a run of nights within the horizon, favouring the near future.
func (w *world) upcoming(nights int) window {
	lead := w.rng.Float64()
	from := w.now.date() + date(lead*lead*float64(w.cfg.Horizon-nights))
	return window{from, from + date(nights) - 1}
}

// editedNights is mostly a few nights, sometimes a week or two, rarely a season.
func (w *world) editedNights() window {
	switch roll := w.rng.IntN(100); {
	case roll < 53:
		return w.upcoming(1 + w.rng.IntN(5))
	case roll < 93:
		return w.upcoming(7 + w.rng.IntN(8))
	default:
		return w.upcoming(30 + w.rng.IntN(61))
	}
}

func (w *world) editRates(p *property) {
	nights := w.editedNights()
	// Hosts have second thoughts, and those are most of what gets superseded.
	if p.lastRateEdit.from >= w.now.date() && w.rng.IntN(5) == 0 {
		nights = p.lastRateEdit
	}
	// The edit staged for a drill has to live long enough to die.
	if p.id == villaID && w.phase.Drill && nights.covers(w.staged) {
		nights.to = w.staged.to - 1
	}
	w.setRates(p, nights)
}

func (w *world) setRates(p *property, nights window) {
	price := int32(roundPrice(p.price * (85 + w.rng.Int64N(50)) / 100))
	if w.rng.IntN(5) == 0 {
		price = 0
	}
	for d := nights.from; d <= nights.to; d++ {
		p.night(d).price = price
	}
	p.lastRateEdit = nights
	w.queueNights(ratesChanged, p, nights)
}

// stageRateEdits queues two edits of the villa's rates, the second covering the
// first, so that a drill tells the same story on every seed.
func (w *world) stageRateEdits() {
	from := w.now.date() + 3
	if end := from.monthEnd(); from+4 > end {
		from = end + 1
	}
	w.staged = window{from, from + 4}
	w.setRates(w.portfolio.villa(), window{from, from + 2})
	w.setRates(w.portfolio.villa(), w.staged)
}

func (w *world) editRestrictions(p *property) {
	nights := w.editedNights()
	minNights := uint8(w.rng.IntN(4))
	stopSell := nights.nights() < 7 && w.rng.IntN(8) == 0
	for d := nights.from; d <= nights.to; d++ {
		n := p.night(d)
		n.minNights, n.stopSell = minNights, stopSell
	}
	w.queueNights(restrictionsChanged, p, nights)
}

// editBlock opens more often than it closes, or a long run would end with
// nothing left to book.
func (w *world) editBlock(p *property) {
	nights := w.editedNights()
	block := nights.nights() < 7 && w.rng.IntN(3) == 0
	for d := nights.from; d <= nights.to; d++ {
		n := p.night(d)
		n.blocked = block && n.booked == 0
	}
	w.queueNights(availabilityChanged, p, nights)
}

// editInventory takes a spare unit out of service or puts it back, which changes
// the total for every night on sale.
func (w *world) editInventory(p *property) {
	w.queue(draft{typ: inventoryChanged, property: p})
	if len(p.units) > 1 {
		spare := &p.units[len(p.units)-1]
		spare.active = !spare.active
		w.queueNights(availabilityChanged, p, window{w.now.date(), w.now.date() + date(w.cfg.Horizon) - 1})
	}
}

// remapAliases renames property 904 and gives 909 its first alias.
func (w *world) remapAliases() {
	for _, p := range w.portfolio.all {
		switch p.id {
		case villaID + 2:
			p.alias = "RETREAT-3"
		case villaID + 7:
			p.alias = "HOUSEBOAT-8"
		default:
			continue
		}
		w.queue(draft{typ: propertyChanged, property: p})
	}
}
