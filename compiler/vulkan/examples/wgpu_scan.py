"""Running sums in workgroup memory, with PyPI's wgpu on whichever Vulkan driver the loader finds."""

import itertools
import struct
import sys

import wgpu  # type: ignore[import-untyped]

GROUP, COUNT = 128, 1024
SHADER = f"""
@group(0) @binding(0) var<storage, read_write> values: array<u32>;
var<workgroup> sums: array<u32, {GROUP}>;

@compute @workgroup_size({GROUP})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {{
    sums[lane] = values[id.x];
    for (var step = 1u; step < {GROUP}u; step *= 2u) {{
        workgroupBarrier();
        var earlier = 0u;
        if lane >= step {{ earlier = sums[lane - step]; }}
        workgroupBarrier();
        sums[lane] += earlier;
    }}
    values[id.x] = sums[lane];
}}
"""


def scan(values: list[int]) -> tuple[int, ...]:
    adapter = wgpu.gpu.request_adapter_sync()
    print(adapter.summary)
    device = adapter.request_device_sync()
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffer = device.create_buffer_with_data(data=struct.pack(f"{COUNT}I", *values), usage=usage)
    module = device.create_shader_module(code=SHADER)
    pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": "main"})
    bindings = device.create_bind_group(
        layout=pipeline.get_bind_group_layout(0),
        entries=[{"binding": 0, "resource": {"buffer": buffer}}],
    )
    encoder = device.create_command_encoder()
    computing = encoder.begin_compute_pass()
    computing.set_pipeline(pipeline)
    computing.set_bind_group(0, bindings)
    computing.dispatch_workgroups(COUNT // GROUP)
    computing.end()
    device.queue.submit([encoder.finish()])
    return struct.unpack(f"{COUNT}I", device.queue.read_buffer(buffer))


def main() -> int:
    values = [index * index % 1009 for index in range(COUNT)]
    groups = (values[start : start + GROUP] for start in range(0, COUNT, GROUP))
    expected = [total for group in groups for total in itertools.accumulate(group)]
    right = sum(got == wanted for got, wanted in zip(scan(values), expected, strict=True))
    print(f"{right} of {COUNT} sums are right")
    return 0 if right == COUNT else 1


if __name__ == "__main__":
    sys.exit(main())
