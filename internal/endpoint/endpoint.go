// Package endpoint reads a server's address and a token as people type and paste them.
package endpoint

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"unicode"
)

// DefaultURL is where a server listens unless told otherwise.
const DefaultURL = "http://127.0.0.1:7700"

// URL returns the address that routes are appended to: with a scheme, and with
// no trailing slash. Empty means [DefaultURL].
func URL(typed string) (string, error) {
	address := trim(typed)
	if address == "" {
		return DefaultURL, nil
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	if !strings.Contains(address, "://") {
		// Guessing http for another machine could send a token in the clear.
		if !IsLocal("http://" + address) {
			return "", fmt.Errorf("the server URL %q has no scheme: start it with https:// or http://", address)
		}
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("the server URL %q is not an HTTP address: write it like %s", address, DefaultURL)
	}
	if strings.ContainsAny(address, "?#") {
		return "", fmt.Errorf("the server URL has a query or fragment: write just %s://%s", u.Scheme, u.Host)
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// IsLocal reports whether a URL names this machine.
func IsLocal(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return strings.EqualFold(u.Hostname(), "localhost")
}

// Token returns a token without what a file or a paste put around it.
func Token(typed string) (string, error) {
	token := strings.TrimPrefix(trim(typed), "Bearer ")
	if strings.ContainsFunc(token, unicode.IsControl) {
		return "", errors.New("the token has a line break or control character in it: give the token alone, as UTF-8")
	}
	return token, nil
}

// trim drops spaces, line ends, a byte order mark, and the quotes that
// `docker --env-file` and Windows' `set` keep.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '"' || r == '\'' })
}
