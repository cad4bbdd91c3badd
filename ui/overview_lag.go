package ui

import (
	"cmp"
	"fmt"
	"time"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/ui/text"
	"loomwatch/ui/widget"
)

// Statuses older than this show their age.
const statusesFresh = 10 * time.Second

// lagRow is one line of the lag panel. One with no history is only its name and state.
type lagRow struct {
	name, amount, age, state string
	history                  []int64
	estimates                int // so many at the start of the history were not read, but worked out
	look                     widget.Style
}

func (o *overview) lagPanel(s widget.Size) []string {
	t, v := o.theme, o.view
	head := "head unknown"
	if v.Snapshot.HeadKnown {
		head = "head " + model.Sequence(v.Snapshot.Head)
	}
	return t.Box("Sequence lag", t.Faint.Of(head), "", o.lagRows(s.Inner().Width), s)
}

func (o *overview) lagRows(width int) []string {
	t, v := o.theme, o.view
	rows := append(o.arrivalRows(), o.deliveryRow())
	for _, c := range v.Lags {
		if c.Lag == nil && c.Passive {
			continue // a target that only takes re-sends has no lag
		}
		rows = append(rows, o.consumerRow(c))
		// The countdown matters once a consumer is in trouble.
		late := c.AtLeast >= v.Limits.Warn && !c.Passive && o.room.Height > 22
		skipped := len(c.Gaps) > 0 || c.Unapplied > 0 || c.Lost.Len() > 0
		if outlook := text.ConsumerOutlook(c); outlook != "" && (late || skipped || c.ETA != nil) {
			rows = append(rows, lagRow{state: outlook, look: t.Faint})
		}
	}
	rows = append(append(rows, o.verifyRows()...), o.monitorRow())
	if len(v.Gaps) > 0 {
		look := t.Faint
		if len(v.NewGaps) > 0 {
			look = t.Warn
		}
		rows = append(rows, lagRow{name: "gaps", state: model.Gap(v.Gaps), look: look})
	}
	if holes := v.Connection.Holes; len(holes) > 0 {
		rows = append(rows, lagRow{name: "unread", state: holes.String() + " not served yet; asking again", look: t.Warn})
	}
	if n := v.Delivery.Expired; n > 0 {
		rows = append(rows, lagRow{name: "expired", state: model.Count(n, "event") + " last seen waiting", look: t.Faint})
	}

	if v.ClockIsOff() {
		rows = append(rows, lagRow{name: "clock", state: text.ClockOffset(v.Snapshot.ClockOffset), look: t.Warn})
	}

	nameWidth, amountWidth, ageWidth, stateWidth := 10, 11, 14, 10
	for _, r := range rows {
		nameWidth = max(nameWidth, min(text.Width(r.name)+1, 16))
		if r.amount != "" {
			amountWidth, ageWidth = max(amountWidth, text.Width(r.amount)+1), max(ageWidth, text.Width(r.age)+1)
			stateWidth = max(stateWidth, text.Width(r.state))
		}
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = text.FitName(r.name, nameWidth-1) + " "
		if r.amount != "" {
			room := width - nameWidth - amountWidth - ageWidth - stateWidth - 1
			estimates := r.estimates * room / max(len(r.history), 1)
			spark := text.Pad(t.Sparkline(widget.Stretch(r.history, room), estimates, r.look), room)
			lines[i] += text.Pad(t.Strong.Of(r.amount), amountWidth) + text.Pad(t.Faint.Of(r.age), ageWidth) + spark + " "
		}
		lines[i] += r.look.Of(r.state)
	}
	return lines
}

// current dims good news that is not known to be true now.
func (o *overview) current(look widget.Style) widget.Style {
	if look == o.theme.Good && !o.view.Contact.Current() {
		return o.theme.Faint
	}
	return look
}

// overPeriod is a figure through the period, from the events held.
func (o *overview) overPeriod(figure func(*health.Bucket) int64) (values []int64) {
	if line := o.activity.value.timeline; line != nil {
		for i := range line.Buckets {
			values = append(values, figure(&line.Buckets[i]))
		}
	}
	return values
}

// arrivalRows shows the period's traffic, except in a window too low to spare the line.
func (o *overview) arrivalRows() []lagRow {
	if o.room.Height < 22 {
		return nil
	}
	r := lagRow{name: "arrivals", look: o.theme.Faint}
	if line := o.activity.value.timeline; line != nil && o.view.Snapshot.Len() > 0 {
		r.amount, r.age = model.Count(line.Mix.Total(), "event"), o.activity.value.period.String()
		r.history, r.look = o.overPeriod(func(b *health.Bucket) int64 { return b.Mix.Total() }), o.theme.Info
	}
	return []lagRow{r}
}

func (o *overview) deliveryRow() lagRow {
	t, v := o.theme, o.view
	d := v.Delivery
	if !v.KnowsStatuses() {
		return lagRow{name: "delivery", state: "unknown", look: t.Faint}
	}
	r := lagRow{name: "delivery", amount: model.Number(d.Open) + " waiting", state: "flowing"}
	r.history = o.overPeriod(func(b *health.Bucket) int64 { return b.Backlog })
	r.look = o.current(t.level(v.Limits.Level(d.Oldest)))
	if d.Open > 0 {
		r.age = "oldest " + model.Age(d.Oldest)
	}
	switch late := d.Oldest >= v.Limits.Warn; {
	case v.Snapshot.FromFiles:
		r.state = "when saved"
	case d.StatusAge > statusesFresh:
		r.state, r.look = "statuses "+model.Age(d.StatusAge)+" old", t.Warn
	case !v.Fresh || v.Contact.Failing():
		r.state = "at last poll"
	case v.Verdict.Has(health.EndpointRefusing):
		r.state, r.look = "refused "+model.Age(v.Outage.Age), t.level(v.Verdict.LevelOf(health.EndpointRefusing))
	case late && v.Verdict.Level == health.OK:
		r.state, r.look = "handled", t.Faint
	case late && d.Trend > 0:
		r.state = "↑ growing"
	case late && d.Trend < 0:
		r.state = "↓ draining"
	case late:
		r.state = "overdue"
	case v.Verdict.Has(health.StaleData) || v.Verdict.Has(health.ResentUnconfirmed):
		r.state, r.look = model.Number(len(v.Risk.AtRisk))+" at risk", t.level(max(v.Verdict.LevelOf(health.StaleData), health.Warning))
	case v.Outage.Refused:
		r.state = "retrying"
	case v.Verdict.Has(health.FeedQuiet):
		r.state, r.look = "no events", t.Warn
	case v.Partial():
		r.state = "so far"
	case d.Open == 0:
		r.state = "clear"
	}
	return r
}

func (o *overview) consumerRow(c health.ConsumerLag) lagRow {
	t := o.theme
	r := lagRow{name: text.Safe(c.Name), state: string(c.State)}
	if a := o.activity.value; a.timeline != nil {
		r.history, r.estimates = c.Through(a.timeline, a.head)
	}
	r.look = o.current(t.level(o.view.Limits.Level(c.AtLeast)))
	switch {
	case c.Lag == nil:
		r.state, r.look = "unknown: "+cmp.Or(text.Safe(c.Problem), "not read yet"), t.Warn
		return r
	case c.State == health.Ahead:
		r.amount, r.look = model.Number(-*c.Lag)+" ahead", t.Bad
		return r
	case c.Passive && c.State != health.CaughtUp && c.State != health.Draining && !o.applying:
		r.state, r.look = "not following", t.Faint
	case c.Lost.Len() > 0, c.State == health.Skipping:
		r.look = t.Bad
	case c.State == health.Rewound:
		r.look = t.Warn
	}
	r.amount = model.Number(*c.Lag) + " behind"
	if *c.Lag > 0 {
		r.age = "oldest " + text.Duration(c.Age)
	}
	return r
}

// verifyRows tells what the last verify found, once there has been one.
func (o *overview) verifyRows() []lagRow {
	t, v := o.theme, o.view
	found := v.Snapshot.Verification
	if found == nil || found.At == 0 {
		return nil
	}
	r := lagRow{name: "verify", state: model.Count(found.Checked, "value") + " checked", look: t.Faint}
	switch drifted, acknowledged := len(v.Drift.Differences), len(v.AcknowledgedDrift); {
	case drifted > 0:
		r.state, r.look = driftMark+" "+model.Number(drifted)+" drifted of "+r.state, t.Warn
	case acknowledged > 0:
		r.state = driftMark + " " + model.Number(acknowledged) + " acknowledged of " + r.state
	case len(found.Differences) == 0:
		r.state = "no drift in " + r.state
	}
	r.state += " " + text.Ago(found.At, v.AsOf.Time())
	return []lagRow{r}
}

func (o *overview) monitorRow() lagRow {
	t, v := o.theme, o.view
	r := lagRow{name: "monitor", look: t.Faint}
	switch {
	case v.Snapshot.FromFiles:
		r.state = model.Count(v.Snapshot.Len(), "saved event") + "; nothing is polled"
		return r
	case !v.Polled():
		r.state = "no good poll yet"
		return r
	case !v.Fresh || v.Contact.Failing():
		r.state, r.look = "no contact", t.Warn
	case v.Connection.Yielding:
		r.state, r.look = "yielding", t.Warn
	case len(v.Unread) > 0:
		r.state, r.look = "reading", t.Info
		if left, known := v.DownloadLeft(v.UnreadSizes); known {
			r.state = "~" + text.Roughly(left) + " left"
		}
	default:
		r.state, r.look = "in step", t.Good
	}
	r.amount, r.age = model.Number(v.MonitorLag())+" behind", fmt.Sprintf("history %d%%", v.History())
	r.estimates = max(sparkBuckets-len(v.MonitorLags), 0)
	r.history = append(make([]int64, r.estimates), v.MonitorLags.Values()...)
	return r
}
