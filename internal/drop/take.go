package drop

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// A batch is one transaction. It is small, so that it holds up no other writer for long.
const (
	filesPerBatch = 20
	bytesPerBatch = 256 << 10
)

type teamKey struct {
	team int64
	key  string
}

// ownWrite is a version that a dropped file has become.
type ownWrite struct {
	change blackboard.Change
	saved  db.Time
}

// takeBatch takes the next few files of one team. It fails only if the database does, and they then come again.
func (f *folder) takeBatch(ctx context.Context) error {
	files := f.readBatch()
	if len(files) == 0 {
		return nil
	}
	err := f.take(ctx, files)
	if err != nil {
		for _, file := range files {
			f.queue.putOff(file.save, retryAfter)
		}
	}
	return err
}

func (f *folder) readBatch() (files []*file) {
	teamFolder := f.teamFolder(f.queue.first().path)
	size := 0
	for range filesPerBatch {
		s := f.queue.first()
		if s == nil || f.teamFolder(s.path) != teamFolder || size >= bytesPerBatch {
			break
		}
		f.queue.removeFirst()
		if f.queue.unsettled[s.path] != nil { // It has been saved again since.
			continue
		}
		file, err := f.read(s)
		switch {
		case err == nil:
			files = append(files, file)
			size += len(file.value)
		case errors.Is(err, errStillSaving):
			f.queue.putOff(s, quietTime)
		case isShortage(err):
			f.queue.putOff(s, retryAfter)
		case !errors.Is(err, fs.ErrNotExist):
			delete(f.listed, s.path)
			f.fallBackOnListing(s.path, err)
		}
	}
	return files
}

func (f *folder) take(ctx context.Context, files []*file) error {
	// Most files that are found at a start have been taken before, so look before taking the lock.
	var t *team.Team
	var unknownTeam error
	teamName := strings.ToValidUTF8(f.teamFolder(files[0].path), "?")
	err := f.store.Read(ctx, func(tx *db.Tx) error {
		files = slices.DeleteFunc(slices.Clone(files), func(file *file) bool { return f.isDealtWith(tx, file) })
		t, unknownTeam = team.Find(tx, team.Token{Kind: wire.KindOperator}, teamName)
		return nil
	})
	if err != nil || len(files) == 0 {
		return err
	}
	if unknownTeam != nil {
		for _, file := range files {
			f.refusals.add(newRefusal(file, addressee{team: db.NoTeam}, unknownTeam))
		}
		return nil
	}

	for _, file := range files {
		file.overQuota = f.quota.Admit(ctx, t.ID, len(file.name)+len(file.value))
	}
	var refused []refusal
	err = f.store.Write(ctx, t.ID, func(tx *db.Tx) error {
		for _, file := range files {
			told, cause := f.put(tx, t, file)
			if cause == nil {
				f.recordTaken(tx, file)
			} else {
				refused = append(refused, newRefusal(file, addressee{t.ID, told}, cause))
			}
		}
		if t.HasConsequences() {
			task.ApplyConsequences(tx, t)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, file := range files {
		delete(f.refusals.byPath, file.path)
	}
	for _, r := range refused {
		f.refusals.add(r)
	}
	return nil
}

// put writes a file's key, or returns why not and the name of the member to tell.
func (f *folder) put(tx *db.Tx, t *team.Team, file *file) (told string, refusal error) {
	parts := strings.SplitN(file.name, "/", 3)
	if len(parts) < 3 {
		return wire.NameLead, fault.Invalid("Move it to TEAM/MEMBER/KEY.")
	}
	m, err := team.FindCurrent(tx, t.ID, strings.ToValidUTF8(parts[1], "?"))
	if err != nil {
		return wire.NameLead, err
	}
	// A member that can write to its own folder can often make one called user too, and must not write as the user.
	if m.Role == wire.RoleUser {
		return wire.NameLead, fault.Invalid("Only members have a folder. Move it to one.")
	}
	return m.Name, f.putAs(tx, &team.Actor{Member: *m, Team: t}, keyOf(tx, t.ID, parts[2]), file)
}

// keyOf composes accents, which macOS keeps apart in file names though people and models type them composed.
func keyOf(tx *db.Tx, teamID int64, path string) string {
	key := norm.NFC.String(path)
	// A file that has been a key under its own spelling stays that key.
	if key != path && blackboard.CheckKey(path) == nil && blackboard.Version(tx, teamID, path) > 0 {
		return path
	}
	return key
}

func (f *folder) putAs(tx *db.Tx, a *team.Actor, key string, file *file) error {
	if err := a.Refresh(tx); err != nil {
		return err
	}
	if err := a.CheckOpen(); err != nil {
		return err
	}
	f.presence.Seen(a)
	if a.Offline {
		a.ComeBack(tx)
	}
	if err := cmp.Or(file.unfit, a.CheckFree(), blackboard.CheckKey(key), file.overQuota); err != nil {
		return err
	}

	id := teamKey{a.Team.ID, key}
	if f.isOlderThanKey(tx, id, file) || mayBeCopiedBack(tx, file) {
		_, current, err := blackboard.Get(tx, id.team, key, 0)
		if err != nil || current != file.value {
			return fault.Invalid("Its key has been changed since, and the file would undo that. Read the key first.")
		}
		// It has nothing new. Only a save that was seen to happen still wakes those who watch the key.
		if !file.witnessed {
			return nil
		}
	}
	version, err := blackboard.Put(tx, a, blackboard.Write{Key: key, Value: file.value})
	if err != nil {
		return err
	}
	f.written[id] = ownWrite{blackboard.Change{Version: version, At: tx.Now}, db.Time(file.at.UnixMilli())}
	return nil
}

// mayBeCopiedBack reports whether a file has a text that was taken before, and was not saved by itself.
func mayBeCopiedBack(tx *db.Tx, file *file) bool {
	savedByItself := file.witnessed && !file.inBulk
	return !savedByItself && wasTaken(tx, file)
}

func (f *folder) isOlderThanKey(tx *db.Tx, id teamKey, file *file) bool {
	last := blackboard.LastChange(tx, id.team, id.key)
	changedAt := last.At
	// A version that came from a file is as old as that save, however late it was taken.
	if own, found := f.written[id]; found && own.change == last {
		changedAt = own.saved
	}
	return changedAt > db.Time(file.at.UnixMilli())
}
