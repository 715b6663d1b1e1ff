package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/agent/gitwork"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/agent/runner/guard"
)

func init() {
	cmd := &cobra.Command{
		Use:   "runner",
		Short: "Start a real agent for each member that names one",
		Long: `Start a real agent for each member that names one, as in team_add_member(agent: "codex").

Built in are claude, codex, opencode, gemini and qwen, which need no setup. The runner holds a
live session with each: a steer stops any of its tools, and it asks you for permissions. Other
agents and other options come only from the runner's TOML file. With [git] in that, each
member works in a worktree of its own, and the runner checks and merges each task.

With a lead's token or --team it serves one team, and otherwise every team that its token
sees. Its agents stop when it does.`,
		Example: `  teamboard runner
  teamboard runner --team apollo --dir ~/src/apollo --max-agents 8
  teamboard runner --check`,
		Args: takesArgs(0, 0),
		RunE: runRunner,
	}
	addClientFlags(cmd)
	flags := cmd.Flags()
	flags.String("config", "", "the TOML file (default: runner.toml in the data folder, if it is there)")
	flags.String("dir", ".", "the project that agents work in")
	flags.Int("max-agents", runner.DefaultConfig("").MaxAgents, "how many agents work at once")
	flags.Bool("check", false, "show each agent's command and whether it can start, and exit")
	register(groupAgents, cmd)

	register(groupAgents, &cobra.Command{
		Use:    guard.Command,
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return guard.Main() },
	})
}

func runRunner(cmd *cobra.Command, _ []string) error {
	config, err := runnerConfig(cmd)
	if err != nil {
		return err
	}
	var project *gitwork.Project
	if config.Git != nil {
		project, err = gitwork.Find(cmd.Context(), config.Dir, *config.Git)
		if err != nil {
			return err
		}
	}
	agents := slices.Sorted(maps.Keys(config.Profiles))
	if check, _ := cmd.Flags().GetBool("check"); check {
		describeRunner(cmd.OutOrStdout(), config, agents)
		return nil
	}

	c, err := personClient(cmd)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	ready := slices.DeleteFunc(agents, func(agent string) bool {
		_, err := config.Ready(agent)
		return err != nil
	})
	if len(ready) == 0 {
		log.Warn("no agent can start yet; `teamboard runner --check` says why")
	} else {
		log.Info("ready", "agents", ready, "max_agents", config.MaxAgents, "logs", config.LogDir)
	}
	ctx, stop := untilEnded(cmd.Context())
	defer stop()
	if project == nil {
		return runner.Run(ctx, c, config, log)
	}
	var trying sync.WaitGroup
	trying.Go(func() { project.Warn(ctx, c.Token, log) })
	err = project.Run(ctx, c, config, log)
	stop()
	trying.Wait()
	return err
}

func describeRunner(out io.Writer, config runner.Config, agents []string) {
	fmt.Fprintf(out, "At most %d agents at once, with a lease of %s. Logs go to %s.\n",
		config.MaxAgents, config.Lease, config.LogDir)
	if config.Git != nil {
		fmt.Fprintf(out, "Each member gets a worktree in %s. The check is %q.\n", config.Git.Worktrees, config.Git.Check)
	}
	for _, agent := range agents {
		verdict := "ready"
		if profile, err := config.Ready(agent); err != nil {
			verdict = "not ready: " + err.Error()
		} else if config.Git == nil {
			verdict += " in " + profile.Dir
		}
		profile := config.Profiles[agent]
		fmt.Fprintf(out, "\n%s: %q\n  %s\n  protocol: %s\n", agent, profile.Command, verdict, profile.Protocol)
	}
}

// untilEnded returns a context that ends when a process that runs agents is asked to.
func untilEnded(ctx context.Context) (context.Context, context.CancelFunc) {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, endings...)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends it at once, and the guards finish the job
	return ctx, stop
}

// runnerConfig is the defaults, then the file, then the flags.
func runnerConfig(cmd *cobra.Command) (runner.Config, error) {
	if err := flagsFromEnv(cmd, "data"); err != nil {
		return runner.Config{}, err
	}
	flags := cmd.Flags()
	data, _ := flags.GetString("data")
	path, _ := flags.GetString("config")
	config, err := runner.ReadConfig(data, path)
	if err != nil {
		return config, err
	}
	if flags.Changed("dir") {
		config.Dir, _ = flags.GetString("dir")
	}
	if info, err := os.Stat(config.Dir); err != nil || !info.IsDir() {
		return config, fmt.Errorf("there is no folder %s for agents to work in: "+
			"check --dir, or dir in the runner's file", config.Dir)
	}
	if flags.Changed("max-agents") {
		config.MaxAgents, _ = flags.GetInt("max-agents")
		if config.MaxAgents < 1 {
			return config, errors.New("--max-agents must be 1 or more")
		}
	}
	return config, nil
}
