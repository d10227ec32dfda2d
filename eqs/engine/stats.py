"""What each query has cost."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, ValuesView
from dataclasses import dataclass, field
from functools import partial
from typing import Any


@dataclass(slots=True)
class QueryStats:
    runs: int = 0
    """One for each agent answered, queued or not."""
    items: int = 0
    seconds: float = 0.0
    """Wall-clock time."""
    worst_wait: float = 0.0
    """The longest from a request to its answer, in game seconds."""
    dropped: defaultdict[str, int] = field(default_factory=partial(defaultdict, int))
    """Items, by the filter that dropped them."""


class Stats(Mapping[str, QueryStats]):
    """Totals by query name, looked up by that name or by the query. Printing it gives a table."""

    def __init__(self) -> None:
        self.by_label: defaultdict[str, QueryStats] = defaultdict(QueryStats)

    def clear(self) -> None:
        self.by_label.clear()

    def __getitem__(self, query: Any) -> QueryStats:
        label = getattr(query, "label", query)
        if label not in self.by_label:
            raise KeyError(f"no query called {label!r} has run, only {list(self.by_label)}")
        return self.by_label[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_label)

    def __len__(self) -> int:
        return len(self.by_label)

    def values(self) -> ValuesView[QueryStats]:
        return self.by_label.values()

    def __repr__(self) -> str:
        lines = []
        for label, entry in self.by_label.items():
            lines.append(
                f"{label}: {entry.runs:,} runs, {entry.items:,} items, {entry.seconds * 1e3:.1f} ms, "
                f"worst wait {entry.worst_wait:.3f} s"
            )
            lines += [f"  {count:>9,} dropped by {step}" for step, count in entry.dropped.items()]
        return "\n".join(lines) or "no query has run"
