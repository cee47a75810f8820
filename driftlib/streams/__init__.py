"""Sources of batches: simulated scenarios, public data sets and your own files."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
