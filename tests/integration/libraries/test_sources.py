"""Archives as people bring them, and upstream's release where apt has none. All on loopback."""

import hashlib
import io
import shutil
import tarfile
import threading
import urllib.request
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.made_tree_4 import TREE_4
from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls import source
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.build import apt, cache, download
from tlscost.profiler.primitives import algorithms
from tlscost.profiler.progress import Progress

TREE = {
    "include/mbedtls/build_info.h": b'#define MBEDTLS_VERSION_STRING "3.6.1"\n',
    "include/mbedtls/mbedtls_config.h": b"#define MBEDTLS_AES_C\n",
    "library/ssl_tls.c": b"int tls;\n",
    "library/error.c": b"int error;\n",
    "library/aes.c": b"int aes;\n",
}
APPLE_DOUBLE = b"\0\5\26\7\0\2\0\0Mac OS X        "


def tarball(files, **options):
    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode="w:bz2", **options) as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(f"top/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return buffer.getvalue()


def zipped(files):
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w") as bundle:
            for name, content in files.items():
                bundle.writestr(name, content)
        return buffer.getvalue()


def files_of(found):
    return {str(f.relative_to(found.folder)): f.read_bytes() for f in found.folder.rglob("*.[ch]")}


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return cache.cache_root()


@pytest.fixture
def read(own_cache, tmp_path):
    def read(content):
        (tmp_path / "archive").write_bytes(content)
        return get_source(str(tmp_path / "archive"), Progress())

    return read


def test_what_macos_packs_beside_a_file_is_no_source(read, tmp_path):
    plain = read(tarball(TREE))
    beside = {"library/._aes.c": APPLE_DOUBLE, "include/mbedtls/._aes.h": APPLE_DOUBLE}
    assert read(tarball(TREE | beside)) == plain
    assert read(zipped(TREE | {"__MACOSX/library/._ssl_tls.c": APPLE_DOUBLE})) == plain
    tree = shutil.copytree(plain.folder, tmp_path / "tree")
    (tree / "library/._aes.c").write_bytes(APPLE_DOUBLE)
    (tree / "library/.#aes.c").symlink_to("an editor's lock")
    assert get_source(str(tree), Progress()) == plain
    assert files_of(plain) == TREE


@pytest.mark.parametrize(
    ("offset", "value", "cause"), [(8, 1, "has a password"), (10, 9, "packed in a way")]
)
def test_a_zip_that_cannot_be_read(read, offset, value, cause):
    """Sets the flag of encryption, or the method Deflate64, in the zip's directory."""
    content = bytearray(zipped(TREE))
    content[content.index(b"PK\1\2") + offset] = value
    with pytest.raises(InputError, match=f"{cause}.*Unpack it"):
        read(content)


def test_a_name_in_latin_1(read):
    def with_name(name):
        return tarball(TREE | {name: b""}, format=tarfile.GNU_FORMAT, encoding="latin-1")

    with pytest.raises(InputError, match=r"'library/gr\\xf6\\xdfe.c', whose name is not plain"):
        read(with_name("library/größe.c"))
    assert files_of(read(with_name("docs/größe.txt"))) == TREE


def test_a_tilde_of_no_user(own_cache):
    with pytest.raises(InputError, match="there is no library at ~no-such-user"):
        get_source("~no-such-user", Progress())


@pytest.mark.parametrize("damage", [shutil.rmtree, lambda f: (f / "library/aes.c").write_text("")])
def test_an_archives_tree_is_unpacked_again(read, damage):
    damage(read(tarball(TREE)).folder)
    assert files_of(read(tarball(TREE))) == TREE


class Upstream(BaseHTTPRequestHandler):
    """As GitHub does, it sends the client on to another path."""

    def do_GET(self):
        self.server.paths.append(self.path)
        is_there = self.path == "/asset"
        self.send_response(self.server.status if is_there else 302)
        self.send_header("Location", "/asset")
        self.end_headers()
        with suppress(ConnectionError):
            for piece in self.server.pieces() if is_there else ():
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(own_cache, monkeypatch):
    """Serves a tiny release that is pinned as 3.6, on a machine whose apt has nothing."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.release = tarball(TREE)
        server.paths, server.status, server.pieces = [], 200, lambda: [server.release]
        server.url, server.ended = f"http://127.0.0.1:{server.server_port}", threading.Event()
        sha256 = hashlib.sha256(server.release).hexdigest()
        pinned = download.Tarball(f"{server.url}/mbedtls-3.6.1.tar.bz2", sha256)
        monkeypatch.setattr(source, "UPSTREAM", {"3.6": pinned})
        monkeypatch.setattr(apt, "try_download", lambda *_: "no such package")
        monkeypatch.setattr(urllib.request, "_opener", None)  # it remembers the proxies
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv(download.MIRROR_VARIABLE)
        monkeypatch.delenv(apt.MIRROR_VARIABLE, raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()


def test_upstreams_release_is_downloaded_once(server):
    for _ in range(2):
        assert files_of(get_source("3.6", Progress())) == TREE
    assert server.paths == ["/mbedtls-3.6.1.tar.bz2", "/asset"]


def test_mbedtls_4_comes_from_upstream_without_apt(server, monkeypatch):
    server.release = tarball(TREE_4)
    sha256 = hashlib.sha256(server.release).hexdigest()
    monkeypatch.delattr(apt, "try_download")
    source.UPSTREAM["4"] = download.Tarball(f"{server.url}/mbedtls-4.1.0.tar.bz2", sha256[::-1])
    with pytest.raises(InputError, match=r"could not be downloaded.*its SHA-256.*--library PATH"):
        get_source("4", Progress())
    source.UPSTREAM["4"] = download.Tarball(f"{server.url}/mbedtls-4.1.0.tar.bz2", sha256)
    for spelling in ("4", "4.1", "v4.1.0"):
        assert files_of(get_source(spelling, Progress())) == TREE_4
    assert server.paths.count("/asset") == 2


@pytest.mark.parametrize("damage", [lambda f: f.unlink(), lambda f: f.write_bytes(b"")])
def test_a_damaged_download_is_fetched_again(server, own_cache, damage):
    get_source("3.6", Progress())
    (file,) = (own_cache / "downloads/3.6").iterdir()
    damage(file)
    assert files_of(get_source("3.6", Progress())) == TREE
    assert (file.read_bytes(), server.paths.count("/asset")) == (server.release, 2)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_download_of_0_1_0_is_kept_if_it_is_whole(server, own_cache, is_cut):
    (entry := own_cache / "downloads/3.6").mkdir(parents=True)
    (entry / "mbedtls_3.6.1.orig.tar.bz2").write_bytes(server.release[: 50 if is_cut else None])
    assert files_of(get_source("3.6", Progress())) == TREE
    assert (bool(server.paths), len(list(entry.iterdir()))) == (is_cut, 1)


def forever(server):
    while not server.ended.is_set():
        yield bytes(4096)


def silence(server):
    server.ended.wait()
    return []


@pytest.mark.parametrize(
    ("status", "pieces", "limits", "cause"),
    [
        (200, lambda _: [tarball(TREE | {"library/aes.c": b""})], {}, "its SHA-256 is"),
        (200, lambda server: [server.release[:-1]], {}, "its SHA-256 is"),
        (404, lambda _: [], {}, "Not Found"),
        (200, forever, {"LIMIT_BYTES": 2**20}, "larger than 1 MiB"),
        (200, forever, {"DEADLINE_S": 0}, "took over 0 s"),
        (200, silence, {"SILENCE_S": 0.05}, "timed out"),
    ],
)
def test_a_bad_download_is_refused(server, own_cache, monkeypatch, status, pieces, limits, cause):
    server.status, server.pieces = status, lambda: pieces(server)
    for name, value in limits.items():
        monkeypatch.setattr(download, name, value)
    with pytest.raises(InputError, match=f"no such package.*{cause}.*--library PATH"):
        get_source("3.6", Progress())
    assert [file.name for file in own_cache.rglob("*") if file.is_file()] == [".3.6.lock"]


def test_no_download_without_a_hash_or_past_a_named_mirror(server, monkeypatch):
    with pytest.raises(InputError, match=r"\(no such package\)"):
        get_source("2.28", Progress())
    monkeypatch.setenv(apt.MIRROR_VARIABLE, "file:///our-mirror")
    with pytest.raises(InputError, match=r"\(no such package\)"):
        get_source("3.6", Progress())
    assert server.paths == []
    monkeypatch.setenv(download.MIRROR_VARIABLE, f"{server.url}/our/folder/")
    get_source("3.6", Progress())
    assert server.paths[0] == "/our/folder/mbedtls-3.6.1.tar.bz2"


def test_libtomcrypt_comes_the_same_way(server, own_cache, monkeypatch):
    server.release = tarball({"src/headers/tomcrypt.h": b"int tom;\n"})
    monkeypatch.setenv(download.MIRROR_VARIABLE, server.url)
    monkeypatch.setenv(algorithms.TOMCRYPT_VARIABLE, "~no-such-user")
    with pytest.raises(InputError, match="names ~no-such-user, which has no"):
        algorithms.shipped_algorithms(["rc5*"], Progress())
    monkeypatch.delenv(algorithms.TOMCRYPT_VARIABLE)
    with pytest.raises(InputError, match=r"crypt-1\.18\.2\.tar\.xz failed too: its SHA-256 is"):
        algorithms.shipped_algorithms(["rc5*"], Progress())
    pinned = download.Tarball("crypt.tar", hashlib.sha256(server.release).hexdigest())
    monkeypatch.setattr(algorithms, "_TOMCRYPT_UPSTREAM", pinned)
    algorithms.shipped_algorithms(["rc5*"], Progress())
    assert [file.read_bytes() for file in own_cache.rglob("tomcrypt.h")] == [b"int tom;\n"]


def test_the_pinned_hash_is_that_of_the_real_release(tmp_path, monkeypatch):
    """Debian packs upstream's own tarball of 3.6, so a folder with that can be the mirror."""
    from_apt, pinned = get_source("3.6", Progress()), source.UPSTREAM["3.6"]
    if from_apt.version not in pinned.name:
        pytest.skip(f"apt has {from_apt.version}, which is not the pinned release")
    (real,) = (cache.cache_root() / "downloads/3.6").iterdir()
    (tmp_path / pinned.name).symlink_to(real)
    (folder := tmp_path / "new").mkdir()
    monkeypatch.setenv(apt.MIRROR_VARIABLE, (tmp_path / "empty-mirror").as_uri())
    monkeypatch.setenv(download.MIRROR_VARIABLE, tmp_path.as_uri())
    assert download.try_source("mbedTLS", "3.6", pinned, folder, Progress()) is None
    assert (folder / pinned.name).read_bytes() == real.read_bytes()
