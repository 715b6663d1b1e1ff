// Package dashboard_test drives the dashboard of the real binary in Chromium.
package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

type args = testbed.Args

func TestMain(m *testing.M) { testbed.Main(m) }

// chromium is one browser for all tests. Each has a profile of its own in it.
var chromium struct {
	once sync.Once
	ctx  context.Context
	err  error
}

// Rendering is heavy, so few tabs are open at a time.
var turns = make(chan struct{}, 3)

func browser(t *testing.T) context.Context {
	path := testbed.Need(t, "chromium")
	chromium.once.Do(func() {
		options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path), chromedp.NoFirstRun, chromedp.StartTimeout(4 * testbed.Patience), chromedp.WindowSize(1280, 800),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true),
		})
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		testbed.AtExit(release)
		chromium.ctx, _ = chromedp.NewContext(allocator)
		chromium.err = chromedp.Do(chromium.ctx)
	})
	require.NoError(t, chromium.err)
	return chromium.ctx
}

// tab is a person's browser. The test fails if its console shows an error that was not expected.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string

	mu       sync.Mutex
	errors   []string
	expected []string
}

func newTab(t *testing.T, url string) *tab {
	parent := browser(t)
	turns <- struct{}{}
	ctx, closeTab := chromedp.NewContext(parent, chromedp.WithNewBrowserContext())
	b := &tab{t: t, ctx: ctx, url: url}
	console := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			b.mu.Lock()
			if message.Type == "error" || message.IsException() {
				b.errors = append(b.errors, message.String())
			}
			b.mu.Unlock()
		}
	})
	t.Cleanup(func() {
		closeTab()
		reading.Wait()
		<-turns
		require.Empty(t, slices.DeleteFunc(b.errors, func(line string) bool {
			return slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(line, part) })
		}), "errors in the console")
	})
	return b
}

// signedIn opens a page as a caller, by a one-time link.
func signedIn(t *testing.T, c testbed.Caller, path string) *tab {
	b := newTab(t, c.Server.URL)
	b.do(chromedp.Navigate(b.url + newLink(t, c)))
	b.open(path)
	return b
}

func newLink(t *testing.T, c testbed.Caller) string {
	path := c.Request("POST", "/v1/signin-links", "").JSON().Str("path")
	require.NotEmpty(t, path)
	return path
}

func home(team *testbed.Team) string { return "/teams/" + team.Name }

func (b *tab) expectErrors(parts ...string) { b.expected = append(b.expected, parts...) }

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// open returns once the page is live.
func (b *tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
	b.connection("live")
}

func (b *tab) connection(state string) {
	b.t.Helper()
	b.until(`document.body.dataset.connection === %s`, state)
}

// script fills each %s with a value as JavaScript writes it.
func script(format string, values ...any) string {
	for i, value := range values {
		text, _ := json.Marshal(value)
		values[i] = text
	}
	return fmt.Sprintf(`{ const $ = (s) => document.querySelector(s); `+format+` }`, values...)
}

func (b *tab) try(code string) (any, error) {
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[any](code))
}

func (b *tab) eval(format string, values ...any) any {
	b.t.Helper()
	value, err := b.try(script(format, values...))
	require.NoError(b.t, err)
	return value
}

// until outlasts a navigation, which no wait inside the page would.
func (b *tab) until(format string, values ...any) {
	b.t.Helper()
	code := script(format, values...)
	defer func() {
		if b.t.Failed() {
			text, _ := b.try(`location.href + "\n" + document.body.innerText`)
			b.t.Logf("the page:\n%.3000s", text)
		}
	}()
	testbed.Until(b.t, code, func() bool {
		value, _ := b.try(code)
		return value == true
	})
}

// shows waits until an element has all of the texts in sight.
func (b *tab) shows(selector string, texts ...string) {
	b.t.Helper()
	b.until(`$(%s)?.checkVisibility() && %s.every((text) => $(%[1]s).innerText.includes(text))`, selector, append([]string{}, texts...))
}

func (b *tab) lacks(selector string) {
	b.t.Helper()
	b.until(`!$(%s)`, selector)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.shows(selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// follow clicks what leads to another page, and returns once that is live.
func (b *tab) follow(selector string) {
	b.t.Helper()
	b.eval(`window.left = true`)
	b.click(selector)
	b.until(`!window.left && document.body.dataset.connection === "live"`)
}

func (b *tab) write(selector, text string) {
	b.t.Helper()
	b.shows(selector)
	b.eval(`$(%s).focus(); document.execCommand("insertText", false, %s)`, selector, text)
}

// press types a letter as a keyboard does, in one event that the page can cancel.
func (b *tab) press(letter string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: letter, Text: letter})
	require.NoError(b.t, err)
}

func (b *tab) choose(selector, value string) {
	b.t.Helper()
	b.eval(`$(%s).value = %s; $(%[1]s).dispatchEvent(new Event("change", {bubbles: true}))`, selector, value)
}
