"""A person laid over other footage, so that the outline is known, and the model's plain mask."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from warped_clips import Array, read_frames, write_frames

SIZE, FRAMES = (1280, 720), 60


def plain_masks(models: Path) -> Callable[[Array], Array]:
    """As other tools do it: the frame at 256x256, and the result enlarged. From 0 to 1."""
    model = onnxruntime.InferenceSession(models / "selfie_segmentation.onnx")

    def mask_of(frame: Array) -> Array:
        small = cv2.resize(frame, (256, 256), interpolation=cv2.INTER_AREA)
        (mask,) = model.run(None, {"input": small.T[None, ::-1].swapaxes(2, 3) / np.float32(255)})
        return cv2.resize(mask[0, 0], frame.shape[1::-1])

    return lambda frames: np.array([mask_of(frame) for frame in frames])


def lay_person(path: Path, person: Path, footage: Path, models: Path, is_still: bool) -> Array:
    """Writes the clip, and returns the opacities. The person is cut out along the model's mask."""
    people = read_frames(person, (SIZE[1] * 4 // 3, SIZE[1]), FRAMES)
    people = np.pad(people, ((0, 0), (0, 0), (SIZE[0] - people.shape[2], 0), (0, 0)), "edge")
    frames = read_frames(footage, SIZE, FRAMES)
    if is_still:
        people[:], frames[:] = people[FRAMES // 2], frames[0]
    truth = np.array(
        [
            cv2.GaussianBlur(cv2.erode(np.float32(mask > 0.5), None), (0, 0), 0.7)
            for mask in plain_masks(models)(people)
        ]
    )
    noise = np.random.default_rng(0)
    for frame, source, opacity in zip(frames, people, truth[..., None], strict=True):
        mixed = frame + (source - np.float32(frame)) * opacity
        frame[:] = np.clip(mixed + 3 * noise.standard_normal(frame.shape, "f4") + 0.5, 0, 255)
    write_frames(path, frames, 18)
    return truth
