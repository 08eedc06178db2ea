import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlscost.errors import InputError
from tlscost.text.formatting import brief
from tlscost.text.quantities import parse_percent, parse_size


@pytest.mark.parametrize(
    ("texts", "size"),
    [
        (["40000", "40,000", "40 000", "40_000", "40k", "40 kB", "40KB", " 40000 bytes"], 40_000),
        (["40KiB", "40 ki"], 40_960),
        (["1.5MB", "1500k"], 1_500_000),
    ],
)
def test_sizes_as_people_type_them(texts, size):
    assert {parse_size("--bytes", text) for text in texts} == {size}


@pytest.mark.parametrize(
    "text", ["", "-1", "1.5", "40.000", "1,5MB", "1,500kB", "4 kbit", "0.0001k"]
)
def test_an_unclear_size_is_refused(text):
    with pytest.raises(InputError, match=r"--bytes .* like 40000"):
        parse_size("--bytes", text)


@given(st.integers(0, 10**12), st.sampled_from(["{}", "{:,}", "{:_} B"]))
def test_a_size_reads_back(size, form):
    assert parse_size("--bytes", form.format(size)) == size


@given(st.text("0123456789.,_ kKMGiIbB%e-\u212a\u0663", max_size=12))
def test_any_text_is_a_number_or_a_clear_error(text):
    for parse in (parse_size, parse_percent):
        try:
            assert parse("--flag", text) >= 0
        except InputError as error:
            assert "--flag" in str(error)


@pytest.mark.parametrize(
    ("value", "metric", "text"),
    [
        (0, "cest", "0"),
        (999_600, "cest", "1 M"),
        (4_558_935, "cest", "4.56 M"),
        (31_573, "cpu_ns", "31.6 µs"),
    ],
)
def test_brief_numbers(value, metric, text):
    assert brief(value, metric) == text
