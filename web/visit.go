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
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// visit is one person's look at one URL, and what templates are given. What a
// shared template shows embeds it, for the links and the controls.
type visit struct {
	*Dashboard
	request *http.Request
	query   url.Values
	caller  *call.Caller // nil until signed in
	actor   *team.Actor  // nil outside a team

	Title string
	Tab   string
	Live  bool
	Team  *summary
	Data  any
}

func (d *Dashboard) newVisit(r *http.Request, caller *call.Caller) *visit {
	return &visit{Dashboard: d, request: r, query: r.URL.Query(), caller: caller}
}

// enter finds the team that the URL names, if it names one.
func (v *visit) enter() (err error) {
	for _, text := range slices.Concat(append(slices.Collect(maps.Values(v.query)), []string{v.request.URL.Path})...) {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return fault.Invalid("This address is garbled: it is not valid text.")
		}
	}
	if name := api.PathValue(v.request, "team"); name != "" {
		if v.actor, err = v.service.Actor(v.request.Context(), v.caller, name, v.caller.DefaultAs()); fault.Is(err, fault.NotFound) {
			return fault.New(fault.NotFound, "There is no team %s that you can see.", prose.Name(name))
		}
	}
	return err
}

func (v *visit) number(name string) int64 {
	n, _ := strconv.ParseInt(v.query.Get(name), 10, 64)
	return max(n, 0)
}

// Notice is the line above every page, or "".
func (v *visit) Notice() string { return v.notice }

// Who is the kind of token that is signed in, or "".
func (v *visit) Who() string {
	if v.caller == nil {
		return ""
	}
	return string(v.caller.Kind)
}

// Controls reports whether this person may change this team.
func (v *visit) Controls() bool {
	return v.caller != nil && v.caller.Controls() && v.Team != nil && v.Team.ClosedAt == 0
}

// Param returns a parameter of the URL.
func (v *visit) Param(name string) string { return v.query.Get(name) }

// With returns this URL with other parameters, given as name, value, name, value. "" removes one.
func (v *visit) With(pairs ...any) string {
	query := maps.Clone(v.query)
	for pair := range slices.Chunk(pairs, 2) {
		name, value := fmt.Sprint(pair[0]), fmt.Sprint(pair[1])
		if query.Set(name, value); value == "" {
			query.Del(name)
		}
	}
	return strings.TrimSuffix(v.request.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// Link returns the path of a page of this team.
func (v *visit) Link(segments ...any) string {
	path := v.Team.Path
	for _, segment := range segments {
		path += "/" + url.PathEscape(fmt.Sprint(segment))
	}
	return path
}

// KeyLink returns the path of a key's page.
func (v *visit) KeyLink(key string) string {
	return v.Team.Path + "/blackboard?key=" + strings.ReplaceAll(url.QueryEscape(key), "%2F", "/")
}
