// Package model is loomwatch's domain, with no I/O and no clock of its own.
//
// DecodePage turns a reply into rows. Each row shrinks to a Header, headers
// fill Blocks, and a Snapshot is the immutable index of all blocks. Everything
// a screen or command reports (lag, risk, the verdict, calendars, the timeline)
// is computed here from a snapshot and a time that the caller supplies.
package model
