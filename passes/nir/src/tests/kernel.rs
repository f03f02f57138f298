//! Writes a shader exactly as told, and checks that optimising and lowering keep its results.

use crate::{Context, Options, check_lowered};
use shc_abi::Binding;
use shc_isa::{Config, Target};
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// Two waves of 32 and part of a third.
pub const LANES: u32 = 80;
pub const INPUT: u32 = 0;
pub const OUTPUT: u32 = 1;
/// The bytes of each buffer that belong to one lane.
const ROW: u32 = 256;

/// `body` is given the lane's index, and gives a result for the last word of the lane's row.
pub fn kernel(body: impl FnOnce(&mut Simplifier, Value) -> Value) -> Shader {
    let bindings = [INPUT, OUTPUT]
        .map(|binding| Binding {
            set: 0,
            binding,
            count: 1,
        })
        .into();
    let mut info = Info::compute([LANES, 1, 1]);
    info.shared_size = 1 << 15;
    info.bindings = bindings;
    let mut s = Simplifier::default();
    s.restart(&info);
    s.verbatim = true;
    let lane = s.inst(Op::LoadLocalInvocationIndex, Type::B32, &[], Attrs::None);
    let result = body(&mut s, lane);
    store(&mut s, ROW - 4, result);
    let mut shader = Shader::new(info, Default::default());
    s.finish_into(&mut shader.main);
    shader
}

pub fn buffer(s: &mut Simplifier, binding: u32) -> Value {
    let zero = s.constant(32, 0);
    s.inst(
        Op::VulkanResourceIndex,
        Type::B32,
        &[zero],
        Attrs::Resource { set: 0, binding },
    )
}

fn in_row(s: &mut Simplifier, at: u32) -> Value {
    let lane = s.inst(Op::LoadLocalInvocationIndex, Type::B32, &[], Attrs::None);
    build!(s, (Iadd (Imul lane ROW) at))
}

fn natural(ty: Type) -> Memory {
    Memory::aligned((ty.bits / 8).into())
}

/// From the lane's row.
pub fn load(s: &mut Simplifier, binding: u32, at: u32, ty: Type) -> Value {
    let access = if binding == INPUT {
        Access::REORDERABLE
    } else {
        Access::empty()
    };
    let args = [buffer(s, binding), in_row(s, at)];
    s.inst(
        Op::LoadSsbo,
        ty,
        &args,
        Attrs::Memory(Memory {
            access,
            ..natural(ty)
        }),
    )
}

pub fn input(s: &mut Simplifier, at: u32) -> Value {
    load(s, INPUT, at, Type::B32)
}

pub fn store(s: &mut Simplifier, at: u32, data: Value) {
    let args = [data, buffer(s, OUTPUT), in_row(s, at)];
    s.inst(
        Op::StoreSsbo,
        Type::VOID,
        &args,
        Attrs::Memory(natural(s.ty(data))),
    );
}

/// Push constant `index` holds `index + 3`.
pub fn pushed(s: &mut Simplifier, index: u32) -> Value {
    let offset = s.constant(32, (4 * index).into());
    s.inst(
        Op::LoadPushConstant,
        Type::B32,
        &[offset],
        Attrs::Memory(Memory::aligned(4)),
    )
}

pub fn when(s: &mut Simplifier, condition: Value, then: impl FnOnce(&mut Simplifier)) {
    s.begin_if(condition);
    then(s);
    s.begin_else();
    s.end();
}

pub fn leave_if(s: &mut Simplifier, condition: Value, construct: ConstructId) {
    when(s, condition, |s| s.jump(Jump::Break(construct)));
}

/// `for index in 0..trips { state = step(index, state) }`
pub fn fold_loop(
    s: &mut Simplifier,
    trips: Value,
    start: Value,
    step: impl FnOnce(&mut Simplifier, ConstructId, Value, Value) -> Value,
) -> Value {
    let (counter, state, zero) = (
        s.declare(Type::B32),
        s.declare(Type::B32),
        s.constant(32, 0),
    );
    s.write(counter, zero);
    s.write(state, start);
    let id = s.begin_loop();
    let (index, before) = (s.read(counter), s.read(state));
    let is_done = build!(s, (Uge index trips));
    leave_if(s, is_done, id);
    let (after, next) = (step(s, id, index, before), build!(s, (Iadd index 1)));
    s.write(state, after);
    s.write(counter, next);
    s.end();
    s.read(state)
}

fn results(shader: &Shader, wave_size: u32) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    // The top bits of each half are clear, so that it is a finite float.
    let mut noise = || {
        (0..LANES * ROW)
            .map(|at| rng.u8(..) >> (2 * (at % 2)))
            .collect()
    };
    let mut buffers = [noise(), noise()];
    let bind = |binding| BoundBuffer {
        set: 0,
        binding,
        buffer: binding as usize,
        offset: 0,
        size: u32::MAX,
    };
    let push_constants = (3..67).flat_map(u32::to_le_bytes).collect();
    let dispatch = Dispatch {
        wave_size,
        bindings: [INPUT, OUTPUT].map(bind).into(),
        push_constants,
        ..Dispatch::default()
    };
    interpret(shader, &dispatch, &mut buffers).unwrap_or_else(|fault| panic!("{fault}\n{shader}"));
    std::mem::take(&mut buffers[1])
}

/// Gives the shader as it is lowered for gfx1010.
#[track_caller]
pub fn lowered(original: &Shader) -> Shader {
    validate(original).unwrap();
    let [.., last] = [
        (Target::Gfx1200, 32, false),
        (Target::Gfx1200, 32, true),
        (Target::Gfx1010, 64, true),
    ]
    .map(|(target, wave_size, optimize)| {
        let options = Options {
            config: Config::new(target, wave_size).unwrap(),
            optimize,
            ..Options::default()
        };
        let (mut shader, mut context) = (original.clone(), Context::default());
        context.optimize(&mut shader, &options).unwrap();
        validate(&shader).unwrap();
        context.lower(&mut shader, &options).unwrap();
        validate(&shader)
            .and_then(|()| check_lowered(&shader, options.config))
            .unwrap();
        assert!(
            results(&shader, wave_size) == results(original, wave_size),
            "the results differ:\n{shader}"
        );
        shader
    });
    last
}

pub fn count(shader: &Shader, op: Op) -> usize {
    shader
        .main
        .values()
        .filter(|&value| shader.main[value].op == op)
        .count()
}

/// For each instruction with this op, how many constructs are around it.
pub fn depths(shader: &Shader, op: Op) -> Vec<usize> {
    let function = &shader.main;
    let in_block = |(id, block): (BlockId, &Block)| {
        let depth =
            std::iter::successors(block.parent, |&parent| function.constructs[parent].parent)
                .count();
        function
            .block_insts(id)
            .iter()
            .filter(|&&value| function[value].op == op)
            .map(move |_| depth)
    };
    function.blocks.enumerated().flat_map(in_block).collect()
}

pub fn loops(shader: &Shader) -> usize {
    shader
        .main
        .constructs
        .iter()
        .filter(|construct| construct.kind == ConstructKind::Loop)
        .count()
}
