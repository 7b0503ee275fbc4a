"""Tensors, and the plain values around them, as safetensors. Nothing is ever pickled."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors.torch
import torch

# The tensor that holds the structure, as JSON in UTF-8.
LAYOUT = "layout"


def tensors_to_bytes(tensors: Mapping[str, torch.Tensor], metadata: dict[str, str] | None = None) -> bytes:
    # Copies, because safetensors refuses tensors that share their memory, as tied weights do.
    copies = {name: one.detach().cpu().clone(memory_format=torch.contiguous_format) for name, one in tensors.items()}
    return bytes(safetensors.torch.save(copies, metadata))


def to_bytes(state: Any) -> bytes:
    """`state` is made of tensors, numbers, texts, None, lists, tuples and dicts."""
    tensors: dict[str, torch.Tensor] = {}

    def described(value: Any, path: str) -> Any:
        if isinstance(value, torch.Tensor):
            tensors[path] = value
            return {"tensor": path}
        if isinstance(value, Mapping):
            return {"dict": [[key, described(inner, f"{path}/{key}")] for key, inner in value.items()]}
        if isinstance(value, list | tuple):
            items = [described(inner, f"{path}/{index}") for index, inner in enumerate(value)]
            return {"tuple": items} if isinstance(value, tuple) else items
        if isinstance(value, str | int | float | None):
            return value
        raise TypeError(f"{path} is a {type(value).__name__}, and a checkpoint holds only tensors and plain values")

    layout = bytearray(json.dumps(described(state, "")).encode())
    return tensors_to_bytes(tensors | {LAYOUT: torch.frombuffer(layout, dtype=torch.uint8)})


def from_bytes(stored: bytes) -> Any:
    tensors = safetensors.torch.load(stored)

    def rebuilt(value: Any) -> Any:
        match value:
            case {"tensor": path}:
                return tensors[path]
            case {"dict": pairs}:
                return {key: rebuilt(inner) for key, inner in pairs}
            case {"tuple": items}:
                return tuple(map(rebuilt, items))
            case list():
                return list(map(rebuilt, value))
        return value

    return rebuilt(json.loads(tensors[LAYOUT].numpy().tobytes()))
