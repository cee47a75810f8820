"""Every chapter is a plain notebook. These checks read the sources and run nothing."""

import re

import pytest
import yaml

from driftlib._utils.resources import ROOT
from driftlib.publishing import notebook, repository
from driftlib.publishing.parameters import declared
from driftlib.publishing.sphinx_site import jupyter_anchor

# A role, a directive, a label, a definition list or a substitution.
MYST = re.compile(r"\{[\w:-]+\}`|^ *(?:`{3,}|~{3,}|:{3,}) *\{|^:::|^\(\S+\)=$|^: |\{\{ ", re.M)
HIDING_TAGS = {"hide-input", "remove-input", "remove-cell"}


@pytest.fixture(params=notebook.chapters().values(), ids=lambda path: path.stem)
def chapter(request):
    return notebook.read(request.param)


def markdown(chapter):
    return "\n\n".join(cell.source for cell in chapter.cells if cell.cell_type == "markdown")


def said(chapter):
    """Return the sentences of page.say, with a 0 for each value."""
    code = "\n".join(cell.source for cell in notebook.code_cells(chapter))
    texts = re.findall(r'(?s)page\.say\(r?f?"""(.*?)"""\)', code)
    return re.sub(r"(?<=`)\{\w+\}", "0", "\n".join(texts))


def test_no_markup_needs_the_site(chapter):
    assert MYST.findall(markdown(chapter) + said(chapter)) == []


@pytest.mark.parametrize(
    "text",
    [
        "errs on {glue:text}`full_memory:.1%`",
        "see {doc}`claims`",
        "````{admonition} Solution",
        ":::{note}",
        "(label)=",
        "`term`\n: meaning",
    ],
)
def test_such_markup_is_found(text):
    assert MYST.search(text)


def test_links_lead_to_headings_as_jupyter_names_them_in_pages_that_it_can_show(chapter):
    links = re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)", markdown(chapter) + said(chapter))
    for name, anchor in set(links):
        path = ROOT / "notebooks" / name
        text = path.read_text("utf-8") if path.suffix == ".md" else markdown(notebook.read(path))
        assert anchor in ["", *map(jupyter_anchor, re.findall(r"(?m)^#+ (.+)", text))], name
        shown = re.sub(r"(?s)<!-- site only.*?-->", "", text)
        assert not re.search(r"\{[\w:]+\}`|\{(eval-rst|bibliography)\}", shown), name


def test_it_says_with_the_defaults_once_at_most(chapter):
    assert len(re.findall(r"(?i)with\s+the\s+default", markdown(chapter) + said(chapter))) <= 1


def test_the_bibliography_has_each_title_of_the_bibtex_file():
    page = " ".join((ROOT / "book/bibliography.md").read_text("utf-8").split())
    titles = re.findall(r"(?m)^  title = (.+),", (ROOT / "book/references.bib").read_text("utf-8"))
    assert titles and [it for it in titles if re.sub("[{}]", "", it) not in page] == []


def test_it_ends_with_takeaways_and_an_exercise_whose_solution_is_folded(chapter):
    text = markdown(chapter)
    assert re.findall(r"(?m)^## (.+)", text)[-2:] == ["Takeaways", "Exercise"]
    folded = re.findall(r"(?s)<details>\n<summary>Solution</summary>\n\n.+?\n\n</details>", text)
    assert len(folded) == text.count("## Exercise") == text.count("Solution")


def test_what_the_site_hides_is_folded_in_jupyter_and_trains_nothing(chapter):
    for cell in notebook.code_cells(chapter):
        hidden = bool(HIDING_TAGS & {*cell.metadata.get("tags", [])})
        assert cell.metadata.get("jupyter", {}).get("source_hidden", False) == hidden
        if hidden:
            assert cell.source.startswith("# ")  # the line that Jupyter leaves in view
            assert not re.search(r"\bevaluate\(|\.(partial_)?fit\(|SVM\(|ADACC\(", cell.source)


def test_the_first_cell_installs_from_the_one_address(chapter):
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    first = notebook.code_cells(chapter)[0]
    # Without the setting, `make colab` may have taken the address from another clone's remote.
    written = re.findall(r"git\+(https\S+)", first.source) or [""]
    url = repository.address(config, ROOT) if config["repository"]["url"] else written[0]
    assert "setup" in first.metadata.tags
    assert first.source == repository.setup_code(url), "run: make colab"


def test_it_says_how_long_it_runs_and_a_slow_one_how_to_hurry(chapter):
    sentence = " ".join(chapter.cells[0].source.split("Running this chapter takes ")[1].split())
    code = "\n".join(cell.source for cell in notebook.code_cells(chapter))
    quick = set(re.findall(r"`(\w+) = ", sentence))
    assert quick <= set(declared(chapter))
    if re.match(r"about [3-9]\d seconds|about \S+ minute", sentence):
        assert quick and re.search(r"progress=True|page\.progress|command\.split", code)
    assert ("needs river" in sentence) == ("from river " in code)


def test_it_is_stored_without_outputs(chapter):
    assert notebook.outputs(chapter) == []


def test_code_in_prose_is_not_html(chapter):
    # The typesetter makes a dash of "--" between HTML tags, which spoils a command.
    assert not [cell.source for cell in chapter.cells if "<code>" in cell.source]
