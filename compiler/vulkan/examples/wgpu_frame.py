"""Draws two passes with PyPI's wgpu, on whichever Vulkan driver the loader finds, and saves the frame.

The first pass draws a turned cube with a compressed texture, a depth test and four samples. The
second samples that picture through a lens, and blends it over a background.

Usage: wgpu_frame.py FRAME.ppm
"""

import struct
import sys
from pathlib import Path
from typing import Any

import wgpu  # type: ignore[import-untyped]

SIDE = 128
SAMPLES = 4
COLOUR = "rgba8unorm"
DEPTH = "depth32float"

CUBE = """
@group(0) @binding(0) var tiles: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) light: f32,
}

fn turn(point: vec3f) -> vec3f {
    let about_y = mat3x3f(0.8, 0.0, -0.6, 0.0, 1.0, 0.0, 0.6, 0.0, 0.8);
    let about_x = mat3x3f(1.0, 0.0, 0.0, 0.0, 0.8, -0.6, 0.0, 0.6, 0.8);
    return about_x * (about_y * point);
}

fn onto_axis(point: vec3f, axis: u32) -> vec3f {
    return vec3f(point[axis], point[(axis + 1u) % 3u], point[(axis + 2u) % 3u]);
}

@vertex
fn vertex(@location(0) uv: vec2f, @builtin(instance_index) face: u32) -> Corner {
    let side = f32(face % 2u) * 2.0 - 1.0;
    let point = turn(onto_axis(vec3f(uv * 2.0 - 1.0, side), face / 2u));
    let normal = turn(onto_axis(vec3f(0.0, 0.0, side), face / 2u));
    let distance = point.z + 4.0;
    return Corner(vec4f(point.xy * 2.0, distance - 1.0, distance), uv, 0.4 + 0.6 * abs(normal.z));
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    return vec4f(textureSample(tiles, bilinear, corner.uv).rgb * corner.light, 1.0);
}
"""

LENS = """
@group(0) @binding(0) var cube: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) offset: vec2f,
}

@vertex
fn vertex(@location(0) uv: vec2f) -> Corner {
    return Corner(vec4f(uv * 2.0 - 1.0, 0.0, 1.0), vec2f(uv.x - 0.5, 0.5 - uv.y));
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    let bent = corner.offset * (0.85 + dot(corner.offset, corner.offset));
    return textureSample(cube, bilinear, bent + 0.5);
}
"""


def create_tiles(device: Any) -> Any:
    """Four blocks of BC1. Each has two colours of 5-6-5 bits, and shades from one to the other."""
    pairs = [(0xF800, 0x07E0), (0xFFE0, 0x001F), (0xFFFF, 0xF81F), (0x07FF, 0x0000)]
    blocks = b"".join(struct.pack("<HH4B", *pair, 0x00, 0xAA, 0xFF, 0x55) for pair in pairs)
    usage = wgpu.TextureUsage.TEXTURE_BINDING | wgpu.TextureUsage.COPY_DST
    tiles = device.create_texture(size=(8, 8, 1), format="bc1-rgba-unorm", usage=usage)
    device.queue.write_texture({"texture": tiles}, blocks, {"bytes_per_row": 16}, (8, 8, 1))
    return tiles


def create_target(device: Any, texel_format: str, usage: int = 0, samples: int = 1) -> Any:
    usage |= wgpu.TextureUsage.RENDER_ATTACHMENT
    return device.create_texture(size=(SIDE, SIDE, 1), format=texel_format, usage=usage, sample_count=samples)


def draw_squares(device: Any, render_pass: Any, source: str, texture: Any, count: int, **state: Any) -> None:
    """Ends the pass with `count` instances of a square, whose shaders sample `texture`."""
    module = device.create_shader_module(code=source)
    corner = {"array_stride": 8, "attributes": [{"format": "float32x2", "offset": 0, "shader_location": 0}]}
    over = {"src_factor": "one", "dst_factor": "one-minus-src-alpha", "operation": "add"}
    pipeline = device.create_render_pipeline(
        layout="auto",
        vertex={"module": module, "buffers": [corner]},
        primitive={"topology": "triangle-strip"},
        fragment={"module": module, "targets": [{"format": COLOUR, "blend": {"color": over, "alpha": over}}]},
        **state,
    )
    resources = [texture.create_view(), device.create_sampler(mag_filter="linear", min_filter="linear")]
    entries = [{"binding": number, "resource": resource} for number, resource in enumerate(resources)]
    corners = struct.pack("8f", 0, 0, 1, 0, 0, 1, 1, 1)
    render_pass.set_pipeline(pipeline)
    render_pass.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
    render_pass.set_vertex_buffer(0, device.create_buffer_with_data(data=corners, usage=wgpu.BufferUsage.VERTEX))
    render_pass.draw(4, count)
    render_pass.end()


def cleared(texture: Any, colour: tuple[float, float, float, float]) -> dict[str, Any]:
    return {"view": texture.create_view(), "load_op": "clear", "store_op": "store", "clear_value": colour}


def draw_frame(device: Any) -> bytes:
    """The frame, as rows of RGBA."""
    encoder = device.create_command_encoder()

    cube = create_target(device, COLOUR, wgpu.TextureUsage.TEXTURE_BINDING)
    samples = cleared(create_target(device, COLOUR, samples=SAMPLES), (0, 0, 0, 0))
    first_pass = encoder.begin_render_pass(
        color_attachments=[samples | {"resolve_target": cube.create_view()}],
        depth_stencil_attachment={
            "view": create_target(device, DEPTH, samples=SAMPLES).create_view(),
            "depth_load_op": "clear",
            "depth_store_op": "discard",
            "depth_clear_value": 1.0,
        },
    )
    nearest = {"format": DEPTH, "depth_write_enabled": True, "depth_compare": "less"}
    tiles = create_tiles(device)
    draw_squares(device, first_pass, CUBE, tiles, 6, depth_stencil=nearest, multisample={"count": SAMPLES})

    frame = create_target(device, COLOUR, wgpu.TextureUsage.COPY_SRC)
    second_pass = encoder.begin_render_pass(color_attachments=[cleared(frame, (0.2, 0.2, 0.4, 1))])
    draw_squares(device, second_pass, LENS, cube, 1)

    device.queue.submit([encoder.finish()])
    return bytes(device.queue.read_texture({"texture": frame}, {"bytes_per_row": 4 * SIDE}, (SIDE, SIDE, 1)))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    # Where Vulkan fails, wgpu would go on with OpenGL.
    adapters = [it for it in wgpu.gpu.enumerate_adapters_sync() if it.info["backend_type"] == "Vulkan"]
    if not adapters:
        sys.exit("wgpu shows no Vulkan device. For shc's, set SHC_CLAIM_GRAPHICS=1.")
    print(adapters[0].summary)
    pixels = bytearray(draw_frame(adapters[0].request_device_sync(required_features=["texture-compression-bc"])))
    del pixels[3::4]
    Path(sys.argv[1]).write_bytes(f"P6 {SIDE} {SIDE} 255\n".encode() + pixels)


if __name__ == "__main__":
    main()
