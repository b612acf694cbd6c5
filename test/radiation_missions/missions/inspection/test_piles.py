"""Piles are told from walls, and circled at the set distance."""

import numpy as np
import pytest

from radiation_core.grid import Grid
from radiation_missions.missions.inspection.circling import circle
from radiation_missions.missions.inspection.driving import Driver
from radiation_missions.missions.inspection.piles import find_piles, ring
from radiation_missions.missions.inspection.settings import InspectionSettings
from radiation_missions.robot.records import Observation, Pose2D
from radiation_missions.simulation.kinematic import drive

GRID = Grid((-6.0, -4.0), 0.05, (160, 240))


def room(*boxes, turn=0.0):
    """A room of 9 × 5 m. A box is its centre's x and y, and its half sizes."""
    x, y = np.moveaxis(
        GRID.centres() @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]], 2, 0
    )
    taken = (np.abs(x) > 4.5) | (np.abs(y) > 2.5)
    for cx, cy, a, b in boxes:
        taken |= (np.abs(x - cx) < a) & (np.abs(y - cy) < b)
    return np.where(taken, 100, 0).astype(np.int8)


def piles(occupancy):
    return find_piles(GRID, occupancy, np.ones(GRID.shape, bool))


def gap_to_box(points, a, b, centre=(0, 0)):
    return np.linalg.norm((np.abs(points - np.array(centre)) - (a, b)).clip(0), axis=-1)


@pytest.mark.parametrize("turn", [0, 0.2, -0.3])
def test_a_row_with_gaps_and_a_pile_at_a_wall_are_found_and_no_wall_is(turn):
    row = [(-2 + 0.4 * n, 0, 0.15, 0.6) for n in range(-2, 3)]
    partition = (4, 0, 0.5, 0.04)

    found = piles(room(*row, (2, 2, 0.6, 0.5), partition, turn=turn))

    back = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    middles = sorted((pile.outline.mean(axis=0) @ back).tolist() for pile in found)
    assert np.array(middles) == pytest.approx(np.array([[-2, 0], [2, 1.93]]), abs=0.1)


def test_an_empty_room_and_an_unknown_map_have_no_pile():
    assert piles(room()) == piles(np.full(GRID.shape, -1, np.int8)) == []


def test_the_ring_keeps_its_distance_anticlockwise():
    (pile,) = piles(room((0, 0, 1.0, 0.6)))

    x, y = (points := ring(pile, 0.9)).T

    assert gap_to_box(points, 1.0, 0.6) == pytest.approx(0.9, abs=0.07)
    area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert area == pytest.approx(2.4 + 6.4 * 0.9 + np.pi * 0.81, rel=0.06)  # Steiner's formula


def circled(occupancy, news=(), **settings):
    driver, stops, track = Driver(GRID), [], []
    driver.mapper.occupancy, driver.now = occupancy, Observation(0.0, Pose2D(-3.5, -1.5))

    def look():
        stops.append(driver.now.pose)
        return len(stops) in news
        yield

    for command in circle(driver, piles(occupancy)[0], InspectionSettings(**settings), look):
        driver.now = Observation(driver.now.time + 0.2, drive(driver.now.pose, command, 0.2))
        track.append(driver.now.pose[:2])
    return np.array(stops), np.array(track)


def test_the_robot_stops_every_stride_at_the_distance_and_faces_the_pile():
    stops, _ = circled(room((0, 0, 1.0, 0.6)))

    assert len(stops) == pytest.approx((6.4 + 2 * np.pi * 0.9) / 0.5, abs=2)
    assert gap_to_box(stops[:, :2], 1.0, 0.6) == pytest.approx(0.9, abs=0.12)
    ahead = stops[:, :2] + 0.9 * np.column_stack([np.cos(stops[:, 2]), np.sin(stops[:, 2])])
    assert gap_to_box(ahead, 1.0, 0.6).max() < 0.15


def test_it_leaves_after_so_many_quarter_laps_with_nothing_new():
    lap = len(circled(room((0, 0, 1.0, 0.6)))[0])

    stops, _ = circled(room((0, 0, 1.0, 0.6)), news=(3, 10), quiet_turns=8)

    assert len(stops) == pytest.approx(10 + 2 * lap, abs=2)


def test_a_pile_at_a_wall_is_seen_from_its_three_open_sides():
    stops, track = circled(room((0, 2, 1.0, 0.5)))

    assert {round(yaw / (np.pi / 2)) % 4 for yaw in stops[:, 2]} == {0, 1, 2}
    assert track[:, 1].max() < 2.5 - 0.3 and gap_to_box(track, 1, 0.5, (0, 2)).min() > 0.3
