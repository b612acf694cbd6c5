"""How far a fit can be trusted, and where one more reading would help it most."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from radiation_analysis.held_out import FOLDS, squares_and_folds
from radiation_analysis.least_squares import non_negative
from radiation_analysis.twin.findings import Findings, mirror_image
from radiation_analysis.twin.linear_model import LinearModel
from radiation_analysis.twin.search import MOST_FREE
from radiation_analysis.twin.spaces import Space
from radiation_core.transforms import Floats

_SQUARE = 1.0  # m
_NOISY = 0.2  # Half as much is too much, if neighbours share their errors.
_PATTERNED = 1.5
_ODD, _ODD_FACTOR = 4.0, 1.5  # standard deviations, and the factor, beyond which a reading is off
_RAISED = 5.0  # times the usual background
_MOST_RIVALS = 200


class Agreement(NamedTuple):
    """The twin's value at each bin: from all readings, and from those outside its square."""

    predicted: Floats
    held_out: Floats
    error: float
    held_out_error: float
    is_good: bool


def agreement(model: LinearModel, findings: Findings, warnings: list[str]) -> Agreement:
    """Compare the twin with the readings. Each error is the median of the relative ones."""
    data, columns = model.data, model.columns[:, findings.amplitudes > 0]
    predicted = columns @ findings.amplitudes[findings.amplitudes > 0]
    folds, held_out = squares_and_folds(data.points, _SQUARE)[1], 0 * predicted
    whitened, target = columns / model.deviations[:, None], data.values / model.deviations
    for fold in range(FOLDS):
        used = whitened[folds != fold]
        found = non_negative(used.T @ used, used.T @ target[folds != fold])
        held_out[folds == fold] = columns[folds == fold] @ found

    scores = (data.values - predicted) / model.expected_deviations(predicted)
    ratios = (data.values + 1e-30) / (predicted + 1e-30)
    is_odd = (np.abs(scores) > _ODD) & (np.abs(np.log(ratios)) > np.log(_ODD_FACTOR))
    is_odd &= predicted < data.blind_from
    is_rough = model.noise > (_NOISY / 2 if model.inflation > _PATTERNED else _NOISY)
    is_good = not is_rough and is_odd.mean() <= 0.05
    if is_rough:
        warnings.append(
            f"the readings scatter by {model.noise:.0%} about the fit, beyond counting noise. The "
            "world, the nuclide or the frame may be wrong, and so may the activities"
        )
    if (is_odd & (scores > 0)).any() or is_odd.mean() > 0.02:
        worst = int(np.argmax(is_odd * np.where(scores > 0, 10, 1) * np.abs(scores)))
        warnings.append(
            f"the twin does not explain the readings at {is_odd.sum()} of {len(scores)} places. At "
            f"{_place(data.points[worst])} it gives {predicted[worst]:.3g}, and "
            f"{data.values[worst]:.3g} was read"
        )
    if blind := np.count_nonzero(predicted > data.blind_from):
        warnings.append(f"the detector was paralysed at {blind} places, which the fit leaves out")
    if len(model.free) == MOST_FREE:
        warnings.append(
            f"no more than {MOST_FREE} points and patches are fitted, and there may be others"
        )
    shown = data.values > 0
    errors = [
        float(np.median(np.abs(each[shown] / data.values[shown] - 1))) if shown.any() else 0.0
        for each in (predicted, held_out)
    ]
    return Agreement(predicted, held_out, errors[0], errors[1], bool(is_good))


def doubts(model: LinearModel, findings: Findings, space: Space, usual: float | None) -> list[str]:
    """Warn of a background that is no natural one, and of heights that the readings leave open."""
    found, points = [], model.data.points
    share = findings.background / max(float(np.median(model.data.values)), 1e-300)
    if usual and findings.background_interval[0] > _RAISED * usual and share > 0.2:
        found.append(
            f"an even background of {findings.background:.3g} is fitted, and is not in the twin. "
            "That is not natural: a source beyond the survey or wide contamination may give it"
        )
    for source in (each.members[0] for each in findings.sources if each.box is not None):
        image = mirror_image(model, source)
        if source.normal is None and abs(image.centre[2] - source.centre[2]) > 0.3:
            images = [each for each in space.forms(image) if each.kind == "point"][:1]
            gains = model.gains(source)(model.responses([source, *images]))
            if images and gains[1] > gains[0] - 9 * model.inflation:
                found.append(
                    f"the source at {_place(source.centre)} may as well be at a height of "
                    f"{image.centre[2]:.2f} m. Readings at a second height would tell"
                )
    across = np.linalg.svd(points[:, :2] - points[:, :2].mean(axis=0), compute_uv=False)[-1]
    if model.free and across < 0.05 * np.sqrt(len(points)):
        found.append("the readings lie along one line, so a source may be on either side of it")
    return found


def next_reading(model: LinearModel, findings: Findings, spots: Floats) -> Floats | None:
    """Return the spot at which the posterior's rivals differ most, beside a reading's noise."""
    if not len(spots) or not model.sources:
        return None
    samples, poses = findings.samples[:, :-1], np.tile(model.data.poses[0], (len(spots), 1, 1))
    poses[:, :3, 3] = spots
    chosen = np.argsort(-samples.std(axis=0))[:_MOST_RIVALS]
    columns = model.responses.forward.straight([model.sources[n] for n in chosen], poses)
    low, middle, high = np.quantile(samples[:, chosen] @ columns.T, [0.05, 0.5, 0.95], axis=0)
    nearest = KDTree(model.data.points).query(spots)[1]
    rest = np.delete(model.columns[nearest] * findings.amplitudes, chosen, axis=1).sum(axis=1)
    level = middle + rest
    noise = np.interp(level, *np.sort([model.fitted, model.deviations], axis=1))
    return spots[np.argmax((high - low) / np.maximum(noise, model.noise * level))]


def _place(point: Floats) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*point)
