package text

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

// A member's orders are its instructions, prompts and skills. If they do not all fit, orderStart bytes of each come
// first. That is enough for the longest line of prose.Wrap.
const orderStart = 1500

var roleNames = map[wire.Role]string{wire.RoleLead: "the lead", wire.RoleMember: "a member", wire.RoleUser: "the user"}

var pastSteerRow = paging.Row[wire.Message]{Text: func(m wire.Message) string { return message(m, 500) }}

// Briefing writes the result of briefing.
func Briefing(p *Page, args wire.BriefingArgs, r *wire.Briefing) {
	p.rest = "task_list, team_status and list_blackboard show the rest"
	firstPage := p.position(args.Page) == 0
	head := fmt.Sprintf("You are %s, %s of the team %s, which is %s.\n",
		prose.Name(r.Member), roleNames[r.Role], prose.Name(r.Team), r.State)
	if firstPage {
		head += r.HowToWork + "\n" + StallLines(r.Stall)
	}
	p.room.Take(len(head))
	p.add(head)
	if !firstPage {
		p.longText(orders(r, orderStart), args.Page)
		return
	}

	// The orders get up to half the room, and also what the lists of work leave. So those lists are written first.
	allOrders := orders(r, math.MaxInt)
	forOrders := min(len(allOrders), p.room.Left()/2)
	work := &Page{steers: p.steers, room: p.room.AtMost(p.room.Left() - forOrders)}
	work.briefWork(r)
	if len(allOrders) > p.room.Left() {
		allOrders = orders(r, orderStart)
	}
	p.longText(allOrders, "")
	p.append(work)
}

// append adds another page's body.
func (p *Page) append(other *Page) {
	for _, m := range other.shown {
		p.shown = append(p.shown, shownMessage{m.id, p.body.Len() + m.end})
	}
	p.add(other.body.String())
}

// part is one list of a briefing.
type part struct {
	field string // its name in JSON
	title string
	share int    // it may take 1/share of the room that is left
	rest  string // how to get what is cut
}

func (p *Page) briefWork(r *wire.Briefing) {
	const pastTitle = "Earlier steers, which you have acked and which still stand"
	briefList(p, r, part{"past_steers", pastTitle, 4, `read_messages(show: "all")`}, r.PastSteers, pastSteerRow)

	const earlierTitle = "Messages that you were given before, newest first. Check that each has been dealt with"
	earlier := slices.DeleteFunc(slices.Clone(r.EarlierMessages), func(m wire.Message) bool { return p.steers.Has(m.ID) })
	briefList(p, r, part{"earlier_messages", earlierTitle, 3, `read_messages(show: "unacked")`}, earlier, pastSteerRow)

	if slices.ContainsFunc(r.Messages, func(m wire.Message) bool { return !p.steers.Has(m.ID) }) {
		p.line("New messages:")
	}
	whole := p.messages(r.Messages, p.room.Share(3))
	if !whole || slices.Contains(r.Cut, "messages") {
		p.line("(more: read_messages)")
	}

	tasksTitle := "Open tasks"
	if r.Role == wire.RoleMember {
		tasksTitle = "Your tasks"
	}
	briefList(p, r, part{"tasks", tasksTitle, 2, "task_list"}, r.Tasks, TaskRow)
	const lostTitle = "Tasks that were yours, and that nobody has taken since"
	briefList(p, r, part{"lost_tasks", lostTitle, 2, "task_list"}, r.LostTasks, TaskRow)
	briefList(p, r, part{"paths", "Paths that you have reserved", 4, "release_paths frees them all"}, r.Paths, ReservationRow)
	briefList(p, r, part{"members", "The team", 2, "team_status"}, r.Members, MemberRow)
	briefList(p, r, part{"keys", "Latest keys", 1, "list_blackboard"}, r.Keys, KeyRow)
}

func briefList[T any](p *Page, r *wire.Briefing, part part, items []T, row paging.Row[T]) {
	fitting := paging.Fit(p.room.Share(part.share), slices.Values(items), len(items), row.Size)
	if len(fitting.Items) > 0 {
		p.add(part.title + ":\n" + rows(fitting.Items, row))
	}
	if fitting.More || slices.Contains(r.Cut, part.field) {
		p.line("(more: %s)", part.rest)
	}
}

// orders writes the instructions, the prompts and the skills. First come the lines of each
// that fit in start bytes, so that a long one hides no other, and then the rest.
func orders(r *wire.Briefing, start int) string {
	type order struct{ title, text string }
	all := []order{
		{"Your instructions", r.Instructions},
		{"The team's prompt", r.Prompt},
		{"Your skills", strings.Join(r.Skills, ", ")},
	}
	if first := r.FirstPrompt; first != nil {
		all = append(all, order{"Your first prompt, which you were given before, from " + sender(*first), first.Body})
	}
	var starts, rests string
	for _, order := range all {
		lines := prose.Wrap(order.text)
		first := wholeLines(lines, start)
		if first == lines {
			starts += titled(order.title, order.text)
			continue
		}
		starts += order.title + ", the start:\n" + first
		rests += order.title + ", continued:\n" + lines[len(first):]
	}
	return starts + rests
}
