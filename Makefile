.PHONY: docs fixture build run demo test race test-agents soak fuzz lint test-other-systems vet-other-systems bench bench-agents dist surface

MODULES = $(dir $(wildcard go.mod */go.mod))
SCRIPTS = .ci/run $(shell git ls-files '*.sh')

build:
	go build -o bin/teamboard ./cmd/teamboard

run: build
	bin/teamboard serve

demo: build
	bin/teamboard demo

# The tests mostly wait for servers, so more of them run at once than there are cores.
test: build
	@: > bin/skips
	@TEAMBOARD_TEST_BINARY="$(CURDIR)/bin/teamboard" TEAMBOARD_TEST_SKIPS="$(CURDIR)/bin/skips" \
		go test -count=1 -parallel=8 ./...; status=$$?; sort bin/skips; exit $$status

# The race detector: on the unit tests, and on a server under the API and robustness suites.
# QUICK=1 runs the API suite on SQLite only.
race:
	GOGC=400 go build -race -o bin/teamboard-race ./cmd/teamboard
	export TEAMBOARD_TEST_BINARY="$(CURDIR)/bin/teamboard-race" GORACE=atexit_sleep_ms=0; \
		go test -race -count=1 $$(go list ./... | grep -v /tests/) && \
		go test -count=1 -parallel=8 $(if $(QUICK),-skip /postgres) ./tests/api && \
		go test -count=1 ./tests/robustness

# The robustness test at length. FAULTS=10000 makes it longer, and SEED=2 chooses other faults.
soak: build
	TEAMBOARD_TEST_BINARY="$(CURDIR)/bin/teamboard" \
		go test -count=1 -timeout=0 -v -run UnderFaults ./tests/robustness \
		-faults=$(or $(FAULTS),1000) -seed=$(or $(SEED),1)

# Each fuzz target in turn, for FUZZTIME. `make test` runs only their seeds.
fuzz:
	git grep -o '^func Fuzz\w*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$target$$" -fuzztime $(or $(FUZZTIME),15s) || exit; done

# Real agent CLIs from npm, against a scripted model. AGENTS=claude,codex,conformance runs only those,
# and LIVE=qwen adds one to the tests of a live session.
test-agents: build
	tests/agents/install.sh $(AGENTS)
	$(if $(LIVE),tests/agents/install.sh $(LIVE))
	AGENTS="$(AGENTS)" LIVE="$(LIVE)" TEAMBOARD_TEST_BINARY="$(CURDIR)/bin/teamboard" \
		go test -tags agents -count=1 -parallel=64 -timeout=20m -v ./tests/agents

# From a steer to each real CLI's next model request. STEERS=20 sets how many.
bench-agents: build
	tests/agents/install.sh $(AGENTS)
	AGENTS="$(AGENTS)" TEAMBOARD_TEST_BINARY="$(CURDIR)/bin/teamboard" \
		go test -tags agents -count=1 -timeout=20m -v -run TestSteerTime ./tests/agents -steers=$(or $(STEERS),20)

lint:
	for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run) || exit; done
	shellcheck $(SCRIPTS)
	cd web && npm ci --ignore-scripts --no-audit --no-fund --loglevel error && npm run --silent lint

# The watch, steer, SQL-writer and backup tests on arm64 under qemu-user and on Windows under Wine.
# SYSTEMS=windows/amd64 runs only that one. Not in CI: compiling for each takes minutes.
test-other-systems:
	tests/systems/run.sh $(SYSTEMS)

# Not in CI either. With -trimpath it shares what dist has compiled.
vet-other-systems:
	for system in windows darwin; do \
		(export GOOS=$$system CGO_ENABLED=0; go vet -trimpath $$(go list -e ./... | grep -v "/cmd/teamboard$$")) || exit; done

# Rewrites the pages that are generated from the code.
docs:
	go test ./api -run TestToolReferenceIsCurrent -update
	go test ./tests/api -run TestAWholeJobReadsAsRecorded/sqlite -update

# Writes the current format's sample database for each engine. Never run it for a format that has been released.
fixture:
	go test ./tests/operate -run TestEveryFormatOpensWhole -update

# Adds the names that are new to the list of those that may never disappear.
surface:
	go test ./tests/ship -run TestNothingPromisedHasDisappeared -update

# The release archives and their checksums, in dist/. VERSION=v1.2.3 names them.
dist:
	packaging/dist.sh

# ARGS=-h lists the benchmarks and the flags.
bench:
	go build -C bench -o ../bin/bench/bench .
	cd bench && ../bin/bench/bench $(ARGS)
