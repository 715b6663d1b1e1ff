package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
)

const (
	mostNodes = 150
	mostEdges = 600

	// In pixels.
	nodeWidth, nodeHeight = 196, 62
	columnGap, rowGap     = 46, 20
)

// graph is tasks in columns, each to the right of those that block it.
type graph struct {
	*visit
	Nodes         []*node
	Edges         []edge
	Width, Height int
	Focus         task.ID
	Cut           bool // there is more than was drawn
}

type node struct {
	ID                     task.ID
	Subject, Status, Owner string
	Stale                  bool
	X, Y                   int

	blockers    []*node
	column, row int
	placed      bool
}

type edge struct {
	Path string
	Open bool // the blocker still holds the task up
}

type dependency struct{ task, blocker task.ID }

// readGraph draws the dependencies of one task, or with no focus of all, those of open tasks first.
func (v *visit) readGraph(tx *db.Tx, focus task.ID) *graph {
	g := &graph{visit: v, Focus: focus}
	var dependencies []dependency
	dependencies, g.Cut = firstOf(db.All(tx, func(row db.Row) (d dependency) {
		row.Scan(&d.task, &d.blocker)
		return d
	}, `SELECT b.task, b.blocker FROM blockers b JOIN tasks t ON t.team_id = b.team_id AND t.number = b.task
		WHERE b.team_id = $1 AND (b.task = $2 OR b.blocker = $2 OR $3)
		ORDER BY t.status IN ('pending', 'in_progress') DESC, b.task, b.blocker LIMIT $4`, v.Team.ID, focus, focus == 0, mostEdges+1), mostEdges)
	nodes := map[task.ID]*node{}
	find := func(id task.ID) *node {
		if nodes[id] == nil {
			n := &node{ID: id}
			tx.Row(`SELECT substr(subject, 1, 200), status, coalesce((SELECT name FROM members WHERE id = owner_id), ''),
				EXISTS (SELECT 1 FROM inputs WHERE team_id = $1 AND task = $2 AND stale) FROM tasks WHERE team_id = $1 AND number = $2`, v.Team.ID, id).
				Scan(&n.Subject, &n.Status, &n.Owner, &n.Stale)
			nodes[id] = n
		}
		return nodes[id]
	}
	for _, d := range dependencies {
		if len(nodes) >= mostNodes && (nodes[d.task] == nil || nodes[d.blocker] == nil) {
			g.Cut = true
			continue
		}
		n := find(d.task)
		n.blockers = append(n.blockers, find(d.blocker))
	}
	g.Nodes = slices.SortedFunc(maps.Values(nodes), func(a, b *node) int { return cmp.Compare(a.ID, b.ID) })
	g.layOut()
	return g
}

func (g *graph) layOut() {
	columns := map[int][]*node{}
	for _, n := range g.Nodes {
		columns[n.findColumn()] = append(columns[n.findColumn()], n)
	}
	for column := range len(columns) {
		slices.SortStableFunc(columns[column], func(a, b *node) int { return cmp.Compare(a.wantedRow(), b.wantedRow()) })
		free := 0
		for _, n := range columns[column] {
			n.row = max(free, int(n.wantedRow()))
			free = n.row + 1
			n.X, n.Y = column*(nodeWidth+columnGap), rowGap/2+n.row*(nodeHeight+rowGap)
			g.Width, g.Height = max(g.Width, n.X+nodeWidth), max(g.Height, n.Y+nodeHeight+rowGap)
		}
	}
	for _, n := range g.Nodes {
		for _, blocker := range n.blockers {
			g.Edges = append(g.Edges, edge{route(blocker, n), blocker.Status != task.Completed && blocker.Status != task.Cancelled})
		}
	}
}

func (n *node) findColumn() int {
	if !n.placed {
		n.placed = true
		for _, blocker := range n.blockers {
			n.column = max(n.column, blocker.findColumn()+1)
		}
	}
	return n.column
}

// wantedRow is level with the node's blockers, which keeps edges short.
func (n *node) wantedRow() float64 {
	sum := 0
	for _, blocker := range n.blockers {
		sum += blocker.row
	}
	return float64(sum) / float64(max(1, len(n.blockers)))
}

// route leads an edge that skips columns along the gap between two rows, so that it passes behind no node.
func route(from, to *node) string {
	x, y, endY := from.X+nodeWidth, from.Y+nodeHeight/2, to.Y+nodeHeight/2
	bend := func(x, y, toY int) string {
		return fmt.Sprintf("C%d %d %d %d %d %d", x+columnGap/2, y, x+columnGap/2-8, toY, x+columnGap-8, toY)
	}
	path := fmt.Sprintf("M%d %d", x, y)
	if to.column > from.column+1 {
		gap := max(from.Y, to.Y) - rowGap/2
		path += bend(x, y, gap) + fmt.Sprintf("H%d", to.X-columnGap)
		x, y = to.X-columnGap, gap
	}
	return path + bend(x, y, endY) + "h6"
}

// NodeWidth and NodeHeight are for the template.
func (*graph) NodeWidth() int  { return nodeWidth }
func (*graph) NodeHeight() int { return nodeHeight }
