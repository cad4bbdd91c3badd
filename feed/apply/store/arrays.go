package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// PostgreSQL gets each column as one array. Behind a pooler no statement can stay
// prepared, and planning a list of VALUES each time costs a quarter of a run.

var arrayTypes = map[string]string{"{int}": "bigint", "{name}": "text", "{text}": "text", "{date}": "date", "{bytes}": "bytea"}

// fromArrays is the rows of an INSERT that has one parameter for each column.
func fromArrays(t *table, columns []string) string {
	words := strings.Fields(strings.ReplaceAll(t.definition, ",", " "))
	arrays := make([]string, len(columns))
	for i, column := range columns {
		kind := words[slices.Index(words, column)+1]
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+1, arrayTypes[kind])
	}
	return "SELECT * FROM unnest(" + strings.Join(arrays, ", ") + ")"
}

// asArrays turns the values of whole rows into those parameters.
func asArrays(values []any, columns int) []any {
	arrays := make([]any, columns)
	var array []byte
	for column := range arrays {
		array = append(array[:0], '{')
		for i := column; i < len(values); i += columns {
			array = append(appendElement(array, values[i]), ',')
		}
		array[len(array)-1] = '}'
		arrays[column] = string(array)
	}
	return arrays
}

func appendElement(array []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(array, "NULL"...)
	case int64:
		return strconv.AppendInt(array, v, 10)
	case int:
		return strconv.AppendInt(array, int64(v), 10)
	case []byte:
		return fmt.Appendf(array, `"\\x%x"`, v)
	}
	array = append(array, '"')
	for _, b := range []byte(value.(string)) {
		if b == '"' || b == '\\' {
			array = append(array, '\\')
		}
		array = append(array, b)
	}
	return append(array, '"')
}
