package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Get returns a key's whole value and its version.
func (c *Client) Get(ctx context.Context, key string) (value string, version int64, err error) {
	return c.value(ctx, http.MethodGet, key, nil, "")
}

// Put sets a key and returns its new version.
func (c *Client) Put(ctx context.Context, key, value string) (version int64, err error) {
	_, version, err = c.value(ctx, http.MethodPut, key, nil, value)
	return version, err
}

// PutIf sets a key only if it is at version expected or, for 0, is absent.
// Otherwise the [*Error] has the code "version_conflict".
func (c *Client) PutIf(ctx context.Context, key, value string, expected int64) (version int64, err error) {
	condition := http.Header{"If-Match": {fmt.Sprintf(`"%d"`, expected)}}
	if expected == 0 {
		condition = http.Header{"If-None-Match": {"*"}}
	}
	_, version, err = c.value(ctx, http.MethodPut, key, condition, value)
	return version, err
}

func (c *Client) value(ctx context.Context, method, key string, header http.Header, value string) (string, int64, error) {
	// Slashes are escaped too, so that no proxy tidies a key such as "a//b".
	path, err := c.teamPath(ctx, "/blackboard/"+url.PathEscape(key))
	if err != nil {
		return "", 0, err
	}
	resp, err := c.send(ctx, method, path, header, strings.NewReader(value))
	if err != nil {
		return "", 0, err
	}
	body, err := readAll(resp)
	if err != nil {
		return "", 0, err
	}
	// A proxy that compresses marks the ETag as weak.
	version, err := strconv.ParseInt(strings.Trim(resp.Header.Get("ETag"), `W/"`), 10, 64)
	if err != nil {
		return "", 0, fmt.Errorf("%s answered without a version, and not as teamboard does: check TEAMBOARD_URL",
			resp.Request.URL.Redacted())
	}
	return string(body), version, nil
}
