package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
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
	Member         *task.Standing
	Spans          []span
	Writes, Steers []mark
}

// span and mark are placed in percent of the lane.
type span struct {
	State    team.Condition
	Title    string
	X, Width string
}

type mark struct {
	X, Title, Link string
	at             db.Time
}

// layers says what is drawn over what. Waiting hides being busy or idle, and is hidden by anything worse.
var layers = map[team.Condition]int{
	team.ConditionStarting: -2,
	team.ConditionIdle:     -2,
	team.ConditionBusy:     -2,
	team.ConditionDone:     -2,
	team.ConditionWaiting:  -1,
}

func (v *visit) readTimeline(tx *db.Tx, members []*task.Standing) *timeline {
	t := &timeline{visit: v, End: cmp.Or(v.Team.ClosedAt, tx.Now)}
	t.Window = t.chooseWindow(tx)
	t.start = t.End.Add(-t.Window.Length)
	waits := team.WaitPeriods(tx, v.Team.ID, t.start, t.End, 5*mostMarks)
	lanes := map[int64]*lane{}
	for _, m := range members {
		periods := team.StatusPeriods(tx, v.Team.ID, m.Member, t.start, mostStatuses)
		periods = append(periods, t.joinWaits(m, waits[m.ID])...)
		slices.SortStableFunc(periods, func(a, b team.Period) int {
			return cmp.Compare(layers[a.Condition], layers[b.Condition])
		})
		l := &lane{Member: m}
		for _, p := range periods {
			l.Spans = append(l.Spans, t.place(p))
		}
		t.Lanes = append(t.Lanes, l)
		lanes[m.ID] = l
	}
	t.markWrites(tx, lanes)
	t.markSteers(tx, lanes)
	return t
}

// chooseWindow takes the URL's, or else the shortest that has the team's recent past in it.
func (t *timeline) chooseWindow(tx *db.Tx) window {
	created := team.CreatedAt(tx, t.Team.ID)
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

func (t *timeline) place(p team.Period) span {
	from := max(p.From, t.start)
	// A period that has not ended reaches far to the right, since the browser slides the lane on.
	s := span{State: p.Condition, Title: sentence(p.Condition), X: t.percent(from.Sub(t.start)), Width: "1000%"}
	if p.Awaited != "" {
		s.Title += " for " + p.Awaited
	}
	if p.To != 0 {
		s.Title += ", " + took(p.To.Sub(p.From))
		s.Width = t.percent(max(0, p.To.Sub(from)))
	}
	return s
}

// joinWaits makes one period of a wait that is renewed after each timeout.
func (t *timeline) joinWaits(m *task.Standing, waits []team.Period) []team.Period {
	slices.SortFunc(waits, func(a, b team.Period) int { return cmp.Compare(a.From, b.From) })
	if w := m.At.Wait; w != nil {
		waits = append(waits, team.Period{Condition: team.ConditionWaiting, From: w.Since, Awaited: w.Awaited})
	}
	var joined []team.Period
	for _, w := range waits {
		last := len(joined) - 1
		switch {
		case last < 0 || !t.continues(joined[last], w):
			joined = append(joined, w)
		case w.To == 0 || w.To > joined[last].To:
			joined[last].To = w.To
		}
	}
	return joined
}

// continues reports whether two waits would look like one.
func (t *timeline) continues(earlier, later team.Period) bool {
	blur := t.Window.Length / grain
	adjoins := later.From.Sub(earlier.To) <= blur
	tooShortToSee := later.From.Sub(earlier.From) <= blur
	return adjoins && (later.Awaited == earlier.Awaited || tooShortToSee)
}

// hasRoom reports whether a mark would not hide under the last. Marks are added newest first.
func (t *timeline) hasRoom(marks []mark, at db.Time) bool {
	return len(marks) == 0 || marks[len(marks)-1].at.Sub(at) > t.Window.Length/grain
}

func (t *timeline) mark(at db.Time, title, link string) mark {
	return mark{X: t.percent(at.Sub(t.start)), Title: title, Link: link, at: at}
}

func (t *timeline) markWrites(tx *db.Tx, lanes map[int64]*lane) {
	changes, cut := watch.KeysSince(tx, t.Team.ID, t.start, mostMarks)
	t.Thinned = t.Thinned || cut
	for _, c := range changes {
		l := lanes[c.Actor]
		if l != nil && t.hasRoom(l.Writes, c.At) {
			title := fmt.Sprintf("Wrote %s, version %d", c.Name, c.Number)
			l.Writes = append(l.Writes, t.mark(c.At, title, t.KeyLink(c.Name)))
		}
	}
}

func (t *timeline) markSteers(tx *db.Tx, lanes map[int64]*lane) {
	steers, cut := team.SteersSince(tx, t.actor, t.start, mostMarks)
	t.Thinned = t.Thinned || cut
	for _, s := range steers {
		l := lanes[s.Recipient]
		if l != nil && t.hasRoom(l.Steers, s.At) {
			title := fmt.Sprintf("Steer %s from %s", s.ID, s.From)
			l.Steers = append(l.Steers, t.mark(s.At, title, t.Link("messages", s.ID)))
		}
	}
}

type history struct {
	Timeline *timeline
	Next     int // how many lanes the next page skips, or 0
	Feed     feed
}

var timelinePage = &page{template: "timeline", tab: "timeline", load: func(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Timeline"
	filter := watch.Lookback{Topic: feedTopics[v.Param("kind")], Before: v.number("before"), Limit: 50}
	members := v.Team.Members
	if name := v.Param("member"); name != "" {
		m, err := team.FindMember(tx, v.Team.ID, name)
		if err != nil {
			return nil, err
		}
		filter.Member = m.ID
	}
	skip := int(min(v.number("skip"), int64(len(members))))
	members, more := firstOf(members[skip:], lanesPerPage)
	h := history{Timeline: v.readTimeline(tx, members), Feed: v.readFeed(tx, filter)}
	if more {
		h.Next = skip + lanesPerPage
	}
	return h, nil
}}
