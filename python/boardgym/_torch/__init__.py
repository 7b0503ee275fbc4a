"""The PyTorch side of `boardgym::torch`. Only a run or an agent that needs PyTorch imports it."""

try:
    import safetensors  # noqa: F401
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'a network, loss or optimizer of your own, or a device such as "cuda", needs {error.name}: '
        'pip install "boardgym[torch]"',
        name=error.name,
    ) from None
