package web

import (
	"sync"
	"time"
)

const (
	// All live pages together are rendered for one part in renderShare of the time.
	renderShare = 12
	// paceCredit lets a team that was quiet show a burst of changes at once.
	paceCredit = time.Second
	// longestRest keeps slow renderings, as in a database outage, from holding up the pages for long.
	longestRest = 2 * time.Second
)

// pace keeps open pages from slowing the agents, however many there are and however busy the team.
type pace struct {
	mu   sync.Mutex
	free time.Time // when the renderings so far are paid for
}

// delay returns how long a rendering must wait.
func (p *pace) delay(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(0, p.free.Sub(now))
}

// charge records a rendering that has just ended.
func (p *pace) charge(now time.Time, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if earliest := now.Add(-paceCredit); p.free.Before(earliest) {
		p.free = earliest
	}
	p.free = p.free.Add(took * renderShare)
	if latest := now.Add(longestRest); p.free.After(latest) {
		p.free = latest
	}
}
