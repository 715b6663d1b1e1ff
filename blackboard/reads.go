package blackboard

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

const (
	// readDelay is how late a read is stored. Until then each call of its member has to check it by itself.
	readDelay = 50 * time.Millisecond
	// mostReaders is how many members' unstored reads are indexed before the index is swept.
	mostReaders = 10_000
)

// Reads remembers which version of which key each member has read, so that it can be told of a change.
// A read is stored a moment later, and so costs its call no commit.
type Reads struct {
	store *db.DB

	mu       sync.Mutex
	unstored map[reader]map[string]Read // by key; the store may have stored some by now
	// current is the revision at which a member was last found to know of every change to its stored reads.
	current map[reader]int64
}

type reader struct{ team, member int64 }

// NewReads returns the reads of a server's members.
func NewReads(store *db.DB) *Reads {
	return &Reads{store: store, unstored: map[reader]map[string]Read{}, current: map[reader]int64{}}
}

// Read is what one member knows of one key.
type Read struct {
	reader
	key     string
	version int64 // that it has read
	told    int64 // the latest version that it knows of, or 0 if it knows that the key is deleted
	at      int64 // in nanoseconds
	rev     int64 // of the log, when that was so
}

// Slot names the row of a member and a key.
func (r Read) Slot() db.Slot { return db.Slot{Table: "reads", ID: r.member, Name: r.key} }

// Statement stores the read, unless another server has stored a later one.
func (r Read) Statement() db.Statement {
	return db.SQL(`INSERT INTO reads (member_id, key, team_id, version, told, at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (member_id, key) DO UPDATE SET version = excluded.version, told = excluded.told, at = excluded.at
		WHERE excluded.at > reads.at`, r.member, r.key, r.team, r.version, r.told, r.at)
}

// trim is the record that keeps only a member's latest reads. Its slot sorts after theirs.
type trim struct{ member int64 }

func (t trim) Slot() db.Slot { return db.Slot{Table: "reads trimmed", ID: t.member} }

func (t trim) Statement() db.Statement {
	return db.SQL(`DELETE FROM reads WHERE member_id = $1
		AND at <= (SELECT at FROM reads WHERE member_id = $1 ORDER BY at DESC LIMIT 1 OFFSET $2)`, t.member, wire.MaxReads)
}

// ReadOf returns the record that a member has read a key as it is at the member's last Refresh.
func ReadOf(a *team.Actor, key string, version int64) Read {
	return ToldOf(a, wire.ChangedKey{Key: key, ReadVersion: version, Version: version})
}

// ToldOf returns the record that a member has been told of a change.
func ToldOf(a *team.Actor, change wire.ChangedKey) Read {
	return Read{
		reader:  reader{a.Team.ID, a.ID},
		key:     change.Key,
		version: change.ReadVersion,
		told:    change.Version,
		at:      time.Now().UnixNano(),
		rev:     a.Head.Rev,
	}
}

// Record remembers a read.
func (r *Reads) Record(read Read) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unstored) >= mostReaders {
		for who := range r.unstored {
			r.waiting(who)
		}
	}
	if r.unstored[read.reader] == nil {
		r.unstored[read.reader] = map[string]Read{}
	}
	r.unstored[read.reader][read.key] = read
	r.store.StoreLater(read, readDelay)
	r.store.StoreLater(trim{read.member}, readDelay)
}

// Unstored returns a member's reads that a snapshot may lack. It must be called before the snapshot begins.
func (r *Reads) Unstored(a *team.Actor) []Read {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.waiting(reader{a.Team.ID, a.ID})
}

// waiting returns a member's records that are yet to be stored, and drops the others from the index.
func (r *Reads) waiting(who reader) []Read {
	var reads []Read
	for key, read := range r.unstored[who] {
		if db.Unstored[Read](r.store, read.Slot()) != read {
			delete(r.unstored[who], key)
			// It is among the stored reads now, and may not have been checked since it was made.
			if r.current[who] > read.rev {
				r.current[who] = read.rev
			}
			continue
		}
		reads = append(reads, read)
	}
	if len(reads) == 0 {
		delete(r.unstored, who)
	}
	return reads
}

// Readers returns which version of a key each of up to limit current members has read, in the order that they joined.
func (r *Reads) Readers(tx *db.Tx, teamID int64, key string, limit int) []wire.Reader {
	versions := db.Map[int64, int64](tx, `SELECT member_id, version FROM reads /* INDEXED BY reads_by_key */
		WHERE team_id = $1 AND key = $2`, teamID, key)
	for member, version := range r.unstoredReaders(teamID, key) {
		versions[member] = max(versions[member], version)
	}
	var readers []wire.Reader
	for _, id := range slices.Sorted(maps.Keys(versions)) {
		if len(readers) == limit {
			break
		}
		m := team.GetMember(tx, id)
		if m != nil && m.Status != wire.MemberRemoved {
			readers = append(readers, wire.Reader{Member: m.Name, Version: versions[id]})
		}
	}
	return readers
}

func (r *Reads) unstoredReaders(teamID int64, key string) map[int64]int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	versions := map[int64]int64{}
	for who, keys := range r.unstored {
		if read, found := keys[key]; found && who.team == teamID {
			versions[who.member] = read.version
		}
	}
	return versions
}
