"""The buttons that need the repository's address: source, Binder and Colab."""

import re
import subprocess
from pathlib import Path
from typing import Any

# https, ssh and scp-like remotes. Only owner/name is kept, so a token in the address never is.
_GITHUB = re.compile(r"(?:\w+://)?(?:[^@/]+@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


def add_buttons(config: dict[str, Any], root: Path) -> None:
    """Switch the buttons on if ``repository.url`` or else the git remote is on GitHub."""
    repository = config.pop("repository", {})
    setting = repository.get("url")
    match = _GITHUB.fullmatch(setting or _remote(root))
    if setting and not match:
        raise ValueError(
            "repository.url in _config.yml must be https://github.com/OWNER/NAME, or empty."
        )
    if not match:
        return
    url = f"https://github.com/{match[1]}"
    install = f'%pip install "driftlib[book] @ git+{url}"'
    config["repository"] = repository | {"url": url}
    config["launch_buttons"] = {
        "notebook_interface": "jupyterlab",
        "binderhub_url": "https://mybinder.org",
        "colab_url": "https://colab.research.google.com",
    }
    config.setdefault("html", {}).update(
        use_repository_button=True,
        use_edit_page_button=True,
        use_issues_button=True,
        extra_footer=f"<p>On Colab, first run <code>{install}</code></p>",
    )


def _remote(root: Path) -> str:
    if not (root / ".git").exists():  # an installed copy may lie inside an unrelated repository
        return ""
    try:
        command = ["git", "remote", "get-url", "origin"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""
