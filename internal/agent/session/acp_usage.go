package session

import "github.com/coder/acp-go-sdk"

// metering is where an ACP program says what it has used.
type metering int

const (
	// byTurn is the protocol's way: a prompt's answer has the turn's tokens, and usage_update the total cost.
	byTurn metering = iota
	// byTurnAndContext is Gemini CLI's. A turn that is cancelled or fails has no figures of its own,
	// but a usage_update after each request has the sum of its input and output.
	byTurnAndContext
	// byChunk is qwen-code's: an empty chunk after each request.
	byChunk
	// byPlugin is opencode's, whose own figures cover only the last request of a turn.
	byPlugin
)

// acpMeter remembers what has been counted.
type acpMeter struct {
	cost      float64 // the conversation's total, as last reported
	costKnown bool

	counted   int64 // input tokens of this turn that were reported ahead of its end
	uncounted int64 // the tokens of its last request
}

func (d *acpDriver) countUpdate(update *acp.SessionUsageUpdate) {
	if d.habits.metering == byTurnAndContext && d.turn != nil {
		d.noteAnswer()
		// A request's tokens are counted, as input, only when the next request is reported. The next one's input
		// includes this one's output, so the count never exceeds the turn's true input.
		d.spend(d.meter.uncounted, 0, 0)
		d.meter.counted += d.meter.uncounted
		d.meter.uncounted = max(update.Used, 0)
	}
	cost := update.Cost
	if d.habits.metering == byPlugin || cost == nil || cost.Currency != "USD" {
		return
	}
	d.checkFigures(0, 0, cost.Amount)
	// In a resumed conversation the first figure is mostly what earlier processes have reported.
	if d.meter.costKnown || d.spec.Resume == "" {
		d.spend(0, 0, cost.Amount-d.meter.cost)
	}
	d.meter.cost = max(d.meter.cost, cost.Amount)
	d.meter.costKnown = true
}

func (d *acpDriver) countChunk(meta acp.Meta) {
	var usage acp.Usage
	if d.habits.metering == byChunk && meta.Get("usage", &usage) == nil {
		d.checkFigures(usage.InputTokens, usage.OutputTokens, 0)
		d.spend(inputOf(usage), outputOf(usage), 0)
	}
}

func (d *acpDriver) countTurn(usage *acp.Usage) {
	switch {
	case d.habits.metering != byTurn && d.habits.metering != byTurnAndContext: // already counted
	case usage == nil:
		d.spend(d.meter.uncounted, 0, 0)
	default:
		d.checkFigures(usage.InputTokens, usage.OutputTokens, 0)
		d.spend(inputOf(*usage)-d.meter.counted, outputOf(*usage), 0)
	}
	d.meter.counted = 0
	d.meter.uncounted = 0
}

// inputOf includes cached tokens. Programs differ in whether InputTokens does, but the total tells.
func inputOf(usage acp.Usage) int64 {
	input := usage.InputTokens
	for _, cached := range []*int64{usage.CachedReadTokens, usage.CachedWriteTokens} {
		if cached != nil && input+*cached+usage.OutputTokens <= usage.TotalTokens {
			input += *cached
		}
	}
	return input
}

// outputOf includes thoughts, unless the total shows that OutputTokens has them already.
func outputOf(usage acp.Usage) int64 {
	return max(usage.OutputTokens, usage.TotalTokens-inputOf(usage))
}
