//! Our layouts and descriptors against RADV's, on Mesa's mock kernel driver.

use std::path::PathBuf;
use std::process::Command;

use fastrand::Rng;
use shc_isa::Generation;
use shc_texture::{
    Aspect, Border, Compare, Format, Image, Numeric, SamplerState, Usage, View, ViewKind,
    texel_buffer_descriptor,
};

use super::random::{self, VIEW_KINDS, one_of};
use super::requests::Requests;
use super::{Answers, LIBRARIES, Probe, expect_none, mesa};

const IMAGE: u32 = 0;
const SAMPLER: u32 = 1;
const TEXEL_BUFFER: u32 = 2;
const GFX9_PITCH: u32 = 0xffff << 13;

struct Chip {
    name: &'static str,
    generation: Generation,
    /// Where the Mesa that stands in for it was unpacked.
    mesa: PathBuf,
}

/// Only a newer Mesa's mock has gfx12. That package moves, so it is asked only on request.
fn chips() -> Vec<Chip> {
    let chip = |name, generation, mesa| Chip {
        name,
        generation,
        mesa,
    };
    let mut chips = vec![
        chip("vega10", Generation::Gfx9, mesa()),
        chip("navi10", Generation::Gfx10, mesa()),
        chip("navi21", Generation::Gfx10, mesa()),
        chip("navi31", Generation::Gfx11, mesa()),
    ];
    if let Some(newer) = std::env::var_os("SHC_NEW_MESA") {
        chips.push(chip("gfx1201", Generation::Gfx12, newer.into()));
    }
    chips
}

impl Chip {
    /// The address at which everything is bound, and the answers.
    fn ask(&self, requests: &Requests) -> (u64, Answers) {
        let libraries = self.mesa.join(LIBRARIES);
        let probe = Probe::build("radv.c", &libraries.join("libvulkan_radeon.so"));
        let mut command = Command::new(probe.program());
        if self.mesa != mesa() {
            // It needs the C library that was unpacked with it.
            command = Command::new(libraries.join("ld-linux-x86-64.so.2"));
            command
                .arg("--library-path")
                .arg(&libraries)
                .arg(probe.program());
        }
        command.env("LD_PRELOAD", libraries.join("libamdgpu_noop_drm_shim.so"));
        let mut answers = probe.ask(command.env("AMDGPU_GPU_ID", self.name), requests);
        let [low, high] = answers.words().map(u64::from);
        (high << 32 | low, answers)
    }
}

fn random_view(rng: &mut Rng, generation: Generation, format: Format) -> (Image, View, Usage) {
    let kind = match one_of(rng, &VIEW_KINDS) {
        ViewKind::D1 | ViewKind::D1Array if format.is_compressed() => ViewKind::D2,
        kind => kind,
    };
    let side = match kind {
        ViewKind::D1 | ViewKind::D1Array => one_of(rng, &[70, Image::MAX_SIDE]),
        _ => one_of(rng, &[8, 70, 300, 1100]),
    };
    let (mut image, mut view) = random::viewed_image(rng, generation, format, kind, side);
    // RADV allows texels of 12 bytes only one level.
    if format.bytes() == 12 {
        image.levels = 1;
        view.levels = 0..1;
    }
    let alike = |other: &&Format| {
        other.is_colour()
            && (other.bytes(), other.block_side()) == (format.bytes(), format.block_side())
    };
    if rng.u32(..4) == 0 {
        view.format = *one_of(rng, &Vec::from_iter(Format::ALL.iter().filter(alike)));
    }
    if !view.format.suits_storage() || rng.bool() {
        if !view.format.is_64_bit() && rng.bool() {
            view.swizzle = random::swizzle(rng);
        }
        if rng.bool() {
            view.min_lod = rng.f32() * (view.levels.end - 1) as f32;
        }
        return (image, view, Usage::Sampled);
    }
    // On gfx9 RADV leaves the choice of slices to its shaders, and we do not.
    if kind == ViewKind::D3 && generation != Generation::Gfx9 {
        view.levels.end = view.levels.start + 1;
        let depth = image.subresource(Aspect::Colour, view.levels.start).extent[2];
        let slices = random::part_of(rng, depth);
        match rng.u32(..3) {
            0 => view.slices = Some(slices),
            1 => {
                view.kind = ViewKind::D2;
                view.layers = slices.start..slices.start + 1;
            }
            _ => {}
        }
    }
    (image, view, Usage::Storage)
}

/// RADV has no images of scaled formats.
fn is_linear_in_radv(format: Format) -> bool {
    format.is_colour() && !matches!(format.numeric(), Numeric::Uscaled | Numeric::Sscaled)
}

#[test]
#[ignore = "needs RADV and Mesa's mock kernel driver"]
fn linear_images_have_radvs_layouts_and_descriptors() {
    for chip in chips() {
        let mut rng = Rng::with_seed(1);
        let formats = Format::ALL.iter().filter(|&&it| is_linear_in_radv(it));
        let cases: Vec<_> = (formats.cycle().take(5000))
            .map(|&format| random_view(&mut rng, chip.generation, format))
            .collect();

        let mut requests = Requests::default();
        for (image, view, usage) in &cases {
            requests.words(&[IMAGE]);
            requests.image(image, view, *usage);
            requests.view(view);
        }
        let (address, mut answers) = chip.ask(&requests);
        let mut differences = Vec::new();
        for (image, view, usage) in &cases {
            let image = Image { address, ..*image };
            let mut ours = vec![image.size() as u32];
            for level in 0..image.levels {
                let it = image.subresource(Aspect::Colour, level);
                ours.extend([it.offset, it.row_pitch, it.layer_pitch].map(|bytes| bytes as u32));
            }
            ours.extend(image.descriptor(view, *usage));
            let mut theirs: Vec<_> = ours.iter().flat_map(|_| answers.words::<1>()).collect();
            // RADV lays out no linear compressed image, but writes the rest of its descriptor.
            if image.format.is_compressed() {
                for words in [&mut ours, &mut theirs] {
                    words.drain(..words.len() - 8);
                    if chip.generation == Generation::Gfx9 {
                        words[4] &= !GFX9_PITCH;
                    }
                }
            }
            if ours != theirs {
                let name = chip.name;
                differences.push(format!(
                    "{name}: {image:?} {view:?} {usage:?}\n  ours {ours:x?}\n  RADV {theirs:x?}"
                ));
            }
        }
        expect_none(&differences, cases.len());
    }
}

#[test]
#[ignore = "needs RADV and Mesa's mock kernel driver"]
fn samplers_have_radvs_descriptors() {
    let mut rng = Rng::with_seed(2);
    let mut entries = 0..;
    let mut requests = Requests::default();
    let mut states = Vec::new();
    for _ in 0..3000 {
        let mut state = SamplerState {
            lod_bias: 32.0 * rng.f32() - 16.0,
            min_lod: 20.0 * rng.f32() - 1.0,
            max_lod: one_of(&mut rng.fork(), &[1000.0, 20.0 * rng.f32()]),
            max_anisotropy: if rng.bool() { 1 } else { rng.u32(1..=16) },
            compare: one_of(&mut rng, &Compare::ALL),
            is_unnormalised: rng.bool(),
            ..random::sampler(&mut rng)
        };
        if let Border::Table(entry) = &mut state.border {
            *entry = entries.next().unwrap();
        }
        requests.words(&[SAMPLER]);
        requests.sampler(&state, rng.bool(), [rng.u32(..); 4]);
        states.push(state);
    }
    for chip in chips() {
        let (_, mut answers) = chip.ask(&requests);
        for state in &states {
            let ours = state.descriptor(chip.generation);
            let theirs = answers.words();
            assert!(
                ours == theirs,
                "{}: {state:?}\n  ours {ours:x?}\n  RADV {theirs:x?}",
                chip.name
            );
        }
    }
}

#[test]
#[ignore = "needs RADV and Mesa's mock kernel driver"]
fn texel_buffers_have_radvs_descriptors() {
    let mut rng = Rng::with_seed(3);
    let formats = Format::ALL.iter().filter(|it| it.suits_buffers());
    let cases: Vec<_> = (formats.cycle().take(500))
        .map(|&format| (format, 4 * rng.u32(..1 << 20), rng.u32(16..1 << 24)))
        .collect();
    let mut requests = Requests::default();
    for &(format, offset, bytes) in &cases {
        requests.words(&[TEXEL_BUFFER, format as u32, offset, bytes]);
    }
    for chip in chips() {
        let (address, mut answers) = chip.ask(&requests);
        for &(format, offset, bytes) in &cases {
            let start = address + u64::from(offset);
            let ours = texel_buffer_descriptor(chip.generation, format, start, bytes.into());
            let theirs = answers.words();
            assert!(
                ours == theirs,
                "{}: {format}\n  ours {ours:x?}\n  RADV {theirs:x?}",
                chip.name
            );
        }
    }
}
