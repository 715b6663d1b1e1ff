package up

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

// warnings shows what the runner and the server warn of. The rest of what they log is in the progress already.
type warnings struct {
	screen *screen
	member string
	away   *atomic.Int64 // when the server was last said to be away, in Unix seconds
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w warnings) WithGroup(string) slog.Handler { return w }

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		if attr.Key == "member" {
			w.member = attr.Value.String() + ": "
		}
	}
	return w
}

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	// When the server is away, each of the runner's calls says so.
	if record.Message == "waiting for the server" {
		last := time.Unix(w.away.Swap(record.Time.Unix()), 0)
		if record.Time.Sub(last) < time.Minute {
			return nil
		}
		w.member = ""
	}
	text := w.member + record.Message
	for attr := range record.Attrs {
		if attr.Key == "error" {
			text += ": " + attr.Value.String()
		}
	}
	w.screen.warn(text)
	return nil
}
