//go:build !cgo

package db

// causeOf lets go vet check the code for systems that it has no C compiler for. No such build runs.
func causeOf(error) sqliteCause { return causeOther }
