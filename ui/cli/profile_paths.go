package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

var (
	// What stands before a path inside a value, such as pms=file: or slack:@.
	beforePath   = regexp.MustCompile(`^(?:(?:[^\s=:]+=)?file:|pagerduty:|(?:slack:|webhook:)?@)`)
	localCommand = regexp.MustCompile(`^((?:[^\s=:]+=)?cmd:\s*)(\.\.?/)`)
	urlScheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:`)
)

// anchor makes the path in a profile's value absolute, from the file's directory. A flag
// that takes a path says so by calling its value PATH, FILE or DIR.
func anchor(flag *pflag.Flag, value, dir string) string {
	placeholder, _ := pflag.UnquoteUsage(flag)
	switch prefix := beforePath.FindString(value); {
	case slices.Contains([]string{"PATH", "FILE", "DIR"}, placeholder):
		return absolute(value, dir)
	case flag.Name == "target" || flag.Name == "db":
		return anchorDatabase(value, dir)
	case prefix != "" && prefix != value:
		return prefix + absolute(value[len(prefix):], dir)
	}
	if parts := localCommand.FindStringSubmatch(value); parts != nil {
		return parts[1] + shellWord(dir) + "/" + value[len(parts[1]):]
	}
	return value
}

func anchorDatabase(value, dir string) string {
	if path, ok := strings.CutPrefix(value, "sqlite:"); ok {
		return "sqlite:" + absolute(strings.TrimPrefix(path, "//"), dir)
	}
	// What has a password in it is a URL gone wrong, and must not become a file's name.
	if urlScheme.MatchString(value) || strings.ContainsAny(value, "@=") {
		return value
	}
	return absolute(value, dir)
}

func absolute(path, dir string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
