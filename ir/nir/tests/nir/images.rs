//! The interpreter's images, against values worked out from the Vulkan specification.

use crate::support::*;
use shc_nir::textures::*;
use shc_nir::*;

/// Four lanes run `body`, where `%img` and `%smp` are handles and `%f(0.5)` is a float. Gives the
/// floats of `%1`, lane by lane.
fn floats(view: &View, texels: &[f32], sampler: Sampler, body: &str) -> Vec<f32> {
    let mut constants = String::new();
    let mut parts = body.split("%f(");
    let mut code = parts.next().unwrap().to_string();
    for (number, part) in (700..).zip(parts) {
        let (float, rest) = part.split_once(')').unwrap();
        let bits = float.parse::<f32>().unwrap().to_bits();
        constants += &format!("32 %{number} = load_const ({bits})\n");
        code += &format!("%{number}{rest}");
    }
    let body = format!(
        "32 %img = @vulkan_resource_index (%c0) (desc_set=0, binding=1, desc_type=sampled_image)
        32 %smp = @vulkan_resource_index (%c0) (desc_set=0, binding=1, desc_type=sampler)
        {constants}{code}
        32 %802 = imul %own, %c4
        @store_ssbo (%1, %out, %802)"
    );
    let text = shader(4, &body)
        .replace("%img", "%800")
        .replace("%smp", "%801");
    let shader = read(&text.replace("impl", "derivative_group: 2\nimpl"));
    let output = BoundBuffer {
        set: 0,
        binding: 0,
        buffer: 0,
        offset: 0,
        size: u32::MAX,
    };
    let dispatch = Dispatch {
        bindings: vec![output],
        images: vec![BoundImage {
            set: 0,
            binding: 1,
            view: Some(view.clone()),
        }],
        samplers: vec![BoundSampler {
            set: 0,
            binding: 1,
            sampler,
        }],
        ..Dispatch::default()
    };
    let mut buffers = [
        vec![0; 64],
        texels
            .iter()
            .flat_map(|texel| texel.to_le_bytes())
            .collect(),
    ];
    interpret(&shader, &dispatch, &mut buffers).unwrap();
    buffers[0]
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect()
}

fn red_floats(extent: [u32; 3]) -> View {
    View::new(1, Format::named("R32_SFLOAT").unwrap(), extent)
}

const HANDLES: &str = "%img (texture_handle), %smp (sampler_handle)";

const LINEAR: fn() -> Sampler = || Sampler {
    mag_filter: Filter::Linear,
    min_filter: Filter::Linear,
    mip_filter: Filter::Linear,
    ..Sampler::default()
};

#[test]
fn each_address_mode_has_its_own_texels_beyond_the_edge() {
    for (address, expected) in [
        (Address::Repeat, [3.0, 2.0]),
        (Address::Mirror, [2.0, 3.0]),
        (Address::Edge, [1.0, 4.0]),
        (Address::Border, [9.0, 9.0]),
        (Address::MirrorOnce, [2.0, 4.0]),
    ] {
        let sampler = Sampler {
            address: [address; 3],
            border: [9.0; 4],
            ..Sampler::default()
        };
        // The centres of texels -2 and 5.
        let found = [-0.375, 1.375].map(|s| {
            let body = format!("32 %1 = (float32)txl {HANDLES}, %f({s}) (coord), %c0 (lod), 1D");
            floats(
                &red_floats([4, 1, 1]),
                &[1.0, 2.0, 3.0, 4.0],
                sampler,
                &body,
            )[0]
        });
        assert_eq!(found, expected, "{address:?}");
    }
}

#[test]
fn filters_blend_texels_and_levels_and_a_gather_goes_anticlockwise() {
    let view = View {
        levels: 0..2,
        ..red_floats([2, 2, 1])
    };
    let texels = [0.0, 16.0, 32.0, 64.0, 100.0];
    let at = |sampler, op: &str, rest: &str| {
        let body = format!(
            "32x2 %2 = vec2 %f(0.375), %f(0.5)\n32x4 %1 = (float32){op} {HANDLES}, %2 (coord), {rest}, 2D"
        );
        floats(&view, &texels, sampler, &body)[..4].to_vec()
    };
    // A quarter of the way to the right, the rows are 4 and 40.
    assert_eq!(at(LINEAR(), "txl", "%c0 (lod)"), [22.0, 0.0, 0.0, 1.0]);
    assert_eq!(at(LINEAR(), "txl", "%f(0.25) (lod)")[0], 41.5);
    assert_eq!(at(Sampler::default(), "txl", "%f(0.75) (lod)")[0], 100.0);
    assert_eq!(
        at(
            Sampler {
                reduction: Reduction::Max,
                ..LINEAR()
            },
            "txl",
            "%c0 (lod)"
        )[0],
        64.0
    );
    assert_eq!(
        at(LINEAR(), "tg4", "0 (gather_component)"),
        [32.0, 64.0, 16.0, 0.0]
    );
    let less = Sampler {
        compare: Compare::from_vulkan(1),
        ..LINEAR()
    };
    assert_eq!(at(less, "tg4", "%f(16) (comparator)"), [1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn a_cube_is_filtered_across_its_edges() {
    let view = View {
        image_layers: 6,
        ..red_floats([2, 2, 1])
    };
    let texels: Vec<f32> = (0..24u8).map(f32::from).collect();
    let towards = |sampler, [x, y, z]: [f32; 3]| {
        let body = format!(
            "32x3 %2 = vec3 %f({x}), %f({y}), %f({z})\n32 %1 = (float32)txl {HANDLES}, %2 (coord), %c0 (lod), Cube"
        );
        floats(&view, &texels, sampler, &body)[0]
    };
    assert_eq!(towards(Sampler::default(), [2.0, 1.0, -1.0]), 1.0);
    assert_eq!(towards(Sampler::default(), [1.0, -2.0, 1.0]), 13.0);
    // The top right texel of +z, and the top left one of +x.
    assert_eq!(towards(LINEAR(), [2.0, 1.0, 2.0]), (17.0 + 0.0) / 2.0);
}

#[test]
fn derivatives_choose_the_level() {
    let view = View {
        levels: 0..3,
        ..red_floats([4, 1, 1])
    };
    let texels = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 2.0];
    // The lanes lie a texel apart, and so the rows of their quad two.
    let start = "32 %2 = u2f32 %lane\n32 %3 = fmul %2, %f(0.25)\n32 %4 = fmul %2, %2";
    let lanes = |op: &str| -> Vec<f32> {
        let all = floats(
            &view,
            &texels,
            Sampler::default(),
            &format!("{start}\n32 %1 = {op}"),
        );
        all.into_iter().step_by(4).collect()
    };
    assert_eq!(
        lanes(&format!("(float32)tex {HANDLES}, %3 (coord), 1D")),
        [1.0; 4]
    );
    assert_eq!(
        lanes(&format!(
            "(float32)txb {HANDLES}, %3 (coord), %f(1) (bias), 1D"
        )),
        [2.0; 4]
    );
    assert_eq!(lanes("@ddx_fine (%4)"), [1.0, 1.0, 5.0, 5.0]);
    assert_eq!(lanes("@ddy_fine (%4)"), [4.0, 8.0, 4.0, 8.0]);
    assert_eq!(lanes("@ddy_coarse (%4)"), [4.0; 4]);
}

#[test]
fn a_view_shows_some_levels_and_layers_and_nothing_outside_them() {
    let view = View {
        image_layers: 3,
        levels: 1..2,
        layers: 1..3,
        ..red_floats([2, 1, 1])
    };
    let texels: Vec<f32> = (0..9u8).map(f32::from).collect();
    let body = "32x2 %2 = vec2 %c0, %lane\n32 %1 = (float32)txf %img (texture_handle), %2 (coord), 1D, array";
    let found = floats(&view, &texels, Sampler::default(), body);
    assert_eq!([found[0], found[4], found[8]], [7.0, 8.0, 0.0]);
    let body = "32x2 %2 = (int32)txs %img (texture_handle), 1D, array\n32x2 %1 = u2f32 %2";
    assert_eq!(
        floats(&view, &texels, Sampler::default(), body)[..2],
        [1.0, 2.0]
    );
}

#[test]
fn a_format_follows_from_its_name() {
    let floats = |numbers: [f32; 4]| numbers.map(|number| u64::from(number.to_bits()));
    for (name, texel, colour) in [
        ("B8G8R8A8_UNORM", 0x33ff_0000, floats([1.0, 0.0, 0.0, 0.2])),
        ("R8G8_SNORM", 0x7f81, floats([-1.0, 1.0, 0.0, 1.0])),
        ("A2B10G10R10_UINT_PACK32", 0x8030_0805, [5, 2, 3, 2]),
        ("R16_SINT", 0xfffe, [-2i64 as u64, 0, 0, 1]),
        (
            "B10G11R11_UFLOAT_PACK32",
            0x8000_03c0,
            floats([1.0, 0.0, 2.0, 1.0]),
        ),
        (
            "X8_D24_UNORM_PACK32",
            0xff_ffff,
            floats([1.0, 0.0, 0.0, 1.0]),
        ),
    ] {
        let format = Format::named(name).unwrap();
        assert_eq!(format.read(texel), colour, "{name}");
        assert_eq!(format.write(colour), Some(texel), "{name}");
    }
    for name in ["BC1_RGB_UNORM_BLOCK", "D24_UNORM_S8_UINT", "R8", "_UINT"] {
        assert_eq!(Format::named(name), None, "{name}");
    }
}
