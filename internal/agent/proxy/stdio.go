package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/teamboard/teamboard/internal/agent/command"
)

const (
	// drainLimit ends the read from a dead server whose children hold its output open.
	drainLimit = 200 * time.Millisecond
	// exitLimit is how long a server that has closed its output may take to exit.
	exitLimit = 5 * time.Second
)

// Command relays between the client and a server that it starts, until that
// server exits. It returns nil, a [*command.Exit] or a [*command.StartError].
// The server stays in this process's group and gets its signals, so whatever
// would have stopped it without the relay still does.
func Command(client Client, argv, env []string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = env
	if errors.Is(cmd.Err, exec.ErrDot) { // the user's PATH is the user's choice
		cmd.Err = nil
	}
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd.Stdout = outputEnd
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	err = cmd.Start()
	outputEnd.Close()
	if err != nil {
		return command.NotStarted(argv[0], err)
	}

	exited, exit := context.WithCancel(context.Background())
	go func() {
		defer exit()
		_ = cmd.Wait() // cmd.ProcessState says how
		limitSilence(output)
	}()
	go func() {
		for exited.Err() == nil {
			select {
			case sig := <-signals:
				_ = cmd.Process.Signal(sig)
			case <-exited.Done():
			}
		}
	}()

	r := newRelay(client)
	r.server = &pipeServer{input: input}
	go r.readClient()
	eachLine(draining{output, exited}, func(line []byte) { r.fromServer(parse(line)) })

	why := "closed its output"
	select {
	case <-exited.Done():
		why = fmt.Sprintf("ended (%v)", cmd.ProcessState)
	case <-time.After(drainLimit):
	}
	r.end(fmt.Sprintf("The MCP server %q %s", argv[0], why))
	input.Close()
	kill := time.AfterFunc(exitLimit, func() { _ = cmd.Process.Kill() })
	defer kill.Stop()
	<-exited.Done()
	return command.ExitOf(cmd.ProcessState)
}

// draining reads a process's output. Once the process has exited, silence ends it.
type draining struct {
	output *os.File
	exited context.Context
}

func (d draining) Read(p []byte) (int, error) {
	if d.exited.Err() != nil {
		limitSilence(d.output)
	}
	n, err := d.output.Read(p)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// On a busy machine the time can pass while this process is not running, with output still unread.
	limitSilence(d.output)
	return d.output.Read(p)
}

func limitSilence(output *os.File) {
	_ = output.SetReadDeadline(time.Now().Add(drainLimit)) // without deadlines, the read lasts until the output closes
}

type pipeServer struct {
	mu    sync.Mutex
	input io.WriteCloser
}

func (s *pipeServer) send(_ context.Context, p packet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.input.Write(p.line) // a server that has died fails its open calls
}

func (s *pipeServer) closeInput() { s.input.Close() }
