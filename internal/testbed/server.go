package testbed

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Config says how to start a server. The zero value is SQLite in a new folder.
type Config struct {
	Engine        Engine
	DB            string   // A PostgreSQL URL, which implies that engine. Default: a new database.
	DataDir       string   // Default: a new folder.
	OperatorToken string   // Default: the one that the server makes, or on PostgreSQL a random one.
	Args          []string // More arguments for serve.
	Env           []string // More NAME=value settings.
	Binary        string   // Default: the one under test.
	WorkDir       string   // Default: the test's.
}

// Server is one `teamboard serve` process. Its Config has the defaults filled in.
type Server struct {
	Config
	URL  string       // Such as http://127.0.0.1:41234. A restart keeps it.
	HTTP *http.Client // Holds no connection from before a restart.

	tokenEnv []string
	log      Output
	process  *process
}

// Start runs a server of this test's own.
func Start(t testing.TB, engine Engine) *Server {
	t.Helper()
	return StartWith(t, Config{Engine: engine})
}

// StartWith runs a server until the test ends, and shows its log if the test fails.
func StartWith(t testing.TB, config Config) *Server {
	t.Helper()
	if config.DataDir == "" {
		config.DataDir = filepath.Join(t.TempDir(), "data")
	}
	s := newServer(t, config)
	t.Cleanup(s.kill)
	s.watchLog(t)
	return s
}

var shared = struct {
	sync.Mutex
	servers map[Engine]*Server
}{servers: map[Engine]*Server{}}

// Shared returns the server that all of a package's tests share. Use a team of your own, and do not stop it.
func Shared(t testing.TB, engine Engine) *Server {
	t.Helper()
	needMain(t)
	shared.Lock()
	defer shared.Unlock()
	s := shared.servers[engine]
	if s == nil {
		s = newServer(t, Config{Engine: engine, DataDir: filepath.Join(run.dir, string(engine))})
		AtExit(s.kill)
		shared.servers[engine] = s
	}
	s.watchLog(t)
	return s
}

// AddNode starts another server on the same PostgreSQL database, with a folder of its own.
func (s *Server) AddNode(t testing.TB) *Server {
	t.Helper()
	require.Equal(t, Postgres, s.Engine, "only PostgreSQL takes several nodes")
	config := s.Config
	config.DataDir = ""
	return StartWith(t, config)
}

func newServer(t testing.TB, config Config) *Server {
	t.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	s := &Server{Config: config, HTTP: &http.Client{Transport: transport}}
	if s.Binary == "" {
		s.Binary = Binary(t)
	}
	if s.Engine == Postgres && s.DB == "" {
		s.DB = NewDatabase(t)
	}
	s.Engine = SQLite
	if s.DB != "" {
		s.Engine = Postgres
		s.OperatorToken = cmp.Or(s.OperatorToken, rand.Text()+rand.Text())
	}
	if s.OperatorToken != "" {
		s.tokenEnv = []string{"TEAMBOARD_OPERATOR_TOKEN=" + s.OperatorToken}
	}
	require.NoError(t, s.start("127.0.0.1:0"))
	return s
}

var listening = regexp.MustCompile(`(?m)^listening on (https?://\S+)\r?\n`)

func (s *Server) start(listen string) (err error) {
	args := []string{"serve", "--listen", listen, "--data", s.DataDir}
	if s.DB != "" {
		args = append(args, "--db", s.DB)
	}
	var stdout Output
	cmd := exec.Command(s.Binary, append(args, s.Args...)...)
	cmd.Dir = s.WorkDir
	cmd.Env = append(Environ(s.tokenEnv...), s.Env...)
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, &s.log), &s.log
	s.process, err = startProcess(cmd)
	if err != nil {
		return err
	}
	var ready []string
	poll(func() bool {
		ready = listening.FindStringSubmatch(stdout.String())
		return ready != nil || !s.process.running()
	})
	if ready == nil {
		s.kill()
		return fmt.Errorf("the server did not start:\n%s", s.Log())
	}
	s.URL = ready[1]
	if s.tokenEnv != nil {
		return nil
	}
	token, err := os.ReadFile(filepath.Join(s.DataDir, "operator.token"))
	if err != nil {
		s.kill()
		return err
	}
	s.OperatorToken = strings.TrimSpace(string(token))
	return nil
}

// Stop sends SIGTERM and returns the exit status.
func (s *Server) Stop(t testing.TB) int {
	t.Helper()
	if OnWindows() {
		return s.StopWith(t, os.Interrupt) // Wine turns this into Ctrl-C, and SIGTERM into a kill.
	}
	return s.StopWith(t, syscall.SIGTERM)
}

// Kill is kill -9.
func (s *Server) Kill(t testing.TB) {
	t.Helper()
	s.StopWith(t, os.Kill)
}

// StopWith sends a signal that ends the server, and returns the exit status.
func (s *Server) StopWith(t testing.TB, signal os.Signal) int {
	t.Helper()
	require.NoError(t, s.process.end(signal))
	s.HTTP.CloseIdleConnections()
	return s.process.cmd.ProcessState.ExitCode()
}

func (s *Server) kill() {
	_ = s.process.end(os.Kill) // No process outlasts this signal.
	s.HTTP.CloseIdleConnections()
}

// Restart starts the server again on the same port and data. If it still runs, it is first stopped.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	require.NoError(t, s.start(s.Address()))
}

// Address is HOST:PORT.
func (s *Server) Address() string { return s.URL[strings.LastIndex(s.URL, "/")+1:] }

// Process is the server's current process, for its id or other signals.
func (s *Server) Process() *os.Process { return s.process.cmd.Process }

// Log is all that the server has printed, over all its restarts.
func (s *Server) Log() string { return s.log.String() }

var crashStart = regexp.MustCompile(`(?m)^(fatal error|panic): `)

// watchLog fails the test if the server reports a race meanwhile, and shows the log if the test fails.
func (s *Server) watchLog(t testing.TB) {
	from := len(s.Log())
	t.Cleanup(func() {
		const most = 8 << 10
		log := s.Log()[from:]
		// A server that was built with -race reports a race and goes on.
		if _, report, raced := strings.Cut(log, "WARNING: DATA RACE"); raced {
			t.Errorf("the server has a data race:%s", report[:min(len(report), most)])
		}
		// The cause of a crash comes before the stacks of all goroutines.
		if crash := crashStart.FindStringIndex(log); crash != nil {
			log = log[:min(len(log), crash[0]+most/2)]
		}
		if t.Failed() && log != "" {
			t.Logf("log of the server at %s:\n%s", s.URL, log[max(0, len(log)-most):])
		}
	})
}

// SQLShell prepares the engine's own shell, sqlite3 or psql, on this server's database.
// It reads statements from its input, prints bare rows and stops at the first error.
func (s *Server) SQLShell(t testing.TB) *exec.Cmd {
	t.Helper()
	var cmd *exec.Cmd
	if s.Engine == Postgres {
		cmd = exec.CommandContext(t.Context(), Need(t, "psql"),
			"--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", s.DB)
	} else {
		cmd = exec.CommandContext(t.Context(), Need(t, "sqlite3"),
			"-init", os.DevNull, "-batch", "-bail", "-cmd", ".timeout 30000", filepath.Join(s.DataDir, "teamboard.db"))
	}
	dieWithParent(cmd)
	return cmd
}

// SQL runs a script in SQLShell and returns what it printed.
func (s *Server) SQL(t testing.TB, script string) (string, error) {
	t.Helper()
	cmd := s.SQLShell(t)
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}
