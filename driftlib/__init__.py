"""Learning when the target changes over time.

The two papers:

``text``, ``svm``, ``strategies``
    Klinkenberg and Rüping: ltc vectors, the weighted SVM with its ξα estimate, and the rules
    that give each past batch a weight.
``adacc``
    Jaber, Cornuéjols and Tarroux: a pool of learners, its memory and its forecasts.
``streams``, ``evaluation``
    Their data, and their protocol: predict each batch, then learn it.

A row travels one way, from a file to a DataFrame to a learner to a score:

``own_data``
    Reads a user's file, and does the work of ``evaluate``, ``train``, ``update`` and ``predict``.
``learners``
    The estimators that learn batch by batch. ``_rows`` encodes and stores their rows.
``saving``
    Model files.

``publishing`` runs the book, whose chapters share ``experiments``. ``commands`` has the flags.
"""

import lazy_loader

__version__ = "0.2.0"

# The names are in __init__.pyi. Each is imported on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
