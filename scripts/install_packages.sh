#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, after saying which.
set -euo pipefail

# These are left out where apt does not have them. Ubuntu's Chromium is a snap, and older releases
# keep the other two in qemu-system-misc and in clang's own packages.
not_everywhere=" chromium chromium-driver qemu-system-riscv libclang-rt-dev "

if ! command -v dpkg-query >/dev/null; then
    echo "This is no Debian or Ubuntu system. Going on, but it needs the equivalent of: $*" >&2
    exit 0
fi

find_missing() {
    missing=() left_out=()
    for package in "$@"; do
        state=$(dpkg-query --show --showformat '${db:Status-Status} ' "$package" 2>/dev/null || true)
        if [[ " $state" == *" installed "* ]]; then
            continue
        elif [[ $not_everywhere == *" $package "* &&
            $(LC_ALL=C apt-cache policy "$package") != *"Candidate: "[0-9]* ]]; then
            left_out+=("$package")
        else
            missing+=("$package")
        fi
    done
}

find_missing "$@"
if ((${#missing[@]} == 0)); then
    # With no lists yet, as in a new container, apt cannot tell what it has.
    [[ ${left_out[*]} && -z $(apt-get indextargets "Identifier: Packages") ]] || exit 0
fi

as_root=()
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        ((${#missing[@]})) || exit 0
        echo "Packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}" >&2
        exit 2
    fi
    as_root=(sudo)
fi
echo "Updating apt's lists${as_root[*]:+ with sudo}, for: ${missing[*]}${missing[*]:+ }${left_out[*]}" >&2
# One unreachable third-party source fails the update, but need not fail the installation.
"${as_root[@]}" apt-get update -qq >&2 || true
find_missing "$@"
((${#left_out[@]} == 0)) || echo "Left out, since apt does not have them here: ${left_out[*]}" >&2
((${#missing[@]})) || exit 0
echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
