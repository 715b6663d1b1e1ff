// Package dashboard_test drives the dashboard of the real binary in Chromium, and its main flows in Firefox too.
package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

type args = testbed.Args

func TestMain(m *testing.M) { testbed.Main(m) }

// driver is what differs between the browsers.
type driver interface {
	navigate(ctx context.Context, url string) error
	evaluate(ctx context.Context, code string) (any, error)
	clickAt(ctx context.Context, x, y float64) error
}

// tab is a person's browser. The test fails if its console shows an error that was not expected.
type tab struct {
	t      *testing.T
	ctx    context.Context
	url    string
	driver driver

	mu       sync.Mutex
	errors   []string
	expected []string
}

// signedIn opens a page in Chromium as a caller.
func signedIn(t *testing.T, c testbed.Caller, path string) *tab {
	b := newTab(t, c.Server.URL)
	b.signIn(c, path)
	return b
}

// signIn uses a one-time link.
func (b *tab) signIn(c testbed.Caller, path string) {
	b.t.Helper()
	b.visit(newLink(b.t, c) + "&next=" + url.QueryEscape(path))
	b.untilLive()
}

func newLink(t *testing.T, c testbed.Caller) string {
	path := c.Request("POST", "/v1/signin-links", "").JSON().Str("path")
	require.NotEmpty(t, path)
	return path
}

func home(team *testbed.Team) string { return "/teams/" + url.PathEscape(team.Name) }

func (b *tab) expectErrors(parts ...string) { b.expected = append(b.expected, parts...) }

func (b *tab) noteError(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.errors = append(b.errors, line)
}

func (b *tab) checkErrors() {
	b.mu.Lock()
	defer b.mu.Unlock()
	isExpected := func(line string) bool {
		return slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(line, part) })
	}
	require.Empty(b.t, slices.DeleteFunc(b.errors, isExpected), "errors in the console")
}

func (b *tab) visit(path string) {
	b.t.Helper()
	b.lacks("[aria-busy]") // leaving sooner would ask whether to drop what was typed
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	require.NoError(b.t, b.driver.navigate(ctx, b.url+path))
}

// open returns once the page is live.
func (b *tab) open(path string) {
	b.t.Helper()
	b.visit(path)
	b.untilLive()
}

func (b *tab) untilLive() {
	b.t.Helper()
	b.until(`document.body.dataset.connection === "live"`)
}

// script fills each %s with a value as JavaScript writes it. In it $ finds an element, and $$ a list of them.
func script(format string, values ...any) string {
	for i, value := range values {
		text, _ := json.Marshal(value)
		values[i] = text
	}
	const helpers = `const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)]; `
	return fmt.Sprintf(`{ `+helpers+format+` }`, values...)
}

func (b *tab) try(code string) (any, error) {
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	return b.driver.evaluate(ctx, code)
}

func (b *tab) eval(format string, values ...any) any {
	b.t.Helper()
	value, err := b.try(script(format, values...))
	require.NoError(b.t, err)
	return value
}

// text returns what an element has in sight.
func (b *tab) text(selector string) string {
	b.t.Helper()
	b.shows(selector)
	return b.eval(`$(%s).innerText`, selector).(string)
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
	b.until(`$(%s)?.checkVisibility() && %s.every((text) => $(%[1]s).innerText.includes(text))`,
		selector, append([]string{}, texts...))
}

func (b *tab) lacks(selector string) {
	b.t.Helper()
	b.until(`!$(%s)`, selector)
}

// aim waits until an element is in sight and has come to rest, and returns a point on it.
func (b *tab) aim(selector string) (x, y float64) {
	b.t.Helper()
	b.until(`const e = $(%s); e?.scrollIntoView({block: "center", inline: "center"});
		if (e?.checkVisibility() && !e.dataset.unsettled && !$("[aria-busy]")) {
			const box = e.getClientRects()[0];
			window.aimed = (box.x + box.width / 2) + " " + (box.y + box.height / 2);
			true
		}`, selector)
	_, err := fmt.Sscan(b.eval(`window.aimed`).(string), &x, &y)
	require.NoError(b.t, err)
	return x, y
}

// click does as a person would: if the page has moved just then, and so the click did nothing, it clicks again.
func (b *tab) click(selector string) {
	b.t.Helper()
	testbed.Until(b.t, "a click lands on "+selector, func() bool {
		x, y := b.aim(selector)
		b.eval(`window.missed = true; addEventListener("click", (click) => {
			window.missed = click.defaultPrevented || !click.composedPath().some((e) => e.matches?.(%s))
		}, {once: true}); true`, selector)
		require.NoError(b.t, b.driver.clickAt(b.ctx, x, y))
		missed, _ := b.try(`window.missed === true`) // this fails if the click has led away
		return missed != true
	})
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

// rewrite types over all that a field holds.
func (b *tab) rewrite(selector, text string) {
	b.t.Helper()
	b.shows(selector)
	b.eval(`$(%s).select(); true`, selector)
	b.write(selector, text)
}

func (b *tab) choose(selector, value string) {
	b.t.Helper()
	b.eval(`$(%s).value = %s; $(%[1]s).dispatchEvent(new Event("change", {bubbles: true}))`, selector, value)
}
