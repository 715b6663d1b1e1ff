package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// AllServers stands for every other MCP server in [Options.Wrap] and [Options.Unwrap].
const AllServers = "*"

// otherServers returns the entries that names selects.
func (h *Harness) otherServers(settings table, names []string) (map[string]table, error) {
	listed, _ := settings[h.servers.key].(table)
	chosen := map[string]table{}
	for name, entry := range listed {
		selected := slices.Contains(names, name) || slices.Contains(names, AllServers)
		if entry, ok := entry.(table); ok && selected && name != ServerName {
			chosen[name] = entry
		}
	}
	for _, name := range names {
		if name != AllServers && chosen[name] == nil {
			return nil, fmt.Errorf("it lists no other MCP server named %q", name)
		}
	}
	return chosen, nil
}

// proxyArgs returns what follows `teamboard proxy` in an entry that setup has wrapped.
func (h *Harness) proxyArgs(entry table) []string {
	command := h.servers.command(entry)
	if len(command) < 4 || command[1] != "proxy" || lookup(entry, h.servers.envKey, Variable) == nil {
		return nil
	}
	return command[2:]
}

// wrap puts the proxy in front of servers, and says what it did with each.
func (h *Harness) wrap(settings table, names []string, program string) (notes []string, err error) {
	wrapped, _ := h.otherServers(settings, []string{AllServers})
	for _, entry := range wrapped { // the binary may have moved
		if args := h.proxyArgs(entry); args != nil {
			h.servers.setCommand(entry, append([]string{program, "proxy"}, args...))
		}
	}
	chosen, err := h.otherServers(settings, names)
	if err != nil {
		return nil, err
	}
	if len(names) > 0 && len(chosen) == 0 {
		return []string{"This project lists no other MCP server to wrap."}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		entry := chosen[name]
		command := h.servers.command(entry)
		if isProxy(command, program) {
			continue
		}
		args := append([]string{"--"}, command...)
		if command == nil {
			args, err = h.servers.takeAddress(entry, slices.Contains(names, name))
			if err != nil {
				notes = append(notes, fmt.Sprintf("Did not wrap %q: %v.", name, err))
				continue
			}
		}
		h.servers.setCommand(entry, append([]string{program, "proxy"}, args...))
		if err := h.connect(entry); err != nil {
			return nil, fmt.Errorf("server %q: %w", name, err)
		}
		notes = append(notes, fmt.Sprintf("Wrapped %q in the proxy: a steer now ends its calls.", name))
	}
	return notes, nil
}

// isProxy also knows an entry that the user has wrapped by hand.
func isProxy(command []string, program string) bool {
	if len(command) < 2 || command[1] != "proxy" {
		return false
	}
	return command[0] == program || strings.Contains(command[0], "teamboard")
}

// credentialKeys are ways to sign in to an HTTP server that only the harness can follow.
var credentialKeys = []string{
	"oauth", "headersHelper", "authProviderType", "bearer_token_env_var", "env_http_headers", "http_headers_helper",
	"scopes",
}

// takeAddress turns an HTTP server's entry into a command's, and returns the proxy's flags for that server.
func (f serverFormat) takeAddress(entry table, named bool) ([]string, error) {
	urlKey := f.urlKey
	if entry["type"] == "http" && entry[urlKey] == nil {
		urlKey = "url"
	}
	url, _ := entry[urlKey].(string)
	if url == "" || entry["type"] == "sse" || entry["type"] == "ws" {
		return nil, errors.New("the proxy speaks only stdio and streamable HTTP")
	}
	for _, key := range credentialKeys {
		if entry[key] != nil && entry[key] != false {
			return nil, fmt.Errorf("the proxy cannot sign in with its %q", key)
		}
	}
	headers, _ := entry[f.headersKey].(table)
	if len(headers) == 0 && !named {
		return nil, errors.New("it may sign in with OAuth, which the proxy cannot. If it does not, name it: --wrap=NAME")
	}
	args := []string{"--url", url}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		args = append(args, "--header", fmt.Sprint(name, ": ", headers[name]))
	}
	for _, key := range []string{urlKey, f.headersKey, "type"} {
		delete(entry, key)
	}
	if f.stdioType != "" {
		entry["type"] = f.stdioType
	}
	return args, nil
}

func (h *Harness) unwrap(settings table, names []string) (notes []string, err error) {
	chosen, err := h.otherServers(settings, names)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		entry := chosen[name]
		args := h.proxyArgs(entry)
		if args == nil {
			continue
		}
		if dashes := slices.Index(args, "--"); dashes >= 0 && dashes < len(args)-1 {
			h.servers.setCommand(entry, args[dashes+1:])
		} else if slices.Contains(args[:len(args)-1], "--url") {
			h.servers.restoreAddress(entry, args)
		} else {
			return nil, fmt.Errorf("the proxy for %q has neither `-- COMMAND` nor `--url URL`", name)
		}
		h.disconnect(entry)
		notes = append(notes, fmt.Sprintf("Unwrapped %q.", name))
	}
	return notes, nil
}

// restoreAddress undoes takeAddress.
func (f serverFormat) restoreAddress(entry table, args []string) {
	headers := table{}
	for i, value := range args[1:] {
		switch args[i] {
		case "--url":
			entry[f.urlKey] = value
		case "--header":
			name, value, _ := strings.Cut(value, ":")
			headers[name] = strings.TrimPrefix(value, " ")
		}
	}
	if len(headers) > 0 {
		entry[f.headersKey] = headers
	}
	if f.httpType != "" {
		entry["type"] = f.httpType
	}
	delete(entry, "command")
	delete(entry, "args")
}
