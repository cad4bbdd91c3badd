package feed

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/sim"
	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/ui/text"
)

// acknowledge leaves something in the archive that can't be read from Doorloom again.
func (r *rig) acknowledge() {
	a, _ := r.State()
	must(r, a.Record(model.Action{Kind: model.Acked, Sequences: model.Ranges{{From: 7, To: 7}}, Who: "asha", At: time.Now()}))
}

func (r *rig) acknowledged() bool { return len(r.snapshot().Actions) == 1 }

// showsNothing fails if an event, an action or an integration shows during the next minute.
func (r *rig) showsNothing() {
	r.Helper()
	for range 60 {
		if s := r.snapshot(); s.Len() > 0 || len(s.Actions) > 0 || s.Integration.ID != 0 {
			r.Fatalf("shows %v of integration %d", s.Held, s.Integration.ID)
		}
		time.Sleep(time.Second)
	}
}

func TestAKeyThatHasProvedItselfOpensItsArchiveAtOnce(t *testing.T) {
	story(t, sim.Config{Events: 300}, func(r *rig) {
		must(r, r.sync())
		r.server.Fail(sim.Hang, 1000)
		r.follow()
		if s := r.snapshot(); s.Len() != 300 || s.BaseURL != onLoopback || r.linkState().Verified {
			r.Errorf("holds %v from %q; link %+v", s.Held, s.BaseURL, r.linkState())
		}
		r.stop()
		files, err := os.ReadDir(string(r.dir))
		must(r, err)
		for _, file := range files {
			if content, _ := os.ReadFile(filepath.Join(string(r.dir), file.Name())); bytes.Contains(content, []byte(testKey)) {
				r.Errorf("%s holds the key", file.Name())
			}
		}
	})
}

func TestASecondKeyShowsNothingOfTheFirstDuringA503(t *testing.T) {
	story(t, sim.Config{Events: 300}, func(r *rig) {
		must(r, r.sync())
		r.use(sim.New(sim.Config{Seed: 2, Events: 90, IntegrationID: 13}), "key-two")
		r.server.Fail(sim.Status503, 1000)
		r.follow()
		r.showsNothing()
		r.server.ClearFaults()
		r.within(30*time.Second, "its own feed", func() bool { return r.differs() == "" })
	})
}

func TestAMistypedKeyShowsNothing(t *testing.T) {
	story(t, sim.Config{Events: 300, Key: testKey}, func(r *rig) {
		must(r, r.sync())
		r.acknowledge()
		r.setKey(testKey + "x")
		r.follow()
		r.showsNothing()
		r.setKey(testKey)
		r.within(2*time.Second, "the archive", func() bool { return r.differs() == "" && r.acknowledged() })
	})
}

func TestAKeyWhoseEventsHaveAllExpiredIsNotTakenForTheFirst(t *testing.T) {
	story(t, sim.Config{Events: 1000}, func(r *rig) {
		must(r, r.sync())
		first := r.server
		r.use(sim.New(sim.Config{Seed: 2, Expired: 1500, IntegrationID: 13}), "key-two")
		must(r, r.sync())
		r.showsNothing()
		r.use(first, testKey)
		r.start(Options{})
		if s := r.snapshot(); s.Head != 1000 || s.Expired != 0 {
			r.Errorf("the first archive now has head %d, expired through %d", s.Head, s.Expired)
		}
	})
}

func TestStagingAndProductionOnOneHostKeepTheirArchives(t *testing.T) {
	story(t, sim.Config{Events: 500}, func(r *rig) {
		servers := map[string]*sim.Server{"/v1": r.server, "/staging/v1": sim.New(sim.Config{Seed: 2, Events: 90})}
		for trip := range 3 {
			for _, path := range []string{"/v1", "/staging/v1"} {
				r.url = "http://127.0.0.1:1" + path
				r.use(servers[path], testKey)
				must(r, r.sync())
				r.matchesServer()
				if trip == 0 {
					r.acknowledge()
				}
				toldOfTheOther := strings.Contains(r.linkState().Notice.Text, "read through "+onLoopback)
				if !r.acknowledged() || r.snapshot().BaseURL != r.url || toldOfTheOther != (trip == 0 && path != "/v1") {
					r.Fatalf("trip %d to %s: %+v; notice %q", trip, path, r.snapshot().Feed, text.Notice(r.linkState().Notice))
				}
			}
		}
		if names := r.archives(); len(names) != 2 {
			r.Errorf("archives: %v", names)
		}
	})
}

// unowned makes the archive that a release before base URLs were kept would have left.
func (r *rig) unowned(generation int) {
	client, err := NewClient(r.url, &Key{text: testKey}, r.transport)
	must(r, err)
	page, _, failed := client.Events(r.Context(), Params{Limit: index.BlockSize, Superseded: true}, model.MaxReply)
	if failed != nil {
		r.Fatal(failed)
	}
	a, err := r.dir.Open(archive.Name{Host: "127.0.0.1-1", Integration: 12, Generation: generation}, model.Integration{ID: 12})
	must(r, err)
	p := a.Prepare(page.Records)
	p.Poll, p.Head, p.ReadAt = true, page.Head, time.Now()
	must(r, a.Merge(p))
	must(r, a.Record(model.Action{Kind: model.Acked, Sequences: model.Ranges{{From: 7, To: 7}}, At: time.Now()}))
	must(r, a.Close())
}

func TestAnOlderArchiveIsAdoptedWholeOnItsFirstProof(t *testing.T) {
	story(t, sim.Config{Events: 150}, func(r *rig) {
		ours := r.server
		r.unowned(1)
		time.Sleep(time.Minute)
		r.use(sim.New(sim.Config{Seed: 2, Events: 90}), testKey)
		r.unowned(2) // more recent, and another feed's
		r.use(ours, testKey)
		r.server.Emit(400)
		r.server.Expire(100)

		r.server.Fail(sim.Status503, 1000)
		r.follow()
		r.showsNothing()
		r.server.ClearFaults()
		r.within(30*time.Second, "the archive", func() bool { return r.differs() == "" })
		if s := r.snapshot(); s.Len() != 550 || !r.acknowledged() || s.BaseURL != onLoopback || len(r.archives()) != 2 {
			r.Errorf("holds %v from %q, among %v", s.Held, s.BaseURL, r.archives())
		}
	})
}

func TestANewKeyInTheFileIsPickedUp(t *testing.T) {
	story(t, sim.Config{Events: 300, Key: testKey}, func(r *rig) {
		r.follow()
		time.Sleep(5 * time.Second)
		r.server.RotateKey("key-two")
		r.server.Emit(5)
		rejected := r.requests(func() { time.Sleep(5 * time.Minute) })
		if r.linkState().ErrorKind != model.KeyRejected || len(rejected) > 35 || r.snapshot().Len() != 300 {
			r.Fatalf("link %+v after %d requests", r.linkState(), len(rejected))
		}
		r.setKey("key-two")
		r.within(2*time.Second, "the new events", func() bool { return r.snapshot().Len() == 305 && r.linkState().ErrorKind == model.NoError })
	})
}

func TestEachIntegrationKeepsItsOwnArchive(t *testing.T) {
	story(t, sim.Config{Events: 500}, func(r *rig) {
		servers := []*sim.Server{r.server, sim.New(sim.Config{Seed: 2, Events: 90, IntegrationID: 13}), sim.New(sim.Config{Seed: 3, Events: 900, IntegrationID: 14})}
		for _, i := range []int{0, 1, 2, 0, 2, 1, 0} {
			r.server, r.transport = servers[i], servers[i].Transport()
			time.Sleep(time.Minute)
			must(r, r.sync())
			r.matchesServer()
			if a, link := r.State(); !strings.HasSuffix(a.Path(), fmt.Sprintf("_%d.db", 12+i)) || text.Notice(link.Notice) != "" {
				r.Fatalf("integration %d is in %s: %s", 12+i, a.Path(), text.Notice(link.Notice))
			}
		}
	})
}

func TestAnOlderArchiveThatNoEventCanProveIsNamed(t *testing.T) {
	story(t, sim.Config{Events: 150}, func(r *rig) {
		r.unowned(1)
		r.server.Expire(150)
		r.follow()
		r.showsNothing()
		if notice := r.linkState().Notice; notice.KeptArchive != "127.0.0.1-1_12.db" {
			r.Errorf("notice %+v", notice)
		}
	})
}
