version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: ['(*github.com/teamboard/teamboard/internal/fault.Error).With'] # it returns its receiver
    misspell:
      ignore-rules: [cancelled, cancelling, labelled, behaviour, colour, licence, verison]
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt, goimports]
run:
  build-tags: [agents]
  allow-parallel-runners: true
