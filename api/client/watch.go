package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/teamboard/teamboard/safewait"
)

// mostArrivals is more events than the server sends on one connection, so that
// a steer never waits in the socket behind changes that nobody has asked for yet.
const mostArrivals = 512

// Watcher follows the blackboard on one stream. It is for one goroutine; to
// interrupt it from another, cancel its context.
type Watcher struct {
	ctx     context.Context
	cancel  context.CancelFunc
	client  *Client
	prefix  string
	retries backoff

	acks  []string   // not yet known to have reached the server
	news  WaitResult // what has arrived since Next last returned, and the cursor after it
	ended bool       // Next has returned "closed"

	arrivals chan *arrival // nil between connections
	hangUp   context.CancelFunc
}

// Watch begins to follow the changes that others make to keys under prefix, after the cursor since, or from now
// if that is empty. The caller closes the watcher.
//
// It is [Client.Wait] in list_blackboard without a request for each change. The changes come without the list of keys,
// and are not merged: a key that is written twice is there twice.
func (c *Client) Watch(ctx context.Context, prefix, since string) (*Watcher, error) {
	w := &Watcher{client: c, prefix: prefix, retries: backoff{notify: c.OnRetry}, news: WaitResult{Cursor: since}}
	w.ctx, w.cancel = context.WithCancel(ctx)
	err := w.connect()
	if err == nil {
		err = w.add(<-w.arrivals) // the first event has a cursor, which fixes what "now" is
	}
	if err != nil && !errors.Is(err, errStopping) {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Next acks the steers with those ids, waits for changes or a steer, and returns all that has arrived.
// The reason is "condition", "steer" or "closed"; a team's last change is "team.closed". A steer comes again until it is acked.
//
// If the connection breaks or the server restarts, Next reconnects until the watcher's context ends. It skips no change
// and repeats none. Save the result's cursor to resume in a later run. After "closed", the error is [io.EOF].
func (w *Watcher) Next(ack ...string) (WaitResult, error) {
	if len(ack) > 0 {
		w.queueAcks(ack)
	}
	for {
		if err := w.ctx.Err(); err != nil {
			return WaitResult{}, err
		}
		err := w.receive()
		if w.news.Reason != "" {
			return w.takeNews(), nil
		}
		if err == nil {
			continue
		}
		if !transient(err) {
			return WaitResult{}, err
		}
		if err := w.retries.pause(w.ctx, err); err != nil {
			return WaitResult{}, err
		}
	}
}

// Close ends the stream.
func (w *Watcher) Close() {
	w.cancel()
	w.disconnect()
}

// queueAcks ends the connection, since acks go with a request.
func (w *Watcher) queueAcks(ids []string) {
	w.acks = append(w.acks, ids...)
	w.disconnect()
	// One of those steers may have come again meanwhile.
	w.news.Steers = slices.DeleteFunc(w.news.Steers, func(m Message) bool { return slices.Contains(ids, m.ID) })
	if w.news.Reason == safewait.ReasonSteer && len(w.news.Steers) == 0 {
		w.news.Reason = ""
		if len(w.news.Changes) > 0 {
			w.news.Reason = safewait.ReasonCondition
		}
	}
}

func (w *Watcher) takeNews() WaitResult {
	news := w.news
	w.news = WaitResult{Cursor: news.Cursor}
	w.ended = news.Reason == safewait.ReasonClosed
	return news
}

// receive adds all that has arrived to the news. If there is none, it first waits for something to arrive.
func (w *Watcher) receive() error {
	if w.ended {
		return io.EOF
	}
	hasNews := w.news.Reason != ""
	// News goes to the caller before the next connection is made, unless that has acks to carry.
	if w.arrivals == nil && (!hasNews || len(w.acks) > 0) {
		if err := w.connect(); err != nil {
			return err
		}
	}
	var err error
	if !hasNews {
		err = w.add(<-w.arrivals)
	}
	for len(w.arrivals) > 0 {
		err = w.add(<-w.arrivals)
	}
	return err
}

// add takes in one arrival. It returns an error if the connection has ended badly.
func (w *Watcher) add(a *arrival) error {
	if a.last {
		w.hangUp()
		w.arrivals = nil
	}
	if a.err != nil {
		return a.err
	}
	w.news.Cursor = a.Cursor
	w.news.Changes = append(w.news.Changes, a.Changes...)
	if a.Reason == safewait.ReasonClosed && a.MoreChanges {
		a.Reason = safewait.ReasonCondition // the rest of the changes come first
	}
	reason := finalReason(parked{WaitResult: a.WaitResult}, false)
	if reason != "" {
		w.news.Steers = append(w.news.Steers, a.Steers...)
	}
	if reason == safewait.ReasonSteer || reason == safewait.ReasonClosed || w.news.Reason == "" {
		w.news.Reason = reason
	}
	if a.Reason == safewait.ReasonShutdown {
		return errStopping
	}
	w.retries.reset()
	return nil
}

func (w *Watcher) connect() error {
	// The server answers within longestPark, so a connection that lasts longer is dead.
	ctx, hangUp := context.WithTimeout(w.ctx, longestPark+answerSlack)
	args := fields{"prefix": w.prefix, "since": w.news.Cursor, "ack": w.acks, "timeout": longestPark.Seconds()}
	resp, err := w.client.open(ctx, "/v1/watch", args, "text/event-stream")
	if err != nil {
		hangUp()
		return overdue(w.ctx, err)
	}
	w.acks = nil
	w.hangUp = hangUp
	w.arrivals = make(chan *arrival, mostArrivals)
	go readArrivals(w.ctx, resp, w.arrivals)
	return nil
}

// disconnect keeps what has arrived, since a notice among it would not come again.
func (w *Watcher) disconnect() {
	for w.arrivals != nil {
		w.hangUp()
		_ = w.add(<-w.arrivals) // the next connection will tell if anything is wrong
	}
}

// arrival is an event of a watch, in the form of an answer, or the error that has ended its connection.
type arrival struct {
	WaitResult
	MoreChanges bool `json:"more_changes"`
	last        bool
	err         error
}

// readArrivals passes on a connection's events as soon as they come, until the last.
func readArrivals(ctx context.Context, resp *http.Response, arrivals chan<- *arrival) {
	defer resp.Body.Close()
	lines := bufio.NewReader(resp.Body)
	for {
		a := &arrival{}
		e, err := readEvent(lines)
		if err != nil {
			a.err = overdue(ctx, lost(resp.Request, err))
		} else {
			a.err = a.decode(e)
		}
		if a.last {
			_, _ = io.Copy(io.Discard, lines) // which frees the connection for the next request
		}
		a.last = a.last || a.err != nil
		last := a.last
		arrivals <- a
		if last {
			return
		}
	}
}

func (a *arrival) decode(e event) error {
	if e.name == "answer" {
		a.last = true
		return decode(e.data, a)
	}
	a.Cursor = e.id
	if len(e.data) == 0 {
		a.Reason = safewait.ReasonTimeout // no news, and only a cursor
		return nil
	}
	a.Changes = make([]Change, 1)
	return decode(e.data, &a.Changes[0])
}
