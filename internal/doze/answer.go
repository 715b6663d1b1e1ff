package doze

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

const writePatience = 30 * time.Second

// answer is an http.ResponseWriter on a connection that net/http has given up.
// It is sent whole at the end, unless it is flushed before.
type answer struct {
	conn    net.Conn
	status  int
	header  http.Header
	unsent  []byte
	chunked bool  // its head has been sent
	err     error // of the first write that failed
}

func (a *answer) Header() http.Header {
	if a.header == nil {
		a.header = http.Header{}
	}
	return a.header
}

func (a *answer) WriteHeader(status int) { a.status = status }

func (a *answer) Write(part []byte) (int, error) {
	a.unsent = append(a.unsent, part...)
	return len(part), nil
}

// FlushError sends what has been written as one chunk.
func (a *answer) FlushError() error {
	var wire bytes.Buffer
	if !a.chunked {
		a.chunked = true
		a.Header().Set("Transfer-Encoding", "chunked")
		a.writeHead(&wire)
	}
	a.writeChunk(&wire)
	return a.send(wire.Bytes())
}

// finish sends the rest. last tells the client, if it is not too late, that the connection will close.
func (a *answer) finish(last bool) error {
	var wire bytes.Buffer
	if a.chunked {
		a.writeChunk(&wire)
		wire.WriteString("0\r\n\r\n")
		return a.send(wire.Bytes())
	}
	a.Header().Set("Content-Length", strconv.Itoa(len(a.unsent)))
	if last {
		a.Header().Set("Connection", "close")
	}
	a.writeHead(&wire)
	wire.Write(a.unsent)
	return a.send(wire.Bytes())
}

func (a *answer) writeHead(wire *bytes.Buffer) {
	status := cmp.Or(a.status, http.StatusOK)
	fmt.Fprintf(wire, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	_ = a.header.Write(wire) // from memory to memory
	wire.WriteString("\r\n")
	a.header = nil
}

func (a *answer) writeChunk(wire *bytes.Buffer) {
	if len(a.unsent) > 0 { // an empty chunk would end the answer
		fmt.Fprintf(wire, "%x\r\n%s\r\n", len(a.unsent), a.unsent)
	}
	a.unsent = nil
}

func (a *answer) send(wire []byte) error {
	if a.err == nil {
		_ = a.conn.SetWriteDeadline(time.Now().Add(writePatience))
		_, a.err = a.conn.Write(wire)
	}
	return a.err
}
