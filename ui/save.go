package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/model/state"
	"loomwatch/ui/text"
)

var exportFormats = map[string]text.Format{".jsonl": text.JSONL, ".ndjson": text.JSONL, ".csv": text.CSV}

// export saves a list of events in the format that the file's name asks for. The dialog says
// what the list leaves out, such as superseded events that its query hides.
func (s scene) export(events index.Selection, hidesSuperseded bool) tea.Msg {
	const formats = "End the name in .jsonl for the API's rows, which --file opens again, or in .csv for a spreadsheet."
	leftOut := text.LeftOut(hidesSuperseded, state.LeftBehind(s.view.Snapshot, events.Entries()))
	hint := strings.Join(append([]string{formats}, leftOut...), " ")
	title := "Export " + model.Count(events.Len(), "event")
	return askForFile(title, hint, "events.jsonl", mayNameGuests(events), func(path string, redact bool) (contents, error) {
		x := text.Exporter{Format: exportFormats[strings.ToLower(filepath.Ext(path))], Zone: s.zone, BOM: true, Redact: redact}
		if x.Format == "" {
			return nil, errors.New("end the name in .jsonl or .csv")
		}
		return func(ctx context.Context, w io.Writer) error {
			_, err := io.WriteString(w, x.Header())
			return cmp.Or(err, x.Write(ctx, w, s.view.Reader(), events))
		}, nil
	})
}

func mayNameGuests(events index.Selection) bool {
	for e := range events.Entries() {
		if e.Type.MayNameGuests() {
			return true
		}
	}
	return false
}

// contents writes a file.
type contents func(context.Context, io.Writer) error

// filePrompt asks for a name. choose gives what to write there, or refuses the name.
func filePrompt(title, hint, name string, choose func(path string) (contents, error)) *prompt {
	hint = cmp.Or(hint, "A relative name is saved in the current directory.")
	return newPrompt(title, hint, name, func(typed string) (tea.Msg, error) {
		path := strings.TrimSpace(typed)
		if path == "" {
			return nil, errors.New("give a file name")
		}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
			path = filepath.Join(home, path[2:])
		}
		write, err := choose(path)
		return writeFileMsg{path: path, write: write}, err
	})
}

// writeFile saves in the background, and asks before it replaces a file.
func (t *terminal) writeFile(msg writeFileMsg) tea.Cmd {
	t.say(say("Saving %s…", msg.path))
	return t.runBeforeExit(func() tea.Msg {
		err := createFile(msg.path, msg.replace, func(w io.Writer) error { return msg.write(t.ctx, w) })
		switch {
		case errors.Is(err, os.ErrExist) && !msg.replace:
			msg.replace = true
			question := &confirm{"Replace the file?", text.Safe(msg.path) + " exists already. Press y to replace it, or n to keep it.", msg}
			return offerModalMsg{question, complaint(fmt.Errorf("not saved: %w", err))}
		case err != nil:
			return complaint(fmt.Errorf("not saved: %w", err))
		}
		return say("Saved %s.", msg.path)
	})
}

// createFile makes an owner-only file, since events name guests. A failure leaves
// no part of it behind, and whatever it was to replace intact.
func createFile(path string, replace bool, write func(io.Writer) error) (err error) {
	var f *os.File
	if replace {
		f, err = os.CreateTemp(filepath.Dir(path), ".loomwatch-*")
	} else {
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return err
	}
	if err = errors.Join(write(f), f.Close()); err == nil && replace {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
