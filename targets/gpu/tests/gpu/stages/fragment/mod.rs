//! Fragment waves: their inputs and their interpolation.

mod exports;

use std::sync::{Arc, Mutex};

use half::f16;
use pretty_assertions::assert_eq;
use shc_abi::{ExportFormat, FragmentInput, FragmentInterface};
use shc_abi::{Interpolation, Varying};
use shc_gpu::draw::{Facet, Fragment, Geometry, Plane, Quad, Rasterised, sample_positions};
use shc_gpu::{Fault, Trace};
use shc_isa::{Config, Generation};

use super::{Source, Trial, assert_faults};
use crate::{GFX900, GFX1010, GFX1030, GFX1100, GFX1200};

const POISON: u32 = 0xdead_beef;
const CENTRE: &str = "prim_mask=s0 persp_center=v[0:1]";
const FACETS: u32 = 7;

/// A pixel that has survived.
struct Survivor {
    x: f32,
    y: f32,
    facet: u32,
    coverage: u8,
    fragment: Fragment,
}

impl Survivor {
    fn floats(&self) -> [f32; 4] {
        self.fragment.colours[0].map(f32::from_bits)
    }

    /// Of every facet, at the pixel's centre.
    fn barycentrics(&self) -> [f32; 2] {
        [(self.x + 0.5) / 64.0, (self.y + 0.5) / 8.0]
    }
}

/// Each facet has its own triangle, with w = 2 everywhere.
fn facet(number: u32) -> Facet {
    let plane = |origin, along_x, along_y| Plane {
        origin,
        along_x,
        along_y,
    };
    Facet {
        primitive: number,
        is_front_facing: number.is_multiple_of(2),
        layer: number,
        perspective: [plane(0.0, 1.0 / 128.0, 0.0), plane(0.0, 0.0, 1.0 / 16.0)],
        reciprocal_w: plane(0.5, 0.0, 0.0),
        linear: [plane(0.0, 1.0, 0.0), plane(0.0, 0.0, 1.0)],
        depth: plane(0.25, 0.0, 0.0),
    }
}

/// The second parameter's channels: a float, two halves, and the vertex's number.
fn geometry() -> Geometry {
    let parameters = |vertex: u32| {
        let square = (vertex * vertex) as f32;
        let halves = u32::from(f16::from_f32(8.0 * vertex as f32).to_bits()) << 16;
        [[POISON; 4], [0, square.to_bits(), halves, vertex]]
    };
    Geometry {
        primitives: (0..FACETS).map(|it| [it, it + 1, it + 2]).collect(),
        parameters: (0..FACETS + 2).flat_map(parameters).collect(),
        parameters_per_vertex: 2,
        corners: 3,
        ..Geometry::default()
    }
}

/// Three of each facet, with every pattern of helpers.
fn quads() -> Vec<Quad> {
    let quad = |number: u16| Quad {
        corner: [2 * number, 4],
        facet: u32::from(number / 3),
        coverage: [0, 1, 2, 3].map(|pixel| (number % 15 + 1) as u8 >> pixel & 1),
        sample: None,
    };
    (0..3 * FACETS as u16).map(quad).collect()
}

impl Trial {
    /// A shader with one colour of 32-bit channels. `done` stands for the flags of a last export.
    fn of_fragments(config: Config, args: &str, text: &str) -> Self {
        let is_early = config.target.generation() < Generation::Gfx11;
        let source = Source {
            args: args.into(),
            text: text.replace("done", if is_early { "done vm" } else { "done" }),
        };
        let mut interface = FragmentInterface::default();
        interface.colors[0] = ExportFormat::Rgba32;
        Self::new(config).with(|it| it.fragment = Some((source, interface)))
    }

    fn interface(self, change: impl FnOnce(&mut FragmentInterface)) -> Self {
        self.with(|it| change(&mut it.fragment.as_mut().unwrap().1))
    }

    /// Attribute 1 is the second parameter.
    fn interpolating(config: Config, interpolation: Interpolation, text: &str) -> Self {
        let varyings = [0, 1].map(Varying::Location);
        let input = |varying| FragmentInput {
            varying,
            interpolation,
        };
        Self::of_fragments(config, CENTRE, &format!("s_mov_b32 m0, s0 | {text}"))
            .interface(|it| it.inputs = varyings.map(input).into())
            .with(|it| it.vertex.1.parameters = varyings.into())
    }

    fn shade(&self, quads: &[Quad], samples: u32) -> Result<Vec<Survivor>, Fault> {
        self.shade_on(1, quads, samples)
    }

    fn shade_on(
        &self,
        threads: usize,
        quads: &[Quad],
        samples: u32,
    ) -> Result<Vec<Survivor>, Fault> {
        let rasterised = Rasterised {
            geometry: &geometry(),
            facets: &(0..FACETS).map(facet).collect::<Vec<_>>(),
            quads,
            sample_positions: sample_positions(samples).unwrap(),
        };
        let mut survivors = Vec::new();
        self.run(|stages| {
            stages.shade_quads_on(threads, &rasterised, &mut |quad, shaded| {
                let pixels = (0..4).filter(|pixel| shaded.survivors >> pixel & 1 != 0);
                survivors.extend(pixels.map(|pixel| Survivor {
                    x: f32::from(quad.corner[0] + pixel % 2),
                    y: f32::from(quad.corner[1] + pixel / 2),
                    facet: quad.facet,
                    coverage: quad.coverage[usize::from(pixel)],
                    fragment: shaded.fragments[usize::from(pixel)],
                }));
            })
        })?;
        Ok(survivors)
    }

    /// Every covered pixel, which must survive, both in full waves and in waves of any size.
    #[track_caller]
    fn pixels(mut self) -> Vec<Survivor> {
        let mut all = self.shade(&quads(), 1).unwrap();
        self.options.interleave = Some(5);
        all.extend(self.shade(&quads(), 1).unwrap());
        let covered = quads()
            .into_iter()
            .map(|quad| quad.live_pixels().count_ones());
        assert_eq!(all.len() as u32, 2 * covered.sum::<u32>());
        all
    }
}

#[test]
fn both_kinds_of_interpolation_weigh_the_vertices_of_the_quads_own_primitive() {
    let early = "v_interp_p1_f32 v2, v0, attr1.y | v_interp_p2_f32 v2, v1, attr1.y";
    let late = "lds_param_load v3, attr1.y | v_interp_p10_f32 v2, v3, v0, v3 wait_exp:0 | \
                v_interp_p2_f32 v2, v3, v1, v2 wait_exp:7";
    for (config, text) in [
        (GFX900, early),
        (GFX1030, early),
        (GFX1100, late),
        (GFX1200, late),
    ] {
        let text = format!("{text} | exp mrt0 v2, off, off, off done");
        for pixel in Trial::interpolating(config, Interpolation::Smooth, &text).pixels() {
            let [i, j] = pixel.barycentrics();
            let [a, b, c] = [0, 1, 2].map(|corner| (pixel.facet + corner).pow(2) as f32);
            assert_eq!(pixel.floats()[0], (1.0 - i - j) * a + i * b + j * c);
            assert_eq!(pixel.fragment.colours[0][1], POISON);
        }
    }
}

#[test]
fn the_high_halves_of_an_attribute_are_interpolated_by_themselves() {
    let early = "v_interp_p1ll_f16 v2, v0, attr1.z high | v_interp_p2_f16 v2, v1, attr1.z, v2 high";
    let late = "lds_param_load v3, attr1.z | v_interp_p10_f16_f32 v2, v3.h, v0, v3.h wait_exp:0 | \
                v_interp_p2_f16_f32 v2.l, v3.h, v1, v2 wait_exp:7";
    for (config, text) in [(GFX900, early), (GFX1010, early), (GFX1100, late)] {
        let text = format!("{text} | exp mrt0 v2, off, off, off done");
        for pixel in Trial::interpolating(config, Interpolation::Smooth16, &text).pixels() {
            let [i, j] = pixel.barycentrics();
            let value = f16::from_f32(8.0 * (pixel.facet as f32 + i + 2.0 * j));
            assert_eq!(pixel.fragment.colours[0][0] as u16, value.to_bits());
        }
    }
}

#[test]
fn a_flat_attribute_has_the_first_vertex_and_a_raw_one_all_three() {
    let text = "v_interp_mov_f32 v0, p0, attr1.w | v_interp_mov_f32 v1, p10, attr1.w | \
                v_interp_mov_f32 v2, p20, attr1.w | exp mrt0 v0, v1, v2, off done";
    for pixel in Trial::interpolating(GFX1030, Interpolation::Flat, text).pixels() {
        assert_eq!(pixel.fragment.colours[0][..3], [pixel.facet, 0, 0]);
    }
    for pixel in Trial::interpolating(GFX1030, Interpolation::PerVertex, text).pixels() {
        let vertices = [0, 1, 2].map(|corner| pixel.facet + corner);
        assert_eq!(pixel.fragment.colours[0][..3], vertices);
    }
}

#[test]
fn a_direct_load_gives_every_lane_one_value() {
    // The high half of the first coefficient, which is poison, as a signed number.
    let text = "s_and_b32 s0, s0, 0xffff | s_add_u32 m0, s0, 0x50002 | lds_direct_load v2 | \
                s_waitcnt expcnt(0) | exp mrt0 v2, off, off, off done";
    for pixel in Trial::interpolating(GFX1100, Interpolation::Flat, text).pixels() {
        assert_eq!(pixel.fragment.colours[0][0], 0xffff_dead);
    }
}

#[test]
fn the_enabled_inputs_fill_the_vgprs_in_order() {
    let args = "prim_mask=s0 pull_model=v[0:2] frag_x=v3 frag_z=v4 frag_w=v5 front_face=v6 \
                ancillary=v7 sample_coverage=v8 pixel_position=v9";
    let text = "v_bfe_u32 v7, v7, 16, 13 | exp mrt0 v2, v3, v4, v5 | exp mrt1 v6, v7, v8, v9 done";
    let trial = |config| {
        Trial::of_fragments(config, args, text).interface(|it| it.colors[5] = ExportFormat::Rgba32)
    };
    for pixel in [GFX900, GFX1200]
        .into_iter()
        .flat_map(|it| trial(it).pixels())
    {
        assert_eq!(pixel.floats(), [0.5, pixel.x + 0.5, 0.25, 2.0]);
        let [facing, rest @ ..] = pixel.fragment.colours[5];
        assert_eq!(f32::from_bits(facing) > 0.0, pixel.facet.is_multiple_of(2));
        assert_eq!(
            rest,
            [pixel.facet, 1, pixel.x as u32 | (pixel.y as u32) << 16]
        );
    }
    // An input that is only placed keeps its VGPR.
    let pixel = &trial(GFX900).flipped("SPI_PS_INPUT_ENA", 1 << 8).pixels()[0];
    assert_eq!(pixel.fragment.colours[0][1..3], [POISON, 0.25f32.to_bits()]);
}

#[test]
fn a_wholly_covered_wave_gets_no_centroid() {
    let args = "prim_mask=s0 linear_center=v[0:1] linear_centroid=v[2:3]";
    let text = "v_lshrrev_b32 v1, 31, s0 | exp mrt0 v0, v1, v2, v3 done";
    let trial = Trial::of_fragments(GFX1030, args, text);
    let quad = |coverage| Quad {
        coverage,
        ..Quad::default()
    };
    for pixel in trial.shade(&[quad([0xf; 4])], 4).unwrap() {
        assert_eq!(pixel.fragment.colours[0][1..], [1, POISON, POISON]);
    }
    for pixel in trial.shade(&[quad([0xf, 0b0100, 0, 0])], 4).unwrap() {
        let [x, y] = if pixel.coverage == 0xf {
            [0.5; 2]
        } else {
            [0.125, 0.625]
        };
        assert_eq!(
            pixel.floats(),
            [pixel.x + 0.5, 0.0, pixel.x + x, pixel.y + y]
        );
    }
}

#[test]
fn a_helper_may_store_to_scratch_alone() {
    let trial = |store: &str| {
        let text = format!("s_wqm_b32 exec_lo, exec_lo | {store} | exp mrt0 v0, v0, v0, v0 done");
        let args = "push0=s0 push4=s1 prim_mask=s2 persp_center=v[0:1]";
        Trial::of_fragments(GFX1100, args, &text).with(|it| {
            it.scratch_bytes = 4;
            it.bindings.resources.push_constants =
                it.memory.allocate(4).unwrap().to_le_bytes().into();
        })
    };
    for store in ["global_store_b32", "global_atomic_add_u32"] {
        let outcome =
            trial(&format!("v_mov_b32 v2, 0 | {store} v2, v0, s[0:1]")).shade(&quads(), 1);
        assert_faults(outcome, "lane 1 is a helper");
    }
    let spill =
        "scratch_store_b32 off, v1, off | scratch_load_b32 v0, off, off | s_waitcnt vmcnt(0)";
    for pixel in trial(spill).pixels() {
        assert_eq!(pixel.floats()[0], pixel.barycentrics()[1]);
    }
}

#[test]
fn registers_that_contradict_each_other_are_refused() {
    for (register, bits, part) in [
        ("SPI_PS_INPUT_ENA", 2, "needs some barycentrics"),
        ("SPI_PS_INPUT_ADDR", 2, "`SPI_PS_INPUT_ADDR` lacks"),
        ("SPI_SHADER_COL_FORMAT", 0x100, "has a gap"),
        ("CB_SHADER_MASK", 0xf0, "more attachments"),
        ("DB_SHADER_CONTROL", 1, "`SPI_SHADER_Z_FORMAT` lacks"),
        (
            "SPI_PS_IN_CONTROL",
            1,
            "nothing has written `SPI_PS_INPUT_CNTL_0`",
        ),
    ] {
        let trial = Trial::of_fragments(GFX1030, CENTRE, "s_nop 0").flipped(register, bits);
        assert_faults(trial.shade(&quads(), 1), part);
    }
}

#[test]
fn a_trace_follows_the_wave_of_one_pixel() {
    let printed = Arc::new(Mutex::new(String::new()));
    let sink = printed.clone();
    let trace = Trace {
        group: [28, 5, 1],
        wave: 0,
        print: Arc::new(move |text| sink.lock().unwrap().push_str(text)),
    };
    let text = "v_mov_b32 v0, 7 | exp mrt0 v0, off, off, off done";
    let trial =
        Trial::of_fragments(GFX1100, CENTRE, text).with(|it| it.options.trace = Some(trace));
    trial.shade(&quads(), 1).unwrap();
    let printed = printed.lock().unwrap();
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), 4, "{printed}");
    assert!(
        lines[0].contains("the fragment wave of pixel (28, 5)"),
        "{printed}"
    );
    assert!(
        lines[2].starts_with("000004  1fedcba9  exp") && lines[2].contains("v0 = 0x7"),
        "{printed}"
    );
}
