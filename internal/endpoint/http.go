package endpoint

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Proxy is [http.ProxyFromEnvironment], but never for this machine. net/http knows
// only loopback as that, and would hand the proxy a token that is meant for 0.0.0.0.
func Proxy(request *http.Request) (*url.URL, error) {
	if IsLocal(request.URL.String()) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}

// NewHTTPClient returns a client for a teamboard server. If a connection
// is refused, it tries again for as long as the server may take to restart.
func NewHTTPClient(restart time.Duration) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               Proxy,
			DialContext:         dialer{restart}.dial,
			ForceAttemptHTTP2:   true,
			TLSHandshakeTimeout: 10 * time.Second,
			// Every parked wait holds a connection, and they all come back together when a write wakes them.
			MaxIdleConnsPerHost: 1024,
			IdleConnTimeout:     90 * time.Second,
		},
		// Following a redirect would turn a call into a GET without its arguments.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type dialer struct{ restart time.Duration }

// dial may always try again, since nothing has been sent yet.
func (d dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	giveUp := time.Now().Add(d.restart)
	for {
		conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
		if !errors.Is(err, ErrRefused) || !time.Now().Before(giveUp) {
			return conn, err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, err
		}
	}
}
