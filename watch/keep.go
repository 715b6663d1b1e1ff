package watch

import "sync"

// mostKept bounds what a subscriber that has stopped taking its changes can hold in memory.
const mostKept = 256

// KeptChanges is what the hub has found for a subscriber since it last asked.
type KeptChanges struct {
	// Changes are all that the subscriber wants up to End, in order. It may have seen the first few in a look.
	Changes []*Change
	// End is how far the hub has sorted the log for it. It is zero if the hub has not got further.
	End Position
	// MustLook says that it has been woken for something that Changes do not show.
	MustLook bool
}

// Keep has the hub hand over the changes that the subscriber wants, which saves it a look of its own.
func (s *Subscription) Keep() {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.kept = &KeptChanges{}
}

// Take returns what has been kept since the last call.
func (s *Subscription) Take() KeptChanges {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	kept := *s.kept
	*s.kept = KeptChanges{}
	return kept
}

// keep takes the changes that follow what the subscriber has seen. It needs the feed's mutex held.
func (s *Subscription) keep(changes []*Change) {
	for _, c := range changes {
		switch {
		case c.Rev <= s.seen:
			continue
		case !s.wants(c):
		case len(s.kept.Changes) == mostKept:
			s.seen = 0 // so that it is sorted for no more, until it has looked
			s.wake(nil)
			return
		default:
			s.kept.Changes = append(s.kept.Changes, c)
		}
		s.seen = c.Rev
		s.kept.End = c.Position
	}
	if len(s.kept.Changes) > 0 {
		s.signal()
	}
}

// encoding is a change as streams send it.
type encoding struct {
	once  sync.Once
	bytes []byte
}

// Encoded calls encode only the first time, so that all who are handed the change share the result.
func (c *Change) Encoded(encode func(*Change) []byte) []byte {
	c.encoding.once.Do(func() { c.encoding.bytes = encode(c) })
	return c.encoding.bytes
}
