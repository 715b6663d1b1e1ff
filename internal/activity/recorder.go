package activity

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/secret"
)

const (
	// rest is the least time between two rounds of storing, and so the most that a crash loses.
	rest = 250 * time.Millisecond
	// teamsAtOnce lets the teams of one round share a commit, without filling the queue of writes.
	teamsAtOnce = 8
)

// Recorder gathers reported lines in memory and stores each team's together. A commit for each report would take
// the writer from the team's real work.
type Recorder struct {
	store   *db.DB
	masker  secret.Masker
	storing sync.Mutex // held through a round, which keeps a member's lines in order

	mu      sync.Mutex
	pending map[int64]teamLines // by team
	timer   *time.Timer         // nil unless a round is due
	rested  time.Time           // when the next round may begin
	stopped bool
}

// teamLines are by member.
type teamLines map[int64][]wire.Activity

// NewRecorder returns a recorder with nothing to store.
func NewRecorder(store *db.DB, masker secret.Masker) *Recorder {
	return &Recorder{store: store, masker: masker, pending: map[int64]teamLines{}}
}

// Check refuses a report of too many lines.
func Check(lines []wire.ActivityLine) error {
	if len(lines) > wire.MaxReportLines {
		return fault.New(fault.TooMany, "A report has at most %d lines of activity. Send the rest in another.",
			wire.MaxReportLines)
	}
	return nil
}

// Add takes a member's lines, which are stored a moment later.
func (r *Recorder) Add(teamID, member int64, reported []wire.ActivityLine) {
	now := db.Now()
	var lines []wire.Activity
	for _, line := range reported {
		// The copy lets go of the request, of which a line that was cut would keep all.
		line.Text = strings.Clone(r.masker.Mask(strings.TrimSpace(line.Text), wire.MaxActivityText))
		if line.Text != "" {
			lines = append(lines, wire.Activity{At: now, ActivityLine: line})
		}
	}
	if len(lines) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue(teamID, member, lines)
}

// queue adds lines after those that wait already, and sees to it that a round is due. The caller holds mu.
func (r *Recorder) queue(teamID, member int64, lines []wire.Activity) {
	if r.pending[teamID] == nil {
		r.pending[teamID] = teamLines{}
	}
	waiting := append(r.pending[teamID][member], lines...) //nolint:gocritic // it is put back on the next line
	r.pending[teamID][member] = waiting[max(0, len(waiting)-wire.KeptActivity):]
	if r.timer == nil && !r.stopped {
		r.timer = time.AfterFunc(time.Until(r.rested), r.Flush)
	}
}

// Flush stores the lines that wait. Those that cannot be stored now are tried again.
func (r *Recorder) Flush() {
	r.storing.Lock()
	defer r.storing.Unlock()
	var writes errgroup.Group
	writes.SetLimit(teamsAtOnce)
	for teamID, lines := range r.takePending() {
		writes.Go(func() error {
			err := r.storeTeam(teamID, lines)
			if err != nil {
				r.putBack(teamID, lines)
			}
			return err
		})
	}
	if err := writes.Wait(); err != nil {
		slog.Warn("could not store activity yet", "error", err)
	}
}

// Stop stores what is left. Nothing is stored after it has returned.
func (r *Recorder) Stop() {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	r.Flush()
	r.takePending()
}

func (r *Recorder) takePending() map[int64]teamLines {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
	taken := r.pending
	if len(taken) > 0 {
		r.rested = time.Now().Add(rest)
	}
	r.pending = map[int64]teamLines{}
	return taken
}

func (r *Recorder) storeTeam(teamID int64, members teamLines) error {
	err := r.store.Write(context.Background(), teamID, func(tx *db.Tx) error {
		tx.WakeNobody()
		for member, lines := range members {
			store(tx, teamID, member, lines)
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.store.Hint(teamID)
	return nil
}

// putBack queues lines ahead of those that have come since they were taken.
func (r *Recorder) putBack(teamID int64, members teamLines) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for member, lines := range members {
		later := r.pending[teamID][member]
		delete(r.pending[teamID], member)
		r.queue(teamID, member, append(lines, later...))
	}
}
