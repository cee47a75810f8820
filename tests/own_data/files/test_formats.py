"""Every format, and every way of saving it, gives the rows of the clean file."""

import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from driftlib.own_data.files import table as limits
from driftlib.streams import read_stream

CLEAN = """created,body,urgent,amount
2024-01-03 10:00,"Printer on fire, help",yes,1234.5
2024-01-14 11:30,Café menu,no,12.25
2024-02-20 09:00,Server down,yes,-3.5
2024-03-05 16:45,Password reset,no,7
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
FRAME = pd.DataFrame(
    {
        "created": pd.to_datetime([row[:16] for row in ROWS]),
        "body": ["Printer on fire, help", "Café menu", "Server down", "Password reset"],
        "urgent": ["yes", "no", "yes", "no"],
        "amount": [1234.5, 12.25, -3.5, 7],
    }
)
JSON_LINES = FRAME.to_json(orient="records", lines=True, date_format="iso")
ARFF = """% tickets
@RELATION tickets
@attribute created date "dd.MM.yyyy HH:mm"
@attribute 'body' STRING
@attribute urgent {no, yes}
@attribute amount real
@data
'03.01.2024 10:00', 'Printer on fire, help', yes, 1234.5 % a comment
{0 '14.01.2024 11:30', 1 "Café\\tmenu", 3 12.25}
'20.02.2024 09:00',Server down,yes,-3.5,
'05.03.2024 16:45','Password reset',no,7,{2}
"""


def assert_clean(source, **options):
    options |= {"label": "urgent", "time": "created", "every": "month"}
    texts = read_stream(source, text="body", **options)
    assert [batch.X.tolist() for batch in texts] == [
        ["Printer on fire, help", "Café menu"],
        ["Server down"],
        ["Password reset"],
    ]
    assert [batch.y.tolist() for batch in texts] == [["yes", "no"], ["yes"], ["no"]]
    assert texts.starts == FRAME.created[[0, 2, 3]].tolist()
    numbers = read_stream(source, columns="amount", scale=False, **options)
    assert np.vstack([batch.X for batch in numbers]).ravel().tolist() == [1234.5, 12.25, -3.5, 7]
    return " ".join(texts.notes)


def written(tmp_path, content, name="tickets.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def dated(spelling):
    return FRAME.assign(created=FRAME.created.dt.strftime(spelling)).to_csv(index=False)


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "sep line": "sep=:\n" + FRAME.to_csv(index=False, sep=":"),
    "index": FRAME.to_csv(),
    "title": "Tickets, all teams\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n , ,,\n"),
    "units and totals": HEADER + ",,,EUR\n" + "".join(ROWS) + "Total,,,1250.25\n",
    "two exports joined": HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]),
    "padded capitals": " CREATED , Body ,Urgent ,AMOUNT\n" + "".join(ROWS),
    "padded labels": CLEAN.replace(",no,", ", no ,"),
    "newest first": HEADER + "".join(ROWS[::-1]),
    "shuffled": HEADER + "".join(ROWS[i] for i in (2, 0, 3, 1)),
    "quoted line break": CLEAN.replace("fire, help", "fire,\r\nhelp"),
    "space after quote": CLEAN.replace('help"', 'help" '),
    "accountant": CLEAN.replace("1234.5", '"$1,234.50"').replace("-3.5", "($3.50)"),
    "day first": dated("%d/%m/%Y %H:%M"),
    "month first": dated("%m/%d/%y %I:%M %p"),
    "month name": dated("%a, %d %b %Y %H:%M:%S +0000"),
    "unix time": FRAME.assign(created=FRAME.created.map(pd.Timestamp.timestamp)).to_csv(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pyarrow.compress(CLEAN.encode(), "zstd", asbytes=True),
    "json lines": JSON_LINES,
    "json array": json.dumps([json.loads(line) for line in JSON_LINES.splitlines()], indent=1),
    "json export": '{"count": 4, "data": '
    + FRAME.to_json(orient="records", date_format="iso")
    + "}",
    "arff": ARFF,
    "parquet": FRAME.set_index("created").to_parquet(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, how):
    assert_clean(written(tmp_path, SAVED[how], "tickets.txt"))


def test_a_data_frame_is_read_and_left_as_it_was():
    frame = FRAME[::-1].convert_dtypes()
    before = frame.copy()
    assert_clean(frame)
    pd.testing.assert_frame_equal(frame, before)


def test_a_zip_archive_with_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("tickets.csv", CLEAN)
        archive.writestr("__MACOSX/._tickets.csv", "")
    assert_clean(tmp_path / "a.zip")


def test_the_table_is_found_on_a_later_sheet_below_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported by", "the help desk"])
    sheet = book.create_sheet("Data")
    for row in [["Tickets"], [], FRAME.columns, *FRAME.itertuples(index=False)]:
        sheet.append([None, *row])
    book.save(tmp_path / "a.xlsx")
    assert "sheet 'Data'" in assert_clean(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="no sheet 'Date', only 'Sheet', 'Data'"):
        read_stream(tmp_path / "a.xlsx", sheet="Date")


def test_a_title_is_skipped_without_the_help_of_column_names(tmp_path):
    stream = read_stream(written(tmp_path, "Report,,\nGroup,,More\na,b,c\n1,2,x\n3,4,y\n5,6,x\n"))
    assert (stream.feature_names, stream[0].y.tolist()) == (["a", "b"], ["x", "y", "x"])


def test_the_first_row_is_kept_where_there_is_no_header(tmp_path):
    assert len(read_stream(written(tmp_path, "5.1,3.5,a\n4.9,3.0,b\n"))[0].y) == 2
    path = written(tmp_path, 'ham\t"Hi, he said\nspam\tWin "cash" now\n')
    batch = read_stream(path, header=False, text="column2")[0]
    assert (batch.X.tolist(), batch.y.tolist()) == (
        ['"Hi, he said', 'Win "cash" now'],
        ["ham", "spam"],
    )


def test_two_stray_quotes_in_a_tsv_file_swallow_no_rows(tmp_path):
    path = written(tmp_path, 'text\tlabel\n"Hi\tham\nok\tham\nsize 5"\tspam\n')
    assert read_stream(path, text="text")[0].X.tolist() == ['"Hi', "ok", 'size 5"']


@pytest.mark.parametrize("kind", ["svm", "arff"])
def test_wide_sparse_files_stay_sparse(tmp_path, kind):
    X = sparse.random(6, 2000, density=0.01, format="lil", random_state=0)
    X[0, 0] = X[0, 1999] = 1
    X, y = X.tocsr(), [1, -1, 1, 1, -1, 1]
    path = tmp_path / "wide.txt"
    if kind == "svm":
        dump_svmlight_file(X, y, str(path), zero_based=False)
    else:
        head = [f"@attribute w{i} numeric" for i in range(2000)] + ["@attribute c {-1,1}", "@data"]
        rows = [[f"{i} {v}" for i, v in zip(row.indices, row.data, strict=True)] for row in X]
        rows = ["{" + ",".join([*row, f"2000 {c}"]) + "}" for row, c in zip(rows, y, strict=True)]
        path.write_text("\n".join(["@relation wide", *head, *rows]))
    batch = read_stream(path)[0]
    np.testing.assert_allclose(batch.X.toarray(), X.toarray())
    assert batch.y.tolist() == y


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        ("a\nb\nc\n", "one column"),
        (CLEAN.replace("Server down", "Server, down"), "Line 4 has 5 fields"),
        (CLEAN.replace("Server", '"Server'), "quotation mark in the row at line 4"),
        (CLEAN.replace("Café", '"Café').replace("Password", '"Password'), "line 3 is not closed"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be unpacked"),
        (SAVED["parquet"][:-30], "damaged or cut off"),
        (JSON_LINES[:-9], "Line 4 is not valid JSON"),
        (ARFF.replace("yes,-3.5,", "yes"), "Line 10 .* 3 values for 4"),
        (ARFF.replace("20.02.", "20/02/"), "line 10, which is not in the declared format"),
        ("1 2:1 1:3\n", "not valid svmlight"),
        ("1 2000000000:1\n", "columns, which is the limit"),
        (b"\xd0\xcf\x11\xe0", "Save it as xlsx"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "bytes",  # gzip holds the time
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_stream(written(tmp_path, content, "data.txt"))


def test_a_named_encoding_is_used(tmp_path):
    path = written(tmp_path, CLEAN.replace("Café", "Привет").encode("cp1251"))
    assert (
        read_stream(path, text="body", label="urgent", encoding="cp1251")[0].X[1] == "Привет menu"
    )


@pytest.mark.parametrize("kind", ["csv.gz", "csv.zip", "parquet", "xlsx"])
def test_the_size_limit_holds_for_what_a_file_unpacks_to(tmp_path, monkeypatch, kind):
    frame, path = pd.DataFrame({"body": ["spam " * 200] * 2000, "y": 1}), tmp_path / f"a.{kind}"
    {"parquet": frame.to_parquet, "xlsx": frame.to_excel}.get(kind, frame.to_csv)(path)
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert path.stat().st_size < limits.MAX_BYTES
    with pytest.raises(ValueError, match="more than 100,000 bytes"):
        read_stream(path)


@pytest.mark.parametrize("how", ["clean", "json lines", "arff", "parquet"])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS"])
def test_rows_and_cells_are_limited(tmp_path, monkeypatch, how, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(ValueError, match="which is the limit"):
        read_stream(written(tmp_path, SAVED[how], "data.txt"))
