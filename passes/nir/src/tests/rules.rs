//! Every rule and expansion, on edge values, against the interpreter's result for its pattern.

use crate::lower::legalize::{alu, float};
use fastrand::Rng;
use shc_nir::simplify::{Pattern, RULES, Rule, Rules, Simplifier, float_bits};
use shc_nir::*;

const LANES: usize = 64;
const SIZES: [u8; 5] = [1, 8, 16, 32, 64];
/// An instance is run when its rule applies. Some guards are rarely met, so there are many
/// attempts.
const WANTED_RUNS: usize = 24;
const MOST_ATTEMPTS: usize = 6000;

/// An instance of a pattern.
#[derive(Clone, Debug)]
enum Tree {
    Op(Op, u8, Vec<Tree>),
    /// An input, ANDed with a mask that gives the simplifier facts about it.
    Input {
        index: usize,
        bits: u8,
        mask: u64,
        is_uniform: bool,
    },
    Constant(u8, u64),
    Undefined(u8),
}

impl Tree {
    fn bits(&self) -> u8 {
        let (Self::Op(_, bits, _)
        | Self::Input { bits, .. }
        | Self::Constant(bits, _)
        | Self::Undefined(bits)) = *self;
        bits
    }
}

fn edge_integer(rng: &mut Rng, bits: u8) -> u64 {
    let power = 1u64 << rng.u8(..bits);
    let value = match rng.u8(..10) {
        0 | 1 => rng.u64(..3),
        2 => rng.u64(..34),
        3 => 8 * rng.u64(..5),
        4 => power,
        5 => power - 1,
        6 => power.wrapping_neg(),
        7 => (1u64 << (bits - 1))
            .wrapping_add(rng.u64(..3))
            .wrapping_sub(1),
        _ => rng.u64(..) >> (64 - rng.u8(1..=bits)),
    };
    (if rng.u8(..8) == 0 { !value } else { value }) & Type::scalar(bits).mask()
}

/// With `is_tame`, a number on which a few operations are exact.
fn edge_float(rng: &mut Rng, bits: u8, is_tame: bool) -> u64 {
    const SPECIAL: [f64; 10] = [
        0.0,
        0.5,
        1.0,
        2.5,
        65504.0,
        65520.0,
        2049.0,
        4294967296.0,
        f64::INFINITY,
        f64::NAN,
    ];
    let magnitude = match rng.u8(..3) {
        _ if is_tame => f64::from(rng.u8(1..16)) / 4.0,
        0 => return edge_integer(rng, bits),
        1 => SPECIAL[rng.usize(..SPECIAL.len())],
        _ => rng.f64() * f64::from(rng.i32(-26..40)).exp2(),
    };
    float_bits(bits, if rng.bool() { magnitude } else { -magnitude })
}

struct Instance<'a> {
    rng: &'a mut Rng,
    names: [Option<Tree>; 6],
    is_float: [bool; 4],
    /// Floats are inexact, which allows the rules that need it, and tame.
    is_tame: bool,
}

impl Instance<'_> {
    fn size(&mut self, slot: Slot, op: Op) -> u8 {
        let least = match slot.kind {
            Kind::Float => 2,
            Kind::Int if !op.is(Properties::LOGICAL) => 1,
            _ => 0,
        };
        if slot.bits == 0 {
            SIZES[self.rng.usize(least..SIZES.len())]
        } else {
            slot.bits
        }
    }

    fn grow(&mut self, pattern: &Pattern, bits: u8, kind: Kind) -> Option<Tree> {
        Some(match *pattern {
            Pattern::Int(number) => Tree::Constant(bits, number & Type::scalar(bits).mask()),
            Pattern::Float(number) => Tree::Constant(bits, float_bits(bits, number)),
            Pattern::Name(index) => {
                let fresh = self.leaf(index, bits, kind);
                let tree = self.names[index].get_or_insert(fresh).clone();
                (tree.bits() == bits).then_some(tree)?
            }
            Pattern::Op(op, operands) => {
                let info = op.info();
                let keeps_size = info.result.bits == 0 && !op.is(Properties::CONVERSION);
                let open = info.operands.iter().find(|slot| slot.bits == 0);
                let size = if keeps_size {
                    bits
                } else {
                    open.map_or(0, |&slot| self.size(slot, op))
                };
                let mut trees = Vec::new();
                for (pattern, slot) in operands.iter().zip(info.operands) {
                    trees.push(self.grow(
                        pattern,
                        if slot.bits == 0 { size } else { slot.bits },
                        slot.kind,
                    )?);
                }
                let is_too_small = info.result.kind == Kind::Float && bits < 16;
                (!is_too_small && (info.result.bits == 0 || info.result.bits == bits))
                    .then_some(Tree::Op(op, bits, trees))?
            }
        })
    }

    fn leaf(&mut self, index: usize, bits: u8, kind: Kind) -> Tree {
        let is_float = kind == Kind::Float && bits >= 16;
        let all = Type::scalar(bits).mask();
        match self.rng.u8(..16) {
            choice if index >= 4 || choice < 3 => Tree::Constant(
                bits,
                if is_float {
                    edge_float(self.rng, bits, self.is_tame)
                } else {
                    edge_integer(self.rng, bits)
                },
            ),
            3 if kind == Kind::Any => Tree::Undefined(bits),
            choice => {
                self.is_float[index] |= is_float;
                let mask = if is_float || bits == 1 || choice < 9 {
                    all
                } else {
                    edge_integer(self.rng, bits).max(1)
                };
                Tree::Input {
                    index,
                    bits,
                    mask,
                    is_uniform: self.rng.u8(..4) == 0,
                }
            }
        }
    }
}

/// Builds the tree as it stands but for its root, which the rule replaces if one is given. None if
/// that does not apply.
fn shader(tree: &Tree, rule: Option<&Rule>, flags: Flags, info: &Info) -> Option<Shader> {
    fn place(s: &mut Simplifier, binding: u32) -> [Value; 2] {
        let zero = s.constant(32, 0);
        let lane = s.inst(Op::LoadLocalInvocationIndex, Type::B32, &[], Attrs::None);
        [
            s.inst(
                Op::VulkanResourceIndex,
                Type::B32,
                &[zero],
                Attrs::Resource { set: 0, binding },
            ),
            build!(s, (Ishl lane 3)),
        ]
    }
    fn emit(s: &mut Simplifier, tree: &Tree, made: &mut Vec<(String, Value)>) -> Value {
        let key = format!("{tree:?}");
        if let Some(&(_, value)) = made.iter().find(|(known, _)| *known == key) {
            return value;
        }
        let value = match *tree {
            Tree::Constant(bits, value) => s.constant(bits, value),
            Tree::Undefined(bits) => s.undef(bits),
            Tree::Input {
                index,
                bits,
                mask,
                is_uniform,
            } => {
                let mut place = place(s, index as u32);
                if is_uniform {
                    place[1] = s.constant(32, 0);
                }
                let loaded = s.inst(
                    Op::LoadSsbo,
                    Type::scalar(bits.max(8)),
                    &place,
                    Attrs::Memory(Memory::aligned(8)),
                );
                if bits == 1 {
                    build!(s, (Bitnz loaded 0))
                } else {
                    build!(s, (Iand loaded mask))
                }
            }
            Tree::Op(op, bits, ref operands) => {
                let args: Vec<_> = operands
                    .iter()
                    .map(|operand| emit(s, operand, made))
                    .collect();
                s.inst(op, Type::scalar(bits), &args, Attrs::None)
            }
        };
        made.push((key, value));
        value
    }
    let Tree::Op(op, bits, ref operands) = *tree else {
        return None;
    };
    let mut s = Simplifier::default();
    s.restart(info);
    (s.verbatim, s.flags) = (true, flags);
    let mut made = Vec::new();
    let args: Vec<_> = operands
        .iter()
        .map(|operand| emit(&mut s, operand, &mut made))
        .collect();
    let size = s.operand_size(op, &args);
    let result = match rule {
        Some(rule) if rule.sizes & size == 0 => return None,
        Some(rule) => {
            s.verbatim = false;
            rule.apply(&mut s, &args, size, bits)?
        }
        None => s.inst(op, Type::scalar(bits), &args, Attrs::None),
    };
    assert_eq!(s.ty(result).bits, bits, "{tree:?}");
    let result = if bits == 1 {
        build!(s, (B2i 8 result))
    } else {
        result
    };
    let [buffer, offset] = place(&mut s, 4);
    s.inst(
        Op::StoreSsbo,
        Type::VOID,
        &[result, buffer, offset],
        Attrs::Memory(Memory::aligned(8)),
    );
    let mut shader = Shader::new(info.clone(), Default::default());
    s.finish_into(&mut shader.main);
    Some(shader)
}

fn run(shader: &Shader, inputs: &[Vec<u64>]) -> Vec<u64> {
    let mut buffers: Vec<Vec<u8>> = inputs
        .iter()
        .map(|input| input.iter().flat_map(|word| word.to_le_bytes()).collect())
        .collect();
    buffers.push(vec![0; 8 * LANES]);
    let bind = |buffer| BoundBuffer {
        set: 0,
        binding: buffer as u32,
        buffer,
        offset: 0,
        size: u32::MAX,
    };
    let dispatch = Dispatch {
        bindings: (0..buffers.len()).map(bind).collect(),
        ..Dispatch::default()
    };
    interpret(shader, &dispatch, &mut buffers).unwrap();
    buffers[inputs.len()]
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u64::from_le_bytes(bytes))
        .collect()
}

fn as_float(bits: u8, raw: u64) -> f64 {
    match bits {
        16 => half::f16::from_bits(raw as u16).to_f64(),
        32 => f32::from_bits(raw as u32).into(),
        _ => f64::from_bits(raw),
    }
}

/// The ops that Vulkan defines only approximately, with the error that each size is allowed here.
fn tolerance(op: Op, bits: u8) -> Option<f64> {
    use Op::*;
    matches!(
        op,
        Fdiv | Fpow | Fsin | Fcos | FsinAmd | FcosAmd | Fexp2 | Flog2 | Frcp
    )
    .then_some(match (op, bits) {
        (_, 16) => 4e-3,
        (Fdiv, 64) => 3e-16,
        _ => 1e-6,
    })
}

fn agree(tree: &Tree, is_tame: bool, expected: u64, found: u64) -> bool {
    let Tree::Op(op, bits, ref operands) = *tree else {
        return false;
    };
    let is_undefined = operands
        .iter()
        .any(|operand| matches!(operand, Tree::Undefined(_)));
    let may_be_unspecified =
        is_undefined || bits > 1 && !matches!(op, Op::Iadd | Op::Iand | Op::Ior);
    if expected == found
        || may_be_unspecified && expected == UNSPECIFIED & Type::scalar(bits).mask()
    {
        return true;
    }
    let [expected, found] = [expected, found].map(|raw| as_float(bits, raw));
    op.info().result.kind == Kind::Float
        && (expected.is_nan() && found.is_nan()
            || is_tame && expected == found
            // A negative base is outside the op's domain.
            || op == Op::Fpow && found.is_nan()
            || tolerance(op, bits).is_some_and(|error| (expected - found).abs() <= error * expected.abs().max(1.0)))
}

/// `is_seen` says whether the simplifier can give an instance to these rules.
fn check(rules: &Rules, is_seen: impl Fn(&Tree) -> bool) {
    let mut faults = Vec::new();
    for (index, rule) in rules.rules.iter().enumerate() {
        let Pattern::Op(root, _) = rule.pattern else {
            panic!("{:?} is not an op", rule.pattern)
        };
        let mut rng = Rng::with_seed(index as u64);
        let mut runs = 0;
        for _ in 0..MOST_ATTEMPTS {
            let is_tame = rng.u8(..4) == 0
                || tolerance(root, 32).is_some()
                || matches!(root, Op::Fmod | Op::Frem);
            let mut instance = Instance {
                rng: &mut rng,
                names: Default::default(),
                is_float: [false; 4],
                is_tame,
            };
            let bits = instance.size(root.info().result, root);
            let Some(tree) = instance.grow(&rule.pattern, bits, Kind::Any) else {
                continue;
            };
            let is_float = instance.is_float;
            let mut info = Info::compute([LANES as u32, 1, 1]);
            info.wave_size = Some(64);
            info.float_modes = [FloatMode {
                denormals: Denormals::Preserve,
                ..FloatMode::default()
            }; 3];
            if matches!(root, Op::F2f16Rtne | Op::F2f | Op::PackHalf2x16Split) && rng.bool() {
                info.float_modes
                    .iter_mut()
                    .for_each(|mode| mode.rounding = Rounding::TowardZero);
            }
            let flags = if is_tame {
                Flags::empty()
            } else {
                Flags::EXACT
            };
            let Some(before) =
                shader(&tree, None, flags, &info).filter(|before| validate(before).is_ok())
            else {
                continue;
            };
            if !is_seen(&tree)
                || rules.rules[..index]
                    .iter()
                    .any(|earlier| shadows(earlier, root, &tree, flags, &info))
            {
                continue;
            }
            let Some(after) = shader(&tree, Some(rule), flags, &info) else {
                continue;
            };
            validate(&after).unwrap();
            let inputs = instance_inputs(&mut rng, &tree, is_float, is_tame);
            let (expected, found) = (run(&before, &inputs), run(&after, &inputs));
            if let Some(lane) =
                (0..LANES).find(|&lane| !agree(&tree, is_tame, expected[lane], found[lane]))
            {
                let operands: Vec<_> = inputs.iter().map(|input| input[lane]).collect();
                faults.push(format!(
                    "{tree:x?} on {operands:x?} gives {:#x}, not {:#x}",
                    found[lane], expected[lane]
                ));
                break;
            }
            runs += 1;
            if runs == WANTED_RUNS {
                break;
            }
        }
        if runs == 0 {
            faults.push(format!("{:?} never applied without a fault", rule.pattern));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A rule may rely on the earlier ones not having applied.
fn shadows(earlier: &Rule, root: Op, tree: &Tree, flags: Flags, info: &Info) -> bool {
    matches!(earlier.pattern, Pattern::Op(op, _) if op == root)
        && shader(tree, Some(earlier), flags, info).is_some()
}

fn instance_inputs(
    rng: &mut Rng,
    tree: &Tree,
    is_float: [bool; 4],
    is_tame: bool,
) -> Vec<Vec<u64>> {
    let mut sizes = [8; 4];
    let mut trees = vec![tree];
    while let Some(tree) = trees.pop() {
        match *tree {
            Tree::Op(_, _, ref operands) => trees.extend(operands),
            Tree::Input { index, bits, .. } => sizes[index] = bits,
            _ => {}
        }
    }
    let mut value = |index: usize| match is_float[index] && sizes[index] >= 16 {
        true => edge_float(rng, sizes[index], is_tame),
        false => edge_integer(rng, sizes[index]),
    };
    (0..4)
        .map(|index| (0..LANES).map(|_| value(index)).collect())
        .collect()
}

fn is_native(tree: &Tree) -> bool {
    let Tree::Op(op, bits, ref operands) = *tree else {
        return true;
    };
    alu::is_native(op, operands[usize::from(op == Op::Bcsel)].bits(), bits)
}

#[test]
fn algebraic_rules_keep_the_result() {
    check(&RULES, |_| true);
}

#[test]
fn cheaper_forms_keep_the_result() {
    check(&alu::CHEAPER, is_native);
}

#[test]
fn expansions_keep_the_result() {
    check(&alu::EXPANSIONS, |tree| !is_native(tree));
    check(&float::EXPANSIONS, |tree| !is_native(tree));
}
