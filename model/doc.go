// Package model is what an event is: its envelope and payload, its keys, and the
// nights, times and ranges that they are counted in. DecodePage turns a reply into
// such events.
//
// The packages inside it build on that, and like it do no I/O and have no clock:
// index holds a million events, state tells their values by night, health judges
// their delivery, and query searches them.
package model
