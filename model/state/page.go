package state

import "loomwatch/model"

const pageNights = 32

// page is 32 neighbouring nights of one property.
type page struct {
	first model.Night
	// A bit for each night that has that version, which spares old events a look at each.
	hasNewest, hasAccepted [3]uint32
	marked                 uint32                   // the same, for the events of Scope.MarkOthers
	cells                  [3]*[pageNights]Versions // by model.WindowTypes; nil until needed
	stays, former          *nightlyBookings         // as in Night; nil until needed
}

// nightlyBookings lists bookings for each night of a page.
type nightlyBookings [pageNights][]*Booking

func (list *nightlyBookings) on(n model.Night) []*Booking {
	if list == nil {
		return nil
	}
	return list[n-pageStart(n)]
}

// with adds a booking to a night, and makes the list if it is nil.
func (list *nightlyBookings) with(b *Booking, n model.Night) *nightlyBookings {
	if list == nil {
		list = new(nightlyBookings)
	}
	list[n-pageStart(n)] = append(list.on(n), b)
	return list
}

func pageStart(n model.Night) model.Night { return n &^ (pageNights - 1) }

func nightBit(n model.Night) uint32 { return 1 << (n - pageStart(n)) }

// cell is a night's versions of one type. The page may be nil.
func (pg *page) cell(kind model.Type, n model.Night) Versions {
	if pg == nil || pg.cells[kind-model.Availability] == nil {
		return Versions{}
	}
	return pg.cells[kind-model.Availability][n-pageStart(n)]
}

// staysOn is a night's stays. The page may be nil.
func (pg *page) staysOn(n model.Night) []*Booking {
	if pg == nil {
		return nil
	}
	return pg.stays.on(n)
}

// formerOn is a night's former stays. The page may be nil.
func (pg *page) formerOn(n model.Night) []*Booking {
	if pg == nil {
		return nil
	}
	return pg.former.on(n)
}

// property is one property's part of a grid.
type property struct {
	model.Identity       // as its newest event gives it
	cluster        int64 // as of the scope's moment; 0 until an event of then is met
	wanted         bool
	staysWanted    bool // it is wanted, or a stay here may clash with one that is
	pages          map[model.Night]*page
	// recent has the pages last made, which for over a year of nights is all of them.
	// Every event looks one up, and the map alone would take half of NewGrid's time.
	recent [16]*page
}

func (p *property) recentPlace(n model.Night) **page {
	return &p.recent[uint(pageStart(n)/pageNights)%uint(len(p.recent))]
}

// pageOf is the page that has a night, or nil.
func (p *property) pageOf(n model.Night) *page {
	if pg := *p.recentPlace(n); pg != nil && pg.first == pageStart(n) {
		return pg
	}
	return p.pages[pageStart(n)]
}

// pageFor is pageOf, but makes the page if need be.
func (p *property) pageFor(n model.Night) *page {
	pg := p.pageOf(n)
	if pg == nil {
		pg = &page{first: pageStart(n)}
		p.pages[pg.first], *p.recentPlace(n) = pg, pg
	}
	return pg
}
