package harness

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
)

//go:embed opencode/teamboard.js
var pluginSource []byte

const pluginMark = "Written by `teamboard setup opencode`"

func isOurPlugin(content []byte) bool { return bytes.Contains(content, []byte(pluginMark)) }

// editPlugin returns the plugin's file as the options want it.
func editPlugin(existing []byte, o Options) ([]byte, error) {
	usersOwn := len(existing) > 0 && !isOurPlugin(existing)
	switch {
	case o.Remove && usersOwn:
		return existing, nil
	case o.Remove:
		return nil, nil
	case usersOwn:
		return nil, errors.New("teamboard did not write it")
	}
	quoted, err := json.Marshal(o.Program)
	if err != nil {
		return nil, err
	}
	const declaration = "const program = "
	source := bytes.Replace(pluginSource, []byte(declaration+`"teamboard"`), []byte(declaration+string(quoted)), 1)
	// On Windows git may check the file out with other line ends.
	if bytes.Equal(source, bytes.ReplaceAll(existing, []byte("\r\n"), []byte("\n"))) {
		return existing, nil
	}
	return source, nil
}
