package web

import (
	"cmp"
	"iter"
	"strings"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
)

const (
	// On a board with more keys, only the folders on the way to the chosen place are open.
	smallBoard       = 150
	entriesPerFolder = 150
	// deepestFolder ends the nesting. Below it the rest of a key is its name.
	deepestFolder = 8
)

// branch is a key, or with Folder set a prefix that ends in "/".
type branch struct {
	Name, Path, Link string
	Current          bool

	Folder     bool
	Children   []*branch // nil while it is closed
	Prev, Next string    // links to the children that are not shown
}

// tree lists keys by folder, in time that depends on what is shown more than on the size of the board.
type tree struct {
	*visit
	tx    *db.Tx
	place string // a key or folder that must be shown
	small bool
}

func (v *visit) readTree(tx *db.Tx, place string) *branch {
	t := tree{visit: v, tx: tx, place: place}
	t.small = blackboard.HasAtMost(tx, v.Team.ID, smallBoard)
	root := &branch{Folder: true}
	t.open(root, 0)
	return root
}

func (t tree) open(folder *branch, depth int) {
	children := t.listFrom(folder.Path, folder.Path, depth)
	if len(children) > entriesPerFolder && strings.HasPrefix(t.place, folder.Path) {
		wanted := childOf(folder.Path, t.place, depth)
		if wanted.Path >= children[entriesPerFolder].Path {
			children = t.listFrom(folder.Path, wanted.Path, depth)
			folder.Prev = t.With("at", t.pageBefore(folder.Path, wanted.Path, depth))
		}
	}
	if len(children) > entriesPerFolder {
		folder.Next = t.With("at", children[entriesPerFolder].Path)
	}
	folder.Children, _ = firstOf(children, entriesPerFolder)
	for _, b := range folder.Children {
		if !b.Folder {
			b.Link = t.OtherKey(b.Path)
			b.Current = b.Path == t.Param("key")
			continue
		}
		b.Link = t.With("at", b.Path)
		if t.small || strings.HasPrefix(t.place, b.Path) {
			t.open(b, depth+1)
		}
	}
}

// listFrom returns one more than a page of a folder's children, from a key on.
func (t tree) listFrom(prefix, from string, depth int) []*branch {
	return list(prefix, depth, entriesPerFolder+1, func(subfolder string, limit int) iter.Seq[string] {
		if subfolder != "" {
			from = db.PrefixEnd(subfolder)
		}
		return blackboard.KeysFrom(t.tx, t.Team.ID, prefix, from, limit)
	})
}

// pageBefore returns the child of a folder that starts the page which ends just before a key.
func (t tree) pageBefore(prefix, key string, depth int) string {
	backwards := list(prefix, depth, entriesPerFolder, func(subfolder string, limit int) iter.Seq[string] {
		return blackboard.KeysBefore(t.tx, t.Team.ID, prefix, cmp.Or(subfolder, key), limit)
	})
	return backwards[len(backwards)-1].Path
}

// list collects up to limit children of a folder. To leap over what is in a subfolder, it asks for the keys past it.
func list(prefix string, depth, limit int, keysPast func(subfolder string, limit int) iter.Seq[string]) []*branch {
	var children []*branch
	subfolder := ""
	for len(children) < limit {
		keys := keysPast(subfolder, limit-len(children))
		subfolder = ""
		for key := range keys {
			child := childOf(prefix, key, depth)
			children = append(children, child)
			if child.Folder {
				subfolder = child.Path
				break
			}
		}
		if subfolder == "" {
			break
		}
	}
	return children
}

// childOf returns the child of a folder that a key is, or is in.
func childOf(prefix, key string, depth int) *branch {
	rest := key[len(prefix):]
	if name, _, nested := strings.Cut(rest, "/"); nested && depth < deepestFolder {
		return &branch{Name: name + "/", Path: prefix + name + "/", Folder: true}
	}
	if rest == "" { // a key may end in "/"
		rest = key
	}
	return &branch{Name: rest, Path: key}
}
