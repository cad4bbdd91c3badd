package notify

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

const (
	// Slack allows an incoming webhook a message a second, and advises 4,000 characters at most.
	slackApart   = time.Second
	slackSummary = 2400
	slackLine    = 700
	// An archived channel or a revoked hook stays so until a person acts.
	slackRefusedWait = 5 * time.Minute
)

// slackMessage turns off all that could make feed text a mention, a link or a preview.
type slackMessage struct {
	Text        string `json:"text"`
	Markdown    bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func newSlack(address string) (*Notifier, error) {
	to, err := newEncryptedEndpoint(address)
	if err != nil {
		return nil, err
	}
	send := func(ctx context.Context, body []byte) error {
		err := to.post(ctx, body)
		if f, ok := errors.AsType[*failure](err); ok {
			switch f.status {
			case http.StatusForbidden, http.StatusNotFound, http.StatusGone:
				f.wait = max(f.wait, slackRefusedWait)
			}
		}
		return err
	}
	return &Notifier{id: identify("slack", to.url.String()), Apart: slackApart, chat: true, body: slackBody, send: send}, nil
}

func slackBody(m Message) any {
	text := slackText(m.Summary, slackSummary)
	if m.Affects != "" {
		text += "\nAffects: " + slackText(m.Affects, slackLine)
	}
	if m.Next != "" {
		text += "\nNext: " + slackText(m.Next, slackLine)
	}
	return slackMessage{Text: text}
}

// Mentions and links are written between angle brackets. These are the only escapes.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackText(text string, most int) string { return shorten(slackEscapes.Replace(text), most) }
