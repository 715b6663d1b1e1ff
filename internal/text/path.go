package text

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

// ReservationRow shows one of the caller's own reservations.
var ReservationRow = paging.Row[wire.Reservation]{
	JSONSize: func(r wire.Reservation) int { return 120 + len(r.Path) + len(r.Note) },
	Text: func(r wire.Reservation) string {
		return fmt.Sprintf("- %s until %s\n", prose.Name(r.Path), r.Until())
	},
}

// PathsReserved writes the result of reserve_paths.
func PathsReserved(p *Page, _ wire.ReservePathsArgs, r *wire.PathsReserved) {
	if len(r.Paths) == 0 {
		p.line("Nothing was reserved.")
		return
	}
	p.line("Reserved until %s: %s. Call release_paths when you are done.", r.ExpiresAt, prose.List(prose.Names(r.Paths), 8))
}

// PathsReleased writes the result of release_paths.
func PathsReleased(p *Page, _ wire.ReleasePathsArgs, r *wire.PathsReleased) {
	p.line("Released %s.", prose.Count(len(r.Paths), "path"))
}
