package work

// pageCase is the case of a dashboard page, which one of the largest teams has at that address.
func pageCase(name string, teamOf func(*noise) *noisyTeam, address string) worstCase {
	return worstCase{"page-" + name, readsAtOnce, func(n *noise) func() request {
		team := teamOf(n)
		return func() request { return request{caller: team.user, page: "/teams/" + team.name + address} }
	}}
}

// worstPages come after the tools, which have filled the teams with messages and activity.
var worstPages = []worstCase{
	pageCase("overview", (*noise).theCrowd, ""),
	pageCase("member", (*noise).theCrowd, "/members/"+workerName),
	pageCase("messages", (*noise).theCrowd, "/messages"),
	pageCase("timeline", (*noise).theCrowd, "/timeline"),
	pageCase("recap", (*noise).theCrowd, "/recap"),
	pageCase("settings", (*noise).theCrowd, "/settings"),
	pageCase("key", (*noise).theLibrary, "/blackboard?key=log1"),
	pageCase("tasks", (*noise).theProject, "/tasks"),
	pageCase("task", (*noise).theProject, "/tasks/t1"),
}
