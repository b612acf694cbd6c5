"""Each container's activity, from a visit's counts and the manifest's nuclides and fillings."""

import dataclasses
from collections import Counter

from radiation_missions.assay.hollows import fit_with_hollows
from radiation_missions.missions.inspection.containers import SEEN
from radiation_missions.missions.inspection.inventory import Inventory, Visit
from radiation_missions.missions.inspection.manifest import Manifest

_STRAYING = 0.2  # The counts' scatter about the fit, above which it is doubted
_COMPARED = 2  # The latest visits, which the findings compare


def assayed(inventory: Inventory, manifest: Manifest | None) -> list[Visit]:
    """Return the inventory's visits, the latest with the activities that the manifest allows."""
    visits = inventory.visits()
    if manifest and any(listed.nuclide and listed.filling for listed in manifest.values()):
        for visit in visits[-_COMPARED:]:
            if visit.is_finished:
                _assay(inventory, visit, manifest)
    return visits


def _assay(inventory: Inventory, visit: Visit, manifest: Manifest) -> None:
    seen, counts = [c for c in visit.containers if c.state == SEEN], inventory.counts(visit)
    if not visit.settings.effective_area:
        visit.doubts.append("there are no activities, since the inspector had no effective_area")
        return
    if not (seen and counts):
        return
    known = {name: each for name, each in manifest.items() if each.nuclide and each.filling}
    # One that is not listed still shines and shields. It is taken to be like the most.
    contents = (dataclasses.replace(each, strength=None, activity=None) for each in known.values())
    usual = Counter(contents).most_common(1)[0][0]
    pairs = [(container, known.get(container.id or "", usual)) for container in seen]
    fit, unsure = fit_with_hollows(pairs, counts, visit.settings)
    for container, value, deviation in zip(seen, *fit[:2], strict=True):
        if container.seconds and container.id in known:
            container.activity, container.activity_deviation = float(value), float(deviation)
    for container in (seen[number] for number in unsure):
        visit.doubts.append(
            f"the counts hardly tell whether {container.id or 'an unread container'} is as listed, "
            "or empty with others shining through it"
        )
    if fit.noise > _STRAYING:
        visit.doubts.append(
            f"the counts stray by {fit.noise:.0%} from the activities. Something that was not "
            "seen shines or shields, or a filling is not as listed, so an activity may be wrong"
        )
