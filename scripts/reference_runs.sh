#!/usr/bin/env bash
# Makes one target's reference results for mbedTLS 3.6.
#   scripts/reference_runs.sh TARGET DIR
set -euo pipefail

target=${1:?usage: $0 host|esp32c3|cortex-m0|cortex-m4 DIR}
out=${2:?usage: $0 $1 DIR}
root=$(dirname "$0")/..

one_for_each_key_exchange=168,156,172,49201,49197,49207,49199,49195,170,158,4865
# What new designs choose among: the key exchanges of TLS 1.3, with AES-128 and ChaCha20.
modern=168,49320,52395,49207,52396,49199,52392,49195,49326,52393,4865,4867,4869

run() {
    "$root/.venv/bin/tlscost" run --library 3.6 --target "$target" --out "$out" "${engine[@]}" "$@"
}

engine=()
if [[ $target == host ]]; then
    engine=(--engines callgrind)
    run --suites all --protocol tls1.2,tls1.3
    run --suites all --protocol dtls1.2 --levels normal
else
    run --suites all --protocol tls1.2,tls1.3 --levels normal
    run --suites "$one_for_each_key_exchange" --protocol tls1.2,tls1.3 --levels low,high
fi
run --suites "$modern" --protocol all --resume all --client-auth both --groups level,x25519 \
    --levels normal
rm -rf "${out:?}/raw"
