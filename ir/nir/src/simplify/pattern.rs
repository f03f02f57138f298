//! How rewrite rules are written and matched. A pattern is data; a guard and a replacement are
//! plain Rust.

use super::Simplifier;
use crate::*;
use arrayvec::ArrayVec;

/// Makes instructions from a nested list: `build!(s, (Iadd a (Ishl b 2)))`.
///
/// A number takes its size from the op or from the other operands. A conversion takes the size of
/// its result first, as in `(U2u 32 a)`. Braces hold any Rust expression.
#[macro_export]
macro_rules! build {
    ($s:ident, ($op:ident $($operand:tt)*)) => {{
        let terms = [$($crate::simplify::Term::from($crate::build!($s, $operand))),*];
        $s.apply($crate::Op::$op, &terms)
    }};
    ($s:ident, { $($code:tt)* }) => { { $($code)* } };
    ($s:ident, $other:tt) => { $other };
}

/// Declares [`Rules`]: `pattern [for SIZES] [if GUARD] => replacement;`.
///
/// In a pattern, `a` to `d` match any value; `K` and `L` match constants, whose bits are `k` and
/// `l`; `ONES` is a constant with every bit set. `size` is that of the op's operands and `bits`
/// that of its result.
#[macro_export]
macro_rules! rules {
    (
        $names:tt
        $($pattern:tt $(for $($size:literal)+)? $(if $guard:expr)? => $replacement:tt;)*
    ) => {
        $crate::simplify::Rules::new(&[$($crate::simplify::Rule::new(
            $crate::rules!(@pattern $pattern),
            &[$($($size),+)?],
            $crate::rules!(@closure $names ($($guard)?)),
            $crate::rules!(@closure $names => $replacement),
        )),*])
    };
    (@closure $names:tt ()) => { |_, _| true };
    (@closure [$s:ident, $($name:ident),*] ($guard:expr)) => {
        #[allow(unused_variables, non_snake_case)]
        |$s, &$crate::simplify::Match { $($name),* }| $guard
    };
    (@closure [$s:ident, $($name:ident),*] => $replacement:tt) => {
        #[allow(unused_variables, non_snake_case, clippy::useless_conversion)]
        |$s, &$crate::simplify::Match { $($name),* }| $crate::build!($s, $replacement).into()
    };
    (@pattern ($op:ident $($operand:tt)*)) => {
        $crate::simplify::Pattern::Op($crate::Op::$op, &[$($crate::rules!(@pattern $operand)),*])
    };
    (@pattern ONES) => { $crate::simplify::Pattern::Int(u64::MAX) };
    (@pattern { $number:literal }) => { $crate::rules!(@pattern $number) };
    (@pattern $number:literal) => { const { $crate::simplify::Pattern::number($number as f64, stringify!($number)) } };
    (@pattern $name:ident) => { const { $crate::simplify::Pattern::name(stringify!($name)) } };
}

/// An operand of [`build!`].
#[derive(Clone, Copy)]
pub enum Term {
    /// A value that exists already.
    Value(Value),
    /// An integer constant, whose size the op decides.
    Int(u64),
    /// A float constant, whose size the op decides.
    Float(f64),
}

macro_rules! terms {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Term {
            #[inline]
            fn from(operand: $ty) -> Self {
                Self::$variant(operand as _)
            }
        }
    )*};
}
terms!(Value => Value, f64 => Float, u64 => Int, i32 => Int, u32 => Int, u8 => Int, bool => Int);

/// The left side of a rule: a tree of ops, with names and constants as its leaves.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// An instruction with this op, whose operands match these patterns.
    Op(Op, &'static [Pattern]),
    /// One of `a`, `b`, `c`, `d`, `K` and `L`, by its place in that list.
    Name(usize),
    /// An integer constant with this value.
    Int(u64),
    /// A float constant with this value.
    Float(f64),
}

/// Names from here on match only constants.
const FIRST_CONSTANT: usize = 4;

impl Pattern {
    /// The leaf that a rule spells with this letter.
    pub const fn name(name: &str) -> Self {
        match name.as_bytes() {
            [letter @ b'a'..=b'd'] => Self::Name((*letter - b'a') as usize),
            [letter @ b'K'..=b'L'] => Self::Name(FIRST_CONSTANT + (*letter - b'K') as usize),
            _ => panic!("not a name that a pattern can bind"),
        }
    }

    /// The leaf for a number that a rule spells as `text`, which tells a float from an integer.
    pub const fn number(value: f64, text: &str) -> Self {
        match text.as_bytes() {
            [.., b'.', _] => Self::Float(value),
            _ => Self::Int(value as u64),
        }
    }

    /// The op that a matching value must have.
    const fn op(&self) -> Option<Op> {
        match *self {
            Self::Op(op, _) => Some(op),
            Self::Name(..FIRST_CONSTANT) => None,
            _ => Some(Op::Const),
        }
    }
}

/// What a pattern has bound.
#[derive(Clone, Copy)]
#[allow(non_snake_case)]
pub struct Match {
    /// The value that `a` matched.
    pub a: Value,
    /// The value that `b` matched.
    pub b: Value,
    /// The value that `c` matched.
    pub c: Value,
    /// The value that `d` matched.
    pub d: Value,
    /// The constant that `K` matched.
    pub K: Value,
    /// The constant that `L` matched.
    pub L: Value,
    /// The bits of `K`.
    pub k: u64,
    /// The bits of `L`.
    pub l: u64,
    /// The size at which the outermost op works.
    pub size: u8,
    /// The size of its result.
    pub bits: u8,
}

/// A rewrite: a pattern, a guard on what it matched, and a replacement.
pub struct Rule {
    /// What the rule looks for.
    pub pattern: Pattern,
    /// The sizes to which the rule applies, which are powers of two, as a mask.
    pub sizes: u8,
    guard: fn(&Simplifier, &Match) -> bool,
    replacement: fn(&mut Simplifier, &Match) -> Term,
}

impl Rule {
    /// What [`rules!`](crate::rules) makes of one line.
    pub const fn new(
        pattern: Pattern,
        mut listed: &[u8],
        guard: fn(&Simplifier, &Match) -> bool,
        replacement: fn(&mut Simplifier, &Match) -> Term,
    ) -> Self {
        let mut sizes = if listed.is_empty() { u8::MAX } else { 0 };
        while let [size, rest @ ..] = listed {
            (sizes, listed) = (sizes | *size, rest);
        }
        Self {
            pattern,
            sizes,
            guard,
            replacement,
        }
    }
}

const OPS: usize = Op::ALL.len();
const MAX_RULES: usize = 512;

/// Enough of a rule to reject it without following a pointer.
#[derive(Clone, Copy)]
struct Summary {
    rule: u16,
    sizes: u8,
    operands: [Option<Op>; 3],
}

/// Rules, indexed by their outermost op. The first that matches wins.
pub struct Rules {
    /// In the order in which they are tried.
    pub rules: &'static [Rule],
    starts: [u16; OPS + 1],
    summaries: [Summary; MAX_RULES],
}

impl Rules {
    /// Builds the index, at compile time.
    pub const fn new(rules: &'static [Rule]) -> Self {
        let mut starts = [0; OPS + 1];
        let mut summaries = [Summary {
            rule: 0,
            sizes: 0,
            operands: [None; 3],
        }; MAX_RULES];
        let mut op = 0;
        while op < OPS {
            let (mut rule, mut end) = (0, starts[op] as usize);
            while rule < rules.len() {
                if let Pattern::Op(root, operands) = rules[rule].pattern
                    && root as usize == op
                {
                    let operands = match operands {
                        [a] => [a.op(), None, None],
                        [a, b] => [a.op(), b.op(), None],
                        _ => [operands[0].op(), operands[1].op(), operands[2].op()],
                    };
                    summaries[end] = Summary {
                        rule: rule as u16,
                        sizes: rules[rule].sizes,
                        operands,
                    };
                    end += 1;
                }
                rule += 1;
            }
            op += 1;
            starts[op] = end as u16;
        }
        Self {
            rules,
            starts,
            summaries,
        }
    }

    /// The replacement that the first matching rule makes for a scalar ALU op.
    #[inline]
    pub fn apply(&self, s: &mut Simplifier, op: Op, bits: u8, args: &[Value]) -> Option<Value> {
        let candidates =
            &self.summaries[self.starts[op as usize].into()..self.starts[op as usize + 1].into()];
        if candidates.is_empty() {
            return None;
        }
        let size = s.operand_size(op, args);
        let [a, b, c] =
            std::array::from_fn(|index| args.get(index).map(|&arg| s.function()[arg].op));
        let commutes = op.is(Properties::COMMUTATIVE);
        let fits = |wanted: Option<Op>, found| wanted.is_none() | (wanted == found);
        for summary in candidates {
            let [first, second, third] = summary.operands;
            let pair_fits =
                fits(first, a) & fits(second, b) | commutes & fits(first, b) & fits(second, a);
            if pair_fits & fits(third, c) & (summary.sizes & size != 0)
                && let Some(value) =
                    self.rules[usize::from(summary.rule)].apply(s, args, size, bits)
            {
                return Some(value);
            }
        }
        None
    }
}

impl Rule {
    /// While guard and replacement run, the flags are the float flags of all the matched
    /// instructions together.
    pub fn apply(&self, s: &mut Simplifier, args: &[Value], size: u8, bits: u8) -> Option<Value> {
        let Pattern::Op(op, operands) = self.pattern else {
            return None;
        };
        let own_flags = s.flags;
        let (mut swaps, mut choices) = (0, 0);
        while swaps < 1 << choices {
            let mut matcher = Matcher {
                function: s.function(),
                bound: [None; 6],
                flags: own_flags,
                swaps,
                choices: 0,
            };
            let matched = matcher.operands(op, operands, args);
            let Matcher { bound, flags, .. } = matcher;
            (swaps, choices) = (swaps + 1, matcher.choices.max(choices));
            if !matched {
                continue;
            }
            let [k, l] = [bound[4], bound[5]]
                .map(|name| name.and_then(|name| s.as_constant(name)).unwrap_or(0));
            let [a, b, c, d, first, second] = bound.map(Option::unwrap_or_default);
            let found = Match {
                a,
                b,
                c,
                d,
                K: first,
                L: second,
                k,
                l,
                size,
                bits,
            };
            s.flags = flags - super::WRAPS;
            let replacement = (self.guard)(s, &found).then(|| (self.replacement)(s, &found));
            s.flags = own_flags;
            if let Some(term) = replacement {
                return Some(s.value_of(term, bits));
            }
        }
        None
    }
}

struct Matcher<'a> {
    function: &'a Function,
    bound: [Option<Value>; 6],
    flags: Flags,
    /// For each commutative op that is met, whether to try its operands the other way round.
    swaps: u32,
    choices: u32,
}

impl Matcher<'_> {
    fn operands(&mut self, op: Op, patterns: &[Pattern], args: &[Value]) -> bool {
        let mut swap = 0;
        if op.is(Properties::COMMUTATIVE) && patterns[1].op() != Some(Op::Const) {
            swap = (self.swaps >> self.choices & 1) as usize;
            self.choices += 1;
        }
        let place = |index: usize| if index < 2 { index ^ swap } else { index };
        patterns
            .iter()
            .enumerate()
            .all(|(index, pattern)| self.value(pattern, args[place(index)]))
    }

    #[inline]
    fn value(&mut self, pattern: &Pattern, value: Value) -> bool {
        let function = self.function;
        let inst = &function[value];
        match *pattern {
            Pattern::Name(name) => {
                (name < FIRST_CONSTANT || inst.op == Op::Const)
                    && *self.bound[name].get_or_insert(value) == value
            }
            Pattern::Int(number) => function.constant(value) == Some(number & inst.ty.mask()),
            Pattern::Float(number) => {
                let bits = inst.ty.bits;
                function
                    .constant(value)
                    .is_some_and(|raw| bits >= 16 && raw == super::float_bits(bits, number))
            }
            Pattern::Op(op, operands) => {
                self.flags |= inst.flags;
                inst.op == op && self.operands(op, operands, function.args(value))
            }
        }
    }
}

impl Simplifier {
    /// What [`build!`] calls for each op.
    pub fn apply(&mut self, op: Op, terms: &[Term]) -> Value {
        if let (true, &[Term::Int(bits), Term::Value(value)]) =
            (op.is(Properties::CONVERSION), terms)
        {
            return self.convert(op, bits as u8, value);
        }
        let slots = || op.info().operands.iter().zip(terms);
        let size = slots().find_map(|(slot, term)| match *term {
            Term::Value(value) if slot.bits == 0 => Some(self.ty(value).bits),
            _ => None,
        });
        let bits = |slot: &Slot| {
            if slot.bits == 0 {
                size.expect("an operand with a size")
            } else {
                slot.bits
            }
        };
        let args: ArrayVec<Value, 4> = slots()
            .map(|(slot, &term)| self.value_of(term, bits(slot)))
            .collect();
        self.alu(op, &args)
    }

    fn value_of(&mut self, term: Term, bits: u8) -> Value {
        match term {
            Term::Value(value) => value,
            Term::Int(number) => self.constant(bits, number),
            Term::Float(number) => self.float(bits, number),
        }
    }

    /// The size at which an ALU op works: that of its first operand, but for a select's condition.
    #[inline]
    pub fn operand_size(&self, op: Op, args: &[Value]) -> u8 {
        self.ty(args[usize::from(op == Op::Bcsel)]).bits
    }
}
