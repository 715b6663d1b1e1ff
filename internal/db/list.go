package db

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A statement for each of many rows would hold the writer for long: most of its time goes into getting to the engine.

// Texts makes one argument of a list, for [Tx.Items] and [Tx.AmongTexts].
func Texts[T ~string](items []T) string {
	if len(items) == 0 {
		return "[]"
	}
	list, _ := json.Marshal(items) // strings cannot fail
	return string(list)
}

// Numbers makes one argument of a list, for [Tx.Items] and [Tx.AmongNumbers].
func Numbers[T ~int64](items []T) string {
	list := []byte{'['}
	for i, item := range items {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, int64(item), 10)
	}
	return string(append(list, ']'))
}

// Items is the SQL for a list argument, such as "$2", as a table. Its column is item.value.
func (tx *Tx) Items(argument string) string {
	if tx.postgres {
		return ` json_array_elements_text(` + argument + `) item `
	}
	return ` json_each(` + argument + `) item `
}

// AmongTexts is the SQL that follows a column, to ask whether it is in a list argument.
func (tx *Tx) AmongTexts(argument string) string {
	return tx.Among(`SELECT item.value FROM` + tx.Items(argument))
}

// AmongNumbers is AmongTexts for numbers.
func (tx *Tx) AmongNumbers(argument string) string {
	return tx.Among(`SELECT CAST(item.value AS BIGINT) FROM` + tx.Items(argument))
}

// Among is AmongTexts for the one column of a query.
func (tx *Tx) Among(list string) string {
	if tx.postgres { // It looks an array up in an index, whatever it guesses of the sizes.
		return ` = ANY (ARRAY(` + list + `)) `
	}
	return ` IN (` + list + `) `
}

// InsertRows inserts this many rows at once or else one, since the engines prepare a statement for each number of rows.
const rowsAtOnce = 32

// InsertRows inserts rows in their order. into is a table with its columns.
func (tx *Tx) InsertRows(into string, rows [][]any) {
	many := len(rows) - len(rows)%rowsAtOnce
	tx.insertBy(rowsAtOnce, into, rows[:many])
	tx.insertBy(1, into, rows[many:])
}

func (tx *Tx) insertBy(count int, into string, rows [][]any) {
	if len(rows) == 0 {
		return
	}
	statement := `INSERT INTO ` + into + ` VALUES ` + ValueRows(count, len(rows[0]))
	for group := range slices.Chunk(rows, count) {
		tx.Exec(statement, slices.Concat(group...)...)
	}
}

// ValueRows writes ($1, $2), ($3, $4) and so on.
func ValueRows(rows, columns int) string {
	var list []string
	for row := range rows {
		var arguments []string
		for column := range columns {
			arguments = append(arguments, "$"+strconv.Itoa(row*columns+column+1))
		}
		list = append(list, "("+strings.Join(arguments, ", ")+")")
	}
	return strings.Join(list, ", ")
}
