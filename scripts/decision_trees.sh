#!/usr/bin/env bash
# Prints the decision trees of a results folder, and saves them in every format.
# Usage: decision_trees.sh [DIR [OUT]] [flags of `tlscost tree`]
# DIR defaults to runs/default if that exists, and else to the reference results.
# OUT defaults to DIR/trees, or for the reference results to runs/trees.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=runs/default
out=$folder/trees
if (($#)) && [[ $1 != -* ]]; then
    folder=$1
    out=$folder/trees
    shift
elif [[ ! -e $folder ]]; then
    folder=
fi
[[ $folder && ! $folder/.. -ef $root/results ]] || out=runs/trees
if (($#)) && [[ $1 != -* ]]; then
    out=$1
    shift
fi
[[ ${1-} != -h && ${1-} != --help ]] || exec sed -n '2,5s/^# //p' "${BASH_SOURCE[0]}"

PATH=$root/.venv/bin:$PATH
command -v tlscost >/dev/null || make --silent -C "$root" setup
tlscost tree ${folder:+"$folder"} "$@"
mkdir -p -- "$out"
for pair in text:txt csv:csv json:json dot:dot mermaid:mmd svg:svg; do
    # Through a variable, so that a failure leaves no empty file.
    drawing=$(tlscost tree ${folder:+"$folder"} "$@" --format "${pair%:*}")
    printf '%s\n' "$drawing" >"$out/trees.${pair#*:}"
done
echo "Saved the trees of ${folder:-the reference results} in $out." >&2
