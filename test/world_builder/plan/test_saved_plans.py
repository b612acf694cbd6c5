"""Plans as people save them give the same world, or a message with the pixel and its colour."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from built_worlds import served_map
from plans import WALLS, blank, build, recipe
from radiation_core.errors import InputError
from world_builder import build_site, write_world
from world_builder.plan.colours import label_pixels
from world_builder.plan.pictures import read_picture

# Navy lies between black and blue, pale blue between blue and white, and grey between the ends.
COLOURS = [(255, 255, 255), (0, 0, 0), (0, 0, 255), (0, 0, 128), (128, 128, 255), (128, 128, 128)]
RECIPE = recipe(
    WALLS,
    "low: {drawn: gray, model: wall, height: 1, material: lead}",
    "drums: {drawn: blue, model: drum, filling: water, shades: [{drawn: navy, stack: 2},"
    " {drawn: [128, 128, 255], stack: 3}]}",
)


def drawing():
    pixels = blank(60, 90)
    pixels[3:7, 3:85], pixels[3:55, 3:7], pixels[45:50, 30:70] = 0, 0, 128
    for index, (row, column) in enumerate([(7, 20), (21, 33), (21, 50), (30, 71), (33, 15)]):
        pixels[row : row + 7, column : column + 7] = COLOURS[2 + index % 3]
    return pixels


def with_alpha(pixels, path):
    is_white = (pixels == 255).all(axis=2, keepdims=True)
    Image.fromarray(
        np.where(is_white, 0, np.dstack([pixels, is_white * 0 + 255])).astype("u1")
    ).save(path)


def with_clear_index(pixels, path):
    image = Image.fromarray((pixels[..., None, :] == COLOURS).all(-1).argmax(-1).astype("u1"))
    image.putpalette([9, 200, 9, *np.ravel(COLOURS[1:]).tolist()])
    image.save(path, transparency=0)


def turned(pixels, path, **options):
    exif = Image.Exif()
    exif[0x0112] = 6  # To show it, turn it clockwise.
    Image.fromarray(np.rot90(pixels)).save(path, exif=exif, **options)


SAVERS = {
    "palette.png": lambda p, path: Image.fromarray(p).quantize().save(path),
    "palette.gif": lambda p, path: Image.fromarray(p).quantize().save(path),
    "plain.bmp": lambda p, path: Image.fromarray(p).save(path),
    "alpha.png": with_alpha,
    "clear.png": with_clear_index,
    "deep.png": lambda p, path: cv2.imwrite(str(path), p[..., ::-1].astype(np.uint16) * 257),
    "deep.tif": lambda p, path: cv2.imwrite(str(path), p[..., ::-1].astype(np.uint16) * 257),
    "turned.png": turned,
    "turned.tif": turned,
    "turned.jpg": lambda p, path: turned(p, path, quality=95),
    "fine.jpg": lambda p, path: Image.fromarray(p).save(path, quality=95, subsampling=0),
    "usual.jpg": lambda p, path: Image.fromarray(p).save(path, quality=90),
    "cmyk.jpg": lambda p, path: Image.fromarray(p).convert("CMYK").save(path, quality=95),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_plan_gives_the_same_world_however_it_is_saved(name, tmp_path):
    clean = build(tmp_path, drawing(), RECIPE).site
    SAVERS[name](drawing(), tmp_path / name)

    site, _, warnings = build_site(tmp_path / name, tmp_path / "plan.yaml")

    assert (site, warnings) == (clean, [])
    assert sum(item.kind == "drum" for item in site.items) == 1 + 2 + 3 + 1 + 2


def test_sixteen_bits_of_grey_are_scaled_and_not_clipped(tmp_path):
    cv2.imwrite(str(tmp_path / "grey.png"), np.array([[0, 128 * 257, 65535]], np.uint16))

    assert label_pixels(read_picture(tmp_path / "grey.png"), COLOURS, []).tolist() == [[1, 5, 0]]


def random_labels(random, zoom=1):
    labels = np.zeros((96 * zoom, 96 * zoom), np.uint8)
    for cell in range(9):
        centre = (np.array(divmod(cell, 3)) * 28 + 20 + random.uniform(-3, 3, 2)) * zoom
        radius, label = int(random.uniform(4, 8) * zoom), int(random.integers(2, 5))
        cv2.circle(labels, centre.astype(int).tolist(), radius, label, cv2.FILLED)
    corners = (
        np.array([[4, 4], [91, 4], [91, 91], [4, 91]]) + random.uniform(-2, 2, (4, 2))
    ) * zoom
    cv2.polylines(labels, [corners.astype(np.int32)], True, 1, 4 * zoom)
    return labels


def regions(labels, zoom=1):
    """Each region's colour, and its centre in pixels."""
    found = []
    for label in range(1, len(COLOURS)):
        parts, count = ndimage.label(labels == label, np.ones((3, 3)))
        centres = ndimage.center_of_mass(parts > 0, parts, range(1, count + 1))
        found += [(label, *centre) for centre in centres]
    return np.array(sorted(found, key=lambda r: (r[0], (r[1] / zoom - 6) // 28, r[2])))


@pytest.mark.parametrize("method", ["BOX", "BILINEAR", "LANCZOS"])
@pytest.mark.parametrize("seed", range(4))
def test_anti_aliased_edges_add_no_shade_and_move_no_mark(seed, method, tmp_path):
    fine = random_labels(np.random.default_rng(seed), zoom=8)
    image = Image.fromarray(np.array(COLOURS, np.uint8)[fine])
    image.resize((96, 96), getattr(Image, method)).save(tmp_path / "plan.png")

    labels = label_pixels(read_picture(tmp_path / "plan.png"), COLOURS, [])

    expected = (regions(fine, 8) + np.array([0, 0.5, 0.5])) / [1, 8, 8] - [0, 0.5, 0.5]
    assert regions(labels)[1:] == pytest.approx(expected[1:], abs=0.35)
    assert (labels == 1).sum() == pytest.approx((fine == 1).sum() / 64, rel=0.05)
    assert ndimage.label(labels != 1)[1] == 2  # inside and outside


def test_a_jpeg_of_any_quality_gives_the_same_marks_or_a_message(tmp_path):
    outcomes = []
    for seed in range(60):
        truth, quality = random_labels(np.random.default_rng(seed)), 95 - seed
        if seed % 4 == 3:
            truth[33, 33] = 2 + seed % 3  # too small a mark to survive
        Image.fromarray(np.array(COLOURS, np.uint8)[truth]).save(
            tmp_path / "p.jpg", quality=quality
        )
        try:
            labels = label_pixels(read_picture(tmp_path / "p.jpg"), COLOURS, [])
        except InputError as error:
            assert "the pixel at column" in str(error)
            continue
        assert regions(labels) == pytest.approx(regions(truth), abs=0.5), seed
        outcomes.append(quality)

    assert sum(quality >= 80 for quality in outcomes) >= 10  # of the 12 with no tiny mark


def test_thin_lines_and_dots_survive_in_an_anti_aliased_plan(tmp_path):
    fine = blank(320, 480)
    cv2.line(fine, (-8, 40), (488, 240), (0, 0, 0), 12)  # 1.5 pixels wide
    pixels = cv2.resize(fine, (60, 40), interpolation=cv2.INTER_AREA)
    pixels[35, 5], pixels[:, 50] = COLOURS[3], 0
    pixels[30:33, 10:13], pixels[31, 14] = COLOURS[2], COLOURS[4]
    Image.fromarray(pixels).save(tmp_path / "plan.png")

    labels = label_pixels(read_picture(tmp_path / "plan.png"), COLOURS, [])

    assert (labels[35, 5], labels[31, 14], (labels > 1).sum()) == (3, 4, 11)
    assert ndimage.label(labels != 1)[1] == 4


def test_a_thin_lining_that_looks_like_a_blurred_edge_is_reported(tmp_path):
    pixels = drawing()
    pixels[10:50, 7], pixels[7, 50] = 128, 200

    (warning,) = build(tmp_path, pixels, RECIPE).warnings

    assert "line of #808080 from column 7, row 10 was taken for a blurred edge" in warning


@pytest.mark.parametrize("name", ["plan.png", "plan.jpg"])
@pytest.mark.parametrize("colour", [(0, 160, 0), (200, 200, 200), (0, 0, 215), (235, 235, 235)])
def test_a_colour_that_is_not_in_the_legend_is_named_with_its_pixel(colour, name, tmp_path, write):
    pixels = blank(80, 120)
    pixels[:4], pixels[48:64, 80:96] = 0, colour
    Image.fromarray(pixels).save(tmp_path / name, quality=95)

    with pytest.raises(
        InputError, match=r"column (8\d|9[0-5]), row (4[89]|5\d|6[0-3]) has"
    ) as error:
        build_site(tmp_path / name, write(RECIPE, "plan.yaml"))

    named = bytes.fromhex(str(error.value).split("#")[1][:6])
    assert list(named) == pytest.approx(colour, abs=0 if name == "plan.png" else 30)


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"]
    parts = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (png_header(8000, 8000), "more pixels than the limit of 50,000,000"),
        (png_header(10**5, 10**5), "more pixels than the limit of 50,000,000"),
        (png_header(50, 50), "cannot read the image"),
        (b"<svg/>", "not an image that can be read"),
    ],
)
def test_a_huge_or_broken_image_is_refused_by_its_header(content, message, tmp_path):
    (tmp_path / "plan.png").write_bytes(content)

    with pytest.raises(InputError, match=f"plan.png: .*{message}"):
        read_picture(tmp_path / "plan.png")


@pytest.mark.parametrize(
    ("mode", "shades"),
    [
        ("negate: 0", (254, 0, 205)),
        ("negate: 1\nmode: trinary", (0, 255, 100)),
        ("negate: false\nmode: raw", (0, 100, 255)),
    ],
)
def test_a_nav2_map_gives_walls_in_its_frame_and_comes_back_the_same(mode, shades, tmp_path, write):
    kinds = np.zeros((30, 40), int)
    kinds[4:6, 10:30], kinds[:4] = 1, 2
    Image.fromarray(np.array(shades, np.uint8)[kinds]).save(tmp_path / "slam.pgm")
    head = "image: slam.pgm\nresolution: 0.05\norigin: [-1.0, 2.0, 0]\noccupied_thresh: 0.65\n"
    plan = write(f"{head}free_thresh: 0.196\n{mode}", "slam.yaml")

    site = build_site(plan, write(f"version: 1\nlegend:\n  {WALLS}", "recipe.yaml")).site

    write_world(site, tmp_path / "out")
    values, x, y = served_map(tmp_path / "out")
    assert (values[::-1] == np.array([0, 100, -1])[kinds]).all()
    assert (x[0, 0], y[0, 0]) == pytest.approx((-0.975, 2.025))
    (wall,) = site.items[1].solids
    assert np.add(site.items[1].pose, wall.pose)[:3] == pytest.approx([0, 3.25, 1])
    assert wall.shape.size == pytest.approx((1, 0.1, 2))
