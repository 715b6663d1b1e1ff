package work

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/stats"
	"github.com/teamboard/teamboard/bench/internal/system"
)

const (
	diffFiles    = 25
	hunksPerFile = 20
	linesPerHunk = 10
)

func reviewPage() Benchmark {
	drawn := report.Median("diff of 5,000 lines is drawn", report.Millis)
	coloured := report.Median("and all of it is highlighted", report.Millis)
	return Benchmark{
		Name:    "diff",
		About:   "a task's page with a diff of 5,000 lines of Go, in Chromium",
		systems: sqliteOnly,
		metrics: []report.Metric{drawn, coloured},
		targets: []report.Target{limit(system.Teamboard, drawn, 500, 0)},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			tab, err := openChromium(ctx)
			if err != nil {
				return nil, err
			}
			path, err := submitLargeDiff(ctx, t.board())
			if err != nil {
				return nil, err
			}
			operator := t.board().Operator()
			link, err := operator.SignInPath(ctx)
			if err != nil {
				return nil, err
			}
			err = chromedp.Do(tab, chromedp.Navigate(operator.URL+link+"&next="+url.QueryEscape(path)))
			if err != nil {
				return nil, err
			}
			return func(length time.Duration) error {
				return repeat(length, func() error {
					toDraw, toColour, err := timeDiff(tab, operator.URL, path)
					t.add(drawn, stats.Millis(toDraw))
					t.add(coloured, stats.Millis(toColour))
					return err
				})
			}, nil
		},
	}
}

// openChromium returns a tab that lasts as long as ctx.
func openChromium(ctx context.Context) (context.Context, error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("chromium is %w: %w", system.ErrMissing, err)
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program),
		chromedp.WindowSize(1280, 800),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
	})
	browser, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	context.AfterFunc(ctx, closeBrowser)
	tab, _ := chromedp.NewContext(browser)
	return tab, chromedp.Do(tab)
}

// submitLargeDiff returns the path of a task that waits for review.
func submitLargeDiff(ctx context.Context, board *system.Board) (string, error) {
	team, err := board.Team(ctx, newName(), 2)
	if err != nil {
		return "", err
	}
	operator := board.Operator()
	call := func(tool string, args system.Args) error {
		args["team"] = team.Name
		return operator.Call(ctx, tool, args, nil)
	}
	if err := call("team_update", system.Args{"merge_queue": true, "review": "user"}); err != nil {
		return "", err
	}
	if err := call("task_create", system.Args{"subject": "Round each line"}); err != nil {
		return "", err
	}
	runner := &client.Client{URL: operator.URL, Token: operator.Token, Team: team.Name}
	_, err = runner.Assign(ctx, wire.AssignArgs{Member: system.AgentName(1)})
	if err != nil {
		return "", err
	}
	_, err = team.Agents[1].TaskUpdate(ctx, wire.TaskUpdateArgs{TaskID: 1, Status: wire.TaskCompleted})
	if err != nil {
		return "", err
	}
	_, err = runner.Evidence(ctx, wire.EvidenceArgs{
		TaskID: 1, Round: 1, Outcome: wire.OutcomePassed, Diff: largeDiff(), Evidence: &wire.Evidence{Branch: "work"},
	})
	return "/teams/" + team.Name + "/tasks/t1", err
}

func largeDiff() string {
	const hunk = `@@ -%[1]d,7 +%[1]d,8 @@
 // total%[1]d adds up the lines of an invoice, in cents.
 func total%[1]d(lines []Line, rate float64) (Cents, error) {
 	var sum Cents
-	for i := 0; i < len(lines); i++ {
-		sum += Cents(float64(lines[i].Net) * (1 + rate/100))
+	for _, line := range lines {
+		gross := float64(line.Net) * (1 + rate/100)
+		sum += round(gross, "half-even")
 	}
 	return sum, nil
`
	var diff strings.Builder
	for file := range diffFiles {
		fmt.Fprintf(&diff, "diff --git a/billing/part%[1]d.go b/billing/part%[1]d.go\n", file)
		fmt.Fprintf(&diff, "--- a/billing/part%[1]d.go\n+++ b/billing/part%[1]d.go\n", file)
		for at := range hunksPerFile {
			fmt.Fprintf(&diff, hunk, 1+30*at)
		}
	}
	return diff.String()
}

// timeDiff times the page from its request until a frame with all of the diff is drawn, and until it is coloured.
func timeDiff(tab context.Context, server, path string) (toDraw, toColour time.Duration, err error) {
	ctx, cancel := context.WithTimeout(tab, lostAfter)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if err := chromedp.Do(ctx, chromedp.Navigate(server+path)); err != nil {
		return 0, 0, err
	}
	lines, err := countWhenDrawn(ctx, ".lines p:not(.hunk)")
	toDraw = time.Since(start)
	if want := diffFiles * hunksPerFile * linesPerHunk; err == nil && lines != want {
		err = fmt.Errorf("the page has %d of the diff's %d lines", lines, want)
	}
	if err == nil {
		_, err = countWhenDrawn(ctx, "#patch[data-complete] > :last-child .keyword")
	}
	return toDraw, time.Since(start), err
}

// countWhenDrawn waits until the page has such elements, and then for the frame after the one that draws them.
func countWhenDrawn(ctx context.Context, selector string) (int, error) {
	script := fmt.Sprintf(`new Promise((resolve) => {
		const look = () => {
			const found = document.querySelectorAll(%q).length
			requestAnimationFrame(found ? () => resolve(found) : look)
		}
		requestAnimationFrame(look)
	})`, selector)
	return chromedp.Run(ctx, chromedp.Evaluate[int](script, chromedp.EvalAwaitPromise))
}
