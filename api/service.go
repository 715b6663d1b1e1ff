// Package api defines each tool once, and serves the tools over HTTP and MCP.
// It serves the server and is no library: programs use package api/client.
package api

import (
	"context"
	"crypto/subtle"
	"sync"
	"sync/atomic"

	"github.com/teamboard/teamboard/internal/clock"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/doze"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/flow"
	"github.com/teamboard/teamboard/internal/history"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// mostCallers bounds the cache of known tokens.
const mostCallers = 100_000

// Config is what a [Service] is made of.
type Config struct {
	Store         *db.DB
	Hub           *watch.Hub
	Presence      *team.Presence
	Clock         *clock.Clock
	Pruner        *history.Pruner
	Sleepers      *doze.Room
	OperatorToken string
	// RateLimit is how many writes a second each member may make, or 0 for any number.
	RateLimit float64
}

// Service runs the tools.
type Service struct {
	store        *db.DB
	hub          *watch.Hub
	presence     *team.Presence
	clock        *clock.Clock
	pruner       *history.Pruner
	sleepers     *doze.Room
	operatorHash string
	stopping     atomic.Bool
	intake       intake
	encoding     *flow.Budget
	rates        rates

	mu      sync.RWMutex
	callers map[string]*Caller // by the hash of a secret
}

// New returns a service.
func New(c Config) *Service {
	return &Service{store: c.Store, hub: c.Hub, presence: c.Presence, clock: c.Clock, pruner: c.Pruner, sleepers: c.Sleepers,
		operatorHash: team.Hash(c.OperatorToken), intake: newIntake(), encoding: flow.NewBudget("result", bulkAtOnce, bulkAtOnce/2),
		rates: rates{perSecond: c.RateLimit}, callers: map[string]*Caller{}}
}

// Stop ends every wait and stream, now and from now on, with the reason "shutdown".
func (s *Service) Stop() {
	s.stopping.Store(true)
	s.hub.WakeAll()
}

// Caller is what never changes about a token's holder.
type Caller struct {
	team.Token
	member *team.Actor // of a member token
}

var operator = &Caller{Token: team.Token{Kind: team.KindOperator}}

// Authenticate returns the holder of a token that works now.
func (s *Service) Authenticate(secret string) (*Caller, error) {
	caller, err := s.identify(secret)
	if err != nil {
		return nil, err
	}
	return caller, s.verify(caller)
}

// identify does not notice that a token it knows has been revoked. Each call does, in its own transaction.
func (s *Service) identify(secret string) (*Caller, error) {
	if secret == "" {
		return nil, fault.New(fault.Unauthenticated, "Send a token: Authorization: Bearer TOKEN. The operator's is in operator.token in the server's data folder.")
	}
	hash := team.Hash(secret)
	if subtle.ConstantTimeCompare([]byte(hash), []byte(s.operatorHash)) == 1 {
		return operator, nil
	}
	s.mu.RLock()
	caller := s.callers[hash]
	s.mu.RUnlock()
	if caller != nil {
		return caller, nil
	}
	caller = &Caller{}
	err := s.store.Read(context.TODO(), func(tx *db.Tx) (err error) {
		if caller.Token, err = team.Lookup(tx, hash); err == nil && caller.Kind == team.KindMember {
			caller.member, err = team.Resolve(tx, caller.Token, "", "")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.callers) == mostCallers {
		clear(s.callers)
	}
	s.callers[hash] = caller
	return caller, nil
}

func (s *Service) verify(caller *Caller) error {
	if caller.Kind == team.KindOperator {
		return nil
	}
	return s.store.Read(context.TODO(), caller.Check)
}

// Actor returns who the caller is in the team that a call's team and as name.
// What may change about it is yet to be read with Refresh.
func (s *Service) Actor(caller *Caller, teamName, as string) (actor *team.Actor, err error) {
	if known := caller.member; known != nil && known.Is(teamName, as) {
		actor, ownTeam := *known, *known.Team
		actor.Team = &ownTeam
		return &actor, nil
	}
	err = s.store.Read(context.TODO(), func(tx *db.Tx) error {
		actor, err = team.Resolve(tx, caller.Token, teamName, as)
		return err
	})
	return actor, err
}
