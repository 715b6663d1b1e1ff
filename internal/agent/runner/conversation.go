package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
)

const (
	// stopPatience is how long a program may take to stop when it is interrupted, before its process is ended.
	stopPatience = 10 * time.Second
	// thinkingPatience takes its place while no tool runs. Some programs must let the model's request finish first.
	thinkingPatience = 25 * time.Second
)

// conversation is a live agent's turns in one process. One goroutine does all of it, but for gate and permit.
type conversation struct {
	*run
	program   *program
	reporter  *reporter
	questions questions

	inTurn bool
	saved  bool
	// owed is what the runner has to say with the next text.
	owed []string

	texts   int
	unheard map[string][]string // the messages in each text that the model has yet to get, by the text's id
	given   map[string]bool     // every message that has been in a text
}

func newConversation(r *run) *conversation {
	return &conversation{
		run:       r,
		reporter:  newReporter(r.agent),
		questions: questions{changed: newSignal()},
		unheard:   map[string][]string{},
		given:     map[string]bool{},
	}
}

// hold takes turns until the conversation cannot go on.
func (c *conversation) hold(ctx context.Context, work Work) error {
	c.withdrawQuestions(ctx) // those of a runner that was killed
	c.inTurn = true
	err := c.oweOpening(ctx, work)
	if err != nil {
		return err
	}
	selfStarted := false
	for {
		err = c.takeTurn(ctx, selfStarted)
		if err != nil {
			return err
		}
		selfStarted, err = c.awaitTurn(ctx)
		if err != nil {
			return err
		}
	}
}

// oweOpening readies the first text that the process gets.
func (c *conversation) oweOpening(ctx context.Context, work Work) error {
	work.Text = cmp.Or(work.Text, c.unheardWork)
	if c.program.resumed {
		if c.current().owesTurn() {
			c.owe(restarted)
		}
		c.oweWork(work)
		return nil
	}
	briefing, err := c.briefing(ctx)
	c.owe(c.opening(work, liveGuide), briefing)
	c.oweWork(work)
	return err
}

// briefing leaves out the undelivered messages, which count as delivered only once the model has them.
func (c *conversation) briefing(ctx context.Context) (text string, err error) {
	observer := c.agent.observer()
	err = observer.persist(ctx, func(ctx context.Context) (err error) {
		text, err = observer.client.CallText(ctx, "briefing", wire.BriefingArgs{NoMail: true})
		return err
	})
	return text, err
}

func (c *conversation) oweWork(work Work) {
	c.unheardWork = cmp.Or(work.Text, c.unheardWork)
	c.owe(work.Text)
}

func (c *conversation) owe(texts ...string) {
	for _, text := range texts {
		if text != "" {
			c.owed = append(c.owed, text)
		}
	}
}

// takeTurn prompts the agent, follows it until it has finished, and sets it idle.
func (c *conversation) takeTurn(ctx context.Context, selfStarted bool) error {
	c.inTurn = true
	err := c.showBusy(ctx)
	if err != nil {
		return err
	}
	err = newTurn(c, selfStarted).follow(ctx)
	if err != nil {
		return err
	}
	// A budget that this turn has used up must pause the team before the next turn begins.
	c.reporter.flush(ctx)
	err = c.endTurn(ctx)
	if err != nil {
		return err
	}
	status, err := c.agent.status(ctx)
	if err == nil && status == wire.MemberBusy { // done, failed and blocked say more than idle
		err = c.agent.setStatus(ctx, wire.MemberIdle, "")
	}
	c.inTurn = false
	c.leaveQueue()
	return err
}

// readMail returns the messages that have yet to be in a text.
func (c *conversation) readMail(ctx context.Context) (mail, error) {
	unheard := slices.Concat(slices.Collect(maps.Values(c.unheard))...)
	return readMail(ctx, c.agent, unheard)
}

// say gives the model what is owed, and those of the messages that fit. It returns how many did.
func (c *conversation) say(ctx context.Context, messages []client.Message) (int, error) {
	letters, shown := mailText(messages)
	c.texts++
	text := session.Text{ID: strconv.Itoa(c.texts), Body: paragraphs(append(slices.Clone(c.owed), letters)...)}
	err := c.program.Send(ctx, text)
	if err != nil {
		return 0, err
	}
	c.owed = nil
	c.unheard[text.ID] = idsOf(shown)
	for _, message := range shown {
		c.given[message.ID] = true
	}
	return len(shown), nil
}

// interrupt ends the program's turn and its commands.
func (c *conversation) interrupt(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.program.Interrupt(ctx)
}

// record does what an event calls for, whether or not a turn is running.
func (c *conversation) record(ctx context.Context, event session.Event) error {
	switch event.Kind {
	case session.Said, session.ToolStarted, session.Failed:
		c.reporter.add(event.Kind, event.Text)
	case session.Used:
		c.reporter.use(event.Usage)
	case session.Heard:
		return c.heard(ctx, event.TextID)
	}
	return nil
}

func (c *conversation) heard(ctx context.Context, textID string) error {
	// Until now the conversation lacked its briefing, and was not worth resuming.
	if !c.saved {
		c.saved = true
		c.unresumable = false
		c.saveConversation(c.program.ID())
	}
	c.unheardWork = "" // work is given with a turn's first text
	ids := c.unheard[textID]
	delete(c.unheard, textID)
	// The receipt outlasts the runner's end, or the next runner would give the messages again.
	ctx, cancel := lingering(ctx)
	defer cancel()
	return c.agent.persist(ctx, func(ctx context.Context) error { return c.agent.observer().client.Delivered(ctx, ids...) })
}
