package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
)

func init() {
	register(groupPeople, personCommand(&cobra.Command{
		Use:   "ack ID...",
		Short: "Acknowledge steers, so that they end no more waits",
		Args:  takesArgs(1, math.MaxInt),
	}, func(p *person, ids []string) error {
		return p.call("ack_messages", wire.AckMessagesArgs{IDs: ids}, nil)
	}))
}
