#!/usr/bin/env bash
# What `approvals` and `stand-ins` share: throw-away users, who have no Rust and no network.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
version=$(sed -n '/^\[workspace.package\]/,/^$/s/^version = "\(.*\)"/\1/p' "$checkout/Cargo.toml")
# shellcheck disable=SC2034 # The scripts that read this one use it.
target=$(uname -m)-unknown-linux-musl
npm_name=wristpass-$(node -p 'process.platform + "-" + process.arch')

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

[ "$(grep -c : /proc/self/net/dev)" = 1 ] || fail "run this through scripts/isolated"

work=$(mktemp -d)
groups=()
trap 'stop_all; rm -rf "$work"' EXIT
cd "$work" || exit

# A user's PATH has these programs and no others.
mkdir system managers
for tool in sh cat chmod cp curl gzip mkdir mktemp mv rm sed sha256sum sleep tar uname; do
    ln -s "$(command -v "$tool")" system
done
for tool in npm npx uv uvx; do
    ln -s "$(command -v "$tool")" managers
done
# These two may be a version manager's shims, which need the real home.
ln -s "$(node -p process.execPath)" managers/node
ln -s "$(python3 -c 'import os, sys; print(os.path.realpath(sys.executable))')" managers/python3

# new_user NAME   makes a home, with a space in its path, and the user that `user` runs as.
new_user() {
    home="$work/home of $1"
    mkdir "$home"
    path=$home/.local/bin:$home/npm/bin:$work/managers:$work/system
}

# user [NAME=VALUE]... COMMAND...
user() {
    env -i PATH="$path" HOME="$home" CLAUDE_CONFIG_DIR="$home/.claude" CODEX_HOME="$home/.codex" \
        WRISTPASS_HOME="$home/wristpass" WRISTPASS_MANAGED_SETTINGS="$home/managed.json" \
        WRISTPASS_TAILSCALE='' npm_config_prefix="$home/npm" npm_config_update_notifier=false "$@"
}

# start COMMAND...   runs it in the background, in a process group that `stop_all` ends.
start() {
    set -m
    "$@" <&0 &
    set +m
    groups+=("$!")
}

stop_all() {
    for group in "${groups[@]}"; do
        kill -KILL -- "-$group" 2>/dev/null || true
        wait "$group" 2>/dev/null || true
    done
    groups=()
}

# eventually COMMAND...   waits up to 30 seconds for it to succeed.
eventually() {
    for _ in $(seq 600); do
        ! "$@" || return 0
        sleep 0.05
    done
    return 1
}

# says TEXT COMMAND...   expects it to succeed, and to print the text.
says() {
    "${@:2}" >output 2>&1 || fail "${*:2} failed: $(cat output)"
    grep -qF -- "$1" output || fail "${*:2} did not say '$1', but: $(cat output)"
}

# refuses TEXT COMMAND...   expects it to fail, and to print the text.
refuses() {
    ! "${@:2}" >output 2>&1 || fail "${*:2} succeeded: $(cat output)"
    grep -qF -- "$1" output || fail "${*:2} did not say '$1', but: $(cat output)"
}

# use_release FOLDER   names the two npm packages that this machine needs.
# shellcheck disable=SC2034
use_release() {
    release=$1
    launcher=$release/wristpass-$version.tgz
    npm_program=$release/$npm_name-$version.tgz
}
