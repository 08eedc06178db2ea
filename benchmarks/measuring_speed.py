"""Times the commands that measure against those of the release, each from an empty cache.

Name some cases to run only those. Exits with 1 if one misses its target.
"""

from collections.abc import Iterator
from pathlib import Path

from side_by_side import chosen_cases, exit_if_missed, installations, run, show

# What `make run` does, once tlscost is installed.
SWEEP = ("run --out sweep", "table sweep --by key-exchange", "report sweep")
SEARCH = (
    "tune --library 3.6 --device esp32c3 --suites ECDHE-RSA --resume ticket --bytes 200 "
    "--max-heap 40kB --max-flash 120kB --out tuned"
)
ONE_SUITE = (
    "run --library 3.6 --target cortex-m4 --levels normal --suites ECDHE-ECDSA-AES128-GCM-SHA256"
)
# Of the options that users tune, one for each part of the library.
EDITS = (
    "--define MBEDTLS_AES_ROM_TABLES",
    "--define MBEDTLS_SHA256_SMALLER",
    "--undefine MBEDTLS_ECP_NIST_OPTIM",
    "--define MBEDTLS_ECP_WINDOW_SIZE=2",
    "--define MBEDTLS_MPI_WINDOW_SIZE=1",
    "--define MBEDTLS_SSL_OUT_CONTENT_LEN=4096",
)
MOST_EDIT_S = 10

Both = tuple[Path, Path]


def compared(label: str, old_s: float, new_s: float, most: float) -> bool:
    target = f"{new_s / old_s:.2f}, at most {most:.2f}"
    return show(label, f"{old_s:.0f} s", f"{new_s:.0f} s", target, new_s <= old_s * most)


def sweep(both: Both) -> Iterator[bool]:
    old, new = ([run(each, step, cache=each / "for-sweep") for step in SWEEP] for each in both)
    yield compared("make run, CPU", sum(u.cpu_s for u in old), sum(u.cpu_s for u in new), 2 / 3)
    yield compared("make run, wall", sum(u.wall_s for u in old), sum(u.wall_s for u in new), 1)


def search(both: Both) -> Iterator[bool]:
    old, new = (run(each, SEARCH, cache=each / "for-search") for each in both)
    yield compared("tune, CPU", old.cpu_s, new.cpu_s, 1 / 2)
    yield compared("tune, wall", old.wall_s, new.wall_s, 1 / 2)


def edit(both: Both) -> Iterator[bool]:
    """Each edit follows a run without it, as a user's does."""
    for number, flag in enumerate(("", *EDITS)):
        command = f"{ONE_SUITE} {flag} --out edit-{number}"
        old, new = (run(each, command, cache=each / "for-edit").wall_s for each in both)
        if flag:
            target = f"under {MOST_EDIT_S} s"
            yield show(f"{flag}, wall", f"{old:.1f} s", f"{new:.1f} s", target, new < MOST_EDIT_S)


CASES = {"run": sweep, "tune": search, "edit": edit}


def main() -> None:
    names = chosen_cases(__doc__, list(CASES))
    with installations() as both:
        print(f"{'Measured, once each':50} {'Release':>9} {'Now':>9}  Ratio and target")
        exit_if_missed([is_met for name in names for is_met in CASES[name](both)])


if __name__ == "__main__":
    main()
