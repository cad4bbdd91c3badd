package web

import "testing"

func TestASecretIsHiddenHoweverItIsEscaped(t *testing.T) {
	for secret, spelled := range map[string][]string{
		"abc/DEF+123456=": {
			`abc/DEF+123456=`, `abc\/DEF+123456=`, `abc\\\/DEF+123456=`, `abc/DEF\u002B123456\u003d`,
			`abc%2FDEF%2B123456%3D`, `abc%2fDEF+123456=`, `abc/DEF%2B123456%3D`, `abc%252FDEF%252B123456%253D`,
		},
		`a "b" \c`: {`a \"b\" \\c`, `a+%22b%22+%5Cc`},
		"é🏝\t%":    {`\u00e9\ud83c\udfdd\t%`, `%C3%A9%F0%9F%8F%9D%09%25`},
		"abc\xff":  {"abc\xff", "abc%FF"},
	} {
		for _, text := range spelled {
			if got := Scrub(`{"got":"`+text+`"}`, Hidden, secret); got != `{"got":"***"}` {
				t.Errorf("%s is shown as %s", text, got)
			}
		}
	}
	if got := Scrub("abc/def", Hidden, "abc/DEF"); got != "abc/def" {
		t.Errorf("another text became %s", got)
	}
}
