"""The tally of readings that were left out, so that none goes without a word."""

from radiation_core.errors import InputError, Place


class SkippedRows:
    """Counts the readings lost to each cause, and keeps the first case of each."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._causes: dict[str, tuple[int, str]] = {}

    def add(self, cause: str, case: str, count: int = 1) -> None:
        before, first = self._causes.get(cause, (0, case))
        self._causes[cause] = before + count, first

    def refuse_if_none(self, kept: int) -> None:
        if not kept:
            cause = ". ".join(["no usable reading", *self.warnings(0)])
            raise InputError(Place(self.file), cause)

    def warnings(self, kept: int) -> list[str]:
        """Return a sentence for each cause."""
        total = kept + sum(count for count, _ in self._causes.values())
        return [
            f"{count:,} of {total:,} readings left out: {cause} (first: {first})"
            for cause, (count, first) in self._causes.items()
        ]
