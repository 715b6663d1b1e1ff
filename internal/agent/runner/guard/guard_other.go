//go:build !unix

package guard

import (
	"errors"
	"time"
)

// Supported says whether this system has process groups.
const Supported = false

// Process exists only on Unix.
type Process struct{ PID int }

func Start(Spec) (*Process, error) { return nil, errors.ErrUnsupported }
func Main() error                  { return errors.ErrUnsupported }
func (*Process) Extend(time.Time)  {}
func (*Process) Stop()             {}
func (*Process) Wait() Exit        { return Exit{} }
