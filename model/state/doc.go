// Package state works out values from events: what is true of a night or a booking,
// now or at a past moment, and how it came to be so.
//
// A Grid is the one engine. NewGrid passes over the index and finds which event holds
// each key; Read then takes only those events' payloads from the archive. The
// calendar, the nights command and the grid on screen are views of it.
package state
