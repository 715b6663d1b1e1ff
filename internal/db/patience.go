package db

import (
	"context"
	"errors"
	"time"

	"github.com/teamboard/teamboard/internal/fault"
)

// Every call is answered within 10 s. A call ends at its first transaction that fails,
// and may have one brief wait beside that, so the last two of these add up to 10 s.
const (
	// queuePatience is how long a write may wait for its turn and its lock.
	queuePatience = 6 * time.Second
	// transactionPatience is how long a transaction may take, with that wait.
	transactionPatience = 8 * time.Second
	// briefPatience is for what a call can do without, such as storing its bookkeeping.
	briefPatience = 2 * time.Second
)

// givenUp is the error of a transaction whose context ended before it wrote anything.
func givenUp(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return tooBusy(ctx.Err())
}

func tooBusy(cause error) error {
	return unavailable("The database is too busy, so nothing was written. Try again in a moment.", cause)
}

func unavailable(message string, cause error) *fault.Error {
	return &fault.Error{Code: fault.Unavailable, Message: message, Cause: cause}
}
