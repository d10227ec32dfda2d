"""Predicting how long a batch of one query will take, from its recent batches."""

_MEMORY = 0.85  # The weight that older batches keep with each new one.
_DOUBT = 0.3  # How much the sizes must vary before they count for more than the guess.


class Pace:
    """A line through the recent batches' sizes and times: a `fixed` cost, and a cost for `each` request.

    While all batches are of one size, it guesses that half the time is fixed. Without that optimism, a
    query that was once served alone would look too costly ever to be batched.
    """

    def __init__(self) -> None:
        self.fixed = self.each = 0.0
        self.most = 1
        """The largest batch that the line may be trusted for."""
        self._weight = self._size = self._time = self._variance = self._covariance = 0.0

    def seconds(self, size: int) -> float:
        return self.fixed + self.each * size if size else 0.0

    def fitting(self, seconds: float) -> int:
        """The largest batch that should take no longer."""
        return int(min(max(seconds - self.fixed, 0.0) / self.each, self.most))

    def note(self, size: int, seconds: float) -> None:
        if self._weight:  # One pause, such as the garbage collector's, must not starve the next updates.
            seconds = min(seconds, 3 * self.seconds(size))
        self._weight = _MEMORY * self._weight + 1
        share = 1 / self._weight
        more, longer = size - self._size, seconds - self._time
        self._size += share * more
        self._time += share * longer
        self._variance = (1 - share) * (self._variance + share * more * more)
        self._covariance = (1 - share) * (self._covariance + share * more * longer)
        average = self._time / self._size
        slope = (self._covariance + _DOUBT * average / 2) / (self._variance + _DOUBT)
        self.each = min(max(slope, average / 10), average)
        self.fixed = self._time - self.each * self._size
        self.most = max(self.most, 2 * size + 1)
