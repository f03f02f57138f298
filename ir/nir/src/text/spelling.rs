//! How ops and attribute values are spelled: today's names, which are printed, and the older ones
//! that are also read.

use crate::*;
use shc_support::HashMap;
use std::sync::LazyLock;

/// What the name of an op says about an instruction.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub op: Op,
    /// The size that ends a conversion's name, or the length that ends a `vec`'s; else 0.
    pub suffix: u8,
    /// Older dialects have an op for each kind of atomic and barrier.
    pub atomic: Option<AtomicOp>,
    pub barrier: Barrier,
    /// An image load with a residency code has a name of its own.
    pub is_sparse: bool,
}

impl Spelling {
    /// A name that says no more than the op.
    pub fn of(op: Op) -> Self {
        Self {
            op,
            suffix: 0,
            atomic: None,
            barrier: NO_BARRIER,
            is_sparse: false,
        }
    }
}

const ALIASES: &[(&str, Op)] = &[
    ("undef", Op::Undef),
    ("imov", Op::Mov),
    ("fmov", Op::Mov),
    ("fne", Op::Fneu),
    ("amul", Op::Imul),
    ("imul24_relaxed", Op::Imul24),
    ("umul24_relaxed", Op::Umul24),
    ("b2b1", Op::I2b1),
    ("load_work_group_id", Op::LoadWorkgroupId),
    ("load_num_work_groups", Op::LoadNumWorkgroups),
    ("load_local_group_size", Op::LoadWorkgroupSize),
    ("get_buffer_size", Op::GetSsboSize),
    ("load_global_constant", Op::LoadGlobal),
    ("fsin_normalized_2_pi", Op::FsinAmd),
    ("fcos_normalized_2_pi", Op::FcosAmd),
    ("ballot_relaxed", Op::Ballot),
    ("load_helper_invocation", Op::IsHelperInvocation),
    ("load_per_primitive_input", Op::LoadInput),
    ("discard", Op::Terminate),
    ("discard_if", Op::TerminateIf),
];

/// Conversions to medium precision, which is 16 bits.
const MEDIUM_PRECISION: [(&str, Op); 6] = [
    ("f2fmp", Op::F2f),
    ("i2imp", Op::I2i),
    ("f2imp", Op::F2i),
    ("f2ump", Op::F2u),
    ("i2fmp", Op::I2f),
    ("u2fmp", Op::U2f),
];

/// Each as `atomic_op=` has it, and as it ended the name of an op.
pub const ATOMICS: [(&str, &str, AtomicOp); 15] = [
    ("iadd", "add", AtomicOp::Iadd),
    ("imin", "imin", AtomicOp::Imin),
    ("umin", "umin", AtomicOp::Umin),
    ("imax", "imax", AtomicOp::Imax),
    ("umax", "umax", AtomicOp::Umax),
    ("iand", "and", AtomicOp::Iand),
    ("ior", "or", AtomicOp::Ior),
    ("ixor", "xor", AtomicOp::Ixor),
    ("xchg", "exchange", AtomicOp::Exchange),
    ("cmpxchg", "comp_swap", AtomicOp::CompareExchange),
    ("fadd", "fadd", AtomicOp::Fadd),
    ("fmin", "fmin", AtomicOp::Fmin),
    ("fmax", "fmax", AtomicOp::Fmax),
    ("inc_wrap", "inc_wrap", AtomicOp::IncrementWrap),
    ("dec_wrap", "dec_wrap", AtomicOp::DecrementWrap),
];

const ATOMIC_SPACES: [(&str, &str, Op, Op); 4] = [
    ("ssbo", "", Op::SsboAtomic, Op::SsboAtomicSwap),
    ("shared", "", Op::SharedAtomic, Op::SharedAtomicSwap),
    ("global", "", Op::GlobalAtomic, Op::GlobalAtomicSwap),
    (
        "global",
        "_amd",
        Op::GlobalAtomicAmd,
        Op::GlobalAtomicSwapAmd,
    ),
];

pub const NO_BARRIER: Barrier = barrier(Scope::None, Scope::None, false, false);

const fn barrier(execution: Scope, memory: Scope, shared: bool, buffers: bool) -> Barrier {
    Barrier {
        execution,
        memory,
        acquire: shared || buffers,
        release: shared || buffers,
        shared,
        buffers,
    }
}

/// What a barrier without attributes does.
const BARRIERS: [(&str, Barrier); 10] = [
    (
        "barrier",
        barrier(Scope::Workgroup, Scope::Workgroup, true, false),
    ),
    (
        "control_barrier",
        barrier(Scope::Workgroup, Scope::None, false, false),
    ),
    (
        "memory_barrier",
        barrier(Scope::None, Scope::Device, true, true),
    ),
    (
        "memory_barrier_buffer",
        barrier(Scope::None, Scope::Device, false, true),
    ),
    (
        "memory_barrier_atomic_counter",
        barrier(Scope::None, Scope::Device, false, true),
    ),
    (
        "memory_barrier_shared",
        barrier(Scope::None, Scope::Workgroup, true, false),
    ),
    (
        "memory_barrier_image",
        barrier(Scope::None, Scope::Device, false, true),
    ),
    (
        "group_memory_barrier",
        barrier(Scope::None, Scope::Workgroup, true, true),
    ),
    ("scoped_barrier", NO_BARRIER),
    ("scoped_memory_barrier", NO_BARRIER),
];

/// In the order of the bits that older dialects print as a number.
pub const ACCESS: [(&str, Access); 8] = [
    ("coherent", Access::COHERENT),
    ("restrict", Access::RESTRICT),
    ("volatile", Access::VOLATILE),
    ("writeonly", Access::WRITE_ONLY),
    ("readonly", Access::READ_ONLY),
    ("non-uniform", Access::NON_UNIFORM),
    ("reorderable", Access::REORDERABLE),
    ("non-temporal", Access::NON_TEMPORAL),
];

pub const SCOPES: [(&str, Scope); 6] = [
    ("NONE", Scope::None),
    ("INVOCATION", Scope::Invocation),
    ("SUBGROUP", Scope::Subgroup),
    ("WORKGROUP", Scope::Workgroup),
    ("QUEUE_FAMILY", Scope::QueueFamily),
    ("DEVICE", Scope::Device),
];

/// By Mesa's numbers.
pub const DERIVATIVE_GROUPS: [(&str, Option<DerivativeGroup>); 3] = [
    ("0", None),
    ("1", Some(DerivativeGroup::Quads)),
    ("2", Some(DerivativeGroup::Linear)),
];

pub const HINTS: [(&str, Hint); 2] = [("unroll", Hint::Unroll), ("dont_unroll", Hint::DontUnroll)];

/// What may follow the name of an ALU op, each after a dot.
pub const FLAGS: [(&str, Flags); 5] = [
    ("nsw", Flags::NO_SIGNED_WRAP),
    ("nuw", Flags::NO_UNSIGNED_WRAP),
    ("sz", Flags::PRESERVE_SIGNED_ZERO),
    ("inf", Flags::PRESERVE_INFINITY),
    ("nan", Flags::PRESERVE_NAN),
];

/// `float_controls_execution_mode` has three bits, one for each width, for each of these in turn:
/// the three `PRESERVED`, denormals kept, denormals flushed, rounding to nearest even, rounding
/// toward zero.
const PRESERVED: [Flags; 3] = [
    Flags::PRESERVE_SIGNED_ZERO,
    Flags::PRESERVE_INFINITY,
    Flags::PRESERVE_NAN,
];

/// `None` if the bits contradict each other or are unknown.
pub fn float_modes(controls: u32) -> Option<[FloatMode; 3]> {
    let modes = [0, 1, 2].map(|width| {
        let has = |field: usize| controls >> (3 * field + width) & 1 != 0;
        FloatMode {
            preserve: (0..3)
                .filter(|&field| has(field))
                .map(|field| PRESERVED[field])
                .collect(),
            denormals: match (has(3), has(4)) {
                (true, _) => Denormals::Preserve,
                (_, true) => Denormals::Flush,
                _ => Denormals::Any,
            },
            rounding: match (has(5), has(6)) {
                (true, _) => Rounding::NearestEven,
                (_, true) => Rounding::TowardZero,
                _ => Rounding::Any,
            },
        }
    });
    (float_controls(modes) == controls).then_some(modes)
}

/// Mesa 26 marks each instruction with what it preserves, and the other fields have moved down to
/// bit 0.
pub fn float_modes_of_mesa_26(controls: u32) -> Option<[FloatMode; 3]> {
    let mut modes = float_modes(controls.checked_mul(1 << (3 * PRESERVED.len()))?)?;
    // In 25.0 the bits for rounding toward zero kept denormals, and no dump gives its version.
    // Keeping them is allowed where nothing is asked, so no release between the two loses its
    // denormals.
    for mode in modes
        .iter_mut()
        .filter(|mode| mode.rounding == Rounding::TowardZero)
    {
        if mode.denormals == Denormals::Any {
            mode.denormals = Denormals::Preserve;
        }
    }
    Some(modes)
}

pub fn float_controls(modes: [FloatMode; 3]) -> u32 {
    let mut controls = 0;
    for (width, mode) in modes.into_iter().enumerate() {
        let fields = PRESERVED
            .map(|flag| mode.preserve.contains(flag))
            .into_iter()
            .chain([
                mode.denormals == Denormals::Preserve,
                mode.denormals == Denormals::Flush,
                mode.rounding == Rounding::NearestEven,
                mode.rounding == Rounding::TowardZero,
            ]);
        controls |= fields
            .enumerate()
            .map(|(field, has)| u32::from(has) << (3 * field + width))
            .sum::<u32>();
    }
    controls
}

/// The letters of a vector's components.
pub fn component_letters(components: u8) -> &'static [u8] {
    if components > 4 {
        b"abcdefghijklmnop"
    } else {
        b"xyzw"
    }
}

pub fn component(letter: u8) -> Option<u8> {
    match letter {
        b'x'..=b'z' => Some(letter - b'x'),
        b'w' => Some(3),
        b'a'..=b'p' => Some(letter - b'a'),
        _ => None,
    }
}

/// Looks a word up in one of the tables above.
pub fn find<T: Copy>(table: &[(&str, T)], word: &[u8]) -> Option<T> {
    table
        .iter()
        .find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(word))
        .map(|&(_, item)| item)
}

static NAMES: LazyLock<HashMap<Box<[u8]>, Spelling>> = LazyLock::new(all_names);

pub fn op(name: &[u8]) -> Option<&'static Spelling> {
    NAMES.get(name)
}

pub fn op_names<'a>() -> impl Iterator<Item = &'a str> {
    NAMES.keys().filter_map(|name| str::from_utf8(name).ok())
}

fn all_names() -> HashMap<Box<[u8]>, Spelling> {
    let mut names = HashMap::default();
    let mut add = |name: &str, spelling| names.insert(name.as_bytes().into(), spelling);
    for &op in Op::ALL {
        let suffixes = match op {
            Op::Vec => (1..=16).collect(),
            _ if op.is(Properties::CONVERSION) => vec![8, 16, 32, 64],
            _ => {
                add(op.name(), Spelling::of(op));
                continue;
            }
        };
        for suffix in suffixes {
            add(
                &format!("{}{suffix}", op.name()),
                Spelling {
                    suffix,
                    ..Spelling::of(op)
                },
            );
        }
    }
    for &(name, op) in ALIASES {
        add(name, Spelling::of(op));
    }
    add(
        super::image::SPARSE_LOAD,
        Spelling {
            is_sparse: true,
            ..Spelling::of(Op::BindlessImageLoad)
        },
    );
    for (name, op) in MEDIUM_PRECISION {
        add(
            name,
            Spelling {
                suffix: 16,
                ..Spelling::of(op)
            },
        );
    }
    for (name, barrier) in BARRIERS {
        add(
            name,
            Spelling {
                barrier,
                ..Spelling::of(Op::Barrier)
            },
        );
    }
    for (space, ending, single, swap) in ATOMIC_SPACES {
        for (_, old, atomic) in ATOMICS {
            let op = if atomic == AtomicOp::CompareExchange {
                swap
            } else {
                single
            };
            add(
                &format!("{space}_atomic_{old}{ending}"),
                Spelling {
                    atomic: Some(atomic),
                    ..Spelling::of(op)
                },
            );
        }
    }
    names
}
