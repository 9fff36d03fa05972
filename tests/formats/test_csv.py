import pytest

from kuberoom.errors import InputError
from kuberoom.formats.csv import parse_sheet

# 2026-01-31T14:05:00Z: 20,484 days after 1970, and 50,700 seconds.
MOMENT = 20_484 * 86_400 + 50_700


def sheet(text):
    return parse_sheet(text, "a.csv", ["time", "cpu_cores"], ["phase"])


def column(*cells, delimiter=";"):
    rows = [f'"{cell}"{delimiter}"{cell}"{delimiter}x' for cell in cells]
    return sheet("\n".join([delimiter.join(["time", "cpu_cores", "phase"]), *rows]))


@pytest.mark.parametrize(
    "text",
    [
        "time,cpu_cores\n1,0.5\n2,1.5\n",
        "Time;CPU Cores\r\n1;0,5\r\n;\r\n\r\n2;1,5\r\n",
        "sep=;\nUsage, January\n\ncpuCores;note;TIME;\n0,5;a;1;\n1,5;b;2;",
        "time\tcpu-cores\r1\t0.5\r2\t 1.5 \r",
        'time, cpu_cores\n1, "0,5"\ntime, cpu_cores\n2, "1,5"\n',
    ],
)
def test_layouts_give_the_same_columns(text):
    assert sheet(text).times("time") == [1, 2]
    assert sheet(text).numbers("cpu_cores") == [0.5, 1.5]


@pytest.mark.parametrize(
    ("cells", "whole", "expected"),
    [
        (["1,234", "0,5"], False, [1.234, 0.5]),
        (["1,234", "0.5"], False, [1234, 0.5]),
        (["1.234", "1.234,5"], False, [1234, 1234.5]),
        (["1.234"], False, [1.234]),
        (["1.234"], True, [1234]),
        (["1,234,567", "1\u202f234"], True, [1234567, 1234]),
        (["1,5E+09", "", "N/A"], True, [1.5e9, None, None]),
    ],
)
def test_a_column_decides_its_decimal_mark(cells, whole, expected):
    assert column(*cells).numbers("cpu_cores", whole=whole) == expected


@pytest.mark.parametrize(
    "cell",
    [
        str(MOMENT),
        f"{MOMENT}000",
        f"{MOMENT:,}",
        "2026-01-31T14:05:00Z",
        "2026-01-31 16:05:00+02:00",
        "2026-01-31 14:05:00 UTC",
        "2026/01/31 14:05",
        "31.01.2026 14:05",
        "31/01/26 14:05:00",
        "1/31/2026 2:05 PM",
        "31-Jan-2026 14:05",
        "Sat, 31 Jan 2026 09:05:00 -0500",
        "January 31st, 2026 at 2:05 p.m.",
        "46053,586805556",
    ],
)
def test_spellings_of_one_moment(cell):
    assert column(cell).times("time") == [MOMENT]


def test_one_date_settles_the_order_for_its_column():
    first, second = column("02/01/2026 00:00", "13/01/2026 00:00").times("time")

    assert second - first == 11 * 86_400


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (lambda: column("01/02/2026 10:00").times("time"), "a.csv:2: .* day or the month"),
        (lambda: column("1", "soon").times("time"), "a.csv:3: time: 'soon' is not a date"),
        (lambda: column("1.77E+09").times("time"), "a.csv:2: .* lost digits"),
        (lambda: column("1,234", delimiter=",").numbers("cpu_cores"), "decimals or thousands"),
        (lambda: column("0,5", "0.5").numbers("cpu_cores"), "a.csv:3: .* not a number"),
        (lambda: column("1e999").numbers("cpu_cores"), "not a number"),
        (lambda: column("-1").numbers("cpu_cores"), "a.csv:2: cpu_cores: '-1' is negative"),
        (lambda: sheet("title\ntime,cpu\n1,2"), "a.csv:2: the header lacks cpu_cores"),
        (lambda: sheet("time,cpu_cores\n1,0,5"), "a.csv:2: .* decimal comma"),
        (lambda: sheet("time,cpu_cores\n1,2\n3"), "a.csv:3: .* cut short"),
        (lambda: sheet("time,cpu_cores,Time\n1,2,3"), "time appears twice"),
        (lambda: sheet("time,cpu_cores\n\n"), "no rows"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused(read, message):
    with pytest.raises(InputError, match=message):
        read()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_long_file_keeps_its_line_numbers_and_one_decimal_mark(monkeypatch, end):
    monkeypatch.setattr("kuberoom.formats.csv.BATCH_ROWS", 1000)
    rows = ["time;cpu_cores", *(f"{n};1.234" for n in range(19_999)), "19999;0,5"]

    long = sheet(end.join(rows))

    assert long.times("time") == list(range(20_000))
    assert long.numbers("cpu_cores") == [1234] * 19_999 + [0.5]
    assert long.columns["time"][12_345] == "12345"
    with pytest.raises(InputError, match=r"a\.csv:20002: cpu_cores: 'x'"):
        sheet(end.join([*rows, "1;x"])).numbers("cpu_cores")


@pytest.mark.parametrize("other", ["", ",", "# a, note", "time,cpu_cores", "\x1a,", " , "])
def test_a_row_that_is_no_data_is_skipped_wherever_it_is(other):
    rows = [f"{n},{n}.5" for n in range(2000)]
    text = "\n".join(["time,cpu_cores", *rows[:700], *[other] * 1100, *rows[700:]])

    assert sheet(text).numbers("cpu_cores") == [n + 0.5 for n in range(2000)]
    with pytest.raises(InputError, match=r"a\.csv:3102: cpu_cores: '1\.2\.3'"):
        sheet(f"{text}\n1,1.2.3").numbers("cpu_cores")


def test_digits_too_many_for_a_float_are_no_number():
    with pytest.raises(InputError, match="not a number"):
        column("9" * 400).numbers("cpu_cores")
