// Package retry says which failed calls the programs beside an agent give up on.
package retry

import (
	"errors"
	"net/http"

	"github.com/teamboard/teamboard/api/client"
)

// IsUseless reports whether the server has answered no, so that trying again cannot help.
// A rate limit only says "not yet".
func IsUseless(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
}
