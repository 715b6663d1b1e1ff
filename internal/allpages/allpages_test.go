package allpages

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

var errNoSuchPage = errors.New("no such page")

// keyPages answers with pages by their names. The first page's name is "".
type keyPages map[string]*wire.KeyList

func (p keyPages) list(_ context.Context, args wire.ListBlackboardArgs, _ ...client.Option) (*wire.KeyList, error) {
	if p[args.Page] == nil {
		return nil, errNoSuchPage
	}
	return p[args.Page], nil
}

func keyPage(key, cursor, next string, steers ...wire.MessageID) *wire.KeyList {
	page := &wire.KeyList{Keys: []wire.KeySummary{{Stamp: wire.Stamp{Key: key}}}, NextPage: next}
	page.Cursor = cursor
	for _, id := range steers {
		page.Steers = append(page.Steers, wire.Message{ID: id})
	}
	return page
}

func TestPagesAreJoinedUnderTheFirstCursorWithEachSteerOnce(t *testing.T) {
	pages := keyPages{"": keyPage("a", "c1", "p2", 1), "p2": keyPage("b", "c2", "p3", 1, 2), "p3": keyPage("c", "c3", "", 1)}
	got, err := Keys(t.Context(), pages.list, wire.ListBlackboardArgs{})
	require.NoError(t, err)

	want := keyPage("a", "c1", "", 1, 2)
	want.Keys = append(want.Keys, pages["p2"].Keys[0], pages["p3"].Keys[0])
	require.Equal(t, want, got)
}

func TestAFailedPageGivesNoPartOfTheList(t *testing.T) {
	got, err := Keys(t.Context(), keyPages{"": keyPage("a", "c1", "gone")}.list, wire.ListBlackboardArgs{})
	require.ErrorIs(t, err, errNoSuchPage)
	require.Nil(t, got)
}
