package cli

import (
	"strings"
	"testing"
)

func FuzzConfigFile(f *testing.F) {
	f.Add("default = 'a'\n[profile.a]\nkey-file = '~/k'\nreceiver = true\nconsumer = ['x=sql:select 1']\nwarn-after = '1d2h'")
	f.Add("profile = {a = {nights = 'file:n.csv', notify = ['slack:@url']}}\n[[x]]")
	f.Fuzz(func(t *testing.T, content string) {
		file := &configFile{path: "config.toml"}
		if err := file.parse([]byte(content)); err != nil && !strings.HasPrefix(err.Error(), "config.toml:") {
			t.Errorf("the error names no place: %v", err)
		}
	})
}
