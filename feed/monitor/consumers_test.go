package monitor

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"loomwatch/feed/sim"
	"loomwatch/model/health"
)

// withCursor follows the feed and an application that keeps its cursor in a file.
func (d *desk) withCursor(cursor int64) *desk {
	d.Helper()
	return d.follow(Config{Consumers: []string{"pms=file:" + d.write("cursor", cursor)}})
}

func paced(level health.Level, pace health.ConsumerState) func(*View) bool {
	return func(v *View) bool { return v.Verdict.Level == level && v.Lags[0].State == pace }
}

func TestAConsumerStallsFallsBehindDrainsAndCatchesUp(t *testing.T) {
	story(t, sim.Config{Events: 50, Span: time.Hour, Rate: 1}, func(d *desk) {
		cursor := d.doorloom.Head()
		d = d.withCursor(cursor)
		consuming := func(every, events int64, level health.Level, pace health.ConsumerState) func(*View) bool {
			return func(v *View) bool {
				d.same("has an ETA", v.Lags[0].ETA != nil, v.Lags[0].State == health.Draining)
				if v.Now.Unix()%every == 0 {
					cursor = min(cursor+events, d.doorloom.Head())
					d.write("cursor", cursor)
				}
				return paced(level, pace)(v)
			}
		}
		d.stays(110*time.Second, "ok", healthy)
		d.says(d.until(time.Minute, "a stall", consuming(1, 0, health.Warning, health.Stalled)), "pms is stalled", "expires in 29d")
		time.Sleep(2 * time.Minute)
		d.says(d.until(time.Minute, "slow progress", consuming(5, 1, health.Warning, health.FallingBehind)), "pms is falling behind")
		d.says(d.until(time.Minute, "draining", consuming(1, 4, health.Warning, health.Draining)), "should catch up in")
		d.until(3*time.Minute, "catching up", consuming(1, 20, health.OK, health.CaughtUp))
	})
}

func TestAHugeLagThatShrinksByOneIsStillCritical(t *testing.T) {
	story(t, sim.Config{Events: 600}, func(d *desk) {
		d = d.withCursor(10)
		d.until(10*time.Second, "a stall", paced(health.Critical, health.Stalled))
		d.write("cursor", 11)
		d.same("lag", *d.stays(70*time.Second, "critical", verdict(health.Critical, health.ConsumerLate)).Lags[0].Lag, int64(589))
	})
}

func TestARewoundConsumerIsNamedUntilItIsBack(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d.doorloom.Emit(10)
		d = d.withCursor(60)
		d.stays(5*time.Second, "ok", healthy)
		d.write("cursor", 52)
		d.says(d.until(5*time.Second, "the rewind", verdict(health.Warning, health.ConsumerRewound)), "rewound from 60 to 52")
		d.write("cursor", 60)
		d.until(5*time.Second, "recovery", healthy)
	})
}

func TestAConsumerAheadOfTheHeadIsCriticalButOneAheadOfOurPollIsNot(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.follow(Config{MaxRPM: 20, Consumers: []string{"pms=file:" + d.write("cursor", 50)}})
		wasAhead := false
		d.stays(time.Minute, "ok", func(v *View) bool {
			d.doorloom.Emit(1)
			d.write("cursor", d.doorloom.Head())
			wasAhead = wasAhead || *v.Lags[0].Cursor > v.Snapshot.Head
			return healthy(v)
		})
		d.same("it was ahead of a poll", wasAhead, true)
		d.write("cursor", 9000)
		d.says(d.until(20*time.Second, "alarm", verdict(health.Critical, health.ConsumerAhead)), "pms is at 9000")
	})
}

func TestACursorThatCannotBeReadIsUnknownAndNeverZero(t *testing.T) {
	story(t, quiet, func(d *desk) {
		d = d.withCursor(50)
		for _, content := range []string{"", "NULL", "-1", "1\n2", "gone"} {
			if path := d.write("cursor", content); content == "gone" {
				d.ok(os.Remove(path))
			}
			lag := d.until(5*time.Second, "doubt", verdict(health.Unknown, health.ConsumerUnknown)).Lags[0]
			d.same("no figures", lag.Cursor == nil && lag.Lag == nil && lag.Age == nil, true)
			d.write("cursor", "\xff\xfe5\x000\x00\r\x00\n\x00") // as PowerShell writes 50
			d.until(5*time.Second, "recovery", healthy)
		}
	})
}

func TestAConsumerPastRetentionNeedsAFullSync(t *testing.T) {
	story(t, sim.Config{Events: 50, Expired: 999}, func(d *desk) {
		v := d.withCursor(900).until(5*time.Second, "alarm", verdict(health.Critical, health.ConsumerExpired))
		d.says(v, "901–999", "a snapshot or full sync is needed")
	})
}

func TestAGlanceGivesAConsumersAgeWithinSecondsOnAnEmptyArchive(t *testing.T) {
	story(t, sim.Config{Events: 6000, RateLimit: 60}, func(d *desk) {
		began := time.Now()
		v, err := d.open(Config{Consumers: []string{"pms=3,000"}}).QuickStatus(d.Context())
		d.ok(err)
		d.same("within seconds", time.Since(began) < 5*time.Second, true)
		d.same("lag", *v.Lags[0].Lag, int64(3000))
		d.same("age known, history not", []bool{v.Lags[0].Age != nil, v.Snapshot.Complete()}, []bool{true, false})
	})
}

func TestACursorCommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these commands need sh")
	}
	t.Setenv("DOORLOOM_API_KEY", "7")
	for command, problem := range map[string]string{
		`echo " 42"`:                             "",
		`echo ${DOORLOOM_API_KEY:-42}`:           "",
		`yes NOTICE | head -n 9000 >&2; echo 42`: "",
		`echo 42; echo no route >&2; exit 2`:     "(exit status 2): no route",
		`echo 42; yes " " | head -n 9000`:        "far more than one whole number",
		`true`:                                   "not one whole number",
	} {
		consumer, err := parseConsumer("pms", "cmd:"+command, nil)
		if err != nil {
			t.Fatal(err)
		}
		cursor, err := consumer.read(t.Context())
		if problem == "" && (err != nil || cursor != 42) || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%s: %d, %v", command, cursor, err)
		}
	}
}

func TestMistakesInWhatToWatchAreUsageErrors(t *testing.T) {
	for _, c := range []Config{
		{Consumers: []string{"pms"}}, {Consumers: []string{"=5"}}, {Consumers: []string{"pms=psql hunter2"}},
		{Consumers: []string{"pms=1", "pms=2"}}, {Receiver: true},
	} {
		c.Offline, c.Archive = true, t.TempDir()
		if _, err := Open(t.Context(), c); !IsUsage(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: %v", c.Consumers, err)
		}
	}
}
