package proxy

import "encoding/json"

// withArguments adds to a tool call those of defaults that it does not give.
// It leaves a malformed call as it is, for the server to refuse.
func withArguments(p packet, defaults map[string]string) packet {
	if len(defaults) == 0 || p.only().Method != methodCallTool {
		return p
	}
	var request, params, arguments map[string]json.RawMessage
	if json.Unmarshal(p.line, &request) != nil || json.Unmarshal(request["params"], &params) != nil || params == nil {
		return p
	}
	if !present(params["arguments"]) {
		arguments = map[string]json.RawMessage{}
	} else if json.Unmarshal(params["arguments"], &arguments) != nil {
		return p
	}
	for name, value := range defaults {
		if given := arguments[name]; !present(given) || string(given) == `""` {
			arguments[name] = encodeLine(value)
		}
	}
	params["arguments"] = encodeLine(arguments)
	request["params"] = encodeLine(params)
	return parse(encodeLine(request))
}
