# shellcheck shell=bash
# The systems that a release is built for, and how. Scripts source this from the top of the repository.

this_system=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
# shellcheck disable=SC2034
other_systems=(linux/arm64 windows/amd64)

# compiler_for SYSTEM prints its C compiler. CC_FOR_windows_amd64 and the like name another.
compiler_for() {
  local chosen=CC_FOR_${1/\//_} usual
  case $1 in
  "$this_system") usual=$(go env CC) ;;
  linux/arm64) usual=aarch64-linux-gnu-gcc ;;
  windows/amd64) usual=x86_64-w64-mingw32-gcc ;;
  esac
  echo "${!chosen:-$usual}"
}

# packages_for SYSTEM prints the Debian packages that it takes to build its archive.
packages_for() {
  case $1 in
  linux/arm64) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
  windows/amd64) echo gcc-mingw-w64-x86-64-win32 zip ;;
  esac
}

# go_for SYSTEM ARGUMENT... runs go with that system as its target.
go_for() {
  CC=$(compiler_for "$1") CGO_ENABLED=1 GOOS=${1%/*} GOARCH=${1#*/} go "${@:2}"
}

# build_for SYSTEM VERSION FILE builds the binary as it is released. BUILD_FLAGS go to go build.
build_for() {
  local flags
  read -ra flags <<<"${BUILD_FLAGS--trimpath}"
  go_for "$1" build ${flags[@]+"${flags[@]}"} -o "$3" \
    -ldflags "-s -w -X github.com/teamboard/teamboard/internal/version.version=$2" ./cmd/teamboard
}
