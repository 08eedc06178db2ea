"""A pre-shared key's file, as people save it."""

import base64
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlscost.errors import InputError
from tlscost.profiler.credentials.psk import read_psk
from tlscost.profiler.progress import Progress

KEY = Random(1).randbytes(16)
HEX = KEY.hex()
SAVED = {
    "binary": KEY,
    "plain": HEX.encode(),
    "Notepad": f"\N{BOM}{HEX.upper()}\r\n\r\n".encode(),
    "PowerShell": f"{HEX}\r\n".encode("utf-16"),
    "prefix": f" 0x{HEX} \n".encode(),
    "od": f" {KEY[:8].hex(' ')}\n {KEY[8:].hex(' ')}\n".encode(),
    "OpenSSL": f"{KEY[:8].hex(':')}:\n    {KEY[8:].hex(':')}\n".encode(),
    "C": ("{" + ", ".join(f"0x{byte:02X}" for byte in KEY) + "};\n").encode(),
    "comment": f'# für Gerät 7\n"{HEX}"\n'.encode("latin-1"),
    "Mosquitto": f"other:{'ab' * 16}\r\nurn:dev:7:{HEX}\r\n".encode(),
}


def read(folder, data, identity="urn:dev:7"):
    (folder / "key").write_bytes(data)
    return read_psk(folder / "key", identity, Progress())


@pytest.mark.parametrize("form", SAVED)
def test_a_key_reads_the_same_however_it_was_saved(tmp_path, form):
    key = read(tmp_path, SAVED[form])
    assert key.secret == KEY and repr(KEY) not in repr(key)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "a key of 0 bytes"),
        (HEX[:-1], "not pairs of hexadecimal digits"),
        (f"{HEX}zz", "not pairs of hexadecimal digits"),
        (base64.b64encode(KEY).decode(), "base64 -d"),
        (f"other:{HEX}", "no line IDENTITY:HEX"),
        (f"urn:dev:7:{HEX}\nurn:dev:7:{HEX[2:]}", "2 keys"),
        (HEX * 33, "from 1 to 512"),
        (HEX * 40_000, "larger than 1 MiB"),
    ],
    ids=range(8),
)
def test_an_unusable_file_is_refused_without_a_quotation(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(tmp_path, text.encode())
    assert HEX[:8] not in str(caught.value) and caught.value.__cause__ is None


def test_the_key_is_refused_as_its_own_identity(tmp_path):
    with pytest.raises(InputError, match="is the key itself") as caught:
        read(tmp_path, KEY, identity=HEX.upper())
    assert HEX[:8] not in str(caught.value).lower()


@given(st.randoms(use_true_random=True), st.sampled_from([16, 32, 48]))
def test_a_random_key_is_itself_in_either_form(tmp_path_factory, random, size):
    folder, key = tmp_path_factory.getbasetemp(), random.randbytes(size)
    assert read(folder, key.hex().encode()).secret == key
    # One that happens to be all text is refused, and never misread.
    with suppress(InputError):
        assert read(folder, key).secret == key


@given(st.text("0aF:x# \n,-é\0", max_size=24))
def test_any_text_is_a_key_or_an_error(tmp_path_factory, text):
    with suppress(InputError):
        assert read(tmp_path_factory.getbasetemp(), text.encode()).secret
