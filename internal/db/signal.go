package db

// OnSignal calls fn when any server signals name, until stop is called. A signal
// is not stored and may be lost. Of two who wait for one name, the later gets it.
func (d *DB) OnSignal(name string, fn func()) (stop func()) {
	d.signals.Store(name, &fn)
	return func() { d.signals.CompareAndDelete(name, &fn) }
}

// Signal reaches whoever waits for name, which is a short word, on this server or another.
func (d *DB) Signal(name string) {
	if !d.hearSignal(name) && d.shared {
		_ = d.engine.jot([]*statement{{`SELECT pg_notify($1, $2)`, []any{channel, noteSignal + " " + name}}})
	}
}

func (d *DB) hearSignal(name string) bool {
	fn, found := d.signals.Load(name)
	if found {
		(*fn.(*func()))()
	}
	return found
}
