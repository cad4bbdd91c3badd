package sim

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultLimit = 100
	maxLimit     = 200
)

// query is a request's parameters and whatever is wrong with them.
type query struct {
	after             int64
	limit             int
	property          int64
	types             []string
	includeSuperseded bool
	problems          []problem
}

// problem is one entry of Laravel's field bag.
type problem struct{ field, message string }

// params reads a query string as PHP and Laravel would.
type params struct {
	scalars  map[string]string // the last value wins, and an empty one is absent
	arrays   map[string][]string
	problems []problem
}

func parseQuery(rawQuery string) query {
	p := splitParams(rawQuery)
	q := query{
		after:    p.integer("after_sequence", 0, 0, math.MaxInt64),
		limit:    int(p.integer("limit", defaultLimit, 1, maxLimit)),
		property: p.integer("property_id", 0, 1, math.MaxInt64),
	}
	q.types = p.types()
	q.includeSuperseded = p.boolean("include_superseded")
	q.problems = p.problems
	return q
}

// splitParams keeps the order of the pairs, which url.ParseQuery would lose
// between types[0] and types[1].
func splitParams(rawQuery string) *params {
	p := &params{scalars: map[string]string{}, arrays: map[string][]string{}}
	for pair := range strings.SplitSeq(rawQuery, "&") {
		key, value, _ := strings.Cut(pair, "=")
		key, value = unescape(key), strings.TrimSpace(unescape(value))
		if name, _, indexed := strings.Cut(key, "["); indexed && strings.HasSuffix(key, "]") {
			p.arrays[name] = append(p.arrays[name], value)
			delete(p.scalars, name)
		} else {
			p.scalars[key] = value
			delete(p.arrays, key)
		}
	}
	return p
}

// unescape leaves broken escapes as they are, for validation to reject.
func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}

func (p *params) absent(field string) bool { return p.scalars[field] == "" && p.arrays[field] == nil }

func (p *params) reject(field, rule string) {
	message := fmt.Sprintf("The %s field must %s.", strings.ReplaceAll(field, "_", " "), rule)
	p.problems = append(p.problems, problem{field, message})
}

func (p *params) integer(field string, fallback, low, high int64) int64 {
	if p.absent(field) {
		return fallback
	}
	n, err := strconv.ParseInt(p.scalars[field], 10, 64)
	switch {
	case err != nil:
		p.reject(field, "be an integer")
		return fallback
	case n < low:
		p.reject(field, fmt.Sprintf("be at least %d", low))
	case n > high:
		p.reject(field, fmt.Sprintf("not be greater than %d", high))
	}
	return n
}

// boolean takes only 1 and 0, despite what its message says: in a query string
// "true" is a string, and Laravel's rule refuses it.
func (p *params) boolean(field string) bool {
	value := p.scalars[field]
	if !p.absent(field) && value != "0" && value != "1" {
		p.reject(field, "be true or false")
	}
	return value == "1"
}

func (p *params) types() []string {
	if p.scalars["types"] != "" {
		p.reject("types", "be an array")
	}
	for i, name := range p.arrays["types"] {
		if !slices.Contains(typeNames[:], name) {
			field := fmt.Sprintf("types.%d", i)
			p.problems = append(p.problems, problem{field, "The selected " + field + " is invalid."})
		}
	}
	return p.arrays["types"]
}
