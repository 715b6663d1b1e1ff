// Package export writes a team's keys, tasks and messages as files, through the API.
package export

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"slices"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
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

type exporter struct {
	client.Client
	Summary
	ctx  context.Context
	root *os.Root
}

// savedTeam is team.json.
type savedTeam struct {
	Team     string         `json:"team"`
	State    wire.TeamState `json:"state"`
	Prompt   string         `json:"prompt"`
	Settings wire.Settings  `json:"settings"`
	Cursor   string         `json:"cursor"`
	Members  []wire.Member  `json:"members"`
}

// written is all that an export puts in its folder.
var written = []string{"keys", "keys.json", "tasks.json", "tasks.txt", "messages.json", "messages.txt", "team.json"}

// Write exports the client's team into dir, which must be empty or absent. If it fails, dir is left empty.
func Write(ctx context.Context, c client.Client, dir string) (Summary, error) {
	c.Observe = true // reading for an export must deliver no message
	e := &exporter{Client: c, ctx: ctx}
	team, err := e.readTeam()
	if err != nil {
		return Summary{}, err
	}
	e.Summary.Team = team.Team
	e.root, err = openEmpty(dir)
	if err != nil {
		return Summary{}, err
	}
	defer e.root.Close()
	if err := e.writeAll(team); err != nil {
		for _, name := range written {
			_ = e.root.RemoveAll(name) // the first error is the one to report
		}
		return Summary{}, err
	}
	return e.Summary, nil
}

func openEmpty(dir string) (*os.Root, error) {
	if found, _ := os.ReadDir(dir); len(found) > 0 {
		return nil, fmt.Errorf("%s is not empty. Name a new folder, so that nothing is overwritten", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the folder to export to: %w", err)
	}
	return os.OpenRoot(dir)
}

func (e *exporter) writeAll(team *savedTeam) error {
	for _, writePart := range []func() error{e.keys, e.tasks, e.messages} {
		if err := writePart(); err != nil {
			return err
		}
	}
	// team.json comes last, and so shows that the export is whole.
	return e.writeJSON("team.json", team)
}

func (e *exporter) readTeam() (*savedTeam, error) {
	status, err := allpages.Status(e.ctx, e.TeamStatus)
	if err != nil {
		return nil, err
	}
	return &savedTeam{
		Team: status.Name, State: status.State, Prompt: status.Prompt, Settings: status.Settings,
		Cursor: status.Cursor, Members: status.Members,
	}, nil
}

// savedKey is an entry of keys.json.
type savedKey struct {
	wire.Stamp
	File string `json:"file"`
}

func (e *exporter) keys() error {
	listed, err := allpages.Keys(e.ctx, e.ListBlackboard, wire.ListBlackboardArgs{})
	if err != nil {
		return err
	}
	keys := make([]string, len(listed.Keys))
	for i, summary := range listed.Keys {
		keys[i] = summary.Key
	}
	names := fileNames(keys)
	index := []savedKey{}
	for _, key := range keys {
		read, err := e.ReadBlackboard(e.ctx, wire.ReadBlackboardArgs{Key: key, Limit: math.MaxInt32})
		if client.Refused(err, wire.CodeNotFound) {
			continue // it has been deleted meanwhile
		}
		if err != nil {
			return err
		}
		file := path.Join("keys", names[key])
		if err := e.write(file, read.Value); err != nil {
			return err
		}
		index = append(index, savedKey{read.Stamp, file})
	}
	e.Keys = len(index)
	return e.writeJSON("keys.json", index)
}

func (e *exporter) tasks() error {
	listed, err := allpages.Tasks(e.ctx, e.TaskList, wire.TaskListArgs{IncludeChildren: true})
	if err != nil {
		return err
	}
	e.Tasks = len(listed.Tasks)
	if err := e.writeJSON("tasks.json", listed.Tasks); err != nil {
		return err
	}
	return e.write("tasks.txt", describeTasks(listed.Tasks))
}

func (e *exporter) messages() error {
	read, err := allpages.Messages(e.ctx, e.ReadMessages, wire.ReadMessagesArgs{Show: wire.ShowTeam})
	if client.Refused(err, wire.CodeForbidden) {
		e.OwnMessagesOnly = true
		read, err = allpages.Messages(e.ctx, e.ReadMessages, wire.ReadMessagesArgs{Show: wire.ShowAll})
	}
	if err != nil {
		return err
	}
	messages := read.Messages
	slices.Reverse(messages)
	for i := range messages {
		messages[i].State = "" // it is only the caller's own
	}
	e.Messages = len(messages)
	if err := e.writeJSON("messages.json", messages); err != nil {
		return err
	}
	return e.write("messages.txt", describeMessages(messages))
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
