package client

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/teamboard/teamboard/internal/endpoint"
)

var sharedHTTP = endpoint.NewHTTPClient(0)

// send makes one request. It returns a response only if that is a success.
func (c *Client) send(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	base, err := endpoint.URL(c.URL)
	if err != nil {
		return nil, err
	}
	token, err := endpoint.Token(c.Token)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, base+path, body)
	if err != nil {
		return nil, err
	}
	if c.Observe {
		query := req.URL.Query()
		query.Set("observe", "true")
		req.URL.RawQuery = query.Encode()
	}
	if header != nil {
		req.Header = header
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	sender := c.HTTP
	if sender == nil {
		sender = sharedHTTP
	}
	resp, err := sender.Do(req)
	if err != nil {
		return nil, lost(req, err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, refusal(resp)
	}
	return resp, nil
}

// noAnswer is a request that may or may not have reached the server.
type noAnswer struct {
	server string
	cause  error
}

func lost(req *http.Request, err error) error {
	if ended := req.Context().Err(); ended != nil {
		return ended
	}
	return &noAnswer{server: req.URL.Scheme + "://" + req.URL.Host, cause: err}
}

func (e *noAnswer) Unwrap() error { return e.cause }

func (e *noAnswer) Error() string {
	cause := e.cause
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err
	}
	if op, ok := errors.AsType[*net.OpError](cause); ok && op.Op == "dial" {
		return fmt.Sprintf("no server at %s (%s): start one with `teamboard serve`, or set TEAMBOARD_URL",
			e.server, strings.TrimPrefix(op.Err.Error(), "connect: "))
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](cause); unknown {
		return fmt.Sprintf("%s has a certificate from an unknown authority: to trust it, "+
			"set SSL_CERT_FILE to its PEM file, or add it to the system's store", e.server)
	}
	return fmt.Sprintf("no answer from %s: %v", e.server, cause)
}
