"""What every engine shares: the place where a sweep runs, and the checks on each connection."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tlscost.cost_model import PEERS
from tlscost.errors import MeasurementError
from tlscost.levels import LEVELS
from tlscost.measurements import Cell, Measurement
from tlscost.profiler import cache
from tlscost.profiler.programs import Programs
from tlscost.profiler.result_lines import Lines
from tlscost.profiler.workers import Pair, UnsupportedError

# Inside the workspace. Short, fixed names keep the user's paths from moving any count.
_CREDENTIALS_LINK = "keys"
_RECORDINGS = "calls"

_PATIENCE_S = 120
_SLOWEST_MACHINE = 20


@dataclass(frozen=True)
class Rig:
    workspace: Path
    seed: int
    exact: bool
    jobs: int
    timeout_s: float | None

    def deadline_s(self, expected_s: float = 0) -> float:
        return self.timeout_s or _PATIENCE_S + _SLOWEST_MACHINE * expected_s

    def native_pair(self, programs: Programs) -> Pair:
        return Pair({peer: [programs.path(peer)] for peer in PEERS}, self.workspace)

    def connect(
        self,
        pair: Pair,
        cell: Cell,
        job: str,
        expected_s: float = 0,
        calls: Mapping[str, Sequence[str]] | None = None,
        transfers: Sequence[int] = (),
    ) -> dict[str, Lines]:
        """Runs the cell's connection, and returns only if both peers confirm it."""
        words = [str(cell.suite_id), str(cell.payload_bytes), "--job", job]
        words += ["--level", cell.level, "--credentials", _CREDENTIALS_LINK]
        words += ["--seed", str(self.seed), "--transfers", ",".join(map(str, transfers))]
        jobs = {peer: [*words, "--calls", ",".join(calls[peer] if calls else [])] for peer in PEERS}
        output = pair.connect(jobs, self.deadline_s(expected_s))
        for peer, lines in output.items():
            _confirm(cell, peer, lines.one("connected"))
            if [int(line["bytes"]) for line in lines.all("transfer")] != list(transfers):
                raise MeasurementError(f"{peer}: the transfers were not those asked for")
        return output


@contextmanager
def open_rig(
    keys: Path, *, seed: int, exact: bool, jobs: int, timeout_s: float | None
) -> Iterator[Rig]:
    # Recorded calls hold private keys, so they stay here and never reach a results folder.
    with cache.workspace() as workspace:
        (workspace / _CREDENTIALS_LINK).symlink_to(keys.absolute())
        (workspace / _RECORDINGS).mkdir()
        yield Rig(workspace, seed, exact, jobs, timeout_s)


def not_measured(cell: Cell, engine: str, error: MeasurementError) -> Measurement:
    status = "unsupported" if isinstance(error, UnsupportedError) else "failed"
    return Measurement(cell, engine, status, str(error))


def region_names(lines: Lines) -> list[str]:
    return lines.one("regions")["names"].split(",")


def _confirm(cell: Cell, peer: str, reported: dict[str, str]) -> None:
    """The harness has checked against the keys' folder; this checks against the cell's labels."""
    suite, level = cell.suite, LEVELS[cell.level]
    key_bits = level.curve_bits if suite.has_ec_key else level.modulus_bits
    asked = {
        "suite_id": cell.suite_id,
        "curve": cell.group if suite.agreement == "ECDH" else "none",
        "dh_bits": level.modulus_bits if suite.agreement == "DH" else 0,
        "key_bits": key_bits if suite.has_certificate else 0,
        "payload_sent": cell.payload_bytes,
        "payload_received": cell.payload_bytes,
    }
    for name, value in asked.items():
        if reported.get(name) != str(value):
            raise MeasurementError(f"{peer}: {name} was {reported.get(name)}, not {value}")
