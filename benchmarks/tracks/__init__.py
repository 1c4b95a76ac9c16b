"""The tracks that methods can enter."""

from benchmarks.tracks.attribution import Attribution
from benchmarks.tracks.base import Conversation, MalformedReply, Metric, Setting, Track

ATTRIBUTION: Track = Attribution()
TRACKS: dict[str, Track] = {track.name: track for track in [ATTRIBUTION]}

__all__ = ["ATTRIBUTION", "TRACKS", "Conversation", "MalformedReply", "Metric", "Setting", "Track"]
