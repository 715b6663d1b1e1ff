package team

import (
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
)

// cleanOptions checks the answers that a question offers, and leaves out outer spaces and repeats.
func cleanOptions(options []string) ([]string, error) {
	if len(options) > wire.MaxOptions {
		return nil, fault.New(fault.TooMany, "A question has at most %d options. Offer the likeliest.", wire.MaxOptions)
	}
	var cleaned []string
	for _, option := range options {
		option = strings.TrimSpace(option)
		if option == "" {
			return nil, fault.Invalid("One of the options is empty. Make each a short answer.")
		}
		err := CheckLabel("an option", option, maxLabel)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(cleaned, option) {
			cleaned = append(cleaned, option)
		}
	}
	return cleaned, nil
}
