// Package quota bounds what one team may store.
//
// Counting in each write would slow every write. So a team's size is measured now and
// then, and in between it is estimated from the size of what this server has let through.
package quota

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

const (
	// Default is the quota in bytes, unless the operator says otherwise.
	Default = 4 << 30

	// upkeepQuotas is how many quotas a team may reach by what it needs to wind down, such as finishing its tasks.
	upkeepQuotas = 2
	// A team is measured anew once this part of its quota has been let through. Other servers write to it too.
	measureEvery = 16
	// A full team is measured anew no sooner than this, to find what pruning has freed.
	shortestRest = time.Second
	// mostTeams bounds what is remembered. A team that is forgotten is measured at its next write.
	mostTeams = 100_000
)

// Keeper keeps every team within one quota.
type Keeper struct {
	store *db.DB
	limit int64

	mu       sync.Mutex
	accounts map[int64]*account
}

// account is what is known of one team's size.
type account struct {
	mu         sync.Mutex
	measured   int64
	unmeasured atomic.Int64 // let through since
	restUntil  time.Time    // zero until it has been measured
}

// New returns a keeper. A limit of zero is [Default], and a negative one is none.
func New(store *db.DB, limit int64) *Keeper {
	return &Keeper{store: store, limit: cmp.Or(limit, Default), accounts: map[int64]*account{}}
}

// Admit counts a write of this many bytes against a team, or returns the refusal for it.
func (k *Keeper) Admit(ctx context.Context, team int64, bytes int) error {
	return k.admit(ctx, team, bytes, k.limit)
}

// AdmitUpkeep is Admit for a write that a full team must still be able to make.
func (k *Keeper) AdmitUpkeep(ctx context.Context, team int64, bytes int) error {
	return k.admit(ctx, team, bytes, min(k.limit, math.MaxInt64/upkeepQuotas)*upkeepQuotas)
}

// Count adds what a write has stored beside the bytes that it was admitted with. It does not block.
func (k *Keeper) Count(team int64, bytes int) { k.accountOf(team).unmeasured.Add(int64(bytes)) }

func (k *Keeper) admit(ctx context.Context, team int64, bytes int, limit int64) error {
	if k.limit < 0 {
		return nil
	}
	// A write adds a row or two, and a line in the log.
	size := int64(bytes) + 3*bytesPerRow
	a := k.accountOf(team)
	a.mu.Lock()
	defer a.mu.Unlock()
	if k.needsMeasuring(a, limit-size) {
		k.measure(ctx, team, a)
	}
	if a.estimate()+size > limit {
		const full = "This would take the team past its quota of %s, so nothing changed. Replaced and deleted values " +
			"count until the history drops them. Say so with set_status: the operator can raise --team-quota."
		return fault.New(fault.TooLarge, full, humanize.IBytes(uint64(k.limit))).With("limit", k.limit)
	}
	a.unmeasured.Add(size)
	return nil
}

func (k *Keeper) accountOf(team int64) *account {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.accounts) >= mostTeams {
		clear(k.accounts)
	}
	if k.accounts[team] == nil {
		k.accounts[team] = &account{}
	}
	return k.accounts[team]
}

func (a *account) estimate() int64 { return a.measured + a.unmeasured.Load() }

// needsMeasuring is given the most that the team may have for the write to fit.
func (k *Keeper) needsMeasuring(a *account, most int64) bool {
	unmeasured := a.unmeasured.Load()
	if a.restUntil.IsZero() || unmeasured > k.limit/measureEvery {
		return true
	}
	// The estimate is high, so nothing is refused on it alone.
	seemsFull := a.estimate() > most
	isOnlyEstimated := unmeasured > 0 && a.measured <= most
	return seemsFull && (isOnlyEstimated || time.Now().After(a.restUntil))
}

// measure goes by the estimate if it fails. The write that follows then meets the same trouble, or deserves none.
func (k *Keeper) measure(ctx context.Context, team int64, a *account) {
	began := time.Now()
	// A caller that hangs up must not leave the team unmeasured.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), measurePatience)
	defer cancel()
	size, err := sizeOf(db.ForTeam(ctx, team), k.store, team)
	if err != nil {
		slog.Warn("could not measure a team, so its quota goes by an estimate", "team", team, "error", err)
		size = a.estimate()
	}
	a.measured = size
	a.unmeasured.Store(0)
	a.restUntil = time.Now().Add(max(shortestRest, 10*time.Since(began)))
}
