package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"loomwatch/feed/web"
	"loomwatch/model"
)

// ReadSecret takes the signing secret from the file if one is named, and otherwise
// from text. No text means no secret, but an empty file is a mistake.
func ReadSecret(text, file string) (secret string, err error) {
	secret = strings.TrimSpace(text)
	if file != "" {
		secret, err = web.ReadSecretFile(file)
	}
	switch {
	case err != nil:
		return "", model.WithRemedy(fmt.Errorf("can't read the webhook secret's file: %w", err), model.CheckSecretFile)
	case file != "" && secret == "":
		return "", errors.New("the webhook secret's file is empty")
	case strings.ContainsAny(secret, "\r\n") || strings.HasPrefix(secret, "DOORLOOM_WEBHOOK_SECRET="):
		return "", errors.New(`the webhook secret must stand alone: one line, with no "NAME="`)
	}
	return secret, nil
}

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// reservedHeaders belong to the transport or to the replay.
var reservedHeaders = []string{
	"Content-Length", "Transfer-Encoding", "Connection", signatureHeader, integrationHeader, replayHeader,
}

// plainHeaders hold no secret, so a reply may quote them.
var plainHeaders = []string{"Host", "Accept", "Content-Type", "User-Agent"}

// ReadHeaders takes each as "Name: value", or as @FILE with one such on each line.
// Its errors never repeat a value.
func ReadHeaders(given []string) (http.Header, error) {
	headers := http.Header{}
	for _, text := range given {
		lines, err := headerLines(text)
		if err != nil {
			return nil, model.WithRemedy(err, model.SpellHeader)
		}
		for _, line := range lines {
			if err := addHeader(headers, line); err != nil {
				return nil, err
			}
		}
	}
	return headers, nil
}

func headerLines(text string) (lines []string, err error) {
	path, isFile := strings.CutPrefix(text, "@")
	if !isFile {
		return []string{text}, nil
	}
	text, err = web.ReadSecretFile(path)
	if err != nil {
		return nil, fmt.Errorf("can't read the file of headers: %w", err)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil, errors.New("the file of headers holds none")
	}
	return lines, nil
}

func addHeader(headers http.Header, line string) error {
	name, value, found := strings.Cut(strings.TrimSpace(line), ":")
	name, value = http.CanonicalHeaderKey(name), strings.TrimSpace(value)
	switch {
	case !found || !headerName.MatchString(name):
		return model.WithRemedy(errors.New("a header does not start with its name and a colon"), model.SpellHeader)
	case value == "":
		// Most likely a shell variable was not set.
		return model.WithRemedy(fmt.Errorf("the header %s has no value", name), model.SpellHeader)
	case strings.ContainsFunc(value, unicode.IsControl):
		return model.WithRemedy(fmt.Errorf("the header %s holds a line break or a control character", name), model.SpellHeader)
	case slices.Contains(reservedHeaders, name):
		return fmt.Errorf("loomwatch sets the header %s itself", name)
	}
	headers.Add(name, value)
	return nil
}

// scrub removes our secrets from a reply, which may quote the request.
func (w *Handler) scrub(text string) string {
	secrets := append(w.spec.HandlerSecrets(), w.Secret)
	for name, values := range w.Headers {
		if slices.Contains(plainHeaders, name) {
			continue
		}
		for _, value := range values {
			// A token may be quoted without the "Bearer" before it.
			secrets = append(secrets, value, value[strings.LastIndex(value, " ")+1:])
		}
	}
	return web.Scrub(text, web.Hidden, secrets...)
}
