package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/model"
)

// spreadFiles turns --file a b c, which is what a shell makes of a glob, into
// --file a --file=b --file=c.
func spreadFiles(args []string) []string {
	args = slices.Clone(args)
	previous := "" // the last file, while the list goes on
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		value, joined := strings.CutPrefix(args[i], "--file=")
		switch {
		case joined:
			previous = value
		case args[i] == "--file" && i+1 < len(args):
			i++
			previous = args[i]
		case previous != "" && continuesFiles(previous, args[i]):
			previous, args[i] = args[i], "--file="+args[i]
		default:
			previous = ""
		}
	}
	return args
}

// continuesFiles reports whether a word that follows a file is one too. So is a path that
// only looks like the last, since as a word to search for, a mistyped name matches nothing.
func continuesFiles(previous, word string) bool {
	if strings.HasPrefix(word, "-") {
		return word == "-"
	}
	directory, extension := filepath.Dir(word), filepath.Ext(word)
	if info, err := os.Stat(word); err == nil {
		return info.Mode().IsRegular() || directory != "." || strings.HasSuffix(word, "/")
	}
	alike := extension != "" && extension == filepath.Ext(previous) || directory != "." && directory == filepath.Dir(previous)
	return alike && !strings.Contains(word, ":")
}

// checkNoFileIsSearched refuses a file's name that has ended up in the query.
func checkNoFileIsSearched(cmd *cobra.Command) error {
	words := cmd.Flags().Args()
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		words = words[:dash]
	}
	for _, word := range words {
		if _, err := os.Stat(word); err == nil && cmd.Flags().Changed("file") && strings.ContainsAny(word, "./") {
			return usage("%s would be searched for as text: to read it, put it directly after --file; to search, put it after --", word)
		}
	}
	return nil
}

// noteFilesRead names the files, unless they are the one that was given.
func noteFilesRead(given, read []string) {
	if len(read) == 0 || len(read) == 1 && (given[0] == read[0] || given[0] == "-") {
		return
	}
	const atEachEnd = 5
	names := read
	if between := len(read) - 2*atEachEnd; between > 1 {
		names = slices.Concat(read[:atEachEnd], []string{fmt.Sprintf("%d more", between)}, read[len(read)-atEachEnd:])
	}
	note("Read %s: %s", model.Count(len(read), "file"), strings.Join(names, ", "))
}

// savedEventsLeftOut says that events in the files were not applied, or is nil.
func savedEventsLeftOut(saved monitor.Saved) error {
	switch {
	case saved.Skipped > 0:
		return model.WithRemedy(fmt.Errorf("left out %s inside other text or JSON, since a log may hold forged requests",
			model.Count(saved.Skipped, "event")), model.TrustEmbedded)
	case saved.Torn > 0:
		return fmt.Errorf("events are torn or cut off in %s, and those were not applied", model.Count(saved.Torn, "place"))
	}
	return nil
}
