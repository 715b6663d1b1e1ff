package api

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// awkwardKey returns a key of the greatest length, which a text can only show at twice that.
func awkwardKey(start string) string { return start + strings.Repeat(`"`, 512-len(start)) }

func TestACrowdedTextDropsNoItemOfAPage(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		const keys = 4
		for i := range keys {
			c.lead.write(awkwardKey(fmt.Sprint("item", i)), strings.Repeat("𝔁", 100))
		}
		c.lead.steer("ada", strings.Repeat("a long steer\n", 500))
		nextPage := regexp.MustCompile(`page: "(.*)"`)
		warned := args{"prefix": "item", strings.Repeat("𝔂", 60): 1, strings.Repeat("𝔃", 60): 1}
		read := awkwardKey("read")
		page := ""
		for i := range keys {
			c.lead.write(read, "short")
			c.ada.read(read)
			c.lead.write(read, strings.Repeat("a new line\n", 200))
			text := c.ada.Text("list_blackboard", with(warned, args{"page": page, "limit": 1}))
			require.LessOrEqual(t, len(text), 10_000)
			require.Contains(t, text, "CHANGED since you read it")
			require.Contains(t, text, fmt.Sprint(`- "item`, i))
			require.NotContains(t, text, "cut to fit")
			if found := nextPage.FindStringSubmatch(text); found != nil {
				page = found[1]
			}
		}
	})
}

func TestAnInputThatCountsAsReadIsInTheText(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		wide := strings.Repeat("𝔁", 120)
		inputs := []string{"spec", "large " + wide, "absent " + wide}
		c.lead.write(inputs[1], strings.Repeat("x", 20*kib))
		shown := 0
		for size := 5000; size < 9000; size += 250 {
			c.lead.write("spec", strings.Repeat("x", size)+"\nthe end")
			done := c.lead.newTask(wide+wide, nil)
			next := c.lead.newTask("next", args{"inputs": inputs})
			text := c.ada.Text("task_update", endAndClaim(done, nil))
			require.LessOrEqual(t, len(text), 10_000)
			require.NotContains(t, text, "cut to fit", "an input of %d bytes", size)
			if strings.Contains(text, "> the end\n") {
				shown++
			}
			c.lead.move(next, "cancelled")
			c.ada.Call("task_list", nil)
		}
		require.Positive(t, shown)
	})
}

func TestAPartOfAValueDoesNotHideAChangeToTheRest(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		start := strings.Repeat("a line\n", 300)
		c.lead.write("log", start+"use tabs")
		c.ada.Call("read_blackboard", args{"key": "log", "limit": 1000})
		c.lead.write("log", start+"use commas")
		require.Contains(t, c.ada.Text("read_blackboard", args{"key": "log"}), "> +use commas")
		has(t, c.ada.Call("task_list", nil), args{"changed_keys": nil})
		has(t, c.lead.read("log"), args{"readers.0.version": 2})
	})
}
