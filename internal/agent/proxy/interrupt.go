package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/teamboard/teamboard/safewait"
)

// answerLimit is how long a cancelled call, which is owed no answer, is waited for.
const answerLimit = time.Second

var (
	errNoResult = errors.New("the call gave no result")
	errSettled  = errors.New("the call was settled meanwhile")
)

// guard keeps a tool call under the policy until it is settled. The call's own
// answer goes out from fromServer, in its place among the server's messages;
// to the policy that is the caller losing interest.
func (r *relay) guard(c *call, sent <-chan struct{}) {
	var failure packet
	_, _ = safewait.RunAndReport(c.ctx, r.client.Guard, c.request.Params.Name,
		func(ctx context.Context) (any, error) {
			<-ctx.Done()
			if c.ctx.Err() == nil {
				failure = r.stop(c, sent)
			}
			return nil, errNoResult
		},
		func(interrupted *safewait.InterruptedError) error { return r.report(c, interrupted, failure) })
}

// stop cancels a call at the server, and returns the server's failure if one comes.
func (r *relay) stop(c *call, sent <-chan struct{}) (failure packet) {
	r.mu.Lock()
	c.stopping = true
	r.mu.Unlock()
	go func() { // a server that has stopped reading must not hold up the steer
		<-sent
		r.server.send(context.Background(), compose(object{
			"method": methodCancelled,
			"params": object{"requestId": c.request.ID, "reason": safewait.CodeInterrupted},
		}))
	}()
	select {
	case failure = <-c.failed:
	case <-c.ctx.Done():
	case <-time.After(answerLimit):
	}
	return failure
}

// report answers a call in the server's place.
func (r *relay) report(c *call, interrupted *safewait.InterruptedError, failure packet) error {
	r.mu.Lock()
	wasOpen := r.settle(c)
	if wasOpen {
		r.staleIDs[keyOf(c.request.ID)] = true
		if token := c.request.Params.Meta.ProgressToken; present(token) {
			r.staleTokens[keyOf(token)] = true
		}
	}
	r.mu.Unlock()
	if !wasOpen {
		return errSettled
	}

	// What the tool said as it stopped may tell how far it got.
	var said struct {
		Result struct{ Content []json.RawMessage }
	}
	_ = json.Unmarshal(failure.line, &said)
	return r.write(failedCall(c.request, interrupted.Error(), said.Result.Content...).line)
}
