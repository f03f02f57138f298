//! What a fragment wave exports, and the rules for that.

use pretty_assertions::assert_eq;
use shc_abi::{ExportFormat, FragmentEffects, Interpolation};
use shc_gpu::draw::{AttachmentBlend, BlendEquation, BlendEquations, BlendFactor, BlendOp};
use shc_gpu::draw::{Draw, DrawState, Framebuffer, Topology, Vertices};

use super::{CENTRE, POISON, quads};
use crate::stages::{Source, Trial, assert_faults};
use crate::{GFX900, GFX1030, GFX1100, GFX1200};

#[test]
fn each_format_of_a_colour_is_unpacked() {
    let floats = |values: [f32; 4]| values.map(f32::to_bits);
    let halves = [0x3c00, 0x8000, 0xffff, 0x7fff];
    for (format, sources, expected) in [
        (
            ExportFormat::Float16,
            [0xc000_3c00_u32, 0x3800],
            floats([1.0, -2.0, 0.5, 0.0]),
        ),
        (
            ExportFormat::Unorm16,
            [0xffff, 0x3333],
            floats([1.0, 0.0, 0.2, 0.0]),
        ),
        (
            ExportFormat::Snorm16,
            [0x8000_7fff, 0x8001],
            floats([1.0, -1.0, -1.0, 0.0]),
        ),
        (ExportFormat::Uint16, [0x8000_3c00, 0x7fff_ffff], halves),
        (
            ExportFormat::Sint16,
            [0x8000_3c00, 0x7fff_ffff],
            [0x3c00, 0xffff_8000, !0, 0x7fff],
        ),
        (ExportFormat::Ra32, [1, 2], [1, POISON, POISON, 2]),
    ] {
        let [first, second] = sources;
        for config in [GFX900, GFX1100] {
            let operands = match (config == GFX900, format) {
                (true, ExportFormat::Ra32) => "v0, off, off, v1 done",
                (true, _) => "v0, v0, v1, v1 done compr",
                (false, _) => "v0, v1, off, off done",
            };
            let text = format!(
                "v_mov_b32 v0, {first:#x} | v_mov_b32 v1, {second:#x} | exp mrt0 {operands}"
            );
            let trial =
                Trial::of_fragments(config, CENTRE, &text).interface(|it| it.colors[0] = format);
            assert_eq!(
                trial.pixels()[0].fragment.colours[0],
                expected,
                "{format:?}"
            );
        }
    }
}

#[test]
fn dual_source_exports_carry_one_pixel_of_each_pair() {
    // A pixel's x, and that plus 100, as they are after the swap.
    let text = "s_mov_b32 s1, exec_lo | s_wqm_b32 exec_lo, exec_lo | v_and_b32 v2, 0xffff, v2 | \
                v_and_b32 v3, 1, v2 | v_sub_nc_u32 v2, v2, v3 | v_mad_u32_u24 v2, v3, 100, v2 | \
                v_add_nc_u32 v3, 1, v2 | s_mov_b32 exec_lo, s1 | \
                exp dual_src_blend0 v2, off, off, off | exp dual_src_blend1 v3, off, off, off done";
    let trial = Trial::of_fragments(GFX1100, &format!("{CENTRE} pixel_position=v2"), text);
    for pixel in trial
        .interface(|it| it.colors[1] = ExportFormat::Rgba32)
        .pixels()
    {
        let sources = [0, 1].map(|source| pixel.fragment.colours[source][0]);
        assert_eq!(sources, [pixel.x as u32, pixel.x as u32 + 100]);
    }
}

#[test]
fn blending_with_a_second_source_needs_the_dual_targets() {
    let text = "exp mrt0 v0, v0, v0, v0 | exp mrt1 v0, v0, v0, v0 done";
    let trial = Trial::of_fragments(GFX1200, CENTRE, text);
    let mut trial = trial.interface(|it| it.colors[1] = ExportFormat::Rgba32);
    trial.vertex.0 = Source {
        args: "gs_vertices0=v0".into(),
        text: "s_mov_b32 exec_lo, 1 | v_mov_b32 v1, 0 | v_mov_b32 v2, 1.0 | \
               exp prim v0, off, off, off done | exp pos0 v1, v1, v1, v2 done"
            .into(),
    };
    let mut state = DrawState::new([1, 1]);
    state.topology = Topology::PointList;
    let draw = |state: &DrawState| {
        let draw = Draw {
            state,
            framebuffer: &Framebuffer::new([1, 1]),
            vertices: Vertices::new(1),
        };
        shc_gpu::draw(
            &trial.memory,
            &trial.pipeline(),
            &trial.bindings,
            &draw,
            &trial.options,
        )
    };
    assert_eq!(draw(&state).unwrap().samples_passed, 1);
    let equation = BlendEquation {
        source: BlendFactor::One,
        destination: BlendFactor::Source1Alpha,
        op: BlendOp::Add,
    };
    state.blend.attachments = vec![AttachmentBlend {
        equations: Some(BlendEquations {
            colour: equation,
            alpha: equation,
        }),
        write_mask: 0xf,
    }];
    assert_faults(draw(&state), "targets of their own");
}

#[test]
fn the_depth_export_has_the_stencil_and_the_mask() {
    let effects = FragmentEffects::WRITES_STENCIL | FragmentEffects::WRITES_SAMPLE_MASK;
    let trial = |format, effects, operands: &str| {
        let text = format!(
            "v_mov_b32 v0, 0.5 | v_mov_b32 v1, 9 | v_mov_b32 v2, 6 | v_mov_b32 v3, 0x90000 | \
             exp mrtz {operands} | exp mrt0 v0, v0, v0, v0 done"
        );
        let trial = Trial::of_fragments(GFX1030, CENTRE, &text);
        let fragment = trial
            .interface(|it| (it.depth, it.effects) = (format, effects))
            .pixels()[0]
            .fragment;
        (fragment.depth, fragment.stencil, fragment.sample_mask)
    };
    let with_depth = effects | FragmentEffects::WRITES_DEPTH;
    assert_eq!(
        trial(ExportFormat::Rgba32, with_depth, "v0, v1, v2, off"),
        (Some(0.5), Some(9), Some(6))
    );
    assert_eq!(
        trial(ExportFormat::Uint16, effects, "v3, v3, v2, v2 compr"),
        (None, Some(9), Some(6))
    );
}

#[test]
fn the_exec_of_the_last_export_says_which_pixels_survive() {
    let text = "s_and_b32 exec_lo, exec_lo, 0x55555555 | exp mrt0 v0, v0, v0, v0 done";
    for config in [GFX1030, GFX1100] {
        let trial = Trial::of_fragments(config, CENTRE, text);
        assert_faults(trial.shade(&quads(), 1), "lacks `KILL_ENABLE`");
        let trial = trial.interface(|it| it.effects = FragmentEffects::KILLS);
        let survivors = trial.shade(&quads(), 1).unwrap();
        assert!(!survivors.is_empty() && survivors.iter().all(|pixel| pixel.x % 2.0 == 0.0));
    }
}

#[test]
fn exports_that_break_a_rule_fault() {
    let last = "exp mrt0 v0, v0, v0, v0 done";
    for (config, text, part) in [
        (GFX900, "s_nop 0", "without an export that has `done`"),
        (
            GFX1100,
            "exp mrt0 v0, v0, v0, v0",
            "without an export that has `done`",
        ),
        (GFX900, "exp mrt0 v0, v0, v0, v0 DONE", "no export has `vm`"),
        (
            GFX900,
            "exp null off, off, off, off done",
            "is not exported",
        ),
        (
            GFX1030,
            &format!("s_andn2_b64 exec, exec, exec | {last}"),
            "no active lane",
        ),
        (GFX900, "exp mrt1 v0, v0, v0, v0 done", "no such target"),
        (GFX900, "exp mrtz v0, off, off, off done", "no such target"),
        (
            GFX900,
            "exp mrt0 v0, v0, v1, v1 done compr",
            "does not have the format",
        ),
        (
            GFX900,
            &format!("{last} | exp null off, off, off, off"),
            "follows the one",
        ),
        (
            GFX900,
            &format!("exp mrt0 v0, v0, v0, v0 | {last}"),
            "exported twice",
        ),
        (
            GFX1200,
            &format!("{last} | v_mov_b32 v0, 0"),
            "v0 is written before",
        ),
        (
            GFX1100,
            "exp dual_src_blend1 v0, v0, v0, v0 done",
            "in order",
        ),
        (
            GFX1100,
            "lds_param_load v2, attr0.x | v_mov_b32 v0, v2",
            "v2 is used before the wait",
        ),
        (
            GFX1100,
            "lds_param_load v2, attr0.x | lds_param_load v3, attr0.y | \
             v_interp_p10_f32 v2, v2, v0, v2 wait_exp:1 | v_interp_p10_f32 v3, v3, v0, v3 wait_exp:1",
            "v3 is used before the wait",
        ),
        (
            GFX1030,
            "v_interp_p1_f32 v2, v0, attr31.x",
            "out of range in LDS",
        ),
    ] {
        let trial = Trial::interpolating(config, Interpolation::Smooth, text);
        let trial = if text.contains("DONE") {
            trial.edited("DONE", "done")
        } else {
            trial
        };
        assert_faults(trial.shade(&quads()[..1], 1), part);
    }
}

#[test]
fn the_waves_of_one_tile_give_the_same_on_any_number_of_threads() {
    // Each wave is long enough for threads to start after the first.
    let text = "s_mov_b32 s1, 6000 | again: | s_sub_u32 s1, s1, 1 | s_cbranch_scc0 again | \
                s_bcnt1_i32_b32 s1, exec_lo | v_mov_b32 v3, s1 | \
                exp mrt0 v2, v3, v0, v1 done";
    let trial = Trial::of_fragments(GFX1100, &format!("{CENTRE} pixel_position=v2"), text);
    let trial = trial.with(|it| it.options.interleave = Some(3));
    let shaded_on = |threads| {
        let survivors = trial.shade_on(threads, &quads(), 1).unwrap();
        Vec::from_iter(survivors.into_iter().map(|pixel| {
            let colour = pixel.fragment.colours[0];
            assert_eq!(colour[0], (pixel.y as u32) << 16 | pixel.x as u32);
            colour
        }))
    };
    assert_eq!(shaded_on(3), shaded_on(1));
}
