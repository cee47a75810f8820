"""Four public streams. They state no licence, so they are downloaded and not shipped."""

import os
import warnings
from pathlib import Path
from typing import NamedTuple

from driftlib._utils.checks import check_choice
from driftlib.own_data.files.reader import FileStream, read_stream

_HOST = "https://raw.githubusercontent.com/"
_MOAFS = "mbdemoraes/moafs/e996d8beeb3809cc3e03399604295289d1c4b2c9/sample%20datasets/"
_TIMEOUT = 10  # seconds without an answer


class _Source(NamedTuple):
    path: str
    sha256: str
    batch_size: int
    columns: str | None = None


_SOURCES = {
    "electricity": _Source(
        "datasets/openml-datasets/33fdb1a80bb44d92180fba7af46ef0622d54e52b/data/electricity/"
        "electricity.csv",
        "c10a416790ef8ab96089e5adfd2febb7c9cec72bd80dfecb2342f2283b86b88a",
        batch_size=336,
        columns="day,period,nswprice,nswdemand,vicprice,vicdemand,transfer",
    ),
    "weather": _Source(
        "scikit-multiflow/streaming-datasets/f1eb9f068c3450233721c3beac6fb0e880e9e7d7/weather.csv",
        "3c38f05bdc5c4cb115f122414c66976e3662c875d96d7199d9e47fc46aff150e",
        batch_size=120,
    ),
    "usenet1": _Source(
        _MOAFS + "usenet1.arff",
        "103b2ecb08b7251e39f82e1cac9f9e0c9d2691bd45a6ffd5e797e3d64da7d99d",
        batch_size=50,
    ),
    "emailing_list": _Source(
        _MOAFS + "emailing_list.arff",
        "729fcad4ba752c8d1037bcb49e8c168903c5d0321a65cfb3c22af7f49ec055a3",
        batch_size=50,
    ),
}


def dataset(name: str, batch_size: int | None = None, *, scale: bool = True) -> FileStream:
    """Return a public stream with two classes, in the order of its file.

    The file is read from the folder that the environment variable ``DRIFTLIB_DATA`` names, if it
    is there. Otherwise it is downloaded once to the user's cache. Its checksum is always verified.

    ============= ====== ===== ==========================================================
    name          rows   batch credit
    ============= ====== ===== ==========================================================
    electricity   45,312 336   Harries 1999; Gama et al. 2004; normalised by A. Bifet
    weather       18,159 120   NOAA; prepared by Elwell and Polikar 2011
    usenet1       1,500  50    Katakis, Tsoumakas and Vlahavas 2008
    emailing_list 1,500  50    Katakis, Tsoumakas and Vlahavas 2010
    ============= ====== ===== ==========================================================

    Parameters
    ----------
    name : str
        Electricity comes without its ``date`` column.
    batch_size : int, optional
        Rows in a batch; by default as in the table.
    scale : bool
        Standardise numbers by the earlier batches, as :func:`read_stream` does.

    Raises
    ------
    OSError
        If the file is not at hand and cannot be downloaded, or its checksum is wrong.

    Examples
    --------
    >>> len(dataset("usenet1"))  # doctest: +SKIP
    30
    """
    check_choice("dataset", name, _SOURCES)
    source = _SOURCES[name]
    size = source.batch_size if batch_size is None else batch_size
    stream = read_stream(_fetch(source), columns=source.columns, batch_size=size, scale=scale)
    stream.name = name
    return stream


def _fetch(source: _Source) -> Path:
    with warnings.catch_warnings():
        # In a notebook it asks for widgets, for a progress bar that is not used here.
        warnings.filterwarnings("ignore", "IProgress not found")
        import pooch  # slow to import, and most users of streams never need it

    url, file_name = _HOST + source.path, source.path.rpartition("/")[2]
    folder = os.environ.get("DRIFTLIB_DATA")
    if folder and (local := Path(folder).expanduser() / file_name).is_file():
        if pooch.file_hash(local) != source.sha256:
            raise OSError(f"{local} is not the expected file; remove it, or replace it with {url}.")
        return local

    pooch.get_logger().setLevel("WARNING")  # its notice of each download would fill pages
    try:
        cache, download = pooch.os_cache("driftlib"), pooch.HTTPDownloader(timeout=_TIMEOUT)
        return Path(pooch.retrieve(url, source.sha256, file_name, cache, downloader=download))
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
        cause = "wrong checksum" if isinstance(error, ValueError) else type(error).__name__
        raise OSError(
            f"Could not download {file_name} ({cause}). Save {url} in a folder, "
            "and set DRIFTLIB_DATA to that folder."
        ) from error
