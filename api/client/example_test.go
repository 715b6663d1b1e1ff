package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/safewait"
)

// A lead sleeps until a member writes, and then until the human steers it.
func Example() {
	ctx := context.Background()
	user, lead, ada := exampleTeam()

	if _, err := ada.Put(ctx, "results/schema", "three tables"); err != nil {
		log.Fatal(err)
	}
	var woken client.WaitResult
	if err := lead.Wait(ctx, "list_blackboard", map[string]any{"prefix": "results/"}, &woken); err != nil {
		log.Fatal(err)
	}
	fmt.Println(woken.Reason, woken.Changes[0].Key, "by", woken.Changes[0].By)

	if err := user.Write(ctx, "send_message", map[string]any{"to": "lead", "mode": "steer", "body": "Use four."}, nil); err != nil {
		log.Fatal(err)
	}
	var steered client.WaitResult
	if err := lead.Wait(ctx, "list_blackboard", map[string]any{"prefix": "results/", "since": woken.Cursor}, &steered); err != nil {
		log.Fatal(err)
	}
	fmt.Println(steered.Reason, steered.Steers[0].Body)
	// Output:
	// condition results/schema by ada
	// steer Use four.
}

func ExampleClient_Write() {
	_, lead, _ := exampleTeam()

	// One task, even if the server restarts between its commit and its answer.
	var created struct{ Task struct{ ID, Status string } }
	if err := lead.Write(context.Background(), "task_create", map[string]any{"subject": "Draft the schema"}, &created); err != nil {
		log.Fatal(err)
	}
	fmt.Println(created.Task.ID, created.Task.Status)
	// Output: t1 pending
}

func ExampleClient_Wait() {
	_, lead, _ := exampleTeam()

	var result struct {
		client.WaitResult
		Pending []struct{ Type, Name string }
	}
	err := lead.Wait(context.Background(), "safe_wait", map[string]any{"keys": []string{"schema"}, "timeout": 0.01}, &result)
	if err != nil {
		log.Fatal(err)
	}
	if result.Reason == safewait.ReasonTimeout {
		fmt.Println("still waiting for", result.Pending[0].Type, result.Pending[0].Name)
	}
	// Output: still waiting for key schema
}

func ExampleClient_PutIf() {
	_, lead, ada := exampleTeam()

	for _, member := range []*client.Client{ada, lead} {
		version, err := member.PutIf(context.Background(), "lock", "mine", 0)
		if refused, ok := errors.AsType[*client.Error](err); ok {
			fmt.Println(refused.Code, refused.Details["current_version"])
		} else {
			fmt.Println("took it at version", version)
		}
	}
	// Output:
	// took it at version 1
	// version_conflict 1
}

// A member follows the results, and hears the human on the same stream.
func ExampleClient_Watch() {
	ctx := context.Background()
	user, lead, ada := exampleTeam()

	watcher, err := ada.Watch(ctx, "results/", "")
	if err != nil {
		log.Fatal(err)
	}
	defer watcher.Close()

	_, _ = lead.Put(ctx, "results/schema", "three tables")
	news, _ := watcher.Next()
	fmt.Println(news.Reason, news.Changes[0].Key, "=", news.Changes[0].Preview)

	_ = user.Write(ctx, "send_message", map[string]any{"to": "ada", "mode": "steer", "body": "Use four."}, nil)
	news, _ = watcher.Next()
	steer := news.Steers[0]
	fmt.Println(news.Reason, steer.Body)

	_, _ = lead.Put(ctx, "results/schema", "four tables")
	news, _ = watcher.Next(steer.ID) // which acks the steer
	fmt.Println(news.Reason, news.Changes[0].Key, "=", news.Changes[0].Preview)
	// Output:
	// condition results/schema = three tables
	// steer Use four.
	// condition results/schema = four tables
}

func ExampleClient_Events() {
	ctx := context.Background()
	user, _, ada := exampleTeam()

	stream, err := user.Events(ctx, "")
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Close()

	_ = ada.Call(ctx, "set_status", map[string]any{"status": "busy"}, nil)
	change, _ := stream.Next()
	fmt.Println(change.Type, change.Member, change.Status)
	// Output: member.status ada busy
}
