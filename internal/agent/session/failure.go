package session

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/lazy"
)

// Some programs pass on only the words of their model's error, and not its status.
var (
	saysLoggedOut = lazy.Regexp(`(?i)\b401\b|unauthori[sz]ed|authenticat|not logged in|api[ _-]?key|credential`)
	saysLimited   = lazy.Regexp(`(?i)\b(429|50[0234]|529)\b|(rate|usage|spend).?limit|too many requests|quota|` +
		`overloaded|unavailable|capacity|exhausted|timed? ?out|connect|network|fetch failed`)
)

// failure is how a turn or an opening has gone wrong.
type failure struct {
	text      string
	status    int // HTTP, if known
	limited   bool
	loggedOut bool
	resetAt   time.Time
}

// The error codes of JSON-RPC and ACP that need their own advice.
const (
	codeAuthRequired   = -32000
	codeMethodNotFound = -32601
)

// failureOf reads the error of a request. Gemini CLI uses its model's HTTP status as the code.
func failureOf(err error) failure {
	f := failure{text: err.Error()}
	if refusal, ok := errors.AsType[*rpcError](err); ok {
		f.status = max(refusal.code, 0)
		f.loggedOut = refusal.code == codeAuthRequired && !saysLimited().MatchString(f.text)
	}
	return f
}

// isLimit reports whether waiting may mend it.
func (f failure) isLimit() bool {
	switch {
	case f.limited, f.status == http.StatusTooManyRequests, f.status == http.StatusRequestTimeout, f.status >= 500:
		return true
	case f.loggedOut, f.status != 0:
		return false
	}
	return saysLimited().MatchString(f.text)
}

func (f failure) isLoggedOut() bool {
	return f.loggedOut || f.status == http.StatusUnauthorized || saysLoggedOut().MatchString(f.text)
}

// failTurn ends the turn with an error of the program or its model.
func (c *conversation) failTurn(f failure) {
	switch {
	case c.interrupting():
		c.endTurn(Event{Ending: Interrupted})
	case f.isLimit():
		c.refused = true
		c.endTurn(Event{Ending: Limited, Refusal: Refusal{Cause: brief(f.text), ResetAt: f.resetAt}})
	case f.isLoggedOut():
		c.endTurn(Event{Ending: Broken, Text: c.loggedOut(f.text).Error()})
	default:
		text := fmt.Sprintf("%s ended its turn with an error: %s. Its log has the rest.",
			c.name(), strings.TrimSuffix(brief(f.text), "."))
		c.endTurn(Event{Ending: Broken, Text: text})
	}
}

func (c *conversation) loggedOut(cause string) error {
	return fmt.Errorf("%s is not logged in (%s): on the runner's machine, %s", c.name(), brief(cause), c.howToLogIn())
}

func (c *conversation) checkProfile() string {
	return fmt.Sprintf("update %s, or check the command and the protocol (%s) in its profile", c.name(), c.spec.Protocol)
}

func (c *conversation) wrongProtocol() error {
	return fmt.Errorf("%s prints text where its protocol has JSON, starting with %q: %s",
		c.name(), c.firstStray, c.checkProfile())
}

// notResumed is the error for a conversation that the program refuses to load.
// Any other error passes, since a new conversation would meet it too.
func notResumed(err error) error {
	if _, refused := errors.AsType[*rpcError](err); refused && !failureOf(err).isLoggedOut() {
		return fmt.Errorf("%w: %s", ErrNotResumed, brief(err.Error()))
	}
	return err
}

// explainOpening adds the cause and the fix to an error of a driver's open.
func (c *conversation) explainOpening(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	refusal, refused := errors.AsType[*rpcError](err)
	timedOut := errors.Is(err, context.DeadlineExceeded)
	ended := errors.Is(err, ErrEnded)
	switch {
	case errors.Is(err, ErrNotResumed):
		return err
	case refused && refusal.code == codeMethodNotFound:
		return fmt.Errorf("%s is too old, or speaks another protocol (%s): %s",
			c.name(), brief(refusal.text), c.checkProfile())
	case refused && failureOf(refusal).isLoggedOut():
		return c.loggedOut(refusal.text)
	case refused:
		return fmt.Errorf("%s refused to start a conversation (%s): %s", c.name(), brief(refusal.text), c.checkProfile())
	case (timedOut || ended) && !c.understood && c.firstStray != "":
		return c.wrongProtocol()
	case timedOut:
		return fmt.Errorf("%s started but does not answer: %s", c.name(), c.checkProfile())
	case ended:
		return fmt.Errorf("%w before it answered: %s", ErrEnded, c.checkProfile())
	}
	return err
}
