//! Which values the analysis finds uniform, and that those stay on the scalar unit.

use crate::{compile, run};
use pretty_assertions::assert_eq;
use shc::Config;
use shc_nir::Op;
use shc_nir_passes::{Lcssa, analysis::Divergence};

/// Counts `%i` up to a limit, in a loop that stores it at the end. `%limit` is the line that
/// defines `%3`.
fn counting_to(limit: &str) -> String {
    format!(
        "shader: MESA_SHADER_COMPUTE
        workgroup_size: 8, 1, 1
        impl main {{
            block b0:
            32 %0 = load_const (0x00000000)
            32 %1 = load_const (0x00000001)
            32 %2 = @load_local_invocation_index
            32x3 %20 = @load_workgroup_id
            32 %3 = {limit}
            loop {{
                block b1:
                32 %4 = phi b0: %0, b4: %7
                32 %5 = imul %4, %4
                1 %6 = uge %5, %3
                if %6 {{
                    block b2:
                    break
                }} else {{
                    block b3:
                }}
                block b4:
                32 %7 = iadd %4, %1
            }}
            block b5:
            32 %8 = ixor %4, %1
            32 %9 = load_const (0x00000002)
            32 %10 = ishl %2, %9
            32 %11 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)
            @store_ssbo (%8, %11, %10) (wrmask=x, align_mul=4, align_offset=0)
        }}"
    )
}

/// Whether the square inside the loop, and the use of the counter after it, are divergent.
fn inside_and_after(text: &str) -> [bool; 2] {
    let mut function = shc::parse_nir(text).unwrap().remove(0).main;
    let cfg = shc_nir::Cfg::of(&function);
    Lcssa::default().run(&mut function, &cfg).unwrap();
    let divergence = Divergence::of(&function);
    [Op::Imul, Op::Ixor].map(|op| {
        divergence.is_divergent(
            function
                .values()
                .find(|&value| function[value].op == op)
                .unwrap(),
        )
    })
}

#[test]
fn a_counter_is_uniform_inside_a_divergent_loop_but_not_after_it() {
    let text = counting_to("mov %2");
    assert_eq!(inside_and_after(&text), [false, true]);
    for config in Config::ALL {
        let binary = compile(&text, config);
        assert!(
            binary.assembly().contains("s_mul_i32"),
            "{}",
            binary.assembly()
        );
        assert_eq!(
            run(&binary, 1, [&[9; 8]]),
            [[0, 1, 2, 2, 2, 3, 3, 3].map(|root| root ^ 1)]
        );
    }
}

#[test]
fn a_uniform_loop_never_touches_exec() {
    let text = counting_to("mov %20.x");
    assert_eq!(inside_and_after(&text), [false, false]);
    for config in Config::ALL {
        let binary = compile(&text, config);
        let assembly = binary.assembly();
        assert!(
            assembly.contains("s_cbranch_scc") && !assembly.contains("exec"),
            "{assembly}"
        );
        assert_eq!(run(&binary, 6, [&[9; 8]]), [[3 ^ 1; 8]]);
    }
}
