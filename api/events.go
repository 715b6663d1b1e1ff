package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	eventsPerRead = 500
	// keepAlive is under the minute after which proxies drop a silent connection.
	keepAlive = 30 * time.Second
)

// stream serves server-sent events. It calls read at once and after each commit
// to the team. read appends events to out, and says whether there are more to
// read at once or none will ever come. The first error is returned, for the
// caller to answer with; a later one just ends the stream.
func (s *Service) stream(w http.ResponseWriter, r *http.Request, teamID int64, read func(tx *db.Tx, out *bytes.Buffer) (more, over bool, err error)) error {
	sub := s.hub.Subscribe(teamID, nil)
	defer sub.Close()
	metrics.Streams.Inc()
	defer metrics.Streams.Dec()
	connection, started := http.NewResponseController(w), false
	quietUntil := time.Now()
	_, err := safewait.Loop(r.Context(), 0, sub.Wake, func(bool) (safewait.Reason, time.Time, error) {
		var out bytes.Buffer
		var more, over bool
		err := s.store.Read(context.TODO(), func(tx *db.Tx) (err error) {
			more, over, err = read(tx, &out)
			return err
		})
		switch {
		case started && isOutage(err) && !s.stopping.Load():
			return "", time.Now().Add(outageRetry), nil
		case err != nil:
			return "", time.Time{}, err
		case !started && over && !more && out.Len() == 0:
			w.WriteHeader(http.StatusNoContent) // which tells a client to stop reconnecting
			return safewait.ReasonClosed, time.Time{}, nil
		case !started:
			started = true
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Accel-Buffering", "no")
		}
		if out.Len() == 0 && !time.Now().Before(quietUntil) {
			out.WriteString(":\n\n")
		}
		if out.Len() > 0 {
			// A client that stops reading is dropped, and catches up from its last id.
			if _, err := w.Write(out.Bytes()); cmp.Or(err, connection.Flush()) != nil {
				over, more = true, false
			}
			quietUntil = time.Now().Add(keepAlive)
		}
		if more && !s.stopping.Load() {
			return "", time.Now(), nil
		}
		return safewait.State{Closed: over, Shutdown: s.stopping.Load()}.Reason(), quietUntil, nil
	})
	if started {
		return nil
	}
	return err
}

func (s *Service) serveEvents(w http.ResponseWriter, r *http.Request, caller *Caller) error {
	query := r.URL.Query()
	actor, err := s.watcher(caller, PathValue(r, "team"), query.Get("as"))
	if err != nil {
		return err
	}
	t, since := actor.Team, cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("since"))
	var from int64
	return s.stream(w, r, t.ID, func(tx *db.Tx, out *bytes.Buffer) (more, over bool, err error) {
		if err := actor.Refresh(tx); err != nil {
			return false, false, err
		}
		switch {
		case from != 0:
		case since == "":
			// An id with no data is no event, but is where a client that loses the connection resumes.
			from = actor.Head.Rev
			fmt.Fprintf(out, "id: %s\n\n", actor.Head.Cursor(t.UID))
		default:
			if from, err = watch.Resolve(tx, t.ID, t.UID, actor.Head, since); err != nil {
				return false, false, err
			}
		}
		changes := watch.After(tx, t.ID, from, eventsPerRead)
		if len(changes) > 0 && changes[0].Rev > from+1 {
			return false, false, fault.New(fault.CursorExpired, "The stream has fallen behind the kept history.")
		}
		for _, c := range changes {
			if shown, public := publicChange(c); public {
				fmt.Fprintf(out, "id: %s\ndata: ", c.Cursor(t.UID))
				err = cmp.Or(err, encodeJSON(out, shown))
				out.WriteByte('\n')
			}
		}
		if len(changes) > 0 && !tx.Failed() {
			from = changes[len(changes)-1].Rev
		}
		return from < actor.Head.Rev, t.ClosedAt != 0 || actor.Status == team.Removed, err
	})
}

// watcher is Actor for a stream, which a harness may follow as nobody in particular.
func (s *Service) watcher(caller *Caller, teamName, as string) (*team.Actor, error) {
	if caller.Kind == team.KindHarness {
		as = cmp.Or(as, team.Lead)
	}
	return s.Actor(caller, teamName, as)
}

// serveTeamEvents tells of each team that the token sees being created, closed, paused or resumed.
func (s *Service) serveTeamEvents(w http.ResponseWriter, r *http.Request, caller *Caller) error {
	var known map[int64]string
	return s.stream(w, r, db.TeamList, func(tx *db.Tx, out *bytes.Buffer) (more, over bool, err error) {
		states := map[int64]string{}
		for _, t := range team.List(tx, caller.Token, false, 0, math.MaxInt32) {
			if states[t.ID] = t.State(); known != nil && known[t.ID] != t.State() {
				out.WriteString("data: ")
				err = cmp.Or(err, encodeJSON(out, map[string]string{"team": t.Name, "state": t.State()}))
				out.WriteByte('\n')
			}
		}
		if err = cmp.Or(err, caller.Check(tx)); !tx.Failed() {
			known = states
		}
		return false, false, err
	})
}
