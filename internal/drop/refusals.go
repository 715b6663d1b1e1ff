package drop

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

const (
	// longestGathering is how long a refusal waits for saves that are still under way.
	longestGathering = 2 * time.Second
	// A notice names a few causes, and a few files for each.
	causesInNotice  = 5
	namesInNotice   = 3
	recordsPerWrite = 200
)

// addressee is who is told of a refusal. A file in no team's folder has none, and is only logged.
type addressee struct {
	team   int64
	member string
}

// refusal is a file that was not taken.
type refusal struct {
	path, name  string
	to          addressee
	cause       string
	fingerprint fingerprint
}

// refusals gather, so that a thousand files make one notice. They are recorded
// only with that notice, so after a crash they are refused and told anew.
type refusals struct {
	byPath map[string]refusal
	since  time.Time
}

func newRefusal(file *file, to addressee, cause error) refusal {
	return refusal{path: file.path, name: file.name, to: to, cause: cause.Error(), fingerprint: file.fingerprint(refusedPath)}
}

func (all *refusals) add(r refusal) {
	if len(all.byPath) == 0 {
		all.since = time.Now()
	}
	all.byPath[r.path] = r
}

func (f *folder) refusalsAreDue() bool {
	if len(f.refusals.byPath) == 0 || f.queue.hasReady() {
		return false
	}
	return !f.queue.hasUnsettled() || time.Since(f.refusals.since) > longestGathering
}

// tellRefusals sends each member one notice.
func (f *folder) tellRefusals(ctx context.Context) error {
	grouped := map[addressee][]refusal{}
	for _, r := range f.refusals.byPath {
		grouped[r.to] = append(grouped[r.to], r)
	}
	for to, refused := range grouped {
		slices.SortFunc(refused, func(a, b refusal) int { return cmp.Compare(a.name, b.name) })
		if err := f.tell(ctx, to, refused); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) tell(ctx context.Context, to addressee, refused []refusal) error {
	forget := func() {
		for _, r := range refused {
			delete(f.refusals.byPath, r.path)
		}
	}
	if to.team == db.NoTeam {
		// They are not recorded, so that the next start takes them if the team has been created.
		slog.Warn("a dropped file is in no team's folder: save it as drop/TEAM/MEMBER/KEY",
			"path", refused[0].path, "files", len(refused))
		forget()
		return nil
	}
	unsent := summary(refused)
	for some := range slices.Chunk(refused, recordsPerWrite) {
		err := f.store.Write(ctx, to.team, func(tx *db.Tx) error {
			if unsent != "" {
				sendNotice(tx, to, unsent)
			}
			for _, r := range some {
				f.record(tx, r.fingerprint)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if unsent != "" {
			slog.Info("refused a dropped file", "path", refused[0].path, "files", len(refused))
			forget()
			unsent = ""
		}
	}
	return nil
}

func sendNotice(tx *db.Tx, to addressee, body string) {
	t := team.Get(tx, to.team)
	if t == nil || t.ClosedAt != 0 {
		return
	}
	member, _ := team.FindMember(tx, t.ID, to.member) // Tell sends nothing to one that has gone.
	team.Tell(tx, t, member, wire.Message{Mode: wire.ModeSteer, Type: "drop", Body: body})
}

func summary(refused []refusal) string {
	if len(refused) == 1 {
		const one = "The file %s in the drop folder was not taken. %s Then save it again."
		return fmt.Sprintf(one, prose.Name(refused[0].name), refused[0].cause)
	}
	var causes []string
	names := map[string][]string{}
	for _, r := range refused {
		if names[r.cause] == nil {
			causes = append(causes, r.cause)
		}
		names[r.cause] = append(names[r.cause], prose.Name(r.name))
	}
	lines := []string{fmt.Sprintf("%d files in the drop folder were not taken. Mend each, then save it again.", len(refused))}
	for _, cause := range causes[:min(len(causes), causesInNotice)] {
		lines = append(lines, fmt.Sprintf("- %s: %s", prose.List(names[cause], namesInNotice), cause))
	}
	if len(causes) > causesInNotice {
		lines = append(lines, "- The rest have other causes.")
	}
	return strings.Join(lines, "\n")
}
