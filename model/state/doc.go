// Package state works out values from events: what is true of a night or a booking,
// and how it came to be so.
package state
