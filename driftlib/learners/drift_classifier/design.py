"""The method's switches and its main constants, which are the same for every stream."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """The parts of :class:`DriftClassifier` that the book's ablation turns off, one at a time."""

    detect: bool = True  # cut the past into segments
    relate: bool = True  # fit them jointly, instead of weighting them by their likeness
    trend: bool = True  # carry on a drift that has kept its direction
    nonlinear: bool = True  # give the SVM latent components or radial features
    vote: bool = True  # let other classifiers outvote the first
    trees: bool = True  # on numbers and tables, let two forests vote
    neighbours: bool = True  # and the nearest rows
    time: bool = True  # let some of these see how old each row is
    calm: bool = True  # take unusual rows for a new concept only if they were predicted badly


MAX_SEGMENTS = 12
ALIKE = 0.7  # the correlation from which two concepts count as one
MOST_NARROW_COLUMNS = 64  # more columns than this are treated like words

# Natural logarithms of the Bayes factor for a cut.
CUT_EVIDENCE = 1.0
SURE_EVIDENCE = 6.0  # a cut this clear is reported as a change, and no longer reviewed
FEW_ROWS = 50  # fewer do not place a concept well

PRIOR_VARIANCE = 0.3  # of a coefficient of the regression that compares concepts
LEAST_NOISE = 0.3  # variance of a ±1 target around the regression's score

PENALTY = 0.25  # 1 / 2C of the SVM, for clean labels and rows of about unit length
