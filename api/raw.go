package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// PathValue returns a part of the route, decoded. chi leaves it encoded if the path has an encoded slash.
func PathValue(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	if r.URL.RawPath != "" {
		value, _ = url.PathUnescape(value) // the server has refused a broken escape already
	}
	return value
}

// routeArguments gives a route's team, and its query's as, to a tool.
func routeArguments(r *http.Request) args.Object {
	object := args.Object{}
	for name, value := range map[string]string{"team": PathValue(r, "team"), "as": r.URL.Query().Get("as")} {
		object[name], _ = json.Marshal(value) // a string cannot fail
	}
	return object
}

func etag(version int64) string { return `"` + strconv.FormatInt(version, 10) + `"` }

// listsVersion reports whether an If-Match or If-None-Match header names a key's version.
func listsVersion(header string, version int64) bool {
	for tag := range strings.SplitSeq(header, ",") {
		if tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`); version > 0 && (tag == "*" || tag == strconv.FormatInt(version, 10)) {
			return true
		}
	}
	return false
}

func errPrecondition(version int64) error {
	return fault.New(fault.VersionConflict, "The key is at version %d (0: absent), which If-Match or If-None-Match rules out. Read it again and use its ETag.", version).
		With("current_version", version)
}

func failsIfMatch(r *http.Request, version int64) bool {
	header := r.Header.Get("If-Match")
	return header != "" && !listsVersion(header, version) && (version > 0 || header != etag(0))
}

var getValue = &tool{about: about{name: "get", who: anyone, bare: true}, arguments: args.For[struct{}]()}

func (s *Service) serveGetValue(w http.ResponseWriter, r *http.Request, caller *Caller) error {
	var stamp blackboard.Stamp
	var value string
	version, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get("version"), "0"), 10, 64)
	if err != nil {
		return fault.Invalid("version must be a whole number.")
	}
	_, err = s.invokeWith(r.Context(), getValue, request(r, caller), routeArguments(r), func(c *call, _ args.Object) error {
		return c.transact(nil, func(tx *db.Tx) (err error) {
			stamp, value, err = c.get(tx, PathValue(r, "*"), version)
			return err
		})
	})
	if err != nil {
		return err
	}
	w.Header().Set("ETag", etag(stamp.Version))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch {
	case failsIfMatch(r, stamp.Version):
		writeError(w, r, http.StatusPreconditionFailed, errPrecondition(stamp.Version))
	case listsVersion(r.Header.Get("If-None-Match"), stamp.Version):
		w.WriteHeader(http.StatusNotModified)
	default:
		send(w, http.StatusOK, typeText, []byte(value))
	}
	return nil
}

const valueTooLarge = "The value is over 1 MiB. Nothing changed. Split it over several keys."

func (s *Service) servePutValue(w http.ResponseWriter, r *http.Request, caller *Caller, value []byte) error {
	key := PathValue(r, "*")
	c, err := s.invokeWith(r.Context(), writeKey, request(r, caller), routeArguments(r), func(c *call, _ args.Object) error {
		if !utf8.Valid(value) || bytes.IndexByte(value, 0) >= 0 {
			return fault.Invalid("A value must be valid UTF-8 text without NUL. Encode binary data as base64.")
		}
		return execute(c, plan[keyWritten]{answer: func(tx *db.Tx) (keyWritten, error) {
			if err := blackboard.CheckKey(key); err != nil {
				return keyWritten{}, err
			}
			if version := blackboard.Version(tx, c.team, key); failsIfMatch(r, version) || listsVersion(r.Header.Get("If-None-Match"), version) {
				return keyWritten{}, errPrecondition(version)
			}
			return c.put(tx, blackboard.Write{Key: key, Value: string(value)})
		}})
	})
	if fault.Is(err, fault.VersionConflict) {
		writeError(w, r, http.StatusPreconditionFailed, err)
		return nil
	} else if err != nil {
		return err
	}
	w.Header().Set("ETag", etag(c.result.(keyWritten).Version))
	c.respond(w, r)
	return nil
}
