package session

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

const (
	// maxLine leaves room for a tool's result with a picture or a document in it.
	maxLine = 32 << 20
	// maxStrayLines is how many lines in a row may be no message. Some programs print a banner or a warning.
	maxStrayLines = 1000
	// maxUnwritten is how many messages may wait for a program that has stopped reading.
	maxUnwritten = 1000
)

// object is a JSON object to send.
type object = map[string]any

// channel is the program's standard input and output, with one JSON object on each line.
type channel struct {
	stdin     io.WriteCloser
	unwritten chan []byte

	lastRequest int
	requests    map[string]answerFunc

	understood bool   // at least one line was a message
	firstStray string // the first line that was not
	strayLines int    // in a row
	lastAlive  time.Time
}

// answerFunc gets the answer to a request, with the lock held.
type answerFunc func(result json.RawMessage, err error)

// requestFunc sends a request in one protocol's form.
type requestFunc func(method string, params any, answered answerFunc)

func newChannel() channel {
	return channel{unwritten: make(chan []byte, maxUnwritten), requests: map[string]answerFunc{}}
}

func (c *conversation) connect(stdin io.WriteCloser, stdout io.Reader) {
	c.mu.Lock()
	c.stdin = stdin
	c.mu.Unlock()
	go c.writeLines(stdin)
	go c.readLines(stdout)
}

// writeLines does the writing, so that nothing else waits for a program that does not read.
func (c *conversation) writeLines(stdin io.Writer) {
	for {
		select {
		case line := <-c.unwritten:
			// A write fails only if the program has gone, and the end of its output says more about that.
			_, _ = stdin.Write(line)
		case <-c.ended:
			return
		}
	}
}

func (c *conversation) readLines(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		goesOn := c.readLine(lines.Bytes())
		if !goesOn {
			break
		}
	}
	cause := ErrEnded
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		cause = fmt.Errorf("%s printed a line of more than %d MB: %s", c.name(), maxLine>>20, c.checkProfile())
	}
	c.mu.Lock()
	c.fail(cause)
	c.mu.Unlock()
	// A program that is blocked in a write may not act on the signal that stops it.
	_, _ = io.Copy(io.Discard, stdout)
}

// readLine handles one line, and reports whether the session goes on.
func (c *conversation) readLine(line []byte) bool {
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return true
	}
	isMessage := line[0] == '{' && json.Valid(line)

	c.mu.Lock()
	worthLogging := true
	switch {
	case c.err != nil:
	case isMessage:
		c.understood = true
		c.strayLines = 0
		worthLogging = c.driver.receive(line)
		c.noteLife()
	default:
		c.noteStray(line)
	}
	goesOn := c.err == nil
	c.mu.Unlock()

	if worthLogging && c.spec.Log != nil {
		_, _ = c.spec.Log.Write(append(bytes.Clone(line), '\n'))
	}
	return goesOn
}

func (c *conversation) noteLife() {
	if time.Since(c.lastAlive) >= time.Second {
		c.lastAlive = time.Now()
		c.emit(Event{Kind: Alive})
	}
}

func (c *conversation) noteStray(line []byte) {
	if c.firstStray == "" {
		c.firstStray = brief(string(line))
	}
	c.strayLines++
	if c.strayLines > maxStrayLines {
		c.fail(c.wrongProtocol())
	}
}

// write queues a message for the program.
func (c *conversation) write(message any) {
	line, err := json.Marshal(message)
	if err != nil {
		c.fail(fmt.Errorf("encoding a message for %s: %w", c.name(), err))
		return
	}
	select {
	case c.unwritten <- append(line, '\n'):
	default:
		c.fail(fmt.Errorf("%s has stopped reading its input: %s", c.name(), c.checkProfile()))
	}
}

// expect returns the id for a new request, whose answer goes to answered if that is not nil.
func (c *conversation) expect(answered answerFunc) int {
	c.lastRequest++
	if answered != nil {
		c.requests[strconv.Itoa(c.lastRequest)] = answered
	}
	return c.lastRequest
}

// answer hands the program's answer to whoever made the request.
func (c *conversation) answer(id string, result json.RawMessage, err error) {
	answered := c.requests[id]
	if answered != nil {
		delete(c.requests, id)
		answered(result, err)
	}
}

// call makes a request and waits for its result, which may be nil. The lock must not be held.
func (c *conversation) call(ctx context.Context, request requestFunc, method string, params, result any) error {
	var answer json.RawMessage
	answered := make(chan error, 1)
	c.mu.Lock()
	request(method, params, func(raw json.RawMessage, err error) {
		answer = raw
		answered <- err
	})
	c.mu.Unlock()

	select {
	case err := <-answered:
		if err != nil || result == nil || len(answer) == 0 {
			return err
		}
		return json.Unmarshal(answer, result)
	case <-c.ended:
		if len(answered) > 0 { // it may have explained itself just before it ended
			return errors.Join(<-answered, c.Err())
		}
		return c.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}
