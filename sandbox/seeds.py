"""The range of a run's seed. It stands alone so that `--help` can import it."""

MAX_SEED = 2**32 - 1  # The largest PYTHONHASHSEED.
