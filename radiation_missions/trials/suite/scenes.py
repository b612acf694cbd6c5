"""The scenes of each suite. A suite that was released never changes: a change is a new version."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from radiation_missions.trials.avoid.running import run_job
from radiation_missions.trials.avoid.trial import AvoidOutcome, AvoidTrial
from radiation_missions.trials.search.running import SearchOutcome, run_search
from radiation_missions.trials.search.scenarios import SearchTrial

FIRST_SEED = 5000
"""Tune a method on other seeds. Ours were tuned below 2,100."""


class SuiteScene(NamedTuple):
    """A trial, and how it is run.

    Attributes:
        methods: The first is the baseline, with which all are paired.
        seeds: How many there are in each size.
    """

    trial: Any
    run: Callable[..., Any]
    outcome: type
    methods: tuple[str, ...]
    seeds: Mapping[str, int]


def _driving(mission: str, quick: int, full: int, **own: Any) -> SuiteScene:
    trial = AvoidTrial(mission, nuclides=True, drift=0.1, dead_time=100e-6, **own)
    methods, seeds = ("unaware", "paper", "ours"), {"quick": quick, "full": full}
    return SuiteScene(trial, run_job, AvoidOutcome, methods, seeds)


SUITES = {
    "standard-1": {
        "open": _driving("avoid", 5, 20),
        "rooms": _driving("avoid", 10, 60, rooms=True),
        "explore": _driving("explore", 2, 10, lower="50 cps", upper="250 cps"),
        "search": SuiteScene(
            SearchTrial(scene="unknown", drift=0.05),
            run_search,
            SearchOutcome,
            ("boustrophedon", "ours"),
            {"quick": 5, "full": 20},
        ),
    }
}
