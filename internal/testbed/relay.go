package testbed

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
)

// Relay runs a reverse proxy on requests whose bodies have been read in full. Left to stream a body, the proxy can find it
// closed by net/http when a quick answer begins, and then cuts that answer off.
func Relay(proxy *httputil.ReverseProxy) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	})
}
