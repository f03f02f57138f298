//! The extended instructions: GLSL.std.450, and AMD's minimum, maximum and median of three.

use crate::arithmetic::Row;
use crate::binary::{self, Result, ensure, enumerant, refuse};
use crate::formula::{Sink, Term};
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_nir::{Denormals, Flags, Kind, Op, Type, Value};
use shc_support::List;
use spirv::GlslStd450Op as Glsl;

const SMALLEST_NORMAL_HALF: f64 = 1.0 / 16384.0;

type Formula = for<'s, 'a> fn(&[Term<'s, 'a>]) -> Term<'s, 'a>;

enum Translation {
    Componentwise(Row),
    /// An op between a vector and a scalar of its bits.
    Packing(Op),
    /// The ops that raise a value to the lower limit and bring it down to the upper.
    Clamp(Class, [Op; 2]),
    /// The number of operands, and what is done to each component.
    Formula(usize, Formula),
    /// A formula that is defined up to 32 bits, and is evaluated in 32.
    Elementary(usize, Formula),
    Geometric(usize),
    Other,
}

fn translation(function: Glsl) -> Translation {
    use Translation::*;
    let int = |op| Componentwise(Row::new(op, Class::Int));
    let float = |op| Componentwise(Row::new(op, Class::Float));
    match function {
        Glsl::Round | Glsl::RoundEven => float(Op::FroundEven),
        Glsl::Trunc => float(Op::Ftrunc),
        Glsl::FAbs => float(Op::Fabs),
        Glsl::FSign => float(Op::Fsign),
        Glsl::Floor => float(Op::Ffloor),
        Glsl::Ceil => float(Op::Fceil),
        Glsl::Fract => float(Op::Ffract),
        Glsl::Sqrt => float(Op::Fsqrt),
        Glsl::InverseSqrt => float(Op::Frsq),
        Glsl::FMin => float(Op::Fmin),
        Glsl::FMax => float(Op::Fmax),
        Glsl::NMin => Componentwise(Row::new(Op::Fmin, Class::Float).with_nans()),
        Glsl::NMax => Componentwise(Row::new(Op::Fmax, Class::Float).with_nans()),
        Glsl::FMix => float(Op::Flrp),
        Glsl::Fma => float(Op::Ffma),
        Glsl::SAbs => int(Op::Iabs),
        Glsl::SSign => int(Op::Isign),
        Glsl::UMin => int(Op::Umin),
        Glsl::SMin => int(Op::Imin),
        Glsl::UMax => int(Op::Umax),
        Glsl::SMax => int(Op::Imax),
        Glsl::FindILsb => int(Op::FindLsb),
        Glsl::FindSMsb => int(Op::IfindMsb),
        Glsl::FindUMsb => int(Op::UfindMsb),

        Glsl::FClamp | Glsl::NClamp => Clamp(Class::Float, [Op::Fmax, Op::Fmin]),
        Glsl::UClamp => Clamp(Class::Int, [Op::Umax, Op::Umin]),
        Glsl::SClamp => Clamp(Class::Int, [Op::Imax, Op::Imin]),

        Glsl::PackSnorm4x8 => Packing(Op::PackSnorm4x8),
        Glsl::PackUnorm4x8 => Packing(Op::PackUnorm4x8),
        Glsl::PackSnorm2x16 => Packing(Op::PackSnorm2x16),
        Glsl::PackUnorm2x16 => Packing(Op::PackUnorm2x16),
        Glsl::PackHalf2x16 => Packing(Op::PackHalf2x16),
        Glsl::PackDouble2x32 => Packing(Op::Pack64_2x32),
        Glsl::UnpackSnorm4x8 => Packing(Op::UnpackSnorm4x8),
        Glsl::UnpackUnorm4x8 => Packing(Op::UnpackUnorm4x8),
        Glsl::UnpackSnorm2x16 => Packing(Op::UnpackSnorm2x16),
        Glsl::UnpackUnorm2x16 => Packing(Op::UnpackUnorm2x16),
        Glsl::UnpackHalf2x16 => Packing(Op::UnpackHalf2x16),
        Glsl::UnpackDouble2x32 => Packing(Op::Unpack64_2x32),

        Glsl::Step => Formula(2, |x| x[1].is_below(x[0]).choose(x[0].number(0.0), 1.0)),
        Glsl::SmoothStep => Formula(3, |x| {
            let t = ((x[2] - x[0]) / (x[1] - x[0])).apply(Op::Fsat);
            t * t * (3.0 - 2.0 * t)
        }),
        Glsl::Radians => Formula(1, |x| x[0] * 1f64.to_radians()),
        Glsl::Degrees => Formula(1, |x| x[0] * 1f64.to_degrees()),

        Glsl::Sin => Elementary(1, |x| x[0].apply(Op::Fsin)),
        Glsl::Cos => Elementary(1, |x| x[0].apply(Op::Fcos)),
        Glsl::Tan => Elementary(1, |x| x[0].tan()),
        Glsl::Asin => Elementary(1, |x| x[0].asin()),
        Glsl::Acos => Elementary(1, |x| x[0].acos()),
        Glsl::Atan => Elementary(1, |x| x[0].atan()),
        Glsl::Atan2 => Elementary(2, |x| x[0].atan2(x[1])),
        Glsl::Sinh => Elementary(1, |x| x[0].sinh()),
        Glsl::Cosh => Elementary(1, |x| x[0].cosh()),
        Glsl::Tanh => Elementary(1, |x| x[0].tanh()),
        Glsl::Asinh => Elementary(1, |x| x[0].asinh()),
        Glsl::Acosh => Elementary(1, |x| x[0].acosh()),
        Glsl::Atanh => Elementary(1, |x| x[0].atanh()),
        Glsl::Exp => Elementary(1, |x| x[0].exp()),
        Glsl::Log => Elementary(1, |x| x[0].log()),
        Glsl::Exp2 => Elementary(1, |x| x[0].apply(Op::Fexp2)),
        Glsl::Log2 => Elementary(1, |x| x[0].apply(Op::Flog2)),
        Glsl::Pow => Elementary(2, |x| x[0].with(Op::Fpow, x[1])),

        Glsl::Length | Glsl::Normalize => Geometric(1),
        Glsl::Distance | Glsl::Cross | Glsl::Reflect => Geometric(2),
        Glsl::FaceForward | Glsl::Refract => Geometric(3),
        _ => Other,
    }
}

type Vector<'s, 'a> = ArrayVec<Term<'s, 'a>, 4>;

fn dot<'s, 'a>(a: &Vector<'s, 'a>, b: &Vector<'s, 'a>) -> Term<'s, 'a> {
    a.iter()
        .zip(b)
        .skip(1)
        .fold(a[0] * b[0], |sum, (&a, &b)| a * b + sum)
}

fn length<'s, 'a>(x: &Vector<'s, 'a>) -> Vector<'s, 'a> {
    [if x.len() == 1 {
        x[0].abs()
    } else {
        dot(x, x).sqrt()
    }]
    .into_iter()
    .collect()
}

fn geometric<'s, 'a>(function: Glsl, x: &[Vector<'s, 'a>]) -> Vector<'s, 'a> {
    let each = |component: &dyn Fn(usize) -> Term<'s, 'a>| (0..x[0].len()).map(component).collect();
    match function {
        Glsl::Length => length(&x[0]),
        Glsl::Distance => length(&each(&|i| x[0][i] - x[1][i])),
        Glsl::Normalize => {
            let scale = dot(&x[0], &x[0]).apply(Op::Frsq);
            each(&|i| x[0][i] * scale)
        }
        Glsl::Cross => {
            each(&|i| x[0][(i + 1) % 3] * x[1][(i + 2) % 3] - x[1][(i + 1) % 3] * x[0][(i + 2) % 3])
        }
        Glsl::FaceForward => {
            let faces = dot(&x[2], &x[1]).is_below(0.0);
            each(&|i| faces.choose(x[0][i], -x[0][i]))
        }
        Glsl::Reflect => {
            let twice = dot(&x[1], &x[0]) * 2.0;
            each(&|i| x[0][i] - twice * x[1][i])
        }
        _ => {
            let (cosine, ratio) = (dot(&x[1], &x[0]), x[2][0].resized(x[0][0].bits()));
            let k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            let along_normal = ratio * cosine + k.sqrt();
            each(&|i| {
                k.is_below(0.0)
                    .choose(k.number(0.0), ratio * x[0][i] - along_normal * x[1][i])
            })
        }
    }
}

impl Translator {
    pub fn glsl(&mut self, number: u32, ty: TypeId, ids: &[u32]) -> Result<List> {
        let function = enumerant(number, Glsl::from_u32, "GLSL.std.450 instruction")?;
        match translation(function) {
            Translation::Componentwise(row) => self.componentwise(row, ty, ids),
            Translation::Packing(op) => self.packing(op, ty, ids),
            Translation::Clamp(class, [raise, lower]) => {
                if function == Glsl::NClamp {
                    self.nir.flags |= Flags::PRESERVE_NAN;
                }
                let size = self.result_size(ty, class)?;
                let x = self.alike(ids, 3, class, size)?;
                let raised = self.on_vectors(raise, size.bits, &x[..2]);
                let clamped = self.on_vectors(lower, size.bits, &[raised, x[2]]);
                self.result(ty, class, &clamped)
            }
            Translation::Formula(count, formula) => {
                self.formula(ty, ids, count, self.types[ty].bits, formula)
            }
            Translation::Elementary(count, formula) => {
                ensure!(
                    self.types[ty].bits != 64,
                    "GLSL.std.450 defines {function:?} only for 16 and 32 bits"
                );
                self.formula(ty, ids, count, 32, formula)
            }
            Translation::Geometric(count) => self.geometric(function, ty, ids, count),
            Translation::Other => match function {
                Glsl::Determinant => self.determinant(ty, ids),
                Glsl::MatrixInverse => self.inverse(ty, ids),
                Glsl::Ldexp => self.ldexp(ty, ids),
                Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                    self.decompose(function, ty, ids)
                }
                Glsl::InterpolateAtCentroid
                | Glsl::InterpolateAtSample
                | Glsl::InterpolateAtOffset => self.interpolate(function, ty, ids),
                _ => refuse!("GLSL.std.450 {function:?} is not supported"),
            },
        }
    }

    /// `SPV_AMD_shader_trinary_minmax` numbers three minima from 1, then three maxima and three
    /// medians.
    pub fn trinary(&mut self, number: u32, ty: TypeId, ids: &[u32]) -> Result<List> {
        const KINDS: [(Class, Op, Op); 3] = [
            (Class::Float, Op::Fmin, Op::Fmax),
            (Class::Int, Op::Umin, Op::Umax),
            (Class::Int, Op::Imin, Op::Imax),
        ];
        ensure!(
            (1..=9).contains(&number),
            "unknown SPV_AMD_shader_trinary_minmax instruction {number}"
        );
        let (class, min, max) = KINDS[(number as usize - 1) % 3];
        let size = self.result_size(ty, class)?;
        let x = self.alike(ids, 3, class, size)?;
        let op = if number <= 3 { min } else { max };
        let of_two = self.on_vectors(op, size.bits, &x[..2]);
        let last = match number {
            ..=6 => [of_two, x[2]],
            _ => [
                self.on_vectors(min, size.bits, &x[..2]),
                self.on_vectors(min, size.bits, &[of_two, x[2]]),
            ],
        };
        let values = self.on_vectors(op, size.bits, &last);
        self.result(ty, class, &values)
    }

    /// Up to three operands of one type.
    fn alike(
        &mut self,
        ids: &[u32],
        count: usize,
        class: Class,
        size: Type,
    ) -> Result<ArrayVec<Components, 3>> {
        ensure!(
            ids.len() == count,
            "{count} operands are needed, not {}",
            ids.len()
        );
        ids.iter()
            .map(|&id| self.operand(id, class, size))
            .collect()
    }

    fn formula(
        &mut self,
        ty: TypeId,
        ids: &[u32],
        count: usize,
        bits: u8,
        formula: Formula,
    ) -> Result<List> {
        let size = self.result_size(ty, Class::Float)?;
        let operands = self.alike(ids, count, Class::Float, size)?;
        let sink = Sink::new(&mut self.nir);
        let component = |index: usize| {
            let terms: ArrayVec<_, 3> = operands
                .iter()
                .map(|all| Term::new(&sink, all[index]).resized(bits))
                .collect();
            formula(&terms).resized(size.bits).value
        };
        let values = Components::new(size.bits, (0..size.components.into()).map(component));
        self.result(ty, Class::Float, &values)
    }

    fn geometric(&mut self, function: Glsl, ty: TypeId, ids: &[u32], count: usize) -> Result<List> {
        ensure!(
            ids.len() == count,
            "{count} operands are needed, not {}",
            ids.len()
        );
        let first = self.components(ids[0], Class::Float)?;
        ensure!(
            function != Glsl::Cross || first.len() == 3,
            "a cross product needs vectors of three"
        );
        let vectors = if function == Glsl::Refract { 2 } else { count };
        let mut operands = self.alike(
            &ids[..vectors],
            vectors,
            Class::Float,
            Type::vector(first.bits, first.len() as u8),
        )?;
        for &ratio in &ids[vectors..] {
            operands.push(self.operand(ratio, Class::Float, Type::scalar(0))?);
        }
        let values = {
            let sink = Sink::new(&mut self.nir);
            let terms =
                |all: &Components| all.iter().map(|&value| Term::new(&sink, value)).collect();
            let vectors: ArrayVec<Vector, 3> = operands.iter().map(terms).collect();
            Components::new(
                first.bits,
                geometric(function, &vectors).iter().map(|term| term.value),
            )
        };
        self.result(ty, Class::Float, &values)
    }

    fn packing(&mut self, op: Op, ty: TypeId, ids: &[u32]) -> Result<List> {
        // To NIR a double is only bits.
        let class = |slot: shc_nir::Slot| {
            if slot.kind == Kind::Float || slot.bits == 64 {
                Class::Float
            } else {
                Class::Int
            }
        };
        let (from, to) = (op.info().operands[0], op.info().result);
        let operand = self.operand(
            binary::first::<1>(ids)?[0],
            class(from),
            Type::vector(from.bits, from.components),
        )?;
        let operand = self.nir.vector(&operand);
        let value = self.nir.alu(op, &[operand]);
        let mut values = self.channels(value);
        // Vulkan counts this as a 32-bit instruction, so that mode flushes the halves, though they
        // are normal in 32.
        let [half, single] = [16, 32].map(|bits| self.info.float_mode(bits).denormals);
        if op == Op::UnpackHalf2x16 && single == Denormals::Flush && half != Denormals::Preserve {
            let sink = Sink::new(&mut self.nir);
            let flush = |x: Term| {
                x.abs()
                    .is_below(SMALLEST_NORMAL_HALF)
                    .choose(x * 0.0, x)
                    .value
            };
            values = Components::new(
                32,
                values.iter().map(|&value| flush(Term::new(&sink, value))),
            );
        }
        self.result(ty, class(to), &values)
    }

    fn ldexp(&mut self, ty: TypeId, ids: &[u32]) -> Result<List> {
        let (size, [x, exponent]) = (self.result_size(ty, Class::Float)?, binary::first(ids)?);
        let (x, exponents) = (
            self.operand(x, Class::Float, size)?,
            self.operand(exponent, Class::Int, Type { bits: 0, ..size })?,
        );
        let values = x.iter().zip(&*exponents).map(|(&x, &(mut exponent))| {
            if exponents.bits == 64 {
                exponent = self.with_constant(Op::Imax, exponent, i32::MIN as u64);
                exponent = self.with_constant(Op::Imin, exponent, i32::MAX as u64);
            }
            let exponent = self.resize(Op::I2i, 32, exponent);
            self.nir.alu(Op::Ldexp, &[x, exponent])
        });
        let values = Components::new(size.bits, values);
        self.result(ty, Class::Float, &values)
    }

    /// Modf and Frexp, whose second result goes into a struct or through a pointer.
    fn decompose(&mut self, function: Glsl, ty: TypeId, ids: &[u32]) -> Result<List> {
        let has_pointer = matches!(function, Glsl::Modf | Glsl::Frexp);
        ensure!(
            ids.len() == 1 + usize::from(has_pointer),
            "the number of operands is wrong"
        );
        let pointer = has_pointer.then(|| self.pointer(ids[1])).transpose()?;
        let [first_type, second_type] =
            pointer.map_or_else(|| self.result_pair(ty), |pointer| Ok([ty, pointer.ty]))?;
        let size = self.result_size(first_type, Class::Float)?;
        let x = self.operand(ids[0], Class::Float, size)?;
        let is_modf = matches!(function, Glsl::Modf | Glsl::ModfStruct);
        let class = if is_modf { Class::Float } else { Class::Int };
        let exponent_bits = self.result_size(second_type, class)?.bits;
        let split = |&x: &Value| {
            if is_modf {
                return self.with_flags(
                    Flags::PRESERVE_INFINITY | Flags::PRESERVE_SIGNED_ZERO,
                    |this| this.modf(x),
                );
            }
            let exponent = self.nir.alu(Op::FrexpExp, &[x]);
            (
                self.nir.alu(Op::FrexpSig, &[x]),
                self.resize(Op::I2i, exponent_bits, exponent),
            )
        };
        let (first, second): (ArrayVec<Value, 4>, ArrayVec<Value, 4>) = x.iter().map(split).unzip();
        let second_list = self.result(second_type, class, &second)?;
        let Some(pointer) = pointer else {
            return Ok(self.scalars.add(first.into_iter().chain(second)));
        };
        self.store(pointer, second_list)?;
        self.result(ty, Class::Float, &first)
    }

    /// The fraction and the whole part. Both have the sign of `x`, and an infinity has no fraction.
    fn modf(&mut self, x: Value) -> (Value, Value) {
        let sink = Sink::new(&mut self.nir);
        let x = Term::new(&sink, x);
        let whole = x.apply(Op::Ftrunc);
        (
            x.with(Op::Feq, whole)
                .choose(x.number(0.0), x - whole)
                .with_sign_of(x)
                .value,
            whole.value,
        )
    }
}
