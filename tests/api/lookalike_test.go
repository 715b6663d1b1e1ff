package api

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestNameThatLooksLikeAnotherIsRefused(t *testing.T) {
	const reserved, taken, allowed = "invalid_argument", "already_exists", ""
	// They are added in this order, to a team of a lead, ada and bob.
	names := []struct{ name, code, why string }{
		{"user\ufe0f", reserved, "a variation selector"},
		{"us\u200ber", reserved, "a space of no width"},
		{"\u2060@user \u00ad", reserved, "invisible characters that hide what is trimmed"},
		{"user\u3164", reserved, "a Hangul filler"},
		{"user\u2800", reserved, "a blank Braille cell"},
		{"user\U000e0041", reserved, "a tag character"},
		{"\u202eresu", reserved, "shown backwards"},
		{"us\u0435r", reserved, "a Cyrillic e"},
		{"U\u0405\u0395R", reserved, "Cyrillic and Greek capitals"},
		{"u\ua731er", reserved, "a small capital"},
		{"\uff55\uff53\uff45\uff52", reserved, "wide letters"},
		{"s\u0443stem", reserved, "a Cyrillic y"},
		{"n\u03bfbody", reserved, "a Greek o"},
		{"le\u0430d", reserved, "the lead's other name"},
		{"\u2217", reserved, "another asterisk"},
		{"\u200b\u200d", reserved, "nothing to see"},

		{"ada\u200d", taken, "a joiner"},
		{"\u0430d\u0430", taken, "a Cyrillic a"},
		{"\u0412\u041e\u0412", taken, "BOB in Cyrillic"},
		{"\uff42ob", taken, "a wide letter"},
		{"\u0441\u043e\u0440\u0430", allowed, "a Cyrillic word"},
		{"copa", taken, "that word in Latin letters"},

		{"\u0432\u043e\u0432", allowed, "only its capitals look like BOB"},
		{"adá", allowed, "an accent shows"},
		{"worker1", allowed, ""},
		{"workerl", allowed, "one alphabet"},
		{"workerI", allowed, "one alphabet"},
		{"corn", allowed, ""},
		{"com", allowed, "one alphabet"},
		{"土", allowed, ""},
		{"士", allowed, "one script"},
		{"👩\u200d💻", allowed, "an emoji needs its joiner"},
		{"علی\u200cرضا", allowed, "Persian needs its non-joiner"},
	}
	onCrew(t, func(t *testing.T, c crew) {
		for _, n := range names {
			response := c.lead.Go("team_add_member", args{"name": n.name}).Response()
			assert.Equal(t, n.code, response.Code(), "%+q (%s): %s", n.name, n.why, response.Body)
		}
		creator := c.user.onTeam("")
		creator.Fail(reserved, "team_create", args{"name": testbed.UniqueName(), "lead": "user\ufe0f"})
		twins := []args{{"name": "ada"}, {"name": "\u0430da"}}
		says(t, creator.Fail(taken, "team_create", args{"name": testbed.UniqueName(), "members": twins}), `\u0430da`, "ada")
	})
}

func TestStoredLookAlikeNameKeepsWorking(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		const twin = "ada\ufe0f"
		c := newCrew(t, s, nil)
		out, err := s.SQL(t, "UPDATE members SET name = '"+twin+"', name_key = '"+twin+"' WHERE name = 'bob'")
		assert.NoError(t, err, out)

		c.lead.followup(twin, "hello")
		has(t, c.bob.Call("briefing", nil), args{"member": twin, "messages.0.body": "hello"})
		has(t, c.ada.Call("briefing", nil), args{"member": "ada", "messages": nil})
		c.add(args{"name": "cy"})
	})
}
