"""What the harness is told of a cell. A setting is a flag on the host, and a field on a device."""

from dataclasses import dataclass

from tlscost.profiler.credentials.generated import SERVER_NAME, USUAL_TIME, Credentials
from tlscost.store.measurements import Cell
from tlscost.store.record_options import LinkSettings
from tlscost.tls.protocols import DTLS12, Variant


@dataclass(frozen=True)
class Scenario:
    cell: Cell
    credentials: Credentials
    link: LinkSettings

    @property
    def has_own_group(self) -> bool:
        """Whether it is another one than the harness would take from the level."""
        level = self.credentials.level
        return self.cell.group not in ("", level.curve, level.dh_group)

    @property
    def settings(self) -> dict[str, str]:
        """Those that are not the harness's defaults."""
        cell, link, keys = self.cell, self.link, self.credentials
        is_dtls = cell.protocol == DTLS12
        chosen = {
            "protocol": cell.protocol * (cell.protocol != Variant().protocol),
            "resume": cell.resume * (cell.resume != Variant().resume),
            "client-auth": cell.client_auth * (cell.client_auth != Variant().client_auth),
            "key-exchange": cell.key_exchange,
            "group": cell.group * self.has_own_group,
            "mtu": link.mtu_bytes * is_dtls,
            "connection-id": link.connection_id_bytes * is_dtls,
            "max-fragment": link.max_fragment_bytes,
            "restartable": link.restart_operations,
            "name": keys.server_name * (keys.server_name != SERVER_NAME),
            "time": keys.time * (keys.time != USUAL_TIME),
        }
        return {name: str(value) for name, value in chosen.items() if value}
