"""Each subcommand NAME has ``add_NAME(parser)`` for its flags, and ``run_NAME(args)``.

Heavy imports go inside the second, so that ``--help`` and mistyped options answer at once.
"""
