package system

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/teamboard/teamboard/bench/internal/child"
	"github.com/teamboard/teamboard/bench/internal/proc"
)

// floor is the least that a durable wake over HTTP can cost: one SQLite commit
// and one round trip. The answer to the write stands for the wake-up.
type floor struct {
	*base
	streamed
	url     string
	client  *http.Client
	answers chan string
}

func startFloor(ctx context.Context, b *base) (System, error) {
	address, err := proc.FreeAddress()
	if err != nil {
		return nil, err
	}
	argv := child.Argv(child.Floor, address, filepath.Join(b.dir, "floor.db"))
	f := &floor{base: b, url: "http://" + address, client: b.connection(), answers: make(chan string, 1)}
	return f, b.launch(ctx, daemon(argv[0], argv[1:]...), listening(address))
}

func (f *floor) Space(context.Context, string, int) (Space, error) { return f, nil }
func (f *floor) Writer(context.Context, int) (Writer, error)       { return f, nil }
func (f *floor) Values(context.Context) ([]string, error)          { return nil, errors.ErrUnsupported }

func (f *floor) Put(ctx context.Context, _, value string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url, strings.NewReader(value))
	if err != nil {
		return err
	}
	resp, err := f.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	f.answers <- string(answer)
	return err
}

func (f *floor) Watcher(context.Context, int) (Watcher, error) {
	return func(ctx context.Context) ([]string, error) {
		select {
		case answer := <-f.answers:
			return []string{answer}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}, nil
}
