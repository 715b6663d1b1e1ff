package cli

import (
	"encoding/json"
	"maps"
)

// list is call for a tool that pages the list in field: it reports all pages as one.
func (p *person) list(tool, field string, args toolArgs, result any) error {
	answer, err := p.allPages(tool, field, args)
	if err != nil {
		return err
	}
	return p.report(answer, result)
}

func (p *person) allPages(tool, field string, args toolArgs) (json.RawMessage, error) {
	args["limit"] = 1000
	// The other fields are the first page's: a watch from its cursor sees what changed during the rest.
	whole := map[string]json.RawMessage{}
	items := []json.RawMessage{}
	for {
		var page map[string]json.RawMessage
		if err := p.Call(p.ctx, tool, args, &page); err != nil {
			return nil, err
		}
		more, err := joinLists(page[field])
		if err != nil {
			return nil, err
		}
		items = append(items, more...)
		steers, err := joinLists(whole["steers"], page["steers"])
		if err != nil {
			return nil, err
		}
		next := string(page["next_page"])
		args["page"] = page["next_page"]
		maps.Copy(page, whole)
		whole = page
		if len(steers) > 0 { // a notice comes once, with whichever page is next
			whole["steers"], _ = json.Marshal(steers)
		}
		if next == "" || next == "null" || next == `""` {
			delete(whole, "next_page")
			whole[field], _ = json.Marshal(items)
			return json.Marshal(whole)
		}
	}
}

// joinLists concatenates JSON lists, without an item that an earlier list had.
func joinLists(lists ...json.RawMessage) ([]json.RawMessage, error) {
	var joined []json.RawMessage
	seen := map[string]bool{}
	for _, list := range lists {
		var items []json.RawMessage
		if len(list) > 0 {
			if err := json.Unmarshal(list, &items); err != nil {
				return nil, err
			}
		}
		for _, item := range items {
			if !seen[string(item)] {
				joined = append(joined, item)
			}
		}
		for _, item := range items {
			seen[string(item)] = true
		}
	}
	return joined, nil
}
