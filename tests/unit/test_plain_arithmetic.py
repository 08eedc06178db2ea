"""The tables, means and fits that do without pandas and NumPy, against those two."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlscost.analysis.data.dataframes import to_frame, to_table
from tlscost.analysis.data.means import means_by
from tlscost.analysis.data.record_costs import RecordCurve
from tlscost.analysis.data.sections import Table
from tlscost.store.measurements import Transfer
from tlscost.tls.suites import catalogue

COSTS = st.integers(1, 10**10)


def test_a_column_has_one_type_and_empty_text_is_not_missing():
    rows = [{"n": 1, "x": 1, "s": ""}, {"x": 0.5}, {"n": 0, "x": float("nan"), "s": "a"}]
    table = Table.of(rows, ["n", "x", "s"])
    expected = "{'n': [1, None, 0], 'x': [1.0, 0.5, None], 's': ['', None, 'a']}"
    assert repr(table.columns) == repr(to_table(to_frame(table)).columns) == expected


@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.none() | COSTS), min_size=1))
def test_means_are_those_of_pandas(rows):
    table = Table({"key": [key for key, _ in rows], "cost": [cost for _, cost in rows]}, ["key"])
    groups = to_frame(table).groupby("key", sort=False, dropna=False)["cost"]
    theirs = to_table(groups.agg(cost="mean", count="count", stdev="std").reset_index())
    ours = means_by(table, ["key"], "cost")
    assert ours["key"] == theirs["key"]
    for name in ("cost", "count", "stdev"):
        assert ours[name] == pytest.approx(theirs[name])


@given(
    st.dictionaries(
        st.sampled_from([512, 1400, 4096, 16384]), st.integers(10**4, 10**7), min_size=1
    )
)
def test_a_record_curve_is_that_of_numpy(cost_of_size):
    sizes, costs = zip(*sorted(cost_of_size.items()), strict=True)
    transfers = [Transfer(size, 1, size + 29, 0, []) for size in sizes]
    curve = RecordCurve(catalogue()[168], False, transfers, list(costs))
    design = np.array([(1 / cost, size / cost) for size, cost in zip(sizes, costs, strict=True)])
    line = np.linalg.lstsq(design, np.ones(len(sizes)), rcond=None)[0]
    assert curve.fit == pytest.approx(line, rel=1e-6, abs=1e-5)
    for size in (1, 512, 1000, sizes[-1]):
        if size <= sizes[-1]:
            assert curve.predict(size) == pytest.approx(np.interp(size, [0, *sizes], [0, *costs]))
