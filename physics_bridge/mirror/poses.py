"""Reading every body's pose in one call."""

import functools
import threading

import numpy as np
from pymunk import Body, Space, batch

_FIELDS = batch.BodyFields.BODY_ID | batch.BodyFields.POSITION | batch.BodyFields.ANGLE


class _Buffers(threading.local):
    """pymunk never frees a Buffer, so all worlds share one for each thread."""

    def __init__(self) -> None:
        self.buffer = batch.Buffer()


_buffers = _Buffers()


def read_poses(space: Space) -> tuple[bytes, bytes]:
    """The bodies' ids and poses. As bytes they are copies, and comparing them is quick."""
    buffer = _buffers.buffer
    buffer.clear()
    batch.get_space_bodies(space, _FIELDS, buffer)
    return buffer.int_buf()[:], buffer.float_buf()[:]


def poses_of(bodies: list[Body]) -> bytes:
    """Read one by one, in the layout of `read_poses`."""
    x_at, angle_at = pose_columns()
    poses = np.empty((len(bodies), 3))
    poses[:, [x_at, x_at + 1, angle_at]] = [(*body.position, body.angle) for body in bodies]
    return poses.tobytes()


@functools.cache
def pose_columns() -> tuple[int, int]:
    """Where x and the angle are among a body's three floats, which differs between pymunk's versions."""
    space, body = Space(), Body(body_type=Body.KINEMATIC)
    body.position, body.angle = (1, 2), 3
    space.add(body)
    floats = np.frombuffer(read_poses(space)[1]).tolist()
    return floats.index(1), floats.index(3)
