import os
from hashlib import sha256
from pathlib import Path

import pooch
import pytest

from driftlib.streams import datasets
from driftlib.streams.datasets import dataset

CONTENT = b"x,target\n" + b"1.5,0\n2.5,1\n" * 3


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Stands in for the network. It answers with `content`, and records the addresses asked for."""

    class Server:
        content, asked = CONTENT, []

        def __call__(self, url, output_file, _):
            self.asked.append(url)
            if self.content is None:
                raise ConnectionError
            Path(output_file).write_bytes(self.content)

    server = Server()
    monkeypatch.setattr(pooch, "HTTPDownloader", lambda **_: server)
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    source = datasets._Source("some/weather.csv", sha256(CONTENT).hexdigest(), batch_size=2)
    monkeypatch.setitem(datasets._SOURCES, "weather", source)
    monkeypatch.setenv("DRIFTLIB_DATA", str(tmp_path))
    return server


def test_a_file_is_downloaded_once(server):
    assert len(dataset("weather")) == 3
    assert dataset("weather", batch_size=6, scale=False)[0].X[:2, 0].tolist() == [1.5, 2.5]
    assert server.asked == ["https://raw.githubusercontent.com/some/weather.csv"]


def test_a_local_copy_is_preferred_and_checked(server, tmp_path):
    (tmp_path / "weather.csv").write_bytes(CONTENT)
    assert dataset("weather").name == "weather"
    (tmp_path / "weather.csv").write_bytes(CONTENT[:-6])
    with pytest.raises(OSError, match="not the expected file"):
        dataset("weather")
    assert server.asked == []


@pytest.mark.parametrize("content, cause", [(None, "ConnectionError"), (b"?", "wrong checksum")])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(server, tmp_path, content, cause):
    server.content = content
    with pytest.raises(OSError, match=f"{cause}.*some/weather.csv.*DRIFTLIB_DATA"):
        dataset("weather")
    assert not list((tmp_path / "cache").iterdir())


def test_a_misspelt_name(server):
    with pytest.raises(ValueError, match="Did you mean 'weather'"):
        dataset("wether")


@pytest.mark.parametrize(
    "file, n_rows, n_columns",
    [
        ("electricity.csv", 45_312, 7),
        ("weather.csv", 18_159, 8),
        ("usenet1.arff", 1500, 99),
        ("emailing_list.arff", 1500, 913),
    ],
)
def test_the_real_files(file, n_rows, n_columns):
    folder = os.environ.get("DRIFTLIB_DATA")
    if not folder or not (Path(folder) / file).is_file():
        pytest.skip(f"needs {file} in the folder DRIFTLIB_DATA")
    stream = dataset(Path(file).stem)
    assert sum(len(batch.y) for batch in stream) == n_rows
    assert stream[0].X.shape[1] == n_columns
    assert len({label for batch in stream for label in batch.y}) == 2
