package api

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const defaultReservation = 30 * time.Minute

type reserveArguments struct {
	Paths []string `json:"paths" required:"true" doc:"Relative to the project. A folder covers what is under it."`
	TTL   *float64 `json:"ttl" doc:"Seconds (default 1800). Reserving again renews."`
	Note  string   `json:"note"`
	watchArguments
}

type pathsReserved struct {
	Paths     []string `json:"paths"`
	ExpiresAt db.Time  `json:"expires_at,omitempty"`
}

func (r pathsReserved) write(p *page) {
	if len(r.Paths) == 0 {
		p.line("Nothing was reserved.")
		return
	}
	p.line("Reserved until %s: %s. Call release_paths when you are done.", r.ExpiresAt, prose.List(prose.Names(r.Paths), 8))
}

var _ = definePlanned(about{
	name: "reserve_paths", who: participants, effect: writes,
	description: "Reserve files or folders before you edit them, all or none, so that no teammate does. With watch, sleep until they are free.",
}, func(c *call, a reserveArguments) (p plan[pathsReserved], err error) {
	ttl := defaultReservation
	paths, err := task.CleanPaths(a.Paths)
	if err := cmp.Or(err, team.SetDuration(&ttl, "ttl", a.TTL)); err != nil {
		return p, err
	}
	if len(paths) == 0 {
		return p, fault.Invalid("paths is empty. Name the files or folders to reserve.")
	}
	if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "*") }) {
		c.decoder.Warnings = append(c.decoder.Warnings, "A path is taken literally: * matches only itself. Reserve the folder instead.")
	}
	w := &wait{
		awaited: "the path " + prose.List(prose.Names(paths), 3),
		wants:   func(change *watch.Change) bool { return change.Topic() == watch.Path || change.Topic() == watch.Team },
	}
	w.met = func(tx *db.Tx) (bool, error) {
		taken := task.Conflicts(tx, c.actor, paths)
		if len(taken) > 0 && c.actor.Team.PausedAt == 0 {
			w.again = taken[0].ExpiresAt
		}
		return len(taken) == 0, nil
	}
	return plan[pathsReserved]{a.when(w), func(tx *db.Tx) (pathsReserved, error) {
		if !c.acts() {
			return pathsReserved{Paths: []string{}}, nil
		}
		expires, err := task.Reserve(tx, c.actor, paths, ttl, a.Note)
		return pathsReserved{paths, expires}, err
	}}, nil
})

type releaseArguments struct {
	Paths []string `json:"paths" doc:"Default: all of yours."`
}

type pathsReleased struct {
	Paths []string `json:"paths"`
}

func (r pathsReleased) write(p *page) { p.line("Released %s.", prose.Count(len(r.Paths), "path")) }

var _ = define(about{
	name: "release_paths", who: participants, effect: writes,
	description: "Free paths that you reserved.",
}, func(c *call, tx *db.Tx, a releaseArguments) (r pathsReleased, err error) {
	var paths []string
	if a.Paths != nil {
		if paths, err = task.CleanPaths(a.Paths); err != nil {
			return r, err
		}
	}
	r.Paths = task.Release(tx, c.actor, paths)
	for _, path := range paths {
		if !slices.ContainsFunc(r.Paths, func(freed string) bool { return task.Covers(path, freed) }) {
			c.warn("You had not reserved %s; a folder is released whole.", prose.Name(path))
		}
	}
	return r, nil
})
