package monitor

import (
	"context"
	"os"
	"strings"
	"testing"
)

// The archive's compressor makes its channels on first use. Made under one
// test's fake clock they would be unusable in the next, so use it once outside.
func TestMain(m *testing.M) {
	ctx := context.Background()
	warm, err := Open(ctx, Config{Files: []string{"-"}, Stdin: strings.NewReader(`{"sequence":1,"status":"dead","event":{}}`)})
	if err == nil {
		_, err = warm.Lookup(ctx, "1")
	}
	if err != nil || warm.Close() != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
