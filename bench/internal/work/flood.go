package work

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/bench/internal/ledger"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// flood is a crowd of writers that each write new keys as fast as they can.
type flood struct {
	spaces  []system.Space
	writers []system.Writer
	old     map[string]bool // values that were there before
}

// newFlood makes new spaces, so that each round starts from nothing.
func newFlood(ctx context.Context, sys system.System, spaces, writersEach int) (*flood, error) {
	f := &flood{}
	for range spaces {
		space, err := sys.Space(ctx, newName(), writersEach)
		if err != nil {
			return nil, err
		}
		if err := f.join(ctx, space, writersEach); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func newName() string { return "team" + rand.Text()[:10] }

// join makes writers of the first agents of a space.
func (f *flood) join(ctx context.Context, space system.Space, writers int) error {
	f.spaces = append(f.spaces, space)
	if f.old == nil {
		f.old = map[string]bool{}
	}
	for agent := range writers {
		writer, err := space.Writer(ctx, agent)
		if err != nil {
			return err
		}
		f.writers = append(f.writers, writer)
	}
	old, err := space.Values(ctx)
	for _, value := range old {
		f.old[value] = true
	}
	return err
}

// during writes while meanwhile runs, reads everything back, and returns the
// writes per second.
func (f *flood) during(ctx context.Context, meanwhile func() error) (float64, error) {
	written := ledger.New(1)
	rate, err := saturate(len(f.writers), meanwhile, func(writer int) error {
		value := system.NewValue()
		written.Sending(value)
		return newKey(ctx, f.writers[writer], value)
	})
	if err != nil {
		return 0, err
	}
	for _, space := range f.spaces {
		values, err := space.Values(ctx)
		if err != nil {
			return 0, err
		}
		for _, value := range values {
			if !f.old[value] {
				f.old[value] = true
				written.Saw(0, value)
			}
		}
	}
	_, err = written.Verify()
	return rate, err
}

// saturate has each worker repeat step while meanwhile runs, and returns the
// steps per second.
func saturate(workers int, meanwhile func() error, step func(worker int) error) (float64, error) {
	var (
		all   errgroup.Group
		over  atomic.Bool
		steps atomic.Int64
	)
	start := time.Now()
	for worker := range workers {
		all.Go(func() error {
			for !over.Load() {
				if err := step(worker); err != nil {
					return err
				}
				steps.Add(1)
			}
			return nil
		})
	}
	all.Go(func() error {
		defer over.Store(true)
		return meanwhile()
	})
	err := all.Wait()
	return float64(steps.Load()) / time.Since(start).Seconds(), err
}

func pause(length time.Duration) func() error {
	return func() error {
		time.Sleep(length)
		return nil
	}
}
