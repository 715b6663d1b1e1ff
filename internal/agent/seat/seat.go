// Package seat keeps each session of an agent program to one member, and each member to one session.
//
// A program starts several commands that must agree on who it is: the MCP bridge, a hook for each event, a proxy.
// The first of them takes a seat for the program's process, in a file in the user's cache, and the others find it.
package seat

import (
	"crypto/rand"
	"slices"
)

// Identity is whom a session may act for. Both fields are digests, so the file holds no token.
type Identity struct {
	Login string `json:"login"` // which token it uses
	// Member is the same for all tokens of one member. It is empty for a harness token, which sessions share.
	Member string `json:"member,omitempty"`
}

// Seat is one run of an agent program. It outlasts /clear, and a resumed session gets its old one back.
type Seat struct {
	ID      string  `json:"id"`
	Harness string  `json:"harness"`
	Process Process `json:"process"`
	// Session is the program's name for its current conversation. It is empty until the first hook.
	Session string   `json:"session,omitempty"`
	Former  []string `json:"former,omitempty"` // its earlier conversations, the latest first
	Asked   string   `json:"asked"`
	Identity
	// TakenBy is the process that was already this member. Then this session is only a guest: it gets none of the
	// member's messages, and sets no status. Until the first hook that is not final.
	TakenBy int32 `json:"taken_by,omitempty"`
	Ended   bool  `json:"ended,omitempty"`
}

// IsGuest reports whether another session is the member.
func (s Seat) IsGuest() bool { return s.TakenBy != 0 }

func (s Seat) isLive() bool { return !s.Ended && s.Process.isRunning() }

// Request asks for the seat of the program that has started this command.
type Request struct {
	Harness string
	Process Process
	Session string // empty for a command that is not told it
	// Replaces is set if this session takes the place of the process's last one, as after /clear.
	Replaces bool
	// Asked is a digest of what the environment says about the member. If that changes, it is another session.
	Asked string
	// Choices are whom a new session may be, the best first. There is at least one.
	Choices []Identity
	// Named is set if the user has chosen the member.
	Named bool
	// OneShot is set for a run without a person, which takes the first choice or none.
	OneShot bool
}

// mostFormer bounds the earlier conversations that a seat remembers.
const mostFormer = 20

// Take returns the program's seat, and gives it one if it has none.
// If the file cannot be written, the session has the first choice, as if it were the only one.
func Take(req Request) Seat {
	// Nearly every call finds its seat as it is, and needs no lock.
	if own := load().own(req); own != nil && own.serves(req) {
		return *own
	}
	var taken Seat
	err := update(func(all seats) seats {
		taken, all = all.take(req)
		return all
	})
	if err != nil {
		return Seat{ID: req.Session, Process: req.Process, Identity: req.Choices[0]}
	}
	return taken
}

// Leave frees the member for another session.
func Leave(id string) error {
	return update(func(all seats) seats {
		for i := range all {
			if all[i].ID == id {
				all[i].Ended = true
			}
		}
		return all
	})
}

// Around returns the seat of the program in whose shell this command runs. A sandbox may hide the processes above it,
// so it also looks for the session, if the program has put that in the environment.
func Around(harness, session string) (Seat, bool) {
	all := load()
	for _, s := range all {
		if session != "" && s.Harness == harness && s.Session == session && !s.Ended {
			return s, true
		}
	}
	if parent := all.above(self()); parent != nil && parent.Harness == harness {
		return *parent, true
	}
	return Seat{}, false
}

// seats are all that the file holds, the latest first.
type seats []Seat

func (s Seat) serves(req Request) bool {
	startsAgain := s.Ended && req.Replaces
	return req.Session == "" || req.Session == s.Session && !startsAgain
}

// own returns the seat of the request's process, or nil.
func (all seats) own(req Request) *Seat {
	var best *Seat
	for i := range all {
		s := &all[i]
		if s.Harness != req.Harness || s.Asked != req.Asked || !s.Process.is(req.Process) {
			continue
		}
		if req.Session != "" && s.Session == req.Session {
			return s
		}
		if best == nil || best.IsGuest() && !s.IsGuest() {
			best = s
		}
	}
	return best
}

func (all seats) take(req Request) (Seat, seats) {
	own := all.own(req)
	if own != nil && own.serves(req) {
		return *own, all
	}
	if own != nil && !req.Replaces && slices.Contains(own.Former, req.Session) {
		late := *own // an event of a conversation that the person has left
		late.TakenBy = own.Process.ID
		return late, all
	}

	taken := Seat{ID: rand.Text(), Harness: req.Harness, Process: req.Process, Session: req.Session, Asked: req.Asked}
	choices := all.choicesFor(req)
	keepsSeat := own != nil && (own.Session == "" || req.Replaces)
	if keepsSeat {
		taken.ID = own.ID
		if own.Session != "" {
			taken.Former = append([]string{own.Session}, own.Former[:min(len(own.Former), mostFormer)]...)
		}
		if !own.IsGuest() {
			choices = slices.Insert(choices, 0, own.Identity)
		}
		all = all.without(taken.ID)
	}
	if earlier := all.resumedBy(req); earlier != nil && taken.Former == nil {
		taken.ID = earlier.ID
		choices = []Identity{earlier.Identity}
		all = all.without(taken.ID)
	}

	taken.Identity, taken.TakenBy = all.choose(choices)
	return taken, slices.Insert(all, 0, taken)
}

func (all seats) without(id string) seats {
	return slices.DeleteFunc(all, func(s Seat) bool { return s.ID == id })
}

// resumedBy returns the seat that the request's session had in a process that has ended, if it may still use it.
func (all seats) resumedBy(req Request) *Seat {
	for i, s := range all {
		same := req.Session != "" && s.Session == req.Session && s.Harness == req.Harness && s.Asked == req.Asked
		if same && !s.IsGuest() && slices.Contains(req.Choices, s.Identity) && !s.isLive() {
			return &all[i]
		}
	}
	return nil
}

// choicesFor keeps a session that an agent has started from becoming whichever member is free.
func (all seats) choicesFor(req Request) []Identity {
	parent := all.above(req.Process)
	switch {
	case parent == nil && !req.OneShot:
		return slices.Clone(req.Choices)
	case parent != nil && parent.Harness == req.Harness && !req.Named:
		return []Identity{parent.Identity}
	}
	return []Identity{req.Choices[0]}
}

// above returns the seat of the nearest program that has started this process, or nil.
func (all seats) above(p Process) *Seat {
	for ancestor := range p.ancestors() {
		for i, s := range all {
			if !s.Ended && s.Process.is(ancestor) {
				return &all[i]
			}
		}
	}
	return nil
}

// choose returns the first identity that is free. If none is, it returns the first, and the process that has it.
// A program that has yet to begin a conversation gives way if there is no other choice.
func (all seats) choose(choices []Identity) (chosen Identity, takenBy int32) {
	for _, choice := range choices {
		if len(all.holders(choice)) == 0 {
			return choice, 0
		}
	}
	for _, choice := range choices {
		talking := slices.DeleteFunc(all.holders(choice), func(s Seat) bool { return s.Session == "" })
		if len(talking) == 0 {
			return choice, 0
		}
		if takenBy == 0 {
			takenBy = talking[0].Process.ID
		}
	}
	return choices[0], takenBy
}

func (all seats) holders(identity Identity) []Seat {
	var found []Seat
	for _, s := range all {
		if identity.Member != "" && s.Member == identity.Member && !s.IsGuest() && s.isLive() {
			found = append(found, s)
		}
	}
	return found
}
