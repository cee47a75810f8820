"""Save an estimator as data, and load it without running code."""

import os
from pathlib import Path
from typing import Any

from driftlib.saving import container, records
from driftlib.saving.parameters import UnknownError

__all__ = ["load", "save"]


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write one of driftlib's estimators, fitted or not, to a file that later releases can load.

    A file that is already there is replaced only once the new one is complete.

    Raises
    ------
    ValueError
        If the model holds code from outside driftlib, such as your own strategy or encoder, or is a
        :class:`DriftAdapter`. Use pickle then.

    Examples
    --------
    >>> import tempfile
    >>> from driftlib import DriftSVM
    >>> model = DriftSVM().fit([[0.0], [1.0]], ["no", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/model.driftlib")
    ...     print(load(f"{folder}/model.driftlib").predict([[0.9]]))
    ['yes']
    """
    container.write(records.describe(model), Path(path).expanduser())


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that :func:`save` wrote. It predicts, and goes on learning, as before.

    Raises
    ------
    ValueError
        If the file is cut off, is not from :func:`save`, or is from a newer release.
    """
    path = Path(path).expanduser()
    record, version = container.read(path)
    try:
        return records.rebuild(record, version)
    except UnknownError as error:
        raise ValueError(
            f"{path} holds {error}, unknown to this release. Upgrade driftlib."
        ) from None
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as e:
        raise container.damaged(path, e) from e
