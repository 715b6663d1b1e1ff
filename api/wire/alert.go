package wire

// AlertKind says why the user is needed.
type AlertKind string

// The kinds of alert.
const (
	AlertQuestion   AlertKind = "question"
	AlertPermission AlertKind = "permission"
	AlertReview     AlertKind = "review"
	AlertFailed     AlertKind = "failed"
	AlertLimited    AlertKind = "limited"
	AlertStall      AlertKind = "stall"
	AlertLoop       AlertKind = "loop"
	AlertBudget     AlertKind = "budget"
	AlertFinished   AlertKind = "finished"
)

// Alert is something that needs the user. It is raised once, and stands for as long as its cause does.
type Alert struct {
	// ID is the same wherever the alert is shown, and no other alert of any team has it.
	ID      string    `json:"id"`
	Kind    AlertKind `json:"kind"`
	Text    string    `json:"text"` // one line, which may quote an agent
	At      Time      `json:"at"`
	Member  string    `json:"member,omitempty"`
	Task    TaskID    `json:"task,omitempty"`
	Message MessageID `json:"message,omitempty"`
}

// TeamAlert is an alert in a list that covers several teams.
type TeamAlert struct {
	Alert
	Team string `json:"team"`
	Path string `json:"path"` // of its page in the dashboard
}

// AlertsArgs are the arguments of /v1/alerts.
type AlertsArgs struct {
	Since   string   `json:"since,omitzero" doc:"cursor of an earlier result."`
	Watch   bool     `json:"watch,omitzero" doc:"Wait for an alert, or with since for the list to change."`
	Timeout *float64 `json:"timeout,omitzero" doc:"Seconds, at most 280."`
}

// AlertList is the result of /v1/alerts.
type AlertList struct {
	Envelope
	Alerts []TeamAlert `json:"alerts"` // the oldest first
	Cursor string      `json:"cursor"`
}

// Notification is what `teamboard serve --notify` posts.
type Notification struct {
	ID   string    `json:"id"`
	Kind AlertKind `json:"kind"`
	Team string    `json:"team"`
	Text string    `json:"text"`
	URL  string    `json:"url"` // its page in the dashboard
	// Alerts are those that a notification of kind summary stands for.
	Alerts []Notification `json:"alerts,omitempty"`
}

// The kinds that only a notification has.
const (
	NotificationSummary AlertKind = "summary"
	NotificationTest    AlertKind = "test"
)

// NotifyResult says how a test notification fared at one address.
type NotifyResult struct {
	Host  string `json:"host"` // the rest of an address is often its secret
	Error string `json:"error,omitempty"`
}

// NotifyTested is the result of /v1/alerts/test.
type NotifyTested struct {
	Results []NotifyResult `json:"results"`
}
