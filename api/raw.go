package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/tools"
)

const valueTooLarge = "The value is over 1 MiB. Nothing changed. Split it over several keys."

// PathValue returns a part of the route, decoded. chi leaves it encoded if the path has an encoded slash.
func PathValue(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if r.URL.RawPath != "" {
		value, _ = url.PathUnescape(value) // the server has refused a broken escape already
	}
	return value
}

// valueRequest returns the request of a route that names its team in the path.
func valueRequest(r *http.Request, caller *call.Caller, decoded any) call.Request {
	common, _ := json.Marshal(wire.CommonArgs{Team: PathValue(r, "team"), As: r.URL.Query().Get("as")}) // strings cannot fail
	request := requestOf(r, caller, common)
	request.Decoded = decoded
	return request
}

func (s *server) serveGetValue(w http.ResponseWriter, r *http.Request, caller *call.Caller) error {
	version, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get("version"), "0"), 10, 64)
	if err != nil {
		return fault.Invalid("version must be a whole number.")
	}
	request := valueRequest(r, caller, tools.GetValueArgs{Key: PathValue(r, "*"), Version: version})
	request.Format = call.Bare
	response, err := s.service.Run(r.Context(), tools.GetValue, request)
	if err != nil {
		return err
	}
	value := response.Result.(*wire.KeyValue)
	w.Header().Set("ETag", etag(value.Version))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch {
	case failsIfMatch(r, value.Version):
		writeError(w, r, http.StatusPreconditionFailed, errPrecondition(value.Version))
	case failsIfNoneMatch(r, value.Version):
		w.WriteHeader(http.StatusNotModified)
	default:
		send(w, http.StatusOK, typeText, []byte(value.Value))
	}
	return nil
}

func (s *server) servePutValue(w http.ResponseWriter, r *http.Request, caller *call.Caller, value []byte) error {
	precondition := func(version int64) error {
		if failsIfMatch(r, version) || failsIfNoneMatch(r, version) {
			return errPrecondition(version)
		}
		return nil
	}
	request := valueRequest(r, caller, tools.PutValueArgs{Key: PathValue(r, "*"), Value: string(value), Precondition: precondition})
	request.DecodedSize = len(value)
	response, err := s.service.Run(r.Context(), tools.PutValue, request)
	if fault.Is(err, fault.VersionConflict) {
		writeError(w, r, http.StatusPreconditionFailed, err)
		return nil
	}
	if err != nil {
		return err
	}
	w.Header().Set("ETag", etag(response.Result.(*wire.KeyWritten).Version))
	send(w, http.StatusOK, contentType(request.Format), response.Body)
	return nil
}

func etag(version int64) string { return `"` + strconv.FormatInt(version, 10) + `"` }

// listsVersion reports whether an If-Match or If-None-Match header names a key's version.
func listsVersion(header string, version int64) bool {
	if version == 0 {
		return false
	}
	for tag := range strings.SplitSeq(header, ",") {
		bare := strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if bare == "*" || bare == strconv.FormatInt(version, 10) {
			return true
		}
	}
	return false
}

func failsIfMatch(r *http.Request, version int64) bool {
	header := r.Header.Get("If-Match")
	wantsAbsent := version == 0 && header == etag(0)
	return header != "" && !wantsAbsent && !listsVersion(header, version)
}

func failsIfNoneMatch(r *http.Request, version int64) bool {
	return listsVersion(r.Header.Get("If-None-Match"), version)
}

func errPrecondition(version int64) error {
	return fault.New(fault.VersionConflict, "The key is at version %d (0: absent), which If-Match or If-None-Match rules out. "+
		"Read it again and use its ETag.", version).With("current_version", version)
}
