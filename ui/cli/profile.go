package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// oneRunFlags decide what one run does or prints. Every other flag is a profile's key.
var oneRunFlags = []string{
	"accept-gap", "after", "all", "at", "before", "by", "check", "config", "count", "dry-run", "embedded", "file", "follow",
	"force", "forget-service", "format", "gaps", "help", "json", "keep-going", "limit", "note", "notify-test", "pretty",
	"profile", "rebind", "reverse", "since", "undo", "until", "version", "yes",
}

// variables are those that stand for a key. Only the archive's is read beside --profile.
var variables = map[string]string{
	"key-file": envKey, "url": envURL, "webhook-secret-file": envSecret, "target": envTarget, "db": envDatabase,
	"archive": envArchive,
}

// receiverKeys are what `receiver = true` speaks of.
var receiverKeys = []string{"target", "db", "nights", "bookings", "received"}

// settings is where one run's settings come from, beside its flags.
type settings struct {
	args    []string
	typed   map[string]bool // the flags on the command line
	file    *configFile     // it has no profiles if there is no file
	profile *profile        // nil without one, and with --all
	named   bool            // by --profile or --all, and not by default
	ignored string          // what put the default profile aside
}

type settingsKey struct{}

func settingsOf(cmd *cobra.Command) *settings {
	if in, ok := cmd.Context().Value(settingsKey{}).(*settings); ok {
		return in
	}
	return &settings{file: &configFile{}}
}

func profileFlags(cmd *cobra.Command) {
	cmd.Flags().StringP("profile", "p", "", "use the settings of the profile `NAME` (default: the file's default)")
	configFlag(cmd)
}

func configFlag(cmd *cobra.Command) {
	cmd.Flags().String("config", "",
		"read profiles from `PATH` (LOOMWATCH_CONFIG; default: loomwatch/config.toml in your configuration directory)")
}

// profileKeys gives each key a flag of its own, on which values can be tried.
func profileKeys() map[string]*pflag.Flag {
	keys, root := map[string]*pflag.Flag{}, newRoot()
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if cmd.Flag("profile") != nil && !slices.Contains(oneRunFlags, f.Name) {
				keys[f.Name] = f
			}
		})
	}
	return keys
}

// configPath is never in the working directory, unless it was asked for.
func configPath(cmd *cobra.Command) (path string, asked bool, err error) {
	flag := cmd.Flag("config")
	if flag.Changed && flag.Value.String() == "" {
		return "", true, usage("--config is empty; give it a value or leave it out")
	}
	if path = cmp.Or(flag.Value.String(), os.Getenv(envConfig)); path != "" {
		path, err = filepath.Abs(path)
		return path, true, err
	}
	if !filepath.IsAbs(xdg.ConfigHome) {
		return "", false, nil
	}
	return filepath.Join(xdg.ConfigHome, "loomwatch", "config.toml"), false, nil
}

func loadConfig(cmd *cobra.Command) (*configFile, error) {
	path, asked, err := configPath(cmd)
	if err != nil {
		return nil, err
	}
	// A home that is another user's, as under sudo, holds no file of ours.
	_, err = os.Stat(path)
	if !asked && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)) {
		return &configFile{path: path}, nil
	}
	return readConfig(path)
}

// configure chooses a command's profile, and sets the flags that were not typed from it.
func configure(cmd *cobra.Command, args []string) (err error) {
	chosen := cmd.Flag("profile")
	if chosen == nil {
		return nil
	}
	in := &settings{args: args, typed: map[string]bool{}}
	cmd.Flags().Visit(func(f *pflag.Flag) { in.typed[f.Name] = true })
	cmd.SetContext(context.WithValue(cmd.Context(), settingsKey{}, in))
	if in.file, err = loadConfig(cmd); err != nil {
		return err
	}
	all, _ := cmd.Flags().GetBool("all") // false where there is no such flag
	in.named = all || chosen.Changed
	switch {
	case all && (chosen.Changed || in.typed["key-file"] || in.typed["file"] || in.typed["integration"]):
		return usage("--all is every profile's own feed, so it takes none of --profile, --key-file, --file and --integration")
	case in.named && len(in.file.profiles) == 0:
		return usage("there are no profiles in %s; `loomwatch config init` writes a start", cmp.Or(in.file.path, "a configuration file"))
	case all:
		return nil
	case chosen.Changed:
		if in.profile, err = in.file.find(chosen.Value.String()); err != nil {
			return usage("%s: %w", in.file.path, err)
		}
	default:
		if in.ignored = in.otherFeed(); in.ignored == "" {
			in.profile = in.file.fallback
		}
	}
	return in.setFlags(cmd.Flags())
}

// otherFeed names what chooses a feed from outside the file, if anything does.
func (in *settings) otherFeed() string {
	for _, name := range []string{"key-file", "url", "file"} {
		if in.typed[name] {
			return "--" + name
		}
		if variable := variables[name]; variable != "" && os.Getenv(variable) != "" {
			return variable
		}
	}
	if in.typed["archive"] && in.typed["integration"] {
		return "--integration"
	}
	return ""
}

// getenv reads a variable for a key, URL, secret, target or database.
func (in *settings) getenv(name string) string {
	if in.named {
		return ""
	}
	return os.Getenv(name)
}

// overridden reports whether a flag or a variable takes the place of the profile's key.
func (in *settings) overridden(key string) bool {
	return in.typed[key] || variables[key] != "" && in.getenv(variables[key]) != ""
}

func (in *settings) setFlags(flags *pflag.FlagSet) error {
	if in.profile == nil {
		return nil
	}
	for key, s := range in.profile.settings {
		if flags.Lookup(key) == nil || !in.applies(key, flags) {
			continue
		}
		for _, value := range s.values {
			if err := flags.Set(key, value); err != nil {
				return usage("%s:%d: this command does not take that %s", in.file.path, s.line, key)
			}
		}
	}
	return nil
}

// applies reports whether a key of the profile holds in this run. Some speak only of
// the profile's own target: its credentials, and that it is production.
func (in *settings) applies(key string, flags *pflag.FlagSet) bool {
	taken := func(key string) bool { return flags.Lookup(key) != nil }
	switch {
	case in.overridden(key):
		return false
	case key == "receiver":
		replaced := func(key string) bool { return taken(key) && in.replaced(key, flags) }
		// A database alone is nothing to be the receiver: it only holds a source's rows.
		own := func(key string) bool { return key != "db" && taken(key) && len(in.profile.settings[key].values) > 0 }
		return slices.ContainsFunc(receiverKeys, own) && !slices.ContainsFunc(receiverKeys, replaced)
	case key == "header":
		return !in.replaced("target", flags)
	case key == "bom" && taken("format"):
		return flags.Lookup("format").Value.String() == "csv"
	}
	return true
}

// replaced reports whether a key has been given any value that is not the profile's own.
func (in *settings) replaced(key string, flags *pflag.FlagSet) bool {
	if !in.overridden(key) {
		return false
	}
	values := []string{in.getenv(variables[key])}
	if flag := flags.Lookup(key); in.typed[key] {
		values = []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
	}
	return slices.ContainsFunc(values, func(v string) bool { return !slices.Contains(in.profile.settings[key].values, v) })
}

func (in *settings) profileName() string {
	if in.profile == nil {
		return ""
	}
	return in.profile.name
}

// resolve settles src as if the command line had named the profile. Declare puts the
// flags that fill src on a command.
func (in settings) resolve(parent *cobra.Command, p *profile, src *source, declare func(*cobra.Command)) error {
	in.profile, in.named = p, true
	cmd := &cobra.Command{Use: parent.Use, FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	cmd.SetContext(context.WithValue(parent.Context(), settingsKey{}, &in))
	declare(cmd)
	if err := cmd.ParseFlags(in.args); err != nil {
		return err
	}
	if err := in.setFlags(cmd.Flags()); err != nil {
		return err
	}
	return src.settle(cmd)
}
