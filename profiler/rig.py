"""What the host's engines share: the place where a sweep runs, and how a connection is made."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tlscost.cost_model import PEERS
from tlscost.measurements import Cell
from tlscost.profiler import cache
from tlscost.profiler.confirmation import confirm
from tlscost.profiler.programs import Programs
from tlscost.profiler.result_lines import Lines
from tlscost.profiler.workers import Pair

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
        confirm(cell, output, transfers)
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
