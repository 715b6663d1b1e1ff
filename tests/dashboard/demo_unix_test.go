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

func TestTheDemoStallsObeysFinishesAndLeavesNothing(t *testing.T) {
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
	b.connection("live")
	b.shows(".notice", "scripted")
	steer := func(to, body string) {
		b.choose("#composer-to", to)
		b.write("#composer-body", body)
		b.click("#composer-send")
		b.shows(`#sent > :first-child[data-state="consumed"]`, body)
	}

	steer("*", "faster")
	b.shows("#attention", "Stalled", "should their password still work")
	steer("ken", "Stop")
	b.shows("#roster", "Stopped, as told")
	steer("ken", "Use the staging database")
	b.shows("#roster", "Following “Use the staging database”")
	b.write("#attention textarea", "Keep it")
	b.click("#attention .primary")
	b.shows("#attention", "All work is done", "ready to ship")
	b.shows("#heading", "9 of 9 tasks")

	b.do(chromedp.Navigate("about:blank"))
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait(), out.String())
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	require.Empty(t, left)
}
