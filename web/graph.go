package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
)

const (
	mostNodes = 300
	mostEdges = 1000
	// mostNodesWithPast is the size beyond which dependencies that no longer hold are left out.
	mostNodesWithPast = 100

	// In pixels.
	nodeWidth, nodeHeight = 208, 96
	columnGap, rowGap     = 46, 20
)

// graph is tasks in columns, each to the right of those that block it.
type graph struct {
	*visit
	Nodes         []*node
	Edges         []edge
	Width, Height int
	Focus         wire.TaskID
	LeftOut       int // dependencies
}

type node struct {
	*task.Brief
	X, Y int

	blockers    []*node
	column, row int
	placed      bool
}

type edge struct {
	Path string
	Open bool // the blocker still holds the task up
}

// readGraph draws the dependencies of one task, or with no focus of all. Those that still hold come first.
func (v *visit) readGraph(tx *db.Tx, focus wire.TaskID) *graph {
	dependencies, total := task.Dependencies(tx, v.Team.ID, focus, mostEdges)
	g := &graph{visit: v, Focus: focus, LeftOut: total}
	nodes := map[wire.TaskID]*node{}
	find := func(id wire.TaskID) *node {
		if nodes[id] == nil {
			nodes[id] = &node{Brief: task.GetBrief(tx, v.Team.ID, id)}
		}
		return nodes[id]
	}
	for _, d := range dependencies {
		room := mostNodes
		if !d.Holds {
			room = mostNodesWithPast
		}
		if len(nodes) >= room && (nodes[d.Task] == nil || nodes[d.Blocker] == nil) {
			continue
		}
		n := find(d.Task)
		n.blockers = append(n.blockers, find(d.Blocker))
		g.LeftOut--
	}
	g.Nodes = slices.SortedFunc(maps.Values(nodes), func(a, b *node) int { return cmp.Compare(a.ID, b.ID) })
	g.layOut()
	return g
}

func (g *graph) layOut() {
	columns := map[int][]*node{}
	for _, n := range g.Nodes {
		column := n.findColumn()
		columns[column] = append(columns[column], n)
	}
	for column := range len(columns) {
		nodes := columns[column]
		slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(a.wantedRow(), b.wantedRow()) })
		free := 0
		for _, n := range nodes {
			n.row = max(free, int(n.wantedRow()))
			free = n.row + 1
			n.X = column * (nodeWidth + columnGap)
			n.Y = rowGap/2 + n.row*(nodeHeight+rowGap)
			g.Width = max(g.Width, n.X+nodeWidth)
			g.Height = max(g.Height, n.Y+nodeHeight+rowGap)
		}
	}
	for _, n := range g.Nodes {
		for _, blocker := range n.blockers {
			g.Edges = append(g.Edges, edge{Path: route(blocker, n), Open: blocker.Blocks()})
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
