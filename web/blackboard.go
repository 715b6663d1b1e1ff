package web

import (
	"cmp"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
)

const latestKeys = 15

// browser is the blackboard's page. One side has Tree or Search, and the other Latest, Entry or Editor.
type browser struct {
	Tree   *branch
	Search *search
	Latest []wire.KeySummary
	Entry  *entry
	Editor *editor
}

var blackboardPage = &page{template: "blackboard", tab: "blackboard", prepare: searchWords, load: loadBlackboard}

func loadBlackboard(v *visit, tx *db.Tx) (any, error) {
	key := v.Param("key")
	v.Title = cmp.Or(key, "Blackboard")
	var b browser
	b.Search, _ = v.Data.(*search)
	if b.Search != nil {
		b.Search.addFragments(v, tx)
	} else {
		b.Tree = v.readTree(tx, cmp.Or(v.Param("at"), key))
	}
	var err error
	switch {
	case v.query.Has("edit") && v.Controls():
		b.Editor = v.readEditor(tx, key, v.number("edit"))
	case key != "":
		b.Entry, err = v.readEntry(tx, key)
	default:
		b.Latest = blackboard.Latest(tx, v.Team.ID, latestKeys)
	}
	return b, err
}

// OtherKey returns this URL with another key chosen.
func (v *visit) OtherKey(key string) string {
	return v.With("key", key, "version", "", "view", "", "from", "", "edit", "", "before", "")
}
