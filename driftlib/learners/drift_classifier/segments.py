"""Cuts the past into runs of batches that share a concept.

A small Bayesian regression says how much likelier two concepts are than one. It is only a rough
model, so its best fit moves when the inputs move, even though every row keeps its label. Unusual
rows are therefore a new concept only if the learner got them wrong.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs
from scipy.special import chdtri

from driftlib._rows.store import Rows
from driftlib.learners.drift_classifier import design


class Segments(NamedTuple):
    """One entry per segment, oldest first. The last one is the present."""

    starts: np.ndarray  # the first batch
    evidence: np.ndarray  # the log Bayes factor for the cut at the start
    sizes: np.ndarray  # remembered rows
    noise: np.ndarray
    coefs: np.ndarray  # the concept in the compact columns
    newest_differs: bool  # whether the regression alone is sure of a cut before the newest batch


class Past(NamedTuple):
    """The remembered rows, as the search for changes sees them."""

    batches: np.ndarray
    compact: np.ndarray
    targets: np.ndarray  # ±1, and 0 for a row that is left out
    codes: np.ndarray
    losses: np.ndarray  # of the prediction made before the label came; NaN if there was none

    def rows(self, which: slice | np.ndarray) -> "Past":
        return Past(*(part[which] for part in self))

    @property
    def shown(self) -> np.ndarray:
        return self.targets[:, 0] != 0

    def without(self, rows: np.ndarray) -> "Past":
        """Leave rows out by zeros, so that every row keeps its place."""
        if not rows.any():
            return self
        kept = ~rows[:, None]
        return self._replace(compact=self.compact * kept, targets=self.targets * kept)


class Concept(NamedTuple):
    """The posterior for one run of batches."""

    coef: np.ndarray  # compact columns by targets
    uncertainty: np.ndarray  # the covariance of each target's coefficients
    log_evidence: float  # up to a term that depends on the labels and the noise alone


class Sums(NamedTuple):
    """All that the model needs to know of some rows P with targets Y."""

    gram: np.ndarray  # PᵀP
    moment: np.ndarray  # PᵀY
    n_rows: int
    n_blank: int  # rows that are left out, by zeros in P and Y

    @classmethod
    def of(cls, compact: np.ndarray, targets: np.ndarray) -> "Sums":
        n_blank = int((targets[:, 0] == 0).sum())
        return cls(compact.T @ compact, compact.T @ targets, len(compact), n_blank)

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        return Sums(
            self.gram + sign * other.gram,
            self.moment + sign * other.moment,
            self.n_rows + sign * other.n_rows,
            self.n_blank + sign * other.n_blank,
        )

    def noise(self) -> float:
        """Return the variance of ±1 targets that a ridge fit leaves.

        It has a lower limit, as residuals are far from Gaussian when most labels are easy: one
        odd label would then pass for a change.
        """
        ridge = self.gram + np.eye(len(self.gram)) * 0.5 / design.PRIOR_VARIANCE
        explained = (np.linalg.solve(ridge, self.moment) * self.moment).sum(axis=0).mean()
        # One class's target follows from the others', so k of them hold the evidence of k − 1.
        n_targets = self.moment.shape[1]
        repeated = n_targets / max(1, n_targets - 1)
        return max(
            design.LEAST_NOISE, repeated * (1 - explained / max(1, self.n_rows - self.n_blank))
        )

    def evidence_of_wrong_labels(self, coef: np.ndarray, noise: float) -> float:
        """Return the log evidence, as in :class:`Concept`, for that concept with more noise.

        Labels that are wrong at random fade its scores, and leave a larger variance around them.
        """
        n_values = max(1, self.n_rows - self.n_blank) * coef.shape[1]
        agreement, power = (coef * self.moment).sum(), (coef * (self.gram @ coef)).sum()
        left = 1 - agreement**2 / max(power, 1e-12) / n_values
        if self.n_rows >= design.CARELESS_ROWS or agreement <= 0 or left <= noise:
            return -np.inf
        return n_values / 2 * (1 / noise - 1 - np.log(left / noise))


def resegment_since(
    since: int,
    starts: np.ndarray,
    evidence: np.ndarray,
    past: Past,
    remember: bool,
    switches: design.Switches,
) -> Segments:
    """Go through the batches from ``since`` on, so that late rows count as if they were on time."""
    batches, n_earlier = past.batches, max(1, np.searchsorted(starts, since))
    starts, evidence = starts[:n_earlier], evidence[:n_earlier]
    for end in np.searchsorted(batches, np.unique(batches[batches >= since]), side="right"):
        segments = _resegment(starts, evidence, past.rows(slice(end)), remember, switches)
        starts, evidence = segments.starts, segments.evidence
    return segments


def _resegment(
    starts: np.ndarray, evidence: np.ndarray, past: Past, remember: bool, switches: design.Switches
) -> Segments:
    """Review the latest cut, look for a new one after it, and fit each segment's concept.

    Cuts are made on slight evidence. A needless one costs little, because the segments on its two
    sides are found to be alike, and it is undone if later batches speak against it.
    """
    batches, compact, targets = past.batches, past.compact, past.targets
    firsts = np.searchsorted(batches, starts)
    alive = np.diff(firsts, append=len(batches)) > 0
    cuts, strengths, firsts = starts[alive].tolist(), evidence[alive].tolist(), firsts[alive]
    sums = list(map(Sums.of, np.split(compact, firsts[1:]), np.split(targets, firsts[1:])))
    coefs: list[np.ndarray] = []

    def usable(known: list[np.ndarray]) -> list[np.ndarray]:
        return known if remember else known[-1:]

    def changes() -> np.ndarray:
        return np.array(cuts)[np.array(strengths) >= design.SURE_EVIDENCE]

    def needed(cut: int) -> float:
        in_run = ((changes() < cut) & (changes() >= cut - design.RUN_BATCHES)).any()
        if in_run and (batches >= cut).sum() >= design.FEW_ROWS:
            return design.CUT_EVIDENCE - design.RUN_DISCOUNT
        return design.CUT_EVIDENCE

    def believed(factor: float, first: int, cut: int) -> float:
        if factor < needed(cut) - 1:
            return factor
        return min(factor, most_evidence(past, first, cut, changes()))

    def fit_up_to(n_segments: int) -> None:
        for part in sums[len(coefs) : max(n_segments, 0)]:
            coefs.append(infer(part, usable(coefs), part.noise()).coef)

    def evidence_for(whole: Sums, tails: list[Sums]) -> np.ndarray:
        """Return a row of evidence for each cut, and one of limits while labels may be careless."""
        noise = whole.noise()
        uncut = infer(whole, usable(coefs), noise).log_evidence
        factors = []
        for tail in tails:
            before = infer(whole.plus(tail, -1), usable(coefs), noise)
            after = infer(tail, usable([*coefs, before.coef]), noise, before.uncertainty)
            lead = after.log_evidence - tail.evidence_of_wrong_labels(before.coef, noise)
            limit = np.inf if lead >= design.SURE_EVIDENCE else lead
            factors.append((before.log_evidence + after.log_evidence - uncut, limit))
        return np.array(factors).T

    if len(sums) > 1 and strengths[-1] < design.SURE_EVIDENCE:
        fit_up_to(len(sums) - 2)
        both = sums[-2].plus(sums[-1])
        strengths[-1] = believed(evidence_for(both, sums[-1:]).min(), *cuts[-2:])
        if strengths[-1] < needed(cuts[-1]) - 1:
            sums[-2:] = [both]
            del cuts[-1], strengths[-1]

    fit_up_to(len(sums) - 1)
    oldest = max(cuts[-1], batches[-sums[-1].n_rows])
    recent = np.unique(batches[batches > oldest]).tolist()
    candidates = [recent[-back] for back in design.LOOK_BACK if back <= len(recent)]
    differs = False
    if candidates and switches.detect:
        tails = [Sums.of(compact[at:], targets[at:]) for at in np.searchsorted(batches, candidates)]
        factors = evidence_for(sums[-1], tails)
        differs = bool(factors[:, 0].min() >= design.SURE_EVIDENCE)
        best = int(np.argmax(factors[0]))
        strength = believed(factors[:, best].min(), cuts[-1], candidates[best])
        if strength > needed(candidates[best]):
            sums[-1:] = [sums[-1].plus(tails[best], -1), tails[best]]
            cuts.append(candidates[best])
            strengths.append(strength)
    fit_up_to(len(sums))

    if len(sums) > design.MAX_SEGMENTS:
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


def infer(
    sums: Sums,
    known: list[np.ndarray],
    noise: float,
    last_uncertainty: np.ndarray | float = 0.0,
) -> Concept:
    """Fit one concept, which a priori lies near a known one, most likely the last.

    ``last_uncertainty`` is the covariance with which the last is known.
    """
    identity, means = np.eye(len(sums.gram)), np.array([*known, np.zeros_like(sums.moment)])
    # The last known concept is as likely as all earlier ones together, and so is none of them.
    chances = np.ones(len(means))
    chances[-2:] = max(1, len(known) - 1)
    unit = design.PRIOR_VARIANCE * identity
    priors = np.multiply.outer(design.FIRST_PRIORS, unit)
    if known:
        steps = np.hstack([concept - known[-1] for concept in known])
        along = steps @ steps.T / chances[-1]
        priors = np.array([a * along + b * unit for a in design.ALONG for b in design.ACROSS])
        priors += last_uncertainty
    # LAPACK itself, so that one factorisation gives both the solution and the determinant.
    factors = [dgetrf(system)[:2] for system in identity + priors @ (sums.gram / noise)]

    # Axes: prior, compact column, mean, target.
    means, fitted = means.swapaxes(0, 1), (sums.gram @ means).swapaxes(0, 1)
    pulls = (sums.moment[:, None] - fitted) / noise
    sides = priors @ pulls.reshape(len(pulls), -1)
    moves = np.array([dgetrs(*lu, side)[0] for lu, side in zip(factors, sides, strict=True)])
    moves = moves.reshape(len(priors), *pulls.shape)
    logs = np.einsum("pcmt,cmt->pm", moves, pulls / 2)
    logs += np.einsum("cmt,cmt->m", means, pulls + fitted / (2 * noise))
    logs -= (
        means.shape[2] / 2 * np.log(np.abs([lu.diagonal() for lu, _ in factors])).sum(1)[:, None]
    )
    logs += np.log(chances / chances.sum() / len(priors))
    shares = np.exp(logs - logs.max())
    coef = np.einsum("pm,pcmt->ct", shares / shares.sum(), means + moves)
    likeliest = shares.sum(axis=1).argmax()
    return Concept(
        coef, dgetrs(*factors[likeliest], priors[likeliest])[0], logs.max() + np.log(shares.sum())
    )


def blank_rows(rows: Rows) -> np.ndarray:
    """Mark rows that have nothing but blanks, or lack the text that most others have."""
    empty = [np.diff(part.counts.indptr) == 0 for part in (rows.categories, rows.words) if part]
    if rows.words and empty[-1].mean() < 0.5:
        return empty[-1]
    if rows.numbers is not None:
        width, starts = rows.numbers.shape[1], rows.numbers.indptr
        n_blanks = np.diff(np.flatnonzero(np.isnan(rows.numbers.data)).searchsorted(starts))
        # Among many columns, which may be words, zeros say nothing. Among few they are values.
        is_wide = width > design.MOST_NARROW_COLUMNS
        empty.append(n_blanks == (np.diff(starts) if is_wide else width))
    return np.all(empty, axis=0)


def is_one_off(past: Past, batch: int) -> bool:
    """Whether a batch has one class or topic, unlike the one before. It says nothing of the rest.

    A second such batch in a row is no one-off: that kind of row may have come to stay.
    """
    batches, shown = past.batches, past.shown
    rows, n_earlier = past.rows(shown & (batches == batch)), np.searchsorted(batches, batch)
    before = np.flatnonzero(shown[:n_earlier])[-design.RECENT_ROWS :]
    if not len(rows.codes) or not len(before) or batches[before[-1]] < batches[n_earlier - 1]:
        return False
    chance = np.mean(past.codes[before] == rows.codes[0]) ** len(rows.codes)
    is_one_class = np.ptp(rows.codes) == 0 and chance < design.UNUSUAL
    return is_one_class or _shift(rows.compact, past.compact[before]) > design.ONE_TOPIC


def most_evidence(past: Past, first: int, cut: int, changes: np.ndarray) -> float:
    """Return the most evidence that a cut can have, in the segment that starts at batch ``first``.

    ``changes`` are the batches whose losses were high for a known reason.
    """
    batches, shown = past.batches, past.shown
    before = past.compact[shown & (batches >= first) & (batches < cut)]
    tail = past.rows(shown & (batches >= cut))
    if not len(before) or len(tail.codes) < design.LEAST_ROWS:
        return design.NO_EVIDENCE
    starts = np.unique(tail.batches, return_index=True)[1]
    mixed = np.minimum.reduceat(tail.codes, starts) < np.maximum.reduceat(tail.codes, starts)
    if mixed.all() and len(tail.codes) >= design.FEW_ROWS and not _shift(tail.compact, before):
        return np.inf
    usual = shown & (batches < cut) & ~np.isin(batches, changes) & ~np.isnan(past.losses)
    return _surprise(tail.rows(~np.isnan(tail.losses)), past.codes[usual], past.losses[usual])


def _surprise(tail: Past, usual_codes: np.ndarray, usual_losses: np.ndarray) -> float:
    """Compare the losses class by class, so that more rows of a hard class are no surprise."""
    if not len(tail.codes):  # their labels came late
        return np.inf
    n_classes = max(tail.codes.max(), usual_codes.max(initial=0)) + 1
    n_usual = np.bincount(usual_codes, minlength=n_classes)
    expected = np.bincount(usual_codes, usual_losses, n_classes) / np.maximum(n_usual, 1)
    # Once the learner has adapted, later rows hide the surprise, so try every end of the tail.
    ends = np.unique(tail.batches, return_inverse=True)[1]
    sizes, losses = np.zeros((2, ends[-1] + 1, n_classes))
    np.add.at(sizes, (ends, tail.codes), 1)
    np.add.at(losses, (ends, tail.codes), tail.losses)
    sizes = np.maximum(sizes.cumsum(axis=0), 1e-9)
    excess = np.maximum(losses.cumsum(axis=0) / sizes - expected, 0)
    variance = design.WANDER**2 + design.LOSS_VARIANCE * (1 / sizes + 1 / (n_usual + 2))
    return (
        float(np.maximum(excess**2 / variance - 1, 0).sum(axis=1).max()) - design.SURPRISE_BY_CHANCE
    )


def _shift(rows: np.ndarray, before: np.ndarray) -> float:
    """Return the squared Mahalanobis distance of the means, less the most that chance explains."""
    both = np.vstack([before, rows], dtype=np.float64)
    both -= both.mean(axis=0)
    strengths, directions = np.linalg.eigh(both.T @ both / len(both))
    strong = strengths > max(1e-3 * strengths[-1], 1e-12)
    if not strong.any():
        return 0.0
    step = (both[: len(before)].mean(axis=0) - both[len(before) :].mean(axis=0)) @ directions
    by_chance = chdtri(strong.sum(), design.UNUSUAL) * (1 / len(before) + 1 / len(rows))
    return max((step[strong] ** 2 / strengths[strong]).sum() - by_chance, 0.0)
