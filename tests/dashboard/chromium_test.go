package dashboard_test

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// chromium is one browser for all tests. Each has a profile of its own in it.
var chromium struct {
	once sync.Once
	ctx  context.Context
	err  error
}

// Rendering is heavy, so few tabs are open at a time.
var turns = make(chan struct{}, 4)

func startChromium(t *testing.T) context.Context {
	path := testbed.Need(t, "chromium")
	chromium.once.Do(func() {
		options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path),
			chromedp.NoFirstRun,
			chromedp.StartTimeout(4 * testbed.Patience),
			chromedp.WindowSize(1280, 800),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-background-networking", true),
			chromedp.Flag("disable-component-update", true),
			chromedp.Flag("disable-sync", true),
			chromedp.Flag("disable-quic", true),
			chromedp.Flag("ignore-certificate-errors", true), // the tests' TLS proxy signs its own
		})
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		testbed.AtExit(release)
		chromium.ctx, _ = chromedp.NewContext(allocator)
		chromium.err = chromedp.Do(chromium.ctx)
	})
	require.NoError(t, chromium.err)
	return chromium.ctx
}

type chromiumDriver struct{}

func (chromiumDriver) navigate(ctx context.Context, url string) error {
	return chromedp.Do(ctx, chromedp.Navigate(url))
}

func (chromiumDriver) evaluate(ctx context.Context, code string) (any, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[any](code))
}

func (chromiumDriver) clickAt(ctx context.Context, x, y float64) error {
	return chromedp.Do(ctx, chromedp.MouseClickXY(x, y))
}

// newTab opens a tab of Chromium.
func newTab(t *testing.T, url string) *tab {
	parent := startChromium(t)
	turns <- struct{}{}
	ctx, closeTab := chromedp.NewContext(parent, chromedp.WithNewBrowserContext())
	b := &tab{t: t, ctx: ctx, url: url, driver: chromiumDriver{}}
	console := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			if message.Type == "error" || message.IsException() {
				b.noteError(message.String())
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		reading.Wait()
		<-turns
		b.checkErrors()
	})
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// press types a letter as a keyboard does, in one event that the page can cancel.
func (b *tab) press(letter string) {
	b.t.Helper()
	event := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: letter, Text: letter}
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
	require.NoError(b.t, err)
}

// mouse presses or releases the left button at a point. count is 2 for the second half of a double click.
func (b *tab) mouse(what input.DispatchMouseEventType, x, y float64, count int64) {
	b.t.Helper()
	event := input.DispatchMouseEventParams{Type: what, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: count}
	_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, event)
	require.NoError(b.t, err)
}
