package notify

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"loomwatch/model/health"
)

func TestARefusedResolveIsSentAgainAndHoldsUpNothing(t *testing.T) {
	for chat, want := range map[bool]string{false: `"trigger" "resolve"`, true: `"trigger"`} {
		synctest.Test(t, func(t *testing.T) {
			var accepted []string
			refuse := true
			send := func(_ context.Context, body []byte) error {
				if refuse {
					refuse = false
					return &failure{error: errors.New("it answered 400"), final: true}
				}
				accepted = append(accepted, string(body))
				return nil
			}
			n := &Notifier{chat: chat, body: func(m Message) any { return m.Event }, send: send}
			o := NewOutbox(n, ledgerIn(t, t.TempDir()))
			o.Decide(func(map[string]*health.Alert) []Message {
				return []Message{{Event: health.Resolve, ID: "one", At: time.Now()}, {Event: health.Trigger, ID: "two", At: time.Now()}}
			})
			for range 20 {
				o.SendNext(t.Context())
				time.Sleep(time.Minute)
			}
			if got := strings.Join(accepted, " "); got != want {
				t.Errorf("as a chat %t: got %s, want %s", chat, got, want)
			}
		})
	}
}
