"""The cross-processor model: against sums done by hand, and against the paper."""

import runpy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT, rows, shared, tlscost
from support.made_primitives import line, made_primitives
from tlscost.analysis.studies.cross_processor.model import TERMS, algorithm_named, fit, models
from tlscost.analysis.studies.cross_processor.times_file import read_times
from tlscost.errors import InputError

HEADER = "algorithm,size_bytes,action,platform,word_bits,mhz,multiply,isa,time_us"
# a is 6400 and b 1600; without a multiplier 320 more for each block; on a CISC 1280 more at first.
EXACT = f"""{HEADER}
IDEA,16,init,Small,8,4,no,RISC,200
IDEA,16,enc,Small,8,4,no,RISC,120
IDEA,16,init,Middle,16,10,yes,CISC,48
IDEA,16,enc,Middle,16,10,yes,CISC,20
IDEA,16,init,Large,32,100,yes,RISC,2
IDEA,16,enc,Large,32,100,yes,RISC,1
IDEA,64,enc,Large,32,100,yes,RISC,4
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "times.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def test_the_terms_are_recovered(saved):
    plain, refined = rows("model", saved(EXACT))
    names = ("a", "b", "a_no_multiply", "b_no_multiply", "a_cisc", "b_cisc", "worst_percent")
    expected = [6400, 1600, 0, 320, 1280, 0, 0]
    assert [float(refined[name]) for name in names] == pytest.approx(expected, abs=1e-6)
    assert plain["b_no_multiply"] == "" and float(plain["rms_percent"]) > 5


def test_relative_errors_are_minimised_and_a_platform_is_held_out_at_every_clock(saved):
    text = f"{HEADER}\nX,1,,A,8,1,no,RISC,1\nX,1,,B,8,1,no,RISC,2\nX,1,,B,8,2,no,RISC,1\n"
    (model,) = models(read_times(saved(text)).points, TERMS)
    # The least of (a/8 - 1)² + 2 (a/16 - 1)². One size gives no b.
    assert model.fit.parameters == {"a": pytest.approx(32 / 3)}
    assert [c.held_out_error_percent for c in model.checks] == pytest.approx([100, -50, -50])
    spread = model.spread(10)
    assert (spread.low, spread.high) == pytest.approx((5, 20))


def test_a_prediction_is_labelled_and_says_what_it_assumes(saved):
    flags = ("--word-bits", "64", "--clock", "50MHz", "--multiply", "no", "--sizes", "80")
    (row,) = rows("model", saved(EXACT), *flags)
    assert float(row["predicted_time_us"]) == pytest.approx((6400 + 10 * 1920) / (50 * 64))
    assert float(row["predicted_time_us_low"]) < 8 < float(row["predicted_time_us_high"])
    assert (row["origin"], row["reason"]) == ("predicted", "beyond the fitted word widths")
    assert "Pass --clock" in tlscost("model", saved(EXACT), *flags[:2], status=2).stderr
    assert "a file has none" in tlscost("model", saved(EXACT), "--library", "3.6", status=2).stderr


def test_each_point_has_its_error(saved):
    table = rows("model", saved(EXACT), "--view", "points", "--terms", "isa")
    assert [(row["blocks"], float(row["time_us"])) for row in table[:2]] == [("0", 200), ("2", 320)]
    for row in table:
        ratio = float(row["predicted_time_us"]) / float(row["time_us"])
        assert float(row["error_percent"]) == pytest.approx(100 * (ratio - 1))


@pytest.mark.parametrize(
    ("name", "blocks"),
    [
        ("SHA-1", {0: 1, 55: 1, 56: 2}),
        ("hmac_sha512", {111: 1, 112: 2}),
        ("blake2s", {0: 1, 64: 1, 65: 2}),
        ("ascon_encrypt", {7: 1, 8: 2}),
        ("aes128_gcm_encrypt", {16: 1, 17: 2}),
        ("mine", {100: 100}),
    ],
)
def test_blocks_include_the_padding(name, blocks):
    assert {size: algorithm_named(name).blocks(size) for size in blocks} == blocks


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (EXACT.replace("\n", "\r\n\r\n"), "utf-8-sig"),
        ("Timings, 2024\n\n" + EXACT.replace(",", "\t") + "Source: our lab\n", "utf-16"),
        (EXACT.replace(",", ";").replace(";200\n", ";200,0\n"), "cp1252"),
        (EXACT.replace(HEADER, HEADER.upper().replace("TIME_US", "Time (µs)")), "utf-8"),
        (EXACT.replace("yes", "TRUE").replace("enc,Large", "Encrypt, large "), "utf-8"),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(saved, text, encoding):
    assert read_times(saved(text, encoding)).points == read_times(saved(EXACT)).points


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mhz", "clock", "no column mhz"),
        ("RISC,200", 'RISC,"1,200"', "line 2: time_us '1,200' is ambiguous. Write 1200 or 1.2"),
        ("RISC,200", "RISC,1,5", "line 2 has more cells"),
        ("RISC,200", "RISC,0", "line 2: time_us '0' is no number above zero"),
        ("RISC,120", "VLIW,120", "line 3: isa"),
        ("64,enc", "Jan-26,enc", "formatted as text"),
        ("IDEA,16,init,Small,8,4,no,RISC,200\n", "", "Add its init row"),
    ],
)
def test_a_bad_file_is_refused_by_line(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        read_times(saved(EXACT.replace(old, new)))


@pytest.mark.parametrize("number", [2, 5, 8])
@pytest.mark.parametrize("separator", [";", "\t", "|", " ", "quoted"])
def test_a_row_with_another_separator_is_refused_by_its_line(saved, separator, number):
    lines = EXACT.splitlines()
    row = lines[number - 1]
    lines[number - 1] = f'"{row}"' if separator == "quoted" else row.replace(",", separator)
    with pytest.raises(InputError, match=f"line {number} is no row of the table"):
        read_times(saved("\n".join(lines)))


def test_a_row_that_sorting_put_above_the_header_is_refused(saved):
    header, first, *others = EXACT.splitlines()
    with pytest.raises(InputError, match="line 1 is no row of the table"):
        read_times(saved("\n".join([first, header, *others])))


def test_notes_and_unknown_columns_are_named(saved):
    table = EXACT.replace("\n", ",lab 2,7\n").replace("time_us,lab 2,7", "time_us,Where,")
    sample = read_times(saved(f"Runs of 3 May 2024, at 16 MHz\n{table}# 1,2,3\nPage 1 of 2\n"))
    assert [remark.partition(": ")[2] for remark in sample.remarks] == [
        "lines read as titles or notes, left out: 1, 10, 11.",
        "unknown columns, left out: 'Where', 11.",
    ]
    assert sample.points == read_times(saved(EXACT)).points


def test_an_unknown_column_that_tells_rows_apart_is_refused_but_repeats_are_not(saved):
    said = tlscost("model", saved(EXACT.replace("action", "step")), status=2).stderr
    assert "unknown column, 'step', and only that tells line 3 from line 2" in said
    repeats = (
        HEADER.replace("action", "run") + "\nX,1,run 1,A,8,1,no,RISC,1\nX,1,run 2,A,8,1,no,RISC,3"
    )
    assert [point.cost for point in read_times(saved(repeats)).points] == [1, 3]


@pytest.mark.parametrize(
    "spelling", ["1234,5", "1.234,5", "1,234.5", "1 234,5", "1'234.5", "+1234.50", "1,2345E3"]
)
def test_a_sheet_takes_a_number_in_any_local_spelling(saved, spelling):
    text = f"{HEADER}\nX,1,,A,8,1,no,RISC,".replace(",", ";") + spelling
    assert [point.cost for point in read_times(saved(text)).points] == [1234.5]


@settings(max_examples=150)
@given(st.integers(0, len(EXACT)), st.integers(0, 6), st.text('019.,;-e" \n\0xé', max_size=6))
def test_any_damage_gives_a_fit_or_a_clear_error(tmp_path_factory, at, cut, debris):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(EXACT[:at] + debris + EXACT[at + cut :], "utf-8")
    try:
        points = read_times(path).points
    except InputError as error:
        assert str(path) in str(error)
    else:
        checks = [check for model in models(points, TERMS) for check in model.checks]
        assert checks and all(abs(check.error_percent) < 1e3 for check in checks)


def test_counted_instructions_never_become_a_time(tmp_path):
    def folder(target, engine, scale):
        lines = [
            line("sha256", 64 * n - 9, scale * (100 + 1000 * n), engine=engine) for n in (1, 4)
        ]
        return made_primitives(tmp_path / target, lines, target)

    folders = folder("esp32c3", "qemu", 2), folder("host", "callgrind", 1)
    plain = rows("model", *folders)[0]
    assert (float(plain["a"]), float(plain["b"])) == pytest.approx((6400, 64000))
    assert (plain["unit"], plain["paper_a"]) == ("instruction_bits", "")
    (row,) = rows("model", *folders, "--word-bits", "16", "--sizes", "16")
    assert float(row["predicted_instructions"]) == pytest.approx(4400)
    assert not any("time" in column for column in row)
    refused = tlscost("model", *folders, "--word-bits", "16", "--clock", "8MHz", status=2)
    assert "no clock turns into time" in refused.stderr
    timed = [line("sha256", n, 1000 * n, engine="board") for n in (16, 64)]
    board = made_primitives(tmp_path / "board", timed, clock_hz=160_000_000)
    assert float(rows("model", board)[0]["b"]) == pytest.approx(48 * 160 * 32)
    caption = tlscost("model", board, "--view", "points").stdout
    assert "set-up is in no other" in caption and "includes its key's" not in caption
    assert "which are not time" in tlscost("model", board, *folders, status=2).stderr


def test_the_papers_tables_are_retraced():
    points = read_times(shared("reference/architecture_times.csv")).points
    steps = runpy.run_path(str(ROOT / "benchmarks/paper_model.py"))["steps"]
    page = (ROOT / "docs/studies/cross-processor.md").read_text("utf-8")
    misses = {}
    for name in dict.fromkeys(point.algorithm.name for point in points):
        own = [point for point in points if point.algorithm.name == name]
        assert "{a:,.0f} | {b:,.0f}".format(**fit(own).parameters) in page
        for row in steps(name, own):
            key = row["step"] if row["step"].startswith("Table") else name
            misses[key] = max(abs(row["a"] - row["paper_a"]), abs(row["b"] - row["paper_b"]))
    assert misses.pop("MD5") < 10
    assert {key for key, miss in misses.items() if miss > 1.5} == {"SHA-1", "Table 6, CISC"}
