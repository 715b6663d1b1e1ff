package drop

import (
	"io/fs"
	"maps"
	"slices"
	"time"
)

const (
	// An event is a hint that a save has begun. The file is read once it has been quiet for quietTime.
	quietTime = 50 * time.Millisecond
	// A file that keeps changing, such as a log, is taken as it is after longestSave.
	longestSave = 30 * time.Second
	lookEvery   = 10 * time.Millisecond
	// Saves in one team's folder that are closer than bulkGap are one copy of many files.
	bulkGap = 250 * time.Millisecond
	// fileClockLag is how far a file's time may be behind the moment of its save.
	fileClockLag = 20 * time.Millisecond
)

// save is a file to look at.
type save struct {
	path string
	// witnessed is false for a file that was only found in a listing. That may be a copy of any age.
	witnessed bool
	// inBulk is for a witnessed save that came together with other files or with its folder.
	inBulk bool
	// at is when it was saved: the time of its last event if it was saved by itself, or else the file's own.
	at time.Time

	noticed time.Time
	due     time.Time // when to read it, while it is unsettled
}

func foundSave(path string, info fs.FileInfo) *save {
	now := time.Now()
	s := &save{path: path, at: info.ModTime().Add(fileClockLag), noticed: now}
	if s.at.After(now) {
		s.at = now
	}
	return s
}

func (s *save) isOverdue() bool { return time.Since(s.noticed) >= longestSave }

// activity is the latest file or folder that has appeared or changed in a team's folder.
type activity struct {
	path   string
	at     time.Time
	inBulk bool
}

// queue holds the saves that are yet to be taken.
type queue struct {
	unsettled map[string]*save // may still be under way
	lookAt    time.Time        // when to look for those that have become due
	latest    map[string]activity

	// Both are in the order of saving. What has just been saved goes ahead of a backlog.
	ready, backlog []*save
}

func newQueue() queue { return queue{unsettled: map[string]*save{}, latest: map[string]activity{}} }

func (q *queue) hasUnsettled() bool { return len(q.unsettled) > 0 }

func (q *queue) hasReady() bool { return len(q.ready)+len(q.backlog) > 0 }

// noteActivity records a change in a team's folder, and finds out whether it is one of many.
func (q *queue) noteActivity(teamFolder, path string) {
	now := time.Now()
	previous := q.latest[teamFolder]
	inBulk := now.Sub(previous.at) < bulkGap && (previous.path != path || previous.inBulk)
	q.latest[teamFolder] = activity{path: path, at: now, inBulk: inBulk}
	if first := q.unsettled[previous.path]; first != nil && inBulk {
		first.inBulk = true
	}
}

func (q *queue) addWitnessed(teamFolder, path string) {
	q.noteActivity(teamFolder, path)
	now := time.Now()
	s := q.unsettled[path]
	if s == nil {
		s = &save{path: path, noticed: now}
		q.unsettled[path] = s
	}
	s.witnessed = true
	s.inBulk = s.inBulk || q.latest[teamFolder].inBulk
	s.at = now
	if !s.isOverdue() {
		s.due = now.Add(quietTime)
	}
}

func (q *queue) addFound(found []*save) {
	slices.SortFunc(found, inOrderOfSaving)
	q.backlog = append(q.backlog, found...)
}

// putOff looks at a save again later, unless a newer one of its file is waiting.
func (q *queue) putOff(s *save, delay time.Duration) {
	if q.unsettled[s.path] == nil {
		s.due = time.Now().Add(delay)
		q.unsettled[s.path] = s
	}
}

// promote makes the saves ready that are due.
func (q *queue) promote(now time.Time) {
	if now.Before(q.lookAt) {
		return
	}
	q.lookAt = now.Add(lookEvery)
	maps.DeleteFunc(q.latest, func(_ string, a activity) bool { return now.Sub(a.at) > bulkGap })
	var due []*save
	for path, s := range q.unsettled {
		if now.After(s.due) {
			delete(q.unsettled, path)
			due = append(due, s)
		}
	}
	slices.SortFunc(due, inOrderOfSaving)
	q.ready = append(q.ready, due...)
}

func inOrderOfSaving(a, b *save) int { return a.at.Compare(b.at) }

// first returns the save whose turn it is, or nil.
func (q *queue) first() *save {
	line := *q.line()
	if len(line) == 0 {
		return nil
	}
	return line[0]
}

func (q *queue) removeFirst() {
	line := q.line()
	*line = (*line)[1:]
	if len(*line) == 0 {
		*line = nil // This frees what a long backlog has left.
	}
}

func (q *queue) line() *[]*save {
	if len(q.ready) > 0 {
		return &q.ready
	}
	return &q.backlog
}
