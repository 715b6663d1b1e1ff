package system

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // for SQL
	_ "github.com/mattn/go-sqlite3"    // for SQL
	"golang.org/x/sync/semaphore"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/bench/internal/proc"
)

// Board is the real teamboard binary with its default settings. The systems
// Teamboard and TeamboardPostgres are Boards.
type Board struct {
	*base
	program  string
	postgres string   // the database's URL; empty on SQLite
	nodes    []string // their URLs
	operator *client.Client
}

func startTeamboard(ctx context.Context, b *base) (System, error) { return startBoard(ctx, b, "") }

func startTeamboardPostgres(ctx context.Context, b *base) (System, error) {
	url, err := startCluster(ctx, b)
	if err != nil {
		return nil, err
	}
	return startBoard(ctx, b, url)
}

func startBoard(ctx context.Context, b *base, postgres string) (*Board, error) {
	program, err := b.opts.Programs.teamboard()
	if err != nil {
		return nil, err
	}
	return startProgram(ctx, b, program, postgres)
}

func startProgram(ctx context.Context, b *base, program, postgres string) (*Board, error) {
	board := &Board{base: b, program: program, postgres: postgres}
	board.operator = &client.Client{Token: rand.Text() + rand.Text(), HTTP: b.connection()}
	if err := board.AddNode(ctx); err != nil {
		return nil, err
	}
	board.operator.URL = board.nodes[0]
	return board, nil
}

// AddNode starts one more server on the same PostgreSQL. The agents of later
// teams are dealt out over the nodes in turn.
func (b *Board) AddNode(ctx context.Context) error {
	address, err := proc.FreeAddress()
	if err != nil {
		return err
	}
	if err := b.serve(ctx, len(b.nodes), address); err != nil {
		return err
	}
	b.nodes = append(b.nodes, "http://"+address)
	return nil
}

// Restart replaces the newest node, so that its profile leaves out what came before.
func (b *Board) Restart(ctx context.Context) error {
	b.server.Stop()
	node := len(b.nodes) - 1
	return b.serve(ctx, node, strings.TrimPrefix(b.nodes[node], "http://"))
}

func (b *Board) serve(ctx context.Context, node int, address string) error {
	cmd := daemon(b.program, "serve", "--listen", address, "--data", b.data(node))
	cmd.Env = append(cmd.Env, "TEAMBOARD_OPERATOR_TOKEN="+b.operator.Token)
	if b.postgres != "" {
		cmd.Args = append(cmd.Args, "--db", b.postgres)
	}
	if node == 0 && b.opts.Profile != "" {
		cmd.Env = append(cmd.Env, "TEAMBOARD_CPU_PROFILE="+b.opts.Profile)
	}
	probe := *b.operator
	probe.URL = "http://" + address
	return b.launch(ctx, cmd, func(ctx context.Context) error { return probe.Call(ctx, "team_list", nil, nil) })
}

func (b *Board) data(node int) string { return filepath.Join(b.dir, fmt.Sprint("node", node)) }

// Operator is the client of the human.
func (b *Board) Operator() *client.Client { return b.operator }

// SQL opens the server's database as another program would, with durable commits.
func (b *Board) SQL() (*sql.DB, error) {
	driver, source := "pgx", b.postgres
	if b.postgres == "" {
		driver, source = "sqlite3", filepath.Join(b.data(0), "teamboard.db")+"?_busy_timeout=30000&_sync=FULL"
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, err
	}
	b.onStop(func() { _ = db.Close() })
	return db, nil
}

// Analyze gives PostgreSQL the statistics that autovacuum would gather within a
// minute of a bulk load. It leaves SQLite alone, since nothing would do so there.
func (b *Board) Analyze(ctx context.Context) error {
	if b.postgres == "" {
		return nil
	}
	db, err := b.SQL()
	if err == nil {
		_, err = db.ExecContext(ctx, "ANALYZE")
	}
	return err
}

// Command is a teamboard command that acts for the agent.
func (b *Board) Command(ctx context.Context, agent *client.Client, args ...string) *exec.Cmd {
	cmd := proc.Command(ctx, b.program, args...)
	cmd.Dir = b.dir
	cmd.Env = append(cmd.Env, "TEAMBOARD_URL="+agent.URL, "TEAMBOARD_TOKEN="+agent.Token,
		"HOME="+b.dir, "XDG_CONFIG_HOME="+b.dir, "XDG_CACHE_HOME="+b.dir)
	return cmd
}

// Space is Team.
func (b *Board) Space(ctx context.Context, name string, agents int) (Space, error) {
	return b.Team(ctx, name, agents)
}

// membersAtOnce bounds the teams that are being created. Many large ones would queue for longer than a write may.
const membersAtOnce = 256

var creating = semaphore.NewWeighted(membersAtOnce)

// Team creates a team of that many agents, the lead among them.
func (b *Board) Team(ctx context.Context, name string, agents int) (*Team, error) {
	members := []Args{}
	for agent := 1; agent < agents; agent++ {
		members = append(members, Args{"name": AgentName(agent)})
	}
	var created struct{ Members []struct{ Token string } }
	args := Args{"name": name, "members": members, "max_members": max(agents, 1000)}
	size := int64(min(agents, membersAtOnce))
	if err := creating.Acquire(ctx, size); err != nil {
		return nil, err
	}
	err := b.operator.Call(ctx, "team_create", args, &created)
	creating.Release(size)
	if err != nil {
		return nil, err
	}
	if len(created.Members) != agents {
		return nil, fmt.Errorf("team_create made %d of %d members", len(created.Members), agents)
	}
	team := &Team{Name: name, board: b}
	for agent, member := range created.Members {
		team.Agents = append(team.Agents,
			&client.Client{URL: b.nodes[agent%len(b.nodes)], Token: member.Token, HTTP: b.connection()})
	}
	return team, nil
}
