.PHONY: build run test lint

build:
	go build -o bin/teamboard ./cmd/teamboard

run: build
	bin/teamboard serve

test:
	go test -count=1 ./...

lint:
	golangci-lint run
	go vet ./...
