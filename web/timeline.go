package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	lanesPerPage = 50
	// mostMarks bounds the writes, the steers and the waits that are read for one picture.
	mostMarks = 2000
	// mostStatuses bounds the changes of status in one lane.
	mostStatuses = 300
	// grain is the part of a lane within which two marks look like one.
	grain = 250
)

// window is a length of time that the timeline can show.
type window struct {
	Name   string
	Length time.Duration
	Ticks  []string
}

var windows = []window{
	{"1m", time.Minute, []string{"60s", "45s", "30s", "15s"}},
	{"5m", 5 * time.Minute, []string{"5m", "4m", "3m", "2m", "1m"}},
	{"15m", 15 * time.Minute, []string{"15m", "10m", "5m"}},
	{"1h", time.Hour, []string{"60m", "45m", "30m", "15m"}},
	{"6h", 6 * time.Hour, []string{"6h", "4h", "2h"}},
	{"24h", 24 * time.Hour, []string{"24h", "18h", "12h", "6h"}},
	{"7d", 7 * 24 * time.Hour, []string{"7d", "6d", "5d", "4d", "3d", "2d", "1d"}},
}

// timeline is drawn as of End. The browser slides it along as time passes.
type timeline struct {
	*visit
	Window     window
	start, End db.Time
	Lanes      []*lane
	// Thinned says that the window has more marks than were read.
	Thinned bool
}

type lane struct {
	Member         *member
	Spans          []span
	Writes, Steers []mark
}

// span and mark are placed in percent of the lane.
type span struct {
	State, Title string
	X, Width     string
}

type mark struct {
	X, Title, Link string
	at             db.Time
}

// period is a span before it is placed. It lasts to now and beyond if to is 0.
type period struct {
	state, about string
	from, to     db.Time
	member       int64
}

func (v *visit) readTimeline(tx *db.Tx, members []*member) *timeline {
	t := &timeline{visit: v, End: cmp.Or(v.Team.ClosedAt, tx.Now)}
	t.Window = t.chooseWindow(tx)
	t.start = t.End.Add(-t.Window.Length)
	waits, lanes := t.readWaits(tx), map[int64]*lane{}
	for _, m := range members {
		l := &lane{Member: m}
		// Waiting hides being busy or idle, and is hidden by anything worse.
		layer := map[string]int{team.Starting: -2, team.Idle: -2, team.Busy: -2, team.Done: -2, team.Waiting: -1}
		periods := slices.Concat(t.readStatuses(tx, m), t.joinWaits(m, waits[m.ID]))
		slices.SortStableFunc(periods, func(a, b period) int { return cmp.Compare(layer[a.state], layer[b.state]) })
		for _, p := range periods {
			l.Spans = append(l.Spans, t.place(p))
		}
		t.Lanes, lanes[m.ID] = append(t.Lanes, l), l
	}
	t.markWrites(tx, lanes)
	t.markSteers(tx, lanes)
	return t
}

// chooseWindow takes the URL's, or else the shortest that has the team's recent past in it.
func (t *timeline) chooseWindow(tx *db.Tx) window {
	created := db.Time(tx.Int(`SELECT created_at FROM teams WHERE id = $1`, t.Team.ID))
	_, active := watch.LastActivity(tx, t.Team.ID)
	wanted := min(t.End.Sub(created), max(15*time.Minute, 2*t.End.Sub(cmp.Or(active, created))))
	at := slices.IndexFunc(windows, func(w window) bool { return w.Name == t.Param("window") })
	if at < 0 {
		at = slices.IndexFunc(windows, func(w window) bool { return w.Length >= wanted })
	}
	if at < 0 {
		at = len(windows) - 1
	}
	return windows[at]
}

// Windows are those to choose from.
func (*timeline) Windows() []window { return windows }

func (t *timeline) percent(length time.Duration) string {
	return fmt.Sprintf("%.2f%%", 100*length.Seconds()/t.Window.Length.Seconds())
}

func (t *timeline) place(p period) span {
	from := max(p.from, t.start)
	s := span{State: p.state, Title: sentence(p.state) + p.about, X: t.percent(from.Sub(t.start)), Width: "1000%"}
	if p.to != 0 {
		s.Title, s.Width = s.Title+", "+took(p.to.Sub(p.from)), t.percent(max(0, p.to.Sub(from)))
	}
	return s
}

func (t *timeline) readStatuses(tx *db.Tx, m *member) (periods []period) {
	var until db.Time
	for p := range db.Each(tx, func(row db.Row) (p period) {
		var offline int
		if row.Scan(&p.from, &p.state, &offline); offline != 0 && p.state != team.Done && p.state != team.Failed && p.state != team.Removed {
			p.state = team.Offline
		}
		return p
	}, `SELECT at, detail, number FROM log /* INDEXED BY log_of_members */
		WHERE team_id = $1 AND member_id = $2 AND substr(type, 1, 3) = 'mem' ORDER BY rev DESC LIMIT $3`, t.Team.ID, m.ID, mostStatuses) {
		if last := len(periods) - 1; last >= 0 && periods[last].state == p.state {
			periods[last].from = p.from
		} else {
			p.to = until
			periods = append(periods, p)
		}
		if until = p.from; until <= t.start {
			break
		}
	}
	if periods == nil { // its last change is older than the kept history
		return []period{{state: cmp.Or(m.Settled(), m.Status)}}
	}
	return periods
}

func (t *timeline) readWaits(tx *db.Tx) map[int64][]period {
	const columns = `SELECT member_id, began_at, ended_at, substr(awaited, 1, 200) FROM waits WHERE team_id = $1 AND kind <> 'tool' AND `
	byMember := map[int64][]period{}
	for p := range db.Each(tx, func(row db.Row) (p period) {
		row.Scan(&p.member, &p.from, &p.to, &p.about)
		return p
	}, columns+`ended_at = 0 UNION ALL SELECT * FROM (`+columns+`ended_at > $2 ORDER BY ended_at DESC LIMIT $3) ended`, t.Team.ID, t.start, 5*mostMarks) {
		// Waits are stored late, so one may have just ended. Presence knows those that have not.
		p.to = cmp.Or(p.to, t.End)
		byMember[p.member] = append(byMember[p.member], p)
	}
	return byMember
}

// joinWaits makes one period of a wait that is renewed after each timeout.
func (t *timeline) joinWaits(m *member, waits []period) (joined []period) {
	slices.SortFunc(waits, func(a, b period) int { return cmp.Compare(a.from, b.from) })
	if w := m.At.Wait; w != nil {
		waits = append(waits, period{from: w.Since, about: w.Awaited})
	}
	for _, w := range waits {
		w.state, w.about = team.Waiting, " for "+w.about
		last := len(joined) - 1
		switch {
		case last < 0 || w.from.Sub(joined[last].to) > t.Window.Length/grain || w.about != joined[last].about && w.from.Sub(joined[last].from) > t.Window.Length/grain:
			joined = append(joined, w)
		case w.to == 0 || w.to > joined[last].to:
			joined[last].to = w.to
		}
	}
	return joined
}

// add takes marks newest first, and drops one that would hide under the last.
func (t *timeline) add(marks *[]mark, at db.Time, describe func() (title, link string)) {
	if last := len(*marks) - 1; last < 0 || (*marks)[last].at.Sub(at) > t.Window.Length/grain {
		title, link := describe()
		*marks = append(*marks, mark{t.percent(at.Sub(t.start)), title, link, at})
	}
}

// eachMark passes on the rows in the window of a query for a time, a member, a name and a number, newest first.
func (t *timeline) eachMark(tx *db.Tx, lanes map[int64]*lane, query string, use func(*lane, watch.Change)) {
	read := 0
	for c := range db.Each(tx, func(row db.Row) (c watch.Change) {
		row.Scan(&c.At, &c.MemberID, &c.Name, &c.Number)
		return c
	}, query, t.Team.ID, mostMarks) {
		if read++; c.At < t.start {
			return
		}
		if l := lanes[c.MemberID]; l != nil {
			use(l, c)
		}
	}
	t.Thinned = t.Thinned || read == mostMarks
}

func (t *timeline) markWrites(tx *db.Tx, lanes map[int64]*lane) {
	t.eachMark(tx, lanes, `SELECT at, actor, name, number FROM log /* INDEXED BY log_of_keys */
		WHERE team_id = $1 AND type IN ('key.written', 'key.deleted') ORDER BY rev DESC LIMIT $2`, func(l *lane, c watch.Change) {
		t.add(&l.Writes, c.At, func() (string, string) {
			return fmt.Sprintf("Wrote %s, version %d", c.Name, c.Number), t.KeyLink(c.Name)
		})
	})
}

func (t *timeline) markSteers(tx *db.Tx, lanes map[int64]*lane) {
	t.eachMark(tx, lanes, `SELECT m.sent_at, CASE WHEN m.mode = 'steer' AND m.sender_id > 0 THEN r.member_id ELSE 0 END, m.sender, m.number
		FROM receipts r /* INDEXED BY receipts_by_message */ CROSS JOIN messages m
		WHERE r.team_id = $1 AND m.team_id = $1 AND m.number = r.message ORDER BY r.message DESC LIMIT $2`, func(l *lane, c watch.Change) {
		id := team.MessageID(c.Number)
		t.add(&l.Steers, c.At, func() (string, string) { return fmt.Sprintf("Steer %s from %s", id, c.Name), t.Link("messages", id) })
	})
}

type history struct {
	Timeline *timeline
	Next     int // how many lanes the next page skips, or 0
	Feed     feed
}

var timelinePage = &page{template: "timeline", tab: "timeline", load: func(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Timeline"
	filter := feedFilter{kind: v.Param("kind"), before: v.number("before")}
	members := v.Team.Members
	if name := v.Param("member"); name != "" {
		m, err := team.FindMember(tx, v.Team.ID, name)
		if err != nil {
			return nil, err
		}
		filter.member = m.ID
	}
	skip := int(min(v.number("skip"), int64(len(members))))
	members, more := firstOf(members[skip:], lanesPerPage)
	h := history{Timeline: v.readTimeline(tx, members), Feed: v.readFeed(tx, filter, 50)}
	if more {
		h.Next = skip + lanesPerPage
	}
	return h, nil
}}
