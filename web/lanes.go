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
	// mostMarks bounds the writes and the steers that are read for one picture.
	mostMarks = 2000
	mostWaits = 10_000
	// mostStatuses bounds the changes of status in one lane.
	mostStatuses = 2000
	// Two marks that are closer than 1/grain of a lane's length look like one.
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

// lanes is the picture of what members did, as of End. The browser slides it along as time passes.
type lanes struct {
	*visit
	Window     window
	start, End db.Time
	Lanes      []*lane
	// Thinned says that the window has more in it than was read.
	Thinned bool
	// KeptFrom is when the log begins, if older changes in the window have been pruned.
	KeptFrom db.Time
}

type lane struct {
	Member         *team.Standing
	Spans          []span
	Writes, Steers []mark
}

// span and mark are placed in percent of the lane.
type span struct {
	Condition team.Condition
	Title     string
	X, Width  string
}

type mark struct {
	X, Title, Link string
	at             db.Time
}

func (v *visit) newLanes(tx *db.Tx) *lanes {
	l := &lanes{visit: v, End: cmp.Or(v.Team.ClosedAt, tx.Now)}
	l.Window = l.chooseWindow(tx)
	l.start = l.End.Add(-l.Window.Length)
	if keptFrom := watch.KeptFrom(tx, v.Team.ID); keptFrom > l.start {
		l.KeptFrom = keptFrom
	}
	return l
}

// chooseWindow takes the URL's, or else the shortest that has the team's recent past in it.
func (l *lanes) chooseWindow(tx *db.Tx) window {
	at := slices.IndexFunc(windows, func(w window) bool { return w.Name == l.Param("window") })
	if at >= 0 {
		return windows[at]
	}
	created := l.Team.CreatedAt
	_, active := watch.LastActivity(tx, l.Team.ID)
	quiet := l.End.Sub(cmp.Or(active, created))
	wanted := min(l.End.Sub(created), max(15*time.Minute, 2*quiet))
	at = slices.IndexFunc(windows, func(w window) bool { return w.Length >= wanted })
	if at < 0 {
		at = len(windows) - 1
	}
	return windows[at]
}

// Windows are those to choose from.
func (*lanes) Windows() []window { return windows }

// fill adds a lane for each of the members.
func (l *lanes) fill(tx *db.Tx, members []*team.Standing) {
	waits, cut := team.WaitPeriods(tx, l.Team.ID, l.start, l.End, mostWaits)
	l.Thinned = cut
	pauses := team.PausePeriods(tx, l.Team.Team, l.start)
	byMember := map[int64]*lane{}
	for _, m := range members {
		statuses, cut := team.StatusPeriods(tx, l.Team.ID, m.Member, l.start, mostStatuses)
		l.Thinned = l.Thinned || cut
		periods := slices.Concat(l.coarsen(statuses), l.joinWaits(m, waits[m.ID]), pauses)
		// What is drawn later covers the rest.
		slices.SortStableFunc(periods, func(a, b team.Period) int { return a.Condition.Rank() - b.Condition.Rank() })
		one := &lane{Member: m}
		for _, p := range periods {
			one.Spans = append(one.Spans, l.place(p))
		}
		l.Lanes = append(l.Lanes, one)
		byMember[m.ID] = one
	}
	l.markWrites(tx, byMember)
	l.markSteers(tx, byMember)
}

func (l *lanes) place(p team.Period) span {
	from := max(p.From, l.start)
	s := span{Condition: p.Condition, Title: sentence(p.Condition), X: percent(from.Sub(l.start), l.Window.Length)}
	if p.Condition == team.ConditionWaiting {
		s.Title += " for " + p.Reason
	} else if p.Reason != "" {
		s.Title += ": " + p.Reason
	}
	if p.To == 0 {
		s.Width = "1000%" // far to the right, since the browser slides the lane on
		return s
	}
	s.Title += ", " + took(p.To.Sub(p.From))
	s.Width = percent(max(0, p.To.Sub(from)), l.Window.Length)
	return s
}

// coarsen joins neighbouring busy and idle periods that are each too short to see, and shows them as the longer one.
// So a member that changes between busy and idle all day does not fill the page with bars.
func (l *lanes) coarsen(newestFirst []team.Period) []team.Period {
	isSpeck := func(p team.Period) bool {
		isRoutine := p.Condition == team.ConditionBusy || p.Condition == team.ConditionIdle
		return isRoutine && p.To != 0 && p.To.Sub(p.From) < l.Window.Length/grain
	}
	var kept []team.Period
	for _, p := range newestFirst {
		if len(kept) == 0 || !isSpeck(p) || !isSpeck(kept[len(kept)-1]) {
			kept = append(kept, p)
			continue
		}
		later := &kept[len(kept)-1]
		if p.To-p.From > later.To-later.From {
			later.Condition = p.Condition
		}
		later.From = p.From
	}
	return kept
}

// joinWaits makes one period of a wait that is renewed after each timeout.
func (l *lanes) joinWaits(m *team.Standing, waits []team.Period) []team.Period {
	slices.SortFunc(waits, func(a, b team.Period) int { return cmp.Compare(a.From, b.From) })
	if w := m.At.Wait; w != nil {
		waits = append(waits, team.Period{Condition: team.ConditionWaiting, From: w.Since, Reason: w.Awaited})
	}
	var joined []team.Period
	for _, w := range waits {
		last := len(joined) - 1
		switch {
		case last < 0 || !l.continues(joined[last], w):
			joined = append(joined, w)
		case w.To == 0 || w.To > joined[last].To:
			joined[last].To = w.To
		}
	}
	return joined
}

// continues reports whether two waits would look like one.
func (l *lanes) continues(earlier, later team.Period) bool {
	blur := l.Window.Length / grain
	adjoins := later.From.Sub(earlier.To) <= blur
	tooShortToSee := later.From.Sub(earlier.From) <= blur
	return adjoins && (later.Reason == earlier.Reason || tooShortToSee)
}

// hasRoom reports whether a mark would not hide under the last. Marks are added newest first.
func (l *lanes) hasRoom(marks []mark, at db.Time) bool {
	return len(marks) == 0 || marks[len(marks)-1].at.Sub(at) > l.Window.Length/grain
}

func (l *lanes) mark(at db.Time, title, link string) mark {
	return mark{X: percent(at.Sub(l.start), l.Window.Length), Title: title, Link: link, at: at}
}

func (l *lanes) markWrites(tx *db.Tx, byMember map[int64]*lane) {
	changes, cut := watch.KeysSince(tx, l.Team.ID, l.start, mostMarks)
	l.Thinned = l.Thinned || cut
	for _, c := range changes {
		one := byMember[c.Actor]
		if one == nil || !l.hasRoom(one.Writes, c.At) {
			continue
		}
		title := fmt.Sprintf("Wrote %s, version %d", c.Name, c.Number)
		if c.Type == "key.deleted" {
			title = "Deleted " + c.Name
		}
		one.Writes = append(one.Writes, l.mark(c.At, title, l.KeyLink(c.Name, "version", c.Number)))
	}
}

func (l *lanes) markSteers(tx *db.Tx, byMember map[int64]*lane) {
	steers, cut := team.SteersSince(tx, l.actor, l.start, mostMarks)
	l.Thinned = l.Thinned || cut
	for _, s := range steers {
		one := byMember[s.Recipient]
		if one != nil && l.hasRoom(one.Steers, s.At) {
			title := fmt.Sprintf("Steer %s from %s", s.ID, l.Person(s.From))
			one.Steers = append(one.Steers, l.mark(s.At, title, l.Link("messages", s.ID)))
		}
	}
}
