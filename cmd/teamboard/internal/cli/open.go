package cli

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	var printOnly bool
	cmd := personCommand(&cobra.Command{
		Use:   "open [TEAM]",
		Short: "Open the dashboard, signed in",
		Long: `Print a link that signs one browser in to the dashboard within 15 minutes,
and at a terminal open it.`,
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, func(p *person, words []string) error {
		p.useTeam(words)
		path, err := p.SignInPath(p.ctx)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(path, "/") {
			return fmt.Errorf("%s gave no link. Is it a teamboard server?", p.URL)
		}
		link := p.URL + path
		if p.Team != "" {
			link += "&next=" + url.QueryEscape("/teams/"+url.PathEscape(p.Team))
		}
		if p.json {
			p.printJSON(toolArgs{"url": link})
			return nil
		}
		p.write(terminal.Line(link) + "\n")
		if !printOnly {
			openBrowser(link)
		}
		return nil
	})
	cmd.Flags().BoolVar(&printOnly, "no-browser", false, "only print the link")
	register(groupPeople, cmd)
}

// openBrowser tries to show a link to a person at a terminal, who also has it in print.
func openBrowser(link string) {
	var opener *exec.Cmd
	switch {
	case !isTerminal(os.Stdout):
		return
	case runtime.GOOS == "darwin":
		opener = exec.Command("open", link)
	case runtime.GOOS == "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", link)
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "": // a text browser would use the link up
		return
	default:
		opener = exec.Command("xdg-open", link)
	}
	if err := opener.Start(); err == nil {
		go func() { _ = opener.Wait() }()
	}
}
