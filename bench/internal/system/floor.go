package system

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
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

func (f *floor) Space(_ context.Context, _ string, agents int) (Space, error) {
	if agents > 2 {
		return crowdedFloor{f}, nil
	}
	return f, nil
}

func (f *floor) Writer(context.Context, int) (Writer, error) { return f, nil }
func (f *floor) Values(context.Context) ([]string, error)    { return nil, errors.ErrUnsupported }

func (f *floor) Put(ctx context.Context, _, value string) error {
	answer, err := f.ask(ctx, f.client, http.MethodPost, "/", value)
	if err == nil {
		f.answers <- answer
	}
	return err
}

func (f *floor) ask(ctx context.Context, client *http.Client, method, path, body string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, f.url+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return string(answer), err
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

// crowdedFloor is the least that many watchers by request can cost: each is answered from memory with the bare value.
type crowdedFloor struct{ *floor }

func (f crowdedFloor) Writer(context.Context, int) (Writer, error) { return f, nil }

func (f crowdedFloor) Put(ctx context.Context, _, value string) error {
	_, err := f.ask(ctx, f.client, http.MethodPost, "/", value)
	return err
}

func (f crowdedFloor) Watcher(context.Context, int) (Watcher, error) {
	client := f.connection()
	return func(ctx context.Context) ([]string, error) {
		value, err := f.ask(ctx, client, http.MethodGet, "/next", "")
		return []string{value}, err
	}, nil
}

func (f crowdedFloor) Parked(ctx context.Context, watchers int) error {
	return awaitParked(ctx, watchers, func() (int, error) {
		count, err := f.ask(ctx, f.client, http.MethodGet, "/parked", "")
		if err != nil {
			return 0, err
		}
		return strconv.Atoi(count)
	})
}
