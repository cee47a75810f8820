"""Interactive figures that need no kernel and no network."""

import json
from pathlib import Path
from typing import Any

from IPython.display import HTML


def interactive(template: str, data: dict[str, Any]) -> HTML:
    """Put the data in a template of this folder, after what all such figures share."""
    files = (Path(__file__).with_name(name) for name in ("interactive.html", template))
    markup = "".join(file.read_text(encoding="utf-8") for file in files)
    compact = json.dumps(data, separators=(",", ":"))
    return HTML(markup.replace("DATA", compact.replace("<", r"\u003c")))
