"""The colour of each method, in every trial's pictures."""

import itertools
from collections.abc import Iterable

_OURS = {
    **{"unaware": "#111111", "paper": "#8a3fbf", "ours": "#0b63c5", "oracle": "#1a8a55"},
    **{"boustrophedon": "#555b64", "t-pi": "#c2571a", "lq-pi": "#8a3fbf", "lq-lq": "#0b63c5"},
}
_OTHERS = ("#00a0a0", "#d01c8b", "#7a5c00", "#5a7d00")


def colours_of(methods: Iterable[str]) -> dict[str, str]:
    spare = itertools.cycle(_OTHERS)
    return {method: _OURS.get(method) or next(spare) for method in dict.fromkeys(methods)}
