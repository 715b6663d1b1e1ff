package harness

import (
	"maps"
	"path/filepath"
	"slices"
)

// serverFormat is how a harness lists its MCP servers.
type serverFormat struct {
	files       []string // the last that exists is used, or else the first
	key         string
	options     table // of teamboard's own entry
	commandList bool  // "command" holds the arguments too
	envKey      string
	inherit     inheritance
	switchOff   []string // the path of a setting that setup makes false, unless the user has set it

	stdioType, httpType string // values of "type", if it has one
	urlKey, headersKey  string
}

// inheritance is how a command gets the harness's TEAMBOARD_ variables.
type inheritance int

const (
	unasked     inheritance = iota
	byName                  // those listed in env_vars
	byReference             // those that its env refers to
)

var (
	connectionVariables = []string{"TEAMBOARD_URL", "TEAMBOARD_TOKEN", "TEAMBOARD_TEAM", "TEAMBOARD_AS", "TEAMBOARD_RUNNER"}
	// folderVariables locate the saved token and the session's seat.
	folderVariables  = []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME"}
	networkVariables = []string{
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
	}
)

func reference(variable string) string { return "${" + variable + ":-}" }

func references(lists ...[]string) table {
	env := table{}
	for _, variable := range slices.Concat(lists...) {
		env[variable] = reference(variable)
	}
	return env
}

func (f serverFormat) file(dir string) string {
	for _, name := range slices.Backward(f.files) {
		if exists(filepath.Join(dir, name)) {
			return name
		}
	}
	return f.files[0]
}

// addServer writes teamboard's entry. It starts the stdio bridge, not a URL, so that
// the entry holds no token and no address, and the environment can change both.
func (h *Harness) addServer(settings table, program string) error {
	f := h.servers
	entry, err := makeTable(settings, f.key, ServerName)
	if err != nil {
		return err
	}
	byHand := []string{"url", f.urlKey, f.headersKey, "type", "oauth", "bearer_token_env_var", "env_http_headers"}
	for _, key := range byHand {
		delete(entry, key)
	}
	if f.stdioType != "" {
		entry["type"] = f.stdioType
	}
	maps.Copy(entry, f.options)
	f.setCommand(entry, []string{program, "mcp"})
	if err := h.connect(entry); err != nil {
		return err
	}
	if f.inherit == byName { // a wrapped server keeps its own view of the network
		if err := passByName(entry, networkVariables); err != nil {
			return err
		}
	}
	if f.switchOff == nil || lookup(settings, f.switchOff...) != nil {
		return nil
	}
	last := len(f.switchOff) - 1
	parent, err := makeTable(settings, f.switchOff[:last]...)
	if err != nil {
		return err
	}
	parent[f.switchOff[last]] = false
	return nil
}

func (h *Harness) removeServer(settings table) {
	if lookup(settings, h.servers.key, ServerName) == nil {
		return
	}
	if off := h.servers.switchOff; off != nil && lookup(settings, off...) == false {
		removeKey(settings, off...)
	}
	removeKey(settings, h.servers.key, ServerName)
}

// command is nil if the entry starts no process.
func (f serverFormat) command(entry table) []string {
	if f.commandList {
		return stringsOf(entry["command"])
	}
	program, ok := entry["command"].(string)
	args, _ := entry["args"].([]any)
	if !ok || len(stringsOf(args)) != len(args) {
		return nil
	}
	return append([]string{program}, stringsOf(args)...)
}

func (f serverFormat) setCommand(entry table, command []string) {
	if f.commandList {
		entry["command"] = listOf(command)
		return
	}
	entry["command"] = command[0]
	entry["args"] = listOf(command[1:])
	if len(command) == 1 {
		delete(entry, "args")
	}
}

// connect gives an entry's command what it needs to find its server and token.
func (h *Harness) connect(entry table) error {
	env, err := makeTable(entry, h.servers.envKey)
	if err != nil {
		return err
	}
	env[Variable] = h.Name
	switch h.servers.inherit {
	case byReference:
		for _, variable := range connectionVariables {
			if env[variable] == nil {
				env[variable] = reference(variable)
			}
		}
	case byName:
		return passByName(entry, slices.Concat(connectionVariables, folderVariables))
	}
	return nil
}

func passByName(entry table, variables []string) error {
	for _, variable := range variables {
		if err := include(entry, []string{"env_vars"}, variable); err != nil {
			return err
		}
	}
	return nil
}

// disconnect undoes connect.
func (h *Harness) disconnect(entry table) {
	env, _ := entry[h.servers.envKey].(table)
	maps.DeleteFunc(env, func(variable string, value any) bool {
		return slices.Contains(connectionVariables, variable) && value == reference(variable)
	})
	removeKey(entry, h.servers.envKey, Variable)
	// The server may have asked for one of the folders itself. connect then added none, so it is not last.
	for _, variable := range slices.Backward(folderVariables) {
		if names := stringsOf(entry["env_vars"]); len(names) > 0 && names[len(names)-1] == variable {
			exclude(entry, []string{"env_vars"}, variable)
		}
	}
	for _, variable := range connectionVariables {
		exclude(entry, []string{"env_vars"}, variable)
	}
}
