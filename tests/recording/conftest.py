import pytest


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fight.eqs"


@pytest.fixture(autouse=True)
def no_real_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def pytest_collection_modifyitems(items):
    """A recorder turns its errors into a warning, which must not hide them here."""
    for item in items:
        if "recording" in item.path.parts:
            item.add_marker(pytest.mark.filterwarnings("error:the recording"))
