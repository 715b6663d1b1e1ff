package harness

import (
	"fmt"
	"slices"
	"strings"
)

// lookup is nil where the path leads nowhere.
func lookup(settings table, path ...string) any {
	var value any = settings
	for _, key := range path {
		parent, _ := value.(table)
		value = parent[key]
	}
	return value
}

// makeTable returns the table at path, and makes any that are missing on the way.
func makeTable(settings table, path ...string) (table, error) {
	for i, key := range path {
		if settings[key] == nil {
			settings[key] = table{}
		}
		next, ok := settings[key].(table)
		if !ok {
			return nil, fmt.Errorf("%q is not an object", strings.Join(path[:i+1], "."))
		}
		settings = next
	}
	return settings, nil
}

// removeKey also removes the tables that this leaves empty.
func removeKey(settings table, path ...string) {
	parentPath, key := path[:len(path)-1], path[len(path)-1]
	parent, _ := lookup(settings, parentPath...).(table)
	if _, ok := parent[key]; !ok {
		return
	}
	delete(parent, key)
	if len(parent) == 0 && len(parentPath) > 0 {
		removeKey(settings, parentPath...)
	}
}

// editList changes the list at path. A list that this empties is removed.
func editList(settings table, path []string, change func([]any) []any) error {
	value := lookup(settings, path...)
	list, ok := value.([]any)
	if !ok && value != nil {
		return fmt.Errorf("%q is not a list", strings.Join(path, "."))
	}
	changed := change(slices.Clone(list))
	if len(changed) == 0 {
		if len(list) > 0 {
			removeKey(settings, path...)
		}
		return nil
	}
	parent, err := makeTable(settings, path[:len(path)-1]...)
	if err != nil {
		return err
	}
	parent[path[len(path)-1]] = changed
	return nil
}

func include(settings table, path []string, element string) error {
	return editList(settings, path, func(list []any) []any {
		if slices.Contains(list, any(element)) {
			return list
		}
		return append(list, element)
	})
}

func exclude(settings table, path []string, element string) {
	_ = editList(settings, path, func(list []any) []any { // what is no list does not hold the element
		return slices.DeleteFunc(list, func(e any) bool { return e == element })
	})
}

// stringsOf is nil unless value is a list of strings.
func stringsOf(value any) []string {
	list, _ := value.([]any)
	var all []string
	for _, element := range list {
		text, ok := element.(string)
		if !ok {
			return nil
		}
		all = append(all, text)
	}
	return all
}

func listOf(all []string) []any {
	list := make([]any, len(all))
	for i, text := range all {
		list[i] = text
	}
	return list
}
