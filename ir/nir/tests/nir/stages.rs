//! The text of vertex and fragment shaders, before lowering and after it.

use crate::support::*;
use pretty_assertions::assert_eq;
use shc_abi::{ShaderStage, Varying};
use shc_nir::*;

/// `%0` and `%1` are those constants, `%2` is a 32x2 and `%4` a 32x4.
fn stage(name: &str, header: &str, body: &str) -> String {
    format!(
        "shader: MESA_SHADER_{name}\n{header}\nimpl main {{\n32 %0 = load_const (0)\n\
         32 %1 = load_const (1)\n32x2 %2 = vec2 %0, %1\n32x4 %4 = vec4 %0, %1, %0, %1\n{body}\n}}\n"
    )
}

/// Also checks that the shader prints as a text which gives the same header and attributes.
fn attributes_of(text: &str) -> Vec<Attrs> {
    let graphics = |shader: &Shader| -> Vec<_> {
        let insts = shader.main.values().map(|value| shader.main[value]);
        let own = insts.filter(|inst| inst.op.is(Properties::GRAPHICS));
        own.map(|inst| inst.attrs).collect()
    };
    let shader = read(text);
    let again = read(&shader.to_string());
    assert_eq!(again.info, shader.info);
    assert_eq!(graphics(&again), graphics(&shader));
    graphics(&shader)
}

#[test]
fn a_header_prints_all_that_it_holds() {
    let header = "declared_inputs: 3.yz:int16 0.xyzw:float64\ndeclared_outputs: 7.x:uint32
        outputs_written: 0,3-5\nread_by_next: 2 layer\nclip_distance_array_size: 3
        cull_distance_array_size: 5\nearly_fragment_tests: true\npost_depth_coverage: true
        uses_sample_shading: true\ndepth_layout: 3";
    let text = stage("FRAGMENT", header, "");
    assert_eq!(attributes_of(&text), []);
    let info = read(&text).info;
    assert_eq!(info.shader_stage, ShaderStage::Fragment);
    let masks: Vec<_> = info.inputs.iter().map(|entry| entry.mask()).collect();
    assert_eq!(masks, [0b1111, 0b0110]);
    use Location::{Color, Depth, SampleMask};
    assert_eq!(
        info.outputs_written,
        [Color(0), Color(1), Depth, SampleMask]
    );
    let read_by_next: Vec<_> = info.read_by_next.unwrap().iter().collect();
    assert_eq!(read_by_next, [Varying::Location(2), Varying::Layer]);
    let modes = FragmentModes {
        early_tests: true,
        post_depth_coverage: true,
        sample_shading: true,
        depth_layout: DepthLayout::Less,
    };
    assert_eq!(info.fragment, modes);
}

#[test]
fn mesas_vectors_and_offsets_become_scalars_at_constant_locations() {
    let body = "32x2 %5 = @load_barycentric_centroid (interp_mode=INTERP_MODE_NOPERSPECTIVE)
        16x2 %6 = @load_interpolated_input (%5, %1 (0x1)) (base=4, component=2, dest_type=float16, \
            io location=VARYING_SLOT_VAR6 slots=2 high_16bits no_signed_zero)  // colour
        @store_output (%4, %0) (base=0, wrmask=yw, component=0, src_type=int32, \
            io location=FRAG_RESULT_DATA0 slots=1 dualsrc, xfb(), xfb2())";
    let varying = Location::Varying(Varying::Location(7));
    let input = |component| {
        Attrs::Io(Io {
            high_half: true,
            base: 5,
            ..Io::new(varying, component, TexelKind::Float)
        })
    };
    let output = |component| Attrs::Io(Io::new(Location::SecondColor, component, TexelKind::Int));
    let weights = Attrs::Barycentric(Weighting::Linear);
    assert_eq!(
        attributes_of(&stage("FRAGMENT", "", body)),
        [weights, input(2), input(3), output(1), output(3)]
    );
}

#[test]
fn an_export_reads_the_same_in_both_dialects() {
    let body = "@export_amd (%4) (base=1, wrmask=xy, flags=7)
        @export_amd (%2) (target=1, enabled_channels=3, flags=7)
        @export_amd (%4) (base=9, wrmask=, flags=0)";
    let colour = Attrs::Export(Export {
        target: 1,
        write_mask: 0b0011,
        flags: ExportFlags::all(),
    });
    let null = Attrs::Export(Export {
        target: Export::NULL,
        write_mask: 0,
        flags: ExportFlags::empty(),
    });
    let found = attributes_of(&stage("FRAGMENT", "", body));
    assert_eq!(found, [colour, colour, null]);
}

#[test]
fn mesas_formats_are_vulkans() {
    for (mesa, vulkan) in [
        ("r8g8b8_snorm", "R8G8B8_SNORM"),
        ("r16g16_float", "R16G16_SFLOAT"),
        ("r10g10b10a2_sscaled", "A2B10G10R10_SSCALED_PACK32"),
        ("b10g10r10a2_uint", "A2R10G10B10_UINT_PACK32"),
        ("r11g11b10_float", "B10G11R11_UFLOAT_PACK32"),
    ] {
        let load = format!(
            "32x2 %5 = @load_typed_buffer_amd (%4, %0, %0, %1) (base=6, mem_modes=shader_in, \
             access=none, format={mesa}, align_mul=4, align_offset=2)"
        );
        let [Attrs::Typed(typed)] = attributes_of(&stage("VERTEX", "", &load))[..] else {
            panic!("{load}")
        };
        assert_eq!(typed.format().to_string(), vulkan);
        assert_eq!((typed.base, typed.alignment()), (6, 2));
    }
}

#[test]
fn hoisted_coordinates_and_input_attachments_are_ordinary_image_ops() {
    let header = "decl_var uniform INTERP_MODE_NONE sampler3D volume (~0, 0, 0)
        decl_var image INTERP_MODE_NONE readonly none usubpassInput attachment (~0, 0, 1)";
    let body = "32x8 %8 = vec8 %0, %0, %0, %0, %0, %0, %0, %0
        32x3 %3 = vec3 %0, %0, %0
        32x2 %5 = @strict_wqm_coord_amd (%2) (base=4)
        32x4 %6 = (float32)tex %8 (texture_handle), %4 (sampler_handle), %2 (backend2), %5 (backend1), 2D
        32x4 %7 = (uint32)txf %8 (texture_handle), %3 (coord), %0 (lod), 0 (texture)";
    let main = read(&stage("FRAGMENT", header, body)).main;
    let ops: Vec<_> = main
        .values()
        .filter_map(|value| main.image_op(value))
        .collect();
    let (_, sample) = ops[0];
    assert_eq!(main[sample.coord.unwrap()].op, Op::StrictWqmCoordAmd);
    assert!(sample.offset.is_some());
    // The fetch may be of either variable, so the code asks the descriptor.
    let shapes = ops[1..]
        .iter()
        .map(|(image, _)| (image.dim, image.is_array));
    assert_eq!(
        shapes.collect::<Vec<_>>(),
        [(Dim::D3, false), (Dim::D2, true)]
    );
}

#[test]
fn a_stage_has_only_its_own_ops_and_locations() {
    let store = |rest: &str| format!("»@store_output (%0) (src_type=float32, {rest})");
    let nested = "1 %5 = ieq %0, %1\nif %5 {\n";
    for (name, body, cause) in [
        (
            "VERTEX",
            "»@demote".into(),
            "a vertex shader has no such op",
        ),
        (
            "VERTEX",
            "»32 %5 = @ddx (%0)".into(),
            "a vertex shader has no such op",
        ),
        (
            "FRAGMENT",
            "»32x3 %5 = @load_workgroup_id".into(),
            "has no such op",
        ),
        (
            "FRAGMENT",
            "»@export_amd (%4) (base=12, wrmask=x)".into(),
            "has no target 12",
        ),
        (
            "FRAGMENT",
            store("io location=VARYING_SLOT_POS"),
            "has no output VARYING_SLOT_POS",
        ),
        (
            "FRAGMENT",
            store("io location=FRAG_RESULT_DATA8"),
            "has no component 0",
        ),
        (
            "VERTEX",
            store("component=1, io location=VARYING_SLOT_PSIZ"),
            "has no component 1",
        ),
        (
            "VERTEX",
            store("io location=VARYING_SLOT_CLIP_DIST0"),
            "counts only 0",
        ),
        (
            "VERTEX",
            format!("{nested}{}\n}}", store("io location=VARYING_SLOT_POS")),
            "outside every if",
        ),
        (
            "VERTEX",
            "32 %5 = @load_draw_id\n32 %6 = @load_input (%5) »(io location=VERT_ATTRIB_GENERIC0)"
                .into(),
            "must be a constant",
        ),
        (
            "FRAGMENT",
            "32 %5 = @load_input_vertex (%0) »(io location=VARYING_SLOT_VAR0 slots=1)".into(),
            "without `explicit_strict`",
        ),
    ] {
        assert_refused(&stage(name, "", &body), cause);
    }
}
