package db

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// A notification is words: its sender, then team ids. The sender is a node's
// number, or one of these.
const (
	channel     = "teamboard"
	noteOutside = "outside" // from the writable views' triggers
	noteAll     = "all"
	noteSignal  = "signal" // then its name, instead of teams

	teamsPerNote = 300 // a payload is under 8,000 bytes
	// sweepEvery bounds how long a server that died between commit and notify goes unnoticed.
	sweepEvery     = 5 * time.Second
	reconnectAfter = 200 * time.Millisecond
	// A notification costs nearly as much as a write, so commits gather between
	// two: the more teams the last one had, the longer.
	restPerTeam = time.Millisecond
	longestRest = 5 * time.Millisecond
)

// teamSet gathers teams for a goroutine that handles them in batches.
type teamSet struct {
	ready chan struct{}
	mu    sync.Mutex
	teams map[int64]bool
}

func (n *teamSet) add(teams ...int64) {
	n.mu.Lock()
	if n.teams == nil {
		n.teams = map[int64]bool{}
	}
	for _, team := range teams {
		n.teams[team] = true
	}
	n.mu.Unlock()
	select {
	case n.ready <- struct{}{}:
	default:
	}
}

func (n *teamSet) take() []int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	teams := slices.Sorted(maps.Keys(n.teams))
	clear(n.teams)
	return teams
}

func (p *postgres) follow(ctx context.Context, running *sync.WaitGroup) error {
	outside := &settler{postgres: p, ctx: ctx, again: map[int64]bool{}}
	conn, err := p.listen(ctx, outside)
	if err != nil {
		return fmt.Errorf("cannot LISTEN on PostgreSQL: %w", err)
	}
	running.Go(func() { p.unannounced.serve(ctx, p.notify) })
	running.Go(func() {
		for {
			err := p.relay(ctx, conn, outside)
			_ = conn.Close(ctx)
			if ctx.Err() == nil {
				slog.Warn("lost the connection that listens to PostgreSQL", "error", err)
			}
			for ; err != nil; conn, err = p.listen(ctx, outside) {
				p.db.events.Disconnected()
				select {
				case <-ctx.Done():
					return
				case <-time.After(reconnectAfter):
				}
			}
			slog.Info("listening to PostgreSQL again")
		}
	})
	return nil
}

// serve hands the gathered teams to handle until it succeeds, and a last time when ctx ends.
func (n *teamSet) serve(ctx context.Context, handle func(teams []int64) error) {
	for ctx.Err() == nil {
		select {
		case <-n.ready:
		case <-ctx.Done():
		}
		teams := n.take()
		rest := min(time.Duration(len(teams))*restPerTeam, longestRest)
		if handle(teams) != nil {
			n.add(teams...)
			rest = reconnectAfter
		}
		time.Sleep(rest)
	}
}

func (p *postgres) tellOthers(ids []int64) { p.unannounced.add(ids...) }

// notify tells the other servers. NOTIFY takes a global lock at commit, so it comes after ours.
func (p *postgres) notify(teams []int64) error {
	ctx, cancel := context.WithTimeout(context.Background(), statementPatience)
	defer cancel()
	for batch := range slices.Chunk(teams, teamsPerNote) {
		note := strconv.AppendInt(nil, p.db.Node, 10)
		for _, team := range batch {
			note = strconv.AppendInt(append(note, ' '), team, 10)
		}
		_, err := p.pool.ExecContext(ctx, `SELECT pg_notify($1, $2)`, channel, string(note))
		if err != nil {
			return err
		}
	}
	return nil
}

// listen opens the connection that notifications come on. The lock that it
// holds ends with it, which is how the others know that this server runs.
func (p *postgres) listen(ctx context.Context, outside *settler) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, statementPatience)
	defer cancel()
	config := p.session.Copy()
	config.RuntimeParams["application_name"] += " listener"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	_, err = conn.Exec(ctx, fmt.Sprintf("LISTEN %s; SELECT pg_advisory_lock_shared(%d, %d)", channel, lockNode, p.db.Node))
	var teams []int64
	if err == nil {
		teams, err = selectInts(ctx, conn, `SELECT team_id FROM outside`)
	}
	if err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	// If the last listener died in silence, so did the idle connections, and each would cost a call its patience.
	p.pool.SetMaxIdleConns(0)
	p.pool.SetMaxIdleConns(p.poolSize)
	p.db.events.Connected()
	p.db.events.Missed()
	for _, team := range teams {
		outside.add(team)
	}
	return conn, nil
}

// relay passes on notifications until the connection fails. The sweep's query
// also finds a connection that has died silently.
func (p *postgres) relay(ctx context.Context, conn *pgx.Conn, outside *settler) error {
	for {
		period, cancel := context.WithTimeout(ctx, sweepEvery)
		for period.Err() == nil {
			note, err := conn.WaitForNotification(period)
			if err == nil {
				p.hear(note.Payload, outside)
			} else if period.Err() == nil {
				cancel()
				return err
			}
		}
		cancel()
		if err := p.sweep(ctx, conn); err != nil {
			return err
		}
	}
}

func (p *postgres) hear(note string, outside *settler) {
	sender, teams, _ := strings.Cut(note, " ")
	if sender == noteSignal {
		p.db.hearSignal(teams)
		return
	}
	for word := range strings.FieldsSeq(teams) {
		switch team, _ := strconv.ParseInt(word, 10, 64); sender {
		case strconv.FormatInt(p.db.Node, 10):
		case noteOutside:
			outside.add(team)
		default:
			p.db.events.Changed(team)
		}
	}
	if sender == noteAll {
		p.db.events.Missed()
	}
}

func (p *postgres) sweep(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, statementPatience)
	defer cancel()
	nodes, err := selectInts(ctx, conn, `SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = $1
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) ORDER BY 1`, lockNode)
	if err == nil {
		p.db.running.Go(func() { p.db.events.Swept(nodes) })
	}
	return err
}

func selectInts(ctx context.Context, conn *pgx.Conn, query string, args ...any) ([]int64, error) {
	rows, err := conn.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}
