"""How large each side's records can be, by a build's buffers and the options of its run."""

from dataclasses import dataclass

from tlscost.analysis.data.record_costs import RecordCurve
from tlscost.metrics import FULL_RECORD_BYTES, PEERS
from tlscost.store.conditions import FRAGMENT_SIZES
from tlscost.store.manifest import Manifest
from tlscost.tls.libraries import buffer_bytes
from tlscost.tls.protocols import has_tls13_handshake, uses_datagrams

_OTHER_PEER = dict(zip(PEERS, reversed(PEERS), strict=True))
# TLS 1.3 and connection ids pad a record within its buffer.
_MOST_PADDING_BYTES = 16


@dataclass(frozen=True)
class RecordLimits:
    manifest: Manifest
    protocol: str
    sides: tuple[str, ...] = ("client",)  # those that run on the device

    def record_bytes(self, sender: str, wanted: int, curve: RecordCurve) -> int:
        """What one record holds of a write of `wanted` bytes."""
        most, as_run = self._most_bytes(sender), curve.capacity_bytes
        buffers = [self._buffer(way) for way in ("IN", "OUT")]
        if None in buffers or most - as_run <= _MOST_PADDING_BYTES:
            return min(wanted, most, as_run)
        # Records are run between two copies of the build, and so fit the smaller of its buffers.
        # One direction may have room for more.
        mtu_bytes = self.manifest.record_options.mtu_bytes if uses_datagrams(self.protocol) else 0
        if not mtu_bytes:
            return min(wanted, most)
        in_datagram = mtu_bytes - curve.wire_overhead_bytes
        return min(
            wanted, most, in_datagram if in_datagram > min(filter(None, buffers)) else as_run
        )

    def assumptions(self, sizes: dict[str, int]) -> list[str]:
        """Where the build splits this much data, by sender, into smaller records than TLS's."""
        limits = {sender: self._most_bytes(sender) for sender in sizes}
        if all(most >= min(sizes[each], FULL_RECORD_BYTES) for each, most in limits.items()):
            return []
        return [
            f"records hold up to {limits['client']:,} bytes from the client and "
            f"{limits['server']:,} from the server, as this build and run allow"
        ]

    def conditions(self, sizes: dict[str, int]) -> list[str]:
        """What the other side must agree to, for this much data from each sender."""
        found = []
        for sender in (each for each in PEERS if each not in self._built_peers):
            most = self._most_bytes(sender)
            if most < min(sizes[sender], FULL_RECORD_BYTES):
                found.append(
                    f"the {sender} must agree to send no record over {most:,} bytes, where TLS "
                    f"allows {FULL_RECORD_BYTES:,}: {self._how_to_agree(sender, most)}"
                )
        return found

    def _how_to_agree(self, sender: str, most_bytes: int) -> str:
        if most_bytes == self.manifest.record_options.max_fragment_bytes:
            return "that is the maximum fragment length of this run, which a peer may ignore"
        how = (
            "a longer one overflows the build's input buffer, and ends the connection. Set it up so"
        )
        if has_tls13_handshake(self.protocol):
            return f"{how}, or have it honour the record_size_limit extension, which many do not"
        fragments = [each for each in FRAGMENT_SIZES if each <= most_bytes]
        if sender == "client" or not fragments:
            return how
        size = max(fragments)
        return (
            f"{how}, or ask it for a maximum fragment length, which many ignore; "
            f"`tlscost run --max-fragment {size}` measures that"
        )

    @property
    def _built_peers(self) -> tuple[str, ...]:
        """Those that have the build's buffers. Any other has full ones."""
        default_peer = self.manifest.default_peer
        return (_OTHER_PEER[default_peer],) if default_peer else self.sides

    def _most_bytes(self, sender: str) -> int:
        limits = (
            self._buffer("OUT") if sender in self._built_peers else None,
            self._buffer("IN") if _OTHER_PEER[sender] in self._built_peers else None,
            self.manifest.record_options.max_fragment_bytes,
            FULL_RECORD_BYTES,
        )
        return min(filter(None, limits))

    def _buffer(self, way: str) -> int | None:
        """None if the folder does not say. A board states only its macros."""
        build = self.manifest.build
        stated = build.configuration.get(f"MBEDTLS_SSL_{way}_CONTENT_LEN", "")
        size = buffer_bytes(build.limits, way) or (int(stated[:9]) if stated.isdecimal() else 0)
        return size if size > 0 else None
