package system

import (
	"context"
	"errors"
	"path/filepath"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/teamboard/teamboard/bench/internal/proc"
)

// etcd is one member with its defaults, which sync the log before each answer.
type etcd struct {
	*base
	address string
	shared  *clientv3.Client // if set, every agent's client
}

func startEtcd(ctx context.Context, b *base) (System, error) { return launchEtcd(ctx, b) }

// startEtcdShared is etcd at its best: gRPC carries many requests and events in one packet.
func startEtcdShared(ctx context.Context, b *base) (System, error) {
	e, err := launchEtcd(ctx, b)
	if err != nil {
		return nil, err
	}
	e.shared, err = e.connect(ctx)
	return e, err
}

func launchEtcd(ctx context.Context, b *base) (*etcd, error) {
	program, err := b.opts.Programs.etcd()
	if err != nil {
		return nil, err
	}
	address, err := proc.FreeAddress()
	if err != nil {
		return nil, err
	}
	peer, err := proc.FreeAddress()
	if err != nil {
		return nil, err
	}
	cmd := daemon(program, "--data-dir", filepath.Join(b.dir, "data"), "--log-level", "error",
		"--listen-client-urls", "http://"+address, "--advertise-client-urls", "http://"+address,
		"--listen-peer-urls", "http://"+peer, "--initial-advertise-peer-urls", "http://"+peer,
		"--initial-cluster", "default=http://"+peer)
	return &etcd{base: b, address: address}, b.launch(ctx, cmd, listening(address))
}

func (e *etcd) Space(_ context.Context, name string, _ int) (Space, error) {
	return &etcdSpace{etcd: e, prefix: name + "/"}, nil
}

func (e *etcd) connect(ctx context.Context) (*clientv3.Client, error) {
	if e.shared != nil {
		return e.shared, nil
	}
	c, err := clientv3.New(clientv3.Config{Endpoints: []string{e.address}, Logger: zap.NewNop()})
	if err != nil {
		return nil, err
	}
	e.onStop(func() { _ = c.Close() })
	_, err = c.Get(ctx, "ping")
	return c, err
}

type etcdSpace struct {
	streamed
	etcd   *etcd
	prefix string
}

type etcdWriter struct {
	client *clientv3.Client
	prefix string
}

func (s *etcdSpace) Writer(ctx context.Context, _ int) (Writer, error) {
	c, err := s.etcd.connect(ctx)
	return etcdWriter{c, s.prefix}, err
}

func (w etcdWriter) Put(ctx context.Context, key, value string) error {
	_, err := w.client.Put(ctx, w.prefix+key, value)
	return err
}

func (s *etcdSpace) Watcher(ctx context.Context, _ int) (Watcher, error) {
	c, err := s.etcd.connect(ctx)
	if err != nil {
		return nil, err
	}
	answers := c.Watch(ctx, s.prefix, clientv3.WithPrefix(), clientv3.WithCreatedNotify())
	next := func(context.Context) ([]string, error) {
		answer, open := <-answers
		if !open {
			return nil, errors.New("etcd closed the watch")
		}
		var values []string
		for _, event := range answer.Events {
			values = append(values, string(event.Kv.Value))
		}
		return values, answer.Err()
	}
	_, err = next(ctx) // the first answer says that the watch stands
	return next, err
}

func (s *etcdSpace) Values(ctx context.Context) ([]string, error) {
	c, err := s.etcd.connect(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := c.Get(ctx, s.prefix, clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	var values []string
	for _, kv := range answer.Kvs {
		values = append(values, string(kv.Value))
	}
	return values, nil
}
