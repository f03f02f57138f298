//! Malformed and unsupported text, and text past a limit, is refused with its place and cause.

use crate::support::*;
use shc_nir::*;

#[test]
fn malformed_instructions() {
    for (body, cause) in [
        ("32 %1 »iadd %c1, %c1", "expected `=`, found `iadd`"),
        ("32 %1 = iadd %c1 »%c1", "expected the end of the line"),
        (
            "32 %1 = iadd %c1, »4",
            "expected a value such as `%7`, found `4`",
        ),
        ("32 %1 = iadd %c1, »%1", "%1 is not defined before this use"),
        ("32 %1 = ineg %c1\n32 »%1 = ineg %c1", "%1 is defined twice"),
        ("32 »%4294967296 = ineg %c1", "too large"),
        ("»24 %1 = ineg %c1", "a type has 1 to 16 components"),
        ("»32x17 %1 = undefined", "a type has 1 to 16 components"),
        (
            "32 %1 = ineg %c1».y",
            "`.y` does not name components of a 32",
        ),
        ("8 %1 = load_const (»0x100)", "does not fit in 8 bit(s)"),
        (
            "64 %1 = load_const (0x»10000000000000000)",
            "does not fit in 64 bits",
        ),
        ("32x2 %1 = load_const (0x1»)", "expected `,`"),
        ("32 %1 = load_const (1».5)", "expected `)`"),
        (
            "16 %1 = »u2u32 %c1",
            "`u2u32` cannot give a result of type 16",
        ),
        ("»iadd %c1, %c1", "`iadd` needs a result"),
        (
            "32 %1 = »@store_shared (%c1, %c0)",
            "`store_shared` has no result",
        ),
        (
            "32 %1 = @reduce (%c1) »(cluster_size=2)",
            "needs the attribute `reduction_op`",
        ),
        (
            "32 %1 = @load_shared (%c0) (»align_mul=3)",
            "must be a power of two",
        ),
        (
            "32 %1 = intrinsic load_shared (%c0) (0, 4, 0)»",
            "the attributes by name",
        ),
        (
            "»Segmentation fault",
            "expected an instruction, found `Segmentation`",
        ),
    ] {
        assert_refused(&shader(1, body), cause);
    }
}

#[test]
fn malformed_control_flow() {
    let join = |phi: &str| {
        format!("1 %1 = ieq %c0, %lane\nif %1 {{\nblock b1:\n}} else {{\nblock b2:\n}}\n{phi}")
    };
    for (body, cause) in [
        ("»break".into(), "not inside a loop"),
        ("loop {\n»break away\n}".into(), "is named `away`"),
        (
            "scope once {\n»continue once\n}".into(),
            "only a loop can be continued",
        ),
        ("»if %c1 {\n}".into(), "must have type 1, not 32"),
        ("»loop {\nloop {\nbreak".into(), "never closed"),
        ("}\n»32 %1 = ineg %c1".into(), "outside any `impl`"),
        ("block »b0:".into(), "already a block 0"),
        (
            "call »missing".into(),
            "`missing` is called but has no `impl`",
        ),
        (
            join("»32 %2 = phi b1: %c1"),
            "2 blocks lead to this phi, but it has operands for 1",
        ),
        (
            join("32 %2 = phi b1: %c1, »b1: %c2"),
            "block 1 gives this phi two operands",
        ),
        (
            join("32 %2 = phi b1: %c1, »b0: %c2"),
            "block 0 does not lead to this phi",
        ),
        (
            join("32 %2 = phi b1: %c1, »b7: %c2"),
            "block 7 does not exist",
        ),
        (join("32 %2 = phi b1: %c1, »b2: %7"), "%7 is not defined"),
    ] {
        assert_refused(&shader(1, &body), cause);
    }
}

#[test]
fn what_is_unsupported_is_named() {
    for (body, cause) in [
        ("32 %1 = »fddx %c1", "unsupported op `fddx`"),
        (
            "32 %1 = »@load_ray_launch_id",
            "unsupported op `load_ray_launch_id`",
        ),
        ("»intrinsic trace_ray () ()", "unsupported op `trace_ray`"),
        (
            "32x4 %1 = »@image_deref_load (%c0)",
            "unsupported op `image_deref_load`",
        ),
        (
            "1 %1 = (uint1)»samples_identical %c0 (coord)",
            "unsupported texture op `samples_identical`",
        ),
        (
            "vec1 32 ssa_1 = fadd».sat %c1, %c1",
            "unsupported modifier `.sat`",
        ),
        (
            "32 %1 = @load_shared (%c0) (»offset_scale=2)",
            "unsupported attribute `offset_scale`",
        ),
        (
            "32 %1 = @load_ssbo (%out, %c0) (access=readonly|»swizzled)",
            "unsupported access `swizzled`",
        ),
        (
            "32 %1 = @shared_atomic (%c0, %c1) (atomic_op=»fcmpxchg)",
            "unsupported atomic op `fcmpxchg`",
        ),
        (
            "loop {\nbreak\n} »continue {\n}",
            "`continue` construct is not supported",
        ),
    ] {
        assert_refused(&shader(1, body), cause);
    }
    assert_refused(
        "log\n»shader: MESA_SHADER_RAYGEN\n",
        "raygen shaders are not supported",
    );
}

#[test]
fn faulty_headers() {
    for (line, cause) in [
        ("»wave_size: 16", "32 or 64 lanes, not 16"),
        (
            "»workgroup_size: 32, 32, 2",
            "2048 invocations in a workgroup, but the most is 1024",
        ),
        (
            "»workgroup_size: 1, 1, 1 (variable)",
            "variable workgroup size",
        ),
        ("workgroup_size: 8, 8»", "expected `,`"),
        ("»shared_size: 65537", "but the most is 65536"),
        ("scratch: »-4", "out of range"),
        (
            "args: set0=s0 »colour=v1",
            "`colour` is no argument that shc knows",
        ),
        (
            "float_controls_execution_mode: »0x2400",
            "contradict each other",
        ),
        ("»constants: 8", "must give these 8 bytes"),
    ] {
        assert_refused(
            &shader(1, "").replace("impl", &format!("{line}\nimpl")),
            cause,
        );
    }
    assert_refused("»", "no NIR here");
    assert_refused("»\u{7f}ELF\0\0", "no NIR here");
    assert_refused(
        "title\n»impl main {\n}",
        "no `shader: MESA_SHADER_COMPUTE` line",
    );
    assert_refused(
        "»shader: MESA_SHADER_COMPUTE\nimpl main {\n}",
        "no `workgroup_size:` line",
    );
    assert_refused(
        "»shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\n",
        "no `impl`",
    );
}

/// A stack this small holds no frame for each level of a nest.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn the_deepest_nest_runs_and_a_deeper_one_is_refused_where_it_passes_the_limit() {
    on_a_small_stack(|| {
        let open = format!("1 %1 = ult %lane, %c1\n{}", "if %1 {\n".repeat(MAX_NESTING));
        let deepest = read(&shader(
            2,
            &format!(
                "{open}@store_ssbo (%c3, %out, %own)\n{}",
                "}\n".repeat(MAX_NESTING)
            ),
        ));
        assert_eq!(run(&read(&deepest.to_string()), 64, 2).unwrap(), [3, 0]);
        assert_refused(
            &shader(2, &format!("{open}»{}", "loop {\n".repeat(100_000))),
            "nest at most 1023 deep",
        );
    });
}

#[test]
fn the_longest_chain_of_calls_runs_and_a_longer_one_is_refused() {
    on_a_small_stack(|| {
        let chain = |last: &str| {
            let links: String = (1..MAX_CALL_DEPTH)
                .map(|n| format!("impl f{n} {{\ncall f{}\n}}\n", n + 1))
                .collect();
            let main = shader(1, "call f1\n@store_ssbo (%c3, %out, %own)");
            format!("{main}{links}impl f{MAX_CALL_DEPTH} {{\n{last}\n}}\nimpl leaf {{\n}}")
        };
        assert_eq!(run(&read(&chain("")), 64, 1).unwrap(), [3]);
        assert_refused(&chain("»call leaf"), "calls may nest at most 1024 deep");
    });
}

#[test]
fn a_huge_value_number_takes_no_memory() {
    let text = shader(
        1,
        "32 %4294967295 = ineg %c1\n@store_ssbo (%4294967295, %out, %own)",
    );
    assert_eq!(run(&read(&text), 64, 1).unwrap(), [u32::MAX]);
}
