"""Stands between two peers on loopback and counts what passes, knowing nothing of the harness."""

import selectors
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise

from tlscost.metrics import PEERS
from tlscost.tls.protocols import has_tls13_handshake, uses_datagrams

LOOPBACK = "127.0.0.1"
ALERT, CIPHERTEXT = 21, 23


@contextmanager
def relay(server_port, *, datagrams):
    """Yields its port, and a list that gains (sender, bytes) for all that it passes on."""
    kind = socket.SOCK_DGRAM if datagrams else socket.SOCK_STREAM
    passed = []
    stop, stopped = socket.socketpair()
    with socket.socket(type=kind) as front, stop, stopped:
        front.bind((LOOPBACK, 0))
        if not datagrams:
            front.listen()
        thread = threading.Thread(target=_pass_on, args=(front, int(server_port), stopped, passed))
        thread.start()
        try:
            yield front.getsockname()[1], passed
        finally:
            stop.send(b".")
            thread.join()


def _pass_on(front, server_port, stopped, passed):
    client_address = []  # of the last datagram
    with selectors.DefaultSelector() as selector, ExitStack() as sockets:
        selector.register(stopped, selectors.EVENT_READ)
        selector.register(front, selectors.EVENT_READ)
        while True:
            # What the peers sent before they ended is still passed on.
            ready = [key for key, _ in selector.select() if key.fileobj is not stopped]
            if not ready:
                return
            for key in ready:
                if key.data is None:
                    near = _meet(front, selector, sockets)
                    far = sockets.enter_context(socket.socket(type=front.type))
                    far.connect((LOOPBACK, server_port))
                    selector.register(near, selectors.EVENT_READ, ("client", far))
                    selector.register(far, selectors.EVENT_READ, ("server", near))
                    continue
                sender, other = key.data
                # Either peer may leave with the other's goodbye unread.
                with suppress(OSError):
                    if key.fileobj is front and front.type == socket.SOCK_DGRAM:
                        data, client_address[:] = front.recvfrom(65536)
                        passed.append((sender, data))
                        other.send(data)
                    elif other is front:
                        passed.append((sender, data := key.fileobj.recv(65536)))
                        front.sendto(data, tuple(client_address))
                    elif data := key.fileobj.recv(65536):
                        passed.append((sender, data))
                        other.sendall(data)
                    else:
                        selector.unregister(key.fileobj)
                        other.shutdown(socket.SHUT_WR)


def _meet(front, selector, sockets):
    if front.type == socket.SOCK_STREAM:
        return sockets.enter_context(front.accept()[0])
    selector.unregister(front)
    return front


def last_handshake(passed, protocol):
    """Each record's sender and size. With no data, a connection is those and each side's alert."""
    records, last_type = [], dict.fromkeys(PEERS)
    for sender, kind, header_bytes, body_bytes in _records(passed, uses_datagrams(protocol)):
        # TLS 1.3 hides a record's type. Past a side's first, only an alert is this short:
        # two bytes, the type and a tag, which mbedTLS pads and no peer of DTLS 1.3 does.
        is_short = body_bytes <= (19 if uses_datagrams(protocol) else 32)
        is_hidden = has_tls13_handshake(protocol) and kind == last_type[sender] == CIPHERTEXT
        is_alert, last_type[sender] = kind == ALERT or (is_hidden and is_short), kind
        records.append((sender, None if is_alert else header_bytes + body_bytes))
    alerts = {p: [i for i, record in enumerate(records) if record == (p, None)] for p in PEERS}
    start = {peer: max([-1, *alerts[peer][:-1]]) for peer in PEERS}
    return [(s, size) for i, (s, size) in enumerate(records) if size and i > start[s]]


def traffic_of(records, peer):
    """The bytes that it sent, and how often the other side answered it."""
    answers = sum(first == peer != second for (first, _), (second, _) in pairwise(records))
    return sum(size for sender, size in records if sender == peer), answers


def _records(passed, datagrams):
    streams = dict.fromkeys(PEERS, b"")
    for sender, data in passed:
        streams[sender] += data
        while rest := streams[sender]:
            kind, header_bytes = rest[0], 13 if datagrams else 5
            if kind >> 5 == 1:  # DTLS 1.3's short header (RFC 9147, section 4)
                assert kind & 0x14 == 0x04, "it has a connection id, or no length"
                kind, header_bytes = CIPHERTEXT, 5 if kind & 0x08 else 4
            body_bytes = int.from_bytes(rest[header_bytes - 2 : header_bytes], "big")
            if header_bytes + body_bytes > len(rest):
                break
            yield sender, kind, header_bytes, body_bytes
            streams[sender] = rest[header_bytes + body_bytes :]
    assert not any(streams.values()), "a record was cut short"
