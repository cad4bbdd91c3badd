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

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"loomwatch/model"
	"loomwatch/model/index"
	"loomwatch/ui/text"
)

// Terminals commonly drop an OSC 52 sequence over 100,000 bytes, and base64 adds a third.
const largestCopy = 74_000

// copy uses OSC 52, which works over SSH. The terminal never says whether it did.
func (a *app) copy(what, content string) tea.Cmd {
	if len(content) > largestCopy {
		a.complain(fmt.Errorf("%s is more than a terminal's clipboard takes: save it to a file instead", model.Count(len(content), "byte")))
		return nil
	}
	a.say("Sent %s to your terminal's clipboard (%s).", what, model.Count(len(content), "byte"))
	sequence := ansi.SetSystemClipboard(content)
	if os.Getenv("TMUX") != "" {
		sequence += ansi.TmuxPassthrough(sequence) // one of the two gets through, depending on its settings
	}
	return func() tea.Msg {
		a.emit(sequence)
		return nil
	}
}

// ticketAction copies a plain-text summary of an event.
func (a *app) ticketAction(k key.Binding, seq int64) action {
	v, zone := a.view, a.zone
	return action{key: k, do: func() tea.Cmd {
		return func() tea.Msg {
			r, err := readEvent(a.ctx, v, seq)
			return resultMsg(func() tea.Cmd {
				if err != nil {
					a.complain(err)
					return nil
				}
				return a.copy(fmt.Sprintf("a summary of event %d", seq), text.EventTicket(r, v.Snapshot, zone))
			})
		}
	}}
}

func exportFormat(path string) text.Format {
	return map[string]text.Format{".jsonl": text.JSONL, ".ndjson": text.JSONL, ".csv": text.CSV}[strings.ToLower(filepath.Ext(path))]
}

// export saves a list of events in the format that the file's name asks for.
func (a *app) export(events index.Selection) {
	const hint = "End the name in .jsonl for the API's rows, which --file opens again, or in .csv for a spreadsheet."
	reader, zone := a.view.Reader(), a.zone
	check := func(path string) error {
		if exportFormat(path) == "" {
			return errors.New("end the name in .jsonl or .csv")
		}
		return nil
	}
	a.save("Export "+model.Count(events.Len(), "event"), hint, "events.jsonl", check, func(ctx context.Context, path string, w io.Writer) error {
		x := text.Exporter{Format: exportFormat(path), Zone: zone}
		header := x.Header()
		if x.Format == text.CSV {
			header = "\ufeff" + header // without it, Excel garbles ₹ and guests' names
		}
		_, err := io.WriteString(w, header)
		return cmp.Or(err, x.Write(ctx, w, reader, events))
	})
}

type contents func(ctx context.Context, path string, w io.Writer) error

// save asks for a file name, and asks again before it replaces a file.
func (a *app) save(title, hint, name string, check func(string) error, write contents) {
	a.ask(title, cmp.Or(hint, "A relative name is saved in the current directory."), name, func(path string) (tea.Cmd, error) {
		if path = strings.TrimSpace(path); path == "" {
			return nil, errors.New("give a file name")
		}
		if err := check(path); err != nil {
			return nil, err
		}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
			path = filepath.Join(home, path[2:])
		}
		return a.store(path, false, write), nil
	})
}

func (a *app) store(path string, replace bool, write contents) tea.Cmd {
	a.say("Saving %s…", path)
	return a.runBeforeExit(func() resultMsg {
		err := writeFile(path, replace, func(w io.Writer) error { return write(a.ctx, path, w) })
		return func() tea.Cmd {
			switch a.flash = (flash{}); {
			case errors.Is(err, os.ErrExist) && !replace && a.modal == nil:
				a.modal = &confirm{a, "Replace the file?", text.Safe(path) + " exists already.", func() tea.Cmd { return a.store(path, true, write) }}
			case err != nil:
				a.complain(fmt.Errorf("not saved: %w", err))
			default:
				a.say("Saved %s.", path)
			}
			return nil
		}
	})
}

// writeFile makes an owner-only file, since events name guests. A failure leaves
// no part of it behind, and whatever it was to replace intact.
func writeFile(path string, replace bool, write func(io.Writer) error) (err error) {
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
