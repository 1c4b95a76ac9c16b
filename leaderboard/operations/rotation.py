"""Replacing the hidden causal splits, once they have leaked or been run too often."""

import secrets

from django.conf import settings

from benchmarks.errors import InputError
from benchmarks.models import Split
from benchmarks.splits.names import CAUSAL_SLUG
from benchmarks.splits.scripted import CAUSAL, choose_new_size, import_causal, import_causal_tracks
from benchmarks.splits.task_files import instance_tasks
from benchmarks.tracks import REPAIR
from leaderboard.pipeline import catch_up
from leaderboard.site.home import SECRETS, replace_causal_seed


def rotate_causal_seed() -> list[Split]:
    """New versions of about the same sizes. If it is interrupted, doing it again mends that."""
    splits = Split.objects.filter(benchmark=CAUSAL, is_hidden=True)
    causal = splits.filter(slug=CAUSAL_SLUG).first()
    repair = splits.filter(track=REPAIR.name).first()
    if causal is None or repair is None:
        raise InputError("This instance has no causal splits yet. `blameboard setup` makes them.")
    settings.CAUSAL_SEED = seed = secrets.token_hex(SECRETS["causal_seed"])
    # First, so that no split comes from a seed that is written nowhere.
    replace_causal_seed(settings.HOME, seed)
    import_causal(choose_new_size(causal), instance_tasks())
    import_causal_tracks(choose_new_size(repair), instance_tasks())
    catch_up()
    return list(splits)
