package web

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// Highlighting a long diff is slow. So the page comes with what is quickly done, and then fetches it all.
const (
	timeToColourPage = 40 * time.Millisecond
	timeToColourPart = 4 * time.Second
)

// changes is the diff of a task's latest round.
type changes struct {
	*visit
	// Part is the URL from which a page fetches the diff. It changes whenever the diff does.
	Part     string
	TaskLink string
	Patch    *patch // nil in an update, which leaves it out
}

// readChanges returns nil if the task has no diff.
func (v *visit) readChanges(tx *db.Tx, t *task.Task, timeToColour time.Duration) *changes {
	text := task.Diff(tx, v.Team.ID, t.ID)
	if text == "" {
		return nil
	}
	c := &changes{visit: v, TaskLink: v.Link("tasks", t.ID)}
	c.Part = withQuery(c.TaskLink+"/diff", url.Values{}, []any{"file", v.Param("file"), "of", team.Hash(text)[:16]})
	if !v.streaming {
		v.afterSnapshot(func() { c.Patch = readPatch(text, int(v.number("file")), time.Now().Add(timeToColour)) })
	}
	return c
}

var diffPart = &page{template: "changes", isPart: true, load: loadChanges}

func loadChanges(v *visit, tx *db.Tx) (any, error) {
	t, err := v.namedTask(tx)
	if err != nil {
		return nil, err
	}
	return v.readChanges(tx, t, timeToColourPart), nil
}

// EarlierRounds returns the rounds but for the one that is shown in full, the latest first.
func (d taskDetails) EarlierRounds() []wire.Round {
	rounds := slices.Clone(d.Rounds)
	slices.Reverse(rounds)
	return slices.DeleteFunc(rounds, func(r wire.Round) bool { return r.Round == d.Round })
}

// LatestRound returns nil if the task has never been submitted.
func (d taskDetails) LatestRound() *wire.Round {
	if len(d.Rounds) == 0 {
		return nil
	}
	return &d.Rounds[len(d.Rounds)-1]
}

var terminalColour = lazy.Regexp(`\x1b\[[0-9;]*m|\r`)

// plainOutput is what a program wrote for a terminal, as text.
func plainOutput(output string) string { return reveal(terminalColour().ReplaceAllString(output, "")) }

// reviewerChoice is an option of a field that chooses who reviews.
type reviewerChoice struct {
	Value, Label string
	Chosen       bool
}

// Reviewers lists those who can review, with one of them chosen.
func (v *visit) Reviewers(chosen string) []reviewerChoice {
	choices := []reviewerChoice{
		{Value: wire.ReviewNone, Label: "Nobody"},
		{Value: wire.NameUser, Label: "You"},
		{Value: wire.NameLead, Label: "The lead"},
	}
	for _, m := range v.Team.Members[1:] {
		choices = append(choices, reviewerChoice{Value: m.Name, Label: m.Name})
	}
	chosen = cmp.Or(chosen, wire.ReviewNone)
	at := slices.IndexFunc(choices, func(c reviewerChoice) bool { return c.Value == chosen })
	if at < 0 {
		return append(choices, reviewerChoice{Value: chosen, Label: chosen, Chosen: true})
	}
	choices[at].Chosen = true
	return choices
}

// round is a round with the names that this person would use.
type round struct {
	*visit
	wire.Round
}

// RoundOf gives a template such a round.
func (v *visit) RoundOf(r wire.Round) round { return round{visit: v, Round: r} }
