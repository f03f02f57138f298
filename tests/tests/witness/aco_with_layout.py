"""Prints ACO's code for a SPIR-V module under any pipeline layout, as the body of a MACHINE-CODE shader.

Usage: aco_with_layout.py TARGET WAVE MODULE SET:BINDING:TYPE:COUNT...
TYPE is a VkDescriptorType. SHC_SHARED names the folder whose tools drive RADV.
"""

import importlib
import os
import sys
from pathlib import Path


def main(target: str, wave: str, module: str, *bindings: str) -> None:
    sys.path.insert(0, str(Path(os.environ["SHC_SHARED"]) / "tools"))
    aco, drivers, spirv, vulkan = (
        importlib.import_module(f"peerlib.{name}") for name in ("aco", "drivers", "spirv", "vulkan")
    )
    environment = aco.environment(drivers.manifest("radv"), target)
    device = vulkan.Device(drivers.HOST_LIBRARY, environment)
    layout = [spirv.Binding(*map(int, binding.split(":"))) for binding in bindings]
    print(aco.compile_shader(device, Path(module).read_bytes(), layout, target, int(wave)).machine_code)


if __name__ == "__main__":
    main(*sys.argv[1:])
