// Package paging cuts a list to what one result may hold, and makes the token with which a caller gets the rest.
package paging

import "iter"

// JSONBytes is about how much a JSON result holds.
const JSONBytes = 1 << 20

// Room is how many more bytes a result's lists may take.
type Room struct {
	text  bool
	left  int
	whole *Room // of which this is a share
}

// ForJSON returns the room of a JSON result.
func ForJSON() *Room { return &Room{left: JSONBytes} }

// ForText returns the room of a text.
func ForText(bytes int) *Room { return &Room{text: true, left: bytes} }

// IsText reports whether the result is a text.
func (r *Room) IsText() bool { return r.text }

// Left returns the bytes that are left, which can be less than none.
func (r *Room) Left() int { return r.left }

// Take uses up some bytes.
func (r *Room) Take(bytes int) {
	r.left -= bytes
	if r.whole != nil {
		r.whole.Take(bytes)
	}
}

// Share returns one of so many equal parts of what is left, so that one list leaves some for the next.
// What is taken from the share is taken from r too.
func (r *Room) Share(parts int) *Room { return r.AtMost(r.left / parts) }

// AtMost is Share for a number of bytes.
func (r *Room) AtMost(bytes int) *Room {
	return &Room{text: r.text, left: min(bytes, r.left), whole: r}
}

// Row is how a list shows one kind of item.
type Row[T any] struct {
	// JSONSize is about how many bytes the item takes in JSON.
	JSONSize func(T) int
	// Text returns the item's lines for a model.
	Text func(T) string
}

// Size returns how much of a room the item takes.
func (row Row[T]) Size(room *Room, item T) int {
	if room.text {
		return len(row.Text(item))
	}
	return row.JSONSize(item)
}

// List is as many items as fit a result.
type List[T any] struct {
	Items []T // never nil, so that its JSON is a list
	More  bool
}

// Fit takes items until there are limit of them or the room is used up, but at least one.
// To learn whether there are more, all must go on past limit.
func Fit[T any](room *Room, all iter.Seq[T], limit int, size func(*Room, T) int) List[T] {
	list := List[T]{Items: []T{}}
	for item := range all {
		bytes := size(room, item)
		if len(list.Items) == limit || bytes > room.left && len(list.Items) > 0 {
			list.More = true
			break
		}
		room.Take(bytes)
		list.Items = append(list.Items, item)
	}
	return list
}

// NextPage returns the token that goes on after the last item, or "" if there is no more.
func (l List[T]) NextPage(tokens Tokens, position func(T) any) string {
	if !l.More {
		return ""
	}
	return tokens.Make(position(l.Items[len(l.Items)-1]))
}
