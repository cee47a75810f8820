"""The constants of the method, in one place so that the ablation can switch parts off."""

from dataclasses import dataclass
from typing import NamedTuple


class Expert(NamedTuple):
    """The settings of one SVM in the vote."""

    penalty: float  # 1 / 2C, for rows of about unit length
    curved: bool  # whether it sees the topic or radial features
    half_life: float | None = None  # if given, it ignores the segments and forgets by age in rows


@dataclass(frozen=True)
class Design:
    """What :class:`DriftClassifier` does not ask its user."""

    n_topics: int = 64
    n_probe_topics: int = 24
    n_radial: int = 48
    radial_width: float = 1.0
    radial_in_probe: float = 0.0

    prior_variance: float = 0.3
    least_noise: float = 0.3
    split_evidence: float = 1.0
    report_evidence: float = 6.0
    max_segments: int = 12
    detect: bool = True

    max_rank: int = 4
    common: float = 0.4
    own: float = 0.02
    relate: bool = True
    trend: bool = True
    average: bool = True

    word_experts: tuple[Expert, ...] = (Expert(0.3, True), Expert(0.3, True, 300))
    number_experts: tuple[Expert, ...] = (
        Expert(0.02, False),
        Expert(1.0, True),
        Expert(1.0, True, 300),
    )
    head_start: float = 0.0
    vote_rate: float = 0.2
    vote_half_life: float = 2000.0
