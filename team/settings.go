package team

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

const longestSetting = 10 * 365 * 24 * time.Hour

// Settings are what a lead may tune, and the limits that only the user may.
type Settings struct {
	WritePolicy  wire.WritePolicy
	MaxMembers   int
	OfflineAfter time.Duration
	StallAfter   time.Duration
	Budget       Budget
	LoopBrake    bool
	Review       string // of new tasks
	MergeQueue   bool   // a runner checks and merges each task
	sources      string // joined by commas
	agents       string // one to a line
}

var allSources = wire.Source("").Choices()

var defaultSettings = Settings{
	WritePolicy:  wire.PolicyOpen,
	MaxMembers:   1000,
	OfflineAfter: 600 * time.Second,
	StallAfter:   30 * time.Second,
	Review:       wire.ReviewNone,
	sources:      strings.Join(allSources, ","),
}

// SteerSources lists the sources whose steers stay steers.
func (s *Settings) SteerSources() []wire.Source {
	sources := make([]wire.Source, 0, len(allSources))
	for source := range strings.FieldsFuncSeq(s.sources, func(r rune) bool { return r == ',' }) {
		sources = append(sources, wire.Source(source))
	}
	return sources
}

// Update changes the settings and the prompt, as far as the arguments name them.
func Update(tx *db.Tx, a *Actor, args wire.TeamUpdateArgs) (warnings []string, err error) {
	if err := CheckText("prompt", args.Prompt); err != nil {
		return nil, err
	}
	if args.ClearPrompt && args.Prompt != "" {
		return nil, fault.Invalid("Pass prompt or clear_prompt, not both.")
	}
	change := args.SettingsChange
	keepsPrompt := args.Prompt == "" && !args.ClearPrompt
	a.ReloadTeam(tx)
	t := a.Team
	warnings, err = t.apply(a.Token, change)
	if err != nil {
		return nil, err
	}
	tx.Exec(`UPDATE teams SET write_policy = $2, max_members = $3, offline_after = $4, stall_after = $5,
		steer_sources = $6, prompt = CASE WHEN $7 THEN prompt ELSE $8 END WHERE id = $1`,
		t.ID, t.WritePolicy, t.MaxMembers, t.OfflineAfter.Milliseconds(), t.StallAfter.Milliseconds(), t.sources,
		keepsPrompt, args.Prompt)
	saveLimits(tx, t)
	// This makes every server's clock read the settings again.
	tx.ListChanged(t.ID)
	return warnings, changeWorkflow(tx, a.Token, t, change)
}

// apply makes as much of a change as the token may.
func (s *Settings) apply(by Token, change wire.SettingsChange) (warnings []string, err error) {
	if err := s.applyLimits(by, change); err != nil {
		return nil, err
	}
	s.WritePolicy = cmp.Or(change.WritePolicy, s.WritePolicy)
	if change.MaxMembers != nil {
		if *change.MaxMembers < 1 {
			return nil, fault.Invalid("max_members must be 1 or more: it counts the lead.")
		}
		s.MaxMembers = *change.MaxMembers
	}
	if err := SetDuration(&s.OfflineAfter, "offline_after", change.OfflineAfter); err != nil {
		return nil, err
	}
	if err := SetDuration(&s.StallAfter, "stall_after", change.StallAfter); err != nil {
		return nil, err
	}
	sources, warnings := by.keepUserSteering(change.SteerSources)
	if sources != nil {
		s.sources = joinSources(sources)
	}
	return warnings, nil
}

// joinSources writes each chosen source once, in the usual order.
func joinSources(chosen []wire.Source) string {
	var names []string
	for _, name := range allSources {
		if slices.Contains(chosen, wire.Source(name)) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// SetDuration stores an argument given in seconds, unless it is absent.
func SetDuration(to *time.Duration, argument string, seconds *float64) error {
	if seconds == nil {
		return nil
	}
	if *seconds <= 0 {
		return fault.Invalid("%s must be more than 0 seconds.", argument)
	}
	bounded := min(*seconds, longestSetting.Seconds())
	*to = max(time.Millisecond, time.Duration(bounded*float64(time.Second)))
	return nil
}
