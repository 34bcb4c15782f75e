"""Decides which run to try next, and which verifiers still need to see it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence

from vhb.auditing.mutations.context import Candidate, Source, TaskContext, in_turns

Aim = tuple[Source, Hashable]

# A source may skip this many candidates for each that it may propose. Some sources have no end.
_SKIPPED_FOR_EACH = 6


class Schedule:
    """Each aim gets a few tries, and none once a run has shown the verifier's defect there."""

    def __init__(self, sources: Sequence[Source], context: TaskContext) -> None:
        self.streams = {source: iter(source.generate(context)) for source in sources}
        """Those that may have more candidates."""
        self._depth = context.depth
        self._tries: Counter[Aim] = Counter()
        self._runs: Counter[Source] = Counter()
        self._drawn: Counter[Source] = Counter()
        self._decided: dict[Aim, set[str]] = defaultdict(set)
        self._waiting: dict[Source, None] = dict.fromkeys(sources)
        self._is_deep = False
        self.lax: set[str] = set()
        """The verifiers that have passed a wrong state. Only those are searched in depth for shortcuts."""

    def sources(self) -> Iterator[Source]:
        """Each time the one whose turn it is."""
        yield from in_turns(self._waiting)
        self._is_deep = True
        self._waiting = {source: None for source in self.streams if source.deep and self.lax}
        yield from in_turns(self._waiting)

    @property
    def unfinished(self) -> list[Source]:
        return list(self._waiting)

    def next_of(self, source: Source, verifiers: Collection[str]) -> tuple[Candidate, list[str]] | None:
        """The source's next candidate that some verifier needs to see, with those verifiers."""
        most = (source.deep if self._is_deep else source.most) * self._depth
        verifiers = [name for name in verifiers if name in self.lax or not self._is_deep]
        while verifiers and self._runs[source] < most and self._drawn[source] < _SKIPPED_FOR_EACH * most:
            if (candidate := next(self.streams[source], None)) is None:
                del self.streams[source]
                break
            self._drawn[source] += source.plays
            aim = source, candidate.aim
            has_tries = (
                self._is_deep or candidate.aim is None or self._tries[aim] < source.tries * self._depth
            )
            if has_tries and (undecided := [name for name in verifiers if name not in self._decided[aim]]):
                return candidate, undecided
        del self._waiting[source]
        return None

    def count(self, source: Source, candidate: Candidate, shown_by: Collection[str] | None) -> None:
        """`shown_by` are the verifiers whose defect the run shows. None if it was not worth a verdict."""
        self._drawn[source] += not source.plays
        if shown_by is not None:
            self._runs[source] += 1
            self._tries[source, candidate.aim] += 1
            if candidate.aim is not None:
                self._decided[source, candidate.aim].update(shown_by)
