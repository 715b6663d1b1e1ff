package doze

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sleeper answers with the request's body and the client's address. It dozes first unless the body is "now".
// What comes before a "|" is sent before it sleeps.
type sleeper struct {
	url          string
	room         *Room
	server       *http.Server
	asleep, wake chan struct{}
	hungUp       chan struct{}
}

func newSleeper(t *testing.T) *sleeper {
	s := &sleeper{room: NewRoom(0), asleep: make(chan struct{}), wake: make(chan struct{}), hungUp: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.room.Serve(w, r, func(ctx context.Context, w http.ResponseWriter, asleep func()) {
			if string(body) != "now" {
				asleep()
			}
			w.Header().Set("Client", r.RemoteAddr)
			w.WriteHeader(http.StatusTeapot)
			if start, rest, found := bytes.Cut(body, []byte("|")); found {
				_, _ = w.Write(start)
				_ = http.NewResponseController(w).Flush()
				body = rest
			}
			if string(body) != "now" {
				s.sleep(ctx)
			}
			if string(body) == "panic" {
				panic("on purpose")
			}
			_, _ = w.Write(body)
		})
	}))
	s.url, s.server = server.URL, server.Config
	go s.server.Serve(s.room) //nolint:errcheck // it ends with the room
	t.Cleanup(func() {
		server.Close()
		s.room.Close()
	})
	return s
}

func (s *sleeper) sleep(ctx context.Context) {
	s.asleep <- struct{}{}
	select {
	case <-s.wake:
	case <-ctx.Done():
		close(s.hungUp)
	}
}

func (s *sleeper) post(t *testing.T, body string) (client string) {
	response, err := http.Post(s.url, "text/plain", strings.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, body, string(answer))
	require.Equal(t, http.StatusTeapot, response.StatusCode)
	return response.Header.Get("Client")
}

func TestAConnectionServesOnAfterDozing(t *testing.T) {
	s := newSleeper(t)
	first := s.post(t, "now")
	for range 3 {
		go func() { s.wake <- <-s.asleep }()
		require.Equal(t, first, s.post(t, "later"))
		require.Equal(t, first, s.post(t, "now"))
	}
}

func TestADozingRequestCanStreamItsAnswer(t *testing.T) {
	s := newSleeper(t)
	response, err := http.Post(s.url, "text/plain", strings.NewReader("early|late"))
	require.NoError(t, err)
	defer response.Body.Close()
	start := make([]byte, len("early"))
	_, err = io.ReadFull(response.Body, start)
	require.NoError(t, err)
	require.Equal(t, "early", string(start))

	s.wake <- <-s.asleep
	rest, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, "late", string(rest))
	require.Equal(t, response.Header.Get("Client"), s.post(t, "now"), "the connection serves on")
}

func TestAPanicEndsOnlyItsOwnConnection(t *testing.T) {
	s := newSleeper(t)
	go func() { s.wake <- <-s.asleep }()
	_, err := http.Post(s.url, "text/plain", strings.NewReader("panic"))
	require.ErrorIs(t, err, io.EOF)
	s.post(t, "now")
}

func TestADozingRequestHearsItsClientHangUp(t *testing.T) {
	t.Run("on a connection that has dozed before", func(t *testing.T) {
		s := newSleeper(t)
		go func() { s.wake <- <-s.asleep }()
		s.post(t, "later")
		s.hangUpAfter(t, func() {})
	})
	t.Run("once the room has closed", func(t *testing.T) {
		s := newSleeper(t)
		s.hangUpAfter(t, func() { s.room.Close() })
	})
}

// hangUpAfter sends a request, does something while it dozes, and returns once the server has heard it hang up.
func (s *sleeper) hangUpAfter(t *testing.T, meanwhile func()) {
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-s.asleep
		meanwhile()
		hangUp()
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, strings.NewReader("later"))
	require.NoError(t, err)
	_, err = http.DefaultClient.Do(request)
	require.ErrorIs(t, err, context.Canceled)
	<-s.hungUp
	s.room.Wait(t.Context())
}

func TestADozingRequestIsAnsweredAfterShutdown(t *testing.T) {
	s := newSleeper(t)
	go func() {
		<-s.asleep
		_ = s.server.Shutdown(t.Context())
		close(s.wake)
	}()
	s.post(t, "later")
	s.room.Wait(t.Context())
}
