package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// codexToolLimit outlasts the longest wait of one of the team's tools.
const codexToolLimit = 5 * time.Minute

// codexDriver speaks to Codex's app-server. A conversation is one of its threads.
type codexDriver struct {
	*conversation
	variables []string // the names that the team's server inherits

	turns   map[string]string // the running turn of each thread; a subagent has a thread of its own
	threads []string          // those that have run a turn
	counted map[string]codexTokens
	resetAt time.Time // of the limit that has been reached, if one has

	opening  string // the key of the message that started the last turn
	openedAt time.Time
}

func newCodexDriver(c *conversation) *codexDriver {
	return &codexDriver{conversation: c, turns: map[string]string{}, counted: map[string]codexTokens{}}
}

func (d *codexDriver) prepare(l *Launch) error {
	d.variables = teamVariables(l.Env)
	if !slices.Contains(l.Command, "app-server") {
		l.Command = append(l.Command, "app-server")
	}
	// The value is TOML, which reads a JSON string as one of its own.
	hooks := fmt.Sprintf(`hooks.PreToolUse=[{hooks=[{type="command",command=%s,timeout=%d}]}]`,
		jsonText(gateHook(d.spec.Teamboard)), gateSeconds)
	l.Command = append(l.Command, "--config", hooks)
	return l.openGate()
}

func (d *codexDriver) open(ctx context.Context) error {
	hello := object{
		"clientInfo": object{"name": serverName, "version": "1"},
		"capabilities": object{
			"experimentalApi":           true, // for thread/backgroundTerminals/clean
			"optOutNotificationMethods": []string{"turn/diff/updated"},
		},
	}
	if err := d.call(ctx, d.requestRPC, "initialize", hello, nil); err != nil {
		return err
	}
	d.mu.Lock()
	d.notifyRPC("initialized", object{})
	d.mu.Unlock()

	if err := d.checkLogin(ctx); err != nil {
		return err
	}
	trust, err := d.trustInGate(ctx)
	if err != nil {
		return err
	}
	return d.openThread(ctx, d.threadSettings(trust))
}

// checkLogin spares the user a first turn that fails only after Codex's retries.
func (d *codexDriver) checkLogin(ctx context.Context) error {
	var login struct {
		Account            *struct{}
		RequiresOpenaiAuth bool
	}
	if err := d.call(ctx, d.requestRPC, "account/read", object{}, &login); err != nil {
		return err
	}
	if login.RequiresOpenaiAuth && login.Account == nil {
		return d.loggedOut("it has no account")
	}
	return nil
}

// trustInGate returns the setting that trusts our hook, and no other, for this thread.
func (d *codexDriver) trustInGate(ctx context.Context) (object, error) {
	var listed struct {
		Data []struct {
			Hooks []struct{ Key, Command, CurrentHash string }
		}
	}
	if err := d.call(ctx, d.requestRPC, "hooks/list", object{"cwds": []string{d.spec.Dir}}, &listed); err != nil {
		return nil, err
	}
	trust := object{}
	for _, folder := range listed.Data {
		for _, hook := range folder.Hooks {
			if hook.Command == gateHook(d.spec.Teamboard) {
				trust[hook.Key] = object{"trusted_hash": hook.CurrentHash}
			}
		}
	}
	if len(trust) == 0 {
		return nil, fmt.Errorf("%s has not loaded the hook through which holds and reservations bind it: "+
			"update it, and leave its hooks feature on", d.name())
	}
	return trust, nil
}

// threadSettings lets Codex work inside its sandbox, and ask for whatever needs more, such as a commit.
// It leaves out cwd, which would make Codex save the folder as trusted in the user's settings.
func (d *codexDriver) threadSettings(trust object) object {
	server := object{
		"command": d.spec.Teamboard, "args": []string{"mcp"}, "env_vars": d.variables,
		"enabled": true, "required": true, "tool_timeout_sec": int(codexToolLimit.Seconds()),
		"default_tools_approval_mode": "approve", "omit_tools_from": []string{"code_mode", "deferred"},
	}
	settings := object{
		"sandbox":        cmp.Or(d.flag("--sandbox", "-s"), "workspace-write"),
		"approvalPolicy": cmp.Or(d.flag("--ask-for-approval", "-a"), "on-request"),
		"config":         object{"mcp_servers." + serverName: server, "hooks.state": trust},
	}
	if model := d.flag("--model", "-m"); model != "" {
		settings["model"] = model
	}
	return settings
}

// flag returns the value of one of Codex's flags in the profile. The app-server accepts these, but ignores them.
func (d *codexDriver) flag(names ...string) string {
	var value string
	for i, argument := range d.spec.Command {
		name, attached, hasValue := strings.Cut(argument, "=")
		switch {
		case !slices.Contains(names, name):
		case hasValue:
			value = attached
		case i+1 < len(d.spec.Command):
			value = d.spec.Command[i+1]
		}
	}
	return value
}

func (d *codexDriver) openThread(ctx context.Context, settings object) error {
	var opened struct{ Thread struct{ ID string } }
	var err error
	if d.spec.Resume == "" {
		err = d.call(ctx, d.requestRPC, "thread/start", settings, &opened)
	} else {
		settings["threadId"] = d.spec.Resume
		settings["excludeTurns"] = true
		err = notResumed(d.call(ctx, d.requestRPC, "thread/resume", settings, &opened))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.id = opened.Thread.ID
	return err
}

func (d *codexDriver) receive(line []byte) bool {
	d.receiveRPC(line, d)
	return true
}

func (d *codexDriver) input(m message) object {
	return object{"threadId": d.id, "clientUserMessageId": m.key, "input": []object{{"type": "text", "text": m.body}}}
}

func (d *codexDriver) startTurn() {
	m := d.takeTexts()
	d.opening = m.key
	d.openedAt = time.Now()
	d.requestRPC("turn/start", d.input(m), func(_ json.RawMessage, err error) {
		if err != nil {
			d.failTurn(failureOf(err))
		}
	})
}

func (d *codexDriver) addsToTurn() bool { return true }

// addToTurn uses turn/steer, which despite its name waits for the running tool.
func (d *codexDriver) addToTurn() {
	turn := d.turns[d.id]
	if turn == "" || !d.hasTexts(waiting) { // turn/started calls this again
		return
	}
	m := d.takeTexts()
	params := d.input(m)
	params["expectedTurnId"] = turn
	d.requestRPC("turn/steer", params, func(_ json.RawMessage, err error) {
		if err != nil { // the turn is ending, and the next one will have the texts
			d.moveMessage(m.key, waiting)
		}
	})
}

// interrupt does nothing until Codex has said which turn runs. turn/started then calls it again.
//
// It also waits, for a while, until Codex has placed the turn's first message. Stopped sooner, Codex may keep that
// message without saying so, and the next turn would repeat it. No tool runs that early.
func (d *codexDriver) interrupt() {
	tooEarly := d.isGiven(d.opening) && time.Since(d.openedAt) < interruptAgain
	for thread, turn := range d.turns {
		if thread == d.id && tooEarly {
			continue
		}
		d.requestRPC("turn/interrupt", object{"threadId": thread, "turnId": turn}, nil)
	}
}

func (d *codexDriver) endCommands(ctx context.Context) error {
	d.mu.Lock()
	if d.turn == nil {
		d.interrupt() // subagents work on between the turns of their parent
	}
	own := d.id
	threads := slices.Clone(d.threads)
	d.mu.Unlock()
	for _, thread := range threads {
		err := d.call(ctx, d.requestRPC, "thread/backgroundTerminals/clean", object{"threadId": thread}, nil)
		if err != nil && thread == own { // a subagent's thread may have been closed
			return err
		}
	}
	return nil
}
