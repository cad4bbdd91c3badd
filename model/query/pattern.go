package query

import (
	"regexp"
	"sync"
)

// pattern is a regular expression that is compiled when first used. A query needs few of
// them, and compiling them all would add a millisecond to the start of every command.
type pattern func() *regexp.Regexp

func newPattern(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
