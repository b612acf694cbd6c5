"""Small pieces of SDF, from which tests put their worlds together."""

import math

HEAD = (
    '<sdf version="1.9" xmlns:rad="urn:gazebo-radiation:1" xmlns:gz="http://gazebosim.org/schema">'
)


def sdf(*content):
    return "\n".join([HEAD, *content, "</sdf>"])


def world(*content, name="test", air="<rad:air>none</rad:air>"):
    physics = '<physics name="p" type="ignored"><max_step_size>0.01</max_step_size></physics>'
    return sdf(f'<world name="{name}">{physics}{air}', *content, "</world>")


def pose(*numbers):
    return f"<pose>{' '.join(str(n) for n in (*numbers, 0, 0, 0, 0, 0, 0)[:6])}</pose>"


def model(name, *content, at=(), static=True, extra=""):
    """A model with one link, called `link`."""
    return (
        f'<model name="{name}"><static>{str(static).lower()}</static>{pose(*at)}{extra}'
        f'<link name="link">{"".join(content)}</link></model>'
    )


def collision(geometry, material="", at=(), name="shape"):
    return (
        f'<collision name="{name}">{pose(*at)}<geometry>{geometry}</geometry>{material}</collision>'
    )


def box(x, y, z):
    return f"<box><size>{x} {y} {z}</size></box>"


def mu(per_metre, more=""):
    return f'<rad:material mu="{per_metre} 1/m" {more}/>'


def wall(name="wall", x=1.0, thickness=0.1, per_metre=10):
    """A wall across the x axis."""
    return model(name, collision(box(thickness, 4, 4), mu(per_metre)), at=(x,))


def source(rate=1000, at=(), name="source", strength=None):
    strength = strength or f"<rate_at_1m>{rate} cps</rate_at_1m>"
    return f'<rad:source name="{name}">{pose(*at)}{strength}</rad:source>'


def nuclide(which="Cs-137", activity="1 GBq", more="", **options):
    strength = f"<nuclide>{which}</nuclide><activity>{activity}</activity>{more}"
    return source(strength=strength, **options)


def material(name, more=""):
    return f"<rad:material {more}>{name}</rad:material>"


def detector(name="gamma", rate=10, settings="", at=()):
    return (
        f'<sensor name="{name}" type="custom" gz:type="radiation">{pose(*at)}'
        f"<update_rate>{rate}</update_rate><rad:detector>{settings}</rad:detector></sensor>"
    )


def solid_angle(distance):
    """Equation 1 of Wright et al. 2021, as printed, relative to 1 m."""

    def share(d):
        return (1 - d / math.sqrt(0.01**2 + d**2)) / 2

    return share(distance) / share(1.0)
