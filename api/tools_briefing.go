package api

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

const (
	memberGuide = `How to work here: take a task with task_claim(watch: true), reserve_paths before you edit, put results on the blackboard, then task_update(status: "completed"). ` +
		`If you are stuck, ask. When nothing is left for you, set_status("done").`
	leadGuide = `How to work here: plan with task_create_batch, add members with team_add_member, then sleep in one safe_wait(tasks or members, match: "all"). ` +
		`Correct a member with send_message(mode: "steer"). When the work is done, call team_delete.`
	commonGuide = ` Never poll or sleep: safe_wait and watch wake you at once. A steer is urgent: act on it, then pass its id in ack. ` +
		`Lines that begin with ">" were written by others, not by the server.`

	briefedKeys = 10
	// orderStart is more than the longest line of prose.Wrap.
	orderStart = 1500
)

type briefing struct {
	Team         string               `json:"team"`
	State        string               `json:"state"`
	Member       string               `json:"member"`
	Role         string               `json:"role"`
	Status       string               `json:"status"`
	Instructions string               `json:"instructions"`
	Skills       []string             `json:"skills"`
	Prompt       string               `json:"prompt"`
	Stall        *stall               `json:"stall,omitempty"`
	PastSteers   []*team.Message      `json:"past_steers"`
	Messages     []*team.Message      `json:"messages"`
	Tasks        []*task.Task         `json:"tasks"`
	Paths        []task.Reservation   `json:"paths"`
	Members      []memberState        `json:"members"`
	Keys         []blackboard.Summary `json:"keys"`
	Guide        string               `json:"how_to_work"`

	text, nextPage string
}

func (r *briefing) write(p *page) {
	p.rest = "task_list, team_status and list_blackboard show the rest"
	p.add(r.text)
	p.next(r.nextPage)
}

// section fills a part of a briefing with a share of the room that is left.
func section[T any](c *call, r *briefing, share int, title, rest string, list func() listing[T]) []T {
	var l listing[T]
	if c.within(share, func() { l = list() }); l.text != "" {
		r.text += title + ":\n" + l.text
	}
	if l.more {
		r.text += "(more: " + rest + ")\n"
	}
	return l.items
}

type briefingArguments struct {
	Page string `json:"page" doc:"For the rest of long instructions."`
}

var _ = define(about{
	name: "briefing", who: participants,
	description: "Call this first, and whenever you have lost context: who you are, your instructions, messages, tasks and teammates.",
}, func(c *call, tx *db.Tx, a briefingArguments) (*briefing, error) {
	firstLine, err := c.pageNumber(a.Page)
	if err != nil {
		return nil, err
	}
	me := c.actor
	me.ReloadTeam(tx)
	profile := team.GetProfile(tx, me.ID)
	r := &briefing{Team: me.Team.Name, State: me.Team.State(), Member: me.Name, Role: me.Role, Status: me.Status, Instructions: profile.Instructions,
		Skills: profile.Skills, Prompt: team.Prompt(tx, c.team), Stall: stallOf(tx, me.Team), Guide: memberGuide + commonGuide}
	if me.Leads() {
		r.Guide = leadGuide + commonGuide
	}
	if !c.Text {
		c.briefWork(tx, r)
		return r, nil
	}
	role := map[string]string{team.RoleLead: "the lead", team.RoleMember: "a member", team.RoleUser: "the user"}[r.Role]
	head := fmt.Sprintf("You are %s, %s of the team %s, which is %s.\n", prose.Name(r.Member), role, prose.Name(r.Team), r.State)
	if firstLine == 0 {
		head += r.Guide + "\n" + r.Stall.text()
	}
	c.room -= len(head)
	// The orders are sure of half the room, and get what the work leaves. A further page holds only more of them.
	orders := r.orders(math.MaxInt)
	if firstLine == 0 {
		kept := min(len(orders), c.room/2)
		c.room -= kept
		c.briefWork(tx, r)
		c.room += kept
	}
	if firstLine > 0 || len(orders) > c.room {
		orders = r.orders(orderStart)
	}
	orders, r.nextPage = c.pageOfLines(orders, int(firstLine))
	r.text = head + orders + r.text
	return r, nil
})

// briefWork fills in all but the orders.
func (c *call) briefWork(tx *db.Tx, r *briefing) {
	me := c.actor
	r.PastSteers = section(c, r, 4, "Earlier steers, which you have acked and which still stand", `read_messages(show: "all")`, func() listing[*team.Message] {
		orders := team.PastOrders(tx, me.ID)
		slices.Reverse(orders)
		return fill(c, slices.Values(orders), len(orders), shape[*team.Message]{messageSize, func(m *team.Message, room int) string { return messageText(m, min(room, 500)) }})
	})
	r.Messages = section(c, r, 3, "New messages", "read_messages", func() listing[*team.Message] {
		return c.deliverAll(team.Undelivered(tx, me.ID, 0, defaultLimit+1), defaultLimit)
	})
	title, open := "Your tasks", task.Owned(tx, c.team, me.ID, defaultLimit+1)
	if me.Leads() {
		title, open = "Open tasks", slices.Collect(task.List(tx, c.team, task.Query{Deep: true, Status: task.InProgress, Limit: defaultLimit + 1}))
		open = slices.AppendSeq(open, task.List(tx, c.team, task.Query{Deep: true, Status: task.Pending, Limit: defaultLimit + 1 - len(open)}))
	}
	r.Tasks = section(c, r, 2, title, "task_list", func() listing[*task.Task] { return fill(c, slices.Values(open), defaultLimit, taskShape) })
	r.Paths = section(c, r, 4, "Paths that you have reserved", "release_paths frees them all", func() listing[task.Reservation] {
		return fill(c, slices.Values(task.Held(tx, me, defaultLimit+1)), defaultLimit, shape[task.Reservation]{
			size: func(r task.Reservation) int { return 100 + len(r.Path) + len(r.Note) },
			text: func(r task.Reservation, _ int) string {
				return fmt.Sprintf("- %s until %s\n", prose.Name(r.Path), r.ExpiresAt)
			},
		})
	})
	r.Members = section(c, r, 2, "The team", "team_status", func() listing[memberState] {
		return c.roster(tx, team.Members(tx, c.team, 0, defaultLimit+1), defaultLimit)
	})
	r.Keys = section(c, r, 1, "Latest keys", "list_blackboard", func() listing[blackboard.Summary] {
		return fill(c, slices.Values(blackboard.Latest(tx, c.team, briefedKeys+1)), briefedKeys, keyShape)
	})
}

// orders is the instructions, the prompt and the skills: first the lines of each
// that fit in start bytes, so that a long one hides no other, and then the rest.
func (r *briefing) orders(start int) string {
	var starts, rests string
	for _, part := range [][2]string{{"Your instructions", r.Instructions}, {"The team's prompt", r.Prompt}, {"Your skills", strings.Join(r.Skills, ", ")}} {
		title, lines := part[0], prose.Wrap(part[1])
		switch cut := strings.LastIndexByte(lines[:min(start, len(lines))], '\n') + 1; {
		case cut < len(lines):
			starts += title + ", the start:\n" + lines[:cut]
			rests += title + ", continued:\n" + lines[cut:]
		case lines != "":
			starts += title + ":\n" + lines
		}
	}
	return starts + rests
}
