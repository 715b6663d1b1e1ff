// Package safewait lets an agent wait, or run a tool, without going deaf.
//
// [Wait] races conditions against a steer and a timeout. [Run] puts any call
// under a [Guard], which asks it to stop when a steer arrives. Both hear steers
// from a [Source]: an [Inbox] in the same process, or a teamboard server
// through package api/client.
//
// The package depends on the standard library only.
package safewait
