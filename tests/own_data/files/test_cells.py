"""Numbers, labels and columns as exports spell them are read rightly, or refused with the cause."""

import io
import json
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from driftlib.streams import read_stream

RNG = np.random.default_rng(0)
AMOUNTS = RNG.normal(size=60).round(2)
LABELS = RNG.choice(["no", "yes"], 60)


def read(source, **options):
    return read_stream(source, encode=False, batch_size=10_000, **options)


def column(cells, name="x", **options):
    stream = read(pd.DataFrame({name: pd.Series(cells, dtype=object), "y": 1}), **options)
    return stream.columns[name], stream[0].X[name].tolist(), repr(stream)


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("blank", ["None", "nil", "\\N", "<NA>", ".", "--"])
def test_numbers_stay_numbers_however_many_are_blank(blank):
    kind, values, _ = column([blank] * 50 + ["0.5", "2"])
    assert kind == "number" and np.isnan(values[:50]).all() and values[50:] == [0.5, 2]


@pytest.mark.parametrize("numbers", [AMOUNTS[:6], range(20, 40)])
def test_a_common_word_among_measurements_is_refused_until_it_is_declared_blank(numbers):
    cells = [*map(str, numbers), *["unknown"] * 30]
    with pytest.raises(ValueError, match="'unknown'.*--missing.*--categorical"):
        column(cells)
    assert column(cells, missing="unknown")[0] == "number"
    assert column(cells, categorical="x")[0] == "category"


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "4", "more"],
        ["1st", "2nd", "3rd"],
        ["4GB", "8GB", "512MB"],
        [f"{row}{seat}" for row in range(1, 9) for seat in "ABC"],
    ],
)
def test_codes_stay_categories_and_a_note_says_so(cells):
    kind, values, notes = column(cells * 3)
    assert (kind, values) == ("category", [cell.lower() for cell in cells * 3])
    assert "mixes numbers with words or units" in notes


def test_none_among_words_is_a_category():
    assert column(["None", "low", "high"])[1] == ["none", "low", "high"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5k", "900", "2k", "300"], [1500, 900, 2000, 300]),
        (["$1.5K", "$2M", "$900", "$1bn"], [1500, 2e6, 900, 1e9]),
        (["1,5 k", "12"], [1500, 12]),
        (["300 K", "273 K"], [300, 273]),
        (["5m", "7m"], [5, 7]),
        (["0", "5%", "7"], [0, 5, 7]),
    ],
)
def test_thousands_and_units(cells, expected):
    assert column(cells)[1] == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5M", "900000"],
        ["5%", "0.07"],
        ["1.5 km", "900"],
        ["1.5 kg", "300 g", "2 kg", "20 g"],
        ["$5.50", "€5.20"],
    ],
)
def test_numbers_that_may_be_in_different_units_are_refused(cells):
    with pytest.raises(ValueError, match="one unit.*--categorical"):
        column(cells)


def test_versions_among_labels_stay_apart():
    frame = pd.DataFrame({"x": 1, "y": ["1.1", "1.10", "1.2", "other"]})
    assert read(frame)[0].y.tolist() == ["1.1", "1.10", "1.2", "other"]
    assert read(frame, positive="1.10")[0].y.tolist() == [False, True, False, False]
    assert read(frame, positive=1.1)[0].y.tolist() == [True, False, False, False]
    assert read(frame.assign(y=["0.50", "1"] * 2), positive=0.5)[0].y.tolist() == [True, False] * 2


@pytest.mark.parametrize("header", ["Labels,Labels,Labels", "Labels,Labels.1,Labels.2"])
def test_tags_in_repeated_columns_count_together(file, header):
    rows = [
        "login fails,urgent,,",
        "slow export,backend,ui,Urgent",
        "typo here,backend,,",
        "a b,,,",
    ]
    path = file("\n".join([f"Summary,{header}", *rows]))
    stream = read(path, label="Labels", positive="urgent")
    assert stream[0].y.tolist() == [True, True, False, None] and [*stream.columns] == ["Summary"]
    with pytest.raises(ValueError, match="several tags.*--positive"):
        read(path, label="Labels")


def test_another_field_of_the_labels_name_stays_apart(file):
    stream = read(file("status,status\nopen,paid\nshut,due\n"), label="status")
    assert stream[0].y.tolist() == ["open", "shut"] and [*stream.columns] == ["status_2"]


@pytest.mark.parametrize(
    "name",
    ["Ticket #", "Ticket#", "Case No.", "order_number", "ticketId", "userid", "Nr.", "Ticket"],
)
def test_a_ticket_number_is_left_out_with_a_note(name):
    frame = pd.DataFrame({name: np.arange(1000, 1060), "amount": AMOUNTS, "label": LABELS})
    assert f"identifiers: '{name}'" in repr(read(frame)) and [*read(frame).columns] == ["amount"]
    assert name in read(frame, columns=[name, "amount"]).columns


@pytest.mark.parametrize("name", ["paid", "# of visits", "No. of visits", "number of visits"])
def test_a_count_is_no_identifier(name):
    values = np.random.default_rng(1).permutation(5000)[:60]
    assert name in read(pd.DataFrame({name: values, "amount": AMOUNTS, "label": LABELS})).columns


@pytest.mark.parametrize(
    "leak",
    [
        np.where(LABELS == "yes", "escalated", RNG.choice(["closed", "merged"], 60)),
        np.where(LABELS == "yes", AMOUNTS, np.nan),
        np.where(LABELS == "yes", 9 + AMOUNTS, 0),
    ],
    ids=["category", "blank", "zero"],
)
def test_a_column_that_gives_the_label_away_gets_a_note(leak):
    frame = pd.DataFrame({"resolution": leak, "amount": AMOUNTS, "label": LABELS})
    [note] = [note for note in read(frame).notes if "gives the label away" in note]
    assert "'resolution'" in note and "'amount'" not in note


def test_useful_columns_and_rare_or_sorted_labels_get_no_such_note():
    noisy = np.where(np.arange(60) % 6, LABELS, LABELS[::-1])
    frame = pd.DataFrame({"team": noisy, "flat": 1, "amount": AMOUNTS})
    for y in (LABELS, np.sort(LABELS), AMOUNTS > 0, np.arange(60) == 7):
        assert "away" not in repr(read(frame.assign(label=y)))


VECTORS = pd.DataFrame({"vector": [[0.5, -1, 2], None, [1.5, 0, 3]], "label": [*"aba"]})


@pytest.mark.parametrize(
    "content",
    [
        VECTORS.to_json(orient="records", lines=True),
        VECTORS.to_parquet(),
        VECTORS.to_csv(index=False),
        "vector,label\n[ 0.5 -1.   2. ],a\n,b\n[1.5 0.  3. ],a\n",
    ],
    ids=["JSON Lines", "Parquet", "CSV of lists", "CSV of arrays"],
)
@pytest.mark.parametrize("options", [{}, {"columns": "vector"}])
def test_a_list_of_numbers_is_a_column_for_each(file, content, options):
    stream = read(file(content), **options)
    assert stream.columns == {f"vector[{at}]": "number" for at in range(3)}
    np.testing.assert_array_equal(stream[0].X, [[0.5, -1, 2], [np.nan] * 3, [1.5, 0, 3]])


def test_lists_of_different_lengths():
    with pytest.raises(ValueError, match="row 2, with 1 numbers where others have 2"):
        read(VECTORS.assign(vector=[[0.5, 1], [2], [1, 1]]))
    stream = read(VECTORS.assign(vector=[[5, 1], [2], [1, 1]], x=1), label="label")
    assert [*stream.columns] == ["x"] and "different lengths: 'vector'" in repr(stream)


TABLE = pd.DataFrame({"amount": AMOUNTS[:12], "label": LABELS[:12]})
RECORDS = TABLE.to_dict("records")


@pytest.mark.parametrize(
    "content",
    [
        *(TABLE.to_json(orient=way) for way in ("columns", "index", "split")),
        json.dumps(TABLE.to_dict("list")),
        json.dumps(TABLE.to_dict("split") | {"count": 12}),
        f"// exported today\n{json.dumps(RECORDS)}",
        json.dumps({"result": {"count": 12, "items": RECORDS}}),
    ],
)
@pytest.mark.parametrize("options", [{}, {"label": "label"}])
def test_json_as_pandas_and_services_write_it(file, content, options):
    X, y, _ = read(file(content), **options)[0]
    assert X.assign(label=y).to_dict("records") == RECORDS


def test_json_rows_of_another_length_than_their_columns_are_refused(file):
    with pytest.raises(ValueError, match="Not every row of 'data' has the 2 values"):
        read(file(json.dumps({"columns": ["a", "label"], "data": [[1, "u", 3]]})))


def test_of_two_lists_the_one_with_the_column_is_read(file):
    path = file(json.dumps({"users": [{"id": 1}], "tickets": RECORDS}))
    for options in ({"label": "label"}, {"sheet": "tickets"}):
        assert read(path, **options)[0].y.tolist() == TABLE["label"].tolist()
    with pytest.raises(ValueError, match="'users', 'tickets'.*--sheet"):
        read(path)


@pytest.mark.parametrize(
    "content",
    [
        '"amount"\t"label"\n"1"\t0.5\t"a"\n"2"\t0.7\t"b"\n',
        "amount\tlabel\n4\t0.5\ta\n9\t0.7\tb\n",
        '"amount","label"\n"Mazda",0.5,"a"\n"Fiat",0.7,"b"\n',
    ],
)
def test_row_names_of_r(file, content):
    X, y, _ = read(file(content), label="label")[0]
    assert (X.to_dict("list"), y.tolist()) == ({"amount": [0.5, 0.7]}, ["a", "b"])


def test_what_may_be_row_names_or_decimal_commas_is_refused(file):
    with pytest.raises(ValueError, match="quotes.*row.names=FALSE"):
        read(file("amount,label\n1,5,a\n2,7,b\n"), label="label")


def arff(values, *rows):
    return "\n".join(["@relation r", "@attribute v real", f"@attribute c {values}", "@data", *rows])


def test_arff_takes_the_values_that_it_declares_and_no_others(file):
    with pytest.raises(ValueError, match="'ye' in line 7.*only 'yes', 'no'.*cut off"):
        read(file(arff("{yes,no}", "1,yes", "2,no", "3,ye")))
    assert read(file(arff("{yes,no}", "1,Yes", "2,NA", "3,?")))[0].y.tolist() == ["yes", None, None]
    assert read(file(arff("{a b, '5%'}", "1, a b ", "2,'5%' % so")))[0].y.tolist() == ["a b", "5%"]
    with pytest.raises(ValueError, match="Line 3 .*quotes around a value with a comma or %"):
        read(file(arff("{5%,50%}", "1,5%", "2,50% % half")))

    path = file(arff("{a,A,NA}", "1,a%checked, twice", "2,'A'%so", "3,NA"))
    assert read(path)[0].y.tolist() == ["a", "A", "NA"]
    assert read(path, positive="A")[0].y.tolist() == [False, True, False]
    assert read_stream(path, label="v").feature_names == ["c = a", "c = a (2)", "c = na"]


def workbook(rows, *edits):
    """Return a workbook, with its XML edited to what another program writes."""
    book, saved, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(edited, "w") as target:
        for name in source.namelist():
            part = source.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            for old, new in edits:
                part = part.replace(old, new)
            target.writestr(name, part)
    return edited.getvalue()


def test_a_line_break_in_a_workbook(file):
    path = file(workbook([["body", "label"], ["brokenCR\nhelp", "u"]], (b"CR", b"_x000D_")))
    assert read_stream(path, text="body")[0].X.tolist() == ["broken help"]


FORMULAS = [["a", "double", "label"], [1, "=A2*2", "u"], [2, "=A3*2", "v"]]
ZEROS, SAVED = (b"<v></v>", b"<v>0</v>"), (b'fullCalcOnLoad="1"', b"")


@pytest.mark.parametrize("edits", [[], [ZEROS], [(b"<v></v>", b""), SAVED]])
def test_formulas_that_were_never_computed_are_refused_where_they_are_used(file, edits):
    path = file(workbook(FORMULAS, *edits))
    for options in ({}, {"label": "double"}, {"columns": "a", "time": "double"}):
        with pytest.raises(ValueError, match="'double'.*never computed.*row 2.*save it"):
            read(path, **options)
    assert read(path, columns="a")[0].X["a"].tolist() == [1, 2]


def test_computed_formulas_and_uncomputed_totals_are_read(file):
    assert read(file(workbook(FORMULAS, ZEROS, SAVED)))[0].X["double"].tolist() == [0, 0]
    rows = [["label", "a"], ["u", 1], ["v", 2], ["u", 3], ["Total", "=SUM(B2:B4)"]]
    for content in (workbook(rows, ZEROS), "".join(f"{a},{b}\n" for a, b in rows)):
        assert read(file(content))[0].X["a"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("write", [pd.DataFrame.to_csv, pd.DataFrame.to_json])
@pytest.mark.parametrize(("rows", "width"), [(200, 300), (20_000, 1)])
def test_reading_takes_no_more_memory_than_the_manual_says(tmp_path, write, rows, width):
    frame = pd.DataFrame(RNG.integers(10, 99, (rows, width))).add_prefix("c").assign(label="a")
    options = {"orient": "records"} if write is pd.DataFrame.to_json else {}
    write(frame, path := tmp_path / "a.txt", index=False, **options)
    tracemalloc.start()
    try:
        read(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 200 * frame.size + 10 * path.stat().st_size
