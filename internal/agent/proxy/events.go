package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strconv"
	"time"
)

// eventStream reads server-sent events, and remembers what resuming them takes.
type eventStream struct {
	lastID string
	retry  time.Duration
}

// pause is how long to wait before resuming.
func (e *eventStream) pause() time.Duration { return cmp.Or(e.retry, time.Second) }

// read hands over the data of each message event until the stream ends, and
// returns how it ended.
func (e *eventStream) read(body io.Reader, handle func(data []byte)) error {
	lines := bufio.NewReader(body)
	id := e.lastID
	isMessage := true
	var data []byte
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return err
		}
		line = bytes.TrimRight(line, "\r\n")
		if len(line) == 0 {
			e.lastID = id
			if isMessage && len(bytes.TrimSpace(data)) > 0 {
				handle(data)
			}
			isMessage = true
			data = nil
			continue
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			data = append(append(data, value...), '\n')
		case "event":
			isMessage = len(value) == 0 || string(value) == "message"
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}
