//! One instruction against its row of the op table, and its attributes against their ranges.

use crate::*;
use shc_abi::MAX_SETS;

pub type Checked = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($cause:tt)*) => {
        if !$holds {
            return Err(format!($($cause)*));
        }
    };
}
pub(super) use require;

/// The most launch arguments that a dump without its `args` line may name.
const MAX_ARGS: u32 = 64;

pub fn check(info: &Info, function: &Function, value: Value) -> Checked {
    let inst = &function[value];
    let args = function.args(value);
    let (op, ty) = (inst.op, inst.ty);
    require!(
        inst.attrs.kind() == op.attr_kind(),
        "expected attributes of kind {:?}",
        op.attr_kind()
    );
    require!(
        if op.info().result == VOID {
            ty == Type::VOID
        } else {
            is_type(ty)
        },
        "it cannot give type {ty}"
    );
    super::graphics::stage_has(info, op)?;
    if let Attrs::Image(image) = inst.attrs {
        return super::image::check(function, inst, args, image);
    }
    let expected = if op == Op::Vec {
        ty.components.into()
    } else {
        op.info().operands.len()
    };
    let any_number = matches!(op, Op::Phi | Op::Call);
    require!(
        any_number || args.len() == expected,
        "expected {expected} operand(s), found {}",
        args.len()
    );
    match op {
        Op::Call => {}
        Op::CmatMuladdAmd => {
            let [a, b, c] = [0, 1, 2].map(|index| function[args[index]].ty);
            let fits =
                matches!(inst.attrs, Attrs::Product(product) if product.shape(a, c).is_some());
            require!(
                fits && a == b && c == ty,
                "no matrix instruction gives a {ty} from a {a}, a {b} and a {c}"
            );
        }
        Op::Phi | Op::Vec => {
            let each = if op == Op::Phi {
                ty
            } else {
                Type::scalar(ty.bits)
            };
            for (index, &arg) in args.iter().enumerate() {
                require!(
                    function[arg].ty == each,
                    "operand {} has type {}, not {each}",
                    index + 1,
                    function[arg].ty
                );
            }
        }
        Op::Mov => require!(
            function[args[0]].ty.bits == ty.bits,
            "a {} cannot give a {ty}",
            function[args[0]].ty
        ),
        _ => slots(op, ty, args.iter().map(|&arg| function[arg].ty))?,
    }
    let index_bits = match op {
        Op::ExtractU8 | Op::ExtractI8 | Op::InsertU8 => 8,
        Op::ExtractU16 | Op::ExtractI16 | Op::InsertU16 => 16,
        _ if inst.attrs == Attrs::None => return Ok(()),
        _ => return attributes(info, function, inst, args),
    };
    let parts = u64::from(ty.bits / index_bits);
    let in_range = |component| {
        constant_component(function, args[1], component).is_some_and(|index| index < parts)
    };
    require!(
        (0..ty.components).all(in_range),
        "the index must be a constant below {parts}"
    );
    Ok(())
}

fn is_type(ty: Type) -> bool {
    matches!((ty.bits, ty.components), (1 | 8 | 16 | 32 | 64, 1..=16))
}

/// Looks through the swizzle and the `vec` that a vector of constants is written with.
fn constant_component(function: &Function, mut value: Value, mut component: u8) -> Option<u64> {
    if let Attrs::Swizzle(swizzle) = function[value].attrs {
        (value, component) = (*function.args(value).first()?, swizzle.get(component));
    }
    if function[value].op == Op::Vec {
        value = *function.args(value).get(usize::from(component))?;
    }
    function.constant(value)
}

fn slots(op: Op, result: Type, operands: impl Iterator<Item = Type>) -> Checked {
    let info = op.info();
    // What the slots that leave them open have agreed on so far.
    let mut open = Type::VOID;
    for (index, (&slot, ty)) in info.operands.iter().zip(operands).enumerate() {
        fit(op, slot, ty, &mut open)
            .map_err(|wanted| format!("operand {} has type {ty}, not {wanted}", index + 1))?;
    }
    if op.is(Properties::CONVERSION) {
        open.bits = 0;
    }
    if info.result != VOID {
        fit(op, info.result, result, &mut open)
            .map_err(|wanted| format!("the result has type {result}, not {wanted}"))?;
    }
    Ok(())
}

/// The error says what would fit.
#[inline(always)]
fn fit(op: Op, slot: Slot, ty: Type, open: &mut Type) -> Checked {
    if slot == BUFFER {
        require!(
            matches!((ty.bits, ty.components), (32, 1 | 4)),
            "32 or 32x4"
        );
        return Ok(());
    }
    if slot == LANES {
        require!(
            matches!((ty.bits, ty.components), (32, 1 | 4) | (64, 1)),
            "32, 64 or 32x4"
        );
        return Ok(());
    }
    let agreed = |fixed: u8, open: &mut u8, own: u8| {
        if fixed == 0 && *open == 0 {
            *open = own;
        }
        if fixed == 0 { *open } else { fixed }
    };
    let bits = agreed(slot.bits, &mut open.bits, ty.bits);
    let wanted = Type::vector(
        bits,
        agreed(slot.components, &mut open.components, ty.components),
    );
    require!(ty == wanted, "{wanted}");
    match slot.kind {
        Kind::Float => require!(bits >= 16, "a float of 16, 32 or 64 bits"),
        Kind::Int => require!(
            bits >= 8 || op.is(Properties::LOGICAL),
            "an integer of 8 bits or more"
        ),
        Kind::Bool | Kind::Any => {}
    }
    Ok(())
}

fn attributes(info: &Info, function: &Function, inst: &Inst, args: &[Value]) -> Checked {
    let (op, ty) = (inst.op, inst.ty);
    let first = args.first().map_or(Type::VOID, |&first| function[first].ty);
    let data = if ty == Type::VOID { first } else { ty };
    let is_cluster = |size: u32| size.count_ones() <= 1 && size <= 128;
    // RADV keeps the size of the LDS between merged stages beside their NIR.
    let is_lds_of_driver = info.is_from_driver && !info.shader_stage.has_workgroups();
    require!(
        !op.is(Properties::IN_SHARED) || info.shared_size > 0 || is_lds_of_driver,
        "the shader has no `shared_size:`"
    );
    require!(
        !op.is(Properties::IN_SCRATCH) || info.scratch_size > 0,
        "the shader has no `scratch:` size"
    );
    require!(
        op != Op::LoadConstant || !info.constant_data.is_empty(),
        "the shader has no `constant_data:`"
    );
    if op.is(Properties::GRAPHICS) {
        super::graphics::attributes(info, op, inst.attrs, data)?;
    }
    match inst.attrs {
        Attrs::Constant(bits) => require!(
            bits.get() <= ty.mask(),
            "the constant does not fit its type"
        ),
        Attrs::Swizzle(swizzle) => {
            require!(
                (0..ty.components).all(|c| swizzle.get(c) < first.components),
                "a {first} has no such component"
            );
        }
        Attrs::Memory(attrs) => memory(op, attrs, data)?,
        Attrs::Pair { .. } => require!(data.bits >= 32, "the elements have 32 or 64 bits"),
        Attrs::Barrier(barrier) => {
            require!(
                barrier.execution <= Scope::Workgroup,
                "workgroups cannot wait for each other"
            )
        }
        Attrs::Reduce {
            op: combine,
            cluster_size,
        } => {
            require!(
                Op::REDUCTIONS.contains(&combine),
                "`{}` is not a reduction",
                combine.name()
            );
            require!(
                is_cluster(cluster_size.into()),
                "the size of a cluster is a power of two"
            );
            require!(
                op == Op::Reduce || cluster_size == 0,
                "a scan has no clusters"
            );
            slots(combine, ty, [ty, ty].into_iter())?;
        }
        Attrs::Opaque { set, kind, .. } => {
            use shc_abi::DescriptorKind::*;
            require!(
                u32::from(set) < MAX_SETS,
                "there are only {MAX_SETS} descriptor sets"
            );
            require!(
                matches!(
                    kind,
                    TexelBuffer | SampledImage | StorageImage | Sampler | AccelerationStructure
                ),
                "a handle cannot be of the kind `{kind}`"
            );
        }
        Attrs::Resource { set, .. } => {
            require!(set < MAX_SETS, "there are only {MAX_SETS} descriptor sets")
        }
        Attrs::Arg { index, .. } => match &info.args {
            None => require!(index < MAX_ARGS, "there are at most {MAX_ARGS} arguments"),
            Some(list) => {
                let arg = list
                    .get(index as usize)
                    .ok_or_else(|| format!("the `args:` line has no entry {index}"))?;
                require!(
                    arg.in_vgprs == (op == Op::LoadVectorArgAmd),
                    "`{arg}` is in the other register file"
                );
                require!(
                    ty.components <= arg.dwords,
                    "`{arg}` is smaller than a {ty}"
                );
            }
        },
        Attrs::Lanes { pattern, .. } => {
            let valid = match op {
                Op::Dpp16ShiftAmd => (1..16).contains(&pattern.unsigned_abs()),
                Op::QuadSwizzleAmd => pattern & !0xff == QUAD_PATTERN,
                _ => (0..QUAD_PATTERN).contains(&pattern),
            };
            require!(valid, "{pattern} is not one of its patterns");
        }
        Attrs::Index(size) => require!(
            op != Op::Rotate || is_cluster(size),
            "the size of a cluster is a power of two"
        ),
        Attrs::Register { ty, length } => {
            require!(
                is_type(ty),
                "a register has 1 to 16 components of 1, 8, 16, 32 or 64 bits"
            );
            let bytes = u64::from(length) * u64::from(ty.total_bits().div_ceil(8));
            require!(
                bytes <= MAX_SCRATCH_SIZE.into(),
                "{bytes} bytes, but the most is {MAX_SCRATCH_SIZE}"
            );
        }
        Attrs::None | Attrs::Product(_) | Attrs::Image(_) => {}
        Attrs::Io(_) | Attrs::Barycentric(_) | Attrs::Export(_) | Attrs::Typed(_) => {}
    }
    Ok(())
}

fn memory(op: Op, memory: Memory, data: Type) -> Checked {
    let written = u32::from(memory.write_mask) & ((1 << data.components) - 1);
    require!(
        op.is(Properties::READS) || written != 0,
        "the write mask names no component of a {data}"
    );
    require!(
        op.is(Properties::IN_REGISTERS) || data.bits >= 8,
        "booleans cannot be in memory"
    );
    require!(
        memory.align_log2 <= 8 && u32::from(memory.align_offset) >> memory.align_log2 == 0,
        "a bad alignment"
    );
    atomic_fits(op, memory.atomic, data)
}

pub fn atomic_fits(op: Op, atomic: Option<AtomicOp>, data: Type) -> Checked {
    require!(
        atomic.is_some() == op.is_atomic(),
        "only atomics have an `atomic_op`, and all of them do"
    );
    if let Some(atomic) = atomic {
        require!(data.bits >= 32, "atomics have 32 or 64 bits");
        require!(
            (atomic == AtomicOp::CompareExchange) == op.is_atomic_swap(),
            "`cmpxchg` goes with the swap ops alone"
        );
    }
    Ok(())
}
