"""A chapter links each term of the glossary where it first uses it, unless it explains the term."""

import re
from urllib.parse import quote

import pytest

from driftlib._utils.resources import ROOT
from driftlib.publishing import notebook
from driftlib.publishing.sphinx_site import jupyter_anchor

GLOSSARY = (ROOT / "book/glossary.md").read_text(encoding="utf-8")
ENTRIES = dict(re.findall(r"(?ms)^## (.+?)\n(.*?)(?=^## |\Z)", GLOSSARY))
# Too common to be linked in every chapter.
EVERYDAY_WORDS = {"ADACC", "Batch", "C", "Control", "Points", "Reading", "Run", "SVM"}
FORMS = {
    "Latent components": r"latent\s+(?:semantic\s+)?components",
    "Strategy": "strateg(?:y|ies)",
    "With the defaults": r"with\s+the\s+defaults",
    "Xi-alpha estimate": r"ξα(?:\s+estimate)?",
}
# Code, formulas, headings, and links that lead elsewhere.
NOT_PROSE = (
    r"(?ms)```.*?```|`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|^#[^\n]*|\[[^\]]*\]\((?![^)]*glossary)[^)]*\)"
)


def first_use(term, text):
    prose = re.sub(NOT_PROSE, lambda found: "\0" * len(found[0]), text)
    form = FORMS.get(term, r"\s+".join(term.split()) + "s?")
    return re.search(rf"(?i)(?<![\w#-]){form}(?![\w-])", prose)


def unlinked(text, chapter):
    for term, entry in ENTRIES.items():
        if term in EVERYDAY_WORDS or f"/{chapter}.ipynb" in entry:
            continue
        use = first_use(term, text)
        if use and not text.startswith(f"](../book/glossary.md#{jupyter_anchor(term)})", use.end()):
            yield term


# own_data is also the report on a user's file, which stands alone and explains its terms in place.
@pytest.mark.parametrize("name", sorted({*notebook.chapters()} - {"own_data"}))
def test_a_term_is_linked_at_its_first_use(name):
    cells = notebook.read(notebook.chapters()[name]).cells
    text = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert list(unlinked(text, name)) == []


def test_a_late_link_is_found():
    link = "[floor](../book/glossary.md#Floor)"
    assert list(unlinked(f"The floor is a {link}.", "svm")) == ["Floor"]
    assert list(unlinked(f"`floor()` gives the {link}, a floor.", "svm")) == []


def test_jupyter_can_reach_every_term():
    """It scrolls only to anchors that need no percent-encoding."""
    assert [term for term in ENTRIES if quote(jupyter_anchor(term)) != jupyter_anchor(term)] == []
