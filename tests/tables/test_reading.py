"""Files as people save them give the clean file's table, or a message that names the cause."""

import csv
import datetime as dt
import gzip
import io
import json
import pickle
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backprop.errors import BackpropError, DataError, SettingError, TooBigError
from backprop.settings import Settings
from backprop.tables import blocks
from backprop.tables.reading import Reading, read_table, stream_table
from backprop.tables.table import fold

CLEAN = "city,size,day\nŁódź,1.5,2024-01-31\nKraków,20.25,2024-02-01\nŁódź,-3,2024-02-13\n"
DAYS = [dt.datetime(2024, 1, 31), dt.datetime(2024, 2, 1), dt.datetime(2024, 2, 13)]
TABLE = {"city": ["Łódź", "Kraków", "Łódź"], "size": [1.5, 20.25, -3], "day": DAYS}
HEAD, BODY = CLEAN.split("\n", 1)


def plain(table):
    def cells(column):
        if column.kind == "text":
            return [column.words[code] if code >= 0 else None for code in column.values]
        return [value if value == value else None for value in column.values.tolist()]

    return {column.name: cells(column) for column in table.columns}


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    def save(content):
        path = folder / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    folder = tmp_path_factory.mktemp("tables")
    return save


@pytest.fixture
def read(save):
    return lambda content, **choices: plain(read_table(save(content), Reading(**choices)))


@pytest.fixture
def column(read):
    def column(*cells, **choices):
        return read("k\tx\n" + "".join(f"a{i}\t{c}\n" for i, c in enumerate(cells)), **choices)["x"]

    return column


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 256)


SAVINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "runs of spaces": "  " + CLEAN.replace(",", "  \t ").replace("\n", " \n "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",1.5", ', "1.5"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1250": CLEAN.encode("cp1250"),
    "gzip": gzip.compress(CLEAN.encode()),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "title": "Sizes, by city\n\n" + CLEAN,
    "padded title": "Sizes,,\n,,\n" + CLEAN,
    "details": "Exported,2024-03-01\nRows,3\n" + CLEAN,
    "comments": "# made by a script\n# " + CLEAN + "# the end\n",
    "group names": "Where,What,\n" + CLEAN,
    "units": f"{HEAD}\n,km,\n{BODY}",
    "empty rows": CLEAN.replace("\nK", "\n\n,,\n   \nK") + ",,\n,,,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after data only": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "separator after one row": CLEAN.replace("-31", "-31,"),
    "padded with commas": CLEAN.replace(",", ";").replace("\n", ";;,,\n"),
    "repeated header": CLEAN.replace("\nK", f"\n{HEAD}\nK"),
    "totals": CLEAN + "Total,18.75,\n",
    "footnote": CLEAN + "\nSource: the city office\n",
    "padded footnotes": CLEAN + ',,\n"Sizes, in km, as measured",,\nSource: the city,,\n',
    "separator after most rows": CLEAN.replace("1\n", "1,\n"),
    "savetxt header": "# " + CLEAN.replace(",", " "),
    "fence": f"```csv\n{CLEAN}```\n",
    "markdown": "".join(
        f"| {x.replace(',', ' | ')} |\n" for x in [HEAD, "---,---,---", *BODY.split()]
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_savings_give_the_clean_table(read, save, saving):
    assert read(SAVINGS[saving]) == TABLE
    expected = {"city": "text", "size": "target:number", "day": "date"}
    (part,) = stream_table(save(SAVINGS[saving]), Reading(), expected, {"header": True})
    assert plain(part) == TABLE


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "1 2 3", 4),
        ("1,2,3\n5,1,7\n2,9,4\n", "1 2 3", 3),
        ("39, a, 5, x,\n50, b, 7, y,\n38, a, 1, x,\n", "1 2 3 4", 3),
        ("Letter,1,2,3,4,5\nT,2,8,3,5,1\nI,5,12,3,7,2\n", "Letter 1 2 3 4 5", 2),
        ("land,2019,2020\nPL,5,8\nDE,7,7\n", "land 2019 2020", 2),
        ("0,1\n0.5,0.25\n1.5,0.75\n", "0 1", 2),
        ("sky,play\nsun,yes\nrain,no\nsun,yes\n", "sky play", 3),
        ("sun,yes\nrain,no\nsun,yes\n", "1 2", 3),
        (",x,x\n0,1,2\n1,5,3\n", "1 x x(2)", 2),
        ("Temp\n20,7\n17,9\n", "Temp", 2),
        ("1,5\n2,7\n", "1 2", 2),
        ("1,5;2,7\n3,5;4,1\n", "1 2", 2),
        ("2024-01-01 10:00\n2024-01-01 11:00\n", "1", 2),
        ("city\nNew York\nLos Angeles\nRome\n", "city", 3),
        ("x,y\n1,2\n", "x y", 1),
        ("a,b\n1,2\n3,4\n5,6\n7,7\n9,1\n25,20\n", "a b", 5),
        ("a,b\n1,2\n3,4\n5,6\n7,7\n9,1\n25,21\n", "a b", 6),
        ("name,score\nAnn,\nBob,2\nCy,3\n", "name score", 3),
        ("kind,n\npart,1\nring,2\nTotal,7\n", "kind n", 3),
    ],
)
def test_header_and_columns(save, text, names, rows):
    table = read_table(save(text))
    assert [column.name.replace(" ", "") for column in table.columns] == names.split()
    assert len(table) == rows


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\xa0234,5", "1 000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["12,500", "987"], [12500, 987]),
        (["$1,234", "-$5", "($7)"], [1234, -5, -7]),
        (["5,5 zł", "7 €"], [5.5, 7]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["−4", "4-", "+4", "１２", "1E-3", ".5"], [-4, -4, 4, 12, 0.001, 0.5]),
        (["1", "NA", "?", "", "null", "-", "#N/A", "None", "nAn"], [1, *[None] * 8]),
        (["18.00.00", "19.30.00"], [18, 19.5]),
        (["12:30 AM", "1:15 pm", "13:45"], [0.5, 13.25, 13.75]),
        ([f"{n} kg" for n in range(12)], list(range(12))),
    ],
)
def test_numbers(column, cells, values):
    assert column(*cells) == values


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y", "%d-%b-%y"),
        *("%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M"),
        *("%m/%d/%Y %I:%M:%S %p", "%Y-%m", "%m/%Y", "%b %Y", "%b-%y"),
    ],
)
def test_dates_agree_with_strptime(column, spelling):
    moments = [dt.datetime(1999, 1, 1) + n * dt.timedelta(days=97, seconds=4999) for n in range(40)]
    cells = [moment.strftime(spelling) for moment in moments]
    assert column(*cells) == [dt.datetime.strptime(cell, spelling) for cell in cells]
    assert column(*cells, "")[:-1] == column(*cells)


def test_zones_quarters_and_numbers_as_dates(column, read):
    assert column("2024-01-31T02:00+02:00", "2024-01-31 19:00-0500") == DAYS[:2]
    assert column("2024Q1", "2024-Q3") == [dt.datetime(2024, 1, 1), dt.datetime(2024, 7, 1)]
    assert read("date,n\n45322,45322\n20240201,45323\n") == {"date": DAYS[:2], "n": [45322, 45323]}


def test_choices_settle_doubts(column):
    assert column("01/02/2024", dates="day-first") == [dt.datetime(2024, 2, 1)]
    assert column("01/02/2024", dates="month-first") == [dt.datetime(2024, 1, 2)]
    assert column("1,234", decimal=",") == [1.234]
    assert column("1,234", decimal=".") == [1234]
    assert column("1", "2", "lost", "-200.0", missing=("LOST", "-200")) == [1, 2, None, None]
    assert column("1", "007", "z", categorical=("X",)) == ["1", "007", "z"]
    assert column("1", "2", "z", ignore=("2",)) == ["1", "2", "z"]


def test_categories(column):
    assert column("Red", "red ", "red", "dark  blue", "Dark blue", "dark  blue", "red.") == [
        *["red"] * 3,
        *["dark  blue"] * 3,
        "red",
    ]
    assert column("None", "Some", "NA", "?", "Some") == ["None", "Some", None, None, "Some"]
    assert column("EU", "NA", "AS", "") == ["EU", "NA", "AS", None]
    assert column("+", "-", "+") == ["+", "-", "+"]
    assert column(*"aAbBcC") == list("aAbBcC")
    assert column(*["1", "2", "3+"] * 4) == ["1", "2", "3+"] * 4
    assert fold("Passenger Id") == fold("PASSENGER_ID") == fold("passengerId")
    assert fold("1 23") != fold("12 3")


def test_a_mixed_column_is_text_with_a_note(column, caplog):
    tickets = [str(n) for n in range(100, 130)] + [f"PC {n}" for n in range(10)]
    assert column(*tickets) == tickets
    assert "'x' mixes numbers" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a,b\n1,2\n\n3,oops\n4,5\n6,7\n",
            "line 4, column 'b': 'oops'.*--missing oops.*--categorical b",
        ),
        ("name,b\nAnn,absent\nBob,5\nCy,7\n", "line 2, column 'b': 'absent'"),
        ('a,b\n"x\ny",2\nz,inf\nw,3\nv,4\n', "line 4, column 'b': 'inf'"),
        ("a,b\n1,2\n1,1e999\n1,2\n", "'1e999' is not a number"),
        ("a;b\nx;1.5\ny;2,5\nz;3.5\n", "line 3.*decimal mark"),
        ("a;b\nx;1,234\ny;5,678\n", "decimals or thousands.*--decimal"),
        ("a;b\nx;1.234\ny;5.678\n", "decimals or thousands.*--decimal"),
        ("a,b\n01/02/2024,1\n03/04/2024,2\n", "line 2.*--dates day-first"),
        ("a,b\n13/02/2024,1\n14/02/2024,1\n02/15/2024,2\n", "line 4.*day-first date"),
        ("a,b\n2023-02-28,1\n2023-02-29,2\n", "line 3.*not a date"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3.*2 cells where the table has 3"),
        ("a,b\n1,2\n4,5,6\n6,7\n", "line 3.*3 cells.*quotes"),
        ('a,b\n1,2\n3,"x\n4,5\n', "line 3: a quote opens"),
        ("x,5,7,1\n1,2,9,4\n2,4,4,4\n3,1,1,5\n", "--header or --no-header"),
        ("x,y\n1,5,2,7\n3,5,4,1\n", "line 2.*4 cells where the table has 2"),
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ('[{"a": 1, "b": 2}]', "not a table"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        (b"PK\3\4 broken", "as a workbook"),
        ("3 2 1\n0 0\n0\n0 1\n1\n", "holds 6 values.*promises 3 patterns"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_limits_and_bad_choices(read, tmp_path):
    with pytest.raises(TooBigError, match="100,000"):
        read("1," * 100_001)
    with pytest.raises(TooBigError, match="16 MB"):
        read(b"a" * (2**24 + 2**21))
    with pytest.raises(DataError, match="Cannot read"):
        read_table(tmp_path)
    with pytest.raises(DataError, match=r"no column 'nope'. Its columns are city, size, day"):
        read(CLEAN, categorical=("nope",))
    for choice in ({"separator": ";;"}, {"decimal": "x"}, {"encoding": "hex"}, {"dates": "iso"}):
        with pytest.raises(SettingError):
            Settings.of(**choice)


def test_table_methods_and_spelling(save):
    table = read_table(save("Title\n\nCode,Rate\n007,1.0\n\n12,2.50\n007,NA\n"))
    assert table.lines.tolist() == [4, 6, 7]
    assert table.find("code") is table.find(1) is table.find("1") is table.columns[0]
    assert table.find("Code").spelling == {7: "007", 12: "12"}
    part = pickle.loads(pickle.dumps(table)).take(np.array([1]))
    assert (plain(part), part.lines.tolist()) == ({"Code": [12], "Rate": [2.5]}, [6])
    assert part.find("rate").spelling == {2.5: "2.50"}
    assert json.loads(json.dumps(table.layout)) == table.layout


def test_late_rows_count_as_much_as_early_ones(read, small_blocks):
    rows = [(f"{n:03}", f"{n}.5", "", f"0{n % 9 + 1}/02/2024") for n in range(3000)]
    rows += [(f"T{n}", "$2", "2024-01-31", "13/02/2024") for n in range(900)]
    table = read("id,x,late,day\n" + "".join(",".join(row) + "\r\n" for row in rows))
    assert table["id"] == [row[0] for row in rows]
    assert table["x"] == [n + 0.5 for n in range(3000)] + [2] * 900
    assert table["late"] == [None] * 3000 + [DAYS[0]] * 900
    assert table["day"][0] == DAYS[1]


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in [[], ["Sizes"], list(TABLE), *zip(*TABLE.values(), strict=True)]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    for choices in ({}, {"sheet": "data"}, {"sheet": "2"}, {"decimal": ","}):
        table = read_table(path, Reading(**choices))
        assert (plain(table), table.lines.tolist()) == (TABLE, [4, 5, 6])
    with pytest.raises(DataError, match="It has Sheet, Data"):
        read_table(path, Reading(sheet="other"))
    sheet["XFD1000000"] = "stray"
    book.save(path)
    with pytest.raises(TooBigError, match="column XFD"):
        read_table(path)


@pytest.mark.parametrize("text", ["2 2 1\n0 1\n1\n-1 .5\n0\n", "2 2 1\r\n0 1 1 -1\r\n.5 0"])
def test_fann(save, text):
    table = read_table(save(text))
    assert (plain(table), table.outputs) == ({"1": [0, -1], "2": [1, 0.5], "3": [1, 0]}, 1)
    assert read_table(save("2 2 1\n0 1 1\n4 5 6\n")).outputs == 0


def test_reading_leaves_pandas_unimported(save):
    code = "import sys; from backprop.tables.reading import read_table as r; r(sys.argv[1]); "
    code += "sys.exit('pandas' in sys.modules)"
    path = save(CLEAN + '\n"a\nb",NA,,\n')
    subprocess.run([sys.executable, "-c", code, path], check=True)


_WORDS = st.text('ab ,;"\n', max_size=6).map(lambda text: f"w{text}w")
_FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(_WORDS, _FLOATS, st.integers(-999, 999)), min_size=1, max_size=20),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(save, rows, separator, quoting):
    rows = rows * 40
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("w", "x", "n"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK", 1024)
        table = read_table(save(text.getvalue()), Reading(decimal="."))
    words, numbers, counts = map(list, zip(*rows, strict=True))
    found = plain(table)
    assert (found["x"], found["n"]) == (numbers, counts)
    assert list(map(fold, found["w"])) == list(map(fold, words))
    heights = [1 + word.count("\n") for word in words]
    assert table.lines.tolist() == (2 + np.cumsum(heights) - heights).tolist()


_PIECES = [*',;\t "\n\r.-#\0é', "1", "23", "a", "NA", "1,234", "01/02/2024", "12:30", "Total", "\n"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join))
def test_any_text_gives_a_table_or_a_message(save, text):
    try:
        table = read_table(save(text))
    except BackpropError as error:
        message = str(error)
        assert "table.csv" in message
    else:
        assert {len(column.values) for column in table.columns} == {len(table)}


def test_a_whole_number_after_a_timestamp_is_a_column(save):
    table = read_table(save("time,count\n2024-01-01T00:00:00,5\n2024-01-01T01:00:00,7\n"))
    assert table.find("count").values.tolist() == [5, 7]
