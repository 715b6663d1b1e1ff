package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// heartbeat tells a page that its connection is quiet and not dead.
const heartbeat = 15 * time.Second

// serveLive answers a page's own URL with server-sent events: "page" has its
// HTML, at once and whenever that changes, and "now" the server's clock. It
// returns an error only if it has sent nothing; a later one just ends the stream.
func (d *Dashboard) serveLive(w http.ResponseWriter, p *page, v *visit) error {
	ctx, cancel := context.WithCancel(v.request.Context())
	defer cancel()
	defer context.AfterFunc(d.running, cancel)()
	v.request = v.request.WithContext(ctx)
	connection, started := http.NewResponseController(w), false
	err := d.follow(p, v, func(event string, data []byte) {
		if !started {
			started = true
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("X-Accel-Buffering", "no")
		}
		if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, data); cmp.Or(err, connection.Flush()) != nil {
			cancel()
		}
	})
	if started {
		return nil
	}
	return err
}

// follow sends a page until the request ends or the page cannot be shown.
func (d *Dashboard) follow(p *page, v *visit, emit func(event string, data []byte)) error {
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
	s, leave := d.joinScreen(key)
	defer leave()
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	tellTime := func() { emit("now", strconv.AppendInt(nil, int64(db.Now()), 10)) }

	var shown []byte
	for changed := true; ; {
		if changed {
			frame, err := s.current(p, *v)
			if err == nil {
				_, err = d.authenticate(v.request)
			}
			if err != nil {
				return err
			}
			if shown == nil {
				tellTime()
			}
			if !bytes.Equal(frame, shown) {
				shown = frame
				emit("page", frame)
			}
		}
		select {
		case <-commits.Wake:
			changed = true
		case <-hinted:
			changed = true
		case <-beat.C:
			changed = false
			tellTime()
		case <-v.request.Context().Done():
			return v.request.Context().Err()
		}
	}
}
