//! LLVM as the witness of image addresses. It compiles a call of each image intrinsic, whose
//! arguments have names; its code must then give what the texture unit gives for those values.

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use shc_isa::Op;
use shc_isa::hazards::{CheckOptions, check};
use shc_testing::Run;
use shc_texture::{AddressMode, Compare, Filter, Gradients, ImageKind, Lod, Lookup, Position};
use shc_texture::{Sampler, Texel, Texture, ViewKind};

use crate::images::{Scene, WITH_IMAGES, results};
use crate::*;

/// LLVM's name of each shape, its axes, and the places of its coordinates in a [`Lookup`].
const SHAPES: [(&str, ViewKind, usize, &[usize]); 6] = [
    ("2d", ViewKind::D2, 2, &[0, 1]),
    ("cube", ViewKind::Cube, 2, &[0, 1, 2]),
    ("2darray", ViewKind::D2Array, 2, &[0, 1, 2]),
    ("3d", ViewKind::D3, 3, &[0, 1, 2]),
    ("1d", ViewKind::D1, 1, &[0]),
    ("1darray", ViewKind::D1Array, 1, &[0, 2]),
];

/// Where each lane has 16 dwords of inputs, and what they are.
const INPUTS: usize = 1024;
const COORDINATES: usize = 0;
const DDX: usize = 3;
const DDY: usize = 6;
const OFFSET: usize = 9;
const BIAS: usize = 10;
const REFERENCE: usize = 11;
const LOD: usize = 12;

#[derive(Clone, Copy, Debug)]
struct Call {
    op: Op,
    shape: usize,
    a16: bool,
}

impl Call {
    fn has(self, suffix: &str) -> bool {
        self.op.name().split('_').any(|part| part == suffix)
    }

    fn has_gradients(self) -> bool {
        self.has("d") || self.has("cd")
    }

    /// The input of each argument, and whether it has 16 bits.
    fn arguments(self, config: Config) -> Vec<(usize, bool)> {
        let (_, _, axes, coordinates) = SHAPES[self.shape];
        let g16 = self.has("g16") || (self.a16 && config == GFX900);
        let gradients = (DDX..DDX + axes).chain(DDY..DDY + axes);
        let has_lod = self.has("l") || self.has("cl") || self.has("mip");
        let mut arguments = Vec::new();
        arguments.extend(self.has("o").then_some((OFFSET, false)));
        arguments.extend(self.has("b").then_some((BIAS, self.a16)));
        arguments.extend(self.has("c").then_some((REFERENCE, false)));
        arguments.extend(
            gradients
                .filter(|_| self.has_gradients())
                .map(|it| (it, g16)),
        );
        arguments.extend(coordinates.iter().map(|it| (COORDINATES + it, self.a16)));
        arguments.extend(has_lod.then_some((LOD, self.a16)));
        arguments
    }

    fn function(self, config: Config, number: usize) -> String {
        let mut text = format!(
            "define amdgpu_cs void @call{number}(ptr addrspace(4) inreg %data, i32 %lane) {{
             %image = load <8 x i32>, ptr addrspace(4) %data
             %at = getelementptr i32, ptr addrspace(4) %data, i32 8
             %sampler = load <4 x i32>, ptr addrspace(4) %at\n"
        );
        let mut arguments = String::new();
        for (input, is_half) in self.arguments(config) {
            let [wide, narrowing, narrow] = if self.has("load") || input == OFFSET {
                ["i32", "trunc", "i16"]
            } else {
                ["float", "fptrunc", "half"]
            };
            let (cast, ty) = if is_half {
                (narrowing, narrow)
            } else {
                ("bitcast", wide)
            };
            writeln!(
                text,
                "%p{input} = getelementptr [16 x i32], ptr addrspace(4) %data, i32 %lane, i32 {}
                 %w{input} = load {wide}, ptr addrspace(4) %p{input}
                 %a{input} = {cast} {wide} %w{input} to {ty}",
                INPUTS + input
            )
            .unwrap();
            write!(arguments, "{ty} %a{input}, ").unwrap();
        }
        let name = self.op.name().replace("_g16", "").replace('_', ".");
        let dmask = if self.has("gather4") { 1 } else { 15 };
        let sampler = if self.has("load") {
            ""
        } else {
            "<4 x i32> %sampler, i1 false, "
        };
        let shape = SHAPES[self.shape].0;
        text + &format!(
            "%texel = call <4 x float> @llvm.amdgcn.{name}.{shape}(i32 {dmask}, {arguments}\
             <8 x i32> %image, {sampler}i32 0, i32 0)
             %global = addrspacecast ptr addrspace(4) %data to ptr addrspace(1)
             %to = getelementptr [8 x i32], ptr addrspace(1) %global, i32 %lane, i32 64
             store <4 x float> %texel, ptr addrspace(1) %to
             ret void\n}}\n"
        )
    }

    fn scene(self, config: Config) -> Scene {
        let mut scene = Scene::new(config);
        scene.view = SHAPES[self.shape].1;
        (scene.image.kind, scene.image.extent, scene.image.layers) = match scene.view {
            ViewKind::D1 => (ImageKind::D1, [8, 1, 1], 1),
            ViewKind::D1Array => (ImageKind::D1, [8, 1, 1], 6),
            ViewKind::D2 => (ImageKind::D2, [8, 4, 1], 1),
            ViewKind::D3 => (ImageKind::D3, [8, 4, 4], 1),
            _ => (ImageKind::D2, [4, 4, 1], 6),
        };
        scene.sampler.mag_filter = Filter::Linear;
        scene.sampler.min_filter = Filter::Linear;
        scene.sampler.mip_filter = Filter::Linear;
        scene.sampler.address_modes[1] = AddressMode::MirroredRepeat;
        scene.sampler.compare = Compare::Less;
        scene
    }

    /// A lane's inputs, each of which fits a half. A quad has one face and one set of derivatives.
    fn inputs(self, lane: usize) -> [u32; 16] {
        let mut own = Rng::with_seed(lane as u64);
        let mut of_quad = Rng::with_seed(100 + lane as u64 / 4);
        let view = SHAPES[self.shape].1;
        let start = f32::from(view == ViewKind::Cube);
        std::array::from_fn(|input| {
            let fraction = f32::from(own.u8(..64)) / 64.0;
            let value = match input {
                _ if self.has("load") => return own.u32(..2),
                OFFSET => return own.u32(..) & 0x3f_3f3f,
                2 if view != ViewKind::D3 => of_quad.u8(..6).into(),
                COORDINATES..DDX => start + fraction / 2.0,
                DDX..OFFSET => f32::from(of_quad.i8(-16..16)) / 64.0,
                REFERENCE => 1200.0 * fraction,
                BIAS => fraction - 0.5,
                _ => 2.0 * fraction,
            };
            value.to_bits()
        })
    }

    fn lookup(self, config: Config, lane: usize) -> Lookup {
        let inputs = self.inputs(lane);
        let mut given = [0.0; 16];
        for (input, _) in self.arguments(config) {
            given[input] = f32::from_bits(inputs[input]);
        }
        let vector = |first: usize| *given[first..].first_chunk().unwrap();
        let offset = |axis: usize| {
            let field = given[OFFSET].to_bits() as i32 >> (8 * axis) & 63;
            (field - (field & 32) * 2) * i32::from(axis < SHAPES[self.shape].2)
        };
        let gradients = Gradients {
            dx: vector(DDX),
            dy: vector(DDY),
        };
        Lookup {
            coords: vector(COORDINATES),
            lod: match () {
                _ if self.has("l") => Lod::Explicit(given[LOD]),
                _ if self.has_gradients() => Lod::Gradients(gradients),
                _ => Lod::Zero,
            },
            bias: given[BIAS],
            min_lod: if self.has("cl") { given[LOD] } else { 0.0 },
            offset: [0, 1, 2].map(offset),
            reference: self.has("c").then_some(given[REFERENCE]),
        }
    }

    fn expected(self, config: Config, data: &[u32]) -> Vec<Texel> {
        let mut memory = Memory::new();
        let bytes: Vec<u8> = data.iter().flat_map(|word| word.to_le_bytes()).collect();
        memory.upload(&bytes).unwrap();
        let generation = config.target.generation();
        let texture = Texture::decode(generation, data.first_chunk().unwrap()).unwrap();
        let sampler = Sampler::decode(generation, data[8..].first_chunk().unwrap()).unwrap();
        let is_explicit = self.has("l") || self.has("lz") || self.has_gradients();
        let of_lane = |lane: usize| {
            let mut lookup = self.lookup(config, lane);
            if self.has("load") {
                let [x, y, z] = lookup.coords.map(f32::to_bits);
                let level = self.inputs(lane)[LOD] * u32::from(self.has("mip"));
                return texture.fetch(
                    &memory,
                    Position {
                        x,
                        y,
                        z,
                        level,
                        sample: 0,
                    },
                );
            }
            if !is_explicit {
                let quad = [0, 1, 2].map(|index| self.lookup(config, lane / 4 * 4 + index).coords);
                lookup.lod = Lod::Gradients(texture.gradients_in_quad(quad));
            }
            if self.has("gather4") {
                texture.gather(&memory, &sampler, &lookup, 0)
            } else {
                texture.sample(&memory, &sampler, &lookup)
            }
        };
        let lanes = 0..config.wave_size as usize;
        lanes.map(|lane| of_lane(lane).unwrap().texel).collect()
    }
}

/// Every load, sample and gather in both widths: in every shape with `SHC_FULL`, and else in one.
fn calls(config: Config) -> Vec<Call> {
    let is_full = std::env::var_os("SHC_FULL").is_some();
    let mut random = Rng::with_seed(config.target as u64);
    let mut calls = Vec::new();
    for &op in Op::ALL.iter().filter(|op| op.exists_on(config.target)) {
        let shapes = match op.name().split('_').take(2).collect::<Vec<_>>()[..] {
            _ if op.name().contains("pck") => continue,
            ["image", "gather4"] => 3,
            // Descriptors make gfx900's 1D images 2D ones, of which LLVM does not know.
            ["image", "load" | "sample"] if config == GFX900 => 4,
            ["image", "load" | "sample"] => SHAPES.len(),
            _ => continue,
        };
        for a16 in [false, true] {
            let chosen = random.usize(..shapes);
            let shapes = (0..shapes).filter(|&shape| is_full || shape == chosen);
            calls.extend(shapes.map(|shape| Call { op, shape, a16 }));
        }
    }
    calls
}

#[test]
#[ignore = "needs llc-22"]
fn llvms_code_for_image_intrinsics_gives_the_texture_units_values() {
    for config in WITH_IMAGES {
        let calls = calls(config);
        let functions = calls.iter().enumerate();
        let module: String = functions
            .map(|(number, call)| call.function(config, number))
            .collect();
        let mut llc = Command::new("llc-22");
        llc.arg("-mtriple=amdgcn-amd-amdpal")
            .arg(format!("-mcpu={}", config.target))
            .arg(format!("-mattr=+wavefrontsize{}", config.wave_size));
        let listing = Run::with_input(&mut llc, module.as_bytes())
            .expect_success()
            .text();
        let bodies: Vec<&str> = listing.split("; %bb.0:").skip(1).collect();
        assert_eq!(bodies.len(), calls.len());
        for (call, body) in calls.iter().zip(bodies) {
            let code = body.split_once("s_endpgm").unwrap().0;
            let words = shc_isa::assemble(code, config).unwrap().words;
            assert_eq!(
                check(&words, config, &CheckOptions::default()),
                Ok(vec![]),
                "{code}"
            );
            let mut trial = Trial::new(config, &code.replace(" | ", "|"));
            trial.kernel.vgprs = 32;
            trial.data = call.scene(config).data();
            for lane in 0..64 {
                trial.data[INPUTS + 16 * lane..][..16].copy_from_slice(&call.inputs(lane));
            }
            let (data, report) = trial
                .run()
                .unwrap_or_else(|fault| panic!("{fault}\n{code}"));
            assert!(report.ops.contains(&call.op), "{call:?}\n{code}");
            for (lane, texel) in call.expected(config, &trial.data).into_iter().enumerate() {
                assert_eq!(
                    results(&data, lane)[..4],
                    texel,
                    "{config}, lane {lane}: {call:?}\n{code}"
                );
            }
        }
        println!("{config}: {} calls", calls.len());
    }
}
