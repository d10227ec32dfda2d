import copy
import errno
import gc
import gzip
import json
import pickle
import tarfile
import tracemalloc
import warnings
import zlib
from pathlib import Path
from random import Random

import pytest

from eqs import Agent, EnvQuery, Places
from physics_bridge import Recording
from physics_bridge.recording import archive
from physics_bridge.testing import scene
from tests.recording.skirmish import Skirmish, cover, roam

VERSION_1 = Path(__file__).with_name("version_1.eqs")


def summary(recording):
    return [(run.time, run.agent, run.position) for run in recording.runs()]


def members(path):
    with tarfile.open(path) as file:
        return {member.name: file.extractfile(member).read() for member in file}


def write(path, contents):
    with path.open("wb") as file:
        for name, data in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            file.write(member.tobuf(tarfile.USTAR_FORMAT) + data + bytes(-len(data) % 512))


def split(chunk):
    unpacker = zlib.decompressobj(31)
    return json.loads(unpacker.decompress(chunk)), gzip.decompress(unpacker.unused_data)


def join(index, body, **lies):
    packed = gzip.compress(body, 1)
    return (
        gzip.compress(json.dumps(index | {"size": len(body), "crc": zlib.crc32(packed)} | lies).encode())
        + packed
    )


def test_a_recording_of_version_1_is_read_explained_and_run_again():
    recording = Recording(VERSION_1)
    first = recording.runs("cover")[0]
    assert first.agent == "A" and first.explain().startswith("cover for A: 81 items")
    assert first.restore().data.ammo == 6
    assert len(recording.runs("cover")) > 2 and len(recording.runs("roam")) > 1
    assert recording.changes(cover) == recording.changes(roam) == []
    replay = recording.world_at(len(recording.times) // 2)
    assert len(replay.brains()) == 2 and replay.walks()


def test_ordinary_tools_unpack_it():
    contents = members(VERSION_1)
    assert json.loads(contents["format.json"]) == {"format": "pymunk-eqs recording", "version": 1}
    index, body = map(json.loads, gzip.decompress(contents["000000.gz"]).split(b"\n")[:2])
    assert index["key"] and "thing/0" in body["moments"][0][1]


def test_a_game_that_crashes_loses_less_than_a_second(path):
    fight = Skirmish()
    with fight.world.record(path):
        for _ in range(25):
            fight.play(0.15)
            recording = Recording(path)
            assert fight.world.time - recording.times[-1] < 1
            assert len(recording.runs()) >= sum(time <= fight.world.time - 1 for time, _ in fight.results)


def test_a_file_that_is_cut_short_opens_as_far_as_it_goes(path):
    data, whole, lengths = VERSION_1.read_bytes(), summary(Recording(VERSION_1)), []
    for end in range(1024, len(data), 397):
        path.write_bytes(data[:end])
        start = summary(Recording(path))
        assert start == whole[: len(start)]
        lengths.append(len(start))
    assert lengths == sorted(lengths) and lengths[0] == 0 and lengths[-1] == len(whole)


def test_damage_gives_a_clear_error_or_a_readable_start(path):
    random, data, outcomes = Random(0), VERSION_1.read_bytes(), set()
    whole = [(run.time, run.explain()) for run in Recording(VERSION_1).runs()]
    for _ in range(150):
        at, size = random.randrange(len(data)), random.choice([1, 3, 512, 4000])
        filling = random.choice([random.randbytes(size), bytes(size), b"", data[at : at + size] * 2])
        path.write_bytes(data[:at] + filling + data[at + size :])
        try:
            runs = Recording(path).runs()
        except ValueError as error:
            assert str(error).startswith(str(path))
            outcomes.add("error")
        else:
            assert [(run.time, run.explain()) for run in runs[-2:]] == whole[: len(runs)][-2:]
            outcomes.add("start")
    assert outcomes == {"error", "start"}


def test_wrong_contents_under_a_right_checksum_give_a_clear_error_too(path):
    random, contents = Random(1), members(VERSION_1)
    for _ in range(100):
        name = random.choice(["000000.gz", "000001.gz"])
        index, body = split(contents[name])
        text, _, arrays = body.partition(b"\n")
        holder = tree = [index, json.loads(text)]
        while True:
            key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key]) or (
                holder is not tree and random.random() < 0.1
            ):
                break
            holder = holder[key]
        holder[key] = random.choice([None, -1, 1e300, float("nan"), "x", [], {}, 10**9])
        write(path, contents | {name: join(tree[0], json.dumps(tree[1]).encode() + b"\n" + arrays)})
        try:
            for run in Recording(path).runs()[:2]:
                assert run.explain() and run.restore()
        except ValueError as error:
            assert str(error).startswith(str(path))


def test_a_chunk_that_is_missing_or_out_of_turn_is_noticed(path):
    write(path, {name: data for name, data in members(VERSION_1).items() if name != "000001.gz"})
    with pytest.raises(ValueError, match="damaged"):
        Recording(path)


@pytest.mark.parametrize(
    "data",
    [b"", b"x = 1\n", pickle.dumps([1]), gzip.compress(bytes(9999)), bytes(4096)],
    ids=["empty", "python", "pickle", "gzip", "zeros"],  # gzip's bytes hold the time of day.
)
def test_another_kind_of_file_is_refused(path, data):
    path.write_bytes(data)
    with pytest.raises(ValueError, match=r"fight\.eqs is not a recording"):
        Recording(path)


def test_a_later_version_is_refused(path):
    write(path, members(VERSION_1) | {"format.json": b'{"format": "pymunk-eqs recording", "version": 2}'})
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
        Recording(path)


@pytest.mark.parametrize("lies", [{}, {"size": 100}, {"padding": " " * 2_000_000}])
def test_a_file_that_unpacks_past_the_limit_is_refused(path, monkeypatch, lies):
    monkeypatch.setattr(archive, "LIMIT", 1 << 20)
    contents = members(VERSION_1)
    index, body = split(contents["000000.gz"])
    write(path, contents | {"000000.gz": join(index, body + bytes(2 << 20), **lies)})
    with pytest.raises(ValueError, match="over 1 MiB"):
        Recording(path).runs()[0].restore()


def test_a_full_disk_ends_the_recording_with_one_warning_and_the_game_goes_on(path, monkeypatch):
    def write_or_fail(writer, name, data):
        if name >= "000002.gz" and name != "format.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        really_write(writer, name, data)

    really_write = archive.Writer._write
    monkeypatch.setattr(archive.Writer, "_write", write_or_fail)
    fight, plain = Skirmish(), Skirmish()
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        with fight.world.record(path) as recorder:
            fight.play(4)
            assert recorder.closed
    assert ["No space left" in str(each.message) for each in heard] == [True]
    plain.play(4)
    assert fight.room.agent.position == plain.room.agent.position
    assert Recording(path).runs()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_is_full_from_the_start_gives_one_warning_too():
    room = scene("A")
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        with room.world.record("/dev/full"):
            room.world.update(2)
    assert len(heard) == 1 and roam.run(room.agent)


def test_a_bad_path_is_an_error_at_once(tmp_path):
    world = scene("A").world
    with pytest.raises(FileNotFoundError):
        world.record(tmp_path / "missing" / "fight.eqs")
    with pytest.raises(TypeError, match="path"):
        world.record(3)
    assert not world.before_run


def test_a_recorder_lives_until_it_is_closed_or_its_world_goes_and_no_copy_writes_to_it(path):
    room = scene("A.E")
    room.world.record(path)
    gc.collect()
    roam.run(room.agent)
    roam.run(copy.deepcopy(room.agent))
    del room
    gc.collect()
    assert len(Recording(path).runs()) == 1


def test_its_memory_does_not_grow_with_its_length(path):
    room, sizes = scene("A.E"), []
    tracemalloc.start()
    with room.world.record(path):
        for _ in range(3):
            for _ in range(70):
                room.world.update(0.5)
                EnvQuery(Places(Agent), name=f"stay {room.world.time}").run(room.agent)
            room.world.stats.by_label.clear()
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 30_000


def test_a_clock_that_is_turned_back_by_a_saved_game_is_recorded_too(path):
    room = scene("A.E")
    saved = room.world.save()
    with room.world.record(path):
        for _ in range(2):
            room.world.update(5)
            roam.run(room.agent)
            room.world.load(saved)
            room.world.update(0.1)
    assert [run.time for run in Recording(path).runs()] == [5, 5.1]
