#!/usr/bin/env bash
# Runs the same test cases on the host and on an ESP32, prints the cross-check, and writes a report.
# Usage: crosscheck_esp32.sh [DIR] [flags of `tlscost run`]    DIR defaults to runs/esp32.
# The device is an emulated ESP32-C3, unless --target and --port name a board.
# With --idf it measures the ESP-IDF application there, and calibrates a profile. --flash then
# builds that application and flashes it, which overwrites the board.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=runs/esp32
if (($#)) && [[ $1 != -* ]]; then
    out=$1
    shift
fi
target=esp32c3 levels=(--levels "low,normal") place='' idf='' port='' both=() device=() host=() build=()
while (($#)); do
    [[ ! $1 =~ ^--(flash|idf|real-board|no-footprint)= ]] || { echo "error: ${1%%=*} takes no value. Pass it alone, or leave it out." >&2 && exit 2; }
    [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
    -h | --help) exec sed -n '2,6s/^# //p' "${BASH_SOURCE[0]}" ;;
    --idf) idf=yes && shift && continue ;;
    --flash | --real-board | --no-footprint) device+=("$1") && shift && continue ;;
    --out | --target | --port | --log | --engines | --library | --preset | --opt | --level | --levels) ;;
    *) both+=("$1") && shift && continue ;;
    esac
    (($# > 1)) || { echo "error: $1 needs a value." >&2 && exit 2; }
    case $1 in
    --out) out=$2 ;;
    --target) target=$2 ;;
    --port) device+=("$1" "$2") && place=-board port=$2 ;;
    --log) device+=("$1" "$2") ;;
    --engines) host+=("$1" "$2") ;;
    --library | --preset | --opt) build+=("$1" "$2") ;;
    *) both+=("$1" "$2") && levels=() ;;
    esac
    shift 2
done
[[ $target != host ]] || { echo "error: --target names the device, as esp32c3." >&2 && exit 2; }
if [[ $idf ]]; then
    [[ $port ]] || { echo "error: --idf is for a board. Pass its --port too." >&2 && exit 2; }
    flag=${build[0]:-${host[0]:-}}
    [[ ! $flag ]] || { echo "error: with --idf, the SDK's build is measured. Leave out $flag." >&2 && exit 2; }
    may_flash=keep
    for flag in "${device[@]}"; do
        if [[ $flag == --flash ]]; then may_flash=flash; else both+=("$flag"); fi
    done
    exec "$root/scripts/board_with_idf.sh" "$out" "$target" "$port" "$may_flash" "${both[@]}"
fi
host+=("${build[@]}")
# A board that is not flashed here runs the library that it has; the flags then choose the host's.
[[ $place && " ${device[*]} " != *" --flash "* ]] || device+=("${build[@]}")

PATH=$root/.venv/bin:$PATH
command -v tlscost >/dev/null || make --silent -C "$root" setup
status=0
measure() {
    # Status 1 means that some test cases failed; the others are still worth comparing.
    tlscost run "${levels[@]}" "${both[@]}" "$@" || status=$?
    ((status <= 1)) || exit "$status"
}
measure --out "$out/$target$place" --target "$target" "${device[@]}"
measure --out "$out/host" --engines callgrind "${host[@]}"
tlscost crosscheck "$out/host" "$out/$target$place"
tlscost report "$out/$target$place" --crosscheck "$out/host"
exit "$status"
