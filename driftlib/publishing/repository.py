"""What needs the repository's address: the site's buttons, and the chapters' first cell.

Colab opens a chapter as it is committed, so the address must stand in its source. ``make colab``
runs this module to write it there.
"""

import re
import subprocess
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

from driftlib._utils.resources import ROOT
from driftlib.publishing import notebook

# https, ssh and scp-like remotes. Only owner/name is kept, so a token in the address never is.
_GITHUB = re.compile(r"(?:\w+://)?(?:[^@/]+@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")
_SETUP = """\
# Setup: needed only where driftlib is missing, as on Colab
from importlib.util import find_spec

if not getattr(find_spec("driftlib"), "origin", None):
"""
_ADVICE = """\
    raise ModuleNotFoundError(
        "This chapter needs driftlib. Run %pip install git+ADDRESS with the "
        "address of its repository, or %pip install FOLDER with a copy of it."
    )"""


def address(config: dict[str, Any], root: Path) -> str:
    """Return ``repository.url``, or else the git remote if that is on GitHub, or else ""."""
    setting = config.get("repository", {}).get("url")
    match = _GITHUB.fullmatch(setting or _remote(root))
    if setting and not match:
        raise ValueError(
            "repository.url in _config.yml must be https://github.com/OWNER/NAME, or empty."
        )
    return f"https://github.com/{match[1]}" if match else ""


def with_buttons(config: dict[str, Any], url: str) -> dict[str, Any]:
    """Switch the source, Binder and Colab buttons on if the address is known."""
    if not url:
        return config
    buttons = {f"use_{name}_button": True for name in ("repository", "edit_page", "issues")}
    return config | {
        "repository": config["repository"] | {"url": url},
        "html": config.get("html", {}) | buttons,
        "launch_buttons": {
            "notebook_interface": "jupyterlab",
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
        },
    }


def setup_code(url: str) -> str:
    """Return a chapter's first cell. It asks for no extra, which would replace Colab's kernel."""
    return _SETUP + (f"    %pip install --quiet git+{url}" if url else _ADVICE)


def write_setup(chapter: NotebookNode, url: str) -> bool:
    """Bring the cell tagged "setup" up to date, and return whether that changed it."""
    for cell in notebook.code_cells(chapter):
        if "setup" in cell.metadata.get("tags", []) and cell.source != setup_code(url):
            cell.source = setup_code(url)
            return True
    return False


def write_address(root: Path = ROOT) -> None:
    url = address(yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8")), root)
    for path in notebook.chapters(root).values():
        if write_setup(chapter := notebook.read(path), url):
            notebook.write(path, nbformat.writes(chapter) + "\n")
    print(f"The chapters install driftlib from {url}" if url else "Set repository.url first.")


def _remote(root: Path) -> str:
    if not (root / ".git").exists():  # an installed copy may lie inside an unrelated repository
        return ""
    try:
        command = ["git", "remote", "get-url", "origin"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""


if __name__ == "__main__":
    write_address()
