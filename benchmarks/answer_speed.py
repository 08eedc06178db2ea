"""Times the commands that read results, on a folder and on one with ten times its rows.

Its argument is a results folder with both engines, such as `make run` writes.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tlscost.store import manifest
from tlscost.store.folder import MEASUREMENTS, RECORDS

REPEATS = 5
GROWTH = 10
MOST_SECONDS = 2
COMMANDS = (
    ("table",),
    ("table", "--view", "operations", "--format", "csv"),
    ("table", "--view", "break-even"),
    ("table", "--view", "agreement"),
    ("tree",),
    ("recommend", "--pfs"),
)


def median_seconds(*arguments: str | Path) -> float:
    def once() -> float:
        started = time.monotonic()
        command = [sys.executable, "-m", "tlscost", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return time.monotonic() - started

    return statistics.median(once() for _ in range(REPEATS))


def enlarge(folder: Path, out: Path) -> None:
    """Repeats each test case under other payload sizes. The copy is only good for timing."""
    for name in (manifest.FILE_NAME, RECORDS):
        if (folder / name).exists():
            (out / name).write_bytes((folder / name).read_bytes())
    with (out / MEASUREMENTS).open("w") as file:
        for line in (folder / MEASUREMENTS).read_text().splitlines():
            fields = json.loads(line)
            for _ in range(GROWTH):
                file.write(json.dumps(fields, separators=(",", ":")) + "\n")
                fields["cell"]["payload_bytes"] += 1


def main() -> None:
    folder = Path(sys.argv[1])
    if not (folder / MEASUREMENTS).exists():
        sys.exit(f"{folder} holds no results. Run `make run` first.")
    print(f"{'--help':44} {median_seconds('--help'):5.2f} s")
    misses = []
    with tempfile.TemporaryDirectory() as name:
        enlarge(folder, Path(name))
        for command in COMMANDS:
            usual, large = (median_seconds(*command, each) for each in (folder, name))
            label = " ".join(command)
            print(f"{label:44} {usual:5.2f} s; {GROWTH} times the rows: {large:5.2f} s")
            if usual > MOST_SECONDS or large > GROWTH * usual:
                misses.append(label)
    if misses:
        sys.exit(f"too slow: {', '.join(misses)}")


if __name__ == "__main__":
    main()
