package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	villaID = 902
	// A calendar has room for this many nights just past, which a stay or a
	// redelivery may still mention.
	pastNights = 76
)

// night is what a property's calendar says about one date.
type night struct {
	date      date
	price     int32 // a weekday's price as the host set it; 0 for the standard one
	booked    uint8
	minNights uint8 // 0 for the standard one
	blocked   bool
	stopSell  bool
}

type unit struct {
	id     int64
	alias  string
	active bool
}

type property struct {
	id     int64
	alias  string // empty where the integration has mapped none
	title  string
	name   string // the title and the host's latest tag line
	city   string
	master *property   // itself, unless it is a sub-property
	linked []*property // those whose bookings block this one, and the reverse
	units  []unit

	price      int64 // a weekday's standard price, in rupees
	guests     int64
	gst, meals bool

	calendar     []night
	bookings     []*booking
	lastRateEdit window
	// undelivered holds, by type, what a newer event may yet supersede.
	undelivered [typeCount][]*delivery
}

// night treats the calendar as a ring: a slot that held another date is wiped.
func (p *property) night(d date) *night {
	n := &p.calendar[uint32(d)%uint32(len(p.calendar))]
	if n.date != d {
		*n = night{date: d}
	}
	return n
}

func (p *property) priceOn(d date) int64 {
	price := p.price
	if set := p.night(d).price; set != 0 {
		price = int64(set)
	}
	if d.weekend() {
		price = roundPrice(price * 5 / 4)
	}
	return price
}

func roundPrice(rupees int64) int64 { return (rupees + 50) / 100 * 100 }

func (p *property) activeUnits() int64 {
	var n int64
	for _, u := range p.units {
		if u.active {
			n++
		}
	}
	return n
}

// vacancy returns the units for sale on a night and, if it is blocked, by what.
func (p *property) vacancy(d date) (units int64, blockScope string) {
	n := p.night(d)
	if n.blocked {
		return 0, "property"
	}
	for _, other := range p.linked {
		if other.night(d).booked > 0 {
			return 0, "cluster"
		}
	}
	return max(p.activeUnits()-int64(n.booked), 0), ""
}

func (p *property) canHost(stay window) bool {
	for d := stay.from; d <= stay.to; d++ {
		if units, _ := p.vacancy(d); units == 0 || p.night(d).stopSell {
			return false
		}
	}
	return true
}

// portfolio is the integration's properties, busiest first.
type portfolio struct {
	all []*property
	// traffic is the running total of their shares of activity.
	traffic []float64
}

var (
	propertyKinds = []struct {
		name          string
		price, guests int64
		units         int
	}{
		{"Villa", 9000, 6, 1}, {"Loft", 3500, 2, 1}, {"Cottage", 4200, 2, 3}, {"Haveli", 6500, 2, 4},
		{"Suite", 3800, 2, 1}, {"Studio", 2600, 2, 1}, {"Cabin", 3100, 2, 2}, {"Houseboat", 8000, 4, 1},
		{"Camp", 2200, 2, 4}, {"Farmstay", 4800, 4, 2},
	}
	propertyNames = []string{"Mango Grove", "Banyan", "Monsoon", "Neel", "Tamarind", "Cardamom Hill", "Kingfisher", "Gulmohar",
		"Café Palm", "Riverstone", "Chinar"}
	cities = []string{"Assagao", "Bengaluru", "Coorg", "Udaipur", "Lonavala", "Alibaug", "Manali", "Alappuzha",
		"Rishikesh", "Puducherry", "Ooty", "Kasauli", "Varkala"}
	tagLines = []string{"", " with Private Pool", " w/ Breakfast", " – Pet Friendly", " & Garden", " (Newly Renovated)"}
)

// newPortfolio takes only prices from the seed. Ids, aliases and clusters
// follow from a property's position, so that tests and docs can name them.
func newPortfolio(size, horizon int, rng *rand.Rand) portfolio {
	var f portfolio
	var total float64
	for i := range size {
		p := newProperty(i, rng)
		p.calendar = make([]night, pastNights+horizon)
		// Each villa lets the suite and the studio after it separately too.
		if place := i % len(propertyKinds); place == 4 || place == 5 {
			villa := f.all[i-place]
			p.master, p.city, p.linked = villa, villa.city, []*property{villa}
			villa.linked = append(villa.linked, p)
		}
		share := math.Pow(float64(i+1), -0.9)
		if p.id == villaID {
			share *= 1.5
		}
		total += share
		f.all, f.traffic = append(f.all, p), append(f.traffic, total)
	}
	return f
}

func newProperty(i int, rng *rand.Rand) *property {
	kind := propertyKinds[i%len(propertyKinds)]
	p := &property{
		id:     villaID + int64(i),
		title:  propertyNames[i%len(propertyNames)] + " " + kind.name,
		city:   cities[i%len(cities)],
		price:  roundPrice(kind.price * (80 + rng.Int64N(50)) / 100),
		guests: kind.guests,
		gst:    i%4 != 1,
		meals:  i%3 == 0,
	}
	p.master, p.name = p, p.title
	switch {
	case i == 0:
		p.alias = "VILLA-9"
	case i%13 != 7:
		p.alias = fmt.Sprintf("%s-%d", strings.ToUpper(kind.name), i+1)
	}
	for n := range kind.units {
		u := unit{id: p.id*10 + int64(n), active: true}
		if p.alias != "" {
			u.alias = fmt.Sprintf("%s-%c", p.alias, 'A'+n)
		}
		p.units = append(p.units, u)
	}
	return p
}

func (f portfolio) pick(rng *rand.Rand) *property {
	i, _ := slices.BinarySearch(f.traffic, rng.Float64()*f.traffic[len(f.traffic)-1])
	return f.all[i]
}

func (f portfolio) villa() *property { return f.all[0] }

func oneOf[T any](rng *rand.Rand, choices []T) T { return choices[rng.IntN(len(choices))] }
