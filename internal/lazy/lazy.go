// Package lazy keeps work out of the program's start. An agent's hook starts the program twice for each tool call,
// and pays for every package variable in it.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern when it is first used.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
