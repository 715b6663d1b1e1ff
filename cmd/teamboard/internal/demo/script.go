package demo

import (
	"fmt"
	"time"

	"github.com/teamboard/teamboard/api/wire"
)

const (
	teamName  = "passkeys"
	usualBeat = 2400 * time.Millisecond
)

func newTeam() wire.TeamCreateArgs {
	return wire.TeamCreateArgs{
		Name:           teamName,
		Prompt:         "Ship passkey sign-in for the storefront",
		SettingsChange: wire.SettingsChange{StallAfter: new(20.0), MergeQueue: new(true), BudgetUSD: new(25.0)},
		Members: []wire.Profile{
			{Name: "ada", Instructions: "You own the server side.", Skills: []string{"go", "sql"}},
			{Name: "grace", Instructions: "You own the pages.", Skills: []string{"typescript", "accessibility"}},
			{Name: "alan", Instructions: "You review for security. Ask the user about policy.", Skills: []string{"webauthn"}},
			{Name: "ken", Instructions: "You own the tests and the release.", Skills: []string{"ci"}},
		},
	}
}

// job is a task, and how its owner goes about it.
type job struct {
	subject, owner string
	after          []int // places in jobs, from 1, which are the tasks' numbers too
	inputs         []string
	steps          []step
	outcome        string
	review         string
	// The evidence that the scripted runner reports. If firstCheck is set, the first check fails with that output.
	files            []string
	diff, firstCheck string
}

// step is a stretch of work, or a question, that may end in a write.
type step struct {
	note, question  string
	options         []string
	command         string // shown in its activity, and never run
	needsPermission bool
	key, value      string
}

func drafts() (tasks []wire.BatchEntry) {
	for _, j := range jobs {
		blockers := []string{}
		for _, number := range j.after {
			blockers = append(blockers, fmt.Sprint("#", number-1))
		}
		tasks = append(tasks, wire.BatchEntry{TaskCreateArgs: wire.TaskCreateArgs{
			Subject: j.subject, Owner: j.owner, BlockedBy: blockers, Inputs: j.inputs, ProgressTotal: len(j.steps),
			Review: j.review,
		}})
	}
	return tasks
}

var jobs = []job{
	{subject: "Design the API", owner: "ada", outcome: "The API is specified", steps: []step{
		{note: "Reading the session code", command: "rg -n Session auth/"},
		{note: "Drafting the endpoints", key: "spec/api.md", value: apiDraft},
	}},
	{subject: "Write the threat model", owner: "alan", outcome: "Three threats, each with an answer", steps: []step{
		{note: "Listing what an attacker could try"},
		{note: "Checking the recovery flow", command: "cat auth/recover.go"},
		{note: "Writing up the threats", key: "security/threats.md", value: threats},
	}},
	{subject: "Set up the browser tests", owner: "ken", inputs: []string{"brief.md"},
		outcome: "Tests run with a virtual authenticator", steps: []step{
			{note: "Needs a package", command: "npm install --save-dev @playwright/test", needsPermission: true},
			{note: "Adding a virtual authenticator", key: "ci/status", value: "setting up"},
			{note: "Running the old suite", command: "make test", key: "ci/status", value: "green: 212 passed"},
		}},
	{subject: "Build the endpoints", owner: "ada", after: []int{1}, outcome: "Register and sign in both work",
		review: wire.NameUser, firstCheck: failedCheck,
		files: []string{"auth/passkey.go", "web/routes.go"}, diff: endpointsDiff, steps: []step{
			{note: "Adding the credentials table", key: "spec/schema.json", value: schema},
			{note: "Implementing registration", command: "go build ./auth"},
			{note: "Implementing sign-in", command: "go test ./auth -run SignIn"},
			{note: "Checking the signature counter"},
			{note: "Updating the spec to match", key: "spec/api.md", value: apiFinal},
		}},
	{subject: "Sketch the sign-in page", owner: "grace", after: []int{1}, inputs: []string{"spec/api.md"},
		outcome: "The flow is on the board", steps: []step{
			{note: "Sketching the flow", key: "design/flow.md", value: flow},
		}},
	{subject: "Build the sign-in page", owner: "grace", after: []int{5}, outcome: "The page works from the keyboard too", steps: []step{
		{note: "Offering passkeys in autofill"},
		{note: "Handling a cancelled prompt", command: "npm run typecheck"},
		{note: "Writing the error messages", key: "design/copy.json", value: wording},
		{note: "Listing passkeys on the account page", command: "npm run build"},
		{note: "Adding a way to remove one", command: "npm test -- account"},
		{note: "Checking the contrast", command: "npm run test:contrast"},
		{note: "Testing with a screen reader", command: "npm run test:a11y"},
		{note: "Fixing the focus order", command: "npm run lint -- --fix"},
	}},
	{subject: "Set the fallback policy", owner: "alan", after: []int{2}, outcome: "The policy is decided", steps: []step{
		{note: "Weighing the fallbacks"},
		{note: "Needs a decision on passwords", key: "security/policy.md", value: "# Fallback policy\n\nThe user decided: %s\n",
			options:  []string{"Keep it", "Turn it off"},
			question: "Once a customer adds a passkey, should their password still work? Only turning it off stops phishing."},
		{note: "Applying the decision"},
	}},
	{subject: "Test it end to end", owner: "ken", after: []int{3, 4, 6, 7}, inputs: []string{"spec/api.md"},
		outcome: "All 231 tests pass", steps: []step{
			{note: "Writing the sign-in tests"},
			{note: "Chasing one failure", key: "ci/status", value: "red: 230 passed, 1 failed"},
			{note: "Running everything again", command: "make test", key: "ci/status", value: "green: 231 passed"},
		}},
	{subject: "Write the release notes", owner: "grace", after: []int{8}, outcome: "The notes are ready", steps: []step{
		{note: "Writing the notes", key: "release/notes.md", value: releaseNotes},
	}},
}

const brief = `# Passkey sign-in

Let customers sign in to the storefront with a passkey.

- Nobody is locked out during the change.
- It works from the keyboard and with a screen reader.
- **Questions of policy go to the user.**
`

const apiDraft = `# Passkey API

Each challenge works **once**, for five minutes.

| Route | Does |
|---|---|
| ` + "`POST /passkeys/challenge`" + ` | Returns a challenge |
| ` + "`POST /passkeys`" + ` | Registers a passkey |
| ` + "`POST /sessions`" + ` | Signs in with one |
`

const apiFinal = `# Passkey API

Each challenge works **once**, for two minutes.

| Route | Does |
|---|---|
| ` + "`POST /passkeys/challenge`" + ` | Returns a challenge |
| ` + "`POST /passkeys`" + ` | Registers a passkey |
| ` + "`POST /sessions`" + ` | Signs in with one |
| ` + "`DELETE /passkeys/{id}`" + ` | Removes one, but never the last |

## Errors

- A counter that goes backwards is refused, and the customer is told.
- An unknown passkey gets the same answer as a wrong one.
`

const threats = `# Threats

1. **Phishing.** A passkey is bound to our origin, but a password beside it is not.
2. **Replay.** Each challenge works once.
3. **Recovery.** A recovery mail must not remove a passkey.
`

const flow = `# Sign-in flow

1. The mail field offers passkeys in autofill.
2. Choosing one signs the customer in.
3. After a password sign-in, offer once to add a passkey.
`

const releaseNotes = `# Sign in with a passkey

Use your fingerprint, face or screen lock instead of a password. Add a passkey under **Account, Security**.
`

const (
	schema  = `{"table":"passkeys","columns":{"id":"bytea","customer_id":"bigint","public_key":"bytea","counter":"bigint"},"unique":["id"],"most_per_customer":10}`
	wording = `{"cancelled":"No problem. Try again, or choose another way.","unknown":"That passkey is not linked to an account here."}`
)
