package work

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// noise is the noisy neighbour. Its first error sticks, and later calls do nothing, so a case reads as a script.
type noise struct {
	ctx   context.Context
	board *system.Board
	err   error

	// The teams that several cases share are made when the first needs them.
	crowd, library, project *noisyTeam
}

// request is a call, encoded before its time is taken.
type request struct {
	caller *client.Client
	body   []byte
	page   string // the address of a dashboard page, for a request that is no call
}

// routes returns the route of each tool that the server has, for models or for programs.
func (n *noise) routes() (map[string]string, error) {
	var described bytes.Buffer
	if err := n.exchange(http.MethodGet, "/openapi.json", request{caller: n.board.Operator()}, &described); err != nil {
		return nil, err
	}
	var api struct{ Paths map[string]any }
	if err := json.Unmarshal(described.Bytes(), &api); err != nil {
		return nil, err
	}
	routes := map[string]string{}
	for route := range api.Paths {
		if folder, tool := path.Split(route); folder == "/v1/tools/" || folder == "/v1/agent/" {
			routes[tool] = route
		}
	}
	return routes, nil
}

func (n *noise) keep(err error) {
	if n.err == nil {
		n.err = err
	}
}

func (n *noise) request(caller *client.Client, given args) request {
	if caller.Team != "" {
		given["team"] = caller.Team
	}
	body, err := json.Marshal(given)
	n.keep(err)
	return request{caller: caller, body: body}
}

// always is for a case that repeats one call.
func (n *noise) always(caller *client.Client, given args) func() request {
	same := n.request(caller, given)
	return func() request { return same }
}

// call is for a set-up. It returns the id that the answer has, if any.
func (n *noise) call(caller *client.Client, tool string, given args) string {
	return n.callRoute(caller, "/v1/tools/"+tool, given)
}

func (n *noise) callRoute(caller *client.Client, route string, given args) string {
	if n.err != nil {
		return ""
	}
	var answer bytes.Buffer
	n.keep(n.exchange(http.MethodPost, route, n.request(caller, given), &answer))
	var result struct {
		ID   string
		Task struct{ ID string }
	}
	n.keep(json.Unmarshal(answer.Bytes(), &result))
	return result.ID + result.Task.ID
}

// callMany makes count calls of a set-up, several at a time.
func (n *noise) callMany(count int, tool string, each func(i int) (*client.Client, args)) {
	if n.err != nil {
		return
	}
	n.keep(parallel(count, func(i int) error {
		caller, given := each(i)
		return caller.Call(n.ctx, tool, given, nil)
	}))
}

func (n *noise) sendAtOnce(route string, r request, copies int) error {
	method := http.MethodPost
	if r.page != "" {
		method = http.MethodGet
		route = r.page
	}
	var all errgroup.Group
	for range copies {
		all.Go(func() error { return n.exchange(method, route, r, io.Discard) })
	}
	return all.Wait()
}

// exchange fails on a refusal: a worst case that the server refuses measures nothing.
func (n *noise) exchange(method, route string, r request, answer io.Writer) error {
	sent, err := http.NewRequestWithContext(n.ctx, method, r.caller.URL+route, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	sent.Header.Set("Authorization", "Bearer "+r.caller.Token)
	sent.Header.Set("Content-Type", "application/json")
	response, err := n.board.Operator().HTTP.Do(sent)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return fmt.Errorf("%s answered %s: %s", route, response.Status, refusal)
	}
	_, err = io.Copy(answer, response.Body)
	return err
}
