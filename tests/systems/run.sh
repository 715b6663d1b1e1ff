#!/usr/bin/env bash
# Runs the watch, steer, SQL-writer and backup tests against the binaries for other systems, which a release
# is built with: linux/arm64 under qemu-user, and windows/amd64 under Wine. The tests themselves run natively, on SQLite.
# The arguments are the systems, by default both. RUN replaces the pattern of tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/systems.sh

tools=$PWD/.tools
test_files=(tests/api/{watch,steers,sql}_test.go tests/operate/backup_test.go)
all_tests=$(sed -nE 's/^func (Test\w+).*/\1/p' "${test_files[@]}" | grep -v PgDump | paste -sd '|')

need() {
  command -v "$1" >/dev/null && return
  echo "$1 is not installed. $2" >&2
  exit 1
}

# wrap FILE COMMAND... writes a script that runs the command, so that the tests can start it like any program.
wrap() {
  printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$1"
  chmod +x "$1"
}

# The SQL writer is this machine's sqlite3, since qemu passes file locks and inotify through to the kernel.
prepare_qemu() {
  need qemu-aarch64 "On Debian: apt install qemu-user"
  build_for linux/arm64 dev "$1/teamboard.arm64"
  wrap "$1/teamboard" qemu-aarch64 -L /usr/aarch64-linux-gnu "$1/teamboard.arm64"
}

# The SQL writer is sqlite3.exe, so that both sides lock and share the file as Windows programs do.
prepare_wine() {
  need wine "On Debian: apt install --no-install-recommends wine wine64"
  local sqlite=$tools/sqlite-windows
  if [[ ! -f $sqlite/Library/bin/sqlite3.exe ]]; then
    need micromamba "It fetches sqlite3.exe. Or put that in $sqlite/Library/bin yourself."
    micromamba create -q -y -p "$sqlite" --platform win-64 -c conda-forge --no-deps sqlite libsqlite
  fi
  build_for windows/amd64 dev "$1/teamboard.exe"

  # Wine gets a folder of its own, and is told to download neither Mono nor Gecko.
  local wine=(env -u DISPLAY "WINEPREFIX=$tools/wine" WINEDEBUG=-all LC_ALL=C.UTF-8
    "WINEDLLOVERRIDES=mscoree=;mshtml=;winemenubuilder.exe=")
  [[ -d $tools/wine ]] || "${wine[@]}" wine wineboot --init
  local random=$tools/wine/drive_c/windows/system32/bcryptprimitives.dll
  [[ -f $random ]] || "$(compiler_for windows/amd64)" -shared -o "$random" tests/systems/testdata/processprng.c

  # Wine's services would inherit the output of the test that starts them, which would then wait for them to end.
  "${wine[@]}" wineserver --persistent=60 >/dev/null 2>&1 || true # one may be running already
  "${wine[@]}" wine cmd /c exit >/dev/null 2>&1
  wrap "$1/teamboard" "${wine[@]}" wine "$1/teamboard.exe"
  wrap "$1/sqlite3" "${wine[@]}" wine "$sqlite/Library/bin/sqlite3.exe"
}

test_on() {
  local folder=$PWD/bin/${1/\//-}
  mkdir -p "$folder"
  case $1 in
  linux/arm64 | windows/amd64) need "$(compiler_for "$1")" "On Debian: apt install $(packages_for "$1")" ;;
  *) echo "There are no tests for $1. Name some of: ${other_systems[*]}" >&2 && exit 1 ;;
  esac
  if [[ $1 == windows/* ]]; then prepare_wine "$folder"; else prepare_qemu "$folder"; fi

  "$folder/teamboard" version
  PATH=$folder:$PATH TEAMBOARD_TEST_BINARY=$folder/teamboard TEAMBOARD_TEST_OS=${1%/*} \
    go test -count=1 -p=1 -parallel=8 -timeout=30m -v -run "${RUN:-^($all_tests)\$}" \
    -skip '^Test/postgres|^Test/./postgres' ./tests/api ./tests/operate
}

(($#)) || set -- "${other_systems[@]}"
for system; do
  test_on "$system"
done
