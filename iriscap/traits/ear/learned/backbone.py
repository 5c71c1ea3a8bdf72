"""Pretrained networks that turn a picture into maps of features. Only this file uses PyTorch."""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import cv2
import numpy as np

from iriscap.errors import BadInput, DeviceFault
from iriscap.traits.photos import Floats, Photo

DINO = "facebook/dinov2-small"
"""The backbone that the shipped numbers were fitted to."""
PATCH_PX = 14
_DINO_DIGEST = "ed49ce51bbafb12d"
"""Of its class token, by which a copy in a folder is known."""
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
"""Of ImageNet's colours, which nearly every backbone expects."""
_USUAL_SIDE_PX = 224
_LOADING = Lock()


@dataclass(frozen=True)
class Backbone:
    layers: Callable[[Any], Sequence[Any]]
    """From a batch of pictures to each layer's features, with the channels last."""
    side_px: int | None
    """The square that it takes, unless it takes any number of patches."""

    def __call__(self, photo: Photo, patches: tuple[int, int]) -> list[Floats]:
        """Each layer's map, by row and column. `patches` says how many across and down are wanted."""
        import torch

        width, height = (self.side_px or PATCH_PX * count for count in patches)
        smoothing = cv2.INTER_AREA if len(photo) > height else cv2.INTER_CUBIC
        rgb = np.atleast_3d(cv2.resize(photo, (width, height), interpolation=smoothing))
        batch = torch.tensor((rgb / 255 - _MEAN) / _DEVIATION, dtype=torch.float32).permute(2, 0, 1)[None]
        with torch.inference_mode():
            return [each[0].numpy() for each in self.layers(batch)]


def joined(maps: Sequence[Floats]) -> Floats:
    """Maps of one size side by side, with each patch of each at a mean of 0 and a deviation of 1."""
    scaled = [(each - each.mean(-1, keepdims=True)) / (each.std(-1, keepdims=True) + 1e-6) for each in maps]
    return np.concatenate(scaled, axis=-1)


def is_dino(name: str) -> bool:
    """Whether this is `DINO`, or a folder with a copy of it."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(Path(name, "model.safetensors"), "numpy") as weights:
            return hashlib.sha256(weights.get_tensor("embeddings.cls_token")).hexdigest()[:16] == _DINO_DIGEST
    except (OSError, SafetensorError, TypeError):
        return name == DINO


def load(name: str) -> Backbone:
    """A model of Transformers or timm, from a folder, or by its name from the Hugging Face hub."""
    with _LOADING:
        try:
            return _load(name)
        except Exception as error:  # The libraries have no common class for a missing or unfit model.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            failure = f"the backbone {name} could not be loaded: {cause}"
            if name == DINO:  # No picture and no argument is to blame.
                raise DeviceFault(failure, fix="go online once, or give a folder as `backbone`") from error
            raise BadInput(failure) from error


@lru_cache(maxsize=3)
def _load(name: str) -> Backbone:
    from huggingface_hub import hf_hub_download

    if Path(name).is_dir() or name.startswith((".", "/")):
        config, source = Path(name, "config.json"), f"local-dir:{name}"
    elif "/" in name:
        config, source = Path(hf_hub_download(name, "config.json")), f"hf-hub:{name}"
    else:
        return _from_timm(name)
    backbone = (
        _from_transformers(name) if "model_type" in json.loads(config.read_text()) else _from_timm(source)
    )
    backbone(np.zeros((PATCH_PX, PATCH_PX), np.uint8), (1, 1))  # A model of text or sound fails here.
    return backbone


def _from_timm(source: str) -> Backbone:
    import timm

    model: Any = timm.create_model(source, pretrained=True, features_only=True).eval()
    order = (0, 1, 2, 3) if getattr(model, "output_fmt", "") == "NHWC" else (0, 2, 3, 1)
    side_px = model.pretrained_cfg["input_size"][-1]
    return Backbone(lambda batch: [each.permute(order) for each in model(batch)], side_px)


def _from_transformers(name: str) -> Backbone:
    from transformers import AutoModel, logging

    if not (sys.stderr and sys.stderr.isatty()):  # Its bar would be in the log of every command.
        logging.disable_progress_bar()
    model = AutoModel.from_pretrained(name, dtype="float32", trust_remote_code=False).eval()
    config = model.config

    def as_map(state: Any, batch: Any) -> Any:
        if state.ndim == 4:
            return state.permute(0, 2, 3, 1)
        rows, columns = (side // config.patch_size for side in batch.shape[2:])
        return state[:, -rows * columns :].unflatten(1, (rows, columns))  # The class token comes first.

    def layers(batch: Any) -> list[Any]:
        return [as_map(state, batch) for state in model(batch, output_hidden_states=True).hidden_states]

    any_size = config.model_type.startswith("dinov2")
    return Backbone(layers, None if any_size else getattr(config, "image_size", _USUAL_SIDE_PX))
