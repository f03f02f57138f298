//! What the validator refuses: in text, and in a function that a pass has broken.

use crate::support::*;
use shc_nir::*;

#[test]
fn ill_typed_instructions() {
    let operands = "64 %1 = load_const (0x1)\n1 %2 = load_const (true)\n8 %3 = load_const (0x1)\n32x2 %4 = vec2 %c0, %lane";
    for (line, cause) in [
        ("32 %9 = iadd %c1", "`iadd`: expected 2 operand(s), found 1"),
        (
            "32 %9 = iadd %c1, %1",
            "`iadd`: operand 2 has type 64, not 32",
        ),
        ("32 %9 = iadd %c1, %4", "operand 2 has type 32x2, not 32"),
        ("64 %9 = iadd %c1, %c1", "the result has type 64, not 32"),
        ("32 %9 = ult %c1, %c1", "the result has type 32, not 1"),
        ("64 %9 = ishl %1, %1", "operand 2 has type 64, not 32"),
        ("8 %9 = fadd %3, %3", "a float of 16, 32 or 64 bits"),
        ("1 %9 = iadd %2, %2", "an integer of 8 bits or more"),
        (
            "32 %9 = bcsel %c1, %c1, %c1",
            "operand 1 has type 32, not 1",
        ),
        ("32x2 %9 = vec2 %c1, %1", "operand 2 has type 64, not 32"),
        ("32 %9 = mov %1", "a 64 cannot give a 32"),
        ("32 %9 = extract_u8 %c1, %c4", "a constant below 4"),
        ("32 %9 = extract_u16 %c1, %lane", "a constant below 2"),
        ("16 %9 = @ballot (%2)", "not 32, 64 or 32x4"),
        ("32 %9 = @load_ssbo (%4, %c0)", "not 32 or 32x4"),
        ("1 %9 = @load_shared (%c0)", "booleans cannot be in memory"),
        ("@store_shared (%c1, %c0) (wrmask=y)", "names no component"),
        (
            "8 %9 = @shared_atomic (%c0, %3) (atomic_op=iadd)",
            "atomics have 32 or 64 bits",
        ),
        (
            "32 %9 = @shared_atomic (%c0, %c1) (atomic_op=cmpxchg)",
            "the swap ops alone",
        ),
        ("32 %9 = @load_constant (%c0)", "no `constant_data:`"),
        (
            "32 %9 = @reduce (%c1) (reduction_op=isub)",
            "`isub` is not a reduction",
        ),
        (
            "32 %9 = @reduce (%c1) (reduction_op=iadd, cluster_size=3)",
            "a power of two",
        ),
        (
            "8 %9 = @reduce (%3) (reduction_op=fadd)",
            "a float of 16, 32 or 64 bits",
        ),
        (
            "32 %9 = @dpp16_shift_amd (%c1) (base=16)",
            "not one of its patterns",
        ),
        (
            "@barrier (execution_scope=DEVICE)",
            "workgroups cannot wait for each other",
        ),
        ("32 %9 = @load_reg (%c0)", "operand 1 must be a register"),
        (
            "32 %9 = @load_param (param_idx=0)",
            "is given 0 parameter(s)",
        ),
    ] {
        assert_refused(&shader(1, &format!("{operands}\n»{line}")), cause);
    }
}

#[test]
fn arguments_agree_with_the_launch_header() {
    for (line, cause) in [
        ("32 %1 = @load_scalar_arg_amd (base=2)", "has no entry 2"),
        (
            "32 %1 = @load_scalar_arg_amd (base=1)",
            "`local_x=v0` is in the other register file",
        ),
        (
            "32x2 %1 = @load_scalar_arg_amd (base=0)",
            "`set0=s0` is smaller than a 32x2",
        ),
    ] {
        assert_refused(
            &shader(1, &format!("»{line}")).replace("impl", "args: set0=s0 local_x=v0\nimpl"),
            cause,
        );
    }
}

#[test]
fn a_definition_dominates_its_uses() {
    let branch =
        "1 %1 = ieq %lane, %c0\nif %1 {\nblock b1:\n32 %2 = ineg %lane\n} else {\nblock b2:\n";
    for (rest, cause) in [
        (
            "»32 %3 = ineg %2\n}",
            "operand 1 is not defined on every path",
        ),
        (
            "}\n»32 %3 = iadd %c1, %2",
            "operand 2 is not defined on every path",
        ),
        (
            "}\n»32 %3 = phi b1: %c1, b2: %2",
            "operand 2 is not defined on every path",
        ),
        (
            "}\n32 %3 = ineg %lane\n»32 %4 = phi b1: %2, b2: %c1",
            "phis come first",
        ),
        (
            "}\n»64 %3 = phi b1: %2, b2: %c1",
            "operand 1 has type 32, not 64",
        ),
    ] {
        assert_refused(&shader(1, &format!("{branch}{rest}")), cause);
    }
    // An arm that never reaches the join takes nothing from the other.
    read(&shader(1, &format!("{branch}return\n}}\n32 %3 = ineg %2")));
}

#[test]
fn calls_and_registers() {
    let register = "32 %1 = @decl_reg (num_components=1, num_array_elems=2, bit_size=32)\n";
    for (main, callee, cause) in [
        ("call f", "»call f", "recursion is not supported"),
        (
            "call f %c1\n»call f %c1, %c1",
            "",
            "differ in number or type",
        ),
        (
            "call f %c1",
            "»64 %1 = @load_param (param_idx=0)",
            "the caller passes a 32",
        ),
        ("call f", "»call main", "the entry point cannot be called"),
        ("»64 %2 = @load_reg (%1)", "", "holds a 32, not a 64"),
        ("»32 %2 = @load_reg (%1) (base=2)", "", "no element 2"),
        ("»32 %2 = ineg %1", "", "operand 1 cannot be a register"),
    ] {
        assert_refused(
            &format!(
                "{}impl f {{\n{callee}\n}}",
                shader(1, &format!("{register}{main}"))
            ),
            cause,
        );
    }
}

#[test]
fn what_a_pass_may_break() {
    let sound = read(include_str!("dialects/25.0.nir"));
    type Damage = fn(&mut Function);
    let damages: [(Damage, &str); 7] = [
        (
            |f| f.blocks[BlockId(2)].parent = None,
            "b2 has the wrong parent",
        ),
        (
            |f| f.blocks[BlockId(2)].jump = Some(Jump::Break(ConstructId(1))),
            "b2 jumps to a construct that it cannot",
        ),
        (
            |f| f.blocks[BlockId(2)].jump = None,
            "b5 is wrongly marked as reachable",
        ),
        (
            |f| f.blocks[BlockId(3)].reachable = false,
            "b3 is wrongly marked as reachable",
        ),
        (
            |f| f.constructs[ConstructId(0)].after = BlockId(4),
            "b4 closes the wrong construct",
        ),
        (
            |f| f.blocks[BlockId(4)].insts.len = 1,
            "`phi`: operand 2 is not defined",
        ),
        (
            |f| {
                f.insts
                    .iter_mut()
                    .filter(|inst| inst.op == Op::Phi)
                    .for_each(|phi| phi.args.len = 1)
            },
            "for 2 predecessor(s)",
        ),
    ];
    for (damage, cause) in damages {
        let mut broken = sound.clone();
        damage(&mut broken.main);
        let fault = validate(&broken).expect_err(cause);
        assert!(
            fault.message.contains(cause),
            "expected \"{cause}\", found \"{fault}\""
        );
    }
}
