//go:build unix

package dashboard_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestTheDemoNeedsTheUserObeysFinishesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	b := newTab(t, "")
	temp := t.TempDir()
	cmd := testbed.Command(t, "demo")
	var out testbed.Output
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TMPDIR="+temp), &out, &out
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { t.Log(out.String()) })
	testbed.Until(t, "the demo is ready", func() bool { return regexp.MustCompile(`Ctrl-C`).MatchString(out.String()) })
	require.Contains(t, out.String(), "scripted")
	b.do(chromedp.Navigate(regexp.MustCompile(`http\S+signin\S+`).FindString(out.String())))
	b.untilLive()
	b.shows(".notice", "scripted")
	steer := func(to, body string) {
		b.choose("#composer-to", to)
		b.write("#composer-body", body)
		b.click("#composer-send")
		b.shows(`#sent > :first-child[data-state="consumed"]`, body)
	}

	steer("*", "faster")
	b.shows("#attention", "Permission", "npm install")
	b.click(`#attention [value="allow"]`)
	b.shows("#attention", "should their password still work")
	b.shows(".alert-review")
	steer("ken", "Stop")
	b.shows("#roster", "Stopped, as told")
	steer("ken", "Use the staging database")
	b.shows("#roster", "Following “Use the staging database”")
	b.click(`#attention [value="Keep it"]`)
	b.follow(".alert-review a")
	b.shows("#round-1", "Failed", "TestAReplayedSignInIsRefused")
	b.shows("#patch", "auth/passkey.go", "web/routes.go")
	b.click("#accept-2 button")
	b.follow(`#details a[href$="/members/ada"]`)
	b.shows("#activity", "go test ./auth")
	b.follow("h1 a")
	b.shows("#attention", "all work is done", "ready to ship")
	b.shows("#heading", "9 of 9 tasks", "Budget $25.00")

	b.do(chromedp.Navigate("about:blank"))
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait(), out.String())
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	require.Empty(t, left)
}
