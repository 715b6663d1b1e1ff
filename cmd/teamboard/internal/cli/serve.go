package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/pprof"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/cmd/teamboard/internal/serve"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/logs"
)

func init() {
	var cfg serve.Config
	var profile, logLevel, logFormat string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server. Each flag is also an environment variable: --listen is TEAMBOARD_LISTEN.

The operator's token is in operator.token in the data folder. TEAMBOARD_OPERATOR_TOKEN
replaces it, and servers that share a PostgreSQL database need it.

--notify posts each alert to a URL: as JSON, or as readable text to Slack, Discord or ntfy.
TEAMBOARD_NOTIFY takes several with spaces between. TEAMBOARD_NOTIFY_SECRET signs the posts.`,
		// An argument is likely a URL with a password, so it is not quoted back.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			if len(words) > 0 {
				return errors.New("serve takes only flags: give a PostgreSQL URL with --db, " +
					"a data folder with --data and an address with --listen")
			}
			if err := flagsFromEnv(cmd); err != nil {
				return err
			}
			cfg.OperatorToken, err = endpoint.Token(os.Getenv("TEAMBOARD_OPERATOR_TOKEN"))
			if err != nil {
				return fmt.Errorf("TEAMBOARD_OPERATOR_TOKEN: %w", err)
			}
			cfg.Notify = strings.Fields(strings.Join(cfg.Notify, " "))
			cfg.NotifySecret = os.Getenv("TEAMBOARD_NOTIFY_SECRET")
			logger, flush, err := logs.New(os.Stderr, logLevel, logFormat)
			if err != nil {
				return err
			}
			defer flush()
			slog.SetDefault(logger)
			if profile != "" {
				file, err := os.Create(profile)
				if err != nil {
					return err
				}
				defer file.Close()
				if err := pprof.StartCPUProfile(file); err != nil {
					return err
				}
				defer pprof.StopCPUProfile()
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return serve.Run(ctx, cfg, func(ctx context.Context, server *serve.Running) error {
				return announce(ctx, cmd, server)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&cfg.Listen, "listen", "127.0.0.1:7700", "the address to listen on")
	flags.StringVar(&cfg.Data, "data", endpoint.DefaultData(), "the data folder")
	flags.StringVar(&cfg.DB, "db", "", "a postgres:// URL, instead of SQLite in the data folder")
	flags.StringVar(&cfg.DBDirect, "db-direct", "", "a postgres:// URL that leads past the pooler, if --db leads to one")
	addHistoryFlag(flags, &cfg.History)
	addQuotaFlag(flags, &cfg.TeamQuota)
	flags.StringVar(&cfg.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM file")
	flags.StringVar(&cfg.TLSKey, "tls-key", "", "the PEM file with that certificate's private key")
	flags.Float64Var(&cfg.RateLimit, "rate-limit", 0, "writes a second that each member may make (default: no limit)")
	flags.StringArrayVar(&cfg.Notify, "notify", nil, "post each alert to this `URL`; may be repeated")
	flags.StringVar(&cfg.PublicURL, "public-url", "", "where your browser reaches the dashboard, for the links in alerts")
	flags.StringVar(&logLevel, "log-level", "info", "debug (each call), info, warn or error")
	flags.StringVar(&logFormat, "log-format", "text", "text or json")
	flags.StringVar(&profile, "cpu-profile", "", "write a CPU profile to this file on exit")
	register(groupOperate, cmd)
}

// announce says where a server that has just started can be reached.
func announce(ctx context.Context, cmd *cobra.Command, server *serve.Running) error {
	fmt.Fprintf(cmd.OutOrStdout(), "listening on %s\n", server.Address)
	if !isTerminal(os.Stderr) {
		return nil // a link in a log would sign in whoever reads it first
	}
	link, err := server.SignInLink(ctx)
	if err != nil {
		return err
	}
	cmd.PrintErrf("dashboard: %s\n  (signs you in once, within 15 minutes; `teamboard open` makes another)\n", link)
	return nil
}
