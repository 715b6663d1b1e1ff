package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	usualRecap = 12 * time.Hour
	// mostRecapped is how many things of one kind a recap lists.
	mostRecapped = 30
)

// recap is what has happened in a team since a moment.
type recap struct {
	Since db.Time
	// KeptFrom is when the log begins, if changes after Since have been pruned.
	KeptFrom db.Time

	Completed, Failed          endedTasks
	FailedMembers              []failure
	Setbacks, Verdicts         []pastRound
	MoreFailures, MoreVerdicts bool
	Answers                    []answer
	MoreAnswers                bool
	Keys                       []changedKey
	MoreKeys                   bool
	Time                       timeUse
}

type endedTasks struct {
	*visit
	Status wire.TaskStatus
	Tasks  []taskCard
	Total  int
}

type pastRound struct {
	*visit
	task.PastRound
	Result string
}

type answer struct {
	Question, Reply *team.Message
}

// changedKey is a key that has gone from the version From to that of its latest change.
type changedKey struct {
	Latest *watch.Change
	From   int64
}

var recapPage = &page{template: "recap", tab: "recap", load: loadRecap}

func loadRecap(v *visit, tx *db.Tx) (any, error) {
	v.Title = "While you were away"
	end := cmp.Or(v.Team.ClosedAt, tx.Now)
	r := recap{Since: v.recapStart(end)}
	if keptFrom := watch.KeptFrom(tx, v.Team.ID); keptFrom > r.Since {
		r.KeptFrom = keptFrom
	}
	r.Completed = v.readEnded(tx, wire.TaskCompleted, r.Since)
	r.Failed = v.readEnded(tx, wire.TaskFailed, r.Since)
	r.Answers, r.MoreAnswers = v.readAnswers(tx, r.Since)
	setbacks, moreSetbacks := firstOf(task.SetbacksSince(tx, v.Team.ID, r.Since, mostRecapped+1), mostRecapped)
	for _, one := range setbacks {
		r.Setbacks = append(r.Setbacks, pastRound{visit: v, PastRound: one, Result: string(one.Outcome)})
	}
	verdicts, moreVerdicts := firstOf(task.VerdictsSince(tx, v.Team.ID, r.Since, mostRecapped+1), mostRecapped)
	for _, one := range verdicts {
		r.Verdicts = append(r.Verdicts, pastRound{visit: v, PastRound: one, Result: string(one.Verdict) + "ed"})
	}
	r.MoreVerdicts = moreVerdicts
	r.Keys, r.MoreKeys = v.readChangedKeys(tx, r.Since)
	r.Time, r.FailedMembers = v.readTimeUse(tx, r.Since, end)
	r.FailedMembers, r.MoreFailures = firstOf(r.FailedMembers, mostRecapped)
	r.MoreFailures = r.MoreFailures || moreSetbacks
	return r, nil
}

// recapStart is the URL's since, a moment, or its last, a length of time. It is never before the team was made.
func (v *visit) recapStart(end db.Time) db.Time {
	length, err := time.ParseDuration(v.Param("last"))
	if err != nil {
		length = usualRecap
	}
	since := cmp.Or(db.Time(v.number("since")), end.Add(-length))
	return max(min(since, end), v.Team.CreatedAt)
}

func (v *visit) readEnded(tx *db.Tx, status wire.TaskStatus, since db.Time) endedTasks {
	ids, total := task.ReachedSince(tx, v.Team.ID, status, since, mostRecapped)
	return endedTasks{visit: v, Status: status, Tasks: v.cards(tx, v.getTasks(tx, ids)), Total: total}
}

func (v *visit) readAnswers(tx *db.Tx, since db.Time) (answers []answer, more bool) {
	ids, more := firstOf(team.AnswersSince(tx, v.Team.ID, since, mostRecapped+1), mostRecapped)
	for _, id := range ids {
		reply, err := team.GetMessage(tx, v.actor, id)
		if err != nil {
			continue // it is not for this person to see
		}
		question, err := team.GetMessage(tx, v.actor, reply.ReplyTo)
		if err == nil {
			answers = append(answers, answer{Question: question, Reply: reply})
		}
	}
	return answers, more
}

func (v *visit) readChangedKeys(tx *db.Tx, since db.Time) (keys []changedKey, more bool) {
	changes, cut := watch.KeysSince(tx, v.Team.ID, since, 10*mostMarks)
	for _, c := range changes {
		at := slices.IndexFunc(keys, func(k changedKey) bool { return k.Latest.Name == c.Name })
		if at < 0 && len(keys) == mostRecapped {
			cut = true
			continue
		}
		if at < 0 {
			at = len(keys)
			keys = append(keys, changedKey{Latest: c})
		}
		keys[at].From = c.Number - 1
		if c.Type == "key.deleted" {
			keys[at].From = c.Number // deleting makes no version
		}
	}
	return keys, cut
}
