package system

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/teamboard/teamboard/bench/internal/proc"
)

// redisStreams keeps a space's values in a hash and its changes in a stream:
// unlike PUBLISH, that loses nothing while a watcher is away.
type redisStreams struct {
	*base
	address string
	admin   *redis.Client
}

func startRedis(ctx context.Context, b *base) (System, error) {
	program, err := b.opts.Programs.redis()
	if err != nil {
		return nil, err
	}
	address, err := proc.FreeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	cmd := daemon(program, "--bind", host, "--port", port, "--dir", b.dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--maxclients", "12000")
	if err := b.launch(ctx, cmd, listening(address)); err != nil {
		return nil, err
	}
	r := &redisStreams{base: b, address: address}
	r.admin, err = r.connect(ctx)
	return r, err
}

func (r *redisStreams) Space(_ context.Context, name string, _ int) (Space, error) {
	return &redisSpace{redis: r, hash: name, stream: name + ":log"}, nil
}

func (r *redisStreams) connect(ctx context.Context) (*redis.Client, error) {
	c := redis.NewClient(&redis.Options{Addr: r.address, MaxRetries: -1})
	r.onStop(func() { _ = c.Close() })
	return c, c.Ping(ctx).Err()
}

type redisSpace struct {
	redis        *redisStreams
	hash, stream string
}

type redisWriter struct {
	client *redis.Client
	space  *redisSpace
}

func (s *redisSpace) Writer(ctx context.Context, _ int) (Writer, error) {
	c, err := s.redis.connect(ctx)
	return redisWriter{c, s}, err
}

func (w redisWriter) Put(ctx context.Context, key, value string) error {
	_, err := w.client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.HSet(ctx, w.space.hash, key, value)
		tx.XAdd(ctx, &redis.XAddArgs{Stream: w.space.stream, Values: []string{key, value}})
		return nil
	})
	return err
}

func (s *redisSpace) Watcher(ctx context.Context, _ int) (Watcher, error) {
	c, err := s.redis.connect(ctx)
	if err != nil {
		return nil, err
	}
	latest, err := c.XRevRangeN(ctx, s.stream, "+", "-", 1).Result()
	cursor := "0"
	if len(latest) > 0 {
		cursor = latest[0].ID
	}
	return func(ctx context.Context) ([]string, error) {
		streams, err := c.XRead(ctx, &redis.XReadArgs{Streams: []string{s.stream, cursor}}).Result()
		if err != nil {
			return nil, err
		}
		var values []string
		for _, entry := range streams[0].Messages {
			cursor = entry.ID
			for _, value := range entry.Values {
				values = append(values, fmt.Sprint(value))
			}
		}
		return values, nil
	}, err
}

// Parked counts the watchers of all spaces, which is all that Redis tells.
func (s *redisSpace) Parked(ctx context.Context, watchers int) error {
	return awaitParked(ctx, watchers, func() (int, error) {
		info, err := s.redis.admin.InfoMap(ctx, "clients").Result()
		if err != nil {
			return 0, err
		}
		return strconv.Atoi(info["Clients"]["blocked_clients"])
	})
}

func (s *redisSpace) Values(ctx context.Context) ([]string, error) {
	return s.redis.admin.HVals(ctx, s.hash).Result()
}
