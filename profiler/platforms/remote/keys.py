"""All that our client takes to a user's server. None of it is generated or stood in for."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.build import cache
from tlscost.profiler.credentials import certificate as one
from tlscost.profiler.credentials import leaf, user
from tlscost.profiler.credentials.chain import load_chain
from tlscost.profiler.credentials.files import MOST_BYTES, read_certificates
from tlscost.profiler.credentials.generated import Credentials
from tlscost.profiler.credentials.request import OwnRequest
from tlscost.profiler.platforms.remote.endpoint import Endpoint, host_name
from tlscost.profiler.progress import Progress
from tlscost.text.files import read_bytes
from tlscost.text.formatting import printable
from tlscost.tls.levels import OWN, Level

REQUEST_FILE = "request"

# The server chooses the keys and the groups.
_LEVEL = Level(OWN, 0, "", 0, "")
_USUAL_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


@contextmanager
def guest_keys(own: OwnRequest, endpoint: Endpoint, progress: Progress) -> Iterator[Credentials]:
    name = host_name(own.server_name.strip()) if own.server_name is not None else endpoint.host
    if not name:
        raise InputError(
            f"--server-name '{printable(own.server_name or '')[:80]}' is no host name. "
            "Pass one that the server's certificate holds, without a port."
        )
    trusted = read_certificates(own.server.ca or _system_bundle(), is_bundle=True)
    if not own.server.ca:
        progress.note(
            f"Trusting the system's {len(trusted)} roots. Parsing them is in setup and in the "
            "heap's peak; pass --ca with the few that your device holds."
        )
    description: dict[str, object] = {"stand_in": False, "server_name": name}
    with cache.workspace() as workspace:
        folder = workspace / OWN
        folder.mkdir()
        user.write_level(folder, _LEVEL)
        user.write_trusted(folder, "server", trusted)
        request = read_bytes(own.request, MOST_BYTES) if own.request else b""
        (folder / REQUEST_FILE).write_bytes(request)
        if own.client.chain:
            chain = load_chain(own.client.chain, own.client.key, [], progress)
            leaf.require_purpose(chain.leaf, "client")
            user.write_identity(folder, "client", chain)
            description["client"] = {"stand_in": False, "chain": [*map(one.describe, chain.sent)]}
        fingerprint = cache.digest(user.public_digest(folder), name)
        sections = {"certificates": {**description, "trusted": len(trusted)}}
        yield Credentials(_LEVEL, folder, fingerprint, name, sections=sections)


def _system_bundle() -> Path:
    for place in (ssl.get_default_verify_paths().cafile, *_USUAL_BUNDLES):
        if place and Path(place).is_file():
            return Path(place)
    raise InputError("this system has no bundle of trusted roots. Pass the server's CA as --ca.")
