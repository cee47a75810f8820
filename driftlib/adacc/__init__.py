"""Anticipative and dynamic adaptation to concept change (Jaber, Cornuéjols and Tarroux)."""

from driftlib.adacc.estimator import ADACC
