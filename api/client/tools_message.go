package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// SendMessage sends a followup, a steer or an answer.
func (c *Client) SendMessage(
	ctx context.Context, args wire.SendMessageArgs, opts ...Option,
) (*wire.MessageSent, error) {
	return write[wire.MessageSent](ctx, c, "send_message", args, opts)
}

// Ask sends a question, and waits for its answer.
func (c *Client) Ask(ctx context.Context, args wire.AskArgs, opts ...Option) (*wire.Answer, error) {
	return write[wire.Answer](ctx, c, "ask", args, opts)
}

// ReadMessages lists messages, and delivers the new ones. With Watch it first waits for one.
func (c *Client) ReadMessages(
	ctx context.Context, args wire.ReadMessagesArgs, opts ...Option,
) (*wire.MessageList, error) {
	return read[wire.MessageList](ctx, c, "read_messages", args, opts)
}

// AckMessages says that steers have been acted on.
func (c *Client) AckMessages(ctx context.Context, args wire.AckMessagesArgs, opts ...Option) (*wire.Done, error) {
	return write[wire.Done](ctx, c, "ack_messages", args, opts)
}

// MessageGet returns a message with its receipts and reply. With Watch it first waits for those.
func (c *Client) MessageGet(ctx context.Context, args wire.MessageGetArgs, opts ...Option) (*wire.Thread, error) {
	return read[wire.Thread](ctx, c, "message_get", args, opts)
}
