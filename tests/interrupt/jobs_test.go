//go:build unix

package interrupt

import (
	"context"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// jobServerArgument makes the test binary an MCP server on stdio.
const jobServerArgument = "serve-jobs"

func serveJobsOnStdio() {
	_ = newJobServer().Run(context.Background(), &mcp.StdioTransport{})
}

// newJobServer is somebody else's MCP server, with a job that takes 120 s
// unless finish_job ends it. A wait for the job reports progress once it is parked.
func newJobServer() *mcp.Server {
	job, finish := context.WithTimeout(context.Background(), 120*time.Second)
	wait := func(ctx context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Message: "parked"})
		select {
		case <-job.Done():
			return say("the job is done")
		case <-time.After(60 * time.Second):
			return say("the job still runs")
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "jobs", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "wait_for_job"}, wait)
	mcp.AddTool(server, &mcp.Tool{Name: "deploy"}, wait)
	mcp.AddTool(server, &mcp.Tool{Name: "finish_job"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		finish()
		return say("finished")
	})
	mcp.AddTool(server, &mcp.Tool{Name: "nap"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		select {
		case <-time.After(500 * time.Millisecond): // longer than the grace period
			return say("rested")
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	})
	mcp.AddTool(server, &mcp.Tool{Name: "crash"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		os.Exit(3)
		return say("")
	})
	return server
}

func say(text string) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}
