package drop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// largestFile is the largest value in UTF-16, with its byte order mark.
const largestFile = 2*wire.MaxValue + 2

// file is one save of a file.
type file struct {
	path      string
	info      fs.FileInfo
	witnessed bool
}

// take makes a file its key, or tells why not. It fails only if the database does.
func (f *folder) take(file *file) error {
	name := filepath.ToSlash(strings.TrimPrefix(file.path, f.root+string(filepath.Separator)))
	parts := strings.SplitN(name, "/", 3)
	value, unfit := f.read(name, file.info)
	if errors.Is(unfit, fs.ErrNotExist) {
		return nil
	}
	version := fingerprint{team.Hash(name), f.identity, team.Hash(fmt.Sprint(value, unfit)), file.info.ModTime().UnixNano()}
	if unfit != nil {
		// Remembered apart, or a file that was unreadable for a while would afterwards pass for a new one.
		version.path = team.Hash(name + "\x00unfit")
	}
	var known bool
	var t *team.Team
	err := f.store.Read(context.TODO(), func(tx *db.Tx) (err error) {
		if known = version.isKnown(tx, file.witnessed); !known {
			t, err = team.Find(tx, team.Token{Kind: wire.KindOperator}, strings.ToValidUTF8(parts[0], "?"))
		}
		return err
	})
	if fault.Is(err, fault.NotFound) {
		slog.Warn("a dropped file is in no team's folder: save it as drop/TEAM/MEMBER/KEY", "path", file.path)
		return nil
	} else if err != nil || known {
		return err
	}
	return f.store.Write(context.TODO(), t.ID, func(tx *db.Tx) error {
		version.record(tx)
		told, refusal := f.put(tx, t, parts, value, unfit)
		if refusal != nil {
			slog.Info("refused a dropped file", "path", file.path)
		}
		if refusal != nil && t.ClosedAt == 0 {
			team.Tell(tx, t, told, wire.Message{Mode: wire.ModeSteer, Type: "drop",
				Body: fmt.Sprintf("The file %s in the drop folder was not taken. %v Then save it again.", prose.Name(name), refusal)})
		}
		if t.HasConsequences() {
			task.ApplyConsequences(tx, t)
		}
		return nil
	})
}

// put writes the key, or returns why not and whom to tell.
func (f *folder) put(tx *db.Tx, t *team.Team, parts []string, value string, unfit error) (told *team.Member, refusal error) {
	lead, _ := team.FindMember(tx, t.ID, wire.NameLead)
	if len(parts) < 3 {
		return lead, fault.Invalid("Move it to TEAM/MEMBER/KEY.")
	}
	m, err := team.FindCurrent(tx, t.ID, strings.ToValidUTF8(parts[1], "?"))
	if err != nil {
		return lead, err
	}
	// A member that may write to its own folder may well be able to make this one.
	if m.Role == wire.RoleUser {
		return lead, fault.Invalid("Only members have a folder. Move it to one.")
	}
	a := &team.Actor{Member: *m, Team: t}
	if err := cmp.Or(a.Refresh(tx), a.CheckOpen()); err != nil {
		return m, err
	}
	if f.presence.Seen(a); a.Offline {
		a.ComeBack(tx)
	}
	if err := cmp.Or(unfit, a.CheckFree()); err != nil {
		return m, err
	}
	_, err = blackboard.Put(tx, a, blackboard.Write{Key: parts[2], Value: value})
	return m, err
}

// read returns a file's text, or why it has none.
func (f *folder) read(name string, info fs.FileInfo) (string, error) {
	if !info.Mode().IsRegular() {
		return "", fault.Invalid("It is a link or a device. Put a plain file there.")
	}
	opened, err := os.OpenInRoot(f.root, filepath.FromSlash(name))
	if err != nil {
		return "", &fault.Error{Message: "The server cannot read it. Change its permissions.", Cause: err}
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, largestFile+1))
	if len(content) > largestFile {
		return "", fault.Invalid("It is too large: the limit is 1 MiB. Split it.")
	}
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	}
	if err != nil || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return "", fault.Invalid("It is not text in UTF-8, or in UTF-16 with a byte order mark. Convert it to UTF-8.")
	}
	return string(content), nil
}

// fingerprint is what is remembered of a file, so that it is never taken twice and so cannot undo a later write.
type fingerprint struct {
	path, folder, content string
	savedAt               int64
}

// isKnown goes by what this folder had at the path. If it had nothing, the
// folder may have been moved or copied, so what any had counts.
func (v fingerprint) isKnown(tx *db.Tx, witnessed bool) bool {
	var last fingerprint
	if tx.Row(`SELECT content, saved_at FROM dropped_files WHERE path = $1 AND folder = $2`, v.path, v.folder).Scan(&last.content, &last.savedAt) {
		return last.content == v.content && (!witnessed || last.savedAt == v.savedAt)
	}
	return !witnessed && tx.Int(`SELECT 1 FROM dropped_files WHERE path = $1 AND content = $2 LIMIT 1`, v.path, v.content) == 1
}

func (v fingerprint) record(tx *db.Tx) {
	tx.Exec(`INSERT INTO dropped_files (path, folder, content, saved_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (path, folder) DO UPDATE SET content = $3, saved_at = $4`, v.path, v.folder, v.content, v.savedAt)
}
