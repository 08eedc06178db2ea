#!/usr/bin/env bash
# Makes one target's reference results for the primitives, with mbedTLS 3.6.
#   scripts/reference_primitives.sh TARGET DIR [more flags of `tlscost primitives`]
set -euo pipefail

target=${1:?usage: $0 host|esp32c3|cortex-m0|cortex-m4 DIR}
out=${2:?usage: $0 $1 DIR}
shift 2

engine=()
if [[ $target == host ]]; then
    engine=(--engines callgrind)
fi
"$(dirname "$0")/../.venv/bin/tlscost" primitives --library 3.6 --target "$target" --out "$out" \
    --operations default,outside "${engine[@]}" "$@"
