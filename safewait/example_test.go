package safewait_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/teamboard/teamboard/safewait"
)

// With no source of steers, Wait is a plain race.
func ExampleWait() {
	build, deploy := make(chan string, 1), make(chan string, 1)
	build <- "green"

	result, err := safewait.Wait(context.Background(), time.Minute, nil, safewait.Receive(build), safewait.Receive(deploy))
	fmt.Println(result.Reason, result.Value, err)
	// Output: condition green <nil>
}

// A steer ends the wait. A followup stays queued for the next turn.
func ExampleWait_steer() {
	var inbox safewait.Inbox
	go func() {
		inbox.Send(safewait.Message{Mode: safewait.ModeFollowup, Content: "then update the docs"})
		inbox.Send(safewait.Message{Content: "stop: wrong branch"})
	}()

	build := make(chan string)
	result, _ := safewait.Wait(context.Background(), time.Minute, &inbox, safewait.Receive(build))
	fmt.Println(result.Reason, "-", result.Steers[0].Content)
	fmt.Println("queued -", inbox.Take()[0].Content)
	// Output:
	// steer - stop: wrong branch
	// queued - then update the docs
}

// A steer interrupts any function that heeds its context.
func ExampleRun() {
	var inbox safewait.Inbox
	go inbox.Send(safewait.Message{Content: "stop: wrong branch"})
	build := func(ctx context.Context) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}

	guard := &safewait.Guard{Steers: &inbox}
	_, err := safewait.Run(context.Background(), guard, "build", build)
	if stopped, ok := errors.AsType[*safewait.InterruptedError](err); ok {
		fmt.Println(stopped.Code(), "-", stopped.Steers[0].Content)
	}
	// Output: TOOL_INTERRUPTED_BY_STEERING - stop: wrong branch
}
