package serve

import (
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// ballast is never touched, so it takes no memory, but the collector counts it.
var ballast []byte

// tuneCollector lets garbage grow to 24 MiB plus a quarter of what is live. By
// default a small heap is collected all the time, and a large one doubles.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" && ballast == nil {
		ballast = make([]byte, 96<<20)
		debug.SetGCPercent(25)
	}
}

const (
	// After quietFor with no new request, memory is given back if it has grown by trimAfter.
	quietFor  = 250 * time.Millisecond
	trimAfter = 32 << 20
)

// trimmingListener gives back the memory that a burst of requests has left behind, once its connections are quiet.
// The runtime would take minutes to, and a server whose waits are all parked collects nothing.
type trimmingListener struct {
	*net.TCPListener
	quiet     *time.Timer
	trimmedTo atomic.Int64
}

func trimWhenQuiet(inner *net.TCPListener) *trimmingListener {
	l := &trimmingListener{TCPListener: inner}
	l.trimmedTo.Store(memoryInUse())
	l.quiet = time.AfterFunc(quietFor, l.trim)
	return l
}

func (l *trimmingListener) trim() {
	inUse := memoryInUse()
	switch {
	case inUse > l.trimmedTo.Load()+trimAfter:
		runtime.GC() // each collection halves an idle stack, and empties pools one step
		debug.FreeOSMemory()
		l.trimmedTo.Store(memoryInUse())
	case inUse < l.trimmedTo.Load():
		l.trimmedTo.Store(inUse)
	}
}

func (l *trimmingListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &trimmingConn{conn, l.quiet}, nil
}

// trimmingConn puts off the next trim whenever a client sends something.
type trimmingConn struct {
	*net.TCPConn
	quiet *time.Timer
}

func (c *trimmingConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if n > 0 {
		c.quiet.Reset(quietFor)
	}
	return n, err
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
