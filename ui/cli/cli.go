// Package cli is loomwatch's commands. Each one opens a monitor, asks it for
// what it needs and prints that: data to stdout, everything else to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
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
	prepared := protectNegations(root, spreadFiles(args))
	root.SetArgs(prepared)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		if warning := zoneWarning(); warning != "" {
			notes(warning)
		}
		if err := checkNoFlagIsSearched(cmd); err != nil {
			return err
		}
		return configure(cmd, prepared)
	}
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
		if checking(cmd, args) {
			end.code = checkUnknown
			printUnknown(err, switchedOn(args, "json"))
		}
	}
	switch {
	case end.err == nil:
	case ctx.Err() != nil:
		note("loomwatch: interrupted; what was finished is kept")
	default:
		lines := describe(end.err)
		lines[0] = "loomwatch: " + lines[0]
		if !started {
			lines = append(lines, "See `"+cmd.CommandPath()+" --help`.")
		}
		notes(lines...)
	}
	return end.code
}

func newRoot() *cobra.Command {
	root := newMonitor()
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.AddCommand(newDemo(), newStatus(), newEvents(), newNights(), newShow(), newSync(), newApply(), newVerify(),
		newAck(), newReport(), newMetrics(), newPrune(), newConfig(), newSim())
	root.SetFlagErrorFunc(explainFlagError)
	completeBuiltIns(root)
	return root
}

// completeBuiltIns gives Cobra's own commands examples, and has them refuse a
// wrong argument instead of printing help and succeeding.
func completeBuiltIns(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(loomwatch completion bash)"
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error {
		return usage("completion needs a shell: bash, fish, powershell or zsh")
	}
	for _, shell := range completion.Commands() {
		shell.Example = "  loomwatch completion " + shell.Name() + " > loomwatch." + shell.Name()
	}

	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  loomwatch help apply"
	help.Args = func(_ *cobra.Command, args []string) error {
		if _, rest, _ := root.Find(args); len(rest) > 0 {
			return usage("there is no command %q", rest[0])
		}
		return nil
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
