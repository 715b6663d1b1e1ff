package web

import (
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
	children := t.list(folder.Path, folder.Path, depth)
	if len(children) > entriesPerFolder && strings.HasPrefix(t.place, folder.Path) {
		if wanted := childOf(folder.Path, t.place, depth); wanted.Path >= children[entriesPerFolder].Path {
			children, folder.Prev = t.list(folder.Path, wanted.Path, depth), t.With("at", children[0].Path)
		}
	}
	var more bool
	if folder.Children, more = firstOf(children, entriesPerFolder); more {
		folder.Next = t.With("at", children[entriesPerFolder].Path)
	}
	for _, b := range folder.Children {
		if !b.Folder {
			b.Link, b.Current = t.With("key", b.Path, "version", "", "view", "", "edit", "", "before", ""), b.Path == t.Param("key")
		} else if b.Link = t.With("at", b.Path); t.small || strings.HasPrefix(t.place, b.Path) {
			t.open(b, depth+1)
		}
	}
}

// list returns one more than a page of a folder's children, from a key on. It leaps over what is in subfolders.
func (t tree) list(prefix, from string, depth int) (children []*branch) {
	for leapt := true; leapt && len(children) <= entriesPerFolder; {
		leapt = false
		for key := range blackboard.KeysFrom(t.tx, t.Team.ID, prefix, from, entriesPerFolder+1-len(children)) {
			child := childOf(prefix, key, depth)
			if children = append(children, child); child.Folder {
				from, leapt = db.PrefixEnd(child.Path), true
				break
			}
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
