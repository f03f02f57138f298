//! The operands of image and typed buffer instructions. Every texel holds its own place, so a
//! result tells where it came from.

use pretty_assertions::assert_eq;
use shc_texture::{Aspect, Format, Image, ImageKind, SamplerState, Usage, ViewKind};

use crate::*;

pub const WITH_IMAGES: [Config; 5] = [GFX900, GFX1010, GFX1030, GFX1100, GFX1200];

/// Where a scene's data has eight result dwords for each lane, and the texels, in dwords.
pub const RESULTS: usize = 64;
pub const TEXELS: usize = 2048;

/// An image and a sampler, as the data of a launch.
#[derive(Clone)]
pub struct Scene {
    pub config: Config,
    pub image: Image,
    pub view: ViewKind,
    pub sampler: SamplerState,
}

/// What a channel of the default scene holds.
fn texel([x, y, z, level]: [usize; 4], channel: usize) -> f32 {
    (x + 10 * y + 100 * z + 1000 * level) as f32 + channel as f32 / 4.0
}

impl Scene {
    /// 8 by 4 texels of four floats, in three levels.
    pub fn new(config: Config) -> Self {
        let generation = config.target.generation();
        let format = Format::R32G32B32A32_SFLOAT;
        let mut image = Image::new(generation, ImageKind::D2, format, [8, 4, 1]);
        image.levels = 3;
        // A launch's data is its first allocation.
        image.address = Memory::new().allocate(0).unwrap() + 4 * TEXELS as u64;
        Self {
            config,
            image,
            view: ViewKind::D2,
            sampler: SamplerState::default(),
        }
    }

    fn of_format(config: Config, format: Format) -> Self {
        let mut scene = Self::new(config);
        scene.image.format = format;
        scene.image.levels = 1;
        scene
    }

    /// The descriptors of the image, the sampler and a texel buffer of the first six texels, and
    /// then the texels.
    pub fn data(&self) -> Vec<u32> {
        let Self { image, .. } = self;
        let buffer_bytes = 6 * u64::from(image.format.bytes());
        let generation = image.generation;
        let mut data = [
            &image.descriptor(&image.view(self.view), Usage::Sampled)[..],
            &self.sampler.descriptor(generation),
            &shc_texture::texel_buffer_descriptor(
                generation,
                image.format,
                image.address,
                buffer_bytes,
            ),
        ]
        .concat();
        data.resize(TEXELS + image.size() as usize / 4, 0);
        for level in 0..image.levels {
            let place = image.subresource(Aspect::Colour, level);
            let [width, height, layers] = place.extent;
            for index in 0..width * height * layers {
                let at = [
                    index % width,
                    index / width % height,
                    index / width / height,
                ];
                let dwords = &mut data[TEXELS + place.offset_of(at) as usize / 4..];
                let at = [at[0], at[1], at[2], level].map(|it| it as usize);
                let channels = &mut dwords[..place.element_bytes as usize / 4];
                for (channel, dword) in channels.iter_mut().enumerate() {
                    *dword = texel(at, channel).to_bits();
                }
            }
        }
        data
    }

    /// Runs gfx10's text, respelled for the chip, with the descriptors in s[8:15], s[16:19] and
    /// s[20:23]. `WAIT` waits for everything. A lane's results are v4 to v11, which start as 7.
    fn trial(&self, text: &str) -> Trial {
        let clear: String = (4..12).map(|n| format!("v_mov_b32 v{n}, 7 | ")).collect();
        let text = format!(
            "s_load_dwordx16 s[8:23], s[0:1], 0 | {clear}WAIT | {text} | WAIT | \
             v_lshlrev_b32 v15, 5, v0 | global_store_dwordx4 v15, v[4:7], s[0:1] offset:256 | \
             global_store_dwordx4 v15, v[8:11], s[0:1] offset:272"
        );
        let respellings: &[_] = match self.config.target.generation() {
            Generation::Gfx9 => &[("dim:2D_ARRAY", "da"), ("dim:2D", ""), ("null", "0")],
            Generation::Gfx12 => &[
                ("unorm", ""),
                ("glc", "th:TH_ATOMIC_RETURN"),
                ("WAIT", "s_wait_idle"),
            ],
            _ => &[],
        };
        let respell = |text: String, (from, to): &(&str, &str)| text.replace(from, to);
        let text = respellings.iter().fold(text, respell);
        let trial = Trial::new(self.config, &text.replace("WAIT", "s_waitcnt 0"));
        trial.with(|it| it.data = self.data())
    }
}

pub fn results(data: &[u32], lane: usize) -> [u32; 8] {
    *data[RESULTS + 8 * lane..].first_chunk().unwrap()
}

fn half(value: f32) -> u32 {
    half::f16::from_f32(value).to_bits().into()
}

/// The lane's number is x, and y is 2.
const ROW: &str = "v_mov_b32 v1, v0 | v_mov_b32 v2, 2";

#[test]
fn the_chosen_channels_fill_adjacent_registers_or_halves() {
    for config in WITH_IMAGES {
        let load = |operands| format!("{ROW} | image_load {operands}");
        let run = |operands| Scene::new(config).trial(&load(operands)).values();
        let [_, green, blue, alpha] = [0, 1, 2, 3].map(|channel| texel([3, 2, 0, 0], channel));
        let whole = run("v[4:5], v[1:2], s[8:15] dmask:0xa dim:2D");
        assert_eq!(
            results(&whole, 3)[..3],
            [green.to_bits(), alpha.to_bits(), 7]
        );
        assert_eq!(results(&whole, 8)[..3], [0, 0, 7]);
        let text = format!(
            "v_mov_b32 v5, -1 | {}",
            load("v[4:5], v[1:2], s[8:15] dmask:0xe dim:2D d16")
        );
        assert_eq!(
            results(&Scene::new(config).trial(&text).values(), 3)[..3],
            [half(blue) << 16 | half(green), 0xffff_0000 | half(alpha), 7]
        );
    }
}

#[test]
fn integers_saturate_into_halves() {
    let load = "image_load v4, v[1:2], s[8:15] dmask:3 dim:2D d16";
    for (format, expected) in [
        (Format::R32G32_UINT, 0xffff_ffff),
        (Format::R32G32_SINT, 0x8000_7fff),
    ] {
        let trial = Scene::of_format(GFX1030, format)
            .trial(&format!("v_mov_b32 v1, 0 | v_mov_b32 v2, 0 | {load}"));
        let trial =
            trial.with(|it| it.data[TEXELS..][..2].copy_from_slice(&[70_000, -70_000i32 as u32]));
        assert_eq!(results(&trial.values(), 0)[0], expected);
    }
}

#[test]
fn a_store_fills_the_other_channels_as_the_chip_does() {
    for config in WITH_IMAGES {
        let text = format!(
            "{ROW} | v_mov_b32 v3, 5 | image_store v[3:4], v[1:2], s[8:15] dmask:6 dim:2D unorm | \
             image_load v[8:11], v[1:2], s[8:15] dmask:15 dim:2D"
        );
        let rest = if config == GFX1200 { 5 } else { 0 };
        let data = Scene::new(config).trial(&text).values();
        assert_eq!(results(&data, 7)[4..], [rest, 5, 7, rest]);
    }
}

#[test]
fn an_atomic_swaps_in_its_first_value_and_returns_the_old_one() {
    for config in WITH_IMAGES {
        let old = texel([3, 2, 0, 0], 0).to_bits();
        let text = format!(
            "{ROW} | v_mov_b32 v5, {old} | \
             image_atomic_cmpswap v[4:5], v[1:2], s[8:15] dmask:3 dim:2D unorm glc | \
             image_atomic_add v6, v[1:2], s[8:15] dmask:1 dim:2D unorm | WAIT | \
             image_load v7, v[1:2], s[8:15] dmask:1 dim:2D"
        );
        let data = Scene::of_format(config, Format::R32_UINT)
            .trial(&text)
            .values();
        let other = texel([4, 2, 0, 0], 0).to_bits();
        assert_eq!(results(&data, 3)[..4], [old, old, 7, 14]);
        assert_eq!(results(&data, 4)[..4], [other, old, 7, other + 7]);
        assert_eq!(results(&data, 9)[..4], [0, old, 7, 0]);
    }
}

#[test]
fn packed_forms_move_the_bits_of_a_texel() {
    let text = format!(
        "{ROW} | v_mov_b32 v3, 0x12349abc | image_store_pck v3, v[1:2], s[8:15] dmask:1 dim:2D unorm | \
         image_load_pck v4, v[1:2], s[8:15] dmask:1 dim:2D | \
         image_load_pck_sgn v5, v[1:2], s[8:15] dmask:1 dim:2D | \
         image_load v[6:7], v[1:2], s[8:15] dmask:3 dim:2D"
    );
    let data = Scene::of_format(GFX1100, Format::R8G8_UINT)
        .trial(&text)
        .values();
    assert_eq!(results(&data, 1)[..4], [0x9abc, 0xffff_9abc, 0xbc, 0x9a]);
}

#[test]
fn four_samples_come_in_one_load_and_sizes_from_the_descriptor() {
    for config in [GFX1100, GFX1200] {
        let mut scene = Scene::of_format(config, Format::R32_SFLOAT);
        scene.image.samples = 8;
        let text = format!(
            "{ROW} | v_mov_b32 v3, 4 | image_msaa_load v[4:7], v[1:3], s[8:15] dmask:1 dim:2D_MSAA"
        );
        let expected = [4, 5, 6, 7].map(|sample| texel([1, 2, 0, 0], sample).to_bits());
        assert_eq!(results(&scene.trial(&text).values(), 1)[..4], expected);
        let size =
            Scene::new(config).trial("image_get_resinfo v[4:6], v0, s[8:15] dmask:0xb dim:2D");
        assert_eq!(results(&size.values(), 1)[..3], [4, 2, 3]);
    }
}

#[test]
fn the_status_is_written_only_where_a_texel_is_not_resident() {
    for config in WITH_IMAGES {
        let text = "v_mov_b32 v1, v0 | v_mov_b32 v2, 0 | \
                    image_load v[4:5], v[1:2], s[8:15] dmask:1 dim:2D tfe | \
                    buffer_load_format_x v[6:7], v0, s[20:23], null idxen tfe";
        let mut trial = Scene::of_format(config, Format::R32_SFLOAT).trial(text);
        trial.evicted = Some(TEXELS + 2);
        let data = trial.values();
        let one = 1f32.to_bits();
        assert_eq!(results(&data, 1)[..4], [one, 7, one, 7]);
        assert_eq!(results(&data, 2)[..4], [0, 1, 0, 1]);
    }
}

#[test]
fn an_implicit_lod_comes_from_lanes_that_are_off() {
    for config in WITH_IMAGES {
        let (exec, width) = if config.wave_size == 64 {
            ("exec", 64)
        } else {
            ("exec_lo", 32)
        };
        // s grows by two texels to the right, so that the level is 1. Only lane 3 samples.
        let text = format!(
            "v_and_b32 v4, 1, v0 | v_cvt_f32_u32 v4, v4 | v_mul_f32 v4, 0.25, v4 | v_mov_b32 v5, 0 | \
             s_mov_b{width} {exec}, 8 | image_get_lod v6, v[4:5], s[8:15], s[16:19] dmask:1 dim:2D | \
             image_sample v4, v[4:5], s[8:15], s[16:19] dmask:1 dim:2D"
        );
        let data = Scene::new(config).trial(&text).values();
        assert_eq!(
            results(&data, 3)[..3],
            [texel([1, 0, 0, 1], 0), 0.0, 1.0].map(f32::to_bits)
        );
        let late = format!(
            "s_mov_b{width} {exec}, 1 | image_load v5, v[8:9], s[8:15] dmask:1 dim:2D | \
             s_mov_b{width} {exec}, 8 | image_sample v6, v[4:5], s[8:15], s[16:19] dmask:1 dim:2D"
        );
        assert!(is_unwaited(&Scene::new(config).trial(&late)));
        let explicit = late.replace("image_sample", "image_sample_lz");
        assert!(!is_unwaited(&Scene::new(config).trial(&explicit)));
    }
}

fn is_unwaited(trial: &Trial) -> bool {
    let fault = trial.run().err();
    fault
        .inspect(|it| assert!(matches!(it.kind, FaultKind::Unwaited { .. }), "{it}"))
        .is_some()
}

#[test]
fn samples_and_other_loads_write_in_any_order() {
    const SAMPLE: &str = "image_sample_lz v4, v[8:9], s[8:15], s[16:19] dmask:1 dim:2D";
    const LOAD: &str = "image_load v4, v[8:9], s[8:15] dmask:1 dim:2D";
    let faults =
        |config, parts: &[&str]| is_unwaited(&Scene::new(config).trial(&parts.join(" | ")));
    for config in WITH_IMAGES {
        assert!(faults(config, &[SAMPLE, LOAD]));
        assert!(faults(config, &[LOAD, SAMPLE]));
        assert_eq!(faults(config, &[SAMPLE, SAMPLE]), config == GFX1200);
    }
    assert!(faults(GFX1200, &[SAMPLE, "s_wait_loadcnt 0", LOAD]));
    assert!(!faults(GFX1200, &[SAMPLE, "s_wait_samplecnt 0", LOAD]));
}

#[test]
fn gfx900_takes_the_length_of_an_address_from_the_descriptor() {
    let mut scene = Scene::new(GFX900);
    scene.image.layers = 2;
    scene.view = ViewKind::D2Array;
    let load = |modifier| {
        format!("{ROW} | v_mov_b32 v3, 1 | image_load v4, v1, s[8:15] dmask:1 {modifier}")
    };
    for (modifier, layer) in [("da", 1), ("", 0)] {
        let expected = texel([5, 2, layer, 0], 0).to_bits();
        assert_eq!(
            results(&scene.trial(&load(modifier)).values(), 5)[0],
            expected
        );
    }
    let late = "image_load v6, v8, s[8:15] dmask:1 | image_load v7, v4, s[8:15] dmask:1 da";
    assert!(is_unwaited(&scene.trial(late)));
    for text in [
        "image_load v4, v14, s[8:15] dmask:1 da",
        "image_gather4_lz v[13:14], v8, s[8:15], s[16:19] dmask:1 d16",
    ] {
        assert!(matches!(
            scene.trial(text).fault(),
            FaultKind::UndeclaredRegister { .. }
        ));
    }
}

#[test]
fn typed_buffers_convert_and_check_whole_elements() {
    let gfx942 = Config::new(Target::Gfx942, 64).unwrap();
    for config in WITH_IMAGES.into_iter().chain([gfx942]) {
        let scene = Scene::of_format(config, Format::R8G8_UNORM);
        let text = "v_mov_b32 v2, 1.0 | v_mov_b32 v3, 0.2 | \
            buffer_store_format_xy v[2:3], v0, s[20:23], null idxen | \
            buffer_load_format_xyzw v[4:7], v0, s[20:23], null idxen | \
            buffer_load_format_d16_xy v8, v0, s[20:23], null idxen | \
            buffer_load_format_d16_hi_x v9, v0, s[20:23], null idxen | \
            tbuffer_load_format_x v10, v0, s[20:23], null idxen \
            format:[BUF_DATA_FORMAT_16,BUF_NUM_FORMAT_UINT]";
        let data = scene.trial(text).values();
        let [one, fifth] = [1.0, 0.2].map(f32::to_bits);
        let kept = if config == gfx942 { 0 } else { 7 };
        let halves = half(0.2) << 16 | half(1.0);
        assert_eq!(
            results(&data, 5)[..7],
            [one, fifth, 0, one, halves, half(1.0) << 16 | kept, 0x33ff]
        );
        assert_eq!(results(&data, 6)[..7], [0, 0, 0, one, 0, kept, 0]);
        assert_eq!(data[TEXELS + 2..][..2], [0x33ff_33ff, 0]);
    }
}

#[test]
fn a_null_descriptor_reads_as_zero() {
    for config in WITH_IMAGES {
        let text = "image_sample_lz v4, v[8:9], s[8:15], s[16:19] dmask:8 dim:2D | \
                    buffer_load_format_xy v[5:6], v0, s[20:23], null idxen";
        let trial = Scene::new(config)
            .trial(text)
            .with(|it| it.data[..16].fill(0));
        assert_eq!(results(&trial.values(), 0)[..4], [0, 0, 0, 7]);
    }
}

#[test]
fn what_is_not_modelled_is_named() {
    for (text, name) in [
        (
            "image_store v4, v[8:9], s[8:15] dmask:1 dim:2D",
            "without `unorm`",
        ),
        (
            "image_load v4, v[8:9], s[8:15] dmask:1 dim:2D r128",
            "four dwords",
        ),
        (
            "image_bvh_intersect_ray v[4:7], v[0:7], s[8:11] a16",
            "16-bit direction",
        ),
    ] {
        let fault = Scene::new(GFX1030).trial(text).fault().to_string();
        assert!(fault.contains(name), "{fault}");
    }
}

#[test]
fn a_sample_costs_a_cycle_a_quad_and_twice_that_with_derivatives() {
    for config in WITH_IMAGES {
        let period = |text: &str| {
            let cycles = |count| {
                // gfx1200 would need a wait between two writes of one register.
                let sample = |n| text.replace("RESULT", &format!("v{}", 4 + n));
                let samples: Vec<_> = (0..count).map(sample).collect();
                let trial = Scene::new(config).trial(&samples.join(" | "));
                let report = trial.with(|it| it.options.timing = true).run().unwrap().1;
                report.cycles.unwrap()
            };
            cycles(4) - cycles(3)
        };
        let quads = u64::from(config.wave_size / 4);
        assert_eq!(
            period("image_sample_lz RESULT, v[8:9], s[8:15], s[16:19] dmask:1 dim:2D"),
            quads
        );
        assert_eq!(
            period("image_sample_d RESULT, v[8:13], s[8:15], s[16:19] dmask:1 dim:2D"),
            2 * quads
        );
    }
}
