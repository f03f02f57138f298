//! Vertex and fragment shaders in the report.

use crate::*;

/// It demotes, takes a derivative, and only then stores.
const FRAGMENT: &str = "shader: MESA_SHADER_FRAGMENT
impl main {
block b0:
32x2 %0 = @load_barycentric_pixel (interp_mode=smooth)
32 %1 = @load_interpolated_input (%0) (component=0, dest_type=float32, io location=VARYING_SLOT_VAR3)
32 %2 = load_const (0x00000000)
1 %3 = flt %1, %2
@demote_if (%3)
32 %4 = @ddx_fine (%1)
32 %5 = @vulkan_resource_index (%2) (desc_set=0, binding=0)
@store_ssbo (%4, %5, %2) (wrmask=x, align_mul=4, align_offset=0)
@store_output (%4) (component=0, src_type=float32, io location=FRAG_RESULT_DATA1)
}
";

const VERTEX: &str = "shader: MESA_SHADER_VERTEX
impl main {
block b0:
32 %0 = @load_input (component=0, dest_type=float32, io location=VERT_ATTRIB_GENERIC0)
@store_output (%0) (component=0, src_type=float32, io location=VARYING_SLOT_POS)
@store_output (%0) (component=0, src_type=float32, io location=VARYING_SLOT_PSIZ)
@store_output (%0) (component=0, src_type=float32, io location=VARYING_SLOT_VAR3)
}
";

fn report(text: &str, target: Target) -> String {
    let explanation = explain(text, &options(target, 64));
    assert!(explanation.page("shader").contains("s_endpgm"));
    let report = explanation.report("shader", usize::MAX);
    assert!(!report.contains("workgroup"), "{report}");
    assert_live_values_add_up(&report);
    report
}

#[test]
fn helpers_run_up_to_the_store_after_the_derivative() {
    for target in [Target::Gfx900, Target::Gfx1100] {
        assert_says(
            &report(FRAGMENT, target),
            &[
                "Inputs: 3 Colours: 1 as float16 Effects: kills, writes memory",
                "Helper lanes: they run from the start up to store_ssbo line 11",
                "makes helpers line 8 demote_if",
                "reads its quad %4 line 9",
                "is kept from them line 11 store_ssbo",
            ],
        );
    }
    let without = FRAGMENT.replace("@ddx_fine (%1)", "fabs %1");
    assert_says(
        &report(&without, Target::Gfx900),
        &["Helper lanes: none run"],
    );
}

#[test]
fn a_vertex_shader_tells_its_stage_and_its_exports() {
    let exports = "exports 2 position vectors and 1 parameter Parameters: 3";
    assert_says(
        &report(VERTEX, Target::Gfx900),
        &["in the legacy stage", exports],
    );
    assert_says(
        &report(VERTEX, Target::Gfx1200),
        &["as NGG in passthrough mode", exports],
    );
}
