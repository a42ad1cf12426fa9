import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass import tables
from lineglass.csv_writing import csv_lines, write_table
from lineglass.tables import parse_number, parse_table, read_table
from lineglass_drivers.errors import InputError

CLEAN = "file,depth_mm\na.png,0.1\nb.png,1.250\n"


def depths(data):
    return [(row.text("file"), row.number("depth_mm")) for row in parse_table(data, "t.csv", "file", "depth_mm")]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").strip(),
        "File;Depth (mm)\na.png;0,1\nb.png;1,250\n",
        "sep=;\nFILE;DEPTH_MM;\na.png;0,1;\n;;\nb.png;1,250;\n\n",
        'Gear 7, tooth flank\n\nnote,depth mm,file\n"two\nlines","0,1",a.png\n,"1,25",b.png\n',
        "file,depth_mm\na.png,1E-1\nfile,depth_mm\nb.png,1.25\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert depths(data) == [("a.png", 0.1), ("b.png", 1.25)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "t.csv: the file is empty"),
        ("file,depth_mm\n", "no rows under the header"),
        ("file,deep\na,1\n", "no column named depth_mm; line 1 has 'file, deep'"),
        ("file,depth_mm,Depth (mm)\na,1,2\n", "both give depth_mm"),
        ("title\nfile,depth_mm\n\na,n/a\n", "t.csv, line 4: depth_mm: 'n/a' is not a number"),
        ("file,depth_mm\na\n", "line 2: depth_mm is empty"),
        ("file,depth_mm\na,0,1\n", "line 2: 'a,0,1' has more cells"),
        ("file;depth_mm\na;1,250\n", "'1,250' could be 1.25 or 1250"),
        ("file;depth_mm\na;0,5\nb;1.250\n", "line 3: depth_mm: '1.250' could be"),
        ('file,depth_mm\n"a,1\nb,2\n', "line 2: unbalanced quotes"),
        ("file,depth_mm\nprüf,1\n".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_a_bad_table_gets_its_place_and_cause(data, message):
    with pytest.raises(InputError, match=message):
        depths(data)


def test_one_column_keeps_its_decimal_commas():
    assert [row.number("hv") for row in parse_table("HV\n640,5\n12\n", "t", "hv")] == [640.5, 12]


def test_aliases_and_optional_columns():
    (row,) = parse_table("Image;Depth [µm]\na;3\n", "t", ("file", "image"), optional=["depth_um", "load"])
    assert row.cells == {"file": "a", "depth_um": "3"}


def test_files_past_the_limit_or_missing(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "t.csv", "file")
    (tmp_path / "t.csv").write_text(CLEAN)
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(tmp_path / "t.csv", "file")


@pytest.mark.parametrize(
    ("text", "value"),
    [("0,125", 0.125), ("1.234,5", 1234.5), ("1,234.5", 1234.5), ("1 234,5", 1234.5), ("−2", -2), ("1,5e3", 1500)],
)
def test_numbers(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1_0", "1,2,3", "1.2.3", "12 mm", "1,250"])
def test_not_numbers(text):
    with pytest.raises(InputError):
        parse_number(text)


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_any_number_survives_either_mark(value, mark):
    assert parse_number(repr(value).replace(".", mark), mark) == value


@given(st.text('filedpth_m,;\t"\r\n\0 01.', max_size=60))
def test_any_text_gives_rows_or_a_message(tail):
    try:
        assert all(name for name, _ in depths("file,depth_mm\n" + tail))
    except InputError as error:
        assert str(error).startswith("t.csv")


@pytest.mark.parametrize("decimal_comma", [False, True])
def test_what_is_written_reads_back(tmp_path, decimal_comma):
    rows = [('試料, "A"; 2', -0.5, None), ("b", 1.25, 3)]
    write_table(tmp_path / "t.csv", ["file", "depth_mm", "n"], iter(rows), decimal_comma=decimal_comma)
    data = (tmp_path / "t.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf") and data.endswith(b"\r\n")
    assert depths(data) == [row[:2] for row in rows]


@given(st.text('=+-@,;\t\r\n "a1', max_size=8), st.booleans(), st.sampled_from(",;"))
def test_text_never_becomes_a_formula(text, decimal_comma, spreadsheet_delimiter):
    written = "".join(csv_lines(["a", "b", "c"], [[text, "x", text]], decimal_comma=decimal_comma))
    rows = csv.reader(io.StringIO(written, newline=""), delimiter=spreadsheet_delimiter)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)
