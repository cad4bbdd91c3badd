package model

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Values nested deeper than this are compared whole.
const diffDepth = 6

// Change is one field that differs. A side is "" where the field is absent.
type Change struct{ Field, Old, New string }

// Diff compares two values field by field, in the new one's order.
func Diff(before, after Value) []Change {
	old, now := flatten(nil, "", before, 0), flatten(nil, "", after, 0)
	was := make(map[string]string, len(old))
	for _, f := range old {
		was[f.path] = f.text
	}
	var changes []Change
	for _, f := range now {
		if was[f.path] != f.text {
			changes = append(changes, Change{f.path, was[f.path], f.text})
		}
		delete(was, f.path)
	}
	for _, f := range old {
		if _, gone := was[f.path]; gone {
			changes = append(changes, Change{Field: f.path, Old: f.text})
		}
	}
	return changes
}

type field struct{ path, text string }

func flatten(fields []field, path string, v Value, depth int) []field {
	switch kind := v.Kind(); {
	case len(v) == 0:
	case kind == '{' && depth < diffDepth:
		if path != "" {
			path += "."
		}
		for _, m := range v.Object() {
			fields = flatten(fields, path+string(m.Name), m.Value, depth+1)
		}
	case kind == '[' && depth < diffDepth:
		for i, item := range v.Array() {
			fields = flatten(fields, path+"["+strconv.Itoa(i)+"]", item, depth+1)
		}
	case kind == '"':
		fields = append(fields, field{path, `"` + v.Text() + `"`})
	default:
		compact, _ := jsontext.AppendFormat(nil, v, Lenient)
		fields = append(fields, field{path, string(compact)})
	}
	return fields
}
