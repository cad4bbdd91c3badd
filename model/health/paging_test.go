package health

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func verdictWith(reasons ...Reason) (v Verdict) {
	for _, r := range reasons {
		v.add(r.Level, r.Cause, "")
	}
	return v
}

var (
	allWell    = verdictWith(Reason{Level: OK, Cause: Healthy})
	late       = verdictWith(Reason{Level: Warning, Cause: DeliveriesLate})
	dead       = verdictWith(Reason{Level: Warning, Cause: DeadEvents})
	refusing   = verdictWith(Reason{Level: Critical, Cause: EndpointRefusing})
	outOfTouch = verdictWith(Reason{Level: Unknown, Cause: NoContact})
)

// rota is services that share their alerts, and the pages that they have sent.
type rota struct {
	pagers         [2]Pager
	trouble, blind *Alert
	seconds        int
	pages          []string
}

// run gives each service its verdict once a second.
func (r *rota) run(seconds int, verdicts ...Verdict) {
	for range seconds {
		for i, v := range verdicts {
			var pages [2]*Page
			r.pagers[i].Observe(v, time.Unix(1e9+int64(r.seconds), 0))
			r.trouble, pages[0] = r.pagers[i].Trouble(r.trouble, "trouble")
			r.blind, pages[1] = r.pagers[i].Blindness(r.blind, "blind", 15*time.Minute)
			for _, p := range pages {
				if p != nil {
					r.pages = append(r.pages, fmt.Sprintf("%s %s %d", p.Event, p.ID, r.seconds))
				}
			}
		}
		r.seconds++
	}
}

func (r *rota) restart() { r.pagers[0] = Pager{PageRules: r.pagers[0].PageRules} }

func TestWhenToPage(t *testing.T) {
	for name, c := range map[string]struct {
		renotify time.Duration
		story    func(*rota)
		want     string
	}{
		"an incident that gets worse": {0, func(r *rota) {
			r.run(10, allWell)
			r.run(100, late)
			r.run(1000, refusing)
			r.run(100, allWell)
		}, "trigger trouble 10, update trouble 110, resolve trouble 1170"},
		"a cause that changes, and one that only passes": {0, func(r *rota) {
			r.run(100, refusing)
			r.run(20, late)
			r.run(100, dead)
		}, "trigger trouble 0, update trouble 180"},
		"critical again after a long lull": {0, func(r *rota) {
			r.run(100, refusing)
			r.run(200, dead)
			r.run(100, refusing)
		}, "trigger trouble 0, update trouble 160, update trouble 300"},
		"flapping": {0, func(r *rota) {
			for range 50 {
				r.run(10, refusing)
				r.run(10, late)
				r.run(50, allWell)
			}
			r.run(11, allWell)
		}, "trigger trouble 0, resolve trouble 3510"},
		"unknown resolves nothing, and has its own alert": {0, func(r *rota) {
			r.run(10, refusing)
			r.run(1000, outOfTouch)
			r.run(100, refusing)
			r.run(100, allWell)
		}, "trigger trouble 0, trigger blind 910, resolve blind 1070, resolve trouble 1170"},
		"a warning does not hide a rejected key": {0, func(r *rota) {
			r.run(1000, verdictWith(Reason{Level: Warning, Cause: DeadEvents}, Reason{Level: Unknown, Cause: BadKey}))
		}, "trigger trouble 0, trigger blind 900"},
		"a glimpse of the feed does not start the count again": {0, func(r *rota) {
			r.run(800, outOfTouch)
			r.run(5, allWell)
			r.run(800, outOfTouch)
		}, "trigger blind 905"},
		"short spells of unknown, far apart": {0, func(r *rota) {
			for range 20 {
				r.run(100, outOfTouch)
				r.run(100, allWell)
			}
		}, ""},
		"time while stopped is not time ok": {0, func(r *rota) {
			r.run(10, refusing)
			r.run(50, allWell)
			r.seconds += 3600
			r.run(61, allWell)
		}, "trigger trouble 0, resolve trouble 3720"},
		"a restart repeats nothing": {0, func(r *rota) {
			r.run(100, refusing)
			r.restart()
			r.run(300, outOfTouch)
			r.run(100, refusing)
		}, "trigger trouble 0"},
		"two services that disagree": {0, func(r *rota) {
			r.run(1000, allWell, refusing)
			r.run(100, allWell, allWell)
		}, "trigger trouble 0, resolve trouble 1059"},
		"reminders": {5 * time.Minute, func(r *rota) {
			r.run(700, refusing)
			r.run(700, allWell)
		}, "trigger trouble 0, update trouble 300, update trouble 600, resolve trouble 760"},
	} {
		t.Run(name, func(t *testing.T) {
			pager := Pager{PageRules: PageRules{Hold: time.Minute, Renotify: c.renotify}}
			r := rota{pagers: [2]Pager{pager, pager}}
			c.story(&r)
			if got := strings.Join(r.pages, ", "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
