"""Times the answers of the working tree against those of the release, on the reference results.

Both run as installed packages would: byte-compiled, under this interpreter and its libraries.
Name some cases to run only those. Exits with 1 if one misses its target.
"""

import gzip
import json
import shutil
from pathlib import Path
from statistics import median
from typing import NamedTuple

from side_by_side import ROOT, chosen_cases, exit_if_missed, installations, run, show

REFERENCE = ROOT / "results" / "mbedtls-3.6"
GROWTH = 10
MOST_MB = 400


class TimedCase(NamedTuple):
    command: str
    speedup: int  # the least that passes
    repeats: int = 9


TIMED = {
    "recommend": TimedCase("recommend", 3),
    "tree": TimedCase("tree", 3),
    "table": TimedCase("table --by key-exchange", 3),
    "predict": TimedCase("predict --device esp32c3", 2),
    "help": TimedCase("--help", 2),
    "version": TimedCase("--version", 2),
    "report": TimedCase("report --out report.html", 4, repeats=1),
}
MEMORY = "memory"
LARGE_TABLES = ("table", "table --format csv", "table --view operations")


def enlarge(folder: Path, out: Path) -> None:
    """Repeats each test case under other payload sizes. The copy is only good for its size."""
    shutil.copytree(folder, out)
    with (out / "measurements.jsonl").open("w") as file:
        for line in gzip.decompress((folder / "measurements.jsonl.gz").read_bytes()).splitlines():
            fields = json.loads(line)
            for _ in range(GROWTH):
                file.write(json.dumps(fields, separators=(",", ":")) + "\n")
                fields["cell"]["payload_bytes"] += 1


def is_fast_enough(case: TimedCase, both: tuple[Path, Path]) -> bool:
    # They take turns, so that a change in the machine's load falls on both.
    rounds = [[run(each, case.command) for each in both] for _ in range(case.repeats)]
    old, new = (median(each.wall_s for each in side) for side in zip(*rounds, strict=True))
    target = f"{new / old:.2f}, at most {1 / case.speedup:.2f}"
    return show(case.command, f"{old:.2f} s", f"{new:.2f} s", target, new * case.speedup <= old)


def is_small_enough(command: str, folder: Path, both: tuple[Path, Path]) -> bool:
    old, new = (run(each, command, folder).peak_mb for each in both)
    label, target = f"{command}, {GROWTH} x the rows", f"under {MOST_MB} MB"
    return show(label, f"{old:.0f} MB", f"{new:.0f} MB", target, new < MOST_MB)


def main() -> None:
    names = chosen_cases(__doc__, [*TIMED, MEMORY])
    with installations() as both:
        print(
            f"{'Median wall time, or peak memory':50} {'Release':>9} {'Now':>9}  Ratio and target"
        )
        met = [is_fast_enough(TIMED[name], both) for name in names if name != MEMORY]
        if MEMORY in names:
            enlarge(REFERENCE, large := both[0].with_name("large"))
            met += [is_small_enough(command, large, both) for command in LARGE_TABLES]
    exit_if_missed(met)


if __name__ == "__main__":
    main()
