"""Heap, stack, bytes and round trips."""

import socket
import threading
from contextlib import closing
from itertools import pairwise

import pytest

from support import ONE_PER_KEY_EXCHANGE, cell, context, finish, listening_server, recorded, started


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


def relay(source, destination, sender, records):
    """Forwards whole TLS records, and notes each one's sender, type and size."""
    while header := source.recv(5, socket.MSG_WAITALL):
        body = source.recv(int.from_bytes(header[3:], "big"), socket.MSG_WAITALL)
        records.append((sender, header[0], 5 + len(body)))
        if header[0] == 21:  # the closing alert
            return
        destination.sendall(header + body)


@pytest.mark.parametrize("suite_id", [168, 49195, 158])
def test_bytes_and_round_trips_equal_what_a_relay_sees(programs, suite_id):
    records = []
    with (
        listening_server([programs.path("server"), suite_id, 10]) as (server, server_port),
        socket.create_server(("127.0.0.1", 0)) as listener,
        started(
            [programs.path("client"), suite_id, 10, "--port", listener.getsockname()[1]]
        ) as client,
        listener.accept()[0] as to_client,
        socket.create_connection(("127.0.0.1", int(server_port))) as to_server,
    ):
        answers = threading.Thread(target=relay, args=(to_server, to_client, "server", records))
        answers.start()
        relay(to_client, to_server, "client", records)
        answers.join()
        reported = {"client": finish(client), "server": finish(server)}
    handshake = [(sender, size) for sender, kind, size in records if kind in (20, 22)]
    senders = [sender for sender, _ in handshake]
    for peer, lines in reported.items():
        waits = sum(a == peer != b for a, b in pairwise(senders))
        sent = sum(size for sender, size in handshake if sender == peer)
        assert lines.one("connected")["sent_bytes"] == str(sent)
        assert lines.one("connected")["round_trips"] == str(waits)
