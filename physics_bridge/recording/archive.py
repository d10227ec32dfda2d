"""A recording's file: a tar archive of gzipped chunks, each a second or so of changes.

What changes is one flat state, one array of numbers, and one log that is added to.
docs/recording.md is the format's reference. Nothing here knows what the keys or the numbers mean.
"""

import bisect
import functools
import gzip
import json
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats

FORMAT, VERSION = "pymunk-eqs recording", 1
LIMIT = 256 << 20
"""The most bytes that the chunks' indexes may unpack to, and the most that one moment may need."""

_GZIP = 31  # zlib's `wbits` for it.
_BLOCK = tarfile.BLOCKSIZE
_SIZE_FIELD = slice(124, 135)  # Of a tar header.
_NUMBER = 8  # Bytes.
_ARRAYS = {"gaps": np.dtype("i4").str, "numbers": np.dtype("f8").str, "log": np.dtype("f8").str}
_FULL_CHUNK = 4 << 20
_LEAST_BETWEEN_KEYS = 400_000  # Bytes of changes. More makes the file smaller, and seeking slower.

State = dict[str, Any]


@dataclass(slots=True, unsafe_hash=True)
class Packed:
    """An array as it is stored. Unlike one of numpy's, it is a copy, and compares to a plain yes or no."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    @staticmethod
    def of(array: NDArray[Any]) -> "Packed":
        return Packed(array.dtype.str, array.shape, array.tobytes())

    def array(self) -> NDArray[Any]:
        if np.dtype(self.dtype).kind not in "biuf":
            raise ValueError(f"an array holds {self.dtype!r}, not numbers")
        return np.frombuffer(bytearray(self.data), self.dtype).reshape(self.shape)


class Writer:
    """Keeps the latest state, and the chunk that is not yet written. Its memory does not grow with the file."""

    def __init__(self, file: BinaryIO) -> None:
        self.state: State = {}
        self.moments = 0
        self._file, self._writing = file, False
        self._set: State = {}
        self._drop: list[str] = []
        self._chunks = self._pending = self._index_bytes = self._key_bytes = self._since_key = 0
        self._begin_chunk(key=True)

    def put(self, key: str, value: Any) -> None:
        if key not in self.state or self.state[key] != value:
            self.state[key] = self._set[key] = value

    def begin(self, what: Literal["numbers", "log"], count: int = 0) -> None:
        """From this moment on, it starts again from that many zeros."""
        self.state[what] = self._set[what] = count

    def drop(self, key: str) -> None:
        if self.state.pop(key, self) is not self:
            self._set.pop(key, None)
            self._drop.append(key)

    @property
    def at_key(self) -> bool:
        """Whether the coming moment must stand alone, and so begin the numbers and the log anew."""
        return bool(self._index["key"] and not self._index["times"])

    def end_moment(self, time: float, gaps: bytes, numbers: bytes, log: bytes) -> int:
        """`numbers` are those that have changed, `gaps` apart. Returns the moment's own number."""
        drop, put = ([], dict(self.state)) if self.at_key else (self._drop, self._set)
        self._body["moments"].append([drop, put, len(numbers) // _NUMBER, len(log) // _NUMBER])
        self._index["times"].append(time)
        self._arrays.append((gaps, numbers, log))
        self._pending += len(gaps) + len(numbers) + len(log)
        self._set, self._drop = {}, []
        self.moments += 1
        return self.moments - 1

    def add_run(self, entry: list[Any], run: dict[str, Any], size: int) -> None:
        self._index["runs"].append(entry)
        self._body["runs"].append(run)
        self._pending += size

    def add_event(self, entry: list[Any]) -> None:
        self._index["events"].append(entry)

    @property
    def full(self) -> bool:
        return self._pending > _FULL_CHUNK

    def flush(self) -> None:
        if not (self._index["times"] or self._index["runs"]):
            return
        self._writing = True
        if not self._chunks:
            self._write("format.json", json.dumps({"format": FORMAT, "version": VERSION}).encode())
        for (name, kind), pieces in zip(_ARRAYS.items(), zip(*self._arrays, strict=True), strict=True):
            self._body[name] = Packed(kind, (-1,), b"".join(pieces))
        body = _dumps(self._body)
        # The last two arrays are mostly noise, which takes long to compress and gains little.
        noise = len(body) - len(self._body["numbers"].data) - len(self._body["log"].data)
        packed = zlib.compress(body[:noise], 1, _GZIP)
        if noise < len(body):  # An empty stream ends in zeros, as a chunk does that was cut short.
            packed += _framed(body[noise:])
        index = _dumps({**self._index, "number": self._chunks, "size": len(body), "crc": zlib.crc32(packed)})
        self._index_bytes += len(index)
        if self._index["key"] and self._index["times"]:
            self._key_bytes, self._since_key = len(body), 0
        else:
            self._since_key += len(body)
        if max(self._index_bytes, self._key_bytes + self._since_key) > LIMIT:
            raise OSError(f"it would unpack to over {LIMIT >> 20} MiB at once")
        self._write(f"{self._chunks:06}.gz", _framed(index) + packed)  # Opening reads every index.
        self._file.flush()
        self._chunks, self._writing = self._chunks + 1, False
        self._begin_chunk(self._since_key > min(max(6 * self._key_bytes, _LEAST_BETWEEN_KEYS), LIMIT // 4))

    def close(self) -> None:
        """After a failed write, nothing more is added, so that the file reads as one that was cut short."""
        with self._file:
            if not self._writing:
                self.flush()
                self._file.write(bytes(2 * _BLOCK))

    def _begin_chunk(self, key: bool) -> None:
        self._index: dict[str, Any] = {"key": key, "times": [], "runs": [], "events": []}
        self._body: dict[str, Any] = {"moments": [], "runs": []}
        self._arrays = [(b"", b"", b"")]
        self._pending = 0

    def _write(self, name: str, data: bytes) -> None:
        member = tarfile.TarInfo(name)  # A TarFile would keep every member's header in memory.
        member.size = len(data)
        self._file.write(member.tobuf(tarfile.USTAR_FORMAT) + data + bytes(-len(data) % _BLOCK))


def _framed(data: bytes) -> bytes:
    """As a gzip stream, but not compressed."""
    packer = zlib.compressobj(0, wbits=_GZIP, memLevel=1)
    return packer.compress(data) + packer.flush()


def sealed(value: object) -> Packed:
    """For what many runs refer to: it is turned into text once, and a chunk holds it once."""
    return Packed.of(np.frombuffer(_dumps(value), np.uint8))


def unsealed(packed: Packed) -> Any:
    return _loads(packed.data)


def _dumps(value: object) -> bytes:
    """A line of JSON, and then the bytes of its arrays."""
    places: dict[int, object] = {}  # By id, as hashing the bytes would cost more than it saves.
    arrays, end = [], 0

    def refer(packed: Packed) -> object:
        nonlocal end
        if (place := places.get(id(packed))) is None:
            place = places[id(packed)] = {"$": [packed.dtype, packed.shape, end, len(packed.data)]}
            arrays.append(packed.data)
            end += len(packed.data)
        return place

    text = json.dumps(value, separators=(",", ":"), check_circular=False, default=refer)
    return b"".join([text.encode(), b"\n", *arrays])


def _loads(data: bytes) -> Any:
    text, _, arrays = data.partition(b"\n")
    slices = functools.cache(lambda first, size: arrays[first : first + size])

    def resolve(value: dict[str, Any]) -> object:
        if "$" not in value:
            return value
        dtype, shape, first, size = value["$"]
        return Packed(dtype, tuple(shape), slices(first, size))

    return json.loads(text, object_hook=resolve if arrays or b'"$"' in text else None)


class _Chunk(NamedTuple):
    offset: int
    length: int
    size: int
    first_moment: int
    key: int
    """The number of the latest chunk, up to this one, that begins with the whole state."""


class Moment(NamedTuple):
    number: int
    state: State
    numbers: Floats
    log: list[Floats]
    """In pieces."""


_NO_MOMENT = Moment(-1, {}, np.zeros(0), [])


class Reader:
    """Checks the whole file and reads the indexes at once, and unpacks a chunk when it is needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.times: list[float] = []
        self.runs: list[list[Any]] = []
        """For each chunk, their entries in its index."""
        self.events: list[list[Any]] = []
        self._chunks: list[_Chunk] = []
        self._bodies: dict[int, Any] = {}  # The last used last.
        self._latest = _NO_MOMENT
        with path.open("rb") as file:
            members = _members(file)
            self._check_format(members)
            with self.checked():
                self._read_indexes(members)

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Whatever goes wrong while the file's data is made sense of is the file's fault."""
        try:
            yield
        except _Refused:
            raise
        except Exception as error:
            raise _Refused(f"{self.path} is damaged: {str(error)[:200] or type(error).__name__}") from error

    def moment(self, wanted: int) -> Moment:
        """Not to be changed."""
        chunks = self._chunks
        last = bisect.bisect(chunks, wanted, key=lambda chunk: chunk.first_moment) - 1
        first = chunks[last].key
        goes_on = chunks[first].first_moment <= self._latest.number <= wanted
        done, state, numbers, log = self._latest if goes_on else _NO_MOMENT
        state, numbers, log = dict(state), numbers.copy(), list(log)
        for number in range(first, last + 1):
            if number < last and chunks[number + 1].first_moment <= done + 1:
                continue
            body = self.body(number)
            gaps, changed, added = (body[name].array() for name in _ARRAYS)
            for each, (drop, put, changes, additions) in enumerate(
                body["moments"], chunks[number].first_moment
            ):
                if done < each <= wanted:
                    for key in drop:
                        state.pop(key, None)
                    state.update(put)
                    if put.get("numbers", 0) * _NUMBER > LIMIT:
                        raise self._too_large()
                    numbers = np.zeros(put["numbers"]) if "numbers" in put else numbers
                    numbers[gaps[:changes].cumsum()] = changed[:changes]
                    log = [] if "log" in put else log
                    log.append(added[:additions])
                gaps, changed, added = gaps[changes:], changed[changes:], added[additions:]
        self._latest = Moment(wanted, state, numbers, log)
        return self._latest

    def body(self, number: int) -> Any:
        if (body := self._bodies.pop(number, None)) is None:
            chunk = self._chunks[number]
            with self.path.open("rb") as file:
                file.seek(chunk.offset)
                first, rest = self._unpack(file.read(chunk.length), chunk.size)
            body = _loads(first + self._unpack(rest, chunk.size - len(first))[0] if rest else first)
        self._bodies[number] = body
        while len(self._bodies) > 1 and sum(self._chunks[each].size for each in self._bodies) > _FULL_CHUNK:
            del self._bodies[next(iter(self._bodies))]
        return body

    def _check_format(self, members: Iterator[tuple[int, bytes]]) -> None:
        try:
            header = json.loads(next(members)[1])
            version = header["version"] if header["format"] == FORMAT else None
        except Exception:
            version = None
        if type(version) is not int or version < 1:
            raise ValueError(f"{self.path} is not a recording, such as world.record(path) writes")
        if version > VERSION:
            raise ValueError(
                f"{self.path} is a recording of version {version}, and this library reads up to version "
                f"{VERSION}: upgrade pymunk-eqs"
            )

    def _read_indexes(self, members: Iterator[tuple[int, bytes]]) -> None:
        room, key, needed = LIMIT, 0, 0
        for number, (offset, data) in enumerate(members):
            text, packed = self._unpack(data, room)
            index, room = json.loads(text), room - len(text)
            if zlib.crc32(packed) != index["crc"]:
                raise ValueError(f"chunk {number} fails its checksum")
            if index["number"] != number:
                raise ValueError(f"chunk {number} is missing")
            if index["key"] and index["times"]:
                key, needed = number, 0
            if not index["size"] > 0 or (needed := needed + index["size"]) > LIMIT:
                raise self._too_large()
            start = offset + len(data) - len(packed)
            self._chunks.append(_Chunk(start, len(packed), index["size"], len(self.times), key))
            self.times += map(float, index["times"])
            self.runs.append(index["runs"])
            self.events += index["events"]

    def _unpack(self, data: bytes, most: int) -> tuple[bytes, bytes]:
        """The first gzip member's contents, and what follows it."""
        unpacker = zlib.decompressobj(_GZIP)
        unpacked = unpacker.decompress(data, most + 1)
        if len(unpacked) > most:
            raise self._too_large()
        if not unpacker.eof:
            raise gzip.BadGzipFile("a chunk ends too soon")
        return unpacked, unpacker.unused_data

    def _too_large(self) -> ValueError:
        return _Refused(f"{self.path} unpacks to more than it says, or to over {LIMIT >> 20} MiB at once")


class _Refused(ValueError):
    """Says what is wrong with which file."""


def _members(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each member's offset and data, as far as the file goes. A TarFile takes longer than all else in opening."""
    while len(header := file.read(_BLOCK)) == _BLOCK and any(header):
        size = int(header[_SIZE_FIELD], 8)
        if not 0 <= size <= LIMIT:
            raise ValueError(f"a chunk has {size:,} bytes")
        offset, data = file.tell(), file.read(size)
        if len(data) < size or data.endswith(bytes(8)):  # A loss of power may leave zeros at the end.
            return
        file.seek(-size % _BLOCK, 1)
        yield offset, data
