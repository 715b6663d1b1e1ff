package db

import "sync"

// inUse keeps a value for each key for as long as anybody uses it.
type inUse[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*used[V]
}

type used[V any] struct {
	value V
	users int
}

// enter returns a key's value, which create makes for its first user. The caller must leave it again.
func (u *inUse[K, V]) enter(key K, create func() V) V {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.values == nil {
		u.values = map[K]*used[V]{}
	}
	if u.values[key] == nil {
		u.values[key] = &used[V]{value: create()}
	}
	u.values[key].users++
	return u.values[key].value
}

func (u *inUse[K, V]) leave(key K) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.values[key].users--
	if u.values[key].users == 0 {
		delete(u.values, key)
	}
}
