#!/usr/bin/env bash
# Builds a release archive and its checksum for this machine's system, and for each other that it has a compiler for.
# VERSION names them (default: from git), and DIST is where they go.
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/systems.sh

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
if [[ ! $version =~ ^[A-Za-z0-9._+-]+$ ]]; then
  echo "VERSION is part of a file name, so write it like v1.2.3" >&2
  exit 1
fi
dist=${DIST:-dist}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022

notice() {
  printf '\n\n======== %s ========\n\n' "$1"
  cat "${@:2}"
}

# notices SYSTEM gives the licence of everything that is linked or embedded.
notices() (
  echo "teamboard includes the software below, and SQLite, which is in the public domain."
  notice "Go" "$(go env GOROOT)/LICENSE"
  notice idiomorph web/static/idiomorph/LICENSE
  local mingw=/usr/share/doc/mingw-w64-common/copyright
  if [[ $1 == windows/* && -f $mingw ]]; then
    notice "The mingw-w64 runtime" "$mingw"
  fi
  shopt -s nullglob nocaseglob
  local modules='{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}'
  go_for "$1" list -deps -f "$modules" ./cmd/teamboard | sort -u |
    while read -r module folder; do
      files=("$folder"/{licen[cs]e,copying,notice,patents}*)
      if ((${#files[@]} == 0)); then
        echo "$module has no licence file" >&2
        exit 1
      fi
      notice "$module" "${files[@]}"
    done
)

# write_completions takes a binary that runs here. They are the same for every system.
write_completions() {
  mkdir "$work/completions"
  "$1" completion bash >"$work/completions/teamboard.bash"
  "$1" completion zsh >"$work/completions/_teamboard"
  "$1" completion fish >"$work/completions/teamboard.fish"
  "$1" completion powershell >"$work/completions/teamboard.ps1"
}

archive() {
  local system=$1 name=teamboard-$version-${1/\//-} binary file
  local stage=$work/$name
  binary=$stage/teamboard$(go_for "$system" env GOEXE)
  mkdir "$stage"
  build_for "$system" "$version" "$binary"
  if [[ $system == "$this_system" ]]; then
    write_completions "$binary"
  fi
  notices "$system" >"$stage/THIRD_PARTY_NOTICES"
  cp -R LICENSE README.md docs "$work/completions" "$stage"

  if [[ $system == windows/* ]]; then
    file=$name.zip
    (cd "$work" && zip -qrX "$file" "$name")
  else
    file=$name.tar.gz
    cp packaging/teamboard.service "$stage"
    tar --owner=0 --group=0 --numeric-owner -czf "$work/$file" -C "$work" "$name"
  fi
  mv "$work/$file" "$dist"
  (cd "$dist" && sha256sum "$file" >"$file.sha256")
  echo "$dist/$file"
}

can_archive() {
  local compiler
  read -r compiler _ <<<"$(compiler_for "$1")"
  command -v "$compiler" >/dev/null && { [[ $1 != windows/* ]] || command -v zip >/dev/null; }
}

mkdir -p "$dist"
archive "$this_system"
for system in "${other_systems[@]}"; do
  if [[ $system == "$this_system" ]]; then
    continue
  elif can_archive "$system"; then
    archive "$system"
  else
    echo "Skipped $system. On Debian it needs: apt install $(packages_for "$system")" >&2
  fi
done
