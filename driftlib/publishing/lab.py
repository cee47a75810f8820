"""Open the chapters in JupyterLab, on copies where driftlib is installed."""

import os
import sys
from pathlib import Path
from urllib.parse import quote

from driftlib._utils.checks import unknown
from driftlib._utils.resources import INSTALLED, ROOT
from driftlib.publishing import notebook

_DEFAULT = "driftlib-chapters"
_MARK = ".driftlib-chapters"  # or a second call from inside the folder would nest another


def working_folder() -> Path | None:
    """Return the folder with the reader's copies of the chapters, if we are in it or beside it."""
    nearby = (Path.cwd(), Path.cwd().parent, Path.cwd() / _DEFAULT)
    return next((path for path in nearby if os.path.exists(path / _MARK)), None)


def open_lab(chapter: str, folder: Path | None, port: int | None, browser: bool) -> None:
    """Serve the chapters until the reader stops JupyterLab."""
    folder = folder or working_folder() or (Path(_DEFAULT) if INSTALLED else ROOT)
    home = folder.expanduser().resolve()
    known = notebook.chapters() | notebook.chapters(home)
    name = Path(chapter).name.removesuffix(".ipynb")
    if name not in known:
        raise unknown("chapter", chapter, list(known))
    from jupyterlab.labapp import LabApp

    if home != ROOT:
        kept = copy_chapters(home)
        print(f"The chapters are in {home / 'notebooks'}", file=sys.stderr)
        if kept:
            names = ", ".join(path.name for path in kept)
            print(f"Kept your {names}. Move a file away to get a fresh copy.", file=sys.stderr)

    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # another "python3" kernel may lack driftlib
    os.environ.update(notebook.data_setting())
    options = [f"--ServerApp.root_dir={home}", "--allow-root"]  # containers have no other user
    options += [f"--LabApp.default_url=/lab/tree/notebooks/{quote(name)}.ipynb"]
    options += [f"--port={port}"] if port else []
    options += [] if browser else ["--no-browser"]
    LabApp.launch_instance(options)


def copy_chapters(folder: Path) -> list[Path]:
    """Give `folder` the chapters and pages that it lacks, and return those of its that differ."""
    kept = []
    for source in [*notebook.chapters().values(), *sorted(ROOT.glob("book/*.*"))]:
        target = folder / source.relative_to(ROOT)
        if not os.path.lexists(target):
            notebook.write(target, source.read_bytes())
        elif not target.is_file() or target.read_bytes() != source.read_bytes():
            kept.append(target)
    (folder / _MARK).touch()
    return kept
