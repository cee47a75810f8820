"""Every chapter is a plain notebook. These checks read the sources and run nothing."""

import re

import pytest
import yaml

from driftlib._resources import ROOT
from driftlib.publishing import notebook, repository
from driftlib.publishing.parameters import declared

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


def test_links_lead_to_files(chapter):
    links = re.findall(r"\]\((?!https:)([^)#]+)", markdown(chapter) + said(chapter))
    assert [link for link in links if not (ROOT / "notebooks" / link).is_file()] == []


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
    if "minute" in sentence:
        assert quick and re.search(r"progress=True|page\.progress|command\.split", code)
    assert ("needs river" in sentence) == bool(
        re.search(r"from river\b|_peers|field_stream|detectors\.", code)
    )


def test_it_is_stored_without_outputs(chapter):
    assert notebook.outputs(chapter) == []


def test_code_in_prose_is_not_html(chapter):
    # The typesetter makes a dash of "--" between HTML tags, which spoils a command.
    assert not [cell.source for cell in chapter.cells if "<code>" in cell.source]
