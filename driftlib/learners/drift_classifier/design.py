"""The method's switches and its constants, which are the same for every stream."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Switches:
    """The parts of :class:`DriftClassifier` that the book's ablation turns off, one at a time."""

    detect: bool = True  # cut the past into segments
    relate: bool = True  # fit them jointly, instead of weighting them by their likeness
    trend: bool = True  # carry on a drift that has kept its direction
    nonlinear: bool = True  # give the SVM latent components or radial features
    long_memory: bool = True  # let the voters that have seen every row vote
    straight: bool = True  # and an SVM without the radial features
    trees: bool = True  # on numbers and tables, let two forests vote
    neighbours: bool = True  # and the nearest rows
    time: bool = True  # let some of these see how old each row is


# Reviews
WAITING_SHARE = 1 / 3  # of the present concept's rows: so many new ones are worth a review
MOST_WAITING = 1 / 8  # of max_rows
ALARM = 2.0  # standard errors above the usual loss; low, as a needless review costs only time

# Features
MOST_NARROW_COLUMNS = 64  # more columns than this are treated like words
COMPONENTS = 64  # latent components of wide rows, so that a few labels reach unseen words
BROAD_COMPONENTS = 16  # the first ones count a second time, as they hold the main topics
COMPACT_COMPONENTS = 20  # those in which concepts are compared; more need more rows to show a cut
FREQUENCIES = 32  # of the random Fourier features that stand in for a radial kernel
FREQUENCY_SPREAD = 1.5  # sets that kernel's width, for rows of about unit length
MOST_POINT_COLUMNS = 256  # of a wider part, trees and neighbours see only the components

# The regression that compares concepts
PRIOR_VARIANCE = 0.3  # of a coefficient, which keeps a score near its target of ±1
LEAST_NOISE = 0.3  # variance of a target around its score, or one odd label would pass for a change
FIRST_PRIORS = (0.3, 1.0, 3.0, 10.0)  # multiples of that prior for the first concept, of any size
# A later concept's prior mixes every pair of these variances, as its step may be of any size:
ALONG = (0.05, 1.0)  # along the differences between known concepts
ACROSS = (0.01, 0.1, 1.0)  # and in all other directions

# Cuts. Evidence is the natural logarithm of the Bayes factor.
LOOK_BACK = (1, 2, 3, 4, 5, 8, 16, 32)  # batches back to a possible cut; gaps bound the time
CUT_EVIDENCE = 1.0  # slight, as a needless cut costs little and is undone
SURE_EVIDENCE = 6.0  # a cut this clear is reported as a change, and no longer reviewed
NO_EVIDENCE = -10.0  # so low that it makes no cut, and undoes one
RUN_BATCHES = 2  # changes come in runs, so within this many batches of a sure one
RUN_DISCOUNT = 3.0  # a cut needs this much less evidence
CARELESS_ROWS = 100  # from this many on, more wrong labels than usual are a change
FEW_ROWS = 50  # fewer do not place a concept well
LEAST_ROWS = 10  # of a new concept; fewer may all be slips of the labeller
MAX_SEGMENTS = 12  # bounds the time of a review; beyond it, the most alike neighbours merge
RELEARNED_BATCHES = 24  # after a correction; in older ones, a wrong cut does the present no harm
DRIFT_BATCHES = 20  # over which the share of batches that differ from those before fades
CONSTANT_DRIFT = 0.3  # from this share on, the stream drifts all the time

# Unusual rows
UNUSUAL = 0.01  # the chance below which rows are not taken to be of the usual mix
RECENT_ROWS = 1000  # show the usual mix, and follow it as it moves
ONE_TOPIC = 1.0  # the squared distance from that mix of a batch about a single topic
WANDER = 0.1  # of a class's mean loss without a change, as rows share a topic; caps them at 25
LOSS_VARIANCE = 0.25  # the most that a loss between 0 and 1 can have
SURPRISE_BY_CHANCE = 2.0  # is taken off, since every end of a stretch is tried

# Concepts and the SVM
ALIKE = 0.7  # the correlation from which two concepts count as one
RETURN_DISTANCE = 0.25  # squared, as a share of the last step: that near, a concept has returned
OTHER_DIRECTIONS = 3  # shared classifiers beside the present concept; each costs time
NEGLIGIBLE = 0.005  # of the strongest concept's variance: such a direction is left out
COMMON = 0.2  # the weight of one more classifier, which holds what all concepts share
OWN_VARIANCE = 0.02  # of the present concept, which lets it differ from all the others
OWN_VARIANCE_TIMES_ROWS = 15.0  # more for wide rows, of which the regression sees only a part
PENALTY = 0.25  # 1 / 2C of the SVM, for clean labels and rows of about unit length
NOISE_POWER = 1.5  # how steeply a noisy segment's C falls
LIKENESS_POWER = 8  # without the joint fit, so steep that only near-equal concepts count
TOLERANCE = 0.05  # in margins; loose, as only signs matter and the fit goes on at every review
MAX_PASSES = 10  # few, for the same reason
LEAST_COST = 0.01  # a cheaper row hardly moves the fit, and is left out

# Trees and neighbours
TREES_PER_SHARE = 100  # a forest has a tree for each percent of the blend that it has earned
FEWEST_TREES, MOST_TREES = 4, 24  # the fewest let it earn more
FEWEST_TRIES, MOST_TRIES = 10, 30  # random cuts of a node; between these, two for each column
NODE_SAMPLE = 128  # rows of a large node that suffice to compare its cuts
TIMED_ROWS = 2000  # the newest, for the forest that sees time; it would cut off older ones anyway
N_NEIGHBOURS = 12  # enough to outvote a wrong label
NEIGHBOUR_POWER = 2.5  # a neighbour counts by 1 / (squared distance) ** this, so the nearest lead
CLOCKS = (np.inf, 2000.0, 300.0)  # the age in rows that is a distance of 1: no, slow, fast drift
RELEVANCE_POWER = 1.5  # sharpens the columns' gains in the trees into their weights in a distance

# The long memory. An input's length sets how fast it is learned.
RATE = 0.3  # of AdaGrad
FIRST_SQUARE = 0.1  # added to a code's squared gradients, so that a slight error makes a small step
TEXT_LENGTH, NUMBER_LENGTH, BIN_LENGTH = 3.5, 2.0, 2.0  # beside 1 for a constant
BINS = (3, 9)  # to a standard deviation: coarse ones learn sooner, and fine ones more
NEW_UNIT = 4.0  # the factor by which a column's spread must change for it to get new bins
LEAST_KEPT = 0.1  # of its weights, after a change to an unrelated concept
MOST_CODES, MOST_WEIGHTS = 300_000, 2_400_000  # bound its size to about 20 MB

# The blend. Rows may not be in time order, so the voters that see time must earn their first share.
VOTERS = {
    "SVM, sure": 0.25,
    "SVM, doubtful": 0.25,
    "straight SVM, sure": 0.0,
    "straight SVM, doubtful": 0.0,
    "long memory": 0.15,
    "long memory's mean": 0.15,
    "trees": 0.35,
    "trees with time": 0.0,
    "neighbours": 0.15,
    "neighbours with slow time": 0.0,
    "neighbours with fast time": 0.0,
}
SHARPNESS = (3.0, 0.7)  # from margins to log odds, sure and doubtful; their blend is calibrated
HALF_LIFE = 2000.0  # rows, over which a voter's record fades
INERTIA = 2.0  # the squared error that it takes to move away from the first shares
LEAST_SVM_SHARE = 0.02  # so that no class is ever impossible
UNRELATED = 0.5  # below this correlation with the batch before, a batch is no test of the voters
TRIAL_ROWS, HELD_OUT = 1000, 0.2  # so large a first batch tests the voters on this share of itself

# A full memory
MOST_ROWS_AT_ONCE = 20_000  # bounds time and memory; a larger batch is learned in parts
BESIDE_LARGE_BATCH = 0.25  # of max_rows stay for the past, or no change could ever show
ALL_CLASSES = 0.25  # the share that is set aside for the classes' last rows, so none is forgotten
ONE_CLASS_OF_NUMBERS = 0.01  # numbers overlap, so more of a rare class would make it seem common
