package up

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
)

const help = `  TEXT              answers the question that the prompt names, or else steers the lead
  @NAME TEXT        steers a member at once; @* steers all
  /diff TASK        shows what a task changes
  /accept TASK      accepts a task that waits for a review
  /reject TASK WHY  sends it back
  /pause, /resume   stops every agent, and lets them go on
  /budget DOLLARS   sets the budget, and lets the team go on; 0 is none
  /link             prints a new link to the dashboard
  Ctrl-C            pauses the team and ends; teamboard up goes on
`

// serveConsole does what the user types, until Ctrl-C.
func (s *session) serveConsole(ctx context.Context) {
	for {
		// An answer is for the question that stood when the user began to type, whatever has come since.
		var question *wire.Message
		wasTyped := false
		line, err := s.screen.readLine(func() {
			question = s.question.Load()
			wasTyped = true
		})
		if err != nil {
			return
		}
		if !wasTyped { // A line from the history has no first letter.
			question = s.question.Load()
		}
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, farewell)
		err = s.obey(bounded, line, question)
		cancel()
		if err != nil {
			s.screen.event(red, "not done: "+err.Error(), line)
		}
	}
}

func (s *session) obey(ctx context.Context, line string, question *wire.Message) error {
	word, rest := cutWord(line)
	switch {
	case strings.HasPrefix(word, "/") && !strings.ContainsAny(word[1:], "/."): // a path starts a steer
		return s.command(ctx, word, rest)
	case strings.HasPrefix(word, "@"):
		return s.steerByName(ctx, line[1:])
	case question != nil:
		return s.answer(ctx, *question, line)
	}
	return s.steer(ctx, wire.NameLead, line)
}

func cutWord(line string) (word, rest string) {
	word, rest, _ = strings.Cut(line, " ")
	return word, strings.TrimSpace(rest)
}

// steerByName takes the longest start of the line that is a member's name, since a name may have spaces.
func (s *session) steerByName(ctx context.Context, line string) error {
	status, err := s.openTeam(ctx, s.saved.Team)
	if err != nil || status == nil {
		return errors.Join(err, errors.New("cannot read the team"))
	}
	name, body := cutWord(line)
	for _, member := range status.Members {
		if rest, ok := strings.CutPrefix(line, member.Name+" "); ok && len(member.Name) > len(name) {
			name = member.Name
			body = rest
		}
	}
	if body == "" {
		return errors.New("write the steer after the name, as in @ada stop")
	}
	return s.steer(ctx, strings.TrimRight(name, ":,"), body)
}

func (s *session) steer(ctx context.Context, to, body string) error {
	_, err := s.client.SendMessage(ctx, wire.SendMessageArgs{To: to, Body: body, Mode: wire.ModeSteer})
	if err == nil {
		s.screen.event(cyan, "you steered "+to+": "+body, "")
	}
	return err
}

func (s *session) answer(ctx context.Context, question wire.Message, body string) error {
	number, err := strconv.Atoi(body)
	if err == nil && number >= 1 && number <= len(question.Options) {
		body = question.Options[number-1]
	}
	_, err = s.client.SendMessage(ctx, wire.SendMessageArgs{To: question.From, Body: body, ReplyTo: question.ID})
	if err == nil {
		s.screen.event(cyan, fmt.Sprintf("you answered %s (%s): %s", question.From, question.ID, body), "")
	}
	return err
}

func (s *session) command(ctx context.Context, name, rest string) error {
	switch name {
	case "/help":
		s.screen.print(help)
	case "/link":
		s.screen.print(terminal.Line(s.link(ctx)) + "\n")
	case "/pause", "/resume":
		_, err := s.client.TeamUpdate(ctx, wire.TeamUpdateArgs{Paused: new(name == "/pause")})
		return err
	case "/budget":
		return s.setBudget(ctx, rest)
	case "/diff", "/accept", "/reject":
		return s.review(ctx, name, rest)
	default:
		return fmt.Errorf("there is no %s. /help lists the commands", name)
	}
	return nil
}

// ParseDollars reads an amount as a person types it.
func ParseDollars(typed string) (float64, error) {
	dollars, err := strconv.ParseFloat(strings.Trim(typed, "$ "), 64)
	if err != nil || dollars < 0 || math.IsNaN(dollars) || math.IsInf(dollars, 0) {
		return 0, errors.New("give a number of dollars, as in 20 or 7.50")
	}
	return dollars, nil
}

func (s *session) setBudget(ctx context.Context, typed string) error {
	dollars, err := ParseDollars(typed)
	if err != nil {
		return err
	}
	change := wire.TeamUpdateArgs{SettingsChange: wire.SettingsChange{BudgetUSD: &dollars}, Paused: new(false)}
	_, err = s.client.TeamUpdate(ctx, change)
	if err == nil {
		s.screen.event(cyan, fmt.Sprintf("you set the budget to $%.2f", dollars), "")
	}
	return err
}

func (s *session) review(ctx context.Context, command, rest string) error {
	word, note := cutWord(rest)
	var id wire.TaskID
	if id.UnmarshalText([]byte(word)) != nil {
		return fmt.Errorf("name a task, as in %s t3", command)
	}
	if command == "/diff" {
		details, err := s.client.TaskGet(ctx, wire.TaskGetArgs{TaskID: id, Diff: true})
		if err == nil {
			s.showDiff(details.Diff)
		}
		return err
	}
	verdict := wire.Verdict(strings.TrimPrefix(command, "/"))
	_, err := s.client.TaskReview(ctx, wire.TaskReviewArgs{TaskID: id, Verdict: verdict, Note: note})
	if err == nil {
		s.screen.event(cyan, fmt.Sprintf("you %sed %s", verdict, id), "")
	}
	return err
}

func (s *session) showDiff(diff string) {
	if diff == "" {
		diff = "It has no diff: it changes nothing, or has not been checked yet."
	}
	colours := map[byte]colour{'+': green, '-': red, '@': cyan}
	var text strings.Builder
	for line := range strings.Lines(terminal.Text(diff)) {
		text.WriteString(s.screen.paint(colours[line[0]], strings.TrimSuffix(line, "\n")) + "\n")
	}
	s.screen.print(text.String())
}
