"""The chapter "Your own data", showing the study of a user's file as one self-contained page."""

import pickle
from collections.abc import Iterator
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from markdown_it import MarkdownIt
from nbformat import NotebookNode

from driftlib.own_data.study import Study
from driftlib.publishing import notebook

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem;
        color: #222; background: white; overflow-wrap: break-word }}
figure {{ margin: 1.5rem 0 }}
figcaption, .driftlib-table > p {{ color: #555; font-size: 0.9em }}
table {{ border-collapse: collapse; font-size: 0.9em; font-variant-numeric: tabular-nums }}
td, th {{ padding: 0.3em 0.7em; text-align: left; vertical-align: top;
          border-bottom: 1px solid #ddd }}
/* A user's words and column names may be of any length. */
#table-own-data-facts td:last-child, #table-own-data-changes td:nth-last-child(-n+2) {{
  overflow-wrap: anywhere }}
@media screen and (max-width: 40rem) {{
  #table-own-data-changes thead {{ display: none }}
  #table-own-data-changes tr {{ display: block; padding: 0.5em 0; border-bottom: 1px solid #ddd }}
  #table-own-data-changes td {{ display: block; padding: 0; border: 0 }}
{labels}
}}
@media print {{
  body {{ margin: 0; font-size: 10pt }}
  #table-own-data-scores th {{ overflow-wrap: anywhere; min-width: 4em }}
  td, th {{ padding: 0.3em 0.4em }}
  tr, figure {{ break-inside: avoid }}
  h2 {{ break-after: avoid }}
  a[download] {{ display: none }}
}}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def check_page(source: Path, page: Path) -> None:
    if page.suffix.lower() not in (".html", ".htm"):  # so a slip cannot overwrite the data
        raise ValueError(f"--report takes the name of an HTML page, such as out.html, not {page}.")
    if page.is_dir() or (page.exists() and source.exists() and page.samefile(source)):
        raise ValueError(f"{page} is a folder or the data itself; give --report another name.")


def write_report(found: Study, page: Path) -> None:
    """Have the chapter present a finished study, in place of the one that it would make."""
    chapter = notebook.read(notebook.chapters()["own_data"])
    [cell] = [cell for cell in chapter.cells if "study" in cell.metadata.get("tags", [])]
    with TemporaryDirectory(prefix="driftlib-") as scratch:
        handed = Path(scratch, "study.pickle")
        handed.write_bytes(pickle.dumps(found))
        cell.source = f"found, own = pd.read_pickle({str(handed)!r}), {{}}"
        executed = notebook.execute(chapter)
    if error := executed.metadata.driftlib["error"]:
        raise ChildProcessError(error)
    title = escape(f"Concept drift in {found.stream.name}".encode(errors="replace").decode())
    labels = "\n".join(
        f'  #table-own-data-changes td:nth-child({at})::before {{ content: "{name}: "; '
        "font-weight: bold }"
        for at, name in enumerate(found.changes, 1)
    )
    notebook.write(page, _PAGE.format(title=title, labels=labels, body="\n".join(_parts(executed))))


def _parts(executed: NotebookNode) -> Iterator[str]:
    """Yield the HTML of the prose, figures and tables, without the code."""
    markdown = MarkdownIt("commonmark", {"html": False})
    for cell in executed.cells:
        if "book-only" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            yield markdown.render(cell.source)
        for output in cell.get("outputs", []):
            if "driftlib" in output.get("metadata", {}):
                yield output.data.get("text/html") or markdown.render(output.data["text/markdown"])
