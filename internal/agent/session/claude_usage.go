package session

import (
	"encoding/json"
	"time"
)

// countEvery is how often Claude Code is asked for its totals during a turn, so that a budget binds a long one.
const countEvery = 15 * time.Second

// claudeTokens is what one model has used.
type claudeTokens struct {
	Input      int64 `json:"inputTokens"`
	CacheRead  int64 `json:"cacheReadInputTokens"`
	CacheWrite int64 `json:"cacheCreationInputTokens"`
	Output     int64 `json:"outputTokens"`
}

// claudeUsage is the answer to get_usage.
type claudeUsage struct {
	Session struct {
		Cost   float64                 `json:"total_cost_usd"`
		Models map[string]claudeTokens `json:"model_usage"`
	} `json:"session"`
}

// usageRequest leaves out the part of get_usage that reads old transcripts.
func usageRequest() object { return object{"skip_behaviors": true} }

type claudeTotals struct {
	input, output int64
	cost          float64
}

func totalsOf(cost float64, models map[string]claudeTokens) claudeTotals {
	totals := claudeTotals{cost: cost}
	for _, tokens := range models {
		totals.input += tokens.Input + tokens.CacheRead + tokens.CacheWrite
		totals.output += tokens.Output
	}
	return totals
}

// count adds what is new in Claude Code's totals. An answer to get_usage may be older than the last result.
func (d *claudeDriver) count(totals claudeTotals) {
	d.checkFigures(totals.input, totals.output, totals.cost)
	d.spend(totals.input-d.counted.input, totals.output-d.counted.output, totals.cost-d.counted.cost)
	d.counted.input = max(d.counted.input, totals.input)
	d.counted.output = max(d.counted.output, totals.output)
	d.counted.cost = max(d.counted.cost, totals.cost)
}

func (d *claudeDriver) countDuringTurn() {
	if time.Since(d.lastCounted) < countEvery {
		return
	}
	d.lastCounted = time.Now()
	d.request("get_usage", usageRequest(), func(result json.RawMessage, _ error) {
		var usage claudeUsage
		if json.Unmarshal(result, &usage) == nil {
			d.count(totalsOf(usage.Session.Cost, usage.Session.Models))
		}
	})
}
