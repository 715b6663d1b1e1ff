package cli

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "steer TO [TEXT]...",
		Short: "Interrupt a member now with new directions",
		Long: `Send a steer to a member, or to all with '*'. It ends their waits at once. With
no TEXT, read it from stdin.

--wait follows it from queued to delivered (the agent was shown it) to consumed
(the agent acknowledged it). It exits 0 once all have consumed it, 124 for a
timeout, and 69 if it was replaced, or a recipient or the team is gone.`,
		Example: `  teamboard steer ada --wait 'Stop: the schema changed'
  teamboard steer '*' --hold 'Do not deploy'`,
		Args:              takesArgs(1, math.MaxInt),
		ValidArgsFunction: completeFirst(memberNames),
	}, func(p *person, words []string) error {
		if err := p.checkWaitFlags(); err != nil {
			return err
		}
		body, err := p.textOrStdin(words[1:])
		if err != nil {
			return err
		}
		args := p.flagArgs("hold", "replaces")
		args["to"] = words[0]
		args["body"] = body
		args["mode"] = wire.ModeSteer
		if p.flagIsOn("wait") {
			return steerAndFollow(p, args)
		}
		return sendMessage(p, args)
	})
	flags := cmd.Flags()
	flags.Bool("hold", false, "refuse the member's writes and tools until it acknowledges the steer")
	flags.String("replaces", "", "the id of your earlier message that this withdraws")
	flags.Bool("wait", false, "show the steer's progress until it is consumed")
	flags.Var(new(durationFlag), "timeout", "give up on --wait after this long (default: never)")
	register(groupPeople, cmd)
}

// steerAndFollow ends on message_get's watch. That fires only at the end, so
// the steps on the way come from the event stream.
func steerAndFollow(p *person, args toolArgs) error {
	ctx, stop := context.WithCancel(p.ctx)
	defer stop()
	stream, err := p.Events(ctx, "")
	if err != nil {
		return err
	}
	defer stream.Close()

	var sent wire.MessageSent
	if err := p.Call(ctx, "send_message", args, &sent); err != nil {
		return err
	}
	p.warn(sent.Warnings)
	progress := &steerProgress{p: p, id: sent.ID, shown: map[steerStep]bool{}}
	var following errgroup.Group
	following.Go(func() error { return progress.follow(stream) })

	final, err := p.MessageGet(ctx, wire.MessageGetArgs{ID: sent.ID, Waiting: p.waiting()})
	stop()
	_ = following.Wait() // the last answer has every step that the stream missed
	if err != nil {
		return err
	}
	p.report(final)
	consumed := progress.finish(final)
	if final.Reason == safewait.ReasonCondition && !consumed {
		return exitWaitGone
	}
	return p.endWait(final.Reason)
}

// steerProgress prints each step of each recipient once.
type steerProgress struct {
	p      *person
	id     wire.MessageID
	sentAt time.Time
	shown  map[steerStep]bool
}

type steerStep struct {
	member string
	state  wire.MessageState
}

func (s *steerProgress) follow(stream *client.Stream) error {
	for {
		change, err := stream.Next()
		if err != nil {
			return err
		}
		if change.Message != s.id.String() {
			continue
		}
		state := wire.MessageState(strings.TrimPrefix(change.Type, "message."))
		if change.Type == "message.sent" {
			state = wire.MessageQueued
		}
		s.show(steerStep{change.Member, state}, change.At)
	}
}

// finish shows the steps that are left, and reports whether every recipient has consumed the steer.
func (s *steerProgress) finish(final *wire.Thread) (consumed bool) {
	consumed = true
	for _, to := range final.Recipients {
		s.show(steerStep{to.Member, wire.MessageQueued}, final.SentAt.Std())
		s.show(steerStep{to.Member, wire.MessageDelivered}, to.DeliveredAt.Std())
		s.show(steerStep{to.Member, wire.MessageConsumed}, to.ConsumedAt.Std())
		if to.State == wire.MessageReplaced || to.State == wire.MessageUndeliverable {
			s.show(steerStep{to.Member, to.State}, time.Now())
			consumed = false
		}
	}
	return consumed
}

func (s *steerProgress) show(step steerStep, at time.Time) {
	if at.IsZero() || s.shown[step] {
		return
	}
	s.shown[step] = true
	if s.sentAt.IsZero() {
		s.sentAt = at
	}
	line := fmt.Sprintf("%s  %s  %-9s  %s", clock(at), s.id, terminal.Line(string(step.state)), terminal.Line(step.member))
	if step.state != wire.MessageQueued {
		line += "  +" + at.Sub(s.sentAt).Round(time.Millisecond).String()
	}
	s.p.show(line + "\n")
}
