// Package allpages reads a list from the server to its end, for the commands and the runner.
//
// Each function takes the client's method for a tool, and returns the first page with the items and the steers of
// all pages. The other fields stay the first page's, so that a watch from its cursor sees what changed while the
// rest was read.
package allpages

import (
	"context"
	"slices"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// Method calls a tool that takes A and returns R, as the methods of [client.Client] do.
type Method[A, R any] = func(context.Context, A, ...client.Option) (R, error)

// Keys reads all of list_blackboard.
func Keys(
	ctx context.Context, list Method[wire.ListBlackboardArgs, *wire.KeyList], args wire.ListBlackboardArgs,
) (*wire.KeyList, error) {
	parts := func(page *wire.KeyList) (*[]wire.KeySummary, *string) { return &page.Keys, &page.NextPage }
	return join(ctx, list, &args, &args.Paging, parts)
}

// Messages reads all of read_messages.
func Messages(
	ctx context.Context, list Method[wire.ReadMessagesArgs, *wire.MessageList], args wire.ReadMessagesArgs,
) (*wire.MessageList, error) {
	parts := func(page *wire.MessageList) (*[]wire.Message, *string) { return &page.Messages, &page.NextPage }
	return join(ctx, list, &args, &args.Paging, parts)
}

// Tasks reads all of task_list.
func Tasks(
	ctx context.Context, list Method[wire.TaskListArgs, *wire.TaskList], args wire.TaskListArgs,
) (*wire.TaskList, error) {
	parts := func(page *wire.TaskList) (*[]wire.Task, *string) { return &page.Tasks, &page.NextPage }
	return join(ctx, list, &args, &args.Paging, parts)
}

// Status reads team_status with all of the team's members.
func Status(ctx context.Context, list Method[wire.TeamStatusArgs, *wire.TeamStatus]) (*wire.TeamStatus, error) {
	var args wire.TeamStatusArgs
	parts := func(page *wire.TeamStatus) (*[]wire.Member, *string) { return &page.Members, &page.NextPage }
	return join(ctx, list, &args, &args.Paging, parts)
}

// Teams reads all of team_list.
func Teams(ctx context.Context, list Method[wire.TeamListArgs, *wire.TeamList]) (*wire.TeamList, error) {
	var args wire.TeamListArgs
	parts := func(page *wire.TeamList) (*[]wire.TeamEntry, *string) { return &page.Teams, &page.NextPage }
	return join(ctx, list, &args, &args.Paging, parts)
}

// Tokens reads all of token_list.
func Tokens(ctx context.Context, list Method[wire.TokenListArgs, *wire.TokenList]) (*wire.TokenList, error) {
	var args wire.TokenListArgs
	parts := func(page *wire.TokenList) (*[]wire.TokenInfo, *string) { return &page.Tokens, &page.NextPage }
	return join(ctx, list, &args, &args.Paging, parts)
}

// join adds each further page to the first. paging points into args, and parts into a page.
func join[A any, R wire.Result, Item any](
	ctx context.Context, list Method[A, R], args *A, paging *wire.Paging, parts func(R) (items *[]Item, next *string),
) (R, error) {
	var none R
	paging.Limit = wire.MaxLimit
	whole, err := list(ctx, *args)
	if err != nil {
		return none, err
	}
	items, next := parts(whole)
	if *items == nil {
		*items = []Item{} // so that it is written as [] and not as null
	}
	for *next != "" {
		paging.Page = *next
		page, err := list(ctx, *args)
		if err != nil {
			return none, err
		}
		more, after := parts(page)
		*items = append(*items, *more...)
		*next = *after
		addNewSteers(whole.Common(), page.Common().Steers)
	}
	return whole, nil
}

// addNewSteers is needed because a steer comes with every page, but a notice with only one.
func addNewSteers(whole *wire.Envelope, steers []wire.Message) {
	for _, steer := range steers {
		isSame := func(other wire.Message) bool { return other.ID == steer.ID }
		if !slices.ContainsFunc(whole.Steers, isSame) {
			whole.Steers = append(whole.Steers, steer)
		}
	}
}
