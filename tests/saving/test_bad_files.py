"""Damaged, foreign and newer files are refused with their cause."""

import io
import json
import pickle
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from driftlib import DriftSVM, load, save
from driftlib.saving import container

HERE = Path(__file__).parent


def test_a_cut_off_or_corrupted_file_is_refused_or_unharmed(path):
    save(load(HERE / "version2/WeightedSVM.driftlib"), path)
    whole, model = path.read_bytes(), pickle.dumps(load(path))
    for at in range(0, len(whole), 23):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match="cut off"):
            load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert pickle.dumps(load(path)) == model  # a time stamp, say, does not matter
        except ValueError as error:
            assert "damaged" in str(error) or "not a driftlib model" in str(error)


def test_foreign_files_are_refused(path):
    npz = io.BytesIO()
    np.savez(npz, x=np.ones(2))
    for content in (b"a,b\n1,2\n", pickle.dumps(DriftSVM()), npz.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a driftlib model"):
            load(path)


def edited(path, edit, sample="version2/WeightedSVM"):
    """Copy a sample, and let ``edit`` change its document and its members."""
    with zipfile.ZipFile(HERE / f"{sample}.driftlib") as file:
        members = {name: file.read(name) for name in file.namelist()}
    document = json.loads(members["model.json"])
    edit(document, members)
    with zipfile.ZipFile(path, "w") as file:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            file.writestr(name, content)
    return path


def changed(field, change):
    """Return an edit of the array or the value at a place such as "rows.columns"."""

    def edit(document, members):
        *parents, name = (int(step) if step.isdigit() else step for step in field.split("."))
        record = reduce(getitem, parents, document["model"]["learned"])
        if isinstance(record[name], dict) and (member := record[name].get("array")):
            np.save(content := io.BytesIO(), change(np.load(io.BytesIO(members[member]))))
            members[member] = content.getvalue()
        else:
            record[name] = change(record[name])

    return edit


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda document, _: document.update(version=container.VERSION + 1), "Upgrade driftlib"),
        (lambda document, _: document["model"].update(type="evaluate"), "unknown to this release"),
        (lambda document, _: document["model"]["parameters"].update(new=1), "'new' of WeightedSVM"),
        (lambda document, _: document["model"]["learned"].pop("coef"), "damaged"),
        (changed("rows.columns", lambda old: old.astype(object)), "damaged.*allow_pickle"),
        (changed("rows.columns", lambda old: old + 7), "damaged"),
    ],
)
def test_newer_or_inconsistent_content_is_refused(path, edit, message):
    with pytest.raises(ValueError, match=message):
        load(edited(path, edit))


@pytest.mark.parametrize(
    ("sample", "field", "change"),
    [
        ("version2/DriftSVM-table", "store.numbers.columns", lambda old: old + 7),
        ("version2/DriftSVM-table", "store.numbers.values", lambda old: old + np.inf),
        ("version2/DriftSVM-table", "store.words.counts.columns", lambda old: -old),
        ("version2/DriftSVM-table", "store.words.counts.values", lambda old: 0 * old),
        ("version2/DriftSVM-table", "store.categories.counts.row_starts", lambda old: old[:-1]),
        ("version2/DriftSVM-table", "store.labels", lambda old: ["maybe", *old[1:]]),
        ("version2/DriftSVM-table", "store.weights", lambda old: -old),
        ("version2/DriftSVM-table", "store.batches", lambda old: np.append(-1, old[1:])),
        ("version2/DriftSVM-table", "encoder.kinds.0.1", lambda _: "number"),
        ("version2/DriftSVM-table", "batch_weights", lambda old: np.append(old, 0)),
        ("version2/DriftSVM-table", "coef", lambda old: old[1:]),
        ("version2/DriftSVM-encoded-texts", "store.numbers.width", lambda old: old + 1),
        ("version2/TopicDriftSVM-table", "clusters", lambda old: old + 1),
        ("version2/DriftClassifier-table", "features.0.columns", lambda old: old + 99),
        ("version2/DriftClassifier-table", "features.1.basis", lambda old: old * np.nan),
        ("version2/DriftClassifier-table", "features", lambda old: old[:1]),
        ("version2/DriftClassifier-table", "local_voters.present.child", lambda old: 0 * old),
        ("version2/DriftClassifier-table", "local_voters.present.child", lambda old: old + 10**6),
        ("version2/DriftClassifier-table", "local_voters.timed.column", lambda old: old + 999),
        ("version2/DriftClassifier-table", "local_voters.timed.roots", lambda old: old - 1),
        ("version2/DriftClassifier-table", "local_voters.relevance", lambda old: old[1:]),
        ("version2/DriftClassifier-table", "row_losses", lambda old: old[1:]),
        ("version2/ADACC-strong", "births", lambda old: old + 10**6),
        ("version2/ADACC-strong", "candidates.weights", lambda old: old[:, 1:]),
        ("version2/ADACC-strong", "candidates.mistakes", lambda old: 2 * old),
        ("version2/ADACC-strong", "snapshots.times", lambda old: np.append(old, [1, 2])),
        ("version2/ADACC-strong", "recent.rows.columns", lambda old: old + 7),
        ("version2/ADACC-strong", "recent.has_first_label", lambda old: old[1:]),
        ("version1/DriftSVM-texts", "batches.sizes", lambda old: old[1:]),
        ("version1/DriftSVM-texts", "batch_weights", lambda old: old[-2:]),
        ("version1/TransductiveDriftSVM-texts", "labeled", lambda old: ~old),
    ],
)
def test_parts_of_a_learner_that_do_not_fit_are_refused(path, sample, field, change):
    load(edited(path, changed(field, lambda old: old), sample))
    with pytest.raises(ValueError, match="damaged"):
        load(edited(path, changed(field, change), sample))
