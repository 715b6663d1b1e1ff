package team

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/fault"
)

const (
	policyOpen     = "open"
	policyLeadOnly = "lead_only"

	longestSetting = 10 * 365 * 24 * time.Hour
)

// Settings are what a lead may tune.
type Settings struct {
	WritePolicy  string
	MaxMembers   int
	OfflineAfter time.Duration
	StallAfter   time.Duration
	sources      string
}

var defaultSettings = Settings{policyOpen, 1000, 600 * time.Second, 30 * time.Second, strings.Join(Sources, ",")}

// SteerSources lists the sources whose steers stay steers.
func (s *Settings) SteerSources() []string {
	return strings.FieldsFunc(s.sources, func(r rune) bool { return r == ',' })
}

// SettingsChange names the settings to change.
type SettingsChange struct {
	WritePolicy  string   `json:"write_policy" enum:"open,lead_only" doc:"Who may write the blackboard (default open)."`
	MaxMembers   *int     `json:"max_members" doc:"Default 1000."`
	OfflineAfter *float64 `json:"offline_after" doc:"Seconds of silence until a member is offline (default 600)."`
	StallAfter   *float64 `json:"stall_after" doc:"Seconds with no change and nobody working until a stall (default 30)."`
	SteerSources []string `json:"steer_sources" enum:"user,lead,agent-message,subagent-settled,system" doc:"Whose steers end waits; others become followups (default all)."`
}

func (s *Settings) apply(change SettingsChange) error {
	s.WritePolicy = cmp.Or(change.WritePolicy, s.WritePolicy)
	if change.MaxMembers != nil {
		if s.MaxMembers = *change.MaxMembers; s.MaxMembers < 1 {
			return fault.Invalid("max_members must be 1 or more: it counts the lead.")
		}
	}
	if change.SteerSources != nil {
		s.sources = strings.Join(slices.DeleteFunc(slices.Clone(Sources), func(source string) bool {
			return !slices.Contains(change.SteerSources, source)
		}), ",")
	}
	return cmp.Or(SetDuration(&s.OfflineAfter, "offline_after", change.OfflineAfter), SetDuration(&s.StallAfter, "stall_after", change.StallAfter))
}

// SetDuration stores an argument given in seconds, unless it is absent.
func SetDuration(to *time.Duration, argument string, seconds *float64) error {
	if seconds == nil {
		return nil
	}
	if *seconds <= 0 {
		return fault.Invalid("%s must be more than 0 seconds.", argument)
	}
	*to = max(time.Millisecond, time.Duration(min(*seconds, longestSetting.Seconds())*float64(time.Second)))
	return nil
}
