"""Environment queries over a pymunk space."""

from physics_bridge.inside import Inside
from physics_bridge.recording.recorder import Recorder
from physics_bridge.recording.recording import RecordedRun, Recording
from physics_bridge.tilemap import tiles
from physics_bridge.world import PymunkWorld

__all__ = ["Inside", "PymunkWorld", "RecordedRun", "Recorder", "Recording", "tiles"]
