//! The generator reaches what it is meant to, and a wrong instruction shows in a program's output.

use shc_isa::Config;
use shc_nir::*;
use shc_tests::Recipe;
use std::collections::HashSet;
use std::sync::LazyLock;

static SHADERS: LazyLock<Vec<Shader>> = LazyLock::new(|| {
    (0..3000)
        .map(|seed| {
            Recipe {
                size: 64,
                ..Recipe::new(seed)
            }
            .generate(Config::default())
            .shader
        })
        .collect()
});

fn instructions() -> impl Iterator<Item = (&'static Function, Value)> {
    let drawn = crate::fragments::CASES.iter().flat_map(|case| {
        let vertex_shader = case.drawing.iter().map(|it| &it.vertex_shader);
        vertex_shader.chain([&case.shader])
    });
    let functions = SHADERS
        .iter()
        .chain(drawn)
        .flat_map(|shader| shader.callees.iter().chain([&shader.main]));
    functions.flat_map(|function| function.insts.ids().map(move |value| (function, value)))
}

#[test]
fn every_op_occurs_and_every_alu_op_at_every_width() {
    let open_slot = |op: Op| {
        op.info()
            .operands
            .iter()
            .position(|slot| slot.bits == 0)
            .filter(|_| op.is_alu())
    };
    let width = |function: &Function, value| {
        open_slot(function[value].op).map_or(0, |slot| function[function.args(value)[slot]].ty.bits)
    };
    let seen: HashSet<_> = instructions()
        .map(|(function, value)| (function[value].op, width(function, value)))
        .collect();
    let widths = |op: Op| -> &[u8] {
        match (op, open_slot(op).map(|slot| op.info().operands[slot].kind)) {
            // Lowering writes it, in place of the local invocation id.
            (Op::LoadVectorArgAmd, _) => &[],
            // It needs whole waves and one of three targets, so it has a generator of its own in
            // `compiler/matrices`.
            (Op::CmatMuladdAmd, _) => &[],
            // They need an acceleration structure, so `scripts/rays` has random scenes for them.
            (Op::Bvh64IntersectRayAmd | Op::LoadAccelerationStructure, _) => &[],
            // Lowering writes these, or RADV does.
            _ if op.is(Properties::GRAPHICS) && op.name().ends_with("_amd") => &[],
            // The interpreter lacks the other stages, so scripts test the ops that only those have.
            _ if op.is(Properties::GRAPHICS)
                && !op.is(Properties::OF_VERTICES | Properties::OF_FRAGMENTS) =>
            {
                &[]
            }
            // Only RADV's NIR has them, and they take descriptors, which the interpreter lacks.
            (Op::FragmentFetchAmd | Op::FragmentMaskFetchAmd, _) => &[],
            (_, None) => &[0],
            (Op::ExtractU16 | Op::ExtractI16 | Op::InsertU16, _) => &[32, 64],
            (Op::ExtractU8 | Op::ExtractI8 | Op::InsertU8, _) | (_, Some(Kind::Float)) => {
                &[16, 32, 64]
            }
            (_, Some(Kind::Int)) if !op.is(Properties::LOGICAL) => &[8, 16, 32, 64],
            _ => &[1, 8, 16, 32, 64],
        }
    };
    let wanted = Op::ALL
        .iter()
        .flat_map(|&op| widths(op).iter().map(move |&bits| (op, bits)));
    assert_eq!(
        wanted
            .filter(|pair| !seen.contains(pair))
            .collect::<Vec<_>>(),
        []
    );
}

#[test]
fn every_atomic_and_reduction_occurs_at_every_width() {
    let (mut atomics, mut reductions) = (HashSet::new(), HashSet::new());
    for (function, value) in instructions() {
        let Inst { op, ty, attrs, .. } = function[value];
        match attrs {
            Attrs::Memory(Memory {
                atomic: Some(atomic),
                ..
            }) => {
                atomics.insert((atomic, op.is(Properties::IN_SHARED), ty.bits));
            }
            Attrs::Reduce { op: combine, .. } => drop(reductions.insert((op, combine, ty.bits))),
            _ => {}
        }
    }
    // Fifteen atomics, in two spaces and at two widths.
    assert_eq!(atomics.len(), 15 * 2 * 2);
    // A reduction and two scans, of three bitwise ops, six other integer ops and four float ops.
    assert_eq!(reductions.len(), 3 * (3 * 5 + 6 * 4 + 4 * 3));
}

#[test]
fn every_image_op_occurs_in_every_shape_and_with_every_operand() {
    let mut shapes = HashSet::new();
    let mut samples = HashSet::new();
    let mut atomics = HashSet::new();
    for (function, value) in instructions() {
        let Some((image, operands)) = function.image_op(value) else {
            continue;
        };
        let Inst { op, ty, .. } = function[value];
        shapes.insert((op, image.dim, image.is_array));
        atomics.extend(image.atomic.map(|atomic| (atomic, ty.bits)));
        let optional = [operands.comparator, operands.offset, operands.min_lod];
        samples.extend(
            op.samples()
                .then_some((op, optional.map(|operand| operand.is_some()))),
        );
    }
    let shapes_of = |op| shapes.iter().filter(|shape| shape.0 == op).count();
    // Rows, rectangles and cubes, each with and without layers, and volumes.
    for op in [Op::Tex, Op::Txb, Op::Txl, Op::Txd, Op::Lod] {
        assert_eq!(shapes_of(op), 7, "{op:?}");
    }
    // Texel buffers too, and multisampled images with and without layers.
    for op in [
        Op::Txs,
        Op::BindlessImageLoad,
        Op::BindlessImageStore,
        Op::BindlessImageAtomic,
    ] {
        assert_eq!(shapes_of(op), 10, "{op:?}");
    }
    assert_eq!([Op::Tg4, Op::Txf, Op::TxfMs].map(shapes_of), [4, 6, 2]);
    // Three ops take any of the three operands, two take two of them, and `lod` none.
    assert_eq!(samples.len(), 3 * 8 + 2 * 4 + 1);
    // Floats have only 32 bits.
    assert_eq!(atomics.len(), 15 + 12);
}

/// The most values that are live at once, each from its definition to its last use in the text.
fn pressure(function: &Function) -> usize {
    let mut live = HashSet::new();
    let mut most = 0;
    for value in function.values().rev() {
        live.remove(&value);
        if function[value].op != Op::Phi {
            live.extend(
                function
                    .args(value)
                    .iter()
                    .copied()
                    .filter(|&arg| !function.is_floating(arg)),
            );
        }
        most = most.max(live.len());
    }
    most
}

#[test]
fn every_shape_of_control_flow_occurs() {
    let some = |what: &str, has: &dyn Fn(&Function) -> bool| {
        assert!(
            SHADERS
                .iter()
                .filter(|shader| has(&shader.main))
                .nth(9)
                .is_some(),
            "too few programs have {what}"
        );
    };
    let loops_around = |function: &Function, block: &Block| -> Vec<ConstructId> {
        let around =
            std::iter::successors(block.parent, |&inner| function.constructs[inner].parent);
        around
            .filter(|&construct| function.constructs[construct].kind == ConstructKind::Loop)
            .collect()
    };
    let loop_phis = |function: &Function, is_wanted: &dyn Fn(&[Value], Value) -> bool| {
        let loops = function
            .constructs
            .iter()
            .filter(|construct| construct.kind == ConstructKind::Loop);
        loops
            .map(|construct| function.phis(construct.first))
            .any(|phis| phis.iter().any(|&phi| is_wanted(phis, phi)))
    };
    some("three nested loops", &|f| {
        f.blocks
            .iter()
            .any(|block| loops_around(f, block).len() == 3)
    });
    for (what, jump) in [
        ("a far break", Jump::Break as fn(_) -> _),
        ("a far continue", Jump::Continue),
    ] {
        let is_far = |f: &Function, block: &Block| {
            loops_around(f, block)
                .iter()
                .skip(1)
                .any(|&outer| block.jump == Some(jump(outer)))
        };
        some(what, &|f| f.blocks.iter().any(|block| is_far(f, block)));
    }
    some("a break from a scope", &|f| {
        let leaves_scope = |jump| matches!(jump, Jump::Break(target) if f.constructs[target].kind == ConstructKind::Scope);
        f.blocks
            .iter()
            .filter_map(|block| block.jump)
            .any(leaves_scope)
    });
    some("a boolean loop phi", &|f| {
        loop_phis(f, &|_, phi| f[phi].ty == Type::BOOL)
    });
    some("swapped phis", &|f| {
        let takes = |phi, other| phi != other && f.args(phi).contains(&other);
        loop_phis(f, &|phis, phi| {
            phis.iter()
                .any(|&other| takes(phi, other) && takes(other, phi))
        })
    });
    some("a vector of sixteen", &|f| {
        f.values()
            .any(|value| f[value].op == Op::Iadd && f[value].ty.components == 16)
    });
    some("more live values than a wave has registers", &|f| {
        pressure(f) > 256
    });
}

#[test]
fn most_changes_of_an_instruction_change_the_output() {
    let (mut changed, mut noticed) = (0, 0);
    for seed in 0..200 {
        let case = Recipe {
            size: 16,
            ..Recipe::new(seed)
        }
        .generate(Config::default());
        let mut wrong = case.shader.clone();
        let candidates: Vec<_> = wrong
            .main
            .values()
            .filter(|&value| wrong.main[value].op == Op::Ixor)
            .collect();
        let Some(&victim) = fastrand::Rng::with_seed(seed).choice(&candidates) else {
            continue;
        };
        wrong.main.insts[victim].op = Op::Iand;
        changed += 1;
        noticed += usize::from(case.interpret(&wrong, 64) != case.interpret(&case.shader, 64));
    }
    assert!(
        changed > 50 && 2 * noticed > changed,
        "{noticed} of {changed}"
    );
}
