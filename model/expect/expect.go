// Package expect has the few helpers that the tests of model and its packages share.
package expect

import (
	"flag"
	"os"
	"reflect"
	"testing"
)

// Failer is what testing.T and rapid.T have in common.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Same compares deeply, taking an empty slice for a nil one.
func Same[T any](t Failer, what string, got, want T) {
	t.Helper()
	if g, w := reflect.ValueOf(got), reflect.ValueOf(want); g.Kind() == reflect.Slice && g.Len()+w.Len() == 0 {
		return
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Seeded runs a package's tests with repeatable properties; -rapid.seed and -rapid.checks override it.
func Seeded(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "2026", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
