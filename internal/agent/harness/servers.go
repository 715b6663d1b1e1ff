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

// inheritedByName also has what locates the saved token.
var inheritedByName = append(slices.Clip(connectionVariables), "XDG_CONFIG_HOME")

func reference(variable string) string { return "${" + variable + ":-}" }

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
	for _, key := range []string{"url", f.urlKey, f.headersKey, "type", "oauth", "bearer_token_env_var", "env_http_headers"} {
		delete(entry, key) // of an entry that was written by hand
	}
	if f.stdioType != "" {
		entry["type"] = f.stdioType
	}
	maps.Copy(entry, f.options)
	f.setCommand(entry, []string{program, "mcp"})
	return h.connect(entry)
}

func (h *Harness) removeServer(settings table) {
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
	entry["command"], entry["args"] = command[0], listOf(command[1:])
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
		for _, variable := range inheritedByName {
			if err := include(entry, []string{"env_vars"}, variable); err != nil {
				return err
			}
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
	// The server may have asked for XDG_CONFIG_HOME itself. connect then added none, so it is not last.
	if names := stringsOf(entry["env_vars"]); len(names) > 0 && names[len(names)-1] == "XDG_CONFIG_HOME" {
		exclude(entry, []string{"env_vars"}, "XDG_CONFIG_HOME")
	}
	for _, variable := range connectionVariables {
		exclude(entry, []string{"env_vars"}, variable)
	}
}
