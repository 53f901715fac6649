#!/bin/sh
# exports.sh SHARED STATIC: fails unless the public headers, the version script and both libraries
# name the same functions. Data, or a symbol without a version, counts as a difference.
set -eu
nm=${NM:-nm}
map=lib/package/e2c.map

# Plug-ins define e2c_plugin_create; the library only declares it.
declared=$(sed -n 's/^E2C_API[^(]*[ *]\(e2c_[a-z0-9_]*\)(.*/\1/p' include/e2c/*.h |
    grep -vx e2c_plugin_create)
listed=$(sed -n 's/^ *\(e2c_[a-z0-9_]*\);$/\1/p' "$map")
exported=$("$nm" -D --defined-only "$1" | sed '/ A E2C_/d; s/.* T \(.*\)@@E2C_.*/\1/')
archived=$("$nm" -g --defined-only "$2" | sed '/^$/d; /:$/d; s/.* T //')

status=0
compare() {
    lacking=$(echo "$declared" | grep -vxF "$2" || true)
    extra=$(echo "$2" | grep -vxF "$declared" || true)
    [ -z "$lacking" ] || printf '%s lacks what the headers declare:\n%s\n' "$1" "$lacking" >&2
    [ -z "$extra" ] || printf '%s has what no header declares:\n%s\n' "$1" "$extra" >&2
    [ -z "$lacking$extra" ] || status=1
}

compare "$map" "$listed"
compare "$1" "$exported"
compare "$2" "$archived"
exit $status
