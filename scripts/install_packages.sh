#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, after saying which.
set -euo pipefail

if ! command -v dpkg-query >/dev/null; then
    echo "This is no Debian or Ubuntu system. Going on, but it needs the equivalent of: $*" >&2
    exit 0
fi

missing=()
for package in "$@"; do
    state=$(dpkg-query --show --showformat '${db:Status-Status} ' "$package" 2>/dev/null || true)
    [[ " $state" == *" installed "* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}" >&2
        exit 2
    fi
    as_root=(sudo)
fi
echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
# One unreachable third-party source fails the update, but need not fail the installation.
"${as_root[@]}" apt-get update -qq >&2 || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
