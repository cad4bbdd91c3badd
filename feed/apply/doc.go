// Package apply is what every way of applying events shares: the target's URL, the
// job, its errors, and the walk over the events. Its result is a model.ApplyResult.
//
// One walk serves every Target. It turns a job into steps: the chosen events, or
// the history past the target's cursor, one block or one accepted gap at a time.
//
//	walk → steps → webhook: one POST per event, in order
//	             → store:   decode in parallel → batch → one transaction
package apply
