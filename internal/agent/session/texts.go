package session

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
)

// stage is how far a text has come on its way to the model.
type stage int

const (
	waiting stage = iota // only we have it
	given                // the program has it in a queue, which it drops when the turn ends
	placed               // it is in the conversation, and so in the next request
)

// pendingText is a text that the model has not heard yet.
type pendingText struct {
	Text
	stage stage
	key   string // of the message that carries it
}

// message is one or more texts, as the program gets them.
type message struct {
	key  string // a UUID, by which the program says that it has placed the message
	body string
}

// keep makes a text wait for the program.
func (c *conversation) keep(text Text) {
	c.texts = append(c.texts, &pendingText{Text: text})
}

// keepFirst is for a text that is older than those that wait.
func (c *conversation) keepFirst(text Text) {
	c.texts = slices.Insert(c.texts, 0, &pendingText{Text: text})
}

// takeTexts joins the waiting texts in one message, which the caller must give to the program.
func (c *conversation) takeTexts() message {
	key := newUUID()
	var bodies []string
	for _, text := range c.texts {
		if text.stage == waiting {
			text.stage = given
			text.key = key
			bodies = append(bodies, text.Body)
		}
	}
	return message{key: key, body: notACommand(strings.Join(bodies, "\n\n"))}
}

// moveMessage sets the stage of the texts in one message.
func (c *conversation) moveMessage(key string, to stage) {
	for _, text := range c.texts {
		if text.stage == given && text.key == key {
			text.stage = to
		}
	}
}

// moveTexts takes every text from one stage to another.
func (c *conversation) moveTexts(from, to stage) {
	for _, text := range c.texts {
		if text.stage == from {
			text.stage = to
		}
	}
}

func (c *conversation) hasTexts(at stage) bool {
	return slices.ContainsFunc(c.texts, func(text *pendingText) bool { return text.stage == at })
}

// isGiven reports whether a message is still in the program's queue.
func (c *conversation) isGiven(key string) bool {
	return slices.ContainsFunc(c.texts, func(text *pendingText) bool { return text.stage == given && text.key == key })
}

// markHeard reports and forgets the texts that were in the request that the model is answering.
func (c *conversation) markHeard() {
	var unheard []*pendingText
	for _, text := range c.texts {
		switch {
		case text.stage != placed:
			unheard = append(unheard, text)
		case text.ID != "":
			c.emit(Event{Kind: Heard, TextID: text.ID})
			c.receipt = make(chan struct{})
			c.emit(Event{Kind: Alive, read: c.receipt})
		}
	}
	c.texts = unheard
}

// notACommand keeps a text from starting with a sign that a program takes for its own, such as /clear.
func notACommand(body string) string {
	start := strings.TrimSpace(body)
	if start == "" || strings.ContainsRune("/$!#", rune(start[0])) {
		return "Message:\n" + body
	}
	return body
}

// newUUID returns a random UUID, of version 4.
func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6] = b[6]&0x0f | 0x40
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
