import subprocess

import pytest

import tlscost as api
from support import (
    ECDHE_ECDSA,
    ONE_PER_KEY_EXCHANGE,
    PSK,
    RSA,
    by_hand,
    cell,
    ids,
    private_cache,
    rows,
    tlscost,
)
from support.overhead import assert_overhead_holds_no_cryptography, assert_the_guard_can_fail
from tlscost.errors import MeasurementError
from tlscost.metrics import COMPONENTS, Engine
from tlscost.profiler.backends.registry import OPERATION_OF
from tlscost.profiler.handshakes import run_handshakes
from tlscost.profiler.platforms.host.callgrind import CallgrindEngine
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep import attribution
from tlscost.profiler.sweep.attribution import CostAccumulator
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.store.callgrind import read_profile
from tlscost.store.folder import read_measurements
from tlscost.tls.levels import LEVELS
from tlscost.tls.selection import Selection

KEY = ["metric", "suite_id", "peer"]
DHE_PSK = 170


def count(out, suite_ids, *options, **process_options):
    selection = ["--suites", ids(suite_ids), "--levels", "low", "--engines", "callgrind"]
    tlscost("run", "--out", out, *selection, *options, **process_options)
    return {cell.suite_id: measurement for (cell, _), measurement in read_measurements(out).items()}


def counted(folder):
    frame = api.load(folder).handshakes
    return frame[frame["engine"] == "callgrind"].set_index(KEY)


@pytest.fixture(scope="module")
def exact(programs, tmp_path_factory):
    out = tmp_path_factory.mktemp("exact") / "results"
    count(out, ONE_PER_KEY_EXCHANGE, "--exact")
    return out


@pytest.mark.slow
def test_reuse_is_within_its_limits_of_the_exact_sweep(sweep, exact):
    reused, simulated = counted(sweep), counted(exact)
    error = (reused["total"] / simulated["total"] - 1).abs()
    assert len(error) == 40
    assert error["instructions"].max() < 0.001
    assert error["cest"].max() < 0.005
    for component in COMPONENTS:
        share = (reused[component] - simulated[component]).abs() / simulated["total"]
        assert share["instructions"].max() < 0.001
    assert (simulated["reused"] == 0).all()
    share_reused = (reused["reused"] / reused["total"])["instructions"]
    assert share_reused[PSK].max() == 0
    assert 0.8 < share_reused[ECDHE_ECDSA].min() < share_reused[ECDHE_ECDSA].max() < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "fits_the_cache"),
    [([], True), (["--library", "3.6", "--define", "MBEDTLS_MPI_WINDOW_SIZE=6"], False)],
)
def test_a_long_call_has_its_caches_simulated_throughout_only_if_it_spills(
    programs, tmp_path, build, fits_the_cache
):
    flags = ["--groups", "ffdhe4096", "--no-records", *build]
    env, totals = private_cache(tmp_path / "cache"), []
    for name, more in (("reused", []), ("exact", ["--exact"])):
        count(tmp_path / name, [DHE_PSK], *flags, *more, env=env)
        profile = read_profile(next(tmp_path.glob(f"{name}/raw/*/*/client.*")))
        totals.append(dict(zip(profile.events, profile.total(), strict=True)))
    for event, limit in {"Ir": 1e-5, "Bc": 1e-5, "Dr": 0.005, "Dw": 0.005}.items():
        assert totals[0][event] == pytest.approx(totals[1][event], rel=limit)
    error = counted(tmp_path / "reused")["total"] / counted(tmp_path / "exact")["total"] - 1
    assert error.abs().max() < (0.0005 if fits_the_cache else 0.005)
    calls = [read_profile(path) for path in tmp_path.glob("cache/*/calls/*/*/callgrind.out")]
    assert len(calls) == 4
    assert all(call.inclusive("[call]") == call.total() for call in calls)
    # Some calls free memory only at their end, so in an opening that has no miss.
    misses = [call.own["tlscost_pool_release"][call.events.index("I1mr")] for call in calls]
    assert (0 in misses) == fits_the_cache


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite_ids", "jobs"), [([PSK], 1), ([ECDHE_ECDSA, DHE_PSK], 3), ([PSK, RSA, 172, 49201], 1)]
)
def test_every_count_repeats_whatever_the_selection_and_jobs(sweep, tmp_path, suite_ids, jobs):
    env = private_cache(tmp_path / "cache")  # so that it simulates its calls too
    again = count(tmp_path / "out", suite_ids, "--jobs", jobs, cwd=tmp_path, env=env)
    first = read_measurements(sweep)
    assert again.keys() == set(suite_ids)
    for measurement in again.values():
        assert measurement == first[measurement.key]


@pytest.mark.slow
def test_a_later_folder_simulates_only_the_calls_that_the_cache_lacks(
    programs, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", private_cache(tmp_path / "cache")["XDG_CACHE_HOME"])
    first = count(tmp_path / "first", [DHE_PSK], "--no-records")
    damaged, *others = tmp_path.glob("cache/*/calls/*/*/callgrind.out")
    damaged.write_text((text := damaged.read_text()).replace("mpi_mul_hlp", "mpi_mul_xxx"))
    simulated, simulate = [], CallgrindEngine._whole_call
    monkeypatch.setattr(
        CallgrindEngine, "_whole_call", lambda *each: simulated.append(each[1]) or simulate(*each)
    )
    plan = HandshakePlan(
        suites=Selection(named=frozenset([DHE_PSK])),
        levels=[LEVELS["low"]],
        engines=[Engine.CALLGRIND],
        records=False,
    )
    later = run_handshakes(plan, tmp_path / "later", Progress()).handshakes.entries
    assert later == list(first.values())
    assert len(others) == 3 and {call.file_name for call in simulated} == {damaged.parent.name}
    assert damaged.read_text() == text


def test_the_seed_reaches_the_peers(sweep, tmp_path):
    count(tmp_path, [49207], "--seed", 2)
    key = ("instructions", 49207, "client")
    assert 0 < abs(counted(tmp_path)["total"][key] / counted(sweep)["total"][key] - 1) < 0.02


@pytest.mark.slow
def test_totals_agree_with_plain_callgrind(programs, exact, tmp_path):
    """Callgrind alone, on a run by hand. That has real entropy, and its meters in the count."""
    path = tmp_path / "client.out"
    valgrind = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={path}"]
    arguments = [PSK, 64, "--level", "low"]
    by_hand([programs.path("server"), *arguments], [*valgrind, programs.path("client"), *arguments])
    plain = read_profile(path).inclusive("mbedtls_ssl_handshake_step")[0]
    assert 1 < plain / counted(exact)["total"]["instructions", PSK, "client"] < 1.02


def test_raw_profiles_hold_the_whole_handshake_and_no_meter(sweep):
    table = rows("table", sweep, "--metric", "instructions")
    assert len(table) == 20
    for row in table:
        path = sweep / "raw/low" / f"{row['peer']}.callgrind.out.{row['suite_id']}.64.64"
        profile = read_profile(path)
        assert profile.inclusive("mbedtls_ssl_handshake_step")[0] == int(row["total"])
        assert profile.inclusive("[setup]")[0] == int(row["setup"])
        outside = sum(int(row[name]) for name in ("setup", "payload_send", "payload_receive"))
        assert profile.total()[0] == int(row["total"]) + outside
        meters = ("tlscost_glue", "tlscost_reused", "tlscost_unbilled", "__wrap", "metered", "[")
        assert not any(any(costs) for name, costs in profile.own.items() if name.startswith(meters))
        assert "LL cache: 6291456 B, 64 B, 12-way associative" in profile.descriptions

    listing = subprocess.run(
        ["callgrind_annotate", "--inclusive=yes", "--show=Ir", path], capture_output=True, text=True
    )
    (line,) = (x for x in listing.stdout.splitlines() if x.endswith(":mbedtls_ssl_handshake_step"))
    assert (line.split()[0], listing.stderr) == (f"{int(row['total']):,}", "")


def test_overhead_holds_no_cryptography(sweep):
    assert_overhead_holds_no_cryptography(sweep)
    operations = ["rsa_decrypt", "ecdsa_sign", "dh_secret", "ecdh_keygen", "record_decrypt"]
    assert_the_guard_can_fail(sweep, operations)


def test_operations_equal_their_functions_in_the_call_graph(sweep):
    frame = api.load(sweep).operations.query("metric == 'instructions'")
    cost = frame.set_index(["suite_id", "peer", "operation"])["cost"].sort_index()
    client = read_profile(sweep / f"raw/low/client.callgrind.out.{ECDHE_ECDSA}.64.64")
    server = read_profile(sweep / f"raw/low/server.callgrind.out.{RSA}.64.64")
    ours = cost[ECDHE_ECDSA, "client"]
    assert cost[RSA, "server", "rsa_decrypt"] == server.inclusive("mbedtls_rsa_pkcs1_decrypt")[0]
    assert (
        ours["ecdsa_verify"] + ours["chain_ecdsa_verify"]
        == client.inclusive("mbedtls_ecdsa_read_signature")[0]
    )
    assert (
        ours["finished_write"] + ours["record_encrypt"]
        == client.inclusive("mbedtls_ssl_write_finished")[0]
    )
    # At `low` the CA's P-256 is the slower curve.
    assert ours["chain_ecdsa_verify"] > ours["ecdsa_verify"] > 50 * ours["certificate_check"]


@pytest.mark.parametrize(
    ("chain", "operation"),
    [
        ([], "other"),
        (["ssl_parse_server_key_exchange", "mbedtls_rsa_pkcs1_verify"], "rsa_verify"),
        (["mbedtls_ssl_write_finished", "tls_prf_generic.constprop.0"], "finished_write"),
        (["mbedtls_ssl_write_finished", "mbedtls_ssl_encrypt_buf", "memcpy"], "record_encrypt"),
        (
            [
                "mbedtls_x509_crt_verify_restartable",
                "mbedtls_rsa_pkcs1_verify",
                "mbedtls_rsa_rsassa_pss_verify_ext",
            ],
            "chain_rsa_verify",
        ),
    ],
)
def test_nested_operations(chain, operation):
    assert attribution.operation_at(chain) == operation


def test_a_renamed_function_fails_the_cell_and_does_not_become_overhead(programs):
    accumulator = CostAccumulator(["client_key_exchange"], 1)
    for function in OPERATION_OF:
        accumulator.add(
            0,
            [function.replace("_decrypt", "_renamed") if "ssl" not in function else function],
            [100],
        )
    assert accumulator.spans(cell(programs, PSK), "server")
    with pytest.raises(MeasurementError, match="no cost was seen for rsa_decrypt;"):
        accumulator.spans(cell(programs, RSA), "server")
