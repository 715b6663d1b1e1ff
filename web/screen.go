package web

import (
	"bytes"
	"encoding/json"
	"sync"
	"time"
)

// shortestFrame is how soon one rendering of a page may follow another.
const shortestFrame = 50 * time.Millisecond

// screenKey is equal for the streams that show the same page to the same token.
type screenKey struct {
	token, team int64
	url         string
}

// screen lets the streams of one page share each rendering of it.
type screen struct {
	streams int // under the dashboard's lock

	mu    sync.Mutex
	began time.Time
	frame []byte
}

func (d *Dashboard) joinScreen(key screenKey) (s *screen, leave func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s = d.screens[key]
	if s == nil {
		s = &screen{}
		d.screens[key] = s
	}
	s.streams++
	return s, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		s.streams--
		if s.streams == 0 {
			delete(d.screens, key)
		}
	}
}

// current returns a rendering that began after the call did, as JSON.
func (s *screen) current(p *page, v visit) ([]byte, error) {
	asked := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began.After(asked) {
		return s.frame, nil
	}
	select {
	case <-time.After(max(time.Until(s.began.Add(shortestFrame)), v.pace.delay(time.Now()))):
	case <-v.request.Context().Done():
		return nil, v.request.Context().Err()
	}
	began := time.Now()
	frame, err := render(p, &v)
	v.pace.charge(time.Now(), time.Since(began))
	if err == nil {
		s.began = began
		s.frame = frame
	}
	return frame, err
}

func render(p *page, v *visit) ([]byte, error) {
	v.streaming = true
	err := p.fill(v)
	if err != nil {
		return nil, err
	}
	html, err := p.execute("app", v)
	if err != nil {
		return nil, err
	}
	var frame bytes.Buffer
	encoder := json.NewEncoder(&frame)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(string(html))
	return bytes.TrimSpace(frame.Bytes()), err
}
