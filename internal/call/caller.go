package call

import (
	"context"
	"crypto/subtle"
	"sync"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// mostCallers bounds what is remembered for each token or member.
const mostCallers = 100_000

// Caller is what never changes about a token's holder.
type Caller struct {
	team.Token
	member *team.Actor
	// generation is the database's when the token was looked up. After a failover its id may be another token's.
	generation int64
}

// Member returns whose token it is, or nil unless it is a member's.
func (c *Caller) Member() *team.Actor { return c.member }

var operator = &Caller{Token: team.Token{Kind: wire.KindOperator}}

// callers remembers the holders of tokens, which saves each call a query.
type callers struct {
	operatorHash string

	mu     sync.RWMutex
	byHash map[string]*Caller
}

func (c *callers) find(hash string) *Caller {
	if subtle.ConstantTimeCompare([]byte(hash), []byte(c.operatorHash)) == 1 {
		return operator
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byHash[hash]
}

func (c *callers) remember(hash string, caller *Caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byHash == nil || len(c.byHash) >= mostCallers {
		c.byHash = map[string]*Caller{}
	}
	c.byHash[hash] = caller
}

// Authenticate returns the holder of a token that works now.
func (s *Service) Authenticate(ctx context.Context, secret string) (*Caller, error) {
	caller, err := s.Identify(ctx, secret)
	if err != nil {
		return nil, err
	}
	return caller, s.Verify(ctx, caller)
}

// Identify returns the holder of a token, but may not notice that the token has been revoked.
// That is enough before a call, which checks the token in its own transaction.
func (s *Service) Identify(ctx context.Context, secret string) (*Caller, error) {
	if secret == "" {
		return nil, fault.New(fault.Unauthenticated,
			"Send a token: Authorization: Bearer TOKEN. The operator's is in operator.token in the server's data folder.")
	}
	hash := team.Hash(secret)
	generation := s.store.Generation()
	known := s.callers.find(hash)
	if known == operator || known != nil && known.generation == generation {
		return known, nil
	}
	caller := &Caller{generation: generation}
	err := s.store.Read(ctx, func(tx *db.Tx) (err error) {
		caller.Token, err = team.Lookup(tx, hash)
		if err == nil && caller.Kind == wire.KindMember {
			caller.member, err = team.Resolve(tx, caller.Token, "", "")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.callers.remember(hash, caller)
	return caller, nil
}

// Verify refuses a token that has been revoked.
func (s *Service) Verify(ctx context.Context, caller *Caller) error {
	if caller.Kind == wire.KindOperator {
		return nil
	}
	return s.store.Read(ctx, caller.Check)
}

// Actor returns who the caller is in the team that a call's team and as name.
// What may change about it is yet to be read with Refresh.
func (s *Service) Actor(ctx context.Context, caller *Caller, teamName, as string) (*team.Actor, error) {
	if known := caller.member; known != nil && known.Is(teamName, as) {
		// Each call refreshes a copy of its own.
		actor := *known
		actor.Team = new(*known.Team)
		return &actor, nil
	}
	var actor *team.Actor
	err := s.store.Read(ctx, func(tx *db.Tx) (err error) {
		actor, err = team.Resolve(tx, caller.Token, teamName, as)
		return err
	})
	return actor, err
}
