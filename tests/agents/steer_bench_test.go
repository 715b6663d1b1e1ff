//go:build agents && linux

package agents

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/safewait"
)

var steers = flag.Int("steers", 0, "measure this many steers with each CLI; `make bench-agents` sets it")

// TestSteerTime is a benchmark, and checks no time. It is here because it needs this package's namespaces and model.
//
// It measures from just before the user's send_message, while the agent runs `sleep 60`, until the model has the
// next request. A relay between the runner and the CLI notes when each line passes, which gives teamboard's share.
func TestSteerTime(t *testing.T) {
	if *steers == 0 {
		t.Skip("`make bench-agents` runs it")
	}
	table := "| Program | Steer to next request, p50 | max | teamboard's share, p50 | max |\n|---|--:|--:|--:|--:|\n"
	for _, program := range session.Programs() {
		if !chosen(program.Name) {
			continue
		}
		t.Run(program.Name, func(t *testing.T) {
			wholes, shares := timeSteers(t, program)
			table += fmt.Sprintf("| %s | %s | %s |\n", program.Name, medianAndMost(wholes), medianAndMost(shares))
		})
	}
	fmt.Printf("\n%d steers each.\n\n%s\n", *steers, table)
}

func timeSteers(t *testing.T, program session.Program) (wholes, shares []time.Duration) {
	r := newRig(t)
	notes := filepath.Join(r.home, "relayed")
	self, err := os.Executable()
	require.NoError(t, err)
	command := slices.Concat([]string{self, relayCommand, notes}, program.Command)
	file := fmt.Sprintf("[agents.%s]\nprotocol = %q\npermissions = \"allow\"\ncommand = %s\n",
		program.Name, program.Protocol, jsonText(command))
	ada := r.addLiveMember(cliNamed(program.Name), file)

	req := ada.next()
	for i := range *steers {
		r.startCommand(req)
		time.Sleep(2 * safewait.DefaultGrace) // a tool that has only just begun is left to finish
		body := fmt.Sprintf("Steer number %d.", i)
		began := time.Now()
		id := send(ada.team.User, "ada", "steer", body)
		req = ada.next()
		ended := time.Now()

		req.once(body).call("ack_messages", args{"ids": []string{id}})
		req = ada.next()
		wholes = append(wholes, ended.Sub(began))
		shares = append(shares, ownShare(t, notes, began, ended))
	}
	return wholes, shares
}

func medianAndMost(times []time.Duration) string {
	slices.Sort(times)
	milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return fmt.Sprintf("%.1f ms | %.1f ms", milliseconds(times[len(times)/2]), milliseconds(times[len(times)-1]))
}

// ownShare adds up the stretches in which the CLI waits for teamboard: from the send to the request to
// interrupt, and from each answer of the CLI's to the next line that it is given.
func ownShare(t *testing.T, notes string, began, ended time.Time) time.Duration {
	content, err := os.ReadFile(notes)
	require.NoError(t, err)
	var share time.Duration
	since := began
	interrupted := false
	for line := range strings.Lines(string(content)) {
		var kind string
		var nanoseconds int64
		_, err := fmt.Sscan(line, &kind, &nanoseconds)
		require.NoError(t, err)
		at := time.Unix(0, nanoseconds)
		switch {
		case at.Before(began) || at.After(ended):
		case kind == "given":
			share += at.Sub(since)
			since = at
			interrupted = true
		case interrupted:
			since = at
		}
	}
	require.True(t, interrupted, "the relay saw no line")
	return share
}

// relayCommand is the argument that makes the test binary call relay.
const relayCommand = "relay"

var (
	// A request of the runner's, or a prompt, as against its answer to one of the CLI's.
	givenLine = regexp.MustCompile(`"method":|"type":"(control_request|user)"`)
	// The CLI's answer to such a request, or the end of its turn.
	answerLine = regexp.MustCompile(`"result":|"type":"(result|control_response)"|"turn/completed"`)
)

// relay runs a CLI, and notes in a file when lines pass to and from it.
func relay(notesPath string, command []string) error {
	notes, err := os.OpenFile(notesPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	pass := func(to io.WriteCloser, from io.Reader, kind string, noted *regexp.Regexp) {
		defer to.Close()
		lines := bufio.NewReader(from)
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				return
			}
			at := time.Now()
			if noted.Match(line) {
				fmt.Fprintln(notes, kind, at.UnixNano())
			}
			_, _ = to.Write(line) // the other direction ends too if either side has gone
		}
	}
	go pass(stdin, os.Stdin, "given", givenLine)
	pass(os.Stdout, stdout, "answer", answerLine)
	return cmd.Wait()
}
