package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/terminal"
)

func (s *setup) say(format string, args ...any) {
	fmt.Fprintln(s.out, terminal.Line(fmt.Sprintf(format, args...)))
}

func (s *setup) show(plan *harness.Plan) {
	for _, file := range plan.Files {
		switch {
		case file.New != nil:
			content := strings.ReplaceAll(string(file.New), "\r\n", "\n")
			fmt.Fprintf(s.out, "==> %s <==\n%s\n", file.Name, terminal.Text(content))
		case file.Changed():
			fmt.Fprintf(s.out, "==> %s would be deleted <==\n", file.Name)
		}
	}
}

func (s *setup) advise(t *setupTarget) {
	login, saved := t.logins.For("")
	switch {
	case !saved:
		s.say("No token is saved: %s needs TEAMBOARD_TOKEN in its environment, as the runner gives it.", t.Title)
	case login.Member != "":
		s.say("%s is %s of team %s here, at %s.", t.Title, login.Member, login.Team, login.URL)
	default:
		s.say("%s can now create and lead teams at %s. Ask it to.", t.Title, login.URL)
		if t.HidesSubagents {
			s.say("Its hooks stay silent with this token, because they cannot tell a subagent from the lead. " +
				"With --team and --member they work.")
		}
		if len(s.Wrap) > 0 {
			s.say("With this token the proxy cannot tell whose call it carries, so no steer ends one. " +
				"With --team and --member it can.")
		}
	}
	for _, other := range t.logins[min(1, len(t.logins)):] {
		switch {
		case other.Member == "":
		case other.SameTeam(login):
			s.say("Its next terminal is %s. To pick that one, set TEAMBOARD_AS=%[1]s.", other.Member)
		case t.logins.Picks(other):
			s.say("To start it as %s of team %s instead, set TEAMBOARD_AS=%[1]s.", other.Member, other.Team)
		}
	}
	if token := os.Getenv("TEAMBOARD_TOKEN"); saved && token != "" && token != login.Token {
		s.say("Unset TEAMBOARD_TOKEN before you start it, or it uses that token instead.")
	}
	s.say("Next: start `%s` in this folder. %s", t.Name, t.FirstStart)
}
