// Package cli is loomwatch's commands. Each one opens a monitor, asks it for
// what it needs and prints that: data to stdout, everything else to stderr.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"loomwatch/feed/monitor"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

// Exit codes. status --check has its own.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitPartial = 3
)

// version is set by the release build.
var version string

// exit ends the program with a code, after printing err if there is one.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.err) }

func usage(format string, args ...any) error { return monitor.Usage(fmt.Errorf(format, args...)) }

// Run runs a command line and returns the exit code.
func Run(ctx context.Context, args []string) int {
	root := newRoot()
	root.SetArgs(protectNegations(args))
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	end, decided := errors.AsType[exit](err)
	if !decided {
		end = exit{exitFailed, err}
		if !started || monitor.IsUsage(err) {
			end.code = exitUsage
		}
		if cmd.Name() == "status" && checking(args) {
			end.code = checkUnknown
			fmt.Println("UNKNOWN: " + text.Safe(err.Error()))
		}
	}
	switch {
	case end.err == nil:
	case ctx.Err() != nil:
		note("loomwatch: interrupted; what was finished is kept")
	case !started:
		note("loomwatch: %v\nSee `%s --help`.", end.err, cmd.CommandPath())
	default:
		note("loomwatch: %v", end.err)
	}
	return end.code
}

func newRoot() *cobra.Command {
	root := newMonitor()
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.AddCommand(newDemo(), newStatus(), newEvents(), newShow(), newSync(), newApply(),
		newAck(), newReport(), newMetrics(), newPrune(), newSim())
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(loomwatch completion bash)"
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

var negatedTerm = regexp.MustCompile(`^-[A-Za-z]+:`)

// protectNegations keeps a term such as -type:ping from being read as flags.
func protectNegations(args []string) []string {
	protected := make([]string, len(args))
	for i, arg := range args {
		if protected[i] = arg; negatedTerm.MatchString(arg) {
			protected[i] = " " + arg
		}
	}
	return protected
}

func queryText(args []string) string {
	for i := range args {
		args[i] = strings.TrimSpace(args[i])
	}
	return query.Join(args)
}

func parseQuery(args []string) (*query.Query, error) {
	q, err := query.Parse(queryText(args), time.Now())
	if err != nil {
		return nil, monitor.Usage(err)
	}
	return q, nil
}

// completeQuery lets the shell complete fields and their fixed values.
func completeQuery(_ *cobra.Command, _ []string, word string) (options []string, _ cobra.ShellCompDirective) {
	c := query.Complete(word, len(word), nil)
	for _, o := range c.Options {
		options = append(options, cobra.CompletionWithDesc(word[:c.Start]+o.Text, o.Help))
	}
	return options, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}

func queryHelp() string {
	help := "\n\nQuery terms, all of which must match:"
	for _, t := range query.Terms {
		help += "\n  " + text.Pad(t.Example, 34) + " " + t.Help
	}
	return help
}

// note writes to stderr. Its arguments may quote the feed.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.SafeLines(fmt.Sprintf(format, args...)))
}

// output writes data that is safe already.
func output(s string) error {
	_, err := io.WriteString(os.Stdout, s)
	return err
}

func terminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// env gives a flag its value from the environment, unless it was set.
func env(flag *string, name string) { *flag = cmp.Or(*flag, os.Getenv(name)) }
