"""Each subcommand NAME has ``add_NAME(parser)`` for its flags, and ``run_NAME(args)``.

Heavy imports go inside the second, so that ``--help`` and mistyped options answer at once.
"""

from argparse import ArgumentTypeError


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number of at least 1, not {text!r}")
    return int(text)
