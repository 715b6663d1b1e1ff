//go:build unix

package git

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

// leadScript plans two tasks for one member, and finishes when it is told that they are done.
const leadScript = `if once plan; then
	teamboard call team_add_member name=ada agent=script
	teamboard call task_create subject="Write the writer"
	teamboard call task_create subject="Use it" blocked_by=t1
fi
case $prompt in *"no task is open"*) teamboard call team_finish summary="CSV export works.";; esac`

func upStage(t *testing.T) *stage {
	t.Parallel()
	s := newStage(t, files{"a": "old\n"}, "")
	s.script("lead", leadScript)
	s.script("t1", "echo 1 >writer")
	s.script("t2", "cat writer >user")
	return s
}

// upCommand is `teamboard up` with only the data folder given, as for a team that is to go on.
func (s *stage) upCommand(arguments ...string) *exec.Cmd {
	return s.command(append([]string{"up", "--data", s.path("data")}, arguments...)...)
}

// firstUp also names the runner's file, and a free port for a server of its own.
func (s *stage) firstUp(arguments ...string) *exec.Cmd {
	return s.upCommand(append([]string{"--url", "127.0.0.1:0", "--config", s.path("runner.toml")}, arguments...)...)
}

func TestUpGoesFromAGoalToABranch(t *testing.T) {
	s := upStage(t)
	s.script("t1", "if once break; then echo 1 >broken; else mv broken writer; fi")
	s.user.Dirty("a")
	before := s.user.Fingerprint()

	up := s.start(s.firstUp("Add CSV export", "--check", "if [ -f broken ]; then echo it broke; exit 1; fi"))
	require.Zero(t, up.wait())
	output := up.output.String()
	for _, text := range []string{
		"will not see your uncommitted edits: a, untracked.txt",
		"/teams/add-csv-export",
		"t1 sent back: Write the writer (the check failed)\n  | it broke",
		"t2 merged: Use it (1 file)",
		"  | CSV export works.",
		"teamboard/add-csv-export: 2 commits, 2 files changed",
		"passed on " + s.user.Git("rev-parse", "--short=12", "teamboard/add-csv-export"),
		"Cost       unknown",
		"git merge teamboard/add-csv-export",
	} {
		require.Contains(t, output, text)
	}
	require.NotContains(t, output, "\x1b")
	require.Contains(t, s.prompts("lead"), "Add CSV export")
	require.Regexp(t, `agent.*script`, s.prompts("lead"))
	require.Equal(t, "1", s.user.Git("show", "teamboard/add-csv-export:user"))
	require.Len(t, s.user.Lines("worktree", "list"), 1)
	require.Equal(t, before, s.user.Fingerprint())

	again := s.start(s.upCommand())
	require.Zero(t, again.wait())
	require.Contains(t, again.output.String(), "git merge teamboard/add-csv-export")
}

func TestUpKeepsItsNotifyAddressAndPostsTheFinishBeforeItExits(t *testing.T) {
	s := upStage(t)
	s.script("lead", `if once wait; then echo >"$STAGE/working"; sleep 600; fi; teamboard call team_finish summary=Shipped.`)
	var posts testbed.Output
	var refused atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The next try comes a second later, when the command has nothing else left to do.
		if !refused.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = io.Copy(&posts, r.Body)
	}))
	defer receiver.Close()

	up := s.start(s.firstUp("Add CSV export", "--notify", receiver.URL))
	s.awaitFile("working")
	require.Equal(t, 130, up.end(syscall.SIGINT))
	require.Zero(t, s.start(s.upCommand()).wait())
	require.Regexp(t, `"kind":"finished".*Shipped\.`, posts.String())
}

func TestCtrlCPausesAndUpAloneGoesOn(t *testing.T) {
	s := upStage(t)
	server := testbed.Shared(t, testbed.SQLite)
	s.env = append(s.env, "TEAMBOARD_OPERATOR_TOKEN="+server.OperatorToken)
	name := testbed.UniqueName()
	s.script("t2", `if [ ! -f half ]; then echo 1 >half; echo >"$STAGE/working"; sleep 600; fi`)
	up := s.start(s.firstUp("Add CSV export", "--url", server.URL, "--team", name, "--check", "true", "--budget", "$20"))
	s.awaitFile("working")

	second := s.start(s.upCommand())
	require.Equal(t, 1, second.wait())
	require.Contains(t, second.output.String(), "End that one first")

	require.Equal(t, 130, up.end(syscall.SIGINT))
	require.Contains(t, up.output.String(), "Paused. To go on: teamboard up\n")
	status := server.Operator(t).Call("team_status", args{"team": name})
	require.True(t, status.Bool("paused"))
	require.True(t, status.Bool("settings.loop_brake"))
	require.Equal(t, 20, status.Int("settings.budget_usd"))

	again := s.start(s.upCommand())
	require.Zero(t, again.wait())
	require.Contains(t, again.output.String(), "true passed on")
	require.Equal(t, "1", s.user.Git("show", "teamboard/"+name+":half"))
}

func TestUpTakesOverTheServerOfAnotherThatEnds(t *testing.T) {
	s := upStage(t)
	s.script("lead", `case $TEAMBOARD_TEAM-$prompt in guest-*"Finish now"*) teamboard call team_finish summary=Done;; esac`)
	host := s.start(s.firstUp("Wait", "--team", "host"))
	host.await("Dashboard")
	url := regexp.MustCompile(`http://[\d.:]+`).FindString(host.output.String())
	guest := s.start(s.firstUp("Wait too", "--team", "guest", "--url", url))
	guest.await("Dashboard")

	require.Equal(t, 130, host.end(syscall.SIGTERM))
	require.Contains(t, host.output.String(), "To go on: teamboard up --team=host")
	testbed.Until(t, "the guest's server takes a message", func() bool {
		return s.command("send", "--url", url, "--data", s.path("data"), "--operator", "--team", "guest",
			"lead", "Finish now").Run() == nil
	})
	require.Zero(t, guest.wait())
}

func TestUpGoesOnAfterABudgetOnlyWithAHigherOne(t *testing.T) {
	s := upStage(t)
	s.script("t1", `if once spend; then echo "$TEAMBOARD_URL $TEAMBOARD_TOKEN" >"$STAGE/ada"; sleep 600; fi; echo 1 >writer`)
	up := s.start(s.firstUp("Add CSV export", "--budget", "1"))
	url, token, _ := strings.Cut(s.awaitFile("ada"), " ")
	spent := wire.ReportArgs{Usage: &wire.SessionUsage{Session: "one", InputTokens: 10, CostUSD: new(1.5)}}
	require.NoError(t, (&client.Client{URL: url, Token: token}).Report(t.Context(), spent))
	up.await("teamboard up --budget DOLLARS")
	require.Equal(t, 130, up.end(syscall.SIGINT))

	refused := s.start(s.upCommand())
	require.Equal(t, 1, refused.wait())
	require.Contains(t, refused.output.String(), "teamboard up --budget")
	raised := s.start(s.upCommand("--budget", "5"))
	require.Zero(t, raised.wait())
	require.Contains(t, raised.output.String(), "$1.50 of $5.00")
}

func TestAtATerminalUpTakesAnswersSteersAndReviews(t *testing.T) {
	s := upStage(t)
	s.script("lead", `if once ask; then
	teamboard call ask to=user body="Which $(printf '\033')[2Jseparator?" options='["comma","tab"]' wait=false
	exit
fi
if once ask-again; then
	teamboard call ask to=user body="Which line end?" options='["lf","crlf"]' wait=false
	exit
fi
`+leadScript)
	s.script("ada", `case $prompt in *"quote every field"*) echo >"$STAGE/steered";; esac`)
	cmd := s.firstUp("Add CSV export", "--review", "user", "--budget", "5")
	keyboard, terminal, err := pty.Open()
	require.NoError(t, err)
	defer keyboard.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	up := s.start(cmd)
	require.NoError(t, terminal.Close())
	go func() { _, _ = io.Copy(&up.output, keyboard) }() // it ends when the terminal closes
	when := func(shown, typed string) {
		t.Helper()
		up.await(shown)
		_, err := keyboard.WriteString(typed)
		require.NoError(t, err)
	}

	when("answer m", "2\r")
	when("2 crlf", "\x1b[A\r") // the Up key brings back the 2
	when("/accept t1", "@ada quote every field\r")
	s.awaitFile("steered")
	when("you steered ada", "/diff t1\r")
	when("+++ b/writer", "/accept t1\r")
	when("/accept t2", "\x03")
	require.Equal(t, 130, up.wait())
	up.await("Paused.")
	require.Contains(t, up.output.String(), "1 of 2 merged")
	require.Contains(t, up.output.String(), "--budget does not bind it")
	require.Contains(t, up.output.String(), `Which \x1b[2Jseparator?`)
	require.Regexp(t, `\btab\b`, s.prompts("lead"))
	require.Regexp(t, `you answered lead \(m\d+\): crlf`, up.output.String())
}

func TestUpRefusesWhatCannotWorkBeforeItStartsAnything(t *testing.T) {
	s := upStage(t)
	refuses := func(fix string, cmd *exec.Cmd) {
		t.Helper()
		up := s.start(cmd)
		require.Equal(t, 1, up.wait())
		require.Contains(t, up.output.String(), fix)
		require.NoFileExists(t, s.path("prompts/lead"))
	}
	in := func(dir string, cmd *exec.Cmd) *exec.Cmd {
		cmd.Dir = dir
		return cmd
	}
	empty := gitbed.Repo{T: t, Dir: t.TempDir()}
	refuses("git init", in(empty.Dir, s.firstUp("Goal")))
	empty.Git("init")
	refuses("has no commit", in(empty.Dir, s.firstUp("Goal")))
	refuses("give a goal", s.firstUp())
	refuses("no agent is installed", s.upCommand("--url", "127.0.0.1:0", "Goal"))
	refuses(`no program "codex"`, s.firstUp("Goal", "--agents", "script, codex"))
	refuses(`there is no agent "clod"`, s.firstUp("Goal", "--agents", "clod"))
	refuses("ask, allow or deny", s.firstUp("Goal", "--permissions", "yes"))
	refuses("none, lead or user", s.firstUp("Goal", "--review", "leed"))
	refuses("a number of dollars", s.firstUp("Goal", "--budget", "-1"))
	refuses("address 1 of --notify", s.firstUp("Goal", "--notify", "my-topic"))
	refuses("no-such-check", s.firstUp("Goal", "--check", "true && no-such-check"))
	refuses("inside your checkout", s.firstUp("Goal", "--data", filepath.Join(s.user.Dir, "data")))
	require.NoDirExists(t, filepath.Join(s.user.Dir, "data"))

	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer")) != "" {
			t.Error("a server that is not teamboard was sent a token")
		}
		http.NotFound(w, r)
	}))
	defer stranger.Close()
	refuses("is in use, and not by teamboard", s.firstUp("Goal", "--url", stranger.URL))

	require.Equal(t, []string{"main"}, s.user.Lines("branch", "--format=%(refname:short)"))
	s.user.Git("switch", "--create", "teamboard/mine")
	refuses("git switch --detach", s.firstUp("Goal", "--team", "mine"))
}

func TestUpWarnsOfAFailingCheckAndEndsIfTheLeadCannotWork(t *testing.T) {
	s := upStage(t)
	s.script("lead", `[ -f "$STAGE/logged-in" ] || { echo "Please log in"; exit 1; }`+"\n"+leadScript)
	s.user.Commit(files{"web app/page": "1"})
	cmd := s.firstUp("--check", "cat writer", "--", "-添加 CSV")
	cmd.Dir = filepath.Join(s.user.Dir, "web app")
	up := s.start(cmd)
	require.Equal(t, 1, up.wait())
	require.Contains(t, up.output.String(), "already fails on your last commit")
	require.Contains(t, up.output.String(), "Please log in")

	require.NoError(t, os.WriteFile(s.path("logged-in"), nil, 0o600))
	require.Zero(t, s.start(s.upCommand()).wait())
	require.Equal(t, "1", s.user.Git("show", "teamboard/添加-csv:web app/user"))
}
