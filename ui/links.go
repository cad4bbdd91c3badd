package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/query"
)

// linkActions lead from the top screen's selected event to what it is about.
func (f *feedState) linkActions(s scene) []action {
	pointer, points := f.top().(eventPointer)
	if !points {
		return nil
	}
	e, held := s.view.Snapshot.Find(pointer.selectedEvent())
	if !held {
		return nil
	}
	booking := unavailable(keys.booking, "This event is not about a booking.")
	if _, there := f.top().(*bookingScreen); there {
		booking = unavailable(keys.booking, "This is the booking's page.")
	} else if e.Booking != 0 {
		booking = action{key: keys.booking, do: func() tea.Msg { return openMsg{&bookingScreen{booking: e.Booking}} }}
	}
	property := s.view.Snapshot.PropertyOf(e.Header)
	if property == 0 {
		const why = "This event names no property."
		return []action{unavailable(keys.calendar, why), booking, unavailable(keys.events, why)}
	}
	return []action{{key: keys.calendar, do: func() tea.Msg { return s.openNightOf(e) }}, booking, s.eventsAction(property)}
}

// openNightOf opens the calendar on the first of an event's nights that has not passed,
// or on the first that has drifted.
func (s scene) openNightOf(e index.Entry) openMsg {
	night := s.today()
	if nights := e.Nights(); nights.Count > 0 && !nights.Contains(night) {
		night = nights.First
	}
	for _, d := range s.verified(0).Of(e.Sequence) {
		if d.Key.OfNight() && !d.Over(model.Tonight(s.view.Now)) {
			night = d.Key.Night
			break
		}
	}
	return openNight(s.view.Snapshot.PropertyOf(e.Header), night, 0)
}

func (s scene) eventsAction(property int64) action {
	return action{key: keys.events, do: func() tea.Msg {
		return openMsg{newEventsScreen(query.Set("", "property", query.PropertyValue(s.view.Snapshot, property)))}
	}}
}
