package dashboard_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestServeAtATerminalPrintsALinkToAnEmptyDashboard(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(testbed.Need(t, "script"), "--quiet", "--command", `exec "$PROGRAM" serve --listen 127.0.0.1:0`, "/dev/null")
	cmd.Env = testbed.Environ("PROGRAM="+testbed.Binary(t), "SHELL=/bin/sh", "TEAMBOARD_DATA="+t.TempDir(), "TEAMBOARD_OPERATOR_TOKEN=a-token-for-this-test-alone")
	var screen testbed.Output
	cmd.Stdout = &screen
	keyboard, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = keyboard.Write([]byte{3}) // Ctrl-C
		require.NoError(t, cmd.Wait())
	})
	var printed []string
	testbed.Until(t, "serve prints a link", func() bool {
		printed = regexp.MustCompile(`(?s)listening on (\S+).*dashboard: (\S+)\s`).FindStringSubmatch(screen.String())
		return printed != nil
	})

	b := newTab(t, printed[1])
	b.do(chromedp.Navigate(printed[2]))
	b.shows("#teams", "No teams yet", "teamboard team create")
	out, err := testbed.Command(t, "team", "create", "apollo", "ada", "--url", printed[1], "--token", "a-token-for-this-test-alone").CombinedOutput()
	require.NoError(t, err, string(out))
	b.shows("#teams", "apollo", "Starting")
}
