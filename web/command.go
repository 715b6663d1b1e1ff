package web

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/lazy"
)

// Command writes a teamboard command so that it reaches this server, whatever its address and data folder.
func (v *visit) Command(words ...string) string {
	address := "http://" + v.request.Host
	if isHTTPS(v.request) {
		address = "https://" + v.request.Host
	}
	if address != endpoint.DefaultURL {
		words = append(words, "--url", address)
	}
	// A stranger is not told about this machine's folders.
	mayKnowFolder := v.IsUser() || endpoint.IsLocal(address) && isFromThisMachine(v.request)
	if v.DataFolder != "" && mayKnowFolder {
		words = append(words, "--data", v.DataFolder)
	}
	command := "teamboard"
	for _, word := range words {
		command += " " + quoteForShell(word)
	}
	return command
}

func isFromThisMachine(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback() && r.Header.Get("X-Forwarded-For") == ""
}

var plainWord = lazy.Regexp(`^[\w./:=@-]+$`)

func quoteForShell(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
