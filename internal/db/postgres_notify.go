package db

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/sleep"
)

// A notification is words: its sender, then team ids. The sender is a node's number, or one of these.
const (
	noteOutside = "outside" // from the writable views' triggers
	noteAll     = "all"
	noteSignal  = "signal" // then its name, instead of teams
)

const (
	channel      = "teamboard"
	teamsPerNote = 300 // a payload is under 8,000 bytes
	// A notification costs nearly as much as a write, so commits gather between
	// two: the more teams the last one had, the longer.
	restPerTeam = time.Millisecond
	longestRest = 5 * time.Millisecond
)

func notification(note string) Statement { return SQL(`SELECT pg_notify($1, $2)`, channel, note) }

func (p *postgres) tellOthers(ids []int64) { p.unannounced.add(ids...) }

// keepNotifying tells the other servers of our commits, and does so a last time when ctx ends.
// NOTIFY takes a global lock at commit, so it is no part of the write.
func (p *postgres) keepNotifying(ctx context.Context) {
	for {
		select {
		case <-p.unannounced.filled:
		case <-ctx.Done():
			_ = p.notify(p.unannounced.take(), briefPatience) // If it fails, their sweeps find the commits.
			return
		}
		teams := p.unannounced.take()
		rest := min(time.Duration(len(teams))*restPerTeam, longestRest)
		if err := p.notify(teams, transactionPatience); err != nil {
			p.unannounced.add(teams...)
			rest = reconnectAfter
		}
		sleep.For(ctx, rest)
	}
}

func (p *postgres) notify(teams []int64, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for batch := range slices.Chunk(teams, teamsPerNote) {
		words := []string{strconv.FormatInt(p.db.Node, 10)}
		for _, team := range batch {
			words = append(words, strconv.FormatInt(team, 10))
		}
		if err := p.runTogether(ctx, notification(strings.Join(words, " "))); err != nil {
			return err
		}
	}
	return nil
}

// hear passes on one notification.
func (p *postgres) hear(note string, outside *outsideWriters) {
	sender, rest, _ := strings.Cut(note, " ")
	changed := p.db.events.Changed
	switch sender {
	case strconv.FormatInt(p.db.Node, 10):
		return
	case noteSignal:
		p.db.deliverSignal(rest)
		return
	case noteAll:
		p.db.events.Missed()
		return
	case noteOutside:
		changed = outside.add
	}
	for word := range strings.FieldsSeq(rest) {
		team, _ := strconv.ParseInt(word, 10, 64)
		changed(team)
	}
}
