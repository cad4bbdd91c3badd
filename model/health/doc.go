// Package health judges whether events are getting through.
//
// Examine passes over a snapshot and the evidence, and finds the undelivered events
// and the stalls in delivery. Assess holds those Findings against a time, the
// connection and the consumers, and gives the Verdict. Incidents and the Timeline
// look back, and PlanPrune keeps what any of this still needs.
package health
