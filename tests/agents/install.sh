#!/usr/bin/env bash
# Installs the agent CLIs and the MCP conformance suite, at the versions in versions.txt.
#
#   tests/agents/install.sh [claude,codex,…]      all of them by default
#
# Each goes in a folder of its own under $AGENTS_CACHE, and stays there for the next run.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cache=${AGENTS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/teamboard-agents}
wanted=${1:-$(cut -d' ' -f1 "$here/versions.txt" | paste -sd,)}
mkdir -p "$cache/bin"

# qwen-code needs Node 22.
if [ ! -x "$cache/bin/node" ]; then
  if node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; then
    ln -sf "$(node -p process.execPath)" "$cache/bin/node"
  elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$cache/node" --channel conda-forge nodejs=22
    ln -sf "$cache/node/bin/node" "$cache/bin/node"
  else
    echo "These tests need Node 22 or later on PATH, or micromamba to install it." >&2
    exit 1
  fi
fi
PATH=$cache/bin:$PATH:$cache/node/bin

for name in ${wanted//,/ }; do
  read -r _ package version < <(grep "^$name " "$here/versions.txt") || {
    echo "$name is not in $here/versions.txt" >&2
    exit 1
  }
  dir=$cache/$name-$version
  if [ ! -e "$dir/installed" ]; then
    echo "installing $package@$version"
    mkdir -p "$dir/home"
    npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund --loglevel error "$package@$version"
    # A postinstall script may start its CLI, so it runs as the tests do: with no network and no settings.
    unshare --map-root-user --net env -i PATH="$PATH" HOME="$dir/home" \
      npm run --prefix "$dir/node_modules/$package" --if-present --silent postinstall
    touch "$dir/installed"
  fi
  ln -sf "$dir/node_modules/.bin/$name" "$cache/bin/$name"
done
