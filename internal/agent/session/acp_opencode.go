package session

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"time"
)

//go:embed opencode/session.js
var opencodePlugin []byte

// pluginReport is the notification that the plugin prints among opencode's own.
const pluginReport = "_teamboard/report"

// opencodeSettings is the variable whose JSON opencode adds to its settings.
const opencodeSettings = "OPENCODE_CONFIG_CONTENT"

func addPlugin(_ *acpDriver, l *Launch) error {
	path, err := l.temporary("session.js")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, opencodePlugin, 0o600); err != nil {
		return err
	}
	settings := object{}
	if theirs := variable(l.Env, opencodeSettings); theirs != "" {
		if err := json.Unmarshal([]byte(theirs), &settings); err != nil || settings == nil {
			return fmt.Errorf("%s must hold a JSON object, with no comments", opencodeSettings)
		}
	}
	plugins, _ := settings["plugin"].([]any)
	settings["plugin"] = append(plugins, (&url.URL{Scheme: "file", Path: path}).String())
	l.Env = append(l.Env, opencodeSettings+"="+jsonText(settings))
	return l.openGate()
}

func (d *acpDriver) pluginReported(params json.RawMessage) {
	var report struct {
		Input, Output int64
		Cost          float64
		Refusal       string
	}
	if json.Unmarshal(params, &report) != nil {
		return
	}
	d.checkFigures(report.Input, report.Output, report.Cost)
	d.spend(report.Input, report.Output, report.Cost)
	if report.Refusal != "" && d.turn != nil {
		d.modelRefuses(report.Refusal, time.Time{})
	}
}
