package client_test

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/safewait"
)

// A steer for the member in TEAMBOARD_TOKEN stops the tool, and the error is
// then the text to give the model. With no server, the tool runs anyway.
func ExampleClient_Steers() {
	guard := &safewait.Guard{Steers: client.FromEnv().Steers()}
	output, err := safewait.Run(context.Background(), guard, "go env", func(ctx context.Context) ([]byte, error) {
		return exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	})
	fmt.Println(string(output), err)
}
