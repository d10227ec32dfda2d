"""What a game's characters decided, for the terminal, the screen and the tests."""

from typing import NamedTuple

from eqs import Thing


class Entry(NamedTuple):
    time: float
    who: Thing
    what: str
    detail: str

    @property
    def text(self) -> str:
        return f"{self.who.name} {self.what} {self.detail}".rstrip()

    def __str__(self) -> str:
        return f"{self.time:6.2f} s  {self.text}"


class Log(list[Entry]):
    def note(self, who: Thing, what: str, detail: str = "") -> None:
        self.append(Entry(who.world.time, who, what, detail))
