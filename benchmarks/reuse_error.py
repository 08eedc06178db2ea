"""Holds a default sweep against an exact one: `reuse_error.py DEFAULT_DIR EXACT_DIR`."""

import sys

import tlscost

LIMITS = {"instructions": 0.001, "cest": 0.005}
KEY = ["suite", "level", "peer", "payload_bytes"]
MUST_BE_EQUAL = ["heap_peak_bytes", "heap_largest_bytes", "stack_peak_bytes", "sent_bytes"]


def main(default_folder: str, exact_folder: str) -> int:
    default, exact = tlscost.load(default_folder), tlscost.load(exact_folder)
    if default.manifest["credentials"] != exact.manifest["credentials"]:
        sys.exit("The two sweeps used different keys.")
    misses = 0
    for metric, limit in LIMITS.items():
        reused, simulated = (
            results.handshakes.query(f"metric == '{metric}' and status == 'ok'").set_index(KEY)
            for results in (default, exact)
        )
        if reused.empty or not reused.index.equals(simulated.index):
            sys.exit("The two sweeps did not finish the same test cases.")
        error = (reused["total"] / simulated["total"] - 1).abs()
        unequal = int((reused[MUST_BE_EQUAL] != simulated[MUST_BE_EQUAL]).any(axis=1).sum())
        misses += int((error > limit).sum()) + unequal
        worst = " ".join(map(str, error.index[int(error.argmax())]))
        print(
            f"{metric}: {len(error)} rows, worst {error.max():.4%} (limit {limit:.1%}) at "
            f"{worst}; {unequal} rows differ in memory or bytes"
        )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
