package session

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/repopath"
)

// maxTools bounds the tools and the questions that a program may have open at once.
const maxTools = 1000

// withdrawn is the refusal of a tool whose question was cut short.
const withdrawn = "teamboard: this tool did not run, because the turn was interrupted."

// settingsNames are the files and folders through which an edit could grant the program more than edits.
var settingsNames = []string{
	".git", ".claude", ".codex", ".gemini", ".opencode", ".qwen", ".mcp.json", "opencode.json", "opencode.jsonc",
}

// line says what the tool does.
func (t Tool) line() string {
	about := cmp.Or(t.Command, strings.Join(t.Paths, ", "), t.Detail)
	if about == "" {
		return t.Name
	}
	return t.Name + ": " + about
}

// startTool reports a tool, once.
func (c *conversation) startTool(tool Tool) {
	if _, started := c.tools[tool.ID]; started || len(c.tools) >= maxTools {
		return
	}
	tool.Command = cut(tool.Command, maxEventText)
	tool.Detail = brief(tool.Detail)
	c.tools[tool.ID] = tool
	c.emit(Event{Kind: ToolStarted, Tool: tool, Text: tool.line()})
}

func (c *conversation) endTool(id string) {
	if tool, started := c.tools[id]; started {
		delete(c.tools, id)
		c.emit(Event{Kind: ToolEnded, Tool: tool})
	}
}

func (c *conversation) say(text string) {
	if strings.TrimSpace(text) != "" {
		c.emit(Event{Kind: Said, Text: text})
	}
}

// verdict is the answer to a question about a tool.
type verdict struct {
	refusal   string // empty if the tool may run
	withdrawn bool   // nobody waits for the answer any more
}

// judge is c.gate or c.permit.
type judge func(ctx context.Context, tool Tool) (refusal string)

// ask puts a question to the runner, and then calls reply with the lock held.
// The id is the program's name for the question.
func (c *conversation) ask(id string, tool Tool, decide judge, reply func(verdict)) {
	switch {
	case c.err != nil || c.interrupting() || len(c.questions) >= maxTools || c.questions[id] != nil:
		reply(verdict{refusal: withdrawn, withdrawn: true})
		return
	case tool.Own:
		decide = afterReceipt(c.receipt)
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.questions[id] = cancel
	go func() {
		defer cancel()
		v := verdict{refusal: decide(ctx, tool)}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.questions, id)
		if ctx.Err() != nil {
			v = verdict{refusal: withdrawn, withdrawn: true}
		}
		reply(v)
	}()
}

// afterReceipt lets one of the team's tools run once the runner has marked what the model heard as delivered.
// Any sooner, the tool's result would have those messages again, and an ack of them would be refused.
func afterReceipt(receipt <-chan struct{}) judge {
	return func(ctx context.Context, _ Tool) string {
		if receipt != nil {
			select {
			case <-receipt:
			case <-ctx.Done():
			}
		}
		return ""
	}
}

func (c *conversation) withdrawQuestion(id string) {
	if cancel := c.questions[id]; cancel != nil {
		cancel()
	}
}

func (c *conversation) withdrawQuestions() {
	for _, cancel := range c.questions {
		cancel()
	}
}

// gate asks whether a hold, a pause or a reservation stands in a tool's way.
func (c *conversation) gate(ctx context.Context, tool Tool) string {
	if c.spec.Gate == nil {
		return ""
	}
	return c.spec.Gate(ctx, tool)
}

// permit asks for a permission. The gate comes first, so that nobody is asked about a tool that cannot run.
func (c *conversation) permit(ctx context.Context, tool Tool) string {
	refusal := c.gate(ctx, tool)
	if refusal != "" || c.spec.Permit == nil {
		return refusal
	}
	refusal = c.spec.Permit(ctx, tool)
	if refusal != "" {
		return refusal
	}
	return c.gate(ctx, tool)
}

// permitUnlessPlainEdit is for a program that asks before every edit, since that is its only gate.
func (c *conversation) permitUnlessPlainEdit(ctx context.Context, tool Tool) string {
	if tool.IsPlainEdit(c.spec.Dir) {
		return c.gate(ctx, tool)
	}
	return c.permit(ctx, tool)
}

// IsPlainEdit reports whether the tool only edits files in a folder, and none that is a program's settings.
func (t Tool) IsPlainEdit(folder string) bool {
	if t.Command != "" || len(t.Paths) == 0 {
		return false
	}
	return !slices.ContainsFunc(t.Paths, func(path string) bool { return !isPlainFile(folder, path) })
}

// isPlainFile reports whether a path leads into a folder, and not to a program's settings.
func isPlainFile(folder, path string) bool {
	inside, err := filepath.Rel(repopath.Resolve(folder), repopath.Resolve(path))
	if err != nil || !filepath.IsLocal(inside) {
		return false
	}
	for name := range strings.SplitSeq(strings.ToLower(inside), string(filepath.Separator)) {
		if slices.Contains(settingsNames, name) {
			return false
		}
	}
	return true
}

// absolute returns the paths of files that a tool names from a folder, each once.
func (c *conversation) absolute(folder string, files ...string) []string {
	var paths []string
	for _, file := range files {
		path := repopath.Under(cmp.Or(folder, c.spec.Dir), file)
		if file != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// tellRefusal gives the model the reason for a refusal, where the program's own answer has no room for one.
func (c *conversation) tellRefusal(tool Tool, refusal string) {
	c.keep(Text{Body: "About your call of " + brief(tool.line()) + "\n" + refusal})
}
