package client

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// event is a server-sent event.
type event struct {
	name, id string
	data     []byte
}

// readEvent returns the next event that has an id or data. It does so only at the blank line
// that ends it, so one that was cut short moves no cursor and is sent again.
func readEvent(lines *bufio.Reader) (event, error) {
	var e event
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF // to callers, io.EOF says that the team has closed
		}
		if err != nil {
			return event{}, err
		}
		line = bytes.TrimRight(line, "\r\n")
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case string(field) == "event":
			e.name = string(value)
		case string(field) == "id":
			e.id = string(value)
		case string(field) == "data":
			e.data = append(append(e.data, value...), '\n')
		case len(line) == 0 && (e.id != "" || e.data != nil):
			return e, nil
		}
	}
}
