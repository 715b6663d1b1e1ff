//go:build unix

// Package runner tests `teamboard runner` with a real server and real processes as its agents.
package runner

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// With this variable the test binary is an agent, which calls that address and does as it is told.
const puppetVariable = "PUPPET_ADDRESS"

func TestMain(m *testing.M) {
	if address := os.Getenv(puppetVariable); address != "" {
		if err := bePuppet(address); err != nil {
			fmt.Fprintln(os.Stderr, "puppet:", err)
		}
		os.Exit(99)
	}
	if address := os.Getenv(actorVariable); address != "" {
		if err := beActor(address); err != nil {
			fmt.Fprintln(os.Stderr, "actor:", err)
		}
		os.Exit(98)
	}
	testbed.Main(m)
}

// birth is all that an agent was given.
type birth struct {
	PID    int
	Args   []string
	Env    []string
	Dir    string
	Prompt string
}

func bePuppet(address string) error {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	dir, _ := os.Getwd()
	if err := json.NewEncoder(conn).Encode(birth{os.Getpid(), os.Args[1:], os.Environ(), dir, string(prompt)}); err != nil {
		return err
	}
	for orders := bufio.NewScanner(conn); orders.Scan(); fmt.Fprintln(conn, "ok") {
		switch verb, rest, _ := strings.Cut(orders.Text(), " "); verb {
		case "print":
			fmt.Println(rest)
		case "complain":
			fmt.Fprintln(os.Stderr, rest)
		case "exit":
			status, _ := strconv.Atoi(rest)
			os.Exit(status)
		case "ignore-sigterm": // as will any child that it starts afterwards
			signal.Ignore(syscall.SIGTERM)
		case "start-child", "start-daemon": // it shares the connection, which so stays open until both are dead
			shared, err := conn.(*net.TCPConn).File()
			if err != nil {
				return err
			}
			child := exec.Command("sleep", "120")
			child.ExtraFiles = []*os.File{shared}
			child.SysProcAttr = &syscall.SysProcAttr{Setsid: verb == "start-daemon"}
			if err := child.Start(); err != nil {
				return err
			}
			_ = syscall.SetNonblock(int(shared.Fd()), true)
		}
	}
	return nil
}

// puppet is a running agent. Its Caller has the token that the runner gave it.
type puppet struct {
	birth
	testbed.Caller
	t       *testing.T
	conn    net.Conn
	replies *bufio.Reader
	born    time.Time
}

func (p *puppet) getenv(name string) string {
	for _, entry := range p.birth.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// do gives an order, and fails the test unless the agent is alive to obey it.
func (p *puppet) do(order string) {
	p.t.Helper()
	require.NoError(p.t, p.conn.SetDeadline(time.Now().Add(testbed.Patience)))
	fmt.Fprintln(p.conn, order)
	_, err := p.replies.ReadString('\n')
	require.NoError(p.t, err, "%s is not running", p.Name)
}

func (p *puppet) exit(status int) {
	p.t.Helper()
	fmt.Fprintln(p.conn, "exit", status)
	p.awaitDeath()
}

// awaitDeath returns once the agent and any child of it have ended.
func (p *puppet) awaitDeath() {
	p.t.Helper()
	require.True(p.t, p.diesWithin(testbed.Patience), "%s is still running", p.Name)
}

func (p *puppet) diesWithin(d time.Duration) bool {
	require.NoError(p.t, p.conn.SetDeadline(time.Now().Add(d)))
	_, err := io.Copy(io.Discard, p.replies)
	return !os.IsTimeout(err)
}
