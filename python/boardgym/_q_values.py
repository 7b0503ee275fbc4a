"""Checks the Q-values that a user's code gives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def checked_q_values(answer: Any, action_masks: NDArray[np.bool_], source: str) -> NDArray[np.float32]:
    """`answer` is an array or a tensor. `source` names the method that gave it."""
    if hasattr(answer, "detach"):
        answer = answer.detach().float().cpu().numpy()
    shape = getattr(answer, "shape", None)
    if isinstance(answer, list):
        shape = np.shape(answer)
    if shape != action_masks.shape:
        found = f"a {type(answer).__name__}" if shape is None else f"the shape {tuple(shape)}"
        raise ValueError(
            f"{source} must give one Q-value for each position and action, here the shape {action_masks.shape}, and "
            f"gave {found}. Other outputs, such as a distribution or a policy, belong in other methods"
        )
    values = np.asarray(answer, np.float32)
    if not np.isfinite(values[action_masks]).all():
        raise ValueError(
            f"{source} gave a legal action a Q-value that is not finite. Look for a division by 0 or an infinite "
            "mask in a sum, or lower the learning rate"
        )
    return values
