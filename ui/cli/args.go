package cli

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"loomwatch/feed/monitor"
	"loomwatch/model/query"
	"loomwatch/ui/text"
)

var (
	negatedTerms = regexp.MustCompile(`^-([A-Za-z]+:|[A-Za-z][\w-]+[<>=!]|[^-=\s]+\s)`)
	negatedWord  = regexp.MustCompile(`^-[^-].`)
)

// protectNegations keeps a term such as -type:ping from being read as flags, by
// putting a space before it. A bare -word counts only where nothing is written:
// as a query, a mistyped -dryrun would have apply send every event.
func protectNegations(root *cobra.Command, args []string) []string {
	cmd, _, _ := root.Find(args)
	if !takesQuery(cmd) {
		return args
	}
	readOnly := cmd == root || cmd.Name() == "events" || cmd.Name() == "nights"
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch flag := cmd.Flags().Lookup(name); {
		case !strings.HasPrefix(args[i], "-") || name == "help" || name == "version":
		case flag != nil && flag.NoOptDefVal == "" && !hasValue:
			i++ // its value stays as typed
		case flag == nil && (negatedTerms.MatchString(args[i]) || readOnly && negatedWord.MatchString(args[i])):
			args[i] = " " + args[i]
		}
	}
	return args
}

func takesQuery(cmd *cobra.Command) bool { return strings.Contains(cmd.Use, "QUERY") }

// explainFlagError says what a single dash may have been meant for.
func explainFlagError(cmd *cobra.Command, err error) error {
	switch unknown, ok := errors.AsType[*pflag.NotExistError](err); {
	case !ok || unknown.GetSpecifiedShortnames() == "":
		return err
	case takesQuery(cmd):
		return usage("%w. Flags take two dashes; to leave out a word, put it last, after --", err)
	}
	return usage("%w. Flags take two dashes", err)
}

// checkNoFlagIsSearched refuses one of the command's own flags after --, where it would
// be a word of the query. It does not repeat a value, which may be a secret.
func checkNoFlagIsSearched(cmd *cobra.Command) error {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 {
		return nil
	}
	for _, word := range cmd.Flags().Args()[dash:] {
		flag, _, _ := strings.Cut(word, "=")
		if name, long := strings.CutPrefix(flag, "--"); !long || cmd.Flags().Lookup(name) == nil {
			continue
		}
		if takesQuery(cmd) {
			return usage(`%s comes after --, where it is no flag: put flags before --. To search for it, write '"%[1]s"'`, flag)
		}
		return usage("%s comes after --, where it is no flag: put flags before --", flag)
	}
	return nil
}

// noArgs does not repeat a stray argument, which may be a key or a target's URL.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usage("%s takes only flags, each starting with --", cmd.Name())
	}
	return nil
}

func queryText(args []string) string {
	terms := make([]string, len(args))
	for i, arg := range args {
		terms[i] = strings.TrimSpace(arg)
	}
	return query.Join(terms)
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
	word = strings.TrimLeft(word, " ")
	c := query.Complete(word, len(word), nil)
	for _, o := range c.Options {
		options = append(options, cobra.CompletionWithDesc(word[:c.Start]+o.Text, o.Help))
	}
	return options, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}

const queryHeading = "\n\nQuery terms, all of which must match:"

func queryHelp() string {
	help := queryHeading
	for _, t := range query.Terms {
		help += "\n  " + text.Pad(t.Example, 34) + " " + t.Help
	}
	return help
}
