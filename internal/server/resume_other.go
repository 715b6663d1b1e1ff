//go:build !unix

package server

import "context"

func onResume(context.Context, func()) {}
