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

// The demo's application loses prices of a few properties, after answering 200, once the outage is over.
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
	lost   map[int64]bool // by property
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
		property, prices, err := demoPrices(row.Envelope)
		if err != nil {
			return err
		}
		if len(a.lost) < demoLoses && !a.lost[property] && time.Now().After(a.losesFrom) && a.changes(prices) {
			a.lost[property] = true
		} else {
			a.take(prices)
		}
	}
	table := []byte("property_id,night,base_price\n")
	for night, price := range a.prices {
		table = fmt.Appendf(table, "%d,%s,%.2f\n", night.property, night.date, price.amount)
	}
	return cmp.Or(replaceFile(a.cursorFile, strconv.AppendInt(nil, newest, 10)), replaceFile(a.pricesFile, table))
}

// changes reports whether losing the prices would leave a wrong one in the table.
func (a *demoApplication) changes(prices map[demoNight]demoPrice) bool {
	for night, price := range prices {
		if old, held := a.prices[night]; held && old.sequence < price.sequence && old.amount != price.amount {
			return true
		}
	}
	return false
}

func (a *demoApplication) take(prices map[demoNight]demoPrice) {
	for night, price := range prices {
		if a.prices[night].sequence <= price.sequence {
			a.prices[night] = price
		}
	}
}

func demoPrices(envelope []byte) (property int64, prices map[demoNight]demoPrice, err error) {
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
	err = json.Unmarshal(envelope, &event)
	prices = map[demoNight]demoPrice{}
	for _, entry := range event.Data.Dates {
		if entry.Price != nil {
			prices[demoNight{event.Property.ID, entry.Date}] = demoPrice{*entry.Price, event.Sequence}
		}
	}
	return event.Property.ID, prices, err
}

// ServeHTTP is the webhook handler.
func (a *demoApplication) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	envelope, err := io.ReadAll(r.Body)
	_, prices, malformed := demoPrices(envelope)
	if err = cmp.Or(err, malformed); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.take(prices)
}

// replaceFile never lets a reader see half of the content.
func replaceFile(path string, content []byte) error {
	err := os.WriteFile(path+".new", content, 0o600)
	return cmp.Or(err, os.Rename(path+".new", path))
}
