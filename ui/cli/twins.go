package cli

import (
	"context"
	"time"

	"loomwatch/model"
)

// feedID is the same for profiles that read one feed. It is zero while that is not known.
type feedID struct {
	baseURL     string
	integration int64
}

func feedOf(f model.Feed) feedID {
	if f.Integration.ID == 0 {
		return feedID{}
	}
	return feedID{f.BaseURL, f.Integration.ID}
}

func sameFeedAs(profile string) string {
	return "It reads the same feed as the profile " + profile + ": check both keys."
}

// noteTwins adds to each row that another profile reads its feed.
func noteTwins(rows []profileStatus) {
	for i := range rows {
		for j, other := range rows {
			if row := &rows[i]; i != j && row.feed == other.feed && row.feed != (feedID{}) {
				row.reasons += " " + sameFeedAs(other.name)
				row.json.Reasons = append(row.json.Reasons, sameFeedAs(other.name))
				break
			}
		}
	}
}

// logTwins warns of each profile that reads the same feed as an earlier one, once.
func logTwins(ctx context.Context, services []*service) {
	told := map[string]bool{}
	for {
		readers := map[feedID]string{}
		for _, s := range services {
			feed := feedOf(s.monitor.Snapshot().Feed)
			switch first := readers[feed]; {
			case feed == (feedID{}):
			case first == "":
				readers[feed] = s.Profile
			case !told[s.Profile]:
				told[s.Profile] = true
				s.log.Warn(sameFeedAs(first))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}
