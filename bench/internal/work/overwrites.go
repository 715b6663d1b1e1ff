package work

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

const (
	keysPerWriter = 50
	overwriteSize = 256
)

func overwrites(writers int) Benchmark {
	rate := report.Median(fmt.Sprintf("%d writers, overwriting", writers), report.Rate)
	return Benchmark{
		Name:    fmt.Sprint("overwrites-", writers),
		About:   fmt.Sprintf("%d writers each go round 50 keys of their own with values of 256 bytes", writers),
		systems: []string{system.Teamboard, system.Etcd, system.EtcdShared},
		metrics: []report.Metric{rate},
		targets: []report.Target{
			ratio(system.Teamboard, system.EtcdShared, rate, 1, 1.5).Leading("overwrites, 16 and 64 writers"),
		},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			space, err := t.system.Space(ctx, newName(), writers)
			if err != nil {
				return nil, err
			}
			all := make([]*overwriter, writers)
			err = parallel(writers, func(agent int) (err error) {
				all[agent], err = newOverwriter(ctx, space, agent)
				return err
			})
			return func(length time.Duration) error {
				perSecond, err := saturate(writers, pause(length), func(agent int) error { return all[agent].put(ctx) })
				if err != nil {
					return err
				}
				t.add(rate, perSecond)
				return checkLatest(ctx, space, all)
			}, err
		},
	}
}

// overwriter writes its keys in turn.
type overwriter struct {
	writer system.Writer
	agent  int
	writes int
	latest [keysPerWriter]string // each key's value, without its padding
}

// newOverwriter writes each key once, so that every later write replaces a value.
func newOverwriter(ctx context.Context, space system.Space, agent int) (*overwriter, error) {
	writer, err := space.Writer(ctx, agent)
	o := &overwriter{writer: writer, agent: agent}
	for err == nil && o.writes < keysPerWriter {
		err = o.put(ctx)
	}
	return o, err
}

func (o *overwriter) put(ctx context.Context) error {
	key := o.writes % keysPerWriter
	o.writes++
	value := system.NewValue()
	o.latest[key] = value
	padded := value + strings.Repeat("x", overwriteSize-len(value))
	return o.writer.Put(ctx, fmt.Sprintf("agent%d/key%d", o.agent, key), padded)
}

// checkLatest fails unless each key holds what was last written to it.
func checkLatest(ctx context.Context, space system.Space, writers []*overwriter) error {
	stored, err := space.Values(ctx)
	if err != nil {
		return err
	}
	for i, value := range stored {
		stored[i], _, _ = strings.Cut(value, "x")
	}
	var written []string
	for _, o := range writers {
		written = append(written, o.latest[:]...)
	}
	slices.Sort(stored)
	slices.Sort(written)
	if !slices.Equal(stored, written) {
		return fmt.Errorf("the %d stored values are not the %d last written", len(stored), len(written))
	}
	return nil
}
