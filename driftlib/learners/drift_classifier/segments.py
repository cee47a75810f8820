"""Cuts the past into runs of batches that share a concept."""

from typing import NamedTuple

import numpy as np

from driftlib.learners.drift_classifier.design import (
    CUT_EVIDENCE,
    FEW_ROWS,
    MAX_SEGMENTS,
    SURE_EVIDENCE,
    Design,
)
from driftlib.learners.drift_classifier.regression import Sums, infer
from driftlib.learners.drift_classifier.surprise import Record, most_evidence

_LOOK_BACK = (1, 2, 3, 5, 8, 16, 32)  # in batches: where a new segment may have begun

# Changes come in runs, so a cut needs less evidence soon after a sure one, unless it would leave
# too few rows to place a concept by.
_RESTLESS_BATCHES, _RESTLESS_DISCOUNT = 2, 3.0


class Segments(NamedTuple):
    """One entry per segment, oldest first. The last one is the present."""

    starts: np.ndarray  # the first batch
    evidence: np.ndarray  # the log Bayes factor for the cut at the start
    sizes: np.ndarray  # remembered rows
    noise: np.ndarray
    coefs: np.ndarray  # the concept in the compact columns
    newest_differs: bool  # whether the regression alone is sure of a cut before the newest batch


def resegment_since(
    since: int,
    starts: np.ndarray,
    evidence: np.ndarray,
    record: Record,
    remember: bool,
    design: Design,
) -> Segments:
    """Go through the batches from ``since`` on, so that late rows count as if they were on time."""
    batches, n_earlier = record.batches, max(1, np.searchsorted(starts, since))
    starts, evidence = starts[:n_earlier], evidence[:n_earlier]
    for end in np.searchsorted(batches, np.unique(batches[batches >= since]), side="right"):
        segments = _resegment(starts, evidence, record.rows(slice(end)), remember, design)
        starts, evidence = segments.starts, segments.evidence
    return segments


def _resegment(
    starts: np.ndarray, evidence: np.ndarray, record: Record, remember: bool, design: Design
) -> Segments:
    """Review the latest cut, look for a new one after it, and fit each segment's concept.

    Cuts are made on slight evidence. A needless one costs little, because the segments on its two
    sides are found to be alike, and it is undone if later batches speak against it.
    """
    batches, compact, targets = record.batches, record.compact, record.targets
    firsts = np.searchsorted(batches, starts)
    alive = np.diff(firsts, append=len(batches)) > 0
    cuts, strengths, firsts = starts[alive].tolist(), evidence[alive].tolist(), firsts[alive]
    sums = list(map(Sums.of, np.split(compact, firsts[1:]), np.split(targets, firsts[1:])))
    coefs: list[np.ndarray] = []

    def usable(known: list[np.ndarray]) -> list[np.ndarray]:
        return known if remember else known[-1:]

    def changes() -> np.ndarray:
        return np.array(cuts)[np.array(strengths) >= SURE_EVIDENCE]

    def needed(cut: int) -> float:
        restless = ((changes() < cut) & (changes() >= cut - _RESTLESS_BATCHES)).any()
        enough = (batches >= cut).sum() >= FEW_ROWS
        return CUT_EVIDENCE - _RESTLESS_DISCOUNT * (restless and enough)

    def believed(factor: float, first: int, cut: int) -> float:
        if factor < needed(cut) - 1 or not design.calm:
            return factor
        return min(factor, most_evidence(record, first, cut, changes()))

    def fit_up_to(n_segments: int) -> None:
        for part in sums[len(coefs) : max(n_segments, 0)]:
            coefs.append(infer(part, usable(coefs), part.noise()).coef)

    def evidence_for(whole: Sums, tails: list[Sums]) -> list[float]:
        noise = whole.noise()
        uncut = infer(whole, usable(coefs), noise).log_evidence
        factors = []
        for tail in tails:
            before = infer(whole.plus(tail, -1), usable(coefs), noise)
            after = infer(tail, usable([*coefs, before.coef]), noise, before.uncertainty)
            factors.append(before.log_evidence + after.log_evidence - uncut)
        return factors

    if len(sums) > 1 and strengths[-1] < SURE_EVIDENCE:
        fit_up_to(len(sums) - 2)
        both = sums[-2].plus(sums[-1])
        strengths[-1] = believed(evidence_for(both, sums[-1:])[0], *cuts[-2:])
        if strengths[-1] < needed(cuts[-1]) - 1:
            sums[-2:] = [both]
            del cuts[-1], strengths[-1]

    fit_up_to(len(sums) - 1)
    oldest = max(cuts[-1], batches[-sums[-1].n_rows])
    recent = np.unique(batches[batches > oldest]).tolist()
    candidates = [recent[-back] for back in _LOOK_BACK if back <= len(recent)]
    differs = False
    if candidates and design.detect:
        tails = [Sums.of(compact[at:], targets[at:]) for at in np.searchsorted(batches, candidates)]
        factors = evidence_for(sums[-1], tails)
        differs = bool(factors[0] >= SURE_EVIDENCE)
        best = int(np.argmax(factors))
        strength = believed(factors[best], cuts[-1], candidates[best])
        if strength > needed(candidates[best]):
            sums[-1:] = [sums[-1].plus(tails[best], -1), tails[best]]
            cuts.append(candidates[best])
            strengths.append(strength)
    fit_up_to(len(sums))

    if len(sums) > MAX_SEGMENTS:
        at = _most_alike_neighbours(sums, coefs)
        sizes = sums[at].n_rows, sums[at + 1].n_rows
        coefs[at : at + 2] = [np.average(coefs[at : at + 2], axis=0, weights=sizes)]
        sums[at : at + 2] = [sums[at].plus(sums[at + 1])]
        del cuts[at + 1], strengths[at + 1]
    return Segments(
        np.array(cuts),
        np.array(strengths),
        np.array([part.n_rows for part in sums]),
        np.array([part.noise() for part in sums]),
        np.array(coefs),
        differs,
    )


def _most_alike_neighbours(sums: list[Sums], coefs: list[np.ndarray]) -> int:
    """Return the first of the two segments that lose least by merging. The newest two stay."""
    losses = []
    for at in range(len(sums) - 3):
        first, second, step = sums[at], sums[at + 1], coefs[at + 1] - coefs[at]
        balance = first.n_rows * second.n_rows / (first.n_rows + second.n_rows) ** 2
        losses.append(balance * (step * ((first.gram + second.gram) @ step)).sum())
    return int(np.argmin(losses))
