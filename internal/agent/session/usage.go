package session

import "fmt"

// checkFigures tells the user, once, of a program that reports negative tokens or a negative cost.
func (c *conversation) checkFigures(inputTokens, outputTokens int64, costUSD float64) {
	if c.sawNegative || inputTokens >= 0 && outputTokens >= 0 && costUSD >= 0 {
		return
	}
	c.sawNegative = true
	text := fmt.Sprintf("%[1]s reported a negative cost or number of tokens, which is not counted: update %[1]s", c.name())
	c.emit(Event{Kind: Failed, Text: text})
}

// spend adds to the running total. A negative figure adds nothing, and a cost of zero is an unknown price.
func (c *conversation) spend(inputTokens, outputTokens int64, costUSD float64) {
	if inputTokens <= 0 && outputTokens <= 0 && costUSD <= 0 {
		return
	}
	c.usage.InputTokens += max(inputTokens, 0)
	c.usage.OutputTokens += max(outputTokens, 0)
	if costUSD > 0 {
		if c.usage.CostUSD != nil {
			costUSD += *c.usage.CostUSD
		}
		c.usage.CostUSD = &costUSD
	}
	c.emit(Event{Kind: Used, Usage: c.usage})
}
