#!/usr/bin/env bash
# Measures the classic 161 suites at all four levels with both engines, prints the means,
# and writes DIR/report.html.
# Usage: run_all_ciphersuites.sh [DIR] [flags of `tlscost run`]    DIR defaults to runs/default.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=runs/default
if (($#)) && [[ $1 != -* ]]; then
    out=$1
    shift
fi
previous=
for argument in "$@"; do
    case $argument in
    -h | --help) exec sed -n '2,4s/^# //p' "${BASH_SOURCE[0]}" ;;
    --out=*) out=${argument#--out=} ;;
    *) [[ $previous != --out ]] || out=$argument ;;
    esac
    previous=$argument
done

PATH=$root/.venv/bin:$PATH
command -v tlscost >/dev/null || make --silent -C "$root" setup
status=0
tlscost run --out "$out" "$@" || status=$?
# Status 1 means that some test cases failed; the others are still worth showing.
((status <= 1)) || exit "$status"
{ tlscost table "$out" --by key-exchange && tlscost report "$out"; } || exit "$((status ? status : $?))"
exit "$status"
