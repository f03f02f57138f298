//! The texture unit and blits against lavapipe, on seeded images of every format.

use std::array::from_fn;
use std::process::Command;

use fastrand::Rng;
use shc_testing::Run;
use shc_texture::transfer::{self, BlitBox, Place};
use shc_texture::{
    Aspect, Compare, Format, Image, Lod, Numeric, Packing, Position, Texel, Usage, View, ViewKind,
};

use super::cases::{Case, OFFSET, Op, axes, is_array, random_levels};
use super::random::{self, one_of};
use super::requests::{Requests, aspect_bit};
use super::{Answers, LIBRARIES, Probe, expect_none, is_full, mesa};
use crate::{Bytes, GENERATIONS, bits, bytes_of, floats, sampler_of, texture_of};

const SHADER: u32 = 0;
const DISPATCH: u32 = 1;
const BLIT: u32 = 2;
const FEATURES: u32 = 3;

/// The formats that lavapipe can sample, each with the most that it can be used for.
fn formats(probe: &Probe) -> Vec<(Format, Usage)> {
    let mut requests = Requests::default();
    for &format in Format::ALL {
        requests.words(&[FEATURES, format as u32]);
    }
    let mut answers = ask(probe, &requests);
    let usable = Format::ALL.iter().filter_map(|&format| {
        let [features] = answers.words();
        let can_store = features & 2 != 0 && format.suits_storage();
        let usage = if can_store {
            Usage::Storage
        } else {
            Usage::Sampled
        };
        (features & 1 != 0 && !format.is_64_bit()).then_some((format, usage))
    });
    usable.collect()
}

impl Case {
    fn glsl(&self) -> String {
        let kind = self.view.kind;
        let name = ["1D", "2D", "3D", "Cube", "1DArray", "2DArray", "CubeArray"][kind as usize];
        let (prefix, to_bits, from_bits) = match self.view.format.plane(self.view.aspect).numeric()
        {
            Numeric::Uint => ("u", "uvec4", "uvec4"),
            Numeric::Sint => ("i", "uvec4", "ivec4"),
            _ => ("", "floatBitsToUint", "uintBitsToFloat"),
        };
        let own = &"xyz"[..axes(kind)];
        let all = &"xyzw"[..axes(kind) + usize::from(is_array(kind))];
        let at = if kind == ViewKind::D1Array { "xz" } else { all };
        let gradients = format!("r.dx.{own}, r.dy.{own}");
        let [i, j, k] = OFFSET;
        let value = match self.op {
            Op::Fetch => format!("texelFetch(image, r.position.{at}, r.position.w)"),
            Op::Lod => format!("textureLod(image, r.coords.{all}, r.lod)"),
            Op::LodWithOffset => {
                format!(
                    "textureLodOffset(image, r.coords.{all}, r.lod, ivec3({i}, {j}, {k}).{own})"
                )
            }
            Op::Gradients => format!("textureGrad(image, r.coords.{all}, {gradients})"),
            Op::Gather(channel) => format!("textureGather(image, r.coords.{all}, {channel})"),
            Op::Compare => {
                let with_reference = format!("vec{}(r.coords.{all}, r.reference)", all.len() + 1);
                format!("vec4(textureGrad(image, {with_reference}, {gradients}), 0, 0, 1)")
            }
            Op::GatherCompare => format!("textureGather(image, r.coords.{all}, r.reference)"),
            Op::Store => format!("imageStore(image, r.position.{at}, {from_bits}(r.texel))"),
        };
        let shadow = if self.state.compare == Compare::Never {
            ""
        } else {
            "Shadow"
        };
        let (declaration, statement) = match self.op {
            Op::Store => (format!("2) writeonly uniform {prefix}image{name}"), value),
            _ => (
                format!("0) uniform {prefix}sampler{name}{shadow}"),
                format!("records[gl_WorkGroupID.x].texel = {to_bits}({value})"),
            ),
        };
        format!(
            "#version 450
            struct Record {{ vec4 coords, dx, dy; ivec4 position; uvec4 texel; float lod, reference; }};
            layout(binding = {declaration} image;
            layout(binding = 1) buffer Records {{ Record records[]; }};
            void main() {{ Record r = records[gl_WorkGroupID.x]; {statement}; }}"
        )
    }

    fn usage(&self) -> Usage {
        if self.op == Op::Store {
            Usage::Storage
        } else {
            Usage::Sampled
        }
    }

    fn request(&self, requests: &mut Requests, shader: usize) {
        requests.words(&[DISPATCH, shader as u32]);
        request_image(
            requests,
            &self.image,
            &self.view,
            self.usage(),
            &self.levels,
        );
        requests.view(&self.view);
        let is_integer = self.view.format.plane(self.view.aspect).is_integer();
        requests.sampler(&self.state, is_integer, self.border);
        let words = self.records.iter().flat_map(|record| {
            let Position { x, y, z, level, .. } = record.position;
            let lod = if let Lod::Explicit(lod) = record.lookup.lod {
                lod
            } else {
                0.0
            };
            let numbers = bits([lod, record.lookup.reference.unwrap_or(0.0), 0.0, 0.0]);
            let [coords, dx, dy] = [record.coords, record.dx, record.dy].map(bits);
            [coords, dx, dy, [x, y, z, level], record.stored, numbers].concat()
        });
        requests.words(&[self.records.len() as u32]);
        requests.counted(&bytes_of(&Vec::from_iter(words)));
        if self.op == Op::Store {
            requests.words(&[self.levels[0].len() as u32]);
        }
    }

    /// The first record at which lavapipe's answer differs from ours.
    fn difference(&self, answers: &mut Answers) -> Option<String> {
        let mut memory = Bytes::default();
        let image = memory.place(self.image, &[]);
        let format = image.format.plane(self.view.aspect);
        for (bytes, level) in self.levels.iter().zip(0..) {
            let place = Place {
                aspect: self.view.aspect,
                ..Place::level(&image, level)
            };
            transfer::upload(&memory, place, bytes).unwrap();
        }
        memory.set_border(0, self.border);
        let texture = texture_of(&image, &self.view, self.usage());
        let sampler = sampler_of(image.generation, self.state);
        if self.op == Op::Store {
            for record in &self.records {
                texture
                    .store(&memory, record.position, record.stored)
                    .unwrap();
            }
            return difference_of_images(&memory, &image, answers, 0.0);
        }
        let mut tolerance = tolerance_of(format);
        if self.op == Op::Gradients {
            // lavapipe's logarithm is off by up to 0.05, and two levels can differ by 2.
            tolerance += 0.1;
        }
        let theirs = Vec::from_iter(self.records.iter().map(|_| answers.words::<24>()));
        let mut pairs = self.records.iter().zip(theirs);
        pairs.find_map(|(record, words)| {
            let theirs: Texel = from_fn(|channel| words[16 + channel]);
            let ours = match self.op {
                Op::Fetch => texture.fetch(&memory, record.position),
                Op::Gather(channel) => texture.gather(&memory, &sampler, &record.lookup, channel),
                Op::GatherCompare => texture.gather(&memory, &sampler, &record.lookup, 0),
                _ => texture.sample(&memory, &sampler, &record.lookup),
            };
            let found = difference(format, ours.unwrap().texel, theirs, tolerance)?;
            Some(format!(
                "{:?} {:?}\n  {found}",
                record.lookup, record.position
            ))
        })
    }
}

/// Decoders of compressed blocks round differently, and lavapipe's sRGB curve is a polynomial.
fn tolerance_of(format: Format) -> f32 {
    match (format.texel_format().encoding.packing, format.numeric()) {
        (Packing::Bc6, _) => 1e-3,
        (_, Numeric::Srgb) if format.is_compressed() => 0.03,
        _ if format.is_compressed() => 0.016,
        (_, Numeric::Srgb) => 0.004,
        _ => 1e-5,
    }
}

fn difference(format: Format, ours: Texel, theirs: Texel, tolerance: f32) -> Option<String> {
    if format.is_integer() {
        return (ours != theirs).then(|| format!("ours {ours:x?}, lavapipe's {theirs:x?}"));
    }
    let [ours, theirs] = [ours, theirs].map(floats);
    let is_near = |i: usize| (ours[i] - theirs[i]).abs() <= tolerance * theirs[i].abs().max(1.0);
    (!(0..4).all(is_near)).then(|| format!("ours {ours:?}, lavapipe's {theirs:?}"))
}

fn difference_of_images(
    memory: &Bytes,
    image: &Image,
    answers: &mut Answers,
    tolerance: f32,
) -> Option<String> {
    let format = image.format;
    let ours = transfer::download(memory, Place::level(image, 0)).unwrap();
    let theirs = answers.bytes(ours.len());
    let texels = |bytes: &[u8]| {
        let number = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |above, &it| above << 8 | u128::from(it))
        };
        let each = bytes.chunks(format.bytes() as usize);
        Vec::from_iter(each.map(|bytes| format.unpack(number(bytes))))
    };
    let mut pairs = texels(&ours).into_iter().zip(texels(&theirs));
    pairs.find_map(|(ours, theirs)| difference(format, ours, theirs, tolerance))
}

fn request_image(
    requests: &mut Requests,
    image: &Image,
    view: &View,
    usage: Usage,
    levels: &[Vec<u8>],
) {
    requests.image(image, view, usage);
    requests.words(&[aspect_bit(view.aspect)]);
    levels.iter().for_each(|bytes| requests.counted(bytes));
}

fn probe() -> Probe {
    Probe::build(
        "lavapipe.c",
        &mesa().join(LIBRARIES).join("libvulkan_lvp.so"),
    )
}

fn ask(probe: &Probe, requests: &Requests) -> Answers {
    let mut command = Command::new(probe.program());
    command.env(
        "GALLIVM_PERF",
        "no_rho_approx,no_aos_sampling,no_quad_lod,nopt",
    );
    probe.ask(&mut command, requests)
}

fn spirv_of(glsl: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut glslang = Command::new("glslangValidator");
    glslang
        .args(["-V", "--stdin", "-S", "comp", "-o"])
        .arg(file.path());
    Run::with_input(&mut glslang, glsl.as_bytes()).expect_success();
    std::fs::read(file.path()).unwrap()
}

#[test]
#[ignore = "needs lavapipe and glslang"]
fn every_format_is_read_filtered_and_written_as_by_lavapipe() {
    let mut rng = Rng::with_seed(4);
    let probe = probe();
    let formats = formats(&probe);
    assert!(formats.len() > 80, "{formats:?}");
    let rounds = if is_full() { 10 } else { 1 };
    let cases = formats.iter().cycle().take(rounds * formats.len());
    let cases = Vec::from_iter(cases.map(|&format| Case::random(&mut rng, format)));
    let mut modules = std::collections::HashMap::new();
    let mut differences = Vec::new();
    // Batches are small, since lavapipe prepares for every pair of a view and a sampler.
    for batch in cases.chunks(8) {
        let mut requests = Requests::default();
        for (shader, case) in batch.iter().enumerate() {
            requests.words(&[SHADER]);
            requests.counted(
                modules
                    .entry(case.glsl())
                    .or_insert_with_key(|glsl| spirv_of(glsl)),
            );
            case.request(&mut requests, shader);
        }
        let mut answers = ask(&probe, &requests);
        for case @ Case {
            op,
            image,
            view,
            state,
            ..
        } in batch
        {
            if let Some(found) = case.difference(&mut answers) {
                differences.push(format!(
                    "{op:?} of {image:?}\n  {view:?}\n  {state:?}\n  {found}"
                ));
            }
        }
    }
    expect_none(&differences, cases.len());
}

#[test]
#[ignore = "needs lavapipe"]
fn blits_give_what_lavapipes_do() {
    let mut rng = Rng::with_seed(5);
    let sources = [
        Format::R8G8B8A8_UNORM,
        Format::R16G16_SFLOAT,
        Format::B8G8R8A8_SRGB,
        Format::BC7_UNORM_BLOCK,
    ];
    let destinations = [
        Format::R32G32B32A32_SFLOAT,
        Format::B8G8R8A8_UNORM,
        Format::R16_UNORM,
    ];
    let mut requests = Requests::default();
    let mut memory = Bytes::default();
    let mut cases = Vec::new();
    for _ in 0..if is_full() { 200 } else { 16 } {
        let generation = one_of(&mut rng, &GENERATIONS);
        let kind = one_of(&mut rng, &[ViewKind::D2, ViewKind::D2, ViewKind::D3]);
        requests.words(&[BLIT]);
        let [from, to] = [&sources[..], &destinations].map(|formats| {
            let format = one_of(&mut rng, formats);
            let (image, _) = random::viewed_image(&mut rng, generation, format, kind, 19);
            let image = Image {
                levels: 1,
                layers: 1,
                ..image
            };
            let levels = random_levels(&mut rng, &image, Aspect::Colour);
            request_image(
                &mut requests,
                &image,
                &image.view(kind),
                Usage::Sampled,
                &levels,
            );
            memory.place(image, &levels)
        });
        // With odd sizes on both sides no texel's centre falls on the edge of another.
        let [from_box, to_box] = [&from, &to].map(|image| {
            let ends = image.extent.map(|size| {
                let part = random::part_of(&mut rng, size);
                let end = part.end - (1 - part.len() as u32 % 2);
                if size > 1 && rng.bool() {
                    [end, part.start]
                } else {
                    [part.start, end]
                }
            });
            let [origin, end] = [0, 1].map(|corner| ends.map(|it| it[corner]));
            requests.words(&[aspect_bit(Aspect::Colour), 0, 0, 1]);
            requests.words(&[origin, end].concat());
            BlitBox {
                place: Place {
                    origin,
                    ..Place::level(image, 0)
                },
                end,
            }
        });
        let filter = random::filter(&mut rng);
        let bytes = to.extent.iter().product::<u32>() * to.format.bytes();
        requests.words(&[filter as u32, bytes]);
        transfer::blit(&memory, from_box, to_box, filter).unwrap();
        cases.push((to, format!("{filter:?} {from_box:?} to {to_box:?}")));
    }
    let mut answers = ask(&probe(), &requests);
    let differences = cases.iter().filter_map(|(to, what)| {
        // A weight is off by up to 1/512 on each of three axes, and then the result is rounded.
        let found = difference_of_images(&memory, to, &mut answers, 0.012)?;
        Some(format!("{what}\n  {found}"))
    });
    expect_none(&Vec::from_iter(differences), cases.len());
}
