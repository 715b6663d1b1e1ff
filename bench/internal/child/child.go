// Package child holds the small programs that benchmarks need as separate
// processes. The benchmark's own binary plays each: "bench child NAME ARGS".
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Marker is the first argument of a child.
const Marker = "child"

// The children.
const (
	Floor   = "floor"   // ADDRESS FILE: an HTTP server that commits each POST's body, and answers a GET with the next
	Sleeper = "sleeper" // prints a line, and another when it gets SIGTERM
	Echo    = "echo"    // an MCP server on stdio, with the one tool "echo"
)

// Argv is the command line that starts a child.
func Argv(name string, args ...string) []string {
	self := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	return append([]string{self, Marker, name}, args...)
}

// Main plays the child that args, those after the marker, name.
func Main(args []string) error {
	switch {
	case len(args) == 3 && args[0] == Floor:
		return floor(args[1], args[2])
	case len(args) == 1 && args[0] == Sleeper:
		return sleeper()
	case len(args) == 1 && args[0] == Echo:
		return echo()
	}
	return fmt.Errorf("no such child: %q", args)
}

func sleeper() error {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	fmt.Println("sleeping")
	<-terminated
	fmt.Println("signalled")
	return errors.New("stopped by SIGTERM")
}

func echo() error {
	server := mcp.NewServer(&mcp.Implementation{Name: Echo, Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: Echo, InputSchema: map[string]any{"type": "object"}},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(req.Params.Arguments)}}}, nil
		})
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
