// Package metrics holds what the server counts and times. A label's value is
// always one of the server's own words, never anything that a caller wrote.
package metrics

import (
	"io"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/common/expfmt"

	"github.com/teamboard/teamboard/internal/version"
)

// ContentType is that of what [Write] writes.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

const namespace = "teamboard"

var (
	// all is registered for each scrape. That starts a goroutine for each metric, which a hook must not pay for.
	all []prometheus.Collector

	// The server answers within milliseconds, and an agent within minutes.
	serverPace = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5}
	agentPace  = []float64{.002, .01, .05, .25, 1, 5, 15, 30, 60, 120, 300, 900, 3600}
)

// The metrics that are updated as things happen.
var (
	Calls       = counter("calls_total", "Calls that have ended, by tool and by error code or ok.", "tool", "code")
	Waits       = counter("waits_total", "Waits that have ended, by reason.", "reason")
	BadTokens   = counter("bad_tokens_total", "Requests refused for a missing, unknown or revoked token.").WithLabelValues()
	Dropped     = counter("slow_clients_dropped_total", "Transfers given up because the client was too slow.", "direction")
	LogRecords  = counter("log_records_total", "Log records, those left out as repeats too.", "level")
	ParkedWaits = gauge("waits_parked", "Waits that are asleep.").WithLabelValues()
	Streams     = gauge("streams_open", "Open event streams.").WithLabelValues()
	HeldBytes   = gauge("held_bytes", "Bytes of large requests and answers in memory.", "stage")

	CallSeconds    = histogram("call_seconds", "Time to answer a call that did not sleep.", serverPace, "tool")
	CommitSeconds  = histogram("commit_seconds", "Time from asking to write to the durable commit, queueing included.", serverPace, "lane")
	WakeSeconds    = histogram("wake_seconds", "Time from hearing of a commit to having the result of a wait that it ended.", serverPace).WithLabelValues()
	SteerDelivered = histogram("steer_delivered_seconds", "Time from sending a steer to handing it to the agent.", agentPace, "source")
	SteerConsumed  = histogram("steer_consumed_seconds", "Time from sending a steer to its ack.", agentPace, "source")
)

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return keep(prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return keep(prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, labels))
}

func histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return keep(prometheus.NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, labels))
}

func keep[C prometheus.Collector](metric C) C {
	all = append(all, metric)
	return metric
}

// Reading is a gauge that is measured for each scrape.
type Reading struct {
	Name, Help string
	Value      float64
}

// Write writes every metric, and the readings, in Prometheus's text format.
func Write(w io.Writer, readings []Reading) error {
	now := prometheus.NewRegistry()
	now.MustRegister(all...)
	now.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(now).NewGauge(prometheus.GaugeOpts{Namespace: namespace, Name: "build_info", Help: "The version, as a label.",
		ConstLabels: prometheus.Labels{"version": version.String()}}).Set(1)
	for _, r := range readings {
		promauto.With(now).NewGauge(prometheus.GaugeOpts{Namespace: namespace, Name: r.Name, Help: r.Help}).Set(r.Value)
	}
	families, err := now.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
