package prose

import "fmt"

// USD writes dollars to the cent. A smaller amount gets more digits, so that nothing but zero reads as zero.
func USD(amount float64) string {
	switch {
	case amount == 0 || amount >= 0.01:
		return fmt.Sprintf("$%.2f", amount)
	case amount >= 0.0001:
		return fmt.Sprintf("$%.4f", amount)
	}
	return "<$0.0001"
}

// Cost writes a cost that may be unknown, or known only in part.
func Cost(usd *float64, partial bool) string {
	switch {
	case usd == nil:
		return "unknown"
	case partial:
		return USD(*usd) + " + unknown"
	}
	return USD(*usd)
}
