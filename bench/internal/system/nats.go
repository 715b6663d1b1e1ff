package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/teamboard/teamboard/bench/internal/proc"
)

// natsKV is one key-value bucket on file storage, synced at every write.
type natsKV struct {
	*base
	address string
}

const natsBucket = "bench"

func startNATS(ctx context.Context, b *base) (System, error) {
	program, err := b.opts.Programs.nats()
	if err != nil {
		return nil, err
	}
	address, err := proc.FreeAddress()
	if err != nil {
		return nil, err
	}
	file := filepath.Join(b.dir, "nats.conf")
	config := fmt.Appendf(nil, "listen: %q\njetstream { store_dir: %q, sync_interval: always }\n", address, b.dir)
	if err := os.WriteFile(file, config, 0o600); err != nil {
		return nil, err
	}
	if err := b.launch(ctx, daemon(program, "--config", file), listening(address)); err != nil {
		return nil, err
	}
	n := &natsKV{b, address}
	js, err := n.connect()
	if err != nil {
		return nil, err
	}
	_, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: natsBucket, Storage: jetstream.FileStorage})
	return n, err
}

func (n *natsKV) Space(_ context.Context, name string, _ int) (Space, error) {
	return &natsSpace{nats: n, prefix: name + "."}, nil
}

func (n *natsKV) connect() (jetstream.JetStream, error) {
	conn, err := nats.Connect(n.address, nats.NoReconnect())
	if err != nil {
		return nil, err
	}
	n.onStop(conn.Close)
	return jetstream.New(conn)
}

func (n *natsKV) bucket(ctx context.Context) (jetstream.KeyValue, error) {
	js, err := n.connect()
	if err != nil {
		return nil, err
	}
	return js.KeyValue(ctx, natsBucket)
}

type natsSpace struct {
	streamed
	nats   *natsKV
	prefix string
}

type natsWriter struct {
	bucket jetstream.KeyValue
	prefix string
}

func (s *natsSpace) Writer(ctx context.Context, _ int) (Writer, error) {
	bucket, err := s.nats.bucket(ctx)
	return natsWriter{bucket, s.prefix}, err
}

func (w natsWriter) Put(ctx context.Context, key, value string) error {
	_, err := w.bucket.PutString(ctx, w.prefix+key, value)
	return err
}

func (s *natsSpace) watch(ctx context.Context, opts ...jetstream.WatchOpt) (jetstream.KeyWatcher, error) {
	bucket, err := s.nats.bucket(ctx)
	if err != nil {
		return nil, err
	}
	return bucket.Watch(ctx, s.prefix+">", opts...)
}

func (s *natsSpace) Watcher(ctx context.Context, _ int) (Watcher, error) {
	watch, err := s.watch(ctx, jetstream.UpdatesOnly())
	return func(context.Context) ([]string, error) {
		entry := <-watch.Updates()
		if entry == nil {
			return nil, errors.New("NATS closed the watch")
		}
		return []string{string(entry.Value())}, nil
	}, err
}

func (s *natsSpace) Values(ctx context.Context) ([]string, error) {
	watch, err := s.watch(ctx)
	if err != nil {
		return nil, err
	}
	var values []string
	for entry := range watch.Updates() {
		if entry == nil { // marks the end of what was already there
			break
		}
		values = append(values, string(entry.Value()))
	}
	return values, watch.Stop()
}
