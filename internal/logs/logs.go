// Package logs makes the server's log, in which nothing that repeats can drown the rest.
package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/metrics"
)

// One message is written at most mostRepeats times in a window.
const (
	mostRepeats = 5
	window      = time.Minute
)

// New returns a logger for a level and a format as a person types them. Call flush before exiting.
func New(out io.Writer, level, format string) (logger *slog.Logger, flush func(), err error) {
	var least slog.Level
	if least.UnmarshalText([]byte(strings.Replace(strings.ToLower(level), "warning", "warn", 1))) != nil {
		return nil, nil, fmt.Errorf("--log-level cannot be %q. Use debug, info, warn or error", level)
	}
	options := &slog.HandlerOptions{Level: least}
	var handler slog.Handler
	switch strings.ToLower(format) {
	case "text":
		handler = slog.NewTextHandler(out, options)
	case "json":
		handler = slog.NewJSONHandler(out, options)
	default:
		return nil, nil, fmt.Errorf("--log-format cannot be %q. Use text or json", format)
	}
	for _, level := range []slog.Level{slog.LevelWarn, slog.LevelError} {
		metrics.LogRecords.WithLabelValues(label(level)) // an alert on its increase needs the zero
	}
	seen := &repeats{of: map[string]*run{}}
	return slog.New(throttle{handler, seen}), seen.flush, nil
}

func label(level slog.Level) string { return strings.ToLower(level.String()) }

// throttle tells records apart by their message, so that must be a constant.
type throttle struct {
	slog.Handler
	seen *repeats
}

func (t throttle) WithAttrs(attrs []slog.Attr) slog.Handler {
	return throttle{t.Handler.WithAttrs(attrs), t.seen}
}

func (t throttle) WithGroup(name string) slog.Handler {
	return throttle{t.Handler.WithGroup(name), t.seen}
}

func (t throttle) Handle(ctx context.Context, record slog.Record) error {
	metrics.LogRecords.WithLabelValues(label(record.Level)).Inc()
	if record.Level < slog.LevelInfo {
		return t.Handler.Handle(ctx, record)
	}
	seen := t.seen.count(t.Handler, record)
	if seen > mostRepeats {
		return nil
	}
	return t.Handler.Handle(ctx, record)
}

type repeats struct {
	mu sync.Mutex
	of map[string]*run
}

// run is one message's records in its current window.
type run struct {
	count  int
	latest slog.Record
	out    slog.Handler
}

// count notes a record, and returns how often its like has come in this window.
func (r *repeats) count(out slog.Handler, record slog.Record) int {
	key := record.Level.String() + record.Message
	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.of[key]
	if current == nil {
		current = &run{}
		r.of[key] = current
		time.AfterFunc(window, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.end(key)
		})
	}
	current.count++
	current.latest = record.Clone()
	current.out = out
	return current.count
}

// end writes the last record that was left out, with the number of them.
func (r *repeats) end(key string) {
	if ended := r.of[key]; ended != nil && ended.count > mostRepeats {
		ended.latest.AddAttrs(slog.Int("repeats", ended.count-mostRepeats))
		_ = ended.out.Handle(context.Background(), ended.latest) // there is nowhere to report it
	}
	delete(r.of, key)
}

func (r *repeats) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.of {
		r.end(key)
	}
}
