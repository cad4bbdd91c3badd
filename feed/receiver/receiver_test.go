package receiver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"loomwatch/feed/database"
	"loomwatch/feed/database/dbtest"
	"loomwatch/model/state"
)

func TestMain(m *testing.M) {
	code := m.Run()
	dbtest.Stop()
	os.Exit(code)
}

func spell(t *state.Table) string {
	lines := []string{strings.Join(t.Columns, "|")}
	for row := range t.Len() {
		var cells []string
		for column := range t.Columns {
			cells = append(cells, string(t.Cell(row, column)))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "\n")
}

func TestRowsAreReadAsProgramsSaveThem(t *testing.T) {
	const plain = "alias,night,base_price\nVILLA-9,2027-03-13,4500\nLOFT 2,2027-03-14,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	for name, saved := range map[string]string{
		"csv":           plain,
		"Excel":         "\ufeff" + strings.ReplaceAll(plain, "\n", ",,\r\n") + ",,,,\r\n",
		"Unicode text":  utf16,
		"old Mac":       strings.ReplaceAll(plain, "\n", "\r"),
		"with a title":  "sep=;\nPrices by night;;\n\n" + `"Alias";"Night";"Base Price"` + "\nVILLA-9;2027-03-13;4500\n\nLOFT 2;2027-03-14;\n",
		"joined by cat": "alias,night,base_price\nVILLA-9,2027-03-13,4500\nalias,night,base_price\nLOFT 2,2027-03-14,\n",
		"psql":          "  alias  |   night    | base_price \n---------+------------+------------\n VILLA-9 | 2027-03-13 |       4500\n LOFT 2  | 2027-03-14 |\n(2 rows)\n\n",
		"psql -A":       "alias|night|base_price\nVILLA-9|2027-03-13|4500\nLOFT 2|2027-03-14|\n(2 rows)\n",
		"mysql --batch": "alias\tnight\tbase_price\nVILLA-9\t2027-03-13\t4500\nLOFT 2\t2027-03-14\tNULL\n",
		"mysql --table": "+---+\n| alias   | night      | base_price |\n+---+\n| VILLA-9 | 2027-03-13 |       4500 |\n| LOFT 2  | 2027-03-14 |       NULL |\n+---+\n2 rows in set (0.00 sec)\n",
		"JSON Lines":    `{"alias":"VILLA-9","night":"2027-03-13","base_price":4500}` + "\n" + `{"night":"2027-03-14","alias":"LOFT 2"}`,
		"an array": `[{"ALIAS":"VILLA-9","night":"2027-03-13","base_price":"4500"},` + "\n" +
			`{"alias":"LOFT 2","night":"2027-03-14","base_price":null}]`,
	} {
		table, err := parseTable([]byte(saved))
		if want := "alias|night|base_price\nVILLA-9|2027-03-13|4500\nLOFT 2|2027-03-14|"; err != nil || spell(table) != want {
			t.Errorf("%s: %v: %+v", name, err, table)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for saved, want := range map[string]string{
		"":                                      "empty",
		"code,date\nVILLA-9,2027-03-13":         `the first line is "code,date"`,
		"alias,night,price\nV,2027-03-13,4,500": `line 2 has "500" in column 4`,
		"x\nalias,night,price\nV,2027-03-13":    "line 3 has 2 cells",
		"alias|night\nV|2027-03-13\n(2 rows)":   "counts 2 rows, and 1 were read",
		"{\"alias\":\"V\"}\n{\"alias\":":        "near line 2",
		"[{\"alias\":\"V\"}":                    "near line 1",
		"[1]":                                   "not a JSON object",
		"PK\x03\x04":                            "save the sheet as CSV",
	} {
		if _, err := parseTable([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", saved, err)
		}
	}
}

func FuzzParseTable(f *testing.F) {
	f.Add([]byte("alias;night\n\"a\";b\n(1 row)"))
	f.Add([]byte(`[{"alias":{"a":1}},{}]`))
	f.Fuzz(func(t *testing.T, saved []byte) {
		if table, err := parseTable(saved); err == nil && table.Lines != nil && len(table.Lines) != table.Len() {
			t.Errorf("%d lines for:\n%s", len(table.Lines), spell(table))
		} else if err == nil {
			spell(table)
		}
	})
}

func TestASelectRunsReadOnlyAndWithinItsTime(t *testing.T) {
	for name, c := range map[string]struct {
		url          func(testing.TB) string
		writes, slow string
	}{
		"SQLite": {func(t testing.TB) string { return filepath.Join(t.TempDir(), "pms.db") },
			"with x as (select 1) delete from nights", "with recursive n(i) as (select 1 union all select i+1 from n) select max(i) from n"},
		"PostgreSQL": {dbtest.Postgres, "with gone as (delete from nights returning 1) select * from gone", "select pg_sleep(60)"},
		"MariaDB":    {dbtest.MariaDB, "select * from nights for update", "select count(*) from seq_1_to_9999999999 where seq % 7 = 9"},
	} {
		t.Run(name, func(t *testing.T) {
			url, err := database.Parse(c.url(t))
			if err != nil {
				t.Fatal(err)
			}
			own, ours := database.New(url, database.Limits{}), database.New(url, database.Limits{})
			defer func() { _, _ = own.Close(), ours.Close() }()
			db, err := own.Create()
			for _, statement := range []string{"create table nights (id integer, price decimal(12,2))", "insert into nights values (902, null)"} {
				if err == nil {
					_, err = db.Exec(statement)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
			rows := func(statement string, limit time.Duration) (*state.Table, error) {
				ctx, cancel := context.WithTimeout(t.Context(), limit)
				defer cancel()
				source, err := Parse("sql:"+statement, ours)
				if err != nil {
					return nil, err
				}
				return source.Rows(ctx)
			}
			for statement, want := range map[string]string{
				c.writes: "only reads", "delete from nights": "single SELECT", "select 1; commit; delete from nights": "single SELECT",
			} {
				if _, err := rows(statement, time.Minute); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%s: %v", statement, err)
				}
			}
			if _, err := rows(c.slow, 200*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a slow query: %v", err)
			}
			table, err := rows("select id as Property_ID, price, ';' as mark from nights; -- all", time.Minute)
			if err != nil || spell(table) != "property_id|price|mark\n902||;" {
				t.Errorf("%v: %+v", err, table)
			}
		})
	}
}
