package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/health"
	"loomwatch/model/index"
	"loomwatch/ui/widget"
)

// overview is the first screen: lags, the status mix, windows and the tail.
type overview struct {
	scene
	activity loader[activitySubject, activity]
	selected int64 // a property of the windows panel; 0 for none
	tail     []index.Entry
}

type activitySubject struct {
	period period
	nights model.Span
	strips int
}

// activity is what the Overview shows of the period.
type activity struct {
	activitySubject
	timeline *health.Timeline
	head     int64 // when the timeline was made
	strips   []health.Strip
	earlier  model.Mix // the events at risk that were built before the period
}

// The period is divided into so many for the sparklines.
const sparkBuckets = 60

// overviewLayout is the height of each part.
type overviewLayout struct{ lag, mix, windows, mostWindows, tail int }

func (o *overview) layout() (l overviewLayout) {
	l.lag = min(len(o.lagRows(o.room.Width))+2, o.room.Height/2)
	rest := o.room.Height
	if o.room.Narrow() {
		l.mix = 5
		rest -= l.mix
	} else {
		l.lag = max(l.lag, 6)
		l.mix = l.lag
	}
	rest -= l.lag
	l.tail = max(rest*2/5, 0)
	if rest-l.tail < 4 {
		l.tail = max(rest, 0)
	}
	l.mostWindows = max(rest-l.tail, 0)
	l.windows = min(l.mostWindows, max(o.stripLines(), 1)+3)
	l.tail += l.mostWindows - l.windows
	return l
}

func (o *overview) sync(latest scene) tea.Cmd {
	o.scene = latest
	v, l := o.view, o.layout()
	o.tail = o.tail[:0]
	for e := range v.Snapshot.Backward(model.Everything) {
		if len(o.tail) >= l.tail-1 {
			break
		}
		o.tail = append(o.tail, e)
	}

	end, length := o.span()
	nights := model.Span{First: model.Tonight((end - 1).Time()), Count: o.stripColumns().nights}
	subject := activitySubject{o.period, nights, l.mostWindows}
	revision := o.revision.at(v.Now.Unix() / max(int64(length/100/time.Second), 1))
	return o.activity.load(o.ctx, subject, revision, func(context.Context) (activity, error) {
		step := (length + sparkBuckets*time.Second - 1) / sparkBuckets // in whole seconds, rounded up
		a := activity{activitySubject: subject, timeline: health.NewTimeline(v.Snapshot, end, step, sparkBuckets)}
		a.head = v.Snapshot.Head
		// Some will have nothing to show.
		a.strips = health.Strips(v.Assessment, v.Catalog(), a.timeline.From, nights, 2*l.mostWindows)
		for _, x := range v.Risk.AtRisk {
			if x.At < a.timeline.From {
				a.earlier[x.Status]++
			}
		}
		return a, nil
	})
}

func (*overview) name() string { return "Overview" }

// selectedEvent is the newest, unless a property is selected.
func (o *overview) selectedEvent() int64 {
	if o.selected != 0 || len(o.tail) == 0 {
		return 0
	}
	return o.tail[0].Sequence
}

func (o *overview) visibleEvents() []index.Entry { return o.tail }

func (o *overview) draw() []string {
	l, width := o.layout(), o.room.Width
	var lines []string
	if o.room.Narrow() {
		lines = append(o.lagPanel(widget.Size{Width: width, Height: l.lag}), o.mixPanel(widget.Size{Width: width, Height: l.mix})...)
	} else {
		left := width * 11 / 20
		lines = widget.Beside(o.lagPanel(widget.Size{Width: left, Height: l.lag}), o.mixPanel(widget.Size{Width: width - left, Height: l.mix}))
	}
	if l.windows > 0 {
		lines = append(lines, o.windowsPanel(widget.Size{Width: width, Height: l.windows})...)
	}
	table := o.newTable(o.tail)
	lines = append(lines, table.header())
	for _, e := range o.tail {
		lines = append(lines, " "+table.row(e))
	}
	if len(o.tail) == 0 {
		lines = append(lines, " "+o.theme.Faint.Of(o.whyEmpty()))
	}
	return lines
}

func (o *overview) actions() []action {
	actions := filterActions()
	if o.selected != 0 {
		actions = append(actions,
			ask(relabel(keys.open, "calendar"), o.openCalendar(o.selected)),
			handleHidden(keys.back, func() { o.selected = 0 }))
	} else if len(o.tail) > 0 {
		actions = append(actions, ask(keys.open, openEnvelope(o.tail[0].Sequence, o.neighbour)))
	}
	apply := o.applyAction(append([]scope{everything}, o.repairScopes(false)...)...)
	return slices.Concat(actions, o.periodActions(), []action{apply}, moves(4, o.moveSelection))
}

// neighbour steps through the whole archive, as it was when the Overview was last shown.
func (o *overview) neighbour(seq int64, step int) (int64, bool) {
	entries := o.view.Snapshot.Entries(model.Above(seq))
	if step < 0 {
		entries = o.view.Snapshot.Backward(model.Range{From: 1, To: seq - 1})
	}
	for e := range entries {
		return e.Sequence, true
	}
	return 0, false
}

func (o *overview) moveSelection(by int) {
	shown := o.shownStrips(o.layout().windows - 3)
	if len(shown) > 0 {
		at := slices.IndexFunc(shown, func(s health.Strip) bool { return s.Property.Property == o.selected })
		o.selected = shown[max(min(at+by, len(shown)-1), 0)].Property.Property
	}
}

func (o *overview) click(_, row int) tea.Msg {
	l := o.layout()
	row -= l.lag
	if o.room.Narrow() {
		row -= l.mix
	}
	if line := row - l.windows - 1; line >= 0 && line < len(o.tail) {
		return openEnvelope(o.tail[line].Sequence, o.neighbour)
	}
	line := row - 2
	for _, strip := range o.shownStrips(l.windows - 3) {
		rows := len(o.stripRows(strip))
		if line >= 0 && line < rows && o.selected == strip.Property.Property {
			return openSelectedMsg{}
		} else if line >= 0 && line < rows {
			o.selected = strip.Property.Property
		}
		line -= rows
	}
	return nil
}
