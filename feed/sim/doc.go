// Package sim simulates Doorloom's event replay feed, for the demo, tests and
// benchmarks. It imports nothing from the rest of loomwatch, so that it is an
// independent check on the code that reads it.
//
// Data flows one way:
//
//	host and guest activity → drafts → envelopes → ledger → pages
//	                                 ↘ deliveries → statuses ↗
//
// Activity changes the properties' calendars and bookings, and queues a draft
// for each event that the change calls for. Publishing a draft renders its
// envelope once, into the ledger, and starts a delivery whose progress is
// written back to the row. A request copies rows out of the ledger.
//
// Nothing runs in the background. The world is a discrete-event simulation that
// catches up with Config.Now whenever it is touched, and requests draw on their
// own random stream, so the feed depends on the seed and the clock but not on
// who looks or how often.
package sim
