package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/server"
)

// errNoToken is in the chain of agentClient's and personClient's error when there is no token to use.
var errNoToken = errors.New("no token")

// addAgentFlags gives cmd and its subcommands the flags that agentClient reads.
func addAgentFlags(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.String("url", endpoint.DefaultURL, "the server ($TEAMBOARD_URL)")
	flags.String("token", "", "the token to call with ($TEAMBOARD_TOKEN)")
	flags.String("team", "", "the team, if the token sees several ($TEAMBOARD_TEAM)")
	flags.String("as", "", "the member that a harness token acts for ($TEAMBOARD_AS)")
}

// addClientFlags gives cmd and its subcommands the flags that personClient reads.
func addClientFlags(cmd *cobra.Command) {
	addAgentFlags(cmd)
	flags := cmd.PersistentFlags()
	flags.Bool("operator", false, "act as the human, with the local operator token, even without a terminal")
	flags.String("data", endpoint.DefaultData(), "the server's data folder, which holds that token ($TEAMBOARD_DATA)")
}

// personClient connects a person's command. With no token it takes the local
// operator's, but only at a terminal or when asked to, so that an agent's shell
// never speaks as the human by accident.
func personClient(cmd *cobra.Command) (*client.Client, error) {
	// The outputs tell, not the input: a program that captures a command's
	// output often leaves it the person's stdin.
	return personClientAt(cmd, isTerminal(os.Stdout) || isTerminal(os.Stderr))
}

func personClientAt(cmd *cobra.Command, atTerminal bool) (*client.Client, error) {
	flags := cmd.Flags()
	typedOperator := flags.Changed("operator") && !flags.Changed("token")
	typedAs := flags.Changed("as")
	if err := flagsFromEnv(cmd, "operator", "data"); err != nil {
		return nil, err
	}
	c, err := clientFromFlags(cmd)
	if err != nil {
		return nil, err
	}
	operator, _ := flags.GetBool("operator")
	switch {
	case operator && typedOperator: // a flag outranks an identity in the environment
		if !typedAs {
			c.As = ""
		}
	case c.Token != "":
		return c, nil
	case operator: // the environment asks for the operator, and has no token
	case !atTerminal:
		return nil, fmt.Errorf("%w: set TEAMBOARD_TOKEN. "+
			"(A person's own script can pass --operator to act as the human.)", errNoToken)
	case !endpoint.IsLocal(c.URL):
		return nil, fmt.Errorf("%w for %s: set TEAMBOARD_TOKEN, "+
			"or pass --operator to send it this machine's operator token", errNoToken, c.URL)
	}
	dir, _ := flags.GetString("data")
	c.Token, err = localOperatorToken(dir)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func clientFromFlags(cmd *cobra.Command) (*client.Client, error) {
	if err := flagsFromEnv(cmd, "url", "token", "team", "as"); err != nil {
		return nil, err
	}
	value := func(name string) string { return strings.TrimSpace(cmd.Flag(name).Value.String()) }
	url, err := endpoint.URL(value("url"))
	if err != nil {
		return nil, err
	}
	token, err := endpoint.Token(value("token"))
	if err != nil {
		return nil, err
	}
	return &client.Client{URL: url, Token: token, Team: value("team"), As: value("as")}, nil
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func localOperatorToken(dir string) (string, error) {
	if token := os.Getenv("TEAMBOARD_OPERATOR_TOKEN"); token != "" {
		return endpoint.Token(token)
	}
	path := filepath.Join(dir, server.OperatorTokenFile)
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: %s does not exist. "+
			"Start `teamboard serve`, give --data the folder that it uses, or set TEAMBOARD_TOKEN", errNoToken, path)
	}
	if err != nil {
		return "", fmt.Errorf("read the operator token: %w", err)
	}
	token, err := endpoint.Token(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if token == "" {
		return "", fmt.Errorf("%w: %s is empty. Delete it and restart `teamboard serve`", errNoToken, path)
	}
	return token, nil
}
