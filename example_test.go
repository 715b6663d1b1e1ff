package teamboard_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/teamboard/teamboard"
	"github.com/teamboard/teamboard/api/client"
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
	var team struct{ Members []struct{ Token string } }
	if err := user.Call(ctx, "team_create", map[string]any{"name": "apollo"}, &team); err != nil {
		return err
	}
	steer := map[string]any{"to": "lead", "mode": "steer", "body": "Use PostgreSQL instead."}
	if err := user.Call(ctx, "send_message", steer, nil); err != nil {
		return err
	}

	lead := server.Client(team.Members[0].Token)
	var woken client.WaitResult
	if err := lead.Wait(ctx, "safe_wait", map[string]any{"keys": []string{"schema"}}, &woken); err != nil {
		return err
	}
	fmt.Printf("%s: %s\n", woken.Reason, woken.Steers[0].Body)
	return nil
}
