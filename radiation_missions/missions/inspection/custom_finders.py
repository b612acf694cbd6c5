"""A trained network, or a function of the user's, as the finder of plates."""

import sys
from pathlib import Path

import cv2
import numpy as np

from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats
from radiation_core.user_code import is_reference, load_reference
from radiation_missions.missions.inspection.plate_finder import Image, PlateFinder, find_frames

_USUAL_SIZE = 640
_OVERLAP = 0.45
_PADDING = 114  # the grey that YOLO is trained with


def load_finder(name: str | Path | None) -> PlateFinder:
    """Return the finder in an ONNX file, or at `module:function`. With no name, our own."""
    if not name:
        return find_frames
    if not is_reference(name):
        return OnnxFinder(name)
    function = load_reference(str(name))

    def checked(image: Image) -> list[Floats]:
        found = [np.asarray(corners, np.float64) for corners in function(image)]
        if not all(each.shape == (4, 2) and np.isfinite(each).all() for each in found):
            raise InputError(Place(str(name)), "it must return 4 × 2 finite numbers for each plate")
        return found

    return checked


def finder_file(name: str | Path | None) -> Path | None:
    """Return the file that holds a finder."""
    if is_reference(name):
        load_reference(str(name))
        name = getattr(sys.modules[str(name).partition(":")[0]], "__file__", None)
    return Path(name) if name else None


class OnnxFinder:
    """A `PlateFinder` that runs a model in the layout that YOLOv8 and its successors export.

    It takes RGB from 0 to 1, as (1, 3, rows, columns), and gives (1, 4 + classes, boxes): each
    box's centre and size in those pixels, and its scores. Every class counts as a plate.
    """

    def __init__(self, path: Path | str, threshold: float = 0.25) -> None:
        self._place, self._threshold = Place(str(path)), threshold
        try:
            import onnxruntime
        except ImportError:
            cause = "it needs the extra `onnx`: pip install '.[onnx]' in a checkout"
            raise InputError(self._place, cause) from None
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                str(path), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Its errors have no common base.
            raise InputError(self._place, f"cannot load the ONNX model: {error}") from None
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4:
            raise InputError(self._place, "the model must take one image, (1, 3, rows, columns)")
        self._input = inputs[0].name
        self._size = [n if isinstance(n, int) else _USUAL_SIZE for n in inputs[0].shape[2:]]
        self(np.zeros((8, 8, 3), np.uint8))

    def __call__(self, image: Image) -> list[Floats]:
        scale = min(np.divide(self._size, image.shape[:2]))
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas = np.full((*self._size, 3), _PADDING, np.float32)
        canvas[: small.shape[0], : small.shape[1]] = small
        try:
            output = self._session.run(None, {self._input: canvas.transpose(2, 0, 1)[None] / 255})[
                0
            ]
        except Exception as error:
            raise InputError(self._place, f"the model refuses an RGB image: {error}") from None
        if output.ndim != 3 or output.shape[1] < 5:
            cause = f"the model gives the shape {output.shape}, and not (1, 4 + classes, boxes)"
            raise InputError(self._place, cause)
        sizes, scores = output[0, 2:4].T / scale, output[0, 4:].max(axis=0)
        boxes = np.hstack([output[0, :2].T / scale - sizes / 2, sizes])
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), self._threshold, _OVERLAP)
        return [_corners(image, boxes[index]) for index in np.ravel(kept).astype(int)]


def _corners(image: Image, box: Floats) -> Floats:
    """Return the frame in a box, which is placed more exactly, or else the box."""
    corner, size = box[:2], box[2:]
    (left, top), (right, bottom) = np.maximum([corner - size / 4, corner + 1.25 * size], 0).astype(
        int
    )
    part = image[top:bottom, left:right]
    if part.size and (frames := find_frames(part)):
        return frames[0] + (left, top)
    return corner + size * np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - 0.5
