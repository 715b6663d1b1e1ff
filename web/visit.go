package web

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// visit is one person's request for one URL, and is the data of a page's template. The data of a shared
// template embeds it, to get its methods for links and controls.
type visit struct {
	*Dashboard
	request *http.Request
	query   url.Values
	caller  *call.Caller // nil until signed in
	actor   *team.Actor  // nil outside a team
	// streaming says that the page is rendered as an update of one that is open.
	streaming  bool
	costlyWork []func()

	Title string
	Tab   string
	Live  bool
	Needs int // how many things wait for the user: in this team, or on a page of no team in all of them
	Team  *summary
	Data  any
}

func (d *Dashboard) newVisit(r *http.Request, caller *call.Caller) *visit {
	return &visit{Dashboard: d, request: r, query: r.URL.Query(), caller: caller}
}

// enter finds the team that the URL names, if it names one.
func (v *visit) enter() error {
	texts := []string{v.request.URL.Path}
	for _, values := range v.query {
		texts = append(texts, values...)
	}
	if slices.ContainsFunc(texts, isGarbled) {
		return fault.Invalid("This address is garbled: it is not valid text.")
	}
	name := api.PathValue(v.request, "team")
	if name == "" {
		return nil
	}
	actor, err := v.service.Actor(v.request.Context(), v.caller, name, v.caller.DefaultAs())
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.NotFound, "There is no team %s that you can see.", prose.Name(name))
	}
	v.actor = actor
	return err
}

func isGarbled(text string) bool { return !utf8.ValidString(text) || strings.ContainsRune(text, 0) }

// within returns the same person's look at one team, for a page that shows several.
func (v *visit) within(tx *db.Tx, t *team.Team) (*visit, error) {
	actor, err := team.Resolve(tx, v.caller.Token, t.Handle(), v.caller.DefaultAs())
	if err != nil {
		return nil, err
	}
	inner := *v
	inner.actor = actor
	inner.summarize(tx)
	return &inner, nil
}

// number returns a parameter of the URL, or 0 if it is no positive number.
func (v *visit) number(name string) int64 {
	n, _ := strconv.ParseInt(v.query.Get(name), 10, 64)
	return max(n, 0)
}

// Notice is the line above every page, or "".
func (v *visit) Notice() string { return v.notice }

// SignedIn is false on the sign-in pages.
func (v *visit) SignedIn() bool { return v.caller != nil }

// IsUser reports whether this person is the teams' user, and not one who only reads.
func (v *visit) IsUser() bool { return v.caller != nil && v.caller.Controls() }

// Controls reports whether this person may change this team.
func (v *visit) Controls() bool { return v.IsUser() && v.Team != nil && v.Team.ClosedAt == 0 }

// User is what the page calls the user.
func (v *visit) User() string {
	if v.IsUser() {
		return "you"
	}
	return "the user"
}

// Person is the name to show for a sender or recipient, such as "everyone" for "*".
func (v *visit) Person(name string) string {
	switch name {
	case wire.NameUser:
		return v.User()
	case wire.NameEveryone:
		return "everyone"
	case wire.NameSystem:
		return "teamboard"
	}
	return name
}

// Param returns a parameter of the URL.
func (v *visit) Param(name string) string { return v.query.Get(name) }

// With returns this URL with other parameters, given as name, value, name, value. "" removes one.
func (v *visit) With(pairs ...any) string {
	return withQuery(v.request.URL.EscapedPath(), maps.Clone(v.query), pairs)
}

func withQuery(path string, query url.Values, pairs []any) string {
	for pair := range slices.Chunk(pairs, 2) {
		name, value := fmt.Sprint(pair[0]), fmt.Sprint(pair[1])
		if value == "" {
			query.Del(name)
		} else {
			query.Set(name, value)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// Link returns the path of a page of this team.
func (v *visit) Link(segments ...any) string {
	path := v.Team.Path
	for _, segment := range segments {
		path += "/" + url.PathEscape(fmt.Sprint(segment))
	}
	return path
}

// KeyLink returns the path of a key's page, with more parameters given as for With.
func (v *visit) KeyLink(key string, pairs ...any) string {
	link := withQuery(v.Link("blackboard"), url.Values{"key": {key}}, pairs)
	return strings.ReplaceAll(link, "%2F", "/")
}
