package up

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/cmd/teamboard/internal/serve"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/server"
	"github.com/teamboard/teamboard/internal/sleep"
)

// probeTimeout is how long whatever is at the server's address has to say that it is teamboard.
const probeTimeout = 5 * time.Second

// withServer sets s.client and calls use. If no server is running, it runs one for that long.
func (s *session) withServer(ctx context.Context, use func() error) error {
	address, err := url.Parse(cmp.Or(s.saved.URL, endpoint.DefaultURL))
	if err != nil {
		return err
	}
	ours := address.Scheme == "http" && endpoint.IsLocal(address.String())
	if ours && isFree(ctx, address) {
		return s.host(address, use)
	}
	if err := s.connect(ctx, address.String(), ours); err != nil {
		return err
	}
	if len(s.saved.Notify) > 0 {
		s.screen.warn("--notify is not used, since a server is running already. That posts alerts only if it was " +
			"started with --notify: try it with `teamboard alerts --test`")
	}
	if hosted, _ := os.ReadFile(s.hostedFile()); string(hosted) == address.String() {
		defer s.standBy(address)()
	}
	return use()
}

func hostPort(address *url.URL) string {
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "80"))
}

// isFree reports whether nothing listens at an address of this machine.
func isFree(ctx context.Context, address *url.URL) bool {
	if address.Port() == "0" {
		return true
	}
	conn, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", hostPort(address))
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, endpoint.ErrRefused)
}

// hostedFile has the address of a server that lasts only as long as some `teamboard up` does.
func (s *session) hostedFile() string {
	return filepath.Join(s.options.Server.Data, "up", "server")
}

// host runs a server while use does. Ctrl-C does not end it, since the pause has yet to reach it then.
func (s *session) host(address *url.URL, use func() error) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var used error
	err := s.serve(ctx, address, func(running *serve.Running) {
		s.client = &client.Client{URL: running.URL, Token: running.OperatorToken()}
		used = use()
		s.flushAlerts(running)
		stop()
	})
	if errors.Is(err, server.ErrRunning) {
		return fmt.Errorf("a server is running on the data folder %s, but not at %s. Give its address with --url",
			s.options.Server.Data, address)
	}
	return cmp.Or(used, err)
}

// flushAlerts gives the last alert, which says how the work ended, time to be posted before the server stops.
func (s *session) flushAlerts(running *serve.Running) {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if err := running.FlushAlerts(ctx); err != nil {
		s.log.Warn("some alerts are left for the next run to post", "error", err)
	}
}

func (s *session) serve(ctx context.Context, address *url.URL, ready func(*serve.Running)) error {
	config := serve.Config{Config: s.options.Server, Listen: hostPort(address)}
	if s.saved.Notify != nil {
		config.Notify = s.saved.Notify
	}
	return serve.Run(ctx, config, func(ctx context.Context, running *serve.Running) error {
		if err := os.MkdirAll(filepath.Dir(s.hostedFile()), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(s.hostedFile(), []byte(running.URL), 0o600); err != nil {
			return err
		}
		defer os.Remove(s.hostedFile())
		ready(running)
		<-ctx.Done()
		return nil
	})
}

// standBy takes over the server of another `teamboard up` when that ends, which it may do hours before this one.
func (s *session) standBy(address *url.URL) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var standing sync.WaitGroup
	var takenOver atomic.Pointer[serve.Running]
	standing.Go(func() {
		for ctx.Err() == nil {
			if isFree(ctx, address) {
				// This fails while the other still has the data folder, or if a third was quicker.
				_ = s.serve(ctx, address, func(running *serve.Running) { takenOver.Store(running) })
			}
			sleep.For(ctx, 2*time.Second)
		}
	})
	return func() {
		if running := takenOver.Load(); running != nil {
			s.flushAlerts(running)
		}
		cancel()
		standing.Wait()
	}
}

// connect makes sure that the server is teamboard before it is sent the operator's token.
func (s *session) connect(ctx context.Context, address string, local bool) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	s.client = &client.Client{URL: address}
	_, err := s.client.Whoami(ctx)
	if isTeamboard := client.Refused(err, wire.CodeUnauthenticated); !isTeamboard && local {
		return fmt.Errorf("the port of %s is in use, and not by teamboard. "+
			"Stop what listens there, or choose another port, as in --url http://127.0.0.1:7701", address)
	} else if !isTeamboard {
		return fmt.Errorf("no teamboard server answers at %s. Start it, or correct --url", address)
	}

	s.client.Token, err = s.options.Token(address)
	if err != nil {
		return err
	}
	who, err := s.client.Whoami(ctx)
	if client.Refused(err, wire.CodeUnauthenticated) {
		return fmt.Errorf("the server at %s does not take this operator token. Give --data the folder that it uses, "+
			"or run a second server on another port, as in --url http://127.0.0.1:7701", address)
	}
	if err != nil {
		return err
	}
	if wire.TokenKind(who.Kind) != wire.KindOperator {
		return fmt.Errorf("this is a %s's token, and `teamboard up` needs the operator's: unset TEAMBOARD_TOKEN", who.Kind)
	}
	return nil
}
