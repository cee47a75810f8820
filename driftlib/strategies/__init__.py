"""Rules that give each past batch a weight."""

from driftlib._utils.checks import check_choice
from driftlib.strategies.base import Fit, History, Strategy, best_of
from driftlib.strategies.selection import (
    AdaptiveWindow,
    BatchSelection,
    FixedWindow,
    FullMemory,
    NoMemory,
)
from driftlib.strategies.weighting import (
    CombinedWeights,
    GlobalWeights,
    LocalWeights,
    SigmoidWeights,
)

#: The built-in strategies by name.
STRATEGIES: dict[str, type[Strategy]] = {
    "full_memory": FullMemory,
    "no_memory": NoMemory,
    "fixed_window": FixedWindow,
    "global_weights": GlobalWeights,
    "local_weights": LocalWeights,
    "adaptive_window": AdaptiveWindow,
    "batch_selection": BatchSelection,
    "combined_weights": CombinedWeights,
    "sigmoid_weights": SigmoidWeights,
}
#: The names of the seven in the paper's Table 1, in its order.
PAPER_STRATEGIES = tuple(STRATEGIES)[:7]


def resolve_strategy(strategy: str | Strategy) -> Strategy:
    """Return the strategy that a learner's parameter stands for."""
    if isinstance(strategy, Strategy):
        return strategy
    if not isinstance(strategy, str):
        raise ValueError(
            f"strategy must be a name or an instance such as FixedWindow(size=5), not {strategy!r}."
        )
    check_choice("strategy", strategy, STRATEGIES)
    return STRATEGIES[strategy]()
