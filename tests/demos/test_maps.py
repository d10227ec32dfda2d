import pytest

from demos.maps import read_map

TEXT = "type octile\nheight 3\nwidth 4\nmap\n@TOW\n.GS.\n..@.\n"


def read(tmp_path, content):
    path = tmp_path / "level.map"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_map(path)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", " \n"),
        TEXT.rstrip(),
        f"\ufeff\n{TEXT}\n\n",
        TEXT.replace("height ", "Height\t"),
    ],
)
def test_ground_and_swamp_are_free_however_the_file_was_saved(tmp_path, text):
    assert read(tmp_path, text) == ["###W", "....", "..#."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "lacks the header"),
        (TEXT[:-5], "has 2 rows, but its header says height 3"),
        (TEXT + "....\n", "has 4 rows"),
        (TEXT[:-3], "line 7: 2 cells, but the header says width 4"),
        (TEXT.replace("height 3", "height three"), "line 2 should be like 'height 49', not 'height three'"),
        (TEXT.replace("width 4", "width 0"), "line 3"),
        ("version 1\n" + 4 * "0\tlevel.map\t4\t3\t0\t1\t3\t1\t3\n", "line 1 should be like 'type octile'"),
        (b"\x89PNG\r\n", "not ASCII or UTF-8 text"),
    ],
)
def test_a_wrong_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=rf"level\.map.*{cause}"):
        read(tmp_path, content)
