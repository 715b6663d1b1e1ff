// Command teamboard is the team server and its command-line client.
package main

import (
	"os"

	"github.com/teamboard/teamboard/cmd/teamboard/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
