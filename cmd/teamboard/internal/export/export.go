// Package export writes a team's keys, tasks and messages as files, through the API.
package export

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"slices"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
)

// Summary says what was written.
type Summary struct {
	Team     string `json:"team"`
	Keys     int    `json:"keys"`
	Tasks    int    `json:"tasks"`
	Messages int    `json:"messages"`
	// OwnMessagesOnly is true for a member, who may not read the others'.
	OwnMessagesOnly bool `json:"own_messages_only"`
}

type object = map[string]any

type exporter struct {
	client.Client
	Summary
	ctx  context.Context
	root *os.Root
}

// Write exports the client's team into dir, which must be empty or absent. If it fails, dir is left empty.
func Write(ctx context.Context, c client.Client, dir string) (Summary, error) {
	c.Observe = true // reading for an export must deliver no message
	e := &exporter{Client: c, ctx: ctx}
	team, members, err := e.list("team_status", "members", nil)
	if err != nil {
		return Summary{}, err
	}
	e.Summary.Team, _ = team["team"].(string)
	if found, _ := os.ReadDir(dir); len(found) > 0 {
		return Summary{}, fmt.Errorf("%s is not empty. Name a new folder, so that nothing is overwritten", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Summary{}, fmt.Errorf("cannot make the folder to export to: %w", err)
	}
	if e.root, err = os.OpenRoot(dir); err != nil {
		return Summary{}, err
	}
	defer e.root.Close()
	about := object{"members": members}
	for _, field := range []string{"team", "state", "prompt", "settings", "cursor"} {
		about[field] = team[field]
	}
	// team.json comes last, and so shows that the export is whole.
	for _, part := range []func() error{e.keys, e.tasks, e.messages, func() error { return e.writeJSON("team.json", about) }} {
		if err := part(); err != nil {
			for _, name := range []string{"keys", "keys.json", "tasks.json", "tasks.txt", "messages.json", "messages.txt", "team.json"} {
				_ = e.root.RemoveAll(name)
			}
			return Summary{}, err
		}
	}
	return e.Summary, nil
}

// list returns a tool's first page, and the items in field of all its pages.
func (e *exporter) list(tool, field string, given object) (first object, items []object, err error) {
	args := object{"limit": 1000}
	maps.Copy(args, given)
	for items = []object{}; ; {
		var page object
		if err := e.Call(e.ctx, tool, args, &page); err != nil {
			return nil, nil, err
		}
		if first == nil {
			first = page
		}
		listed, _ := page[field].([]any)
		for _, item := range listed {
			fields, _ := item.(object)
			items = append(items, fields)
		}
		if args["page"] = page["next_page"]; args["page"] == nil {
			return first, items, nil
		}
	}
}

type savedKey struct {
	Key       string `json:"key"`
	File      string `json:"file"`
	Version   int64  `json:"version"`
	WrittenBy string `json:"written_by"`
	WrittenAt string `json:"written_at"`
}

func (e *exporter) keys() error {
	_, listed, err := e.list("list_blackboard", "keys", nil)
	if err != nil {
		return err
	}
	keys := make([]string, len(listed))
	for i, item := range listed {
		keys[i], _ = item["key"].(string)
	}
	names, index := fileNames(keys), []savedKey{}
	for _, key := range keys {
		var read struct {
			savedKey
			Value string
		}
		err := e.Call(e.ctx, "read_blackboard", object{"key": key, "limit": math.MaxInt32}, &read)
		if isRefusal(err, "not_found") { // deleted meanwhile
			continue
		} else if err != nil {
			return err
		}
		read.File = path.Join("keys", names[key])
		if err := e.write(read.File, read.Value); err != nil {
			return err
		}
		index = append(index, read.savedKey)
	}
	e.Keys = len(index)
	return e.writeJSON("keys.json", index)
}

func (e *exporter) tasks() error {
	_, tasks, err := e.list("task_list", "tasks", object{"include_children": true})
	if err != nil {
		return err
	}
	e.Tasks = len(tasks)
	return errors.Join(e.writeJSON("tasks.json", tasks), e.write("tasks.txt", describe(tasks, taskLayout)))
}

func (e *exporter) messages() error {
	_, messages, err := e.list("read_messages", "messages", object{"show": "team"})
	if e.OwnMessagesOnly = isRefusal(err, "forbidden"); e.OwnMessagesOnly {
		_, messages, err = e.list("read_messages", "messages", object{"show": "all"})
	}
	if err != nil {
		return err
	}
	slices.Reverse(messages)
	for _, message := range messages {
		delete(message, "state") // it is only the caller's own
	}
	e.Messages = len(messages)
	return errors.Join(e.writeJSON("messages.json", messages), e.write("messages.txt", describe(messages, messageLayout)))
}

func isRefusal(err error, code string) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Code == code
}

func (e *exporter) writeJSON(name string, value any) error {
	text, err := terminal.JSON(value, "  ")
	if err != nil {
		return err
	}
	return e.write(name, text)
}

// write never replaces a file, so names that this file system takes for one cannot lose a key unnoticed.
func (e *exporter) write(name, text string) error {
	if err := e.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := e.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
