package call

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/alert"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
)

// Alerts are no tool, because a tool's wait is in one team and this one is in all that the token sees.

const (
	// Any commit wakes a wait for alerts. So after a look it rests for alertRestFactor times as long as that took.
	alertRestFactor   = 20
	shortestAlertRest = 50 * time.Millisecond
	longestAlertRest  = 2 * time.Second
	// mostAlertWaits is for each token. It is low, since each of them looks at every team.
	mostAlertWaits = 32
)

// AlertsSpec describes the arguments of [Service.Alerts].
var AlertsSpec = args.For[alertsArgs]()

type alertsArgs struct {
	Team string `json:"team,omitzero" doc:"Default: all that the token sees."`
	As   string `json:"as,omitzero" doc:"The member that a harness token acts for. Default: each team's lead."`
	wire.AlertsArgs
}

// Alerts returns the alerts that stand, or with watch waits for them.
func (s *Service) Alerts(ctx context.Context, caller *Caller, arguments []byte) (*wire.AlertList, error) {
	given, warnings, err := decodeAlertsArgs(arguments)
	if err != nil {
		return nil, err
	}
	var list *wire.AlertList
	if given.Watch {
		list, err = s.awaitAlerts(ctx, caller, given)
	} else {
		list, _, err = s.readAlerts(ctx, caller, given)
	}
	if err != nil {
		return nil, err
	}
	list.Warnings = append(list.Warnings, warnings...)
	return list, nil
}

func decodeAlertsArgs(arguments []byte) (given alertsArgs, warnings []string, err error) {
	object, err := args.Parse(arguments)
	if err != nil {
		return given, nil, err
	}
	decoder := &args.Decoder{Elsewhere: func(string) bool { return false }}
	if err := decoder.Unknown(object, AlertsSpec, commonSpec); err != nil {
		return given, nil, err
	}
	err = decoder.Fill(AlertsSpec, object, &given)
	return given, decoder.Warnings, err
}

func (s *Service) awaitAlerts(ctx context.Context, caller *Caller, given alertsArgs) (*wire.AlertList, error) {
	free, ok := s.slots.take(slotHolder{token: caller.ID, alerts: true}, mostAlertWaits)
	if !ok {
		return nil, fault.New(fault.TooMany, "This token has %d waits for alerts, which is the limit. Let one end.",
			mostAlertWaits)
	}
	defer free()
	subscription := s.hub.Subscribe(cmp.Or(caller.Team, db.AnyTeam), nil)
	defer subscription.Close()

	var list *wire.AlertList
	var rested time.Time
	look := func(expired bool) (safewait.Reason, time.Time, error) {
		stopping := s.stopping.Load()
		if time.Now().Before(rested) && !expired && !stopping {
			return "", rested, nil
		}
		began := time.Now()
		found, closed, err := s.readAlerts(ctx, caller, given)
		if err != nil {
			return "", time.Time{}, err
		}
		list = found
		rested = time.Now().Add(min(max(alertRestFactor*time.Since(began), shortestAlertRest), longestAlertRest))
		met := list.Cursor != cmp.Or(given.Since, alertsCursor(nil))
		return safewait.State{Closed: closed, Shutdown: stopping, Met: met, Expired: expired}.Reason(), time.Time{}, nil
	}
	reason, err := safewait.Loop(ctx, timeoutOf(given.Timeout, wire.DefaultTimeout), subscription.Wake, look)
	if err != nil {
		return nil, err
	}
	list.Reason = reason
	return list, nil
}

// readAlerts also reports whether they are those of one team that is closed, and so will never have any.
func (s *Service) readAlerts(ctx context.Context, caller *Caller, given alertsArgs) (*wire.AlertList, bool, error) {
	list := &wire.AlertList{Alerts: []wire.TeamAlert{}}
	var closed bool
	err := s.store.Read(ctx, func(tx *db.Tx) error {
		if err := caller.Check(tx); err != nil {
			return err
		}
		if given.Team == "" && given.As == "" && caller.Team == 0 {
			for _, t := range team.List(tx, caller.Token, true, 0, math.MaxInt32) {
				list.Alerts = append(list.Alerts, alert.Standing(tx, t)...)
			}
			return nil
		}
		actor, err := team.Resolve(tx, caller.Token, given.Team, cmp.Or(given.As, caller.DefaultAs()))
		if err != nil {
			return err
		}
		if err := actor.CheckAlerts(); err != nil {
			return err
		}
		closed = actor.Team.ClosedAt != 0
		list.Alerts = alert.Standing(tx, actor.Team)
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	alert.Sort(list.Alerts)
	list.Cursor = alertsCursor(list.Alerts)
	if len(list.Alerts) > wire.MaxLimit {
		list.Alerts = list.Alerts[:wire.MaxLimit]
		list.Warnings = []string{"More alerts stand than are shown. Pass team to see one team's."}
	}
	return list, closed, nil
}

// alertsCursor is the same for two lists if they have the same alerts.
func alertsCursor(alerts []wire.TeamAlert) string {
	var ids strings.Builder
	for _, a := range alerts {
		ids.WriteString(a.ID + " ")
	}
	return team.Hash(ids.String())[:16]
}

// TestNotify posts a test to each address of --notify.
func (s *Service) TestNotify(ctx context.Context, caller *Caller) (*wire.NotifyTested, error) {
	if err := caller.CheckNotify(); err != nil {
		return nil, err
	}
	return &wire.NotifyTested{Results: s.notifier.Test(ctx)}, nil
}
