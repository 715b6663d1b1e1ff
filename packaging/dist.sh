#!/usr/bin/env bash
# Builds the release archive for this machine's system, and its checksum.
# VERSION names it (default: from git), DIST is where it goes, and BUILD_FLAGS go to go build.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
if [[ ! $version =~ ^[A-Za-z0-9._+-]+$ ]]; then
  echo "VERSION is part of a file name, so write it like v1.2.3" >&2
  exit 1
fi
dist=${DIST:-dist}
name=teamboard-$version-$(go env GOOS)-$(go env GOARCH)
read -ra flags <<<"${BUILD_FLAGS--trimpath}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage=$work/$name
umask 022

notice() {
  printf '\n\n======== %s ========\n\n' "$1"
  cat "${@:2}"
}

# notices gives the licence of everything that is linked or embedded.
notices() {
  echo "teamboard includes the software below, and SQLite, which is in the public domain."
  notice "Go" "$(go env GOROOT)/LICENSE"
  notice idiomorph web/static/idiomorph/LICENSE
  local module folder files
  shopt -s nullglob nocaseglob
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/teamboard | sort -u |
    while read -r module folder; do
      files=("$folder"/{licen[cs]e,copying,notice,patents}*)
      if ((${#files[@]} == 0)); then
        echo "$module has no licence file" >&2
        exit 1
      fi
      notice "$module" "${files[@]}"
    done
}

mkdir -p "$stage/completions" "$dist"
go build ${flags[@]+"${flags[@]}"} -o "$stage/teamboard" \
  -ldflags "-s -w -X github.com/teamboard/teamboard/internal/version.version=$version" ./cmd/teamboard
"$stage/teamboard" completion bash >"$stage/completions/teamboard.bash"
"$stage/teamboard" completion zsh >"$stage/completions/_teamboard"
"$stage/teamboard" completion fish >"$stage/completions/teamboard.fish"
notices >"$stage/THIRD_PARTY_NOTICES"
cp -R LICENSE README.md docs packaging/teamboard.service "$stage"

tar --owner=0 --group=0 --numeric-owner -czf "$dist/$name.tar.gz" -C "$work" "$name"
(cd "$dist" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$dist/$name.tar.gz"
