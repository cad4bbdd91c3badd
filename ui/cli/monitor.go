package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"loomwatch/feed/monitor"
	"loomwatch/ui"
)

func screenFlags(cmd *cobra.Command, o *ui.Options) {
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&o.Theme, "theme", "auto", "`THEME` for a dark or light background, or auto")
	cmd.Flags().BoolVar(&o.ReadOnly, "read-only", false, "take away the keys that apply and acknowledge")
	cmd.Flags().BoolVar(&o.Kiosk, "kiosk", false, "for someone who must not have a shell: read-only, with no files, suspend or other profile")
	cmd.Flags().BoolVar(&o.NoMouse, "no-mouse", false, "leave the mouse to the terminal, for selecting text")
}

// sourceFlags repeats the flags that chose the events, for the command that ends a ticket.
func sourceFlags(cmd *cobra.Command, src source) (flags []string) {
	for _, name := range []string{"config", "archive", "integration"} {
		if cmd.Flags().Changed(name) {
			flags = append(flags, "--"+name, cmd.Flag(name).Value.String())
		}
	}
	// A ticket is read by others, and the key and its URL may not be theirs to see.
	if len(src.Files) == 0 && (src.Offline || cmd.Flags().Changed("url") || cmd.Flags().Changed("key-file")) {
		flags = append(flags, "--offline")
	}
	for _, name := range src.Files {
		flags = append(flags, "--file", name)
	}
	return flags
}

// onScreen is the TUI's configuration. Someone who only looks does not verify on a schedule,
// which is recorded for everyone.
func onScreen(config monitor.Config, o ui.Options) monitor.Config {
	config.OnScreen = true
	if o.ReadOnly || o.Kiosk {
		config.Verify.Every = 0
	}
	return config
}

// show runs the TUI or, with no terminal to run it on, prints the status.
func show(ctx context.Context, config monitor.Config, o ui.Options) error {
	if !slices.Contains([]string{"auto", "dark", "light"}, o.Theme) {
		return usage("--theme is dark, light or auto")
	}
	config.Follow, o.Warning = drawable(os.Stdout), zoneWarning()
	return open(ctx, onScreen(config, o), func(ctx context.Context, m *monitor.Monitor) error {
		if !config.Follow {
			return status{}.run(ctx, m)
		}
		o.OnBurst = collectLessForAWhile
		return ui.Run(ctx, m, o)
	})
}

func newMonitor() *cobra.Command {
	var src source
	var options ui.Options
	cmd := &cobra.Command{
		Use:   "loomwatch [QUERY]",
		Short: "Monitor Doorloom's event replay feed",
		Long: "Monitor Doorloom's event replay feed: lag, delivery statuses and windows, down to the exact bytes.\n" +
			"With a query it opens on the matching events. Without a terminal it prints the status, and refuses bare words." + queryHelp(),
		Example: `  loomwatch demo
  DOORLOOM_API_KEY=… loomwatch
  loomwatch --offline --read-only property:villa-9`,
		Args:                       cobra.ArbitraryArgs,
		ValidArgsFunction:          completeQuery,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			// On screen a mistyped command shows as a search; a script would never notice.
			q, err := parseQuery(args)
			if err == nil && len(args) > 0 && (!q.HasField() || bareWord.MatchString(args[0])) && !drawable(os.Stdout) {
				if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
					return usage("%q is not a command; did you mean %q?", args[0], near[0])
				}
				return usage("that is not a command, and a search needs a terminal; `loomwatch events QUERY` lists its matches")
			}
			if err != nil {
				return err
			}
			if err := src.settle(cmd); err != nil {
				return err
			}
			options.Query, options.Source = queryText(args), sourceFlags(cmd, src)
			options.Queries = filepath.Join(xdg.StateHome, "loomwatch", "queries")
			others := newSwitcher(cmd)
			options.Profiles = others.profiles()
			return cmp.Or(show(cmd.Context(), src.Config, options), others.close())
		},
	}
	monitorFlags(cmd, &src, &options)
	return cmd
}

func monitorFlags(cmd *cobra.Command, src *source, options *ui.Options) {
	screenFlags(cmd, options)
	src.watchFlags(cmd)
	src.handlerFlags(cmd)
	src.scheduledVerifyFlags(cmd)
	src.flags(cmd)
}

// bareWord is what a mistyped command looks like.
var bareWord = regexp.MustCompile(`^\pL+$`)
