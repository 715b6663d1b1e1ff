package work

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

func teamPage() Benchmark {
	m := pageMetrics{
		load:     report.Median("team page loads", report.Millis),
		change:   report.Median("team page shows a change", report.Millis),
		slowdown: report.Median("ten open pages slow 16 writers", report.Percent),
	}
	b := pageBenchmark(m, 0)
	b.Name = "page"
	b.About = "the dashboard's page of a team with 200 members, 10,000 keys and 1,000 tasks"
	return b
}

// pageBenchmark measures the team's page while some of its members report activity.
func pageBenchmark(m pageMetrics, reporting int) Benchmark {
	return Benchmark{
		systems: sqliteOnly,
		metrics: []report.Metric{m.load, m.change, m.slowdown},
		targets: []report.Target{
			limit(system.Teamboard, m.load, 300, 0),
			limit(system.Teamboard, m.change, 200, 0),
			limit(system.Teamboard, m.slowdown, 20, 0),
		},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			pagesFirst := false
			return func(length time.Duration) error {
				// The writers add keys, so each round gets a new team.
				d, err := newDashboard(ctx, t.board())
				if err != nil {
					return err
				}
				d.metrics = m
				pagesFirst = !pagesFirst
				return d.whileReporting(ctx, reporting, func() error { return d.measure(ctx, t, length, pagesFirst) })
			}, nil
		},
	}
}

func (d dashboard) measure(ctx context.Context, t *trial, length time.Duration, pagesFirst bool) error {
	if err := d.timeLoads(ctx, t, length/2); err != nil {
		return err
	}
	if err := d.timeChanges(ctx, t, length); err != nil {
		return err
	}
	return d.slowWriters(ctx, t, length, pagesFirst)
}

// dashboard is a crowded team and a person who looks at it.
type dashboard struct {
	team    *system.Team
	person  *client.Client
	metrics pageMetrics
}

func newDashboard(ctx context.Context, board *system.Board) (dashboard, error) {
	team, err := board.Team(ctx, newName(), 200)
	if err != nil {
		return dashboard{}, err
	}
	if err := seedKeys(ctx, board, team, 10_000, seededKey); err != nil {
		return dashboard{}, err
	}
	_, err = seedTasks(ctx, team, 1000)
	return dashboard{team: team, person: board.Operator()}, err
}

func (d dashboard) timeLoads(ctx context.Context, t *trial, length time.Duration) error {
	return repeat(length, func() error {
		millis, err := timed(func() error { return d.load(ctx) })
		t.add(d.metrics.load, millis)
		return err
	})
}

// timeChanges times a member's new note until an open page has it.
func (d dashboard) timeChanges(ctx context.Context, t *trial, length time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, length+lostAfter)
	defer cancel()
	updates := make(chan string)
	closed := make(chan error, 1)
	go func() {
		closed <- d.follow(ctx, func(html string) {
			select {
			case updates <- html:
			case <-ctx.Done():
			}
		})
	}()
	await := func(text string) error {
		for {
			select {
			case html := <-updates:
				if strings.Contains(html, text) {
					return nil
				}
			case err := <-closed:
				return fmt.Errorf("the page never showed %q: %w", text, err)
			}
		}
	}
	if err := await(""); err != nil {
		return err
	}
	return repeat(length, func() error {
		time.Sleep(100 * time.Millisecond)
		note := system.NewValue()
		millis, err := timed(func() error {
			if err := d.team.Agents[1].Call(ctx, "set_status", system.Args{"status": "busy", "note": note}, nil); err != nil {
				return err
			}
			return await(note)
		})
		t.add(d.metrics.change, millis)
		return err
	})
}

func (d dashboard) slowWriters(ctx context.Context, t *trial, length time.Duration, pagesFirst bool) error {
	writers := &flood{}
	if err := writers.join(ctx, d.team, 16); err != nil {
		return err
	}
	rates := map[bool]float64{}
	for _, watched := range []bool{pagesFirst, !pagesFirst} {
		closePages := func() error { return nil }
		if watched {
			closePages = d.openPages(ctx, 10)
		}
		rate, err := writers.during(ctx, pause(length))
		if err := errors.Join(err, closePages()); err != nil {
			return err
		}
		rates[watched] = rate
	}
	t.add(d.metrics.slowdown, 100*(1-rates[true]/rates[false]))
	return nil
}

// openPages returns when each page has loaded or failed. Closing them reports
// any that broke while it was open.
func (d dashboard) openPages(ctx context.Context, n int) (closePages func() error) {
	ctx, cancel := context.WithCancel(ctx)
	var pages errgroup.Group
	var loading sync.WaitGroup
	for range n {
		loading.Add(1)
		loaded := sync.OnceFunc(loading.Done)
		pages.Go(func() error {
			defer loaded()
			if err := d.follow(ctx, func(string) { loaded() }); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		})
	}
	loading.Wait()
	return func() error {
		cancel()
		return pages.Wait()
	}
}

// follow asks of the server what an open page asks, until ctx ends, and passes
// on the HTML of each update, as JSON writes it.
func (d dashboard) follow(ctx context.Context, show func(html string)) error {
	if err := d.load(ctx); err != nil {
		return err
	}
	events, err := d.get(ctx, "text/event-stream")
	if err != nil {
		return err
	}
	defer events.Close()
	lines := bufio.NewScanner(events)
	lines.Buffer(make([]byte, 1<<20), 8<<20)
	for lines.Scan() {
		if html, ok := bytes.CutPrefix(lines.Bytes(), []byte(`data: "`)); ok {
			show(string(html))
		}
	}
	return cmp.Or(ctx.Err(), lines.Err(), io.ErrUnexpectedEOF)
}

func (d dashboard) load(ctx context.Context) error {
	body, err := d.get(ctx, "text/html")
	if err != nil {
		return err
	}
	defer body.Close()
	html, err := io.ReadAll(body)
	if err == nil && !strings.Contains(string(html), system.AgentName(1)) {
		return fmt.Errorf("the page does not name the team's members: %.300s", html)
	}
	return err
}

func (d dashboard) get(ctx context.Context, accept string) (io.ReadCloser, error) {
	path := "/teams/" + d.team.Name
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, d.person.URL+path, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", accept)
	req.Header.Set("Authorization", "Bearer "+d.person.Token)
	resp, err := d.person.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, fmt.Errorf("GET %s: %s", path, resp.Status)
	}
	return resp.Body, nil
}
