package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/cmd/teamboard/internal/up"
	"github.com/teamboard/teamboard/internal/endpoint"
)

// exitPaused is a shell's status for Ctrl-C, so that `teamboard up … && git merge …` merges only finished work.
const exitPaused exitCode = 130

func init() {
	cmd := &cobra.Command{
		Use:   "up [GOAL]",
		Short: "Take a goal to a checked branch, with a team of agents",
		Long: `Take a goal to a checked branch. Run it in a git repository: a lead plans tasks, members do
them in worktrees of their own, and each task that passes the check is merged into the
branch teamboard/TEAM. Your checkout is never touched, and nothing is pushed.

It uses the server that is running, or else runs one. Ctrl-C pauses the team, and
"teamboard up" with no goal goes on. It exits 0 when the team has finished.

Agents and the check run as you, with no sandbox of teamboard's.`,
		Example: `  teamboard up "Add CSV export" --check 'make test'
  teamboard up "Port the lexer" --agents claude,codex --review lead --budget 20
  teamboard up`,
		Args:              takesArgs(0, math.MaxInt),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              runUp,
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. Put -- before a goal that starts with a dash", explainFlagError(cmd, err))
	})
	flags := cmd.Flags()
	flags.StringSlice("agents", nil, "the agents that the team may use; the first leads (default: those installed)")
	flags.String("check", "", "the shell command that each merge must pass, such as 'make test'")
	flags.String("review", "", "who accepts each task: none, lead or user (default none)")
	flags.String("budget", "", "pause the team when it has spent this many dollars")
	flags.String("permissions", "", "when an agent wants a permission: ask, allow or deny (default ask)")
	flags.StringArray("notify", nil, "post each alert to this `URL`, as serve does; may be repeated ($TEAMBOARD_NOTIFY)")
	flags.String("team", "", "the team's name (default: the goal's first words)")
	flags.String("config", "", "the runner's TOML file (default: runner.toml in the data folder, if it is there)")
	flags.String("url", endpoint.DefaultURL, "where the server is, or is to listen ($TEAMBOARD_URL)")
	flags.String("token", "", "the operator's token, for a server elsewhere ($TEAMBOARD_TOKEN)")
	flags.String("data", endpoint.DefaultData(), "the data folder ($TEAMBOARD_DATA)")
	// These are what people bring along from `serve` and from the other commands.
	flags.String("listen", "", "the same as --url")
	flags.Bool("operator", false, "act as the human, even if TEAMBOARD_TOKEN is set")
	for _, name := range []string{"listen", "operator"} {
		flags.Lookup(name).Hidden = true
	}
	register(groupPeople, cmd)
}

func runUp(cmd *cobra.Command, words []string) error {
	options, err := upOptions(cmd, words)
	if err != nil {
		return err
	}
	ctx, stop := untilEnded(cmd.Context())
	defer stop()
	err = up.Run(ctx, options)
	if errors.Is(err, up.ErrPaused) {
		return exitPaused
	}
	return err
}

func upOptions(cmd *cobra.Command, words []string) (up.Options, error) {
	flags := cmd.Flags()
	value := func(name string) string { return strings.TrimSpace(cmd.Flag(name).Value.String()) }
	options := up.Options{
		Goal:   strings.TrimSpace(strings.Join(words, " ")),
		Team:   value("team"),
		Review: value("review"),
	}
	if len(words) > 0 && (options.Goal == "" || !utf8.ValidString(options.Goal)) {
		return options, errors.New(`the goal is empty or not UTF-8. Say what the team is to do, as in "Add CSV export"`)
	}
	options.Permissions = value("permissions")
	if flags.Changed("check") {
		options.Check = new(value("check"))
	}
	agents, _ := flags.GetStringSlice("agents")
	options.Agents = trimmed(agents)
	if flags.Changed("notify") {
		addresses, _ := flags.GetStringArray("notify")
		options.Notify = append([]string{}, strings.Fields(strings.Join(addresses, " "))...)
	}
	if flags.Changed("budget") {
		dollars, err := up.ParseDollars(value("budget"))
		if err != nil {
			return options, fmt.Errorf("--budget: %w", err)
		}
		options.Budget = &dollars
	}
	if flags.Changed("config") {
		config, err := filepath.Abs(value("config"))
		if err != nil {
			return options, err
		}
		options.Config = config
	}
	return options, upServer(cmd, &options)
}

// upServer fills in where the server is, and how to run or reach it.
func upServer(cmd *cobra.Command, options *up.Options) error {
	flags := cmd.Flags()
	if !flags.Changed("listen") {
		if err := flagsFromEnv(cmd, "url", "listen"); err != nil {
			return err
		}
	}
	if err := flagsFromEnv(cmd, "token", "data"); err != nil {
		return err
	}
	var err error
	for _, name := range []string{"listen", "url"} {
		if flags.Changed(name) {
			options.URL, err = endpoint.URL(cmd.Flag(name).Value.String())
		}
	}
	if err != nil {
		return err
	}
	options.Server.Data, err = filepath.Abs(cmd.Flag("data").Value.String())
	if err != nil {
		return err
	}
	options.Server.DB = os.Getenv("TEAMBOARD_DB")
	options.Server.DBDirect = os.Getenv("TEAMBOARD_DB_DIRECT")
	options.Server.Notify = strings.Fields(os.Getenv("TEAMBOARD_NOTIFY"))
	options.Server.NotifySecret = os.Getenv("TEAMBOARD_NOTIFY_SECRET")
	options.Server.OperatorToken, err = endpoint.Token(os.Getenv("TEAMBOARD_OPERATOR_TOKEN"))

	options.Token = func(url string) (string, error) {
		operator, _ := flags.GetBool("operator")
		if token := cmd.Flag("token").Value.String(); token != "" && !operator {
			return endpoint.Token(token)
		}
		if !endpoint.IsLocal(url) && !operator {
			return "", fmt.Errorf("%w for %s: set TEAMBOARD_TOKEN to its operator's", errNoToken, url)
		}
		return localOperatorToken(options.Server.Data)
	}
	return err
}
