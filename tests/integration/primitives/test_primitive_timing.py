"""How PAPI times an operation that is briefer than the reading of its clock."""

from contextlib import closing

import pytest

from support import ROOT, primitives
from support.idf_stubs import SANITIZE
from tlscost.errors import MeasurementError
from tlscost.profiler.build.harness_files import HARNESS
from tlscost.profiler.primitives.algorithms import Algorithms, compile_algorithms
from tlscost.profiler.primitives.on_host import EngineRunner, Process
from tlscost.profiler.primitives.program import Parts, build_for_host
from tlscost.profiler.primitives.protocol import OperationCase, OperationRequests
from tlscost.store.folder import read_primitives
from tlscost.tls.primitives import Operation

STATEFUL = Algorithms((ROOT / "tests/c/stateful_algorithms.c",), "stateful", (HARNESS,))


def case(name):
    return OperationCase(Operation(name, "stateful"), None)


@pytest.fixture(scope="module")
def host(programs, tmp_path_factory):
    parts = Parts(programs.library, (compile_algorithms(programs.library, STATEFUL),))
    built = build_for_host(parts, timed=True, jobs=2, flags=SANITIZE)
    return EngineRunner(
        built, tmp_path_factory.mktemp("timing"), OperationRequests(1), time_budget_s=1
    )


def test_only_public_key_operations_are_timed_one_call_at_a_time(programs_3_6, tmp_path):
    flags = ("--library", "3.6", "--engines", "papi", "--sizes", "16", "--no-footprint")
    found = primitives(tmp_path, "aes128_cmac_setkey,sha1,ecdsa_p192k1_sign", *flags)
    assert all(float(row["cpu_ns"]) > 0 and row["cest"] == "" for row in found.values())
    runs = {key.operation: each.costs.runs for key, each in read_primitives(tmp_path).items()}
    assert min(runs["sha1"], runs["aes128_cmac_setkey"]) > runs["ecdsa_p192k1_sign"] == 1


def ask(host, name, **fields):
    with closing(Process([host.program], host.workspace)) as program:
        return program.run(host.requests.of(case(name), samples=2, check=False, **fields), 60)


@pytest.mark.parametrize("name", ["small_state", "largest_state"])
def test_each_run_has_a_state_of_its_own(host, name):
    with pytest.raises(MeasurementError, match=f"`run` of {name}"):
        ask(host, name, runs=2)
    assert len(ask(host, name, runs=32, fresh_states=True).all("span")) == 4
    with pytest.raises(MeasurementError, match="too_large"):
        ask(host, name, runs=33, fresh_states=True)


def test_a_users_set_up_is_never_given_several_states(host):
    with pytest.raises(MeasurementError, match="`prepare` of global_state"):
        ask(host, "global_state", runs=2, fresh_states=True)
    with host.timer() as measure:
        assert measure(case("global_state")).costs.runs == 1
