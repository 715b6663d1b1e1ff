package runner

import (
	"context"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/client"
)

func TestOnlyAFinalRefusalEndsARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := []int{http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusUnauthorized}
		err := newCaller(client.Client{}, slog.New(slog.DiscardHandler)).persist(t.Context(), func(context.Context) error {
			status := answers[0]
			answers = answers[1:]
			return &client.Error{Status: status}
		})
		require.Equal(t, &client.Error{Status: http.StatusUnauthorized}, err)
	})
}
