package web

import (
	"fmt"
)

// pager leads from one page of a list to its neighbours. The zero value is for a list that fits on one.
type pager struct {
	Place      string
	Back, Next link
}

type link struct {
	Label, URL string
}

// firstOf returns up to limit items, and whether there were more.
func firstOf[T any](items []T, limit int) ([]T, bool) {
	return items[:min(len(items), limit)], len(items) > limit
}

// pageOf returns the page of items that the URL asks for.
func pageOf[T any](v *visit, items []T, size int) ([]T, pager) {
	skip := min(v.skip(), len(items))
	shown, _ := firstOf(items[skip:], size)
	return shown, v.pagerByCount(skip, size, len(items))
}

// skip is how many items come before this page.
func (v *visit) skip() int {
	const most = 1 << 30
	return int(min(v.number("skip"), most))
}

func (v *visit) pagerByCount(skip, size, total int) pager {
	var p pager
	if skip > 0 {
		p.Back = link{Label: "Previous", URL: v.With("skip", max(0, min(skip, total)-size))}
	}
	if skip+size < total {
		p.Next = link{Label: "Next", URL: v.With("skip", skip+size)}
	}
	if skip < total && p != (pager{}) {
		p.Place = fmt.Sprintf("%d to %d of %d", skip+1, min(skip+size, total), total)
	}
	return p
}

// pagerByAge is for a list that has the newest first. Its next page starts below next, unless that is 0.
func (v *visit) pagerByAge(things string, next int64) pager {
	var p pager
	if v.number("before") > 0 {
		p.Back = link{Label: "Latest " + things, URL: v.With("before", "")}
	}
	if next > 0 {
		p.Next = link{Label: "Older " + things, URL: v.With("before", next)}
	}
	return p
}
