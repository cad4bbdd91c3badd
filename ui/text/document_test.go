package text

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const awkward = `{"z":1.50,"a":[1E3,-0,9223372036854775809,null],"z":{},"e":[],"s":"\u0930\/\"\u001b\u202e","cut":"\ud83d"}`

func TestPrettyKeepsOrderAndSpelling(t *testing.T) {
	equal(t, "Pretty", Pretty([]byte(awkward)).Text, `{
  "z": 1.50,
  "a": [
    1E3,
    -0,
    9223372036854775809,
    null
  ],
  "z": {},
  "e": [],
  "s": "र/\"\u001b\u202e",
  "cut": "\ud83d"
}`)
}

func TestPrettyClassifiesEachToken(t *testing.T) {
	doc := Pretty([]byte(`{"k":["v",7,true]}`))
	for token, want := range map[string]Class{`"k"`: Name, `"v"`: String, "7": Number, "true": Literal, "[": Faint} {
		equal(t, token, doc.Classes[strings.Index(doc.Text, token)], want)
	}
}

func TestPrettyGrowsInProportionToDeepNesting(t *testing.T) {
	const depth = 9000
	text := Pretty([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))).Text
	equal(t, "lines", strings.Count(text, "\n"), 2*depth-2)
	if len(text) > 100*depth {
		t.Errorf("%d levels take %d bytes", depth, len(text))
	}
}

var notOneValue = []string{"", `{"a":1`, `{"a":1,}`, `[1 2]`, `{} {}`, `{}x`, strings.Repeat("[", 10_001)}

func TestPrettyHidesNothingOfBrokenJSON(t *testing.T) {
	for _, broken := range notOneValue {
		equal(t, "Pretty", Pretty([]byte(broken)).Text, broken)
	}
}

func TestHexShowsEveryByte(t *testing.T) {
	equal(t, "Hex", Hex([]byte("{\x1b}")).Text, "00000000  7b 1b 7d"+Spaces(42)+"|{.}|\n")
}

func FuzzDocuments(f *testing.F) {
	f.Add([]byte(awkward))
	f.Add([]byte("\"\xff\u009b\"\r\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, doc := range []Doc{Pretty(raw), Exact(raw), Hex(raw)} {
			harmless(t, strings.ReplaceAll(doc.Text, "\n", ""))
			equal(t, "classes", len(doc.Classes), len(doc.Text))
		}
		before, after := jsontext.Value(raw).Clone(), jsontext.Value(Pretty(raw).Text)
		if before.Canonicalize() == nil {
			equal(t, "Canonicalize", after.Canonicalize(), nil)
			equal(t, "the value", string(after), string(before))
		}
	})
}
