"""What became of --max-fragment at a user's server, by the records of the handshake."""

import errno
from collections.abc import Iterator

from tlscost.profiler.platforms.remote.diagnosis import joined_bytes
from tlscost.profiler.sweep.confirmation import JOINS_FROM, UnsupportedError, long_record
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store.conditions import RecordOptions
from tlscost.store.remarks import OVER_LENGTH

_HANDSHAKE, _CHANGE_CIPHER_SPEC = 22, 20
_SERVER_HELLO = b"\x02"
_MAX_FRAGMENT_LENGTH = 1
_RECORD_OVERFLOW = 22
_BEFORE_SESSION_ID = 2 + 32  # the version and the random bytes
_AFTER_SESSION_ID = 2 + 1 + 2  # the suite, the compression and the length of the extensions


def fragment_remarks(lines: Lines, options: RecordOptions, *, is_dtls: bool) -> list[str]:
    """Of a handshake that was completed. Empty if both peers agreed, and kept to that."""
    most, records = options.max_fragment_bytes, list(_records(lines, is_dtls=is_dtls))
    if not most:
        return []
    if not _has_agreed(records, is_dtls=is_dtls):
        return ["the server ignored --max-fragment, and may send records of 16,384 bytes"]
    remarks = []
    if (longest := max(map(len, records))) > most:
        remarks.append(f"the server's record of {longest:,} bytes is {OVER_LENGTH} of {most:,}")
    if record := long_record("client", lines, options):
        remarks.append(f"{record}, which a conforming server refuses")
    return remarks


def by_fragments(lines: Lines, options: RecordOptions) -> UnsupportedError | None:
    """Why a handshake of TLS 1.2 failed, if the agreed length was the cause."""
    records = list(_records(lines, is_dtls=False))
    if not lines.all("trouble") or not _has_agreed(records, is_dtls=False):
        return None
    facts = lines.one("trouble")
    alert, error = int(facts["alert"]), int(facts["errno"])
    # The server may be gone before the client has sent the rest, and read the alert.
    is_gone = not alert and (facts["closed"] == "1" or error in (errno.EPIPE, errno.ECONNRESET))
    if (record := long_record("client", lines, options)) and (is_gone or alert == _RECORD_OVERFLOW):
        return UnsupportedError(f"{record}, and the server aborted the handshake")
    is_split = [len(each) < 4 + _number(each[1:4]) for each in records]
    if is_split[-1] and not (any(is_split[:-1]) or is_gone or alert or error):
        return UnsupportedError(
            f"the server split a message at the agreed length, and {JOINS_FROM}"
        )
    return None


def _has_agreed(records: list[bytes], *, is_dtls: bool) -> bool:
    """Whether the ServerHello repeats the extension."""
    hello = next((each for each in records if each[:1] == _SERVER_HELLO), b"")
    header_bytes = 12 if is_dtls else 4
    body = hello[header_bytes : header_bytes + _number(hello[1:4])][_BEFORE_SESSION_ID:]
    extensions = body[1 + _number(body[:1]) + _AFTER_SESSION_ID :]
    while extensions and _number(extensions[:2]) != _MAX_FRAGMENT_LENGTH:
        extensions = extensions[4 + _number(extensions[2:4]) :]
    return bool(extensions)


def _records(lines: Lines, *, is_dtls: bool) -> Iterator[bytes]:
    """The server's, without their headers."""
    heard, header_bytes = joined_bytes(lines, "heard").get(0, b""), 13 if is_dtls else 5
    while heard and heard[0] in (_HANDSHAKE, _CHANGE_CIPHER_SPEC):
        end = header_bytes + _number(heard[header_bytes - 2 : header_bytes])
        yield heard[header_bytes:end]
        heard = heard[end:]


def _number(data: bytes) -> int:
    return int.from_bytes(data, "big")
