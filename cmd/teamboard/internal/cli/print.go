package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
)

// report prints a result under --json. Otherwise it shows only the warnings and steers, and the caller the rest.
func (p *person) report(result wire.Result) {
	if p.json {
		p.printJSON(result)
		return
	}
	p.showEnvelope(result.Common())
}

// reportRaw is report for an answer that is still JSON. It also decodes the answer into result, unless that is nil.
func (p *person) reportRaw(answer json.RawMessage, result any) error {
	if p.json {
		p.printJSON(answer)
	} else {
		var envelope wire.Envelope
		if err := json.Unmarshal(answer, &envelope); err != nil {
			return err
		}
		p.showEnvelope(&envelope)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer, result)
}

// showEnvelope must follow every call that can deliver a steer, since the server then counts it as seen.
func (p *person) showEnvelope(envelope *wire.Envelope) {
	p.warn(envelope.Warnings)
	for _, steer := range envelope.Steers {
		fmt.Fprint(os.Stderr, describeMessage(steer), adviceFor(steer))
	}
}

func (p *person) warn(warnings []string) {
	for _, warning := range warnings {
		p.note("warning: %s", warning)
	}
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

// showPart prints what a user wrote under a title, unless it is empty.
func (p *person) showPart(title, text string) {
	if text != "" {
		p.show("\n" + terminal.Line(title) + ":\n" + terminal.Quote(text))
	}
}
