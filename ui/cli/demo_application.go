package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"loomwatch/feed/sim"
	"loomwatch/model"
)

// The demo's application loses a few prices, after answering 200, once the outage is over.
const (
	demoLosesAfter = 56 * time.Second
	demoLoses      = 3
)

// demoApplication plays the user's application. It keeps a table of prices and the newest
// sequence that it got, each in a file, and its handler takes re-sends.
type demoApplication struct {
	feed                   *sim.Server
	cursorFile, pricesFile string
	losesFrom              time.Time

	mu     sync.Mutex
	taken  map[int64]bool
	prices map[demoNight]demoPrice
	lost   int
}

type demoNight struct {
	property int64
	date     string
}

type demoPrice struct {
	amount   float64
	sequence int64
}

// catchUp takes what Doorloom has delivered since the last time, and writes the files.
func (a *demoApplication) catchUp() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var newest int64
	for _, row := range a.feed.Rows() {
		if model.ParseStatus(row.Status) != model.Delivered {
			continue
		}
		newest = row.Sequence
		if a.taken[row.Sequence] || row.Type != model.Rates.String() {
			continue
		}
		a.taken[row.Sequence] = true
		if a.lost < demoLoses && time.Now().After(a.losesFrom) {
			a.lost++
		} else if err := a.take(row.Envelope); err != nil {
			return err
		}
	}
	table := []byte("property_id,night,base_price\n")
	for night, price := range a.prices {
		table = fmt.Appendf(table, "%d,%s,%.2f\n", night.property, night.date, price.amount)
	}
	return cmp.Or(replaceFile(a.cursorFile, strconv.AppendInt(nil, newest, 10)), replaceFile(a.pricesFile, table))
}

func (a *demoApplication) take(envelope []byte) error {
	var event struct {
		Sequence int64 `json:"sequence"`
		Property struct {
			ID int64 `json:"doorloom_id"`
		} `json:"property"`
		Data struct {
			Dates []struct {
				Date  string   `json:"date"`
				Price *float64 `json:"base_price"`
			} `json:"dates"`
		} `json:"data"`
	}
	err := json.Unmarshal(envelope, &event)
	for _, entry := range event.Data.Dates {
		if night := (demoNight{event.Property.ID, entry.Date}); entry.Price != nil && a.prices[night].sequence <= event.Sequence {
			a.prices[night] = demoPrice{*entry.Price, event.Sequence}
		}
	}
	return err
}

// ServeHTTP is the webhook handler.
func (a *demoApplication) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	envelope, err := io.ReadAll(r.Body)
	a.mu.Lock()
	defer a.mu.Unlock()
	if err = cmp.Or(err, a.take(envelope)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// replaceFile never lets a reader see half of the content.
func replaceFile(path string, content []byte) error {
	err := os.WriteFile(path+".new", content, 0o600)
	return cmp.Or(err, os.Rename(path+".new", path))
}
