package cli

import (
	"encoding/json"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
)

// rawObject is a JSON object whose fields are still as the server wrote them.
type rawObject = map[string]json.RawMessage

// list is call for a tool that pages the list in field: it reports all pages as one.
func (p *person) list(tool, field string, args toolArgs, result wire.Result) error {
	answer, err := p.allPages(tool, field, args)
	if err != nil {
		return err
	}
	return p.report(answer, result)
}

// allPages returns the first page, with the items and the steers of all pages. Its other fields stay the first
// page's, so that a watch from its cursor sees what changed while the rest was read.
func (p *person) allPages(tool, field string, args toolArgs) (json.RawMessage, error) {
	args["limit"] = wire.MaxLimit
	var first rawObject
	items := []json.RawMessage{}
	var steers []json.RawMessage
	for {
		var page rawObject
		if err := p.Call(p.ctx, tool, args, &page); err != nil {
			return nil, err
		}
		if first == nil {
			first = page
		}
		items = append(items, elements(page[field])...)
		// A steer comes with every page, but a notice only with one.
		for _, steer := range elements(page["steers"]) {
			isSame := func(other json.RawMessage) bool { return slices.Equal(other, steer) }
			if !slices.ContainsFunc(steers, isSame) {
				steers = append(steers, steer)
			}
		}
		var next string
		_ = json.Unmarshal(page["next_page"], &next) // the last page has none
		if next == "" {
			break
		}
		args["page"] = next
	}

	whole := toolArgs{}
	for name, value := range first {
		whole[name] = value
	}
	delete(whole, "next_page")
	whole[field] = items
	if len(steers) > 0 {
		whole["steers"] = steers
	}
	return json.Marshal(whole)
}

// elements splits a JSON list, which may be absent.
func elements(list json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(list, &items)
	return items
}
