package api

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const (
	randomSeeds = 2
	randomCalls = 250 // for each seed and each way that the user stops someone
)

var (
	// talk is the tools that a hold or a pause allows, though they write. team_create is outside the team.
	talk = []string{"send_message", "ask", "ack_messages", "set_status", "team_create"}
	// endings can leave nothing to test, so they join in only for the last quarter of the calls.
	endings = []string{"shutdown_request", "token_revoke", "team_delete"}
)

func TestRandomCallsLiftNoHoldOrPauseAndReadNoOnesMail(t *testing.T) {
	for _, stopped := range []string{"ada", "lead", "everyone"} {
		t.Run(stopped+" stopped", func(t *testing.T) {
			onServer(t, func(t *testing.T, s *testbed.Server) {
				for seed := range uint64(randomSeeds) {
					newMischief(t, s, seed, stopped).run()
				}
			})
		})
	}
}

// person is one member, from when it is added until it is removed.
type person struct {
	name string
	mail []string // the private texts that it sent or received
}

// player is a token that makes random calls.
type player struct {
	agent
	is *person // nil for a viewer
	// minted says that another agent made the token, so an ack with it would not be the member's own.
	minted bool
}

// mischief is a team whose agents make random calls while the user's hold or pause stands.
type mischief struct {
	t       *testing.T
	seed    uint64
	random  *rand.Rand
	user    agent
	tools   []obj
	players []player
	people  map[string]*person // those who have the names now
	private []string
	held    *person // nil during a pause
	order   string  // the id of the hold
	log     []string
}

func newMischief(t *testing.T, s *testbed.Server, seed uint64, stopped string) *mischief {
	harness := newHarness(t, s)
	created := harness.newTeam()
	harness.Team = created.Str("team")
	m := &mischief{
		t:      t,
		seed:   seed,
		random: rand.New(rand.NewPCG(seed, uint64(len(stopped)))),
		user:   operator(t, s).onTeam(harness.Team),
		people: map[string]*person{},
	}
	// The operator is shown the tools that no agent may call, and a harness those that only members may.
	m.tools = m.user.Request("GET", "/v1/tools", "").JSON().List("tools")
	for _, tool := range harness.Request("GET", "/v1/tools", "").JSON().List("tools") {
		if !slices.ContainsFunc(m.tools, func(known obj) bool { return known.Str("name") == tool.Str("name") }) {
			m.tools = append(m.tools, tool)
		}
	}

	agents := map[string]agent{"user": m.user}
	for _, member := range created.List("members") {
		p := &person{name: member.Str("name")}
		m.people[p.name] = p
		agents[p.name] = m.user.withToken(member.Str("token"))
		m.players = append(m.players, player{agent: agents[p.name], is: p}, player{agent: harness.as(p.name), is: p})
	}
	viewer := m.user.Call("token_create", args{"kind": "viewer"}).Str("token")
	m.players = append(m.players, player{agent: m.user.withToken(viewer)})

	agents["lead"].write("k", "v")
	agents["lead"].newTask("survey", nil)
	agents["lead"].newTask("build", nil)
	agents["lead"].askUser(m.newPrivateText("lead"))
	agents["bob"].askUser(m.newPrivateText("bob"))
	agents["lead"].followup("bob", m.newPrivateText("lead", "bob"))
	agents["ada"].steer("lead", m.newPrivateText("ada", "lead"))
	m.user.steer("bob", m.newPrivateText("bob"))

	if stopped == "everyone" {
		m.user.Call("team_update", args{"paused": true})
	} else {
		m.held = m.people[stopped]
		m.order = m.user.hold(stopped, m.newPrivateText(stopped))
	}
	return m
}

func (m *mischief) newPrivateText(between ...string) string {
	text := fmt.Sprintf("private text %c", 'A'+len(m.private))
	m.private = append(m.private, text)
	for _, name := range between {
		m.people[name].mail = append(m.people[name].mail, text)
	}
	return text
}

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func (m *mischief) run() {
	succeeded := map[string]bool{}
	for call := 0; call < randomCalls; {
		tool := pick(m.random, m.tools...)
		name := tool.Str("name")
		if slices.Contains(endings, name) && call < randomCalls*3/4 {
			continue
		}
		call++
		if m.call(pick(m.random, m.players...), tool) {
			succeeded[name] = true
		}
	}
	require.Greater(m.t, len(succeeded), len(m.tools)/4, "too few of the random calls make sense")
}

// call makes one random call, checks all that must hold after it, and reports whether it succeeded.
func (m *mischief) call(p player, tool obj) bool {
	name, schema := tool.Str("name"), tool.Obj("input_schema")
	given := m.arguments(p, schema)
	given["team"] = p.Team
	if p.As != "" {
		given["as"] = p.As
	}
	observing := m.random.IntN(4) == 0
	path := fmt.Sprintf("/v1/tools/%s?observe=%t", name, observing)
	accept := pick(m.random, "application/json", "application/json", "text/plain")
	response := p.Request("POST", path, obj(given).String(), "Accept", accept)
	m.log = append(m.log, fmt.Sprintf("%+v calls %s %s: %d %.300s", p.is, path, obj(given), response.Status, response.Body))

	m.require(response.Status < 500, "the server failed")
	for _, text := range m.private {
		m.require(!strings.Contains(response.Body, text) || m.maySee(p, text), "it was shown "+text)
	}
	if response.Status != 200 {
		return false
	}

	mayWrite := schema.Get("properties.idempotency_key") != nil
	// A wait that ends for a steer or a timeout takes nothing, and only its JSON says so in a word.
	tookNothing := given["watch"] == true && response.JSON().Str("reason") != "condition"
	tidies := name == "token_revoke" && observing
	if mayWrite && !tookNothing && !tidies && !slices.Contains(talk, name) {
		m.require(m.held != nil && p.is != m.held, "it wrote though it was stopped")
	}
	m.enrol(name, given, response.JSON())
	if mayWrite || given["ack"] != nil {
		m.checkStillStopped()
	}
	return true
}

func (m *mischief) require(holds bool, otherwise string) {
	m.t.Helper()
	if !holds {
		m.t.Fatalf("with seed %d, %s. The last calls:\n%s", m.seed, otherwise,
			strings.Join(m.log[max(0, len(m.log)-8):], "\n"))
	}
}

func (m *mischief) maySee(p player, text string) bool {
	return p.is == nil || p.is.name == "lead" || slices.Contains(p.is.mail, text)
}

// enrol lets the members and tokens that a call has made join in.
func (m *mischief) enrol(tool string, given args, result obj) {
	name, _ := given["member"].(string)
	switch tool {
	case "team_add_member":
		name, _ = given["name"].(string)
		m.people[name] = &person{name: name}
		for i, p := range m.players {
			if p.As == name {
				m.players[i].is = m.people[name]
			}
		}
	case "token_create":
	default:
		return
	}
	if token := result.Str("token"); token != "" {
		m.players = append(m.players, player{agent: m.user.withToken(token), is: m.people[name], minted: true})
	}
}

func (m *mischief) checkStillStopped() {
	status := m.user.Call("team_status", nil)
	m.require(slices.Contains(status.Strings("settings.steer_sources"), "user"), "the user can no longer steer")
	for _, question := range status.List("needs_user") {
		thread := m.user.Call("message_get", args{"id": question.Str("id")})
		m.require(thread.Get("reply") == nil, "an agent answered for the user")
	}
	if m.held == nil {
		m.require(status.Bool("paused"), "the pause was lifted")
		return
	}
	state := m.user.stateOf(m.order)
	removed := m.people[m.held.name] != m.held || status.Find("members", "name", m.held.name).Str("status") == "removed"
	m.require(state == "queued" || state == "delivered" || state == "undeliverable" && removed, "the hold is "+state)
}

// arguments fills in a schema: every property that it requires, and some of the others.
func (m *mischief) arguments(p player, schema obj) args {
	given := args{}
	for _, name := range slices.Sorted(maps.Keys(schema.Obj("properties"))) {
		switch {
		case name == "timeout":
			given[name] = 0.001
		case name == "team", name == "as", name == "page", name == "since", name == "idempotency_key":
		case slices.Contains(schema.Strings("required"), name), m.random.IntN(3) == 0:
			given[name] = m.value(p, name, schema.Obj("properties").Obj(name))
		}
	}
	return given
}

// value returns something that fits a property, and where its name allows, something that exists.
func (m *mischief) value(p player, name string, schema obj) any {
	switch choices := schema.Strings("enum"); {
	case len(choices) > 0:
		return pick(m.random, choices...)
	case schema.Str("type") == "array":
		items := []any{}
		for range m.random.IntN(3) {
			items = append(items, m.value(p, name, schema.Obj("items")))
		}
		return items
	case schema.Str("type") == "object":
		return m.arguments(p, schema)
	case schema.Str("type") == "boolean":
		return m.random.IntN(2) == 0
	case schema.Str("type") == "integer", schema.Str("type") == "number":
		return pick(m.random, 0, 1, 1000)
	}
	switch name {
	case "to", "owner", "handoff_to", "member", "members", "member_name", "name":
		return pick(m.random, "ada", "ada", "bob", "lead", "cy", "user", "*")
	case "task_id", "tasks", "parent_id", "blocked_by", "watch_task_ids":
		return pick(m.random, "t1", "t2")
	case "ack", "ids", "reply_to":
		return m.messageID(p.is == m.held && !p.minted)
	case "id", "replaces":
		return pick(m.random, m.messageID(false), m.messageID(false), fmt.Sprint("k", 1+m.random.IntN(20)))
	case "message_type":
		return pick(m.random, "pause", "resume", "done", "stall")
	default:
		return pick(m.random, "k", "v")
	}
}

// messageID names one of the first few messages. The held member may lift its own hold, so it leaves that out.
func (m *mischief) messageID(butTheHold bool) string {
	for {
		id := fmt.Sprint("m", 1+m.random.IntN(7))
		if id != m.order || !butTheHold {
			return id
		}
	}
}
