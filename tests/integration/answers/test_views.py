"""The views that are derived from the cells' rows."""

import json
import math
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import FIXTURE, REFERENCE, made_up_results, rows, tlscost
from tlscost.analysis.data.record_costs import record_curves
from tlscost.analysis.views.cost_groups import ranked
from tlscost.cli.commands.table import TableView
from tlscost.store.folder import read_records


def client(**operations):
    return {"client": operations}


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    """Time is half the count, but for the two cells whose order it swaps."""
    counts = {
        ("PSK", "low"): client(prf=1000),
        ("PSK", "normal"): client(prf=1000),
        ("DHE-PSK", "low"): client(prf=1100, dh_keygen=6000, dh_secret=3000),
        ("DHE-PSK", "normal"): client(prf=1100, dh_keygen=48000, dh_secret=24000),
        ("RSA", "low"): client(prf=1000, rsa_encrypt=7000, certificate_parse=500),
    }
    times = {
        ("PSK", "low"): client(prf=500),
        ("PSK", "normal"): client(prf=500),
        ("DHE-PSK", "low"): client(prf=550, dh_keygen=2500, dh_secret=2000),
        ("DHE-PSK", "normal"): client(prf=550, dh_keygen=24000, dh_secret=12000),
        ("RSA", "low"): client(prf=17000),
    }
    costs = {("callgrind", *key): each for key, each in counts.items()}
    costs |= {("papi", *key): each for key, each in times.items()}
    return made_up_results(tmp_path_factory.mktemp("made-up"), costs)


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def test_the_formula_by_hand(made_up):
    (row,) = rows("table", made_up, "--view", "formula", "--suites", "DHE-PSK", "--levels", "low")
    columns = ("baseline", "auth", "pfs", "certificate", "formula", "total", "residual")
    assert numbers(row, *columns) == [1000, 0, 9000, 0, 10000, 10100, 100]
    assert float(row["residual_percent"]) == pytest.approx(100 / 101)
    (row,) = rows("table", made_up, "--view", "formula", "--suites", "RSA")
    assert numbers(row, *columns) == [1000, 7000, 0, 500, 8500, 8500, 0]


def test_the_formula_holds_on_the_reference_sweep():
    table = rows("table", REFERENCE, "--view", "formula")
    large = [row for row in table if float(row["total"]) > 10_000_000]
    assert (len(table), len(large) > 60) == (80, True)
    assert max(abs(float(row["residual_percent"])) for row in large) < 2


def test_the_formula_needs_a_psk_handshake(tmp_path):
    made_up_results(tmp_path, {("callgrind", "RSA", "low"): client(prf=1)})
    assert "--suites PSK" in tlscost("table", tmp_path, "--view", "formula", status=2).stderr


def test_agreement_by_hand(made_up):
    table = rows("table", made_up, "--view", "agreement")
    fit, worst, ratio = (
        next(row for row in table if row["section"] == name)
        for name in ("fit", "worst_cells", "ratios")
    )
    by_count, by_time = [1.5, 1.5, 4, 5, 3], [1.5, 1.5, 3, 5, 4]
    assert float(fit["rank_correlation"]) == pytest.approx(
        statistics.correlation(by_count, by_time)
    )
    scale = statistics.geometric_mean([0.5, 0.5, 0.5, 0.5, 2])
    assert float(fit["scale"]) == pytest.approx(scale)
    assert worst["key_exchange"] == "RSA"
    assert float(worst["error_percent"]) == pytest.approx(100 * (scale / 2 - 1))
    assert (ratio["first"], ratio["level"]) == ("dh_keygen", "low")
    assert numbers(ratio, "counted_ratio", "timed_ratio", "difference_percent") == pytest.approx(
        [2, 1.25, 60]
    )


def test_agreement_says_what_it_lacks(made_up):
    assert "no cpu_ns" in tlscost("table", REFERENCE, "--view", "agreement", status=2).stderr
    fit = rows("table", made_up, "--view", "agreement", "--suites", "RSA")[0]
    assert (fit["points"], fit["rank_correlation"]) == ("1", "")


def test_growth_by_hand(made_up):
    low, normal = rows("table", made_up, "--view", "growth", "--suites", "DHE-PSK")
    assert (low["increase"], normal["previous_level"]) == ("", "low")
    assert numbers(normal, "cost", "increase") == [73100, 63000]
    table = rows(
        "table", made_up, "--view", "growth", "--by", "operation", "--levels", "low,normal"
    )
    both = table[-1]
    assert (both["operation"], both["key_bits"]) == ("dh_keygen+dh_secret", "2048")
    assert numbers(both, "cost", "increase_percent", "exponent") == pytest.approx([72000, 700, 3])


def test_means_by_operation_and_pairs():
    chosen = ["--levels", "high", "--suites", "ECDHE-ECDSA"]
    every = rows("table", REFERENCE, "--view", "operations", *chosen)
    means = rows("table", REFERENCE, "--view", "operations", "--by", "operation", *chosen)
    assert means
    for mean in means:
        costs = [int(row["cost"]) for row in every if row["operation"] == mean["operation"]]
        expected = [len(costs), statistics.mean(costs), statistics.stdev(costs)]
        assert numbers(mean, "handshakes", "cost", "stdev") == pytest.approx(expected)
    cost = {mean["operation"]: float(mean["cost"]) for mean in means}
    pair = rows("table", REFERENCE, "--view", "pairs", *chosen)[0]
    assert float(pair["ratio"]) == pytest.approx(cost["ecdsa_verify"] / cost["ecdsa_sign"])


def test_at_break_even_the_data_costs_as_much_as_the_handshake():
    curves = record_curves(read_records(REFERENCE), "cest")
    for grouping in ([], ["--by", "key-exchange"]):
        table = rows("table", REFERENCE, "--view", "break-even", "--levels", "high", *grouping)
        assert len(table) == (20 if grouping else 336)
        for row in table:
            assert (row["origin"], row["handshake_origin"]) == ("predicted", "measured")
            assert row["cipher"] == "AES-256-GCM-SHA384" or not grouping
            per_record, per_byte = curves[row["cipher"]]["send"].fit
            size = int(row["break_even_bytes"])
            cost = per_record * math.ceil(size / 16384) + per_byte * size
            assert cost == pytest.approx(float(row["total"]), rel=0.02)


@given(st.lists(st.integers(0, 10**6), max_size=12), st.integers(0, 100))
def test_a_group_never_spans_more_than_the_tolerance(costs, tolerance):
    floors = {}
    for row in ranked([{"cost": cost} for cost in costs], tolerance):
        floor = floors.setdefault(row["rank"], row["cost"])
        assert floor <= row["cost"] <= floor * (1 + tolerance / 100)
    assert list(floors) == list(range(1, len(floors) + 1))
    assert all(floors[n + 1] > floors[n] * (1 + tolerance / 100) for n in list(floors)[:-1])


def test_groups_state_their_tolerance(made_up):
    def ranks(*flags):
        table = rows("table", made_up, "--view", "groups", "--levels", "low", *flags)
        return [(row["key_exchange"], row["rank"], row["tolerance_percent"]) for row in table]

    assert ranks() == [("PSK", "1", "5.0"), ("RSA", "2", "5.0"), ("DHE-PSK", "3", "5.0")]
    assert [rank for _, rank, _ in ranks("--tolerance", "20%")] == ["1", "2", "2"]


@pytest.mark.parametrize(
    "view",
    [
        v.value
        for v in TableView
        if v.value not in ("certificates", "primitives") and "footprint" not in v.value
    ],
)
def test_every_view_says_where_its_numbers_come_from(sweep, view):
    assert "Measured by" in tlscost("table", sweep, "--view", view, "--format", "markdown").stdout
    text = tlscost("table", sweep, "--view", view, "--metric", "cpu_ns", "--format", "json").stdout
    table = json.loads(text, parse_constant=pytest.fail)
    assert table
    assert {row["origin"] for row in table} == {"predicted" if view == "break-even" else "measured"}


def test_a_grouping_that_does_not_apply_is_refused():
    refusal = tlscost("table", FIXTURE, "--view", "records", "--by", "operation", status=2).stderr
    assert "use it with operations" in refusal
