package ui

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
)

const keptQueries = 200

// readQueries gives the history, the latest first. A file that can't be read has none.
func readQueries(path string) []string {
	content, _ := os.ReadFile(path)
	return latestQueries(strings.Split(string(content), "\n"))
}

// latestQueries keeps the first of each.
func latestQueries(queries []string) (kept []string) {
	for _, q := range queries {
		if q != "" && len(kept) < keptQueries && !slices.Contains(kept, q) {
			kept = append(kept, q)
		}
	}
	return kept
}

// remember puts a query at the front of the history. What other windows have saved
// meanwhile stays in the file.
func (t *terminal) remember(query string) tea.Cmd {
	t.history = latestQueries(slices.Concat([]string{query}, t.history))
	if t.queries == "" {
		return nil
	}
	history, path := t.history, t.queries
	return t.runBeforeExit(func() tea.Msg {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = createFile(path, true, func(w io.Writer) error {
				_, err := io.WriteString(w, strings.Join(latestQueries(slices.Concat(history, readQueries(path))), "\n")+"\n")
				return err
			})
		}
		return resultMsg(func() tea.Msg {
			if err == nil {
				return nil
			}
			t.queries = "" // once is enough to hear of it
			return complaint(fmt.Errorf("queries will not be kept: %w", err))
		})
	})
}
