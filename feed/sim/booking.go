package sim

import (
	"slices"
	"strconv"
)

type booking struct {
	id         int64
	externalID string // empty for a booking made on Doorloom itself
	revision   int64
	cancelled  bool
	stay       window // check-out is the morning after stay.to
	guest      string
	mobile     string
	notes      string
	paise      int64
	// undelivered is what the booking's next event may supersede.
	undelivered []*delivery
}

var (
	givenNames = []string{"Aarav", "Ananya", "Rohan", "Meera", "Kabir", "Priya", "Vikram", "Fatima", "Arjun", "Divya", "Imran",
		"Neha", "Karthik", "Simran", "Joseph", "Tara"}
	familyNames = []string{"Sharma", "Iyer", "Patel", "Nair", "Khan", "Reddy", "D'Souza", "Banerjee", "Singh", "Menon",
		"Kulkarni", "Fernandes", "Gupta"}
	otherGuests = []string{
		"अनन्या शर्मा", "राहुल त्रिपाठी", "प्रिया देशपांडे", "श्रुति जोशी",
		"கார்த்திக் சுப்பிரமணியன்", "மீனாட்சி சுந்தரம்", "லட்சுமி நாராயணன்",
		"田中 美咲", "王伟", "김민준", "Zoë Müller", "François Lefèvre", "Emily Carter",
	}
	bookingNotes = []string{
		"Late check-in, around 11 pm", "Veg/Jain meals only", "Airport pickup needed",
		"Travelling with a toddler, please add a cot", "Anniversary trip 🎉", "Bringing our dog 🐕",
		"Balance by UPI on arrival\nGST invoice needed", `Cake with "Happy 60th, Amma" 🎂`,
		"कृपया भूतल का कमरा दें", "காலை உணவு 8 மணிக்கு", "Early check-in if possible 🙏",
	}
)

// guestActs makes, revises, moves or cancels a booking.
func (w *world) guestActs(p *property) {
	today := w.now.date()
	p.bookings = slices.DeleteFunc(p.bookings, func(b *booking) bool {
		return b.cancelled || b.stay.from < today
	})
	if (len(p.bookings) == 0 || w.rng.IntN(100) < 60) && w.book(p) {
		return
	}
	if len(p.bookings) == 0 {
		w.editBlock(p)
		return
	}
	b := oneOf(w.rng, p.bookings)
	b.revision++
	w.queue(draft{typ: bookingChanged, property: p, booking: b})
	switch roll := w.rng.IntN(100); {
	case roll < 40:
		b.cancelled = true
		p.vacate(b)
		w.queueAvailability(p, b.stay)
	case roll < 70 && w.move(p, b):
	default:
		b.notes = oneOf(w.rng, bookingNotes)
	}
}

// findStay gives up after a few tries, as a guest would.
func (w *world) findStay(p *property) (window, bool) {
	for range 4 {
		if stay := w.upcoming(1 + w.rng.IntN(3) + w.rng.IntN(3)); p.canHost(stay) {
			return stay, true
		}
	}
	return window{}, false
}

func (w *world) book(p *property) bool {
	stay, ok := w.findStay(p)
	if !ok {
		return false
	}
	w.lastBooking++
	b := &booking{
		id:       w.lastBooking,
		revision: 1,
		stay:     stay,
		guest:    oneOf(w.rng, givenNames) + " " + oneOf(w.rng, familyNames),
		mobile:   "+91" + strconv.FormatInt(7e9+w.rng.Int64N(3e9), 10),
	}
	if w.rng.IntN(4) == 0 {
		b.guest = oneOf(w.rng, otherGuests)
	}
	if w.rng.IntN(3) == 0 {
		b.notes = oneOf(w.rng, bookingNotes)
	}
	if w.rng.IntN(2) == 0 {
		b.externalID = "BK-" + strconv.FormatInt(70_000+b.id, 10)
	}
	p.bookings = append(p.bookings, b)
	p.occupy(b)
	w.queue(draft{typ: bookingChanged, property: p, booking: b})
	w.queueAvailability(p, stay)
	return true
}

func (w *world) move(p *property, b *booking) bool {
	stay, ok := w.findStay(p)
	if !ok {
		return false
	}
	old := b.stay
	p.vacate(b)
	b.stay = stay
	p.occupy(b)
	if old.touches(stay) {
		w.queueAvailability(p, window{min(old.from, stay.from), max(old.to, stay.to)})
	} else {
		w.queueAvailability(p, old)
		w.queueAvailability(p, stay)
	}
	return true
}

func (w *world) queueAvailability(p *property, nights window) {
	w.queueNights(availabilityChanged, p, nights)
	for _, other := range p.linked {
		w.queueNights(availabilityChanged, other, nights)
	}
}

// occupy takes the booking's nights and prices it at today's rates.
func (p *property) occupy(b *booking) {
	var rupees int64
	for d := b.stay.from; d <= b.stay.to; d++ {
		p.night(d).booked++
		rupees += p.priceOn(d)
	}
	if b.stay.nights() >= 4 {
		rupees = rupees * 93 / 100 // the long-stay discount
	}
	b.paise = rupees * 100
	if p.gst {
		b.paise = rupees * 118
	}
}

func (p *property) vacate(b *booking) {
	for d := b.stay.from; d <= b.stay.to; d++ {
		p.night(d).booked--
	}
}
