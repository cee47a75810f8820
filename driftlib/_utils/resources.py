"""Where the files that ship with driftlib are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent

# A wheel bundles data/, book/ and notebooks/ inside the package; a checkout has them beside it.
INSTALLED = (_PACKAGE / "_bundle").is_dir()
ROOT = _PACKAGE / "_bundle" if INSTALLED else _PACKAGE.parent
DATA = ROOT / "data"
