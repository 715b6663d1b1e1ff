package dashboard_test

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// request sends no token and follows no redirect. Headers are name, value, name, value.
func request(t *testing.T, s *testbed.Server, method, path, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := s.HTTP.Transport.RoundTrip(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp, string(text)
}

func status(t *testing.T, s *testbed.Server, method, path, body string, headers ...string) int {
	t.Helper()
	resp, _ := request(t, s, method, path, body, headers...)
	return resp.StatusCode
}

// redeem returns the Cookie header that a link gives.
func redeem(t *testing.T, s *testbed.Server, link string) string {
	t.Helper()
	resp, _ := request(t, s, "GET", link, "")
	require.Equal(t, http.StatusSeeOther, resp.StatusCode)
	cookie := resp.Cookies()[0]
	require.True(t, cookie.HttpOnly)
	require.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	return cookie.Name + "=" + cookie.Value
}

func TestAPastedTokenSignsInAndLeadsToThePageAskedFor(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	b := newTab(t, team.Server.URL)
	b.do(chromedp.Navigate(b.url + home(team) + "/tasks"))
	b.expectErrors("401")
	b.write("#token", "wrong")
	b.click("#gate button")
	b.shows("#gate", "does not know that token")
	b.write("#token", ` "`+team.Server.OperatorToken+`" `)
	b.follow("#gate button")
	b.shows("main", "No tasks yet")
	require.Empty(t, b.eval(`document.cookie`))

	b.click("#signout button")
	b.shows("#gate")
	b.do(chromedp.Navigate(b.url + home(team)))
	b.shows("#gate")
}

func TestOpenPrintsALinkToTheTeam(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, args{"name": "équipe #1 & 50% ?"}, "ada")
	cmd := testbed.Command(t, "open")
	cmd.Env = team.User.Env()
	link, err := cmd.Output()
	require.NoError(t, err)
	b := newTab(t, team.Server.URL)
	b.do(chromedp.Navigate(strings.TrimSpace(string(link))))
	b.shows("h1", team.Name)
	b.shows("#composer")
}

func TestServePrintsNoLinkIntoALog(t *testing.T) {
	t.Parallel()
	s := testbed.Shared(t, testbed.SQLite)
	require.Equal(t, http.StatusOK, status(t, s, "GET", "/healthz", ""))
	require.NotContains(t, s.Log(), "signin")
}

func TestALinkWorksOnce(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		s := testbed.Shared(t, engine)
		link := newLink(t, s.Operator(t))
		var admitted atomic.Int64
		var clicks sync.WaitGroup
		for range 8 {
			clicks.Go(func() {
				if resp, _ := request(t, s, "GET", link, ""); len(resp.Cookies()) > 0 {
					admitted.Add(1)
				}
			})
		}
		clicks.Wait()
		require.EqualValues(t, 1, admitted.Load())
		_, page := request(t, s, "GET", link, "")
		require.Contains(t, page, "has been used or has expired")
	})
}

func TestLinksAndSessionsExpireAndAreNotEachOther(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	cookie, link := redeem(t, s, newLink(t, s.Operator(t))), newLink(t, s.Operator(t))
	name, session, _ := strings.Cut(cookie, "=")
	_, code, _ := strings.Cut(link, "=")
	require.Equal(t, http.StatusUnauthorized, status(t, s, "GET", "/", "", "Cookie", name+"="+code))
	require.Equal(t, http.StatusUnauthorized, status(t, s, "GET", "/signin?code="+session, ""))
	require.Equal(t, http.StatusUnauthorized, status(t, s, "POST", "/v1/signin-links", "", "Cookie", cookie))
	require.Equal(t, http.StatusUnauthorized, status(t, s, "POST", "/v1/tools/team_list", "", "Cookie", cookie))

	stored, err := s.SQL(t, `SELECT * FROM sessions; UPDATE sessions SET expires_at = 1;`)
	require.NoError(t, err, stored)
	require.Len(t, strings.Split(stored, "\n"), 2)
	require.NotRegexp(t, session+"|"+code+"|"+s.OperatorToken, stored)
	require.Equal(t, http.StatusUnauthorized, status(t, s, "GET", "/", "", "Cookie", cookie))
	require.Equal(t, http.StatusUnauthorized, status(t, s, "GET", link, ""))
}

func TestLinksAndSessionsSpanNodesAndRestartsButNotANewOperatorToken(t *testing.T) {
	t.Parallel()
	first := testbed.Start(t, testbed.Postgres)
	link := newLink(t, first.Operator(t))
	second := first.AddNode(t)
	cookie := redeem(t, second, link)
	require.Equal(t, http.StatusUnauthorized, status(t, first, "GET", link, ""))
	first.Restart(t)
	require.Equal(t, http.StatusOK, status(t, first, "GET", "/", "", "Cookie", cookie))
	rekeyed := testbed.StartWith(t, testbed.Config{DB: first.DB})
	require.Equal(t, http.StatusUnauthorized, status(t, rekeyed, "GET", "/", "", "Cookie", cookie))
}

func TestRevokingATokenEndsItsSession(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	made := team.User.Call("token_create", args{"kind": "viewer"})
	b := signedIn(t, team.Server.Caller(t, made.Str("token")), home(team))
	b.expectErrors("401")
	team.User.Call("token_revoke", args{"id": made.Str("id")})
	b.shows("#signedout")
	b.do(chromedp.Reload())
	b.shows("#gate")
}

func TestASignInLeadsToNoOtherSite(t *testing.T) {
	t.Parallel()
	s := testbed.Shared(t, testbed.SQLite)
	for _, next := range []string{"//example.invalid", "https://example.invalid/teams/", `/\example.invalid`, `/teams/../\example.invalid`, `/teams/%2e%2e//example.invalid`} {
		resp, _ := request(t, s, "GET", newLink(t, s.Operator(t))+"&next="+url.QueryEscape(next), "")
		require.Equal(t, "/", resp.Header.Get("Location"), next)
	}
}

func TestOnlyTheOperatorsOwnPageCanAct(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	s, steer := team.Server, `{"team": "`+team.Name+`", "to": "ada", "body": "stop"}`
	cookie := redeem(t, s, newLink(t, team.User))
	for _, foreign := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}} {
		for _, path := range []string{"/actions/send_message", "/signout", "/signin"} {
			require.Equal(t, http.StatusForbidden, status(t, s, "POST", path, steer, "Cookie", cookie, foreign[0], foreign[1]), path)
		}
	}
	for _, reader := range []testbed.Caller{team.Viewer(), team.Lead} {
		require.Equal(t, http.StatusForbidden, status(t, s, "POST", "/actions/send_message", steer, "Cookie", redeem(t, s, newLink(t, reader))))
	}
	require.Equal(t, http.StatusUnauthorized, status(t, s, "POST", "/actions/send_message", steer))
	require.Equal(t, http.StatusForbidden, status(t, s, "POST", "/actions/token_create", `{"kind": "harness"}`, "Cookie", cookie))
	require.Empty(t, team.Member("ada").Call("read_messages", nil).List("messages"))

	require.Equal(t, http.StatusOK, status(t, s, "POST", "/actions/send_message", steer, "Cookie", cookie, "Sec-Fetch-Site", "same-origin"))
	require.Len(t, team.Member("ada").Call("read_messages", nil).List("messages"), 1)
	require.Equal(t, http.StatusSeeOther, status(t, s, "POST", "/signout", "", "Cookie", cookie))
	require.Equal(t, http.StatusUnauthorized, status(t, s, "GET", "/", "", "Cookie", cookie))
}

// views has a URL of each kind, for a team with a member ada, a key k, a task t1 and a message m1.
var views = []string{
	"", "/members/ada", "/messages", "/messages?member=ada", "/messages?show=inbox", "/messages?show=unconsumed", "/messages/m1",
	"/timeline", "/timeline?window=7d&kind=keys&member=ada&before=9", "/tasks", "/tasks?view=graph", "/tasks?status=pending", "/tasks/t1",
	"/tasks?q=one&owner=nobody", "/recap",
	"/blackboard", "/blackboard?q=secret", "/blackboard?key=k", "/blackboard?key=k&view=changes", "/blackboard?key=k&edit=1", "/blackboard?edit=0",
}

func TestAReaderSeesNoControlsAndLookingDeliversNothing(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t, "ada", "bob")
		team.User.Call("send_message", args{"to": "ada", "mode": "steer", "body": "for ada alone"})
		team.Lead.Call("send_message", args{"to": "user", "body": "for the user alone"})
		team.Lead.Call("write_blackboard", args{"key": "k", "value": "secret"})
		team.Lead.Call("task_create_batch", args{"tasks": []args{{"subject": "one"}, {"subject": "two", "blocked_by": "#0"}}})
		control := regexp.MustCompile(`data-tool|data-opens|edit=`)
		for _, view := range views {
			for _, reader := range []testbed.Caller{team.User, team.Viewer(), team.Member("ada")} {
				page := reader.Request("GET", home(team)+view, "")
				require.Equal(t, http.StatusOK, page.Status, view)
				require.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
				if reader.Token != team.User.Token && !strings.Contains(view, "edit") {
					require.NotRegexp(t, control, page.Body, view)
				}
				require.Equal(t, reader.Token == team.User.Token && view == "", strings.Contains(page.Body, `data-tool="team_delete"`), view)
			}
			require.NotContains(t, team.Member("bob").Request("GET", home(team)+view, "").Body, " alone", view)
		}
		require.Contains(t, team.Viewer().Request("GET", home(team)+"/members/ada", "").Body, "for ada alone")
		for _, id := range []string{"m1", "m2"} {
			require.Equal(t, "queued", team.Viewer().Call("message_get", args{"id": id}).Str("recipients.0.state"))
		}
		require.Empty(t, team.User.Call("team_status", nil).Find("members", "name", "ada").Str("last_seen"), "a look is no sign of life")

		other := team.Server.NewTeam(t)
		require.Equal(t, http.StatusNotFound, team.Viewer().Request("GET", home(other), "").Status)
		require.NotContains(t, team.Viewer().Request("GET", "/", "").Body, home(other)+`"`)
	})
}

func TestABadAddressGetsAPageThatSaysSo(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t, "ada")
		for view, want := range map[string]int{
			"x": 404, "/task": 404, "/members/eve": 404, "/members/user": 404, "/messages/m9": 404, "/messages/x": 404, "/tasks/t99999999999": 404, "/blackboard?key=k": 404,
			"/blackboard?key=%00": 400, "/blackboard?at=%ff": 400, "/members/%00": 400, "/": 200, "?skip=99999999999999999999": 200,
			"/timeline?window=x&kind=x&before=-1&skip=7": 200, "/tasks?after=9223372036854775807&status=x": 200,
		} {
			page := team.User.Request("GET", home(team)+view, "")
			require.Equal(t, want, page.Status, view)
			require.Contains(t, page.Body, "</html>", view)
		}
	})
}
