import pytest


class Log(list):
    """Makes leaves that note here when they start and stop."""

    def leaf(self, name, ticks=None, result=True):
        """Runs for `ticks` ticks before the one in which it ends; for ever if that is None."""

        def leaf(brain):
            self.append(f"+{name}")
            try:
                left = ticks
                while left != 0:
                    left = left and left - 1
                    yield
                return result
            finally:
                self.append(f"-{name}")

        leaf.__name__ = name
        return leaf

    @staticmethod
    def flag(name):
        """A condition that reads the board."""

        def condition(brain):
            return brain.board.get(name, False)

        condition.__name__ = name
        return condition

    def __str__(self):
        return " ".join(self)


@pytest.fixture
def log():
    return Log()
