//! SPV_KHR_cooperative_matrix: the types, and the arithmetic on them.
//!
//! A matrix is the dwords in which one lane holds its elements, as the target's instructions want
//! them. So variables, phis and calls carry it like any array of integers, and only its product
//! needs an op of its own.

mod elements;
mod memory;

use crate::arithmetic;
use crate::binary::{self, Result, ensure, enumerant, refuse};
use crate::decorations::Number;
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_nir::{
    Attrs, Flags, MATRIX_SIDE, MatrixLayout, Op, Product, Properties, Scope, Type, Value,
    sum_elements,
};
use shc_support::List;
use spirv::{CooperativeMatrixOperands, CooperativeMatrixUse, Op as Spv};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Role {
    A,
    B,
    Sum,
}

/// One lane's part of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragment {
    class: Class,
    bits: u8,
    role: Role,
    /// The rows and the columns. A matrix with only 8 of either is held twice over.
    size: [u8; 2],
    layout: MatrixLayout,
    elements: u8,
}

type Scalars = ArrayVec<Value, 16>;

impl Fragment {
    fn is_sum_of_halves(self) -> bool {
        (self.role, self.class, self.bits) == (Role::Sum, Class::Float, 16)
    }

    /// No MFMA sums in f16, so such a sum is held in f32, and rounded where its elements are read.
    fn is_widened(self) -> bool {
        self.is_sum_of_halves() && self.layout == MatrixLayout::InOrder
    }

    fn elements_in_dword(self) -> u8 {
        if self.is_sum_of_halves() && self.layout != MatrixLayout::Crossed {
            1
        } else {
            32 / self.bits
        }
    }

    fn dwords(self) -> u8 {
        self.elements / self.elements_in_dword()
    }
}

impl fmt::Display for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            bits,
            size: [rows, columns],
            ..
        } = self;
        let class = if self.class == Class::Float {
            "float"
        } else {
            "int"
        };
        let role = ["A", "B", "accumulator"][self.role as usize];
        write!(
            f,
            "a cooperative matrix {role} of {rows}x{columns} {class}{bits}"
        )
    }
}

impl Translator {
    /// A type that is not supported is refused only where it is used.
    pub fn declare_matrix_type(
        &mut self,
        operands: &[u32],
        layout: Option<MatrixLayout>,
    ) -> Result<TypeId> {
        let [component, scope, rows, columns, role] = binary::first(operands)?;
        let (component, scope) = (self.types[self.type_named(component)?], self.scope(scope)?);
        let size = [self.constant_word(rows)?, self.constant_word(columns)?];
        let role = match enumerant(
            self.constant_word(role)?,
            CooperativeMatrixUse::from_u32,
            "matrix use",
        )? {
            CooperativeMatrixUse::MatrixAKHR => Role::A,
            CooperativeMatrixUse::MatrixBKHR => Role::B,
            CooperativeMatrixUse::MatrixAccumulatorKHR => Role::Sum,
        };
        let depth = [size[1], size[0], MATRIX_SIDE][role as usize];
        self.types.has_cooperative = true;
        let cause = match (layout, component.form) {
            (None, _) => {
                "cooperative matrices need WMMA or MFMA instructions, which the target lacks".into()
            }
            _ if scope != Scope::Subgroup => {
                format!("cooperative matrices of scope {scope:?} are not supported")
            }
            _ if depth != MATRIX_SIDE
                || size.iter().any(|side| ![8, MATRIX_SIDE].contains(side)) =>
            {
                format!(
                    "a cooperative matrix of {}x{} is not supported: M and N must be 8 or 16, and K 16",
                    size[0], size[1]
                )
            }
            (Some(layout), Form::Scalar(class @ (Class::Int | Class::Float)))
                if component.bits <= 32 =>
            {
                let lanes = self.wave_size.into();
                let elements = if role == Role::Sum {
                    sum_elements(lanes)
                } else {
                    layout.factor_elements(lanes)
                } as u8;
                let size = size.map(|side| side as u8);
                let fragment = Fragment {
                    class,
                    bits: component.bits,
                    role,
                    size,
                    layout,
                    elements,
                };
                let dword = self.types.add_scalar(Class::Int, 32, false)?;
                return self.types.add_repeated(
                    Form::Cooperative(fragment),
                    dword,
                    fragment.dwords().into(),
                    None,
                );
            }
            _ => format!("cooperative matrices of {component} are not supported"),
        };
        let ty = self.types.add_unsupported(Spv::TypeCooperativeMatrixKHR);
        self.types.refusals.push((ty, cause));
        Ok(ty)
    }

    fn fragment(&self, ty: TypeId) -> Result<Fragment> {
        self.types.check_supported(ty)?;
        match self.types[ty].form {
            Form::Cooperative(fragment) => Ok(fragment),
            _ => refuse!("a cooperative matrix is needed, not {}", self.types[ty]),
        }
    }

    /// An operand, with its dwords.
    fn cooperative_matrix(&mut self, id: u32) -> Result<(Fragment, Scalars)> {
        let (ty, list) = self.value(id)?;
        Ok((
            self.fragment(ty)?,
            self.scalars[list].iter().copied().collect(),
        ))
    }

    /// The result of an instruction that has to do with a cooperative matrix; none for any other.
    pub fn cooperative(
        &mut self,
        op: Spv,
        ty: TypeId,
        id: u32,
        operands: &[u32],
    ) -> Result<Option<List>> {
        self.types.check_supported(ty)?;
        Ok(Some(match (op, self.types[ty].form) {
            (Spv::CompositeExtract, _) => return self.extract_element(ty, operands),
            (Spv::CompositeInsert, _) => return self.insert_element(ty, operands),
            (Spv::CooperativeMatrixLoadKHR, _) => self.load_matrix(ty, operands)?,
            (Spv::CooperativeMatrixMulAddKHR, _) => self.multiply_matrices(ty, operands)?,
            (Spv::CooperativeMatrixLengthKHR, _) => {
                let fragment = self.fragment(self.type_named(binary::first::<1>(operands)?[0])?)?;
                let length = self.nir.constant(32, fragment.elements.into());
                self.integer_result(ty, length)?
            }
            (Spv::CompositeConstruct | Spv::CompositeConstructReplicateEXT | Spv::Select, _) => {
                return Ok(None);
            }
            (_, Form::Cooperative(result)) => {
                let is_plain = self.decorated(id).number(Number::Rounding).is_none();
                ensure!(
                    is_plain,
                    "FPRoundingMode is not supported on a cooperative matrix"
                );
                self.elementwise(op, result, operands)?
            }
            _ => return Ok(None),
        }))
    }

    fn elementwise(&mut self, op: Spv, result: Fragment, ids: &[u32]) -> Result<List> {
        let (first, dwords) = self.cooperative_matrix(binary::first::<1>(ids)?[0])?;
        let (nir_op, class) = match op {
            Spv::FConvert => (Op::F2f, Class::Float),
            Spv::Bitcast => (Op::U2u, first.class),
            Spv::MatrixTimesScalar => (
                if first.class == Class::Float {
                    Op::Fmul
                } else {
                    Op::Imul
                },
                first.class,
            ),
            _ => match arithmetic::row(op) {
                Some(row) if is_elementwise(row.op) => (row.op, row.class),
                _ => refuse!("Op{op:?} is not supported on a cooperative matrix"),
            },
        };
        let gives = if nir_op.info().result.kind == shc_nir::Kind::Float {
            Class::Float
        } else {
            Class::Int
        };
        let expected = match op {
            Spv::Bitcast => Fragment {
                class: result.class,
                ..first
            },
            _ if nir_op.is(Properties::CONVERSION) => Fragment {
                class: gives,
                bits: result.bits,
                ..first
            },
            _ => first,
        };
        ensure!(
            first.class == class && expected == result,
            "Op{op:?} cannot give {result} from {first}"
        );
        let mut operands =
            ArrayVec::<Scalars, 2>::from_iter([self.unpack_elements(first, &dwords)]);
        if op == Spv::MatrixTimesScalar {
            let factor =
                self.operand(binary::first::<2>(ids)?[1], class, Type::scalar(first.bits))?[0];
            operands.push(operands[0].iter().map(|_| factor).collect());
        } else if nir_op.info().operands.len() == 2 {
            let (second, dwords) = self.cooperative_matrix(binary::first::<2>(ids)?[1])?;
            ensure!(
                second == first,
                "Op{op:?} cannot combine {first} with {second}"
            );
            operands.push(self.unpack_elements(second, &dwords));
        }
        let mut elements = Scalars::new();
        let step = usize::from(first.elements_in_dword());
        for at in (0..first.elements.into()).step_by(step) {
            let parts: ArrayVec<_, 2> = operands
                .iter()
                .map(|all| Components::of(first.bits, &all[at..at + step]))
                .collect();
            let keeps = nir_op == Op::F2f && first.bits == result.bits;
            elements.extend(
                if keeps {
                    parts[0]
                } else {
                    self.on_vectors(nir_op, result.bits, &parts)
                }
                .iter()
                .copied(),
            );
        }
        let dwords = self.pack_elements(result, &elements);
        Ok(self.scalars.add(dwords))
    }

    fn multiply_matrices(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        use CooperativeMatrixOperands as Given;
        let ([a, b, c], rest) = binary::split(operands)?;
        let given = Given::from_bits_retain(rest.first().copied().unwrap_or(0));
        let matrices = [
            self.cooperative_matrix(a)?,
            self.cooperative_matrix(b)?,
            self.cooperative_matrix(c)?,
        ];
        let ([a, b, c], result) = (
            matrices.each_ref().map(|&(fragment, _)| fragment),
            self.fragment(ty)?,
        );
        let has_instruction = matches!(
            (a.class, a.bits, c.bits),
            (Class::Float, 16, 16 | 32) | (Class::Int, 8, 32)
        ) && a.class == c.class;
        let fits = [a.role, b.role, c.role] == [Role::A, Role::B, Role::Sum]
            && c.size == [a.size[0], b.size[1]];
        ensure!(
            has_instruction && fits && (a.class, a.bits) == (b.class, b.bits) && c == result,
            "the product of {a} and {b}, plus {c}, as {result} is not supported"
        );
        let signed = [
            Given::MATRIX_A_SIGNED_COMPONENTS_KHR,
            Given::MATRIX_B_SIGNED_COMPONENTS_KHR,
        ]
        .map(|bit| a.class == Class::Int && given.contains(bit));
        let saturates = a.class == Class::Int && given.contains(Given::SATURATING_ACCUMULATION_KHR);
        let is_signed = given.contains(
            Given::MATRIX_C_SIGNED_COMPONENTS_KHR | Given::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
        );
        let is_unsigned = (given - Given::SATURATING_ACCUMULATION_KHR).is_empty();
        ensure!(
            !saturates || is_signed || is_unsigned,
            "a saturating product needs a signed sum, or all unsigned"
        );
        let product = Product {
            factor_bits: a.bits,
            sum_bits: if c.is_widened() { 32 } else { c.bits },
            signed,
            saturates: saturates && is_signed,
            in_order: c.layout == MatrixLayout::InOrder,
        };
        let mut args = matrices.map(|(_, dwords)| self.nir.vector(&dwords));
        let (addend, ty) = (args[2], self.nir.ty(args[2]));
        // The instructions clamp only as signed.
        if saturates && is_unsigned {
            args[2] = self
                .nir
                .vector_of(ty.components, |nir, _| nir.constant(32, 0));
        }
        let mut sum = self
            .nir
            .inst(Op::CmatMuladdAmd, ty, &args, Attrs::Product(product));
        if saturates && is_unsigned {
            sum = self.nir.alu(Op::UaddSat, &[sum, addend]);
        }
        let mut dwords: Scalars = (0..ty.components)
            .map(|at| self.nir.channel(sum, at))
            .collect();
        if c.is_widened() && self.nir.flags.contains(Flags::EXACT) {
            let rounded = self.unpack_elements(c, &dwords);
            dwords = self.pack_elements(c, &rounded);
        }
        Ok(self.scalars.add(dwords))
    }
}

/// The ops that the extension allows on whole matrices.
fn is_elementwise(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Iadd | Isub | Imul | Udiv | Idiv | Ineg | Fadd | Fsub | Fmul | Fdiv | Fneg
    ) || op.is(Properties::CONVERSION)
}
