package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/safewait"
)

// Option adds to a call one of the arguments that any tool takes.
type Option struct{ apply func(fields) }

// Ack acknowledges steers with a call. That counts even if the call is refused.
func Ack(ids ...wire.MessageID) Option {
	return Option{func(f fields) { f["ack"] = ids }}
}

// IdempotencyKey makes a write happen once across runs of your program, for 24 hours.
// Without it the client makes a key that covers its own retries.
func IdempotencyKey(key string) Option {
	return Option{func(f fields) { f["idempotency_key"] = key }}
}

// resultOf is a pointer to the result type R.
type resultOf[R any] interface {
	*R
	wire.Result
}

// read calls a tool that changes nothing: once, or if it is to watch, as [Client.Wait] does.
func read[R any](ctx context.Context, c *Client, tool string, args any, options []Option) (*R, error) {
	given, err := typedFields(args, options)
	if err != nil {
		return nil, err
	}
	call := c.Call
	if given["watch"] == true || tool == "safe_wait" {
		call = c.Wait
	}
	result := new(R)
	if err := call(ctx, tool, given, result); err != nil {
		return nil, err
	}
	return result, nil
}

// write calls a tool as [Client.Write] does. If the tool waits, and the server stops meanwhile, it calls again.
func write[R any, P resultOf[R]](ctx context.Context, c *Client, tool string, args any, options []Option) (*R, error) {
	given, err := typedFields(args, options)
	if err != nil {
		return nil, err
	}
	given.setDefault("idempotency_key", rand.Text())
	retries := backoff{notify: c.OnRetry}
	for {
		result := new(R)
		if err := c.Write(ctx, tool, given, result); err != nil {
			return nil, err
		}
		envelope := P(result).Common()
		if envelope.Reason != safewait.ReasonShutdown {
			return result, nil
		}
		// A notice comes only once, so calling again would lose it.
		if slices.ContainsFunc(envelope.Steers, wire.Message.IsNotice) {
			envelope.Reason = safewait.ReasonSteer
			return result, nil
		}
		if err := retries.pause(ctx, errStopping); err != nil {
			return nil, err
		}
	}
}

func typedFields(args any, options []Option) (fields, error) {
	if err := checkText("an argument", reflect.ValueOf(args)); err != nil {
		return nil, err
	}
	given, err := toFields(args)
	if err != nil {
		return nil, err
	}
	for _, option := range options {
		option.apply(given)
	}
	return given, nil
}

// checkText refuses bytes that encoding/json would silently replace.
func checkText(name string, value reflect.Value) error {
	switch value.Kind() {
	case reflect.String:
		if !utf8.ValidString(value.String()) {
			return fmt.Errorf("%s is not valid UTF-8: convert it, or encode it as base64", name)
		}
	case reflect.Pointer:
		return checkText(name, value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			if err := checkText(name, value.Index(i)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if err := checkText(field.Name, inner); err != nil {
				return err
			}
		}
	}
	return nil
}
