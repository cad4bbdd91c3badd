// Package index is the in-memory index of an archive.
//
// Each event shrinks to a Header, headers fill Blocks, and a Snapshot is the
// immutable index of all blocks at one moment. A Selection lists some of its events,
// and a Reader gives the bytes behind them.
package index
