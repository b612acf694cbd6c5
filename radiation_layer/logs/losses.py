"""The tally of readings that were left out, so that none goes without a word."""

from radiation_core.errors import InputError, Place


class Losses:
    """Counts the readings lost to each cause, and keeps the first case of each."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._causes: dict[str, tuple[int, str]] = {}

    def add(self, cause: str, case: str, count: int = 1) -> None:
        before, first = self._causes.get(cause, (0, case))
        self._causes[cause] = before + count, first

    def warnings(self, kept: int) -> list[str]:
        """Return a sentence for each cause. If no reading was kept, that is an error."""
        total = kept + sum(count for count, _ in self._causes.values())
        sentences = [
            f"{count:,} of {total:,} readings left out: {cause} (first: {first})"
            for cause, (count, first) in self._causes.items()
        ]
        if not kept:
            raise InputError(Place(self._file), ". ".join(["no usable reading", *sentences]))
        return sentences
