//! The operators of source programs: how each is written in GLSL, and what it gives on the host.
//!
//! Each has one defined result for all operands, so shift counts are masked and divisors are not 0.

/// An operation on words. A boolean is 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct Operator {
    /// `$0`, `$1` and `$2` stand for the operands.
    pub glsl: &'static str,
    /// Operands that the operator lacks are 0.
    pub apply: fn([u32; 3]) -> u32,
}

const fn operator(glsl: &'static str, apply: fn([u32; 3]) -> u32) -> Operator {
    Operator { glsl, apply }
}

impl Operator {
    /// The number of operands.
    pub fn arity(self) -> usize {
        ["$0", "$1", "$2"]
            .iter()
            .filter(|&operand| self.glsl.contains(operand))
            .count()
    }
}

pub const ADD: Operator = operator("($0 + $1)", |[a, b, _]| a.wrapping_add(b));
pub const SUBTRACT: Operator = operator("($0 - $1)", |[a, b, _]| a.wrapping_sub(b));
pub const MULTIPLY: Operator = operator("($0 * $1)", |[a, b, _]| a.wrapping_mul(b));
pub const XOR: Operator = operator("($0 ^ $1)", |[a, b, _]| a ^ b);
pub const MINIMUM: Operator = operator("min($0, $1)", |[a, b, _]| a.min(b));
/// Only for a constant divisor that is not 0.
pub const REMAINDER: Operator = operator("($0 % $1)", |[a, b, _]| a % b);
/// The first operand is a boolean.
pub const SELECT: Operator = operator(
    "($0 ? $1 : $2)",
    |[holds, a, b]| if holds != 0 { a } else { b },
);
pub const FROM_BOOL: Operator = operator("uint($0)", |[holds, ..]| holds);

/// From integers to an integer.
pub const ARITHMETIC: [Operator; 24] = [
    ADD,
    ADD,
    SUBTRACT,
    MULTIPLY,
    XOR,
    XOR,
    MINIMUM,
    operator("max($0, $1)", |[a, b, _]| a.max(b)),
    operator("($0 & $1)", |[a, b, _]| a & b),
    operator("($0 | $1)", |[a, b, _]| a | b),
    operator("(~$0)", |[a, ..]| !a),
    operator("($0 << ($1 & 31u))", |[a, b, _]| a << (b & 31)),
    operator("($0 >> ($1 & 31u))", |[a, b, _]| a >> (b & 31)),
    operator("uint(int($0) >> ($1 & 31u))", |[a, b, _]| {
        (a as i32 >> (b & 31)) as u32
    }),
    operator("uint(max(int($0), int($1)))", |[a, b, _]| {
        (a as i32).max(b as i32) as u32
    }),
    operator("($0 / ($1 | 1u))", |[a, b, _]| a / (b | 1)),
    operator("uint(int($0) / 7)", |[a, ..]| (a as i32 / 7) as u32),
    operator("uint(bitCount($0))", |[a, ..]| a.count_ones()),
    operator("uint(findMSB($0))", |[a, ..]| {
        a.checked_ilog2().unwrap_or(u32::MAX)
    }),
    operator("bitfieldReverse($0)", |[a, ..]| a.reverse_bits()),
    operator("bitfieldExtract($0, int($1 & 15u), 9)", |[a, b, _]| {
        a >> (b & 15) & 0x1ff
    }),
    operator("bitfieldInsert($0, $1, 8, 8)", |[a, b, _]| {
        a & !0xff00 | (b & 0xff) << 8
    }),
    // These numbers are small enough for a float to hold every step exactly.
    operator(
        "uint(float($0 & 255u) * float($1 & 255u) + float($2 & 255u))",
        |[a, b, c]| (a & 255) * (b & 255) + (c & 255),
    ),
    operator(
        "(uvec3($0, $1, $2).zxy + uvec3(1u, 2u, 3u)).y",
        |[a, ..]| a.wrapping_add(2),
    ),
];

pub const LESS: Operator = operator("($0 < $1)", |[a, b, _]| (a < b).into());
pub const SIGNED_LESS: Operator = operator("(int($0) < int($1))", |[a, b, _]| {
    ((a as i32) < b as i32).into()
});
pub const AT_LEAST: Operator = operator("($0 >= $1)", |[a, b, _]| (a >= b).into());
pub const EQUAL: Operator = operator("($0 == $1)", |[a, b, _]| (a == b).into());
pub const NOT_EQUAL: Operator = operator("($0 != $1)", |[a, b, _]| (a != b).into());

/// From integers to a boolean.
pub const COMPARISONS: [Operator; 8] = [
    LESS,
    SIGNED_LESS,
    NOT_EQUAL,
    EQUAL,
    AT_LEAST,
    operator("($0 > $1)", |[a, b, _]| (a > b).into()),
    operator("(int($0) <= int($1))", |[a, b, _]| {
        (a as i32 <= b as i32).into()
    }),
    operator("(($0 & 3u) == ($1 & 3u))", |[a, b, _]| {
        (a & 3 == b & 3).into()
    }),
];

pub const AND: Operator = operator("($0 && $1)", |[a, b, _]| a & b);
pub const OR: Operator = operator("($0 || $1)", |[a, b, _]| a | b);

/// From booleans to a boolean.
pub const LOGIC: [Operator; 4] = [
    AND,
    OR,
    operator("($0 ^^ $1)", |[a, b, _]| a ^ b),
    operator("(!$0)", |[a, ..]| a ^ 1),
];

/// Atomics whose outcome does not depend on their order. The first operand is the memory.
pub const ATOMICS: [Operator; 4] = [
    operator("atomicAdd($0, $1)", ADD.apply),
    operator("atomicXor($0, $1)", XOR.apply),
    operator("atomicMax($0, $1)", |[a, b, _]| a.max(b)),
    operator("atomicOr($0, $1)", |[a, b, _]| a | b),
];

/// The ways to raise the flag `$0`, and to wait until another wave has raised it.
pub const SIGNALS: [&str; 4] = [
    "$0 = 1u;",
    "atomicExchange($0, 1u);",
    "atomicAdd($0, 1u);",
    "atomicStore($0, 1u, gl_ScopeWorkgroup, 0, 0);",
];
pub const WAITS: [&str; 6] = [
    "while ($0 == 0u) {}",
    "do { memoryBarrier(); } while ($0 == 0u);",
    "for (;;) { if ($0 != 0u) break; }",
    "while (atomicOr($0, 0u) == 0u) {}",
    "while (atomicCompSwap($0, 1u, 1u) != 1u) {}",
    "while (atomicLoad($0, gl_ScopeWorkgroup, 0, 0) == 0u) {}",
];
