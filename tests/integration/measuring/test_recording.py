"""Heap, stack, bytes and round trips."""

from contextlib import closing

import pytest

from support import ONE_PER_KEY_EXCHANGE, cell, context, recorded
from support.peers import Terms, check_traffic
from tlscost.tls.suites import catalogue


@pytest.mark.parametrize("exact", [False, True])
def test_recording_and_reuse_leave_the_memory_figures_unchanged(programs, exact):
    # The second round finds the first one's calls on record.
    cells = [cell(programs, suite_id, "normal") for suite_id in ONE_PER_KEY_EXCHANGE] * 2
    with context(exact=exact) as test_context, closing(test_context.native_pair(programs)) as pair:
        recordings = recorded(test_context, programs, cells)
        assert len(recordings) == len(cells)
        for recording in recordings:
            for peer, lines in test_context.connect(pair, recording.cell, "plain").items():
                plain = {name: int(value) for name, value in lines.one("memory").items()}
                assert plain.items() <= recording.resources[peer].as_dict().items(), recording.cell
                assert plain["heap_peak_bytes"] > 2 * plain["heap_largest_bytes"] > 2 * 16384


@pytest.mark.parametrize("suite_id", [168, 49195, 158])
def test_bytes_and_round_trips_equal_what_a_relay_sees(programs, suite_id):
    counted = check_traffic(programs, programs, Terms(catalogue()[suite_id]))
    assert [round_trips for _, round_trips in counted.values()] == [2, 1]
