package state

import (
	"testing"

	"loomwatch/model/expect"
)

func TestMain(m *testing.M) { expect.Seeded(m) }
