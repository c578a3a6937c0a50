"""Ways of making `cuda` tensors and storages that a CPU build of torch refuses by itself."""

from __future__ import annotations

from typing import Any

import torch

_TYPE_NAMES = ("Double", "Float", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")


class _TensorType(type):
    """torch.cuda.FloatTensor and its like. `Tensor.type` goes by the name of the class."""

    on_cpu: Any

    def __call__(cls, *arguments: Any, device: Any = None) -> Any:
        return cls.on_cpu(*arguments).cuda(device)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, torch.Tensor) and value.type() == cls.__name__


def adapt_tensor_types() -> None:
    for name in (f"{each}Tensor" for each in _TYPE_NAMES):
        on_cpu = getattr(torch, name)
        facts = {"on_cpu": on_cpu, "dtype": on_cpu.dtype, "is_cuda": True}
        setattr(torch.cuda, name, _TensorType(f"torch.cuda.{name}", (), facts))


def adapt_storages() -> None:
    """Copying and loading tensors ask for a bare storage."""
    original = torch.UntypedStorage.__new__

    def new(cls: type, *arguments: Any, **options: Any) -> Any:
        device = options.get("device")
        if device is None or torch.device(device).type != "cuda":
            return original(cls, *arguments, **options)
        size = arguments[0] if arguments else 0
        make = torch.empty if isinstance(size, int | torch.Size) else torch.tensor
        return make(size, dtype=torch.uint8, device=device).untyped_storage()

    torch.UntypedStorage.__new__ = new
