package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// firefoxSettings keep it from calling anyone. It looks up no name, so it reaches only the addresses that it is given.
var firefoxSettings = args{
	"network.dns.disabled":                       true,
	"network.proxy.type":                         0,
	"network.trr.mode":                           5,
	"network.captive-portal-service.enabled":     false,
	"network.connectivity-service.enabled":       false,
	"app.normandy.enabled":                       false,
	"app.update.enabled":                         false,
	"browser.region.network.url":                 "",
	"browser.safebrowsing.update.enabled":        false,
	"browser.newtabpage.enabled":                 false,
	"datareporting.policy.dataSubmissionEnabled": false,
	"datareporting.healthreport.uploadEnabled":   false,
	"dom.push.connection.enabled":                false,
	"extensions.update.enabled":                  false,
	"media.gmp-manager.updateEnabled":            false,
	"services.settings.server":                   "data:,",
}

// firefoxDriver speaks WebDriver BiDi, one command at a time.
type firefoxDriver struct {
	connection *websocket.Conn
	tab        string
	lastID     int
	onError    func(string)
}

// newFirefoxTab starts a Firefox with a new profile.
func newFirefoxTab(t *testing.T, url string) *tab {
	path := testbed.Need(t, "firefox-esr")
	profile := t.TempDir()
	var settings []byte
	for name, value := range firefoxSettings {
		settings = fmt.Appendf(settings, "user_pref(%q, %#v);\n", name, value)
	}
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), settings, 0o600))

	var out testbed.Output
	cmd := exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0",
		"about:blank")
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_DISABLE_NONLOCAL_CONNECTIONS=1", "MOZ_CRASHREPORTER_DISABLE=1")
	cmd.Stdout = &out
	cmd.Stderr = &out
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()         // which also waits for its children, since they hold its output
	})
	listening := regexp.MustCompile(`BiDi listening on (ws://\S+)\n`)
	listens := func() bool { return listening.MatchString(out.String()) }
	require.Eventually(t, listens, 4*testbed.Patience, 50*time.Millisecond, "Firefox did not start")

	ctx, cancel := context.WithTimeout(t.Context(), 4*testbed.Patience)
	defer cancel()
	connection, _, err := websocket.Dial(ctx, listening.FindStringSubmatch(out.String())[1]+"/session", nil)
	require.NoError(t, err)
	connection.SetReadLimit(-1)
	b := &tab{t: t, ctx: t.Context(), url: url}
	firefox := &firefoxDriver{connection: connection, onError: b.noteError}
	b.driver = firefox
	t.Cleanup(func() {
		_ = connection.CloseNow()
		b.checkErrors()
	})
	send := func(method string, params args) testbed.JSON {
		result, err := firefox.send(ctx, method, params)
		require.NoError(t, err)
		return result
	}
	send("session.new", args{"capabilities": args{}})
	firefox.tab = send("browsingContext.getTree", args{}).Str("contexts.0.context")
	send("session.subscribe", args{"events": []string{"log.entryAdded"}, "contexts": []string{firefox.tab}})
	return b
}

func (f *firefoxDriver) send(ctx context.Context, method string, params args) (testbed.JSON, error) {
	f.lastID++
	err := wsjson.Write(ctx, f.connection, args{"id": f.lastID, "method": method, "params": params})
	for err == nil {
		var message testbed.JSON
		err = wsjson.Read(ctx, f.connection, &message)
		switch {
		case message.Str("params.level") == "error":
			f.onError(message.Str("params.text"))
		case message.Int("id") != f.lastID:
		case message.Str("type") == "error":
			return nil, errors.New(message.Str("message"))
		default:
			return message.Obj("result"), nil
		}
	}
	return nil, err
}

func (f *firefoxDriver) navigate(ctx context.Context, url string) error {
	_, err := f.send(ctx, "browsingContext.navigate", args{"context": f.tab, "url": url, "wait": "complete"})
	return err
}

// evaluate returns only texts, numbers and booleans as they are.
func (f *firefoxDriver) evaluate(ctx context.Context, code string) (any, error) {
	params := args{"expression": code, "target": args{"context": f.tab}, "awaitPromise": false}
	result, err := f.send(ctx, "script.evaluate", params)
	if result.Str("type") == "exception" {
		return nil, errors.New(result.Str("exceptionDetails.text"))
	}
	return result.Get("result.value"), err
}

func (f *firefoxDriver) clickAt(ctx context.Context, x, y float64) error {
	steps := []args{
		{"type": "pointerMove", "x": int(x), "y": int(y)},
		{"type": "pointerDown", "button": 0},
		{"type": "pointerUp", "button": 0},
	}
	mouse := args{"type": "pointer", "id": "mouse", "actions": steps}
	_, err := f.send(ctx, "input.performActions", args{"context": f.tab, "actions": []args{mouse}})
	return err
}
