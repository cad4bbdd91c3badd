package text

import "testing"

func TestNoCellStartsAFormulaHoweverTheLineIsSplit(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1":          "'=1+1",
		" @SUM(A1)":     "' @SUM(A1)",
		"Asha;=1+1; -2": "Asha;'=1+1;' -2",
		`a;"=1+1"`:      `"a;'""=1+1"""`,
		";;＝1":          ";;'＝1",
		"VILLA-9; a=b":  "VILLA-9; a=b",
		"a\n=1":         `a\n=1`,
	} {
		if got := CSVLines([]string{"1", cell}); got != "1,"+want+"\n" {
			t.Errorf("%q is written as %q, want %q", cell, got, want)
		}
	}
}
