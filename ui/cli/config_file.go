package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/spf13/pflag"
)

const maxConfigFile = 1 << 20

var profileName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// configFile is the configuration file, checked whole.
type configFile struct {
	path     string
	profiles []*profile // in the file's order
	fallback *profile   // the default, if there is one

	lines map[string]int // of each key, by its parts joined with a space
}

// profile is a named set of flags.
type profile struct {
	name     string
	settings map[string]setting
}

// setting is a key's values as they would be typed, with paths made absolute.
type setting struct {
	values []string
	line   int
}

func readConfig(path string) (*configFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("can't read the configuration: %w", err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := checkWriters(path, info); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxConfigFile+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("can't read the configuration: %w", err)
	case len(content) > maxConfigFile:
		return nil, usage("%s is too large to be a configuration file", path)
	}
	f := &configFile{path: path}
	return f, f.parse([]byte(strings.TrimPrefix(string(content), "\ufeff")))
}

func (f *configFile) parse(content []byte) error {
	var top map[string]any
	if err := toml.Unmarshal(content, &top); err != nil {
		problem := strings.TrimPrefix(err.Error(), "toml: ")
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return usage("%s:%d: %s", f.path, line, problem)
		}
		return usage("%s: %s", f.path, problem)
	}
	f.lines = keyLines(content)
	keys := profileKeys()
	for _, key := range f.inOrder(top) {
		switch {
		case keys[key] != nil:
			return f.refuse([]string{key}, "%s belongs in a profile, below a line such as [profile.prod]", key)
		case key != "default" && key != "profile":
			return f.refuse([]string{key}, "there is no key %q%s", key, nearest(key, []string{"default", "profile"}))
		}
	}
	tables, ok := top["profile"].(map[string]any)
	if !ok && top["profile"] != nil {
		return f.refuse([]string{"profile"}, "a profile starts with a line such as [profile.prod]")
	}
	for _, name := range f.inOrder(tables, "profile") {
		if err := f.addProfile(name, tables[name], keys); err != nil {
			return err
		}
	}
	if top["default"] == nil {
		return nil
	}
	var err error
	if f.fallback, err = f.find(fmt.Sprint(top["default"])); err != nil {
		return f.refuse([]string{"default"}, "%v", err)
	}
	return nil
}

func (f *configFile) addProfile(name string, table any, keys map[string]*pflag.Flag) error {
	values, ok := table.(map[string]any)
	if !ok || !profileName.MatchString(name) {
		return f.refuse([]string{"profile", name}, "a profile starts with a line such as [profile.prod], and its name is one word")
	}
	p := &profile{name: name, settings: map[string]setting{}}
	for _, key := range f.inOrder(values, "profile", name) {
		at, flag := []string{"profile", name, key}, keys[key]
		switch {
		case slices.Contains(oneRunFlags, key):
			return f.refuse(at, "%s decides one run, so it is not a key: pass --%[1]s", key)
		case flag == nil:
			return f.refuse(at, "there is no key %q%s", key, nearest(key, slices.Sorted(maps.Keys(keys))))
		}
		typed, err := flagValues(flag, values[key])
		if err != nil {
			return f.refuse(at, "%s: %v", key, err)
		}
		for i := range typed {
			typed[i] = anchor(flag, typed[i], filepath.Dir(f.path))
		}
		p.settings[key] = setting{typed, f.line(at...)}
	}
	f.profiles = append(f.profiles, p)
	return nil
}

// flagValues spells a TOML value as a command line would, and tries it on the flag.
func flagValues(flag *pflag.Flag, value any) (typed []string, err error) {
	_, repeatable := flag.Value.(pflag.SliceValue)
	list, isList := value.([]any)
	if isList && !repeatable {
		return nil, errors.New("it takes one value, not a list")
	}
	if !isList {
		list = []any{value}
	}
	for _, each := range list {
		switch each.(type) {
		case string, bool, int64, float64:
		default:
			return nil, errors.New("it takes text in quotes, a number, true or false")
		}
		word := fmt.Sprint(each)
		if strings.TrimSpace(word) == "" {
			return nil, errors.New("it is empty; give it a value or leave it out")
		}
		switch err := flag.Value.Set(word); {
		case err != nil && flag.Value.Type() == "bool":
			return nil, errors.New("it takes true or false")
		case errors.Is(err, strconv.ErrSyntax):
			return nil, errors.New("it takes a number")
		case err != nil:
			return nil, err
		}
		typed = append(typed, word)
	}
	return typed, nil
}

func (f *configFile) find(name string) (*profile, error) {
	var names []string
	for _, p := range f.profiles {
		if p.name == name {
			return p, nil
		}
		names = append(names, p.name)
	}
	return nil, usage("there is no profile %q%s", name, nearest(name, names))
}

// sharesArchive reports whether a profile for another key uses p's directory too.
func (f *configFile) sharesArchive(p *profile) bool {
	same := func(o *profile, key string) bool { return slices.Equal(o.settings[key].values, p.settings[key].values) }
	feeds := 0
	for _, o := range f.profiles {
		if same(o, "archive") && (o == p || !same(o, "key-file")) && o.settings["key-file"].values != nil {
			feeds++
		}
	}
	return feeds > 1
}

func (f *configFile) refuse(key []string, format string, args ...any) error {
	return usage("%s:%d: %s", f.path, f.line(key...), fmt.Sprintf(format, args...))
}

// line is that of the key or, inside an inline table, of the table.
func (f *configFile) line(key ...string) int {
	for ; len(key) > 0; key = key[:len(key)-1] {
		if line := f.lines[strings.Join(key, " ")]; line > 0 {
			return line
		}
	}
	return 1
}

func (f *configFile) inOrder(table map[string]any, within ...string) []string {
	keys := slices.Sorted(maps.Keys(table))
	line := func(key string) int { return f.line(append(slices.Clip(within), key)...) }
	slices.SortStableFunc(keys, func(a, b string) int { return line(a) - line(b) })
	return keys
}

// keyLines finds where each key first stands in a valid document. The decoder does not tell.
func keyLines(content []byte) map[string]int {
	lines := map[string]int{}
	var parser unstable.Parser
	var table []string
	for parser.Reset(content); parser.NextExpression(); {
		node := parser.Expression()
		var key []string
		if node.Kind == unstable.KeyValue {
			key = slices.Clone(table)
		}
		for parts := node.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			if joined := strings.Join(key, " "); lines[joined] == 0 {
				lines[joined] = parser.Shape(parts.Node().Raw).Start.Line
			}
		}
		if node.Kind != unstable.KeyValue {
			table = key
		}
	}
	return lines
}

// nearest finishes a refusal with the name that is most like the one given.
func nearest(given string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	distance := func(name string) int {
		return levenshtein.ComputeDistance(strings.ToLower(given), strings.ToLower(name))
	}
	return fmt.Sprintf("; the nearest is %q", slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) }))
}
