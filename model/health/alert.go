package health

import "time"

// Alert is an incident that somebody has been told of. It outlives the process, and
// several services may share it, so it notes when any of them last saw each thing.
type Alert struct {
	ID         string              `json:"id"`
	Began      time.Time           `json:"began"`
	ToldAt     time.Time           `json:"told_at"`
	SeenAt     time.Time           `json:"seen_at"`
	CriticalAt time.Time           `json:"critical_at,omitzero"`
	Causes     map[Cause]time.Time `json:"causes"`                      // those that were told
	Watcher    string              `json:"watcher,omitzero"`            // the settings that last followed its feed
	Feed       string              `json:"feed,omitzero"`               // that integration's slug
	WrongKey   bool                `json:"wrong_key,omitzero"`          // it has told of a key that reads another integration
	Consumers  []string            `json:"consumers,omitempty"`         // those whose trouble has not been seen to end
	Unobserved int64               `json:"unobserved_seconds,omitzero"` // of a spell that Doubt counts
	Refused    PageEvent           `json:"refused,omitzero"`            // the last page, if the notifier would not take it
}

// Page is a notification that is due.
type Page struct {
	Event    PageEvent
	ID       string
	Lasted   time.Duration // since the trigger
	Blind    bool          // the alert is about not knowing, and not about known trouble
	Reminder bool          // an update with no news
	Left     string        // the integration that the alert is about, if another is read now
	Dropped  []string      // the consumers that it is about, and that are no longer watched
}

// Abandons reports whether the alert is closed without its trouble being known to be over.
func (p Page) Abandons() bool { return p.Left != "" || len(p.Dropped) > 0 }

// Told is the notifications for a page, which may be nil. Before an alert is abandoned an
// update says why, since PagerDuty's resolve has no words.
func (p *Page) Told() []Page {
	switch {
	case p == nil:
		return nil
	case !p.Abandons():
		return []Page{*p}
	}
	why := *p
	why.Event = Update
	return []Page{why, *p}
}
