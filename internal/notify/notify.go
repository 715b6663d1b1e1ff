// Package notify posts alerts to the addresses of --notify, at least once each.
//
// After a team has changed, the notifier compares its alerts with the outbox, and adds those that are new. A sender
// for each address then claims them and posts them. Both steps follow from stored state under a lock, so any number
// of servers may take them.
package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/secret"
	"github.com/teamboard/teamboard/internal/sleep"
)

// Config says where to post.
type Config struct {
	Addresses []string
	Secret    string // signs each post, unless it is ""
	BaseURL   string // where the user reaches the dashboard, or ""
}

// Targets are the addresses of a [Config], once they have been checked.
type Targets struct {
	list    []*target
	baseURL string
	http    *http.Client
}

// Parse checks a configuration. Its error never has an address or the secret.
func Parse(cfg Config) (*Targets, error) {
	baseURL, err := parseBaseURL(cfg.BaseURL)
	if err != nil {
		return nil, err
	}
	signer, err := parseSecret(cfg.Secret)
	if err != nil {
		return nil, err
	}
	targets := &Targets{baseURL: baseURL, http: &http.Client{
		// Posts are rare, so no connection is worth keeping.
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		// A redirect would turn the post into a GET without its body.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for i, address := range cfg.Addresses {
		t, err := parseTarget(address)
		if err != nil {
			return nil, fmt.Errorf("cannot use address %d of --notify: %w", i+1, err)
		}
		t.signer = signer
		t.http = targets.http
		if !slices.ContainsFunc(targets.list, func(other *target) bool { return other.id == t.id }) {
			targets.list = append(targets.list, t)
		}
	}
	return targets, nil
}

func parseBaseURL(given string) (string, error) {
	given = strings.TrimRight(strings.TrimSpace(given), "/")
	if given == "" {
		return "", nil
	}
	parsed, err := url.Parse(given)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", errors.New("--public-url is where your browser reaches the dashboard, such as https://board.example.com")
	}
	return parsed.String(), nil
}

// parseSecret returns nil for no secret.
func parseSecret(given string) (*standardwebhooks.Webhook, error) {
	given = strings.TrimSpace(given)
	if given == "" {
		return nil, nil
	}
	signer, err := standardwebhooks.NewWebhook(given)
	if err != nil {
		return nil, errors.New("TEAMBOARD_NOTIFY_SECRET must be whsec_ and then base64. " +
			"Make one with `echo whsec_$(openssl rand -base64 32)`")
	}
	return signer, nil
}

// Notifier posts a server's alerts. With no targets it does no work.
type Notifier struct {
	store   *db.DB
	masker  secret.Masker
	baseURL string
	senders []*sender
	wake    chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	changed map[int64]bool // the teams to look at, or db.AnyTeam for all
}

// New returns a notifier that has yet to be started.
func New(store *db.DB, targets *Targets, masker secret.Masker) *Notifier {
	n := &Notifier{
		store:   store,
		masker:  masker,
		baseURL: targets.baseURL,
		wake:    make(chan struct{}, 1),
		stop:    func() {},
		changed: map[int64]bool{},
	}
	for _, t := range targets.list {
		n.senders = append(n.senders, newSender(t, store, targets.baseURL))
	}
	return n
}

// Start posts in the background until Stop, beginning with what is left from before.
func (n *Notifier) Start() {
	if len(n.senders) == 0 {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	n.stop = stop
	n.ReconsiderAll()
	n.running.Go(func() { n.collect(ctx) })
	for _, s := range n.senders {
		n.running.Go(func() { s.run(ctx) })
	}
}

// Flush returns once every alert that has been raised is posted, or with an error when ctx ends first.
func (n *Notifier) Flush(ctx context.Context) error {
	if len(n.senders) == 0 {
		return nil
	}
	// The collector may be resting, or be half way through the teams that it has taken.
	if err := n.collectTeams(ctx, map[int64]bool{db.AnyTeam: true}); err != nil {
		return err
	}
	for _, s := range n.senders {
		if err := s.awaitAllSent(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Stop gives up the posts in progress, which the next server makes again.
func (n *Notifier) Stop() {
	n.stop()
	n.running.Wait()
}

// Notice says that a team may have changed.
func (n *Notifier) Notice(teamID int64) {
	if len(n.senders) == 0 || teamID == db.TeamList {
		return
	}
	n.mu.Lock()
	n.changed[teamID] = true
	n.mu.Unlock()
	sleep.Wake(n.wake)
}

// ReconsiderAll says that any team may have changed.
func (n *Notifier) ReconsiderAll() { n.Notice(db.AnyTeam) }

// Test posts a test to each target at once, and says how each took it.
func (n *Notifier) Test(ctx context.Context) []wire.NotifyResult {
	test := wire.Notification{
		ID:   "test-" + strings.ToLower(rand.Text()),
		Kind: wire.NotificationTest,
		Text: "This is a test of teamboard's alerts. Nothing needs you.",
		URL:  link(n.baseURL, "/"),
	}
	results := make([]wire.NotifyResult, len(n.senders))
	var posts sync.WaitGroup
	for i, s := range n.senders {
		posts.Go(func() {
			results[i].Host = s.url.Host
			if err := s.post(ctx, test); err != nil {
				results[i].Error = err.Error()
			}
		})
	}
	posts.Wait()
	return results
}
