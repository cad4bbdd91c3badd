package cli

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"loomwatch/model/query"
	"loomwatch/ui"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestManualIsUpToDate(t *testing.T) {
	const path = "../../docs/commands.md"
	want := writeManual()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if string(must(os.ReadFile(path))(t)) != want {
		t.Error("docs/commands.md is out of date; run: go test ./ui/cli -run Manual -update")
	}
}

func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, commands(child)...)
	}
	return all
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, cmd := range commands(newRoot()) {
		_, examples, _ := strings.Cut(cmd.UsageString(), "Examples:\n")
		if first, _, _ := strings.Cut(examples, "\n"); !strings.Contains(first, cmd.CommandPath()) {
			t.Errorf("%s --help has no example of itself", cmd.CommandPath())
		}
	}
}

func TestExamplesUseFlagsThatExist(t *testing.T) {
	for _, cmd := range commands(newRoot()) {
		for line := range strings.Lines(cmd.Example) {
			_, typed, _ := strings.Cut(line, "loomwatch ")
			used, args, _ := newRoot().Find(strings.Fields(typed))
			if err := used.ParseFlags(args); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
}

type manual struct{ strings.Builder }

func (m *manual) paragraph(format string, args ...any) {
	fmt.Fprintf(&m.Builder, "\n"+format+"\n", args...)
}

func (m *manual) table(columns ...string) {
	m.WriteString("\n")
	m.row(columns...)
	m.WriteString("|" + strings.Repeat("---|", len(columns)) + "\n")
}

func (m *manual) row(cells ...string) {
	for _, cell := range cells {
		m.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	m.WriteString("|\n")
}

func code(s string) string { return "`" + s + "`" }

func (m *manual) flags(flags []*pflag.Flag) {
	if len(flags) == 0 {
		return
	}
	m.table("Flag", "Meaning")
	for _, f := range flags {
		value, meaning := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			meaning += " (default: " + f.DefValue + ")"
		}
		m.row(code(strings.TrimSpace("--"+f.Name+" "+value)), meaning)
	}
}

func flagsOf(cmd *cobra.Command) (flags []*pflag.Flag) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, f) })
	return flags
}

func writeManual() string {
	var m manual
	m.WriteString("# Commands and keys\n")
	m.paragraph("<!-- Generated from the code by: go test ./ui/cli -run Manual -update -->")
	m.paragraph("Data goes to stdout and everything else to stderr. Control characters in feed text are shown escaped;\n" +
		"only `show` and `--format jsonl` into a pipe or file keep the bytes as they are.")
	root := newRoot()
	all := slices.DeleteFunc(append([]*cobra.Command{root}, root.Commands()...), func(c *cobra.Command) bool { return c.Name() == "help" })
	m.table("Command", "Does")
	for _, cmd := range all {
		m.row(fmt.Sprintf("[`%s`](#%s)", cmd.Use, cmd.Name()), cmd.Short)
	}
	shared := &cobra.Command{}
	new(source).flags(shared)
	m.paragraph("## Source flags")
	m.paragraph("Every command that reads events takes these.")
	m.flags(flagsOf(shared))
	m.environment()
	m.profileKeys()
	m.exitCodes()
	m.queries()
	m.paragraph("## Commands")
	for _, cmd := range all {
		m.command(cmd, shared)
	}
	m.paragraph("## Keys")
	for _, group := range ui.Keys() {
		m.paragraph("### %s", group.Title)
		m.table("Keys", "Does")
		for _, key := range group.Keys {
			m.row(code(strings.ReplaceAll(key.Keys, " ", "` `")), key.Does)
		}
	}
	return m.String()
}

func (m *manual) command(cmd, shared *cobra.Command) {
	about, _, _ := strings.Cut(cmd.Long, queryHeading)
	m.paragraph("### %s", cmd.Name())
	m.paragraph("%s", strings.TrimSpace(about))
	m.paragraph("```sh%s\n```", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	m.flags(slices.DeleteFunc(flagsOf(cmd), func(f *pflag.Flag) bool { return shared.Flag(f.Name) != nil }))
}

func (m *manual) environment() {
	m.paragraph("## Environment")
	m.paragraph("A flag wins over its variable. An empty `--url`, `--key-file` or `--archive` is refused, so that a script's\n" +
		"unset variable can't fall back on the default.")
	m.table("Variable", "Holds")
	m.row(code(envKey), "the API key, unless `--key-file` names a file; the key is never a flag's value")
	m.row(code(envURL), "the default for `--url`; plain `http` goes only to loopback")
	m.row(code(envArchive), "the default for `--archive`")
	m.row(code(envTarget), "the default for `--target`")
	m.row(code(envSecret), "the secret that signs requests to a webhook target")
	m.row(code(envDatabase), "the default for `--db`")
	m.row(code(envConfig), "the default for `--config`")
	m.row(code("TZ"), "the zone of typed and printed times")
	m.row(code("NO_COLOR"), "any value turns colour off")
}

func (m *manual) profileKeys() {
	m.paragraph("## Keys of a profile")
	keys := slices.Sorted(maps.Keys(profileKeys()))
	m.paragraph("These flags can be set in a [profile](profiles.md): `%s`.", strings.Join(keys, "`, `"))
}

func (m *manual) exitCodes() {
	m.paragraph("## Exit codes")
	m.table("Code", "Meaning", "With `status --check`")
	m.row("0", "done, also when nothing matches", "ok")
	m.row(fmt.Sprint(exitFailed), "failed or interrupted", "warning")
	m.row(fmt.Sprint(exitUsage), "wrong usage", "critical")
	m.row(fmt.Sprint(exitPartial), "`apply` met a gap, set events aside or passed some with `--keep-going`", "unknown, or wrong usage")
	m.paragraph("A one-shot command fails at once on a 401 or 422, after 30 seconds of other errors, and after 5 minutes with no\n"+
		"request budget. `status --check` answers within %s. The TUI, `metrics` and `--follow` never give up on Doorloom.\n"+
		"SIGINT and SIGTERM end them with 0, or with 3 if `apply` set events aside.", checkTimeout)
}

func (m *manual) queries() {
	m.paragraph("## Queries")
	m.paragraph("Every term must match, and letter case does not matter. `apply` and `ack` take a negated plain word only after\n" +
		"`--`, so that a mistyped flag can't become a query.")
	m.table("Term", "Matches")
	for _, term := range query.Terms {
		m.row(code(strings.ReplaceAll(term.Example, "  ", "`, `")), term.Help)
	}
}
