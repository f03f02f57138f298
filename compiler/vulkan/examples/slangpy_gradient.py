"""Has SlangPy differentiate a function on its Vulkan device, and checks the result with NumPy."""

import sys

import numpy as np
import slangpy as spy  # type: ignore[import-untyped]

COUNT = 256
SOURCE = """
[Differentiable]
float damped(float x) { return exp(-0.5 * x) * sin(3.0 * x); }

float slope(float x) { return fwd_diff(damped)(diffPair(x, 1.0)).d; }
"""


def main() -> int:
    device = spy.create_device(spy.DeviceType.vulkan)
    print(device.info.adapter_name)
    module = spy.Module.load_from_source(device, "damped", SOURCE)
    x = np.linspace(0, 4, COUNT, dtype=np.float32)
    slopes = module.slope(x, _result="numpy")
    expected = np.exp(-0.5 * x) * (3 * np.cos(3 * x) - 0.5 * np.sin(3 * x))
    right = int(np.isclose(slopes, expected, atol=1e-4).sum())
    print(f"{right} of {COUNT} slopes are right")
    return 0 if right == COUNT else 1


if __name__ == "__main__":
    sys.exit(main())
