package teamboard_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/teamboard/teamboard"
	"github.com/teamboard/teamboard/api/wire"
)

// A program holds a server, makes a team, and steers its lead out of a wait.
func Example() {
	if err := steerTheLead(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: steer: Use PostgreSQL instead.
}

func steerTheLead(ctx context.Context) error {
	data, err := os.MkdirTemp("", "teamboard-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	server, err := teamboard.Open(ctx, teamboard.Config{Data: data})
	if err != nil {
		return err
	}
	defer server.Close()

	user := server.Client(server.OperatorToken())
	team, err := user.TeamCreate(ctx, wire.TeamCreateArgs{Name: "apollo"})
	if err != nil {
		return err
	}
	_, err = user.SendMessage(ctx, wire.SendMessageArgs{To: "lead", Mode: wire.ModeSteer, Body: "Use PostgreSQL instead."})
	if err != nil {
		return err
	}

	lead := server.Client(team.Members[0].Token)
	woken, err := lead.SafeWait(ctx, wire.SafeWaitArgs{Keys: []string{"schema"}})
	if err != nil {
		return err
	}
	fmt.Printf("%s: %s\n", woken.Reason, woken.Steers[0].Body)
	return nil
}
