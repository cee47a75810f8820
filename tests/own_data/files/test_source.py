import bz2
import gzip
import lzma
from functools import partial

import pyarrow
import pytest

from driftlib.own_data.files import table as limits
from driftlib.own_data.files.formats import decode, unpack

CONTENT = "".join(f"{row},{row**2}\n" for row in range(2000)).encode()
PACKERS = {
    "gz": partial(gzip.compress, mtime=0),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": partial(pyarrow.compress, codec="zstd", asbytes=True),
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


def unpacked(folder, content, name="data.csv"):
    (folder / name).write_bytes(content)
    return unpack(folder / name)


@pytest.mark.parametrize("pack", [bytes, *PACKERS.values()], ids=["plain", *PACKERS])
@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst", ".zip"])
def test_the_content_tells_the_compression_whatever_the_suffix(tmp_path, pack, suffix):
    assert unpacked(tmp_path, pack(CONTENT), f"data.csv{suffix}") == (CONTENT, ".csv")


@each_packer
def test_archives_that_were_joined_are_read_to_the_end(tmp_path, pack):
    assert unpacked(tmp_path, pack(CONTENT[:99]) + pack(CONTENT[99:]))[0] == CONTENT


@each_packer
@pytest.mark.parametrize("filler", [b"", b"\xff" * 9000], ids=["cut off", "overwritten"])
def test_a_damaged_archive_is_refused_in_one_line(tmp_path, pack, filler):
    with pytest.raises(ValueError, match=r"^data.csv cannot be unpacked .* copy it again\.$"):
        unpacked(tmp_path, pack(CONTENT)[:10] + filler)


@each_packer
def test_the_size_limit_holds_once_unpacked(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_BYTES", len(CONTENT) - 1)
    with pytest.raises(ValueError, match="^The data has more than"):
        unpacked(tmp_path, pack(CONTENT))


@pytest.mark.parametrize("cell", ["£3", "5 €", "½", "ÉTÉ", "für"])
@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_table_with_few_letters_is_decoded(cell, rows, encoding):
    text, notes = "amount,paid\n" + f"{cell},yes\n" * rows, []
    assert decode(text.encode(encoding), None, notes) == text
    assert bool(notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [
        ("ошибка сервера не работает", "cp1251"),
        ("το αρχείο δεν ανοίγει", "cp1253"),
        ("サーバーが停止しました", "cp932"),
        ("服务器已经停止工作", "gb18030"),
    ],
)
def test_another_script_is_decoded_with_a_note(cell, encoding):
    text, notes = "body,urgent\n" + f"{cell},yes\n" * 20, []
    assert decode(text.encode(encoding), None, notes) == text
    assert "--encoding" in notes[0]


def test_an_accent_far_down_a_file_counts():
    text = "body,urgent\n" + "Server down,yes\n" * 50_000 + "café closed,no\n"
    assert decode(text.encode("cp1252"), None, []) == text == decode(text.encode(), None, [])


@pytest.mark.parametrize("encoding", ["utf-8", "klingon"])
def test_an_encoding_that_does_not_fit_is_refused(encoding):
    with pytest.raises(ValueError, match=f"cannot be read as {encoding}.*--encoding"):
        decode("café".encode("cp1252"), encoding, [])
