//go:build unix

package robustness

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/internal/testbed"
)

type args = testbed.Args

// client is one goroutine that calls as one member, each time at any node.
type client struct {
	*round
	name     string
	caller   testbed.Caller
	random   *rand.Rand
	serial   int
	progress atomic.Int64 // how many answers it has got
}

// fail ends the client and the round.
func (c *client) fail(format string, values ...any) {
	if c.ctx.Err() == nil {
		c.t.Errorf(c.name+": "+format, values...)
	}
	c.abort()
	runtime.Goexit()
}

func (c *client) unique() string {
	c.serial++
	return fmt.Sprint(c.caller.Team, "/", c.name, "/", c.serial)
}

// rest varies how the clients interleave, and bounds the load.
func (c *client) rest() {
	select {
	case <-time.After(time.Duration(c.random.Int64N(int64(30 * time.Millisecond)))):
	case <-c.ctx.Done():
		runtime.Goexit()
	}
}

func (c *client) anywhere() testbed.Caller {
	return c.caller.On(c.rig.nodes[c.random.IntN(len(c.rig.nodes))].front)
}

// try makes one attempt. The outcome is succeeded for any answer that a fault does not explain.
func (c *client) try(tool string, given args) (testbed.JSON, outcome) {
	response, err := c.anywhere().Try(c.ctx, tool, given)
	answer := response.JSON()
	switch {
	case err != nil || answer.Str("error.outcome") == "unknown":
		c.rig.failedCalls.Add(1)
		return nil, unknown
	case response.Status == http.StatusServiceUnavailable || answer.Str("reason") == "shutdown":
		c.rig.failedCalls.Add(1)
		return nil, refused
	case answer == nil || answer.Str("reason") == "timeout":
		c.fail("%s answered %d %s", tool, response.Status, response.Body)
	}
	return answer, succeeded
}

// call tries until there is an answer, which must be a success or an error with one of these codes.
func (c *client) call(tool string, given args, codes ...string) (answer testbed.JSON, code string, during span) {
	during.call = c.now()
	answer, result := c.try(tool, given)
	for result != succeeded {
		c.rest()
		answer, result = c.try(tool, given)
	}
	during.done = c.now()
	c.progress.Add(1)
	return answer, c.expect(tool, answer, codes...), during
}

// write is call with an idempotency key. The team may have been closed.
func (c *client) write(tool string, given args, codes ...string) (testbed.JSON, string, span) {
	given = maps.Clone(given)
	given["idempotency_key"] = c.unique()
	return c.call(tool, given, append(codes, "team_closed")...)
}

func (c *client) expect(tool string, answer testbed.JSON, codes ...string) string {
	code := answer.Str("error.code")
	if code != "" && !slices.Contains(codes, code) {
		c.fail("%s answered %s", tool, answer)
	}
	return code
}

func (c *client) decode(text string, into any) {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		c.fail("%v in %s", err, text)
	}
}

// events reads the stream after a cursor until the connection ends, and reports whether the server ended it.
func (c *client) events(since string, take func(event)) (whole bool) {
	response, err := c.anywhere().Open(c.ctx, http.MethodGet, "/v1/teams/"+c.caller.Team+"/events", "", "Last-Event-ID", since)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		if response.StatusCode == http.StatusNoContent || response.StatusCode == http.StatusServiceUnavailable {
			return response.StatusCode == http.StatusNoContent
		}
		c.fail("the stream after %s answered %s", since, response.Status)
	}
	var e event
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		switch field, text, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "id":
			e = event{cursor: text}
		case "data":
			c.decode(text, &e.change)
			take(e)
		}
	}
}
