import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook


@pytest.fixture
def make_notebook():
    """Return a function that writes a notebook: a title, a parameters cell, then the cells."""

    def make(path, parameters, *cells, prose="# Title"):
        notebook = new_notebook(
            cells=[
                new_markdown_cell(prose),
                new_code_cell(parameters, metadata={"tags": ["parameters"]}),
                *map(new_code_cell, cells),
            ]
        )
        notebook.metadata.kernelspec = {
            "name": "python3",
            "display_name": "Python 3",
            "language": "python",
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)
        return notebook

    return make
