package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/version"
	"github.com/teamboard/teamboard/team"
)

// postPatience is how long a receiver has to answer.
const postPatience = 10 * time.Second

// target is an address of --notify. Its path is often a secret, so only its host is ever shown.
type target struct {
	id     string // a hash of the address
	url    *url.URL
	format format
	signer *standardwebhooks.Webhook // or nil
	http   *http.Client
}

// parseTarget reads an address, which may name its format before its scheme: slack+https://….
func parseTarget(address string) (*target, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Hostname() == "" {
		return nil, errors.New("it is no URL. Give the whole address, such as https://example.com/hook")
	}
	t := &target{id: team.Hash(parsed.String()), url: parsed, format: formatOf(parsed)}
	if name, scheme, named := strings.Cut(parsed.Scheme, "+"); named {
		t.format = formats[name]
		parsed.Scheme = scheme
	}
	if t.format == nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("it must begin with https:// or http://, after any of json+, slack+, discord+ and ntfy+")
	}
	return t, nil
}

// refusal is an answer other than a success.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string {
	text := fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
	if r.status < http.StatusBadRequest {
		return text + ", and a redirect is not followed. Give --notify the address that it leads to"
	}
	if r.status < http.StatusInternalServerError && r.status != http.StatusTooManyRequests {
		return text + ". Check the address given to --notify"
	}
	return text
}

// post sends a notification once. Its error never has the address.
func (t *target) post(ctx context.Context, n wire.Notification) error {
	attempt, cancel := context.WithTimeout(ctx, postPatience)
	defer cancel()
	request, err := t.newRequest(attempt, n)
	if err != nil {
		return err
	}
	response, err := t.http.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer within %s. A receiver should answer first, and do its work after", postPatience)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("it could not be reached (%w). Check that it runs, and the address given to --notify", failed.Err)
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // if there is none, the back-off decides
		return refusal{response.StatusCode, time.Duration(seconds) * time.Second}
	}
	return nil
}

func (t *target) newRequest(ctx context.Context, n wire.Notification) (*http.Request, error) {
	body, header := t.format(n)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its address cannot be requested. Check the address given to --notify")
	}
	now := time.Now()
	header.Set("User-Agent", "teamboard/"+version.String())
	header.Set(standardwebhooks.HeaderWebhookID, n.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if t.signer != nil {
		signature, err := t.signer.Sign(n.ID, now, body)
		if err != nil {
			return nil, err
		}
		header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	request.Header = header
	return request, nil
}
