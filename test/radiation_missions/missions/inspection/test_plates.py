"""Plates are read and placed, or else left unread."""

import cv2
import numpy as np
import pytest

from plate_views import CENTRE, FOCAL, view
from radiation_core.errors import InputError
from radiation_missions.missions.inspection.containers import merge
from radiation_missions.missions.inspection.custom_finders import OnnxFinder, load_finder
from radiation_missions.missions.inspection.plate_finder import find_frames
from radiation_missions.missions.inspection.settings import Kind
from radiation_missions.missions.inspection.sightings import Sighting, fit_plane, sight
from world_builder.recipe.plates import plate_image


def seen(frame, finder=find_frames):
    return sight(frame, np.eye(4), finder)


@pytest.mark.parametrize("seed", range(8))
def test_a_plate_is_read_and_placed_from_within_a_metre_and_thirty_degrees(seed):
    rng = np.random.default_rng(seed)
    place, yaw = rng.uniform((0.55, -0.1, -0.15), (0.9, 0.1, 0.15)), np.pi + rng.uniform(-0.5, 0.5)
    name = f"UF{rng.integers(10**6)}"

    (sighting,) = seen(view(name, place, yaw, seed))

    assert sighting.id == name
    assert sighting.position == pytest.approx(place, abs=0.005)
    assert np.cos(sighting.yaw - yaw) > np.cos(np.radians(1))


@pytest.mark.parametrize("name", ["=1+1", "<b>", "Fass-Ü7", "a long name of 24 letters"])
def test_any_text_is_an_id(name):
    assert [sighting.id for sighting in seen(view(name, (0.55, 0, 0)))] == [name]


def test_a_plate_is_a_standard_qr_code():
    image = np.pad(plate_image("D0042")[25:213, 25:213], 40, constant_values=255)

    assert cv2.QRCodeDetector().detectAndDecode(image)[0] == "D0042"


def test_a_plate_that_is_upside_down_is_read():
    frame = view("D0042")

    turned = frame._replace(colour=np.ascontiguousarray(frame.colour[::-1, ::-1]))

    assert [sighting.id for sighting in seen(turned)] == ["D0042"]


def blurred(frame, rng, level):
    return frame._replace(colour=cv2.blur(frame.colour, (1 + round(14 * level), 3)))


def dark(frame, rng, level):
    dim = frame.colour * 0.01**level + rng.normal(0, 3, frame.colour.shape)
    return frame._replace(colour=dim.clip(0, 255).astype(np.uint8))


def hidden(frame, rng, level):
    colour = frame.colour.copy()
    colour[205:275, 285 : 285 + round(40 * level)] = rng.choice([20, 210])
    return frame._replace(colour=colour)


def holed(frame, rng, level):
    holes = rng.random(frame.depth.shape) < 0.95 * level
    return frame._replace(depth=np.where(holes, rng.choice([0, np.nan]), frame.depth))


@pytest.mark.parametrize("spoil", [blurred, dark, hidden, holed])
def test_a_spoilt_picture_gives_the_right_id_or_none(spoil):
    rng, answers = np.random.default_rng(0), []
    for name in ("D0001", "D0002", "UF8871"):
        frame = view(name)
        ids = [[s.id for s in seen(spoil(frame, rng, level))] for level in np.linspace(0, 1, 15)]
        assert ids[0] == [name] and not any(ids[-1])
        answers += [other for some in ids for other in some if other != name]

    assert set(answers) <= {None}
    assert answers or spoil is dark  # In the dark, the frame goes first.


def test_a_plate_with_no_depth_is_unread_and_roughly_placed():
    frame = view("D0001", (0.9, 0.2, 0.0))

    (sighting,) = seen(frame._replace(depth=frame.depth * np.nan))

    assert sighting.id is None and sighting.position == pytest.approx([0.9, 0.2, 0], abs=0.03)


def test_the_plane_passes_over_a_third_of_outliers():
    rng = np.random.default_rng(0)
    points = rng.uniform(-0.1, 0.1, (600, 3))
    points[:400, 0] = 1 + points[:400, 1] + rng.normal(0, 0.002, 400)

    _, normal, share = fit_plane(points, rng)

    assert abs(normal @ [1, -1, 0]) == pytest.approx(2**0.5, abs=1e-3)
    assert share == pytest.approx(2 / 3, abs=0.01)


def test_sightings_merge_by_place_and_one_id_in_two_places_is_two_containers():
    containers, kind = [], Kind(0.15, 1.2, "end")
    for name, y, weight in ((None, 0.05, 0), ("A", 0.01, 1), ("A", -0.02, 2), ("A", 1, 1)):
        merge(containers, Sighting(name, np.array([0.6, y, 0.15]), 0.0, weight), kind)

    assert [c.id for c in containers] == ["A", "A"]
    assert containers[0].centre == pytest.approx([0, -0.01, 0.15])


def test_both_plates_of_a_drum_are_one_container():
    containers, kind = [], Kind(0.3, 0.9, "side")
    for x, yaw in ((0.3, 0), (-0.3, np.pi)):
        merge(containers, Sighting("A", np.array([x, 0, 0.4]), yaw, 1), kind)

    (drum,) = containers
    assert (drum.x, drum.yaw) == pytest.approx((0, 0))


def tiny_model(path, size=160, rows=5):
    """A network that boxes the centre of all that is dark, with a box of a fixed size."""
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    node, real = onnx.helper.make_node, onnx.TensorProto.FLOAT
    down, across = np.indices((size, size)).reshape(2, -1) + 0.5
    weights = np.column_stack([across, down, 0 * down + 24, 0 * down + 24, 0 * down + 0.9])
    constants = {"level": np.float32(0.2), "weights": weights[:, :rows].astype("f4")}
    constants |= {"flat": np.array([3, -1]), "shape": np.array([1, rows, 1])}
    constants |= {"ones": np.ones((1, 3), "f4")}
    nodes = [
        node("Less", ["images", "level"], ["is_dark"]),
        node("Cast", ["is_dark"], ["dark"], to=real),
        node("Reshape", ["dark", "flat"], ["channels"]),
        node("MatMul", ["ones", "channels"], ["pixels"]),
        node("ReduceSum", ["pixels"], ["total"]),
        node("MatMul", ["pixels", "weights"], ["sums"]),
        node("Div", ["sums", "total"], ["box"]),
        node("Reshape", ["box", "shape"], ["output"]),
    ]
    graph = onnx.helper.make_graph(
        nodes,
        "tiny",
        [onnx.helper.make_tensor_value_info("images", real, [1, 3, size, size])],
        [onnx.helper.make_tensor_value_info("output", real, [1, rows, 1])],
        [onnx.numpy_helper.from_array(np.array(v), name) for name, v in constants.items()],
    )
    opsets = [onnx.helper.make_opsetid("", 13)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def test_a_network_s_box_leads_to_the_plate(tmp_path):
    finder, frame = OnnxFinder(tiny_model(tmp_path / "m.onnx")), view("D0007", (0.8, 0.25, -0.2))

    (corners,), (sighting,) = finder(frame.colour), seen(frame, finder)

    expected = np.array(CENTRE) - FOCAL * np.array([0.25, -0.2]) / 0.8
    assert corners.mean(axis=0) == pytest.approx(expected, abs=1)
    assert sighting.id == "D0007"


def test_a_user_s_function_finds_a_code_that_has_no_frame(write, monkeypatch):
    text = "def find(image): return [[(275, 195), (365, 195), (365, 285), (275, 285)]]"
    monkeypatch.syspath_prepend(write(text, "my_plates.py").parent)
    frame = view("D0007")
    colour = np.full_like(frame.colour, 214)
    colour[205:275, 285:355] = frame.colour[205:275, 285:355]

    (sighting,) = seen(frame._replace(colour=colour), load_finder("my_plates:find"))

    assert sighting.id == "D0007"


def test_a_file_that_is_no_such_network_is_refused(tmp_path, write):
    with pytest.raises(InputError, match=r"m.onnx: the model gives the shape \(1, 3, 1\)"):
        OnnxFinder(tiny_model(tmp_path / "m.onnx", rows=3))
    with pytest.raises(InputError, match=r"notes\.txt: cannot load the ONNX model"):
        OnnxFinder(write("no model", "notes.txt"))


def test_a_container_takes_its_own_kind_once_its_plate_is_read():
    containers, plate, small = [], np.array([0.3, 0, 0.4]), Kind(0.2, 0.7, "side")

    merge(containers, Sighting(None, plate, 0, 1), Kind(0.3, 0.9, "side"))
    merge(containers, Sighting("A", plate, 0, 1), small)

    (drum,) = containers
    assert drum.kind == small and drum.x == pytest.approx(0.1)
