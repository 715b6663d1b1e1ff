package text

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

const (
	// steersBytes is the part of a text that steers may take.
	steersBytes = 5500
	// leastSteerBytes is what each gets, however many there are.
	leastSteerBytes = 400
)

// Steers is the unconsumed steers that one result shows.
type Steers struct {
	Messages []wire.Message
	text     string
}

// MarshalJSON writes the messages.
func (s Steers) MarshalJSON() ([]byte, error) { return json.Marshal(s.Messages) }

// Has reports whether a message is among them.
func (s Steers) Has(id wire.MessageID) bool {
	return slices.ContainsFunc(s.Messages, func(m wire.Message) bool { return m.ID == id })
}

// quotes reports whether a notice among them has all of a member's note.
func (s Steers) quotes(note string) bool {
	return slices.ContainsFunc(s.Messages, func(m wire.Message) bool {
		return m.IsNotice() && strings.Contains(m.Body, strconv.Quote(note))
	})
}

// ChooseSteers returns up to limit steers that fit a result, in the order given. They come without
// their bodies, and load adds the body to each that is worth measuring.
func ChooseSteers(all []wire.Message, limit int, asText bool, load func(wire.Message) wire.Message) Steers {
	left := paging.JSONBytes
	if asText {
		left = steersBytes
	}
	chosen := map[wire.MessageID]wire.Message{}
	texts := map[wire.MessageID]string{}
	for i, heading := range byNeedOfRoom(all)[:min(limit, len(all))] {
		m := load(heading)
		size := MessageRow.JSONSize(m)
		if asText {
			texts[m.ID] = message(m, max(leastSteerBytes, left/(len(all)-i)))
			size = len(texts[m.ID])
		}
		if size > left && i > 0 {
			break
		}
		left -= size
		chosen[m.ID] = m
	}

	var steers Steers
	for _, heading := range all {
		if m, found := chosen[heading.ID]; found {
			steers.Messages = append(steers.Messages, m)
			steers.text += texts[m.ID]
		}
	}
	if asText {
		steers.text += closingLines(steers.Messages, len(all)-len(chosen))
	}
	return steers
}

// byNeedOfRoom puts new steers before those that were shown already, so that old ones never hide a new one.
// The first hold comes before both, since the caller can do nothing until it has acked that.
func byNeedOfRoom(all []wire.Message) []wire.Message {
	rank := func(m wire.Message) int {
		switch {
		case m.Hold && m.ID == all[0].ID:
			return 0
		case m.State == wire.MessageQueued:
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b wire.Message) int { return cmp.Compare(rank(a), rank(b)) })
}

func closingLines(shown []wire.Message, hidden int) string {
	lines := ""
	if hidden > 0 {
		lines += fmt.Sprintf("(%s not shown: ack these to see them)\n", prose.Count(hidden, "more steer"))
	}
	var toAck []string
	for _, m := range shown {
		if needsAck(m) {
			toAck = append(toAck, fmt.Sprintf("%q", m.ID))
		}
	}
	if len(toAck) > 0 {
		lines += fmt.Sprintf("Act on this now, and pass ack: [%s] in your next call.\n", strings.Join(toAck, ", "))
	}
	return lines
}

// needsAck is false for a notice, which delivery consumes, and for a question, which its answer does.
func needsAck(m wire.Message) bool { return m.Mode == wire.ModeSteer && !m.IsNotice() }

// Prompt writes a message for a program that puts it in front of its agent.
func Prompt(m wire.Message) string {
	const bytes = 3900
	text := message(m, bytes)
	if needsAck(m) {
		text += fmt.Sprintf("Act on this now, and pass ack: [%q] in your next teamboard call, or call ack_messages.\n", m.ID)
	}
	return text
}
