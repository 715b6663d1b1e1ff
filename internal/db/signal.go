package db

import "context"

// OnSignal calls fn when any server signals name, until stop is called. A signal
// is not stored and may be lost. Of two who wait for one name, the later gets it.
func (d *DB) OnSignal(name string, fn func()) (stop func()) {
	d.signals.Store(name, &fn)
	return func() { d.signals.CompareAndDelete(name, &fn) }
}

// Signal reaches whoever waits for name, which is a short word, on this server or another.
func (d *DB) Signal(name string) {
	heard := d.deliverSignal(name)
	if heard || !d.shared {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), briefPatience)
	defer cancel()
	_ = d.engine.writeUnsynced(ctx, []Statement{notification(noteSignal + " " + name)}) // A signal may be lost.
}

func (d *DB) deliverSignal(name string) (heard bool) {
	waiting, found := d.signals.Load(name)
	if !found {
		return false
	}
	fn := *waiting.(*func())
	fn()
	return true
}
