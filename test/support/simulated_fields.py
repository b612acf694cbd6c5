"""Fields for the tests of the fit, from the simulator and not from the fit's own formula.

Each source is a nuclide that is spread over a shape, in air, and scattered photons count. The
detector is a compensated tube that gives 1 cps for each µSv/h of H*(10), so a source's `strength`,
its unshielded rate at 1 m, can be read in either unit.
"""

import tempfile
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from sdf_text import box, collision, material, model, world


def _source(strength, nuclide, extent):
    rate = f"<rate_at_1m>{strength} uSv/h</rate_at_1m>"
    return f"<rad:source><nuclide>{nuclide}</nuclide>{rate}{extent}</rad:source>"


def _cylinder(radius, length):
    return f"<cylinder><radius>{radius}</radius><length>{length}</length></cylinder>"


def flask(x, y, z, strength, nuclide="Cs-137"):
    """A source throughout 10 cm by 10 cm, of a matter too light to shield it."""
    return (x, y, z), collision(_cylinder(0.05, 0.1)) + _source(strength, nuclide, "<volume/>")


def spill(x, y, z, strength, nuclide="Cs-137"):
    """A level disc that is 16 cm wide."""
    return (x, y, z), _source(strength, nuclide, "<disc>0.08</disc>")


def drum(x, y, z, strength, nuclide="Cs-137"):
    """A 200 litre drum of active water, which shields its own source."""
    body = collision(_cylinder(0.29, 0.88), material("water"))
    return (x, y, z), body + _source(strength, nuclide, "<volume/>")


def wall(x, thickness):
    """Concrete across the x axis, centred on `x`."""
    return (x, 0, 0), collision(box(thickness, 20, 6), material("concrete"))


def simulated(*things, background=2.0):
    """Return the true rate among some things, as a function of x, y and z."""
    models = (model(f"thing_{i}", content, at=at) for i, (at, content) in enumerate(things))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "world.sdf")).write_text(world(*models, air=""))
        scene = load_scene(path)

    def rate(x, y, z=0.0):
        points = np.stack(np.broadcast_arrays(x, y, z), axis=-1)
        return background + scene.field(points, quantity="h10", transport=False)

    return rate
