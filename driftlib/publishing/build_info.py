"""The tables of the page that says what the book was built from."""

import pandas as pd

from driftlib.publishing import notebook, provenance
from driftlib.publishing.parameters import declared

_MAIN_PACKAGES = [
    "python",
    "driftlib",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "cvxopt",
    "numba",
    "nltk",
    "matplotlib",
    "river",
    "papermill",
    "jupyter-book",
]


def versions(everything: bool = False) -> pd.DataFrame:
    installed = provenance.environment()["versions"]
    names = (
        list(installed) if everything else [name for name in _MAIN_PACKAGES if name in installed]
    )
    return pd.DataFrame({"package": names, "version": [installed[name] for name in names]})


def hashes() -> pd.DataFrame:
    """Return the SHA-256 of the library's code, and of the files that it ships."""
    environment = provenance.environment()
    rows = [("driftlib/", environment["library"])]
    rows += [(f"data/{name}", hashed) for name, hashed in environment["data"].items()]
    return pd.DataFrame(rows, columns=["file", "sha256"])


def settings() -> pd.DataFrame:
    """Return each chapter's seed and other parameters, as the book runs it."""
    rows = []
    for chapter, path in notebook.chapters().items():
        defaults = {name: each.default for name, each in declared(notebook.read(path)).items()}
        seed = defaults.pop("seed", "–")
        others = ", ".join(f"{name}={value!r}" for name, value in defaults.items())
        rows.append((chapter, seed, others))
    return pd.DataFrame(rows, columns=["chapter", "seed", "other parameters"])
