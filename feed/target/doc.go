// Package target applies events to a SQL store or re-sends them to a webhook
// handler.
//
// One walk serves every target. It turns a job into steps: the chosen events, or
// the history past the target's cursor, one block or one accepted gap at a time.
//
//	walk → steps → webhook: one POST per event, in order
//	             → store:   decode in parallel → batch → one transaction
//
// A batch keeps only the newest event of each key. Its transaction locks the
// store's single cursor row, so appliers take turns, and writes rows and cursor
// together. Apply-if-newer is part of the upsert itself. A dialect supplies the
// connection, the column types and the spelling of that upsert, and no rules.
package target
