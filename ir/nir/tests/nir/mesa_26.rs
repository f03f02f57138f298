//! What Mesa 26 spells otherwise, and what a whole log of RADV's adds to a shader.
//!
//! `corpora/faults` has scripts that run the new ops and marks on the simulator.

use crate::support::*;
use pretty_assertions::assert_eq;
use shc_nir::*;

fn of_mesa_26(text: &str) -> String {
    text.replace(
        "impl main",
        "max_subgroup_size: 32\nmin_subgroup_size: 32\nimpl main",
    )
}

fn sum_with(comment: &str) -> String {
    shader(1, &format!("32 %1 = fadd %c1, %c2 {comment}"))
}

fn find(shader: &Shader, op: Op) -> Inst {
    *shader
        .main
        .insts
        .iter()
        .find(|inst| inst.op == op)
        .expect("the shader has the op")
}

#[test]
fn marks_are_flags() {
    for (comment, flags) in [
        ("// exact", Flags::EXACT),
        ("// no-reassoc", Flags::EXACT),
        (
            "// preserve:inf,nan",
            Flags::PRESERVE_INFINITY | Flags::PRESERVE_NAN,
        ),
        (
            "//NO-CONTRACT ,  preserve: sz # as in the source",
            Flags::EXACT | Flags::PRESERVE_SIGNED_ZERO,
        ),
    ] {
        for text in [sum_with(comment), of_mesa_26(&sum_with(comment))] {
            assert_eq!(find(&read(&text), Op::Fadd).flags, flags, "{comment}");
        }
    }
}

#[test]
fn remarks_stay_remarks() {
    for comment in [
        "// sum",
        "// exact enough",
        "// exact, or nearly so",
        "// nan",
        "# exact",
        "/* exact */",
        "//",
    ] {
        assert_eq!(
            find(&read(&sum_with(comment)), Op::Fadd).flags,
            Flags::empty(),
            "{comment}"
        );
    }
    let braces = "loop // ends at its {\n{\n@store_ssbo (%c3, %out, %own)\nbreak\n}";
    assert_eq!(run(&read(&shader(1, braces)), 64, 1).unwrap(), [3]);
}

#[test]
fn unknown_marks_are_refused() {
    assert_refused(
        &of_mesa_26(&sum_with("// »round-up")),
        "unsupported mark `round-up`",
    );
    assert_refused(
        &of_mesa_26(&shader(1, "32 %1 = mov %c1 // »nan")),
        "unsupported mark `nan`",
    );
    assert_refused(
        &sum_with("// exact, »round-up"),
        "unsupported mark `round-up`",
    );
    assert_refused(
        &sum_with("// preserve:inf,»denorm"),
        "unsupported mark `denorm`",
    );
    assert_refused(
        &shader(1, "loop  // »peel once {\nbreak\n}"),
        "unsupported mark `peel once` on a `loop`",
    );
    assert_refused(
        &shader(1, "1 %1 = ieq %c0, %c1\nif %1  // »unroll {\n}"),
        "unsupported mark `unroll` on an `if`",
    );
}

#[test]
fn what_shc_lacks_of_the_new_ops_is_refused() {
    for (code, cause) in [
        (
            "32 %1 = »@load_ttmp_register_amd (base=6)",
            "ttmp6 is not supported",
        ),
        (
            "16 %1 = »alignbyte_amd %c1, %c2, %c3",
            "cannot have these operands",
        ),
        ("32 %1 = »alignbyte_amd %c1", "cannot have these operands"),
        (
            "32 %1 = @load_shared (%c0) (»offset_shift=2)",
            "supported on buffers",
        ),
        (
            "32 %1 = @load_shared (%c0) »(atomic_op=isub)",
            "cannot subtract",
        ),
        (
            "32x2 %1 = @load_shared2_amd (%c0) »(access=atomic)",
            "volatile or atomic",
        ),
        (
            "32 %1 = @load_ssbo (%out, %c0) (access=»is-swizzled-amd)",
            "unsupported access",
        ),
        (
            "32 %1 = @cmat_muladd_amd (%c0, %c0, %c0) (src_base_type=»4)",
            "unsupported type of a matrix",
        ),
        (
            "32 %1 = @cmat_muladd_amd (%c0, %c0, %c0) (»neg_lo_amd=1)",
            "unsupported attribute `neg_lo_amd`",
        ),
    ] {
        assert_refused(&shader(1, code), cause);
    }
}

#[test]
fn loops_take_their_hints() {
    for (mark, hint) in [("unroll", Hint::Unroll), ("don't unroll", Hint::DontUnroll)] {
        let body = format!(
            "1 %1 = ieq %c0, %c0\ncon loop  // {mark} {{\nif %1  // don't flatten {{\nbreak\n}}\n}}"
        );
        assert_eq!(
            read(&shader(1, &body)).main.constructs[ConstructId(0)].hint,
            hint
        );
    }
}

#[test]
fn an_access_promises_no_more_than_it_says() {
    for (words, access) in [
        ("readonly|smem-amd", Access::READ_ONLY),
        ("atomic|in-bounds", Access::VOLATILE),
    ] {
        let load = read(&shader(
            1,
            &format!("32 %1 = @load_ssbo (%out, %c0) (access={words})"),
        ));
        assert_eq!(
            find(&load, Op::LoadSsbo).attrs,
            Attrs::Memory(Memory {
                access,
                ..Memory::aligned(4)
            })
        );
    }
}

#[test]
fn a_matrix_has_the_sign_of_its_type() {
    let body = "32x4 %1 = vec4 %c0, %c0, %c0, %c0\n8x4 %2 = u2u8 %1\n32x4 %3 = @cmat_muladd_amd (%2, %2, %1) \
                (saturate=0, neg_lo_amd=0, neg_hi_amd=0, src_base_type=8, src_base_type2=9)";
    let product = Product {
        signed: [false, true],
        ..Product::default()
    };
    assert_eq!(
        find(&read(&shader(64, body)), Op::CmatMuladdAmd).attrs,
        Attrs::Product(product)
    );
}

#[test]
fn the_float_controls_have_moved() {
    let modes = |bits: &str| {
        let line = format!("float_controls_execution_mode: {bits}\nscratch:");
        let shader = read(&of_mesa_26(&shader(1, "").replace("scratch:", &line)));
        assert_eq!(shader.info.wave_size, Some(32));
        assert_eq!(
            read(&shader.to_string()).info.float_modes,
            shader.info.float_modes
        );
        shader.info.float_modes
    };
    assert_eq!(modes("0x41")[0].denormals, Denormals::Preserve);
    assert_eq!(modes("0x41")[0].rounding, Rounding::NearestEven);
    assert_eq!(modes("0x10")[1].denormals, Denormals::Flush);
    assert_eq!(modes("0x800")[2].rounding, Rounding::TowardZero);
}

/// The counts of workgroups are not aligned, so ACO defines them one by one, and skips temp 14.
const LOG: &str = "\
shader: MESA_SHADER_COMPUTE
workgroup_size: 2, 1, 1
constants: 6
impl main {
    32 %0 = @load_scalar_arg_amd (base=1)
    32x3 %1 = @load_scalar_arg_amd (base=2)
    32 %2 = @load_scalar_arg_amd (base=3)
    32 %3 = @load_vector_arg_amd (base=5)
}

After RA:
ACO shader stage: SW (CS), HW (COMPUTE_SHADER)
BB0
\t s2: %9:s[0-1],  s1: %10:s[2],  s1: %11:s[3],  s1: (kill)%12:s[4],  s1: %13:s[5],  s1: %15:s[6],  s1: %16:s[7],  \
v1: %17:v[0],  v1: %18:v[1],  v1: %19:v[2] = p_startpgm
\t s2: %20:s[0-1],  s1: %21:scc = p_init_scratch %9:s[0-1], %16:s[7]
\t s1: %22:s[0],  s1: %23:scc = s_add_u32 %10:s[2], %15:s[6]
\t s1: %24:vcc_lo = v_cmp_lt_u32 %11:s[3], %17:v[0]

/* constant data */
[000000]  00000007
[000004]  0000002a

disasm:
";

fn args(log: &str) -> Option<String> {
    Some(
        read(log)
            .info
            .args?
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" "),
    )
}

#[test]
fn a_log_gives_registers_the_wave_size_and_constant_data() {
    let numbered: String = LOG
        .lines()
        .zip(1..)
        .map(|(line, number)| format!("{number}. {line}\r\n"))
        .collect();
    for log in [LOG, &numbered] {
        let rest = "grid=s[3:5] unnamed=s6 scratch_offset=s7 local_x=v0 local_y=v1 local_z=v2";
        assert_eq!(
            args(log).unwrap(),
            format!("scratch=s[0:1] unnamed=s2 {rest}")
        );
        let info = read(&read(log).to_string()).info;
        assert_eq!(info.wave_size, Some(32));
        assert_eq!(info.constant_data, [7, 0, 0, 0, 42, 0, 0, 0]);
    }
}

#[test]
fn the_id_that_nir_does_not_load_is_found_in_the_code() {
    let log = LOG.replace(
        "32 %2 = @load_scalar_arg_amd (base=3)",
        "32x3 %7 = @load_workgroup_id\n32 %2 = mov %7.z",
    );
    assert!(args(&log).unwrap().contains("grid=s[3:5] group_z=s6 "));
    assert_eq!(
        args(&log.replace("32 %2 = mov %7.z", "32x2 %2 = mov %7.yz")),
        None
    );
}

#[test]
fn a_log_that_does_not_fit_gives_no_arguments() {
    for (from, to) in [
        ("(base=5)", "(base=4)"),
        ("32x3 %1", "32x4 %1"),
        ("ACO shader stage", "Another compiler's stage"),
        (
            "After RA:",
            "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\nimpl main {\n}",
        ),
        ("[000004]  0000002a", ""),
        ("s[6],  s1: %16", "s[999],  s1: %16"),
    ] {
        assert_eq!(read_all(&LOG.replace(from, to))[0].info.args, None, "{to}");
    }
}
