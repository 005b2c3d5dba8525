"""Looking a crash up in the provider's source."""

from msgspec.structs import replace

from rules.fixes.crashes.identity import keys_of
from rules.fixes.crashes.lineage import Spot
from rules.fixes.crashes.scene import scene_of
from rules.reading.report import Crash, Frame
from rules.source.source import Source


def locate(crash: Crash, version: str | None, source: Source) -> Crash:
    """With its frames as the source has them, and with its keys."""
    history = source.history
    if not crash.site or not history.releases:
        return crash
    scene = scene_of(crash, version, history)
    if not scene:
        return replace(crash, in_source=False)
    spots = iter(scene.stack)
    frames = (_corrected(frame, next(spots, None)) if frame.owner == "provider" else frame for frame in crash.frames)
    return replace(crash, frames=tuple(frames), in_source=True, keys=keys_of(crash, scene, history))


def _corrected(frame: Frame, spot: Spot | None) -> Frame:
    if not spot:
        return frame
    path, function = spot.code.path, spot.code.function
    intact = f".{function.short_name}" in frame.function or function.text.startswith(b"var ")
    package = path.rpartition("/")[0].rpartition("/")[2] or "main"
    return replace(frame, file=path, function=frame.function if intact else f"{package}.{function.name}")
