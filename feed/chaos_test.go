package feed

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
)

var (
	seeds     = flag.Uint64("seeds", 30, "how many seeds TestChaos runs")
	firstSeed = flag.Uint64("first-seed", 0, "where TestChaos starts")
)

// chaos is several processes on one archive directory under random faults.
type chaos struct {
	*testing.T
	random *rand.Rand
	config sim.Config
	dir    archive.Dir
	stores string // a directory, with one store for each archive

	mu        sync.Mutex // guards what the transport reads: each tenant's key and feed
	tenants   []*tenant
	processes []*process
	series    []*series
	read      map[string]model.Ranges // by archive: what it was ever seen to hold
	acks      map[string]int          // by archive
}

// tenant is one key's view of Doorloom. All are on one host.
type tenant struct {
	url, key, keyFile string
	integration       int64
	feed              *series
}

// series is one feed: one run of sequences.
type series struct {
	*sim.Server
	tenant *tenant
	truth  map[int64]string // every envelope that it has served, expired ones too
}

type process struct {
	*rig
	tenant *tenant // nil with a mistyped key
}

// TestChaos throws every HTTP failure, reordered replies, a lagging replica, expiry,
// key rotation, wrong keys, swapped feeds and restarts at several followers and apply.
func TestChaos(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				c := newChaos(t, seed)
				defer c.stop()
				for range 16 {
					c.disturb()
					time.Sleep(time.Duration(c.random.ExpFloat64() * float64(4*time.Second)))
					c.checkWhatIsShown()
				}
				c.settle()
				c.checkArchives()
			})
		})
	}
}

func newChaos(t *testing.T, seed uint64) *chaos {
	random := rand.New(rand.NewPCG(seed, 1))
	c := &chaos{
		T: t, random: random, dir: archive.Dir(t.TempDir()), stores: t.TempDir(),
		read: map[string]model.Ranges{}, acks: map[string]int{},
		config: sim.Config{
			Properties: 6, Rate: random.Float64(), RateLimit: []int{0, 60, 600}[random.IntN(3)],
			Latency: 20 * time.Millisecond, Jitter: 800 * time.Millisecond, FaultRate: 0.25 * random.Float64(),
		},
		tenants: []*tenant{
			{url: onLoopback, integration: 12},
			{url: onLoopback, integration: 13},
			{url: "http://127.0.0.1:1/staging/v1", integration: 12},
		},
	}
	for i, tenant := range c.tenants {
		tenant.key, tenant.keyFile = fmt.Sprint("key-", i), filepath.Join(t.TempDir(), "key")
		c.writeKey(tenant)
	}
	for range 3 {
		p := &process{rig: &rig{T: t, transport: c, dir: c.dir, stop: func() {}}}
		c.processes = append(c.processes, p)
		c.restart(p, c.someTenant())
	}
	return c
}

func (c *chaos) stop() {
	for _, p := range c.processes {
		p.stop()
	}
}

// RoundTrip finds the tenant by the path and the key, as Doorloom would.
func (c *chaos) RoundTrip(req *http.Request) (*http.Response, error) {
	var server *series
	c.mu.Lock()
	for _, t := range c.tenants {
		if strings.HasPrefix(req.URL.String(), t.url) && req.Header.Get("Authorization") == "Bearer "+t.key {
			server = t.feed
		}
	}
	c.mu.Unlock()
	if server == nil {
		return respond(req, http.StatusUnauthorized, ""), nil
	}
	return server.Transport().RoundTrip(req)
}

// someTenant is mostly the first, so that processes share an archive.
func (c *chaos) someTenant() *tenant {
	t := c.tenants[max(c.random.IntN(8)-5, 0)]
	if t.feed == nil {
		c.swap(t, c.newSeries(t))
	}
	return t
}

func (c *chaos) writeKey(t *tenant) {
	must(c, os.WriteFile(t.keyFile+".new", []byte(t.key), 0o600))
	must(c, os.Rename(t.keyFile+".new", t.keyFile))
}

func (c *chaos) newSeries(t *tenant) *series {
	config := c.config
	config.Seed, config.IntegrationID = c.random.Uint64(), t.integration
	config.Events, config.Expired = c.random.IntN(900), int64(c.random.IntN(2)*c.random.IntN(500))
	if c.random.IntN(10) == 0 {
		config.Events = 0
	}
	s := &series{Server: sim.New(config), tenant: t, truth: map[int64]string{}}
	s.SetProduction(sim.Production{PerMinute: c.random.IntN(1 + config.RateLimit*7/12), Burst: c.random.IntN(2) == 0})
	c.series = append(c.series, s)
	return s
}

func (c *chaos) swap(t *tenant, to *series) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.feed = to
}

func (c *chaos) restart(p *process, t *tenant) {
	p.tenant, p.url, p.keyFile = t, t.url, t.keyFile
	p.follow()
}

func (c *chaos) disturb() {
	p, t := c.processes[c.random.IntN(len(c.processes))], c.someTenant()
	feed := t.feed
	switch c.random.IntN(18) {
	case 0, 1:
		c.restart(p, t)
	case 2:
		p.tenant, p.keyFile = nil, filepath.Join(c.TempDir(), "key")
		p.setKey(t.key + "x")
		p.follow()
	case 3:
		feed.Emit(c.random.IntN(500))
	case 4:
		feed.remember()
		feed.Expire(feed.Floor() + int64(c.random.IntN(300)))
	case 5:
		c.mu.Lock()
		t.key += "+"
		c.mu.Unlock()
		time.Sleep(time.Duration(c.random.IntN(8)) * time.Second)
		c.writeKey(t)
	case 6:
		feed.SetEndpoint(sim.Endpoint(c.random.IntN(5)))
	case 7:
		feed.Spend(c.random.IntN(70))
	case 8:
		feed.Fail(sim.Fault(1+c.random.IntN(8)), 1+c.random.IntN(4))
	case 9:
		feed.SetReplica(sim.Replica{Behind: 1 << c.random.IntN(10), Share: float64(c.random.IntN(4)) / 3})
	case 10:
		c.swap(t, c.newSeries(t))
	case 11:
		if earlier := c.series[c.random.IntN(len(c.series))]; earlier.tenant == t {
			c.swap(t, earlier)
		}
	case 12:
		if a, _ := p.State(); a.Path() != "" {
			p.acknowledge()
			c.acks[a.Path()]++
		}
	case 13:
		c.glance(t)
	default:
		ctx, cancel := context.WithTimeout(c.Context(), time.Duration(c.random.IntN(5000))*time.Millisecond)
		defer cancel()
		_ = c.apply(ctx, p) // it may be cut short at any point; the last run must make up for that
	}
}

// glance is a one-shot command, which may fail or be interrupted.
func (c *chaos) glance(t *tenant) {
	r := &rig{T: c.T, transport: c, dir: c.dir, url: t.url, keyFile: t.keyFile, stop: func() {}}
	r.start(Options{})
	defer r.stop()
	ctx, cancel := context.WithTimeout(c.Context(), 5*time.Second)
	defer cancel()
	from := 1 + c.random.Int64N(900)
	_ = r.Read(ctx, Need{Range: model.Range{From: from, To: from + 300}, Fresh: true, Survey: true, Urgent: true})
}

// settle ends the faults. Every process must then come to hold its tenant's feed.
func (c *chaos) settle() {
	for _, s := range c.series {
		s.SetFaultRate(0)
		s.ClearFaults()
		s.SetReplica(sim.Replica{})
		s.SetRate(0)
		s.SetEndpoint(sim.QueueStuck)
		s.Emit(1)
	}
	time.Sleep(10 * time.Second)
	for _, p := range c.processes {
		if p.tenant == nil {
			continue
		}
		p.server = p.tenant.feed.Server
		if !c.catchesUp(p) && c.looksLikeLag(p) {
			p.server.Emit(int(c.highestHead() - p.server.Head()))
			c.catchesUp(p)
		}
		p.within(time.Second, "the archive equals the feed", p.upToDate)
		must(c, c.apply(c.Context(), p))
		c.checkStore(p)
	}
	c.checkWhatIsShown()
}

func (p *process) upToDate() bool {
	return p.linkState().Verified && p.snapshot().Expired == p.server.Floor()-1 && p.differs() == ""
}

func (c *chaos) catchesUp(p *process) bool {
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(3 * time.Second) {
		if synctest.Wait(); p.upToDate() {
			return true
		}
	}
	return false
}
