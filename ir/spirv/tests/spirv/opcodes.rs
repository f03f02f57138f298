//! Each arithmetic instruction at each width, against Rust's arithmetic and Vulkan's bounds on the
//! error.
//!
//! The operands travel as one component of a vector of three, so that the paired and the single
//! 16-bit forms both run.

use crate::kernel::{Kernel, LANES};
use crate::{float_bits, float_value};
use fastrand::Rng;
use std::f64::consts::PI;
use std::fmt::Write;
use std::ops::Range;

const CASES: usize = 4 * LANES;

/// An instruction as `Op...`, or as an extended set and a name, with the names of its scalar types.
struct Instruction<'a> {
    name: &'a str,
    operands: Vec<String>,
    result: String,
}

impl Instruction<'_> {
    fn body(&self) -> String {
        let Self {
            name,
            operands,
            result,
        } = self;
        let mut body = "%component = OpUMod %u32 %id %u32_3\n".to_owned();
        let mut list = String::new();
        for (ty, input) in operands.iter().zip(["%a", "%b", "%c"]) {
            let bits = &ty[1..];
            writeln!(body, "{input}_bits = OpUConvert %u{bits} {input}\n{input}_scalar = OpBitcast %{ty} {input}_bits")
                .unwrap();
            writeln!(body, "{input}_rest = OpUndef %v3{ty}").unwrap();
            writeln!(body, "{input}_vector = OpVectorInsertDynamic %v3{ty} {input}_rest {input}_scalar %component")
                .unwrap();
            let is_count = name.starts_with("OpBitField") && input != "%a";
            write!(
                list,
                " {input}_{}",
                if is_count { "scalar" } else { "vector" }
            )
            .unwrap();
        }
        let (op, function) = if name.starts_with("Op") {
            (*name, "")
        } else {
            ("OpExtInst", *name)
        };
        writeln!(body, "%vector = {op} %v3{result} {function}{list}").unwrap();
        writeln!(
            body,
            "%scalar = OpVectorExtractDynamic %{result} %vector %component"
        )
        .unwrap();
        body + &match result.as_str() {
            "bool" => "%bits = OpSelect %u32 %scalar %u32_1 %u32_0".to_owned(),
            _ => format!("%bits = OpBitcast %u{} %scalar", &result[1..]),
        } + "\n%result = OpUConvert %u64 %bits"
    }

    /// Runs it on inputs from `input`, and gives the first that `accepts` finds fault with in each
    /// engine.
    fn faults(
        &self,
        modes: &str,
        mut input: impl FnMut(&mut Rng) -> u64,
        accepts: impl Fn([u64; 3], u64) -> bool,
    ) -> Vec<String> {
        let body = self.body();
        let mut random = Rng::with_seed(body.bytes().map(u64::from).sum());
        let inputs: Vec<[u64; 3]> = (0..CASES)
            .map(|_| std::array::from_fn(|_| input(&mut random)))
            .collect();
        let kernel = Kernel {
            modes,
            body: &body,
            ..Kernel::PLAIN
        };
        let fault = |(engine, results): (String, Vec<u64>)| {
            let (input, result) = inputs
                .iter()
                .zip(results)
                .find(|&(&input, result)| !accepts(input, result))?;
            Some(format!(
                "{} {:?}, {engine}: {input:x?} gave {result:#x}",
                self.name, self.operands
            ))
        };
        kernel
            .run(&inputs, random.usize(..))
            .filter_map(fault)
            .collect()
    }
}

fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

fn edgy_integer(random: &mut Rng, bits: u32) -> u64 {
    let edges = [
        0,
        1,
        u64::MAX,
        1 << (bits - 1),
        mask(bits) / 2,
        random.u64(..u64::from(bits)),
        random.u64(..9),
        random.u64(..),
    ];
    edges[random.usize(..edges.len() + 2).min(edges.len() - 1)] & mask(bits)
}

/// The operands as unsigned and as signed numbers, and their width. There is no result where SPIR-V
/// defines none.
type IntegerModel = fn([i128; 3], [i128; 3], u32) -> Option<i128>;

fn median<T: PartialOrd + Copy>(mut values: [T; 3]) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values[1]
}

fn top_bit(value: i128) -> Option<i128> {
    Some(value.checked_ilog2().map_or(-1, i128::from))
}

fn field(value: i128, [_, offset, count]: [i128; 3], bits: u32) -> Option<i128> {
    (offset + count <= bits.into()).then(|| value >> offset & ((1 << count) - 1))
}

const INTEGER_OPS: &[(&str, usize, IntegerModel)] = &[
    ("OpIAdd", 2, |u, _, _| Some(u[0] + u[1])),
    ("OpISub", 2, |u, _, _| Some(u[0] - u[1])),
    ("OpIMul", 2, |_, s, _| Some(s[0] * s[1])),
    ("OpUDiv", 2, |u, _, _| u[0].checked_div(u[1])),
    ("OpUMod", 2, |u, _, _| u[0].checked_rem(u[1])),
    ("OpSDiv", 2, |_, s, bits| {
        s[0].checked_div(s[1])
            .filter(|&quotient| quotient != 1 << (bits - 1))
    }),
    ("OpSRem", 2, |_, s, _| {
        s[0].checked_rem(s[1]).filter(|_| s[1] != -1)
    }),
    ("OpSMod", 2, |_, s, _| {
        Some((s[0].checked_rem(s[1])? + s[1]) % s[1]).filter(|_| s[1] != -1)
    }),
    ("OpSNegate", 1, |_, s, _| Some(-s[0])),
    ("OpNot", 1, |u, _, _| Some(!u[0])),
    ("OpBitwiseAnd", 2, |u, _, _| Some(u[0] & u[1])),
    ("OpBitwiseOr", 2, |u, _, _| Some(u[0] | u[1])),
    ("OpBitwiseXor", 2, |u, _, _| Some(u[0] ^ u[1])),
    ("OpShiftLeftLogical", 2, |u, _, bits| {
        (u[1] < bits.into()).then(|| u[0] << u[1])
    }),
    ("OpShiftRightLogical", 2, |u, _, bits| {
        (u[1] < bits.into()).then(|| u[0] >> u[1])
    }),
    ("OpShiftRightArithmetic", 2, |u, s, bits| {
        (u[1] < bits.into()).then(|| s[0] >> u[1])
    }),
    ("OpBitReverse", 1, |u, _, bits| {
        Some(u[0].reverse_bits() >> (128 - bits))
    }),
    ("OpBitCount", 1, |u, _, _| Some(u[0].count_ones().into())),
    ("OpBitFieldUExtract", 3, |u, _, bits| field(u[0], u, bits)),
    ("OpBitFieldSExtract", 3, |u, _, bits| {
        field(u[0], u, bits).map(|field| field - ((2 * field) & (1 << u[2])))
    }),
    ("%glsl SAbs", 1, |_, s, _| Some(s[0].abs())),
    ("%glsl SSign", 1, |_, s, _| Some(s[0].signum())),
    ("%glsl UMin", 2, |u, _, _| Some(u[0].min(u[1]))),
    ("%glsl SMin", 2, |_, s, _| Some(s[0].min(s[1]))),
    ("%glsl UMax", 2, |u, _, _| Some(u[0].max(u[1]))),
    ("%glsl SMax", 2, |_, s, _| Some(s[0].max(s[1]))),
    ("%glsl UClamp", 3, |u, _, _| {
        (u[1] <= u[2]).then(|| u[0].clamp(u[1], u[2]))
    }),
    ("%glsl SClamp", 3, |_, s, _| {
        (s[1] <= s[2]).then(|| s[0].clamp(s[1], s[2]))
    }),
    ("%glsl FindILsb", 1, |u, _, _| top_bit(u[0] & -u[0])),
    ("%glsl FindUMsb", 1, |u, _, _| top_bit(u[0])),
    ("%glsl FindSMsb", 1, |_, s, _| top_bit(s[0].max(!s[0]))),
    ("%amd 2", 3, |u, _, _| u.into_iter().min()),
    ("%amd 3", 3, |_, s, _| s.into_iter().min()),
    ("%amd 5", 3, |u, _, _| u.into_iter().max()),
    ("%amd 6", 3, |_, s, _| s.into_iter().max()),
    ("%amd 8", 3, |u, _, _| Some(median(u))),
    ("%amd 9", 3, |_, s, _| Some(median(s))),
];

fn signed(value: u64, bits: u32) -> i128 {
    ((value << (64 - bits)) as i64 >> (64 - bits)).into()
}

#[test]
fn integer_arithmetic() {
    let mut faults = Vec::new();
    for bits in [8, 16, 32, 64] {
        for &(name, count, model) in INTEGER_OPS {
            let instruction = Instruction {
                name,
                operands: vec![format!("u{bits}"); count],
                result: format!("u{bits}"),
            };
            let accepts = |input: [u64; 3], result| {
                let expected = model(
                    input.map(i128::from),
                    input.map(|value| signed(value, bits)),
                    bits,
                );
                expected.is_none_or(|expected| expected as u64 & mask(bits) == result)
            };
            faults.extend(instruction.faults("", |random| edgy_integer(random, bits), accepts));
        }
    }
    assert_none(faults);
}

/// The relations in the names of comparisons, and whether each holds of less, equal and greater.
const RELATIONS: [(&str, [bool; 3]); 6] = [
    ("Equal", [false, true, false]),
    ("NotEqual", [true, false, true]),
    ("LessThan", [true, false, false]),
    ("LessThanEqual", [true, true, false]),
    ("GreaterThan", [false, false, true]),
    ("GreaterThanEqual", [false, true, true]),
];

#[test]
fn comparisons() {
    let mut faults = Vec::new();
    for (index, (relation, holds)) in RELATIONS.into_iter().enumerate() {
        let holds = |order: std::cmp::Ordering| holds[(order as i8 + 1) as usize];
        for (kind, bits) in if index < 2 { &["I"][..] } else { &["U", "S"] }
            .iter()
            .flat_map(|&kind| [8, 16, 32, 64].map(|bits| (kind, bits)))
        {
            let name = &format!("Op{kind}{relation}");
            let instruction = Instruction {
                name,
                operands: vec![format!("u{bits}"); 2],
                result: "bool".into(),
            };
            let value = |value| {
                if kind == "S" {
                    signed(value, bits)
                } else {
                    value.into()
                }
            };
            let accepts =
                |[a, b, _]: [u64; 3], result| result == u64::from(holds(value(a).cmp(&value(b))));
            faults.extend(instruction.faults("", |random| edgy_integer(random, bits), accepts));
        }
        for (kind, bits) in ["FOrd", "FUnord"]
            .into_iter()
            .flat_map(|kind| [16, 32, 64].map(|bits| (kind, bits)))
        {
            let name = &format!("Op{kind}{relation}");
            let instruction = Instruction {
                name,
                operands: vec![format!("f{bits}"); 2],
                result: "bool".into(),
            };
            let specials = [
                0.0,
                -0.0,
                1.0,
                -2.5,
                f64::INFINITY,
                f64::NEG_INFINITY,
                f64::NAN,
            ];
            let accepts = |[a, b, _]: [u64; 3], result| {
                let order = float_value(bits, a).partial_cmp(&float_value(bits, b));
                result == u64::from(order.map_or(kind == "FUnord", holds))
            };
            let mode = format!("OpExecutionMode %main SignedZeroInfNanPreserve {bits}");
            faults.extend(instruction.faults(
                &mode,
                |random| float_bits(bits, random.choice(specials).unwrap()),
                accepts,
            ));
        }
    }
    assert_none(faults);
}

/// The error that is allowed at 32 bits: in last places of the result, plus in last places of 1.
/// Where Vulkan derives a bound from a formula, this is what the formula gives over the operands
/// that are tried, or less.
type Bound = (f64, f64);
const EXACT: Bound = (0.0, 0.0);
const ROUNDED: Bound = (0.5, 0.0);

/// The name, the number of operands, their range, the bound and the function. A NaN stands for no
/// defined result.
type FloatOp = (&'static str, usize, Range<f64>, Bound, fn([f64; 3]) -> f64);

const FLOAT_OPS: &[FloatOp] = &[
    ("OpFAdd", 2, -99.0..99.0, ROUNDED, |[a, b, _]| a + b),
    ("OpFSub", 2, -99.0..99.0, ROUNDED, |[a, b, _]| a - b),
    ("OpFMul", 2, -99.0..99.0, ROUNDED, |[a, b, _]| a * b),
    ("OpFDiv", 2, 0.01..99.0, (2.5, 0.0), |[a, b, _]| a / b),
    ("OpFNegate", 1, -9.0..9.0, EXACT, |[a, ..]| -a),
    ("OpFRem", 2, -2.0..2.0, (1.0, 4.0), |[a, b, _]| {
        away_from_steps(a / b, a % b)
    }),
    ("OpFMod", 2, -2.0..2.0, (1.0, 4.0), |[a, b, _]| {
        away_from_steps(a / b, a - b * (a / b).floor())
    }),
    ("OpFmaKHR", 3, -9.0..9.0, ROUNDED, |[a, b, c]| {
        a.mul_add(b, c)
    }),
    ("%glsl RoundEven", 1, -9.0..9.0, EXACT, |[a, ..]| {
        a.round_ties_even()
    }),
    ("%glsl Trunc", 1, -9.0..9.0, EXACT, |[a, ..]| a.trunc()),
    ("%glsl Floor", 1, -9.0..9.0, EXACT, |[a, ..]| a.floor()),
    ("%glsl Ceil", 1, -9.0..9.0, EXACT, |[a, ..]| a.ceil()),
    ("%glsl Fract", 1, -9.0..9.0, (1.0, 0.0), |[a, ..]| {
        a - a.floor()
    }),
    ("%glsl FAbs", 1, -9.0..9.0, EXACT, |[a, ..]| a.abs()),
    ("%glsl FSign", 1, -9.0..9.0, EXACT, |[a, ..]| {
        if a == 0.0 { a } else { a.signum() }
    }),
    ("%glsl FMin", 2, -9.0..9.0, EXACT, |[a, b, _]| a.min(b)),
    ("%glsl FMax", 2, -9.0..9.0, EXACT, |[a, b, _]| a.max(b)),
    ("%glsl NMin", 2, -9.0..9.0, EXACT, |[a, b, _]| a.min(b)),
    ("%glsl NMax", 2, -9.0..9.0, EXACT, |[a, b, _]| a.max(b)),
    ("%glsl FClamp", 3, -9.0..9.0, EXACT, |[a, b, c]| {
        if b <= c { a.clamp(b, c) } else { f64::NAN }
    }),
    ("%glsl Step", 2, -9.0..9.0, EXACT, |[edge, a, _]| {
        f64::from(a >= edge)
    }),
    ("%glsl Fma", 3, -1.0..1.0, (0.5, 0.5), |[a, b, c]| {
        a.mul_add(b, c)
    }),
    ("%glsl FMix", 3, 0.0..1.0, (1.0, 2.0), |[a, b, c]| {
        a * (1.0 - c) + b * c
    }),
    (
        "%glsl SmoothStep",
        3,
        -1.0..1.0,
        (4.0, 8.0),
        |[low, high, a]| {
            let t = ((a - low) / (high - low)).clamp(0.0, 1.0);
            if low + 0.1 < high {
                t * t * (3.0 - 2.0 * t)
            } else {
                f64::NAN
            }
        },
    ),
    ("%glsl Sqrt", 1, 0.001..999.0, (4.5, 0.0), |[a, ..]| {
        a.sqrt()
    }),
    (
        "%glsl InverseSqrt",
        1,
        0.001..999.0,
        (2.0, 0.0),
        |[a, ..]| a.sqrt().recip(),
    ),
    ("%amd 1", 3, -9.0..9.0, EXACT, |[a, b, c]| a.min(b).min(c)),
    ("%amd 4", 3, -9.0..9.0, EXACT, |[a, b, c]| a.max(b).max(c)),
    ("%amd 7", 3, -9.0..9.0, EXACT, median),
];

/// These have no 64-bit form.
const ELEMENTARY_OPS: &[FloatOp] = &[
    ("%glsl Radians", 1, -999.0..999.0, (2.0, 0.0), |[a, ..]| {
        a.to_radians()
    }),
    ("%glsl Degrees", 1, -9.0..9.0, (2.0, 0.0), |[a, ..]| {
        a.to_degrees()
    }),
    ("%glsl Sin", 1, -PI..PI, (0.0, 4096.0), |[a, ..]| a.sin()),
    ("%glsl Cos", 1, -PI..PI, (0.0, 4096.0), |[a, ..]| a.cos()),
    ("%glsl Tan", 1, -1.3..1.3, (2.5, 4096.0), |[a, ..]| a.tan()),
    ("%glsl Asin", 1, -1.0..1.0, (4096.0, 0.0), |[a, ..]| {
        a.asin()
    }),
    ("%glsl Acos", 1, -1.0..1.0, (4096.0, 0.0), |[a, ..]| {
        a.acos()
    }),
    ("%glsl Atan", 1, -9.0..9.0, (4096.0, 0.0), |[a, ..]| {
        a.atan()
    }),
    ("%glsl Atan2", 2, -9.0..9.0, (4096.0, 0.0), |[a, b, _]| {
        if a == 0.0 { f64::NAN } else { a.atan2(b) }
    }),
    ("%glsl Sinh", 1, -5.0..5.0, (8.0, 3.0), |[a, ..]| a.sinh()),
    ("%glsl Cosh", 1, -5.0..5.0, (8.0, 0.0), |[a, ..]| a.cosh()),
    ("%glsl Tanh", 1, -99.0..99.0, (2.5, 3.0), |[a, ..]| a.tanh()),
    ("%glsl Asinh", 1, -99.0..99.0, (3.0, 4.0), |[a, ..]| {
        a.asinh()
    }),
    ("%glsl Acosh", 1, 1.0..99.0, (3.0, 4.0), |[a, ..]| a.acosh()),
    ("%glsl Atanh", 1, -0.99..0.99, (3.0, 4.0), |[a, ..]| {
        a.atanh()
    }),
    ("%glsl Exp", 1, -1.0..1.0, (3.0, 0.0), |[a, ..]| a.exp()),
    ("%glsl Exp", 1, 8.0..10.0, (19.0, 0.0), |[a, ..]| a.exp()),
    ("%glsl Exp2", 1, -9.0..9.0, (3.0, 0.0), |[a, ..]| a.exp2()),
    ("%glsl Log", 1, 0.5..2.0, (0.0, 4.0), |[a, ..]| a.ln()),
    ("%glsl Log", 1, 2.0..9999.0, (3.0, 0.0), |[a, ..]| a.ln()),
    ("%glsl Log2", 1, 2.0..9999.0, (3.0, 0.0), |[a, ..]| a.log2()),
    ("%glsl Pow", 2, 0.1..3.0, (12.0, 0.0), |[a, b, _]| a.powf(b)),
];

/// A remainder may be off by a whole divisor where the quotient is nearly an integer.
fn away_from_steps(quotient: f64, remainder: f64) -> f64 {
    if quotient.abs() < 9.0 && (quotient - quotient.round()).abs() > 0.05 {
        remainder
    } else {
        f64::NAN
    }
}

fn float_faults(bits: u32, ops: &[FloatOp]) -> Vec<String> {
    let last_place = |value: f64| {
        let float = float_bits(bits, value.abs());
        float_value(bits, float + 1) - float_value(bits, float)
    };
    let faults = |&(name, count, Range { start, end }, (relative, absolute), model): &FloatOp| {
        // Vulkan's loosest bounds at 16 bits are 5 last places, and 2^-7.
        let (relative, absolute) = if bits == 16 {
            (relative.min(5.0), absolute.min(8.0))
        } else {
            (relative, absolute)
        };
        let input = |random: &mut Rng| {
            let value = start + (end - start) * random.f64();
            let special =
                [(value * 2.0).round() / 2.0, value / 64.0, value, value][random.usize(..4)];
            float_bits(bits, special.clamp(start, end))
        };
        let accepts = |input: [u64; 3], result| {
            let expected = model(input.map(|float| float_value(bits, float)));
            let allowed = relative * last_place(expected) + absolute * last_place(1.0);
            expected.is_nan() || (float_value(bits, result) - expected).abs() <= allowed
        };
        Instruction {
            name,
            operands: vec![format!("f{bits}"); count],
            result: format!("f{bits}"),
        }
        .faults("", input, accepts)
    };
    ops.iter().flat_map(faults).collect()
}

#[test]
fn float_arithmetic() {
    assert_none(
        [16, 32, 64]
            .map(|bits| float_faults(bits, FLOAT_OPS))
            .concat(),
    );
}

#[test]
fn elementary_functions() {
    assert_none(
        [16, 32]
            .map(|bits| float_faults(bits, ELEMENTARY_OPS))
            .concat(),
    );
}

/// The faults of every float instruction under an execution mode. `accepts` gets the name, the
/// operands, the exact result and ours.
fn faults_in_mode(
    mode: &str,
    bits: u32,
    values: &[f64],
    accepts: impl Fn(&str, [f64; 3], f64, f64) -> bool,
) -> Vec<String> {
    let faults = |&(name, count, _, _, model): &FloatOp| {
        let input = |random: &mut Rng| float_bits(bits, *random.choice(values).unwrap());
        let accepts = |input: [u64; 3], result| {
            let input = input.map(|float| float_value(bits, float));
            accepts(name, input, model(input), float_value(bits, result))
        };
        let instruction = Instruction {
            name,
            operands: vec![format!("f{bits}"); count],
            result: format!("f{bits}"),
        };
        instruction.faults(
            &format!("OpExecutionMode %main {mode} {bits}"),
            input,
            accepts,
        )
    };
    FLOAT_OPS
        .iter()
        .chain(if bits == 64 { &[] } else { ELEMENTARY_OPS })
        .flat_map(faults)
        .collect()
}

#[test]
fn no_instruction_gives_a_denormal_when_they_are_flushed() {
    let faults = [
        (16, 2f64.powi(-14)),
        (32, f32::MIN_POSITIVE.into()),
        (64, f64::MIN_POSITIVE),
    ]
    .map(|(bits, normal)| {
        let values = [normal / 2.0, -normal / 4.0, normal, 0.25, -1.0];
        let accepts =
            |_: &str, _, _, result: f64| result.is_nan() || result == 0.0 || result.abs() >= normal;
        faults_in_mode("DenormFlushToZero", bits, &values, accepts)
    });
    assert_none(faults.concat());
}

#[test]
fn zeros_infinities_and_nans_come_out_as_ieee_754_has_them_when_asked_for() {
    let values = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let accepts = |name: &str, [a, b, c]: [f64; 3], exact: f64, result: f64| {
        let has_nan = a.is_nan() || b.is_nan() || c.is_nan();
        match name.trim_start_matches("%glsl ") {
            // Vulkan defines these by a formula, or leaves their special cases open.
            "OpFRem" | "OpFMod" | "FMix" | "SmoothStep" | "Pow" | "Atan2" | "FClamp" | "Fract" => {
                true
            }
            "FMin" | "FMax" | "FSign" | "Step" | "%amd 1" | "%amd 4" | "%amd 7" => {
                has_nan || result == exact
            }
            "NMin" | "NMax" => result == exact || exact.is_nan() && result.is_nan(),
            _ if exact.is_nan() => result.is_nan(),
            _ if exact == 0.0 || exact.is_infinite() => result.to_bits() == exact.to_bits(),
            _ => (result - exact).abs() < 0.001,
        }
    };
    assert_none(
        [16, 32, 64]
            .map(|bits| faults_in_mode("SignedZeroInfNanPreserve", bits, &values, accepts))
            .concat(),
    );
}

#[test]
fn conversions() {
    let mut faults = Vec::new();
    let mut check = |name,
                     from: String,
                     to: String,
                     input: &dyn Fn(&mut Rng) -> u64,
                     model: &dyn Fn(u64) -> u64| {
        let instruction = Instruction {
            name,
            operands: vec![from],
            result: to,
        };
        faults.extend(instruction.faults("", input, |[a, ..], result| result == model(a)));
    };
    for from in [8, 16, 32, 64] {
        let (integer, any) = (
            || format!("u{from}"),
            |random: &mut Rng| edgy_integer(random, from),
        );
        for to in [8, 16, 32, 64].into_iter().filter(|&to| to != from) {
            check("OpUConvert", integer(), format!("u{to}"), &any, &|a| {
                a & mask(to)
            });
            check("OpSConvert", integer(), format!("u{to}"), &any, &|a| {
                signed(a, from) as u64 & mask(to)
            });
        }
        for bits in [16, 32, 64] {
            // Every width of float holds these exactly, so the rounding that Vulkan leaves open
            // plays no part.
            let small = |random: &mut Rng| random.i64(-128..128) as u64 & mask(from);
            let (float, positive) = (|| format!("f{bits}"), |random: &mut Rng| random.u64(..256));
            check("OpConvertUToF", integer(), float(), &positive, &|a| {
                float_bits(bits, a as f64)
            });
            check("OpConvertSToF", integer(), float(), &small, &|a| {
                float_bits(bits, signed(a, from) as f64)
            });
            let within =
                |low: f64| move |random: &mut Rng| float_bits(bits, low + 255.0 * random.f64());
            let truncated = |a| float_value(bits, a) as i64 as u64 & mask(from);
            check(
                "OpConvertFToU",
                float(),
                integer(),
                &within(0.0),
                &truncated,
            );
            check(
                "OpConvertFToS",
                float(),
                integer(),
                &within(-128.0),
                &truncated,
            );
        }
    }
    for (from, to) in [(16, 32), (16, 64), (32, 16), (32, 64), (64, 16), (64, 32)] {
        let input = |random: &mut Rng| float_bits(from, f64::from(random.i32(-2000..2000)) / 16.0);
        check(
            "OpFConvert",
            format!("f{from}"),
            format!("f{to}"),
            &input,
            &|a| float_bits(to, float_value(from, a)),
        );
    }
    assert_none(faults);
}
