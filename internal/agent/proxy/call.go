package proxy

import (
	"encoding/json"
	"net/http"
)

// fields are a JSON object whose values keep their bytes.
type fields = map[string]json.RawMessage

// Call is a tool call on its way to the server, for [Client.Prepare] to change.
type Call struct {
	// Session is the client's name for the conversation that makes the call. Only Codex says that.
	Session   string
	Arguments fields
	// Header is sent with this call in place of the relay's own of the same name.
	Header http.Header
}

// Default gives the call an argument unless it has its own.
func (c *Call) Default(name, value string) {
	given := c.Arguments[name]
	if value != "" && (!present(given) || string(given) == `""`) {
		c.Arguments[name] = encodeLine(value)
	}
}

// RenamePaths changes each of the call's paths, those of a batch's tasks too.
func (c *Call) RenamePaths(rename func(string) string) {
	renamePaths(c.Arguments, rename)
	given := c.Arguments["tasks"]
	var text string
	if json.Unmarshal(given, &text) == nil { // the list's JSON as text, as from a file
		given = []byte(text)
	}
	var tasks []fields
	if json.Unmarshal(given, &tasks) != nil || tasks == nil {
		return
	}
	for _, task := range tasks {
		renamePaths(task, rename)
	}
	c.Arguments["tasks"] = encodeLine(tasks)
}

// renamePaths also takes a list as models mistype it, which the server accepts: one bare path, or the list's JSON as text.
func renamePaths(arguments fields, rename func(string) string) {
	given := arguments["paths"]
	var text string
	if json.Unmarshal(given, &text) == nil && text != "" {
		given = encodeLine([]string{text})
		if json.Unmarshal([]byte(text), new([]string)) == nil {
			given = []byte(text)
		}
	}
	var paths []string
	if json.Unmarshal(given, &paths) != nil || paths == nil {
		return
	}
	for i, path := range paths {
		paths[i] = rename(path)
	}
	arguments["paths"] = encodeLine(paths)
}

// prepare lets the client's owner change or refuse a tool call.
// It leaves a malformed call as it is, for the server to refuse.
func (r *relay) prepare(p packet) (packet, error) {
	request := p.only()
	if r.client.Prepare == nil || request.Method != methodCallTool {
		return p, nil
	}
	whole, params, arguments := openCall(p.line)
	if arguments == nil {
		return p, nil
	}
	call := &Call{Session: request.Params.Meta.Session, Arguments: arguments, Header: http.Header{}}
	if err := r.client.Prepare(call); err != nil {
		return p, err
	}
	params["arguments"] = encodeLine(call.Arguments)
	whole["params"] = encodeLine(params)
	prepared := parse(encodeLine(whole))
	prepared.header = call.Header
	return prepared, nil
}

// openCall returns a tool call's three levels, or nil if it is malformed.
func openCall(line []byte) (whole, params, arguments fields) {
	_ = json.Unmarshal(line, &whole) // what is no object stays nil
	_ = json.Unmarshal(whole["params"], &params)
	if params != nil && !present(params["arguments"]) {
		return whole, params, fields{}
	}
	_ = json.Unmarshal(params["arguments"], &arguments)
	return whole, params, arguments
}
