"""Has tinygrad compute attention through Dawn and Vulkan, and checks the result with NumPy."""

import importlib.resources
import os
import platform
import sys

import numpy as np

TOKENS, WIDTH = 24, 16


def main() -> int:
    # tinygrad reads these as it is imported. PyPI's dawn-python has the library.
    dawn = importlib.resources.files("pydawn") / "lib" / f"libwebgpu_dawn_{platform.machine()}.so"
    os.environ.setdefault("WEBGPU_PATH", str(dawn))
    os.environ["WEBGPU_BACKEND"] = "WGPUBackendType_Vulkan"
    from tinygrad.tensor import Tensor

    inputs = np.random.default_rng(1).standard_normal((3, TOKENS, WIDTH), dtype=np.float32)
    queries, keys, values = inputs
    weights = np.exp(queries @ keys.T / np.sqrt(WIDTH))
    expected = weights / weights.sum(axis=1, keepdims=True) @ values

    on_device = Tensor(inputs, device="WEBGPU")
    got = on_device[0].scaled_dot_product_attention(on_device[1], on_device[2]).numpy()
    right = int(np.isclose(got, expected, atol=1e-4).sum())
    print(f"{right} of {expected.size} values are right")
    return 0 if right == expected.size else 1


if __name__ == "__main__":
    sys.exit(main())
