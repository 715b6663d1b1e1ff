package web

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// heartbeat tells a page that its connection is quiet and not dead.
const heartbeat = 15 * time.Second

// stream sends server-sent events.
type stream struct {
	w       http.ResponseWriter
	started bool
}

func (s *stream) send(event string, data []byte) error {
	if !s.started {
		s.started = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	_, err := fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", event, data)
	if err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}

func (s *stream) sendTime() error {
	return s.send("now", strconv.AppendInt(nil, int64(db.Now()), 10))
}

// serveLive answers a page's own URL with server-sent events: "page" has its
// HTML, at once and whenever that changes, and "now" the server's clock. It
// returns an error only if it has sent nothing; a later one just ends the stream.
func (d *Dashboard) serveLive(w http.ResponseWriter, p *page, v *visit) error {
	ctx, cancel := context.WithCancel(v.request.Context())
	defer cancel()
	stop := context.AfterFunc(d.running, cancel)
	defer stop()
	v.request = v.request.WithContext(ctx)

	free, err := d.service.TakeStreamSlot(v.caller)
	if err != nil {
		return err
	}
	defer free()

	out := &stream{w: w}
	err = d.follow(p, v, out)
	if out.started {
		return nil
	}
	return err
}

// follow sends a page until the request ends or the page cannot be shown.
func (d *Dashboard) follow(p *page, v *visit, out *stream) error {
	key := screenKey{token: v.caller.ID, team: db.AnyTeam, url: v.request.URL.RequestURI()}
	var hinted <-chan struct{}
	if v.actor != nil {
		key.team = v.actor.Team.ID
		hints := d.hub.Subscribe(db.HintsOf(key.team), nil)
		defer hints.Close()
		hinted = hints.Wake
	}
	commits := d.hub.Subscribe(key.team, nil)
	defer commits.Close()
	shared, leave := d.joinScreen(key)
	defer leave()
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()

	var shown []byte
	refresh := func() error {
		frame, err := shared.current(p, *v)
		if err != nil {
			return err
		}
		// The session may have ended since the stream began.
		_, err = d.authenticate(v.request)
		if err != nil || bytes.Equal(frame, shown) {
			return err
		}
		if shown == nil {
			err = out.sendTime()
		}
		if err != nil {
			return err
		}
		shown = frame
		return out.send("page", frame)
	}

	err := refresh()
	for err == nil {
		select {
		case <-commits.Wake:
			err = refresh()
		case <-hinted:
			err = refresh()
		case <-beat.C:
			err = out.sendTime()
		case <-v.request.Context().Done():
			err = v.request.Context().Err()
		}
	}
	return err
}
