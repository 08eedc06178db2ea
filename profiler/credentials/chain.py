"""Puts a user's certificates in order, and follows them to a root as mbedTLS will."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

from cryptography import x509

from tlscost.errors import InputError
from tlscost.profiler.credentials import certificate as one
from tlscost.profiler.credentials.certificate import is_signed_by, name_text, title
from tlscost.profiler.credentials.files import read_certificates, read_key
from tlscost.profiler.progress import Progress
from tlscost.text.formatting import counted

MOST_SENT = 9  # a leaf, and MBEDTLS_X509_MAX_INTERMEDIATE_CA


@dataclass(frozen=True)
class Chain:
    sent: list[x509.Certificate]  # the leaf first, and then each one's issuer
    root: x509.Certificate | None  # the trusted certificate that verification ends in
    verified: int  # how many of `sent` lie below the root; the rest are only parsed
    key: one.PrivateKey | None

    @property
    def leaf(self) -> x509.Certificate:
        return self.sent[0]

    @property
    def path(self) -> list[x509.Certificate]:
        return [*self.sent[: self.verified], *([self.root] if self.root else [])]


def load_chain(
    path: Path, key_path: Path | None, trusted: list[x509.Certificate], progress: Progress
) -> Chain:
    """With nothing `trusted`, the root is the file's own, or unknown."""
    key, sent = _in_order(path, key_path, progress)
    for each in sent:
        one.require_parsable(each)
    trusted = trusted or _own_root(sent, progress)
    chain = _anchored(path, sent, trusted, key) if trusted else Chain(sent, None, len(sent), key)
    for child, issuer in pairwise(chain.path):
        _require_authority(issuer, child)
    for each in sent[: chain.verified]:
        if weak := one.weak_hash(each):
            fix = "Use one that is" if each == chain.leaf else "Trust it as the CA, or use one"
            raise InputError(
                f"{title(each)} is signed with {weak}, which mbedTLS does not accept in a chain. "
                f"{fix} signed with SHA-256, SHA-384 or SHA-512."
            )
    if spare := sent[max(chain.verified, 1) :]:
        progress.note(
            f"Verification ends before {', '.join(map(title, spare))}: measured as sent and "
            f"parsed. If the peer does not send that, take it out of {path} and trust it as the CA."
        )
    return chain


def valid_instant(*chains: Chain) -> int:
    """A time at which every certificate holds, so that an expired chain can be costed too."""
    path = [each for chain in chains for each in chain.path]
    newest = max(path, key=lambda each: each.not_valid_before_utc)
    oldest = min(path, key=lambda each: each.not_valid_after_utc)
    start, end = newest.not_valid_before_utc, oldest.not_valid_after_utc
    instant = int((start + min((end - start) / 2, timedelta(days=1))).timestamp())
    if start > end or end.timestamp() < 1:
        raise InputError(
            f"{title(oldest)} expired on {end:%Y-%m-%d}, before {title(newest)} began on "
            f"{start:%Y-%m-%d}, so they never verified together. Pass a current chain."
        )
    return max(instant, 1)


def _own_root(sent: list[x509.Certificate], progress: Progress) -> list[x509.Certificate]:
    """The certificate of the chain that a client would trust, if there is one."""
    for each in sent[1:]:
        if each.subject != each.issuer and (weak := one.weak_hash(each)):
            progress.note(
                f"Trusting {title(each)} as the root. It is cross-signed with {weak}, which "
                "mbedTLS does not accept, so a real client must trust it too."
            )
            return [each]
    return sent[-1:] if is_signed_by(sent[-1], sent[-1]) else []


def _in_order(
    path: Path, key_path: Path | None, progress: Progress
) -> tuple[one.PrivateKey | None, list[x509.Certificate]]:
    is_one_file = key_path is not None and key_path.resolve() == path.resolve()
    found = read_certificates(path, progress, has_key=is_one_file)
    if len(found) > MOST_SENT:
        raise InputError(
            f"{path} holds {len(found)} certificates, and mbedTLS follows a chain of at most "
            f"{MOST_SENT}. Pass only what the peer sends; a bundle of roots is the CA."
        )
    ends = [c for c in found if not any(o.issuer == c.subject != o.subject for o in found)]
    leaves = [each for each in ends if not _is_authority(each)] or ends or found
    key = None
    if key_path:
        key, leaves = _matching(key_path, path, leaves, Progress() if is_one_file else progress)
    if len(leaves) > 1:
        raise InputError(
            f"{path} holds more than one leaf: {title(leaves[0])} and {title(leaves[1])}. "
            "Keep one chain to a file."
        )
    sent = leaves[:1]
    while named := [c for c in found if c not in sent and c.subject == sent[-1].issuer]:
        issuers = [each for each in named if is_signed_by(sent[-1], each)]
        if not issuers and sent[-1].subject == sent[-1].issuer:
            break
        if not issuers:
            raise InputError(
                f"the signature on {title(sent[-1])} does not verify with {title(named[0])} in "
                f"{path}. Pass the issuer that signed it."
            )
        sent.append(issuers[0])
    if strays := [each for each in found if each not in sent]:
        progress.note(f"Left out, as no part of the chain: {', '.join(map(title, strays))}.")
    if sent != [each for each in found if each in sent]:
        progress.note(f"{path} is out of order. It is measured with the leaf first.")
    return key, sent


def _matching(
    key_path: Path, path: Path, leaves: list[x509.Certificate], progress: Progress
) -> tuple[one.PrivateKey, list[x509.Certificate]]:
    key = read_key(key_path, progress)
    owners = [each for each in leaves if one.public_key(each) == key.public_key()]
    if not owners or not isinstance(key, one.PrivateKey):
        raise InputError(
            f"the key in {key_path} is not that of {title(leaves[0])}, the leaf of {path}. "
            "Pass the leaf's own key."
        )
    return key, owners


def _anchored(
    path: Path,
    sent: list[x509.Certificate],
    trusted: list[x509.Certificate],
    key: one.PrivateKey | None,
) -> Chain:
    if sent[0] in trusted and sent[0].subject == sent[0].issuer:
        return Chain(sent, sent[0], 0, key)
    for count, each in enumerate(sent, start=1):
        if root := next((root for root in trusted if is_signed_by(each, root)), None):
            one.require_parsable(root)
            return Chain(sent, root, count, key)
    raise InputError(
        f"{path} does not verify: {title(sent[-1])} was signed by '{name_text(sent[-1].issuer)}', "
        f"whose key is not among the CA's {counted(len(trusted), 'certificate')}. "
        "Add the missing issuer to the chain, or pass the right CA."
    )


def _is_authority(certificate: x509.Certificate) -> bool:
    constraints = one.extension(certificate, x509.BasicConstraints)
    return constraints.ca if constraints else False


def _require_authority(issuer: x509.Certificate, child: x509.Certificate) -> None:
    usage = one.extension(issuer, x509.KeyUsage)
    is_old_root = issuer.version == x509.Version.v1 and issuer.subject == issuer.issuer
    if not is_old_root and not (_is_authority(issuer) and (not usage or usage.key_cert_sign)):
        raise InputError(
            f"{title(issuer)} signed {title(child)}, but is not marked as a CA that may sign "
            "certificates, so mbedTLS refuses the chain. Issue it with CA:TRUE and keyCertSign."
        )
