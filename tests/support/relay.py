"""Stands between two peers on loopback and counts what passes, knowing nothing of the harness."""

import selectors
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress

LOOPBACK = "127.0.0.1"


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
