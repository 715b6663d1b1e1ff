package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/team"
)

// shownConditions are in the order of a bar's parts.
var shownConditions = []team.Condition{
	team.ConditionBusy, team.ConditionWaiting, team.ConditionBlocked, team.ConditionPaused, team.ConditionIdle,
	team.ConditionStarting, team.ConditionDone, team.ConditionOffline, team.ConditionFailed,
}

// timeUse is where each member's time went.
type timeUse struct {
	Rows  []timeRow
	Pager pager
	// Thinned says that there were more changes than were read, so the earliest are missing.
	Thinned bool
}

type timeRow struct {
	Member *team.Standing
	Spans  []span
	Usage  wire.Usage
}

// failure is a time that a member failed.
type failure struct {
	team.Period
	Member   string
	CameBack bool
}

func (v *visit) readTimeUse(tx *db.Tx, from, to db.Time) (timeUse, []failure) {
	waits, cut := team.WaitPeriods(tx, v.Team.ID, from, to, 5*mostWaits)
	pauses := team.PausePeriods(tx, v.Team.Team, from)
	used := usage.OfMembers(tx, v.Team.ID)
	use := timeUse{Thinned: cut}
	var failures []failure
	for _, m := range v.membersSince(tx, from) {
		statuses, cut := team.StatusPeriods(tx, v.Team.ID, m.Member, from, mostStatuses)
		use.Thinned = use.Thinned || cut
		failures = append(failures, failuresIn(statuses, m.Name, from)...)
		slices.SortFunc(failures, func(a, b failure) int { return cmp.Compare(b.From, a.From) })
		failures, _ = firstOf(failures, mostRecapped+1)
		spent := team.TimeSpent(slices.Concat(statuses, waits[m.ID], pauses), from, to)
		use.Rows = append(use.Rows, timeRow{Member: m, Spans: barOf(spent, to.Sub(from)), Usage: used[m.ID]})
	}
	use.Rows, use.Pager = pageOf(v, use.Rows, membersPerPage)
	return use, failures
}

// failuresIn finds those since a moment among a member's periods, which are newest first.
func failuresIn(periods []team.Period, member string, since db.Time) (failures []failure) {
	cameBack := false
	for _, p := range periods {
		if p.Condition == team.ConditionFailed && p.From >= since {
			failures = append(failures, failure{Period: p, Member: member, CameBack: cameBack})
		}
		cameBack = cameBack || p.Condition.Rank() < team.ConditionOffline.Rank()
	}
	return failures
}

// barOf sets the lengths of time side by side. It leaves out those that are too short to see.
func barOf(spent map[team.Condition]time.Duration, whole time.Duration) []span {
	var spans []span
	var filled time.Duration
	for _, condition := range shownConditions {
		length := spent[condition]
		if length <= whole/grain {
			continue
		}
		spans = append(spans, span{
			Condition: condition,
			Title:     string(condition) + " " + took(length),
			X:         percent(filled, whole),
			Width:     percent(length, whole),
		})
		filled += length
	}
	return spans
}
