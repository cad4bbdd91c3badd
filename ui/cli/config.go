package cli

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"loomwatch/feed/monitor"
	"loomwatch/feed/web"
	"loomwatch/ui/text"
)

//go:embed config_start.toml
var configStart []byte

func newConfig() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Print the settings in force, and where each came from",
		Long: "Print the settings in force, and where each came from, without secrets. `config init` writes a commented\n" +
			"start, and never over a file that is there.",
		Example: "  loomwatch config --profile staging\n  loomwatch config init",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return output(settingsOf(cmd).describe()) },
	}
	profileFlags(cmd)
	start := &cobra.Command{
		Use:     "init",
		Short:   "Write a commented configuration file",
		Example: "  loomwatch config init",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return writeConfigStart(cmd) },
	}
	configFlag(start)
	cmd.AddCommand(start)
	return cmd
}

func writeConfigStart(cmd *cobra.Command) error {
	path, _, err := configPath(cmd)
	switch {
	case err != nil:
		return err
	case path == "":
		return usage("you have no configuration directory: name the file with --config")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already, and was left as it is", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(configStart)
	if err = errors.Join(err, file.Close()); err == nil {
		note("Wrote %s. Edit it, then check it with `loomwatch config`.", path)
	}
	return err
}

// describe is a row for each value: its key, the value and where it came from.
func (in *settings) describe() string {
	rows := [][3]string{in.fileRow(), in.profileRow()}
	keys, flags := profileKeys(), pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, flag := range keys {
		flags.AddFlag(flag)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		values, from := in.origin(keys[key], flags)
		for _, value := range values {
			rows = append(rows, [3]string{key, value, from})
		}
	}
	var keyWidth, valueWidth int
	for _, row := range rows {
		keyWidth, valueWidth = max(keyWidth, len(row[0])), max(valueWidth, min(text.Width(text.Safe(row[1])), 60))
	}
	var b strings.Builder
	for _, row := range rows {
		value := text.Safe(row[1])
		fmt.Fprintf(&b, "%-*s  %s%*s  %s\n", keyWidth, row[0], value, max(valueWidth-text.Width(value), 0), "", text.Safe(row[2]))
	}
	return b.String()
}

func (in *settings) fileRow() [3]string {
	switch _, err := os.Stat(in.file.path); {
	case in.typed["config"]:
		return [3]string{"config", in.file.path, "--config"}
	case os.Getenv(envConfig) != "":
		return [3]string{"config", in.file.path, envConfig}
	case err != nil:
		return [3]string{"config", in.file.path, "default; there is no such file"}
	}
	return [3]string{"config", in.file.path, "default"}
}

func (in *settings) profileRow() [3]string {
	switch {
	case in.named:
		return [3]string{"profile", in.profile.name, "--profile"}
	case in.profile != nil:
		return [3]string{"profile", in.profile.name, fmt.Sprintf("line %d", in.file.line("default"))}
	case in.file.fallback != nil:
		return [3]string{"profile", "none", in.ignored + " puts the default, " + in.file.fallback.name + ", aside"}
	}
	return [3]string{"profile", "none", "no default"}
}

// origin is a key's values, fit to show, and where they came from.
func (in *settings) origin(flag *pflag.Flag, flags *pflag.FlagSet) (values []string, from string) {
	key, variable := flag.Name, variables[flag.Name]
	if in.profile != nil && in.profile.settings[key].line > 0 && (key == "integration" || in.applies(key, flags)) {
		for _, value := range in.profile.settings[key].values {
			values = append(values, withoutSecrets(flag, value))
		}
		return values, fmt.Sprintf("line %d", in.profile.settings[key].line)
	}
	switch {
	case in.overridden(key) && (variable == envKey || variable == envSecret):
		return []string{web.Hidden}, variable
	case in.overridden(key) || key == "archive" && os.Getenv(variable) != "":
		return []string{withoutSecrets(flag, os.Getenv(variable))}, variable
	case key == "archive":
		return []string{defaultArchive()}, "default"
	case key == "url":
		return []string{monitor.DefaultURL}, "default"
	case key == "listen" || slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue):
		return nil, ""
	}
	return []string{flag.DefValue}, "default"
}

func defaultArchive() string { return filepath.Join(xdg.DataHome, "loomwatch") }

var (
	commandValue = regexp.MustCompile(`^(?:[^\s=:]+=)?cmd:`)
	urlInValue   = regexp.MustCompile(`(?i)^(slack:|webhook:)?([a-z][a-z0-9+]*://.*)`)
)

// withoutSecrets shows only what is known to be harmless.
func withoutSecrets(flag *pflag.Flag, value string) string {
	key := flag.Name
	if prefix := beforePath.FindString(value); prefix != "" && key != "target" && key != "db" {
		return prefix + existingPath(value[len(prefix):])
	}
	switch parts := urlInValue.FindStringSubmatch(value); {
	case strings.HasSuffix(key, "-file"):
		return existingPath(value)
	case commandValue.MatchString(value):
		return commandValue.FindString(value) + web.Hidden
	case key == "header" && strings.Contains(value, ":"):
		name, _, _ := strings.Cut(value, ":")
		return name + ": " + web.Hidden
	case parts != nil:
		return parts[1] + urlWithoutSecrets(parts[2], key == "url" || key == "db" || key == "pagerduty-url")
	case key == "header" || key == "notify" || key == "heartbeat":
		return web.Hidden
	case (key == "target" || key == "db") && strings.ContainsAny(value, "@="):
		return web.Hidden
	}
	return web.HidePasswords(value)
}

// existingPath hides the name of a file that is not there: it may be the secret itself.
func existingPath(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return web.Hidden + " (no such file)"
	}
	return path
}

func urlWithoutSecrets(address string, pathIsPublic bool) string {
	u, err := url.Parse(address)
	if err != nil || web.PasswordSpills(u) {
		return web.Hidden
	}
	shown := u.Scheme + "://"
	if u.User != nil {
		shown += web.Hidden + "@"
	}
	shown += u.Host
	if pathIsPublic || !strings.HasPrefix(u.Scheme, "http") {
		shown += u.Path
	} else if u.Path != "" {
		shown += "/" + web.Hidden
	}
	if u.RawQuery != "" {
		shown += "?" + web.Hidden
	}
	return shown
}
