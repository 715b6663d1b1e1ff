//go:build unix && !linux

package command

// adoptOrphans leaves orphans to init, which buries them.
func adoptOrphans() {}

// ignoresSIGTTIN cannot tell without /proc.
func ignoresSIGTTIN() bool { return false }
