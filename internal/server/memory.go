package server

import (
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// dozeCrowd is how many waits may be parked before another gives back its buffers, which costs a little time.
const dozeCrowd = 1200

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
	trimAfter = 64 << 20
)

// trimWhenQuiet gives back what a burst of requests has left behind. The
// runtime would take minutes to, and a server whose waits are all parked collects nothing.
func trimWhenQuiet(next http.Handler) http.Handler {
	var trimmedTo atomic.Int64
	trimmedTo.Store(memoryInUse())
	quiet := time.AfterFunc(quietFor, func() {
		if inUse := memoryInUse(); inUse > trimmedTo.Load()+trimAfter {
			runtime.GC() // each collection halves an idle stack, and empties pools one step
			debug.FreeOSMemory()
			trimmedTo.Store(memoryInUse())
		} else if inUse < trimmedTo.Load() {
			trimmedTo.Store(inUse)
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		quiet.Reset(quietFor)
		next.ServeHTTP(w, r)
	})
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
