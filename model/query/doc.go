// Package query is the one query language of the TUI and the commands. It has
// no I/O and no clock of its own.
//
// Text is split into tokens, which Parse checks and turns into a Query; what
// would only be searched for by mistake is refused (foreign.go). Bind
// resolves its names against a snapshot, giving a Filter. Search then picks
// events by their headers and reads envelopes only for those that free text
// must still decide. Complete, Set and Join work on the tokens alone, so they
// also serve text that is half typed.
package query
