package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

// How a wait ended, for a script. A condition is 0 and an error is 1.
const (
	exitWaitGone    exitCode = 69  // EX_UNAVAILABLE: the team, the member or the server
	exitWaitSteer   exitCode = 75  // as `teamboard run`
	exitWaitTimeout exitCode = 124 // as timeout(1)
)

func exitForReason(reason safewait.Reason) error {
	switch reason {
	case safewait.ReasonSteer:
		return exitWaitSteer
	case safewait.ReasonTimeout:
		return exitWaitTimeout
	case safewait.ReasonClosed, safewait.ReasonShutdown:
		return exitWaitGone
	}
	return nil
}

type toolArgs = map[string]any

// person is one run of a person's command: its connection and its output.
type person struct {
	*client.Client
	ctx      context.Context
	cmd      *cobra.Command
	json     bool
	writeErr error // the first failure to write to stdout
}

// personCommand completes cmd with the connection's flags, --json, and run.
func personCommand(cmd *cobra.Command, run func(p *person, args []string) error) *cobra.Command {
	addClientFlags(cmd)
	cmd.Flags().Bool("json", false, "print JSON, for programs")
	completeConnection(cmd)
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := personClient(cmd)
		if err != nil {
			return err
		}
		p := &person{Client: c, ctx: cmd.Context(), cmd: cmd}
		p.json, _ = cmd.Flags().GetBool("json")
		p.OnRetry = func(cause error) { p.note("retrying: %s", cause.Error()) }
		if err = run(p, args); p.writeErr != nil {
			return p.writeErr
		}
		return p.explain(err)
	}
	return cmd
}

// explain adds to a refusal what the server cannot know about this command.
func (p *person) explain(err error) error {
	refused, ok := errors.AsType[*client.Error](err)
	if !ok {
		return err
	}
	if p.json && refused.Code != "" {
		details := toolArgs{"code": refused.Code, "message": refused.Message}
		maps.Copy(details, refused.Details)
		p.printJSON(toolArgs{"error": details})
	}
	if strings.HasPrefix(refused.Message, "Pass team") {
		return fmt.Errorf("%w\nName it with --team or TEAMBOARD_TEAM", err)
	}
	if refused.Code != "unauthenticated" {
		return err
	}
	if operator, _ := p.cmd.Flags().GetBool("operator"); !operator && p.cmd.Flags().Changed("token") {
		return fmt.Errorf("%w\nCheck that TEAMBOARD_TOKEN (or --token) is a token of the server at %s", err, p.URL)
	}
	return fmt.Errorf("%w\nThis was the operator token of %s. If the server at %s has another data folder, name it with --data",
		err, p.cmd.Flag("data").Value, p.URL)
}

// call calls a tool once, and reports its answer.
func (p *person) call(tool string, args toolArgs, result any) error {
	var answer json.RawMessage
	if err := p.Call(p.ctx, tool, args, &answer); err != nil {
		return err
	}
	return p.report(answer, result)
}

// list is call for a tool that pages the list in field: it reports all pages as one.
func (p *person) list(tool, field string, args toolArgs, result any) error {
	answer, err := p.allPages(tool, field, args)
	if err != nil {
		return err
	}
	return p.report(answer, result)
}

func (p *person) allPages(tool, field string, args toolArgs) (json.RawMessage, error) {
	args["limit"] = 1000
	// The other fields are the first page's: a watch from its cursor sees what changed during the rest.
	whole := map[string]json.RawMessage{}
	items := []json.RawMessage{}
	for {
		var page map[string]json.RawMessage
		if err := p.Call(p.ctx, tool, args, &page); err != nil {
			return nil, err
		}
		more, err := joinLists(page[field])
		if err != nil {
			return nil, err
		}
		items = append(items, more...)
		steers, err := joinLists(whole["steers"], page["steers"])
		if err != nil {
			return nil, err
		}
		next := string(page["next_page"])
		args["page"] = page["next_page"]
		maps.Copy(page, whole)
		whole = page
		if len(steers) > 0 { // a notice comes once, with whichever page is next
			whole["steers"], _ = json.Marshal(steers)
		}
		if next == "" || next == "null" || next == `""` {
			delete(whole, "next_page")
			whole[field], _ = json.Marshal(items)
			return json.Marshal(whole)
		}
	}
}

// joinLists concatenates JSON lists, without an item that an earlier list had.
func joinLists(lists ...json.RawMessage) ([]json.RawMessage, error) {
	var joined []json.RawMessage
	seen := map[string]bool{}
	for _, list := range lists {
		var items []json.RawMessage
		if len(list) > 0 {
			if err := json.Unmarshal(list, &items); err != nil {
				return nil, err
			}
		}
		for _, item := range items {
			if !seen[string(item)] {
				joined = append(joined, item)
			}
		}
		for _, item := range items {
			seen[string(item)] = true
		}
	}
	return joined, nil
}

// report decodes an answer into result. Under --json it prints the answer.
// Otherwise it shows the warnings and steers, which the server now counts as delivered.
func (p *person) report(answer json.RawMessage, result any) error {
	if p.json {
		p.printJSON(answer)
	} else {
		var riders struct {
			Warnings []string
			Steers   []client.Message
		}
		if err := json.Unmarshal(answer, &riders); err != nil {
			return err
		}
		for _, warning := range riders.Warnings {
			p.note("warning: %s", warning)
		}
		for _, steer := range riders.Steers {
			fmt.Fprint(os.Stderr, describeMessage(steer))
		}
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer, result)
}

// say prints a line for people; under --json, nothing.
func (p *person) say(format string, values ...any) {
	p.show(terminal.Line(fmt.Sprintf(format, values...)) + "\n")
}

// note prints a line on stderr, where it stays out of a pipe.
func (p *person) note(format string, values ...any) {
	fmt.Fprintln(os.Stderr, terminal.Line(fmt.Sprintf(format, values...)))
}

// table prints rows under their heading, or says none if there is only the heading.
func (p *person) table(rows [][]string, none string) {
	if len(rows) > 1 {
		p.show(terminal.Table(rows))
	} else if !p.json {
		p.note("%s", none)
	}
}

// show prints what package terminal has laid out; under --json, nothing.
func (p *person) show(text string) {
	if !p.json {
		p.write(text)
	}
}

func (p *person) printJSON(v any) {
	indent := "  "
	if p.json {
		indent = ""
	}
	text, err := terminal.JSON(v, indent)
	p.writeErr = errors.Join(p.writeErr, err)
	p.write(text)
}

func (p *person) write(text string) {
	if p.writeErr == nil {
		_, p.writeErr = os.Stdout.WriteString(text)
	}
}

// cellWidth is the most of anyone's free text that a table shows.
const cellWidth = 60

func cell(text string) string { return terminal.Clip(terminal.Line(text), cellWidth) }

func ago(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return roughly(time.Since(t)) + " ago"
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func clock(t time.Time) string { return t.Local().Format("15:04:05.000") }
