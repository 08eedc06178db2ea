"""wolfSSL's source, as a tree or an archive. These trees are made up."""

import hashlib
import shutil

import pytest

from tlscost.errors import InputError
from tlscost.profiler.backends.wolfssl import source
from tlscost.profiler.build import apt, download
from tlscost.profiler.progress import Progress

TREE = {
    "wolfssl/version.h": '#define LIBWOLFSSL_VERSION_STRING "5.9.2"\n',
    "wolfssl/ssl.h": "int api;\n",
    "src/internal.c": "int tls;\n",
    "wolfcrypt/src/asn.c": "int asn;\n",
    "wolfcrypt/src/sp_x86_64_asm.S": "ret\n",
}


class Notes(Progress):
    def __init__(self):
        self.lines = []

    def note(self, message):
        self.lines.append(message)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name, text in {**TREE, "examples/client.c": "int main;\n"}.items():
        (file := tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return tmp_path / "tree"


def packed(tree, kind="gztar"):
    return shutil.make_archive(str(tree.with_name("packed")), kind, tree.parent, tree.name)


def test_a_tree_and_its_archives_are_one_source_whose_licence_is_named_once(tree):
    notes, paths = Notes(), [str(tree), packed(tree), packed(tree, "zip")]
    (found,) = {source.get_source(path, notes) for path in paths}
    kept = {str(f.relative_to(found.folder)): f.read_text() for f in found.folder.rglob("*.?")}
    assert (found.version, kept) == ("5.9.2", TREE)
    assert notes.lines == [source.LICENCE]
    assert all(map(source.is_wolfssl, [*paths, "wolfSSL"]))


def test_what_is_not_wolfssl(tree):
    (tree / "wolfssl/ssl.h").unlink()
    others = ["3.6", "~no-such-user", str(tree), packed(tree), str(tree / "src/internal.c")]
    assert not any(map(source.is_wolfssl, others))


def test_a_part_of_a_tree_or_another_major_release_is_refused(tree):
    (tree / "wolfssl/version.h").write_text(TREE["wolfssl/version.h"].replace("5.9.2", "4.8.1"))
    with pytest.raises(InputError, match=r"is wolfSSL 4\.8\.1.*--library wolfssl"):
        source.get_source(str(tree), Progress())
    shutil.rmtree(tree / "src")
    with pytest.raises(InputError, match="holds no whole wolfSSL"):
        source.get_source(str(tree), Progress())


def test_debians_tarball_must_have_the_pinned_hash(tree, monkeypatch):
    tarball = tree.with_name("wolfssl_5.9.2.orig.tar.gz")
    shutil.move(packed(tree), tarball)
    monkeypatch.setattr(apt, "_source_lines", lambda _: ["one"])
    monkeypatch.setattr(apt, "_download", lambda *_: tarball)
    monkeypatch.setenv(download.MIRROR_VARIABLE, (tree / "empty-mirror").as_uri())
    with pytest.raises(InputError, match=r"SHA-256 .* is not the release's.*--library PATH"):
        source.get_source("wolfssl", Progress())
    sha256 = hashlib.sha256(tarball.read_bytes()).hexdigest()
    monkeypatch.setattr(source, "UPSTREAM", download.Tarball("release.tar.gz", sha256))
    assert source.get_source("wolfssl", Progress()) == source.get_source(str(tree), Progress())
