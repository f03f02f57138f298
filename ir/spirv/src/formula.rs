//! Scalars with operators, so that a formula emits its instructions and still reads as one.

use shc_nir::simplify::Simplifier;
use shc_nir::{Op, Value};
use std::cell::RefCell;

/// Where the instructions of a formula go.
pub type Sink<'a> = RefCell<&'a mut Simplifier>;

#[derive(Clone, Copy)]
pub struct Term<'s, 'a> {
    sink: &'s Sink<'a>,
    pub value: Value,
}

/// A term, or a number that takes the width of the term that it meets.
pub trait Operand: Copy {
    fn beside(self, other: Term) -> Value;
}

impl Operand for Term<'_, '_> {
    fn beside(self, _: Term) -> Value {
        self.value
    }
}

impl Operand for f64 {
    fn beside(self, other: Term) -> Value {
        let bits = other.bits();
        other.sink.borrow_mut().float(bits, self)
    }
}

impl<'s, 'a> Term<'s, 'a> {
    pub fn new(sink: &'s Sink<'a>, value: Value) -> Self {
        Self { sink, value }
    }

    pub fn bits(self) -> u8 {
        self.sink.borrow().ty(self.value).bits
    }

    /// A float of this term's width.
    pub fn number(self, number: f64) -> Self {
        Self {
            value: number.beside(self),
            ..self
        }
    }

    fn emit(self, op: Op, args: &[Value]) -> Self {
        Self {
            value: self.sink.borrow_mut().alu(op, args),
            ..self
        }
    }

    pub fn apply(self, op: Op) -> Self {
        self.emit(op, &[self.value])
    }

    pub fn with(self, op: Op, other: impl Operand) -> Self {
        self.emit(op, &[self.value, other.beside(self)])
    }

    pub fn mul_add(self, factor: impl Operand, addend: impl Operand) -> Self {
        self.emit(
            Op::Ffma,
            &[self.value, factor.beside(self), addend.beside(self)],
        )
    }

    pub fn abs(self) -> Self {
        self.apply(Op::Fabs)
    }

    pub fn sqrt(self) -> Self {
        self.apply(Op::Fsqrt)
    }

    pub fn is_below(self, other: impl Operand) -> Self {
        self.with(Op::Flt, other)
    }

    /// Of a boolean.
    pub fn choose(self, yes: Self, no: impl Operand) -> Self {
        self.emit(Op::Bcsel, &[self.value, yes.value, no.beside(yes)])
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        let bits = self.bits();
        let [sign, rest] = [1 << (bits - 1), !(1 << (bits - 1))]
            .map(|mask| self.sink.borrow_mut().constant(bits, mask));
        if bits == 32 {
            return self.emit(Op::BitfieldSelect, &[rest, self.value, other.value]);
        }
        self.emit(Op::Iand, &[self.value, rest])
            .with(Op::Ior, self.emit(Op::Iand, &[other.value, sign]))
    }

    /// As a float of this width.
    pub fn resized(self, bits: u8) -> Self {
        if self.bits() == bits {
            self
        } else {
            Self {
                value: self.sink.borrow_mut().convert(Op::F2f, bits, self.value),
                ..self
            }
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<T: Operand> std::ops::$name<T> for Term<'_, '_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(Op::$op, other)
            }
        }

        impl<'s, 'a> std::ops::$name<Term<'s, 'a>> for f64 {
            type Output = Term<'s, 'a>;

            fn $method(self, other: Term<'s, 'a>) -> Term<'s, 'a> {
                other.number(self).with(Op::$op, other)
            }
        }
    )*};
}

operators!(Add add Fadd, Sub sub Fsub, Mul mul Fmul, Div div Fdiv);

impl std::ops::Neg for Term<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Op::Fneg)
    }
}
