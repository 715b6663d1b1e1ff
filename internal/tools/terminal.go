package tools

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

var terminal = call.Define(call.About{
	Permit:      team.Permit{Name: "terminal", Who: team.Members, Effect: team.Speaks},
	Description: "Record what a member's session in a terminal is doing. Its status follows.",
	ForPrograms: true,
}, reportTerminal, nil)

func reportTerminal(c call.Context, tx *db.Tx, args wire.TerminalArgs) (*wire.Done, error) {
	return &wire.Done{OK: true}, team.ReportTerminal(tx, c.Actor(), args)
}

// warnOfDeaf tells a sender which recipients will not hear its message by themselves.
func warnOfDeaf(c call.Context, recipients []wire.Receipt) {
	const mostNamed = 3
	deaf := 0
	for _, to := range recipients {
		if to.NotListening == "" {
			continue
		}
		deaf++
		if deaf <= mostNamed {
			c.Warn("%s is not listening, so the message waits; %s.", prose.Name(to.Member), to.NotListening)
		}
	}
	if deaf > mostNamed {
		c.Warn("%d more are not listening: team_status shows them.", deaf-mostNamed)
	}
}
