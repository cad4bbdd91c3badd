package file

import (
	"strings"
	"testing"
)

var asCopy = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\t", `\t`).Replace

func noted(note string) string {
	return strings.Replace(hook(1), `"integration"`, `"note":"`+note+`","integration"`, 1)
}

func TestCopyTextIsReadAsItWasStored(t *testing.T) {
	name, path := noted(`Jos\u00e9 A\/B`), noted(`C:\\dir`)
	quote, lines := noted(`a \"b\"\nc`), noted(`a\nb`)
	alone := `{"id":"e1","type":"ping","sequence":1,"data":{"name":"Jos\\u00e9"}}`
	for _, c := range []struct{ line, want, warning string }{
		{"1\t" + asCopy(name), name, "read 1 event as PostgreSQL COPY text"},
		{asCopy(name) + "\t\\N", name, "read 1 event as PostgreSQL COPY text"},
		{"1\t" + asCopy(quote) + "\tt\r", quote, "read 1 event as PostgreSQL COPY text"},
		{"1\t" + asCopy(pretty(path)), pretty(path), "read 1 event as PostgreSQL COPY text"},
		{alone, alone, "if this is PostgreSQL COPY text"},
		{"1\t" + name, name, ""},
		{"1\t" + path, path, ""},
		{"1\t" + lines, lines, ""},
		{path, path, ""},
	} {
		records, summary, err := readText(c.line + "\n")
		if err != nil || len(records) != 1 || string(records[0].Envelope) != c.want {
			t.Errorf("%s gives %d events and %v, want %s", c.line, len(records), err, c.want)
		}
		if said := strings.Join(summary.Warnings, " "); !strings.Contains(said, c.warning) || c.warning == "" && said != "" {
			t.Errorf("%s warns %q, want %q", c.line, said, c.warning)
		}
	}
}

func TestAnEnvelopeWithAPrefixOnEveryLineIsTorn(t *testing.T) {
	for _, write := range []func(string) string{between("app-1  | ", asIs, ""), between(`{"log":`, quoted, "}")} {
		text := hook(1) + "\n"
		for line := range strings.SplitSeq(pretty(hook(2)), "\n") {
			text += write(line) + "\n"
		}
		records, summary, err := readText(text + write("the sequence: 3 was handled") + "\n")
		if err != nil || len(records) != 1 || summary.Torn == 0 {
			t.Errorf("%s\ngives %d events, %d torn and %v", text, len(records), summary.Torn, err)
		}
	}
}
