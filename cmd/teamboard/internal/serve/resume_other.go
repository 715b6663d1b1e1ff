//go:build !unix

package serve

import "context"

func onResume(context.Context, func()) {}
