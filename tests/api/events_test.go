package api

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

type event struct{ id, data string }

type stream struct {
	t      *testing.T
	events chan event
}

// events opens the team's event stream, from a cursor or from now.
func (a agent) events(since string, headers ...string) stream {
	a.t.Helper()
	path := "/v1/teams/" + url.PathEscape(a.Team) + "/events"
	if since != "" {
		path += "?since=" + url.QueryEscape(since)
	}
	response, err := a.Open(a.t.Context(), "GET", path, "", headers...)
	require.NoError(a.t, err)
	require.Equal(a.t, http.StatusOK, response.StatusCode)
	require.Contains(a.t, response.Header.Get("Content-Type"), "text/event-stream")
	s := stream{a.t, make(chan event, 10_000)}
	go func() {
		defer close(s.events)
		defer response.Body.Close()
		var current event
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			switch field, value, _ := strings.Cut(lines.Text(), ": "); {
			case field == "id":
				current.id = value
			case field == "data":
				current.data = value
			case lines.Text() == "" && current.data != "":
				s.events <- current
				current = event{}
			}
		}
	}()
	return s
}

func (s stream) receive() (event, bool) {
	s.t.Helper()
	select {
	case e, open := <-s.events:
		return e, open
	case <-time.After(testbed.Patience):
		s.t.Fatal("the stream is silent")
		return event{}, false
	}
}

// next returns the next change and its cursor.
func (s stream) next() (change obj, cursor string) {
	s.t.Helper()
	e, open := s.receive()
	require.True(s.t, open, "the stream ended")
	require.NoError(s.t, json.Unmarshal([]byte(e.data), &change))
	return change, e.id
}

// skipTo returns the next change of this type.
func (s stream) skipTo(kind string) obj {
	s.t.Helper()
	for {
		if change, _ := s.next(); change.Str("type") == kind {
			return change
		}
	}
}

func (s stream) ends() {
	s.t.Helper()
	for open := true; open; {
		_, open = s.receive()
	}
}

func TestStreamCarriesEveryKindOfChange(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		events := c.viewer().events("")
		expect := func(kind string, want args) {
			t.Helper()
			change := events.skipTo(kind)
			has(t, change, want)
			isTime(t, change.Str("at"))
		}
		c.ada.write("k", "v")
		expect("key.written", args{"by": "ada", "key": "k", "version": 1, "preview": "v"})
		c.lead.Call("delete_blackboard", args{"key": "k"})
		expect("key.deleted", args{"by": "lead", "key": "k"})
		c.add(args{"name": "cy"})
		expect("member.added", args{"by": "lead", "member": "cy", "status": "starting"})
		c.ada.setStatus("busy")
		expect("member.status", args{"by": "ada", "member": "ada", "status": "busy"})
		c.user.Call("shutdown_request", args{"member_name": "cy"})
		expect("member.removed", args{"by": "user", "member": "cy", "status": "removed"})
		task := c.lead.newTask("survey", nil)
		expect("task.created", args{"by": "lead", "task": task, "status": "pending"})
		c.ada.claim(task)
		expect("task.updated", args{"by": "ada", "task": task, "status": "in_progress"})
		id := c.lead.steer("bob", "mind the gap")
		expect("message.sent", args{"by": "lead", "message": id, "member": "bob"})
		c.bob.Call("team_status", nil)
		expect("message.delivered", args{"message": id, "member": "bob"})
		c.bob.Call("ack_messages", args{"ids": id})
		expect("message.consumed", args{"message": id, "member": "bob"})
		c.vanish(c.bob)
		expect("member.presence", args{"member": "bob"})
		c.lead.Call("team_delete", nil)
		expect("team.closed", args{"by": "lead"})
	})
}

func TestStreamResumesAfterAnyEvent(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		start := c.user.cursor()
		keys := []string{"a", "b", "c"}
		for _, key := range keys {
			c.ada.write(key, "v")
		}
		cursor := start
		for _, key := range keys {
			bySince, next := c.user.events(cursor).next()
			require.Equal(t, key, bySince.Str("key"))
			// A browser reconnects to the same URL, so the header must win.
			byHeader, _ := c.user.events(start, "Last-Event-ID", cursor).next()
			require.Equal(t, bySince, byHeader)
			require.Equal(t, key, c.user.glance("list_blackboard", args{"since": cursor}).Str("changes.0.key"), "an id is a cursor")
			cursor = next
		}
		require.Equal(t, "cursor_invalid", c.user.Request("GET", "/v1/teams/"+c.Name+"/events?since=junk", "").Code())
	})
}
