//! Matrices, which are lists of scalars column by column, and the products of matrices and vectors.

use crate::binary::{self, Result, ensure, refuse};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_abi::ShaderStage;
use shc_nir::{Flags, Op, Type, Value};
use shc_support::List;
use spirv::Op as Spv;

/// A scalar or a vector is one column.
#[derive(Clone)]
struct Matrix(ArrayVec<Components, 4>);

impl Matrix {
    /// The bits of an element, the rows and the columns.
    fn size(&self) -> (u8, usize, usize) {
        (self.0[0].bits, self.0[0].len(), self.0.len())
    }

    fn transposed(&self) -> Self {
        let (bits, rows, _) = self.size();
        Self(
            (0..rows)
                .map(|row| Components::new(bits, self.0.iter().map(|column| column[row])))
                .collect(),
        )
    }

    fn without(&self, row: usize, column: usize) -> Self {
        let shorten = |all: &Components| {
            Components::new(
                all.bits,
                (0..all.len()).filter(|&at| at != row).map(|at| all[at]),
            )
        };
        Self(
            self.0
                .iter()
                .enumerate()
                .filter(|&(at, _)| at != column)
                .map(|(_, all)| shorten(all))
                .collect(),
        )
    }
}

impl Translator {
    fn matrix_size(&self, id: TypeId) -> Result<(u8, usize, usize)> {
        let ty = &self.types[id];
        match ty.form {
            Form::Matrix => Ok((
                ty.bits,
                (ty.scalars / ty.length) as usize,
                ty.length as usize,
            )),
            _ if ty.class() == Some(Class::Float) => Ok((ty.bits, ty.scalars as usize, 1)),
            _ => refuse!("a matrix or a vector of floats is needed, not {ty}"),
        }
    }

    fn matrix(&mut self, id: u32) -> Result<Matrix> {
        let (ty, list) = self.value(id)?;
        let (bits, rows, _) = self.matrix_size(ty)?;
        Ok(Matrix(
            self.scalars[list]
                .chunks(rows)
                .map(|column| Components::of(bits, column))
                .collect(),
        ))
    }

    fn matrix_result(&mut self, ty: TypeId, matrix: Matrix) -> Result<List> {
        ensure!(
            self.matrix_size(ty)? == matrix.size(),
            "the result has the wrong size: {}",
            self.types[ty]
        );
        Ok(self
            .scalars
            .add(matrix.0.iter().flat_map(|column| column.iter().copied())))
    }

    pub fn transpose(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let matrix = self.matrix(binary::first::<1>(operands)?[0])?;
        self.matrix_result(ty, matrix.transposed())
    }

    pub fn scale(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let [matrix, factor] = binary::first(operands)?;
        let matrix = self.matrix(matrix)?;
        let factor = self.operand(factor, Class::Float, Type::scalar(matrix.size().0))?[0];
        let scaled = Matrix(
            matrix
                .0
                .iter()
                .map(|&column| self.multiply_add(column, factor, None))
                .collect(),
        );
        self.matrix_result(ty, scaled)
    }

    /// `vector * factor + addend`, fused unless contraction is forbidden.
    fn multiply_add(
        &mut self,
        vector: Components,
        factor: Value,
        addend: Option<Components>,
    ) -> Components {
        let (bits, factors) = (
            vector.bits,
            Components::new(vector.bits, vector.iter().map(|_| factor)),
        );
        // An invariant output allows it: what is fused here is fused in every shader alike.
        if let Some(addend) = addend.filter(|_| !self.nir.flags.contains(Flags::EXACT)) {
            return self.on_vectors(Op::Ffma, bits, &[vector, factors, addend]);
        }
        let product = self.on_vectors(Op::Fmul, bits, &[vector, factors]);
        addend.map_or(product, |addend| {
            self.on_vectors(Op::Fadd, bits, &[addend, product])
        })
    }

    pub fn product(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        let [left, right] = binary::first(operands)?;
        let (left, right) = (self.matrix(left)?, self.matrix(right)?);
        let (left, right) = match op {
            Spv::Dot => (left.transposed(), right),
            Spv::VectorTimesMatrix => (right.transposed(), left),
            Spv::OuterProduct => (left, right.transposed()),
            _ => (left, right),
        };
        let ((bits, _, columns), (right_bits, rows, _)) = (left.size(), right.size());
        ensure!(
            (bits, columns) == (right_bits, rows),
            "the sizes of the two factors do not match"
        );
        // A point's w is most often 1. A sum that starts with that term needs no product for it.
        let starts_at_w = self.info.shader_stage != ShaderStage::Compute;
        let combine = |weights: &Components| {
            let terms = left.0.iter().zip(&**weights);
            let add = |sum, (&column, &weight)| Some(self.multiply_add(column, weight, sum));
            match starts_at_w {
                true => terms.rfold(None, add),
                false => terms.fold(None, add),
            }
        };
        let product = Matrix(right.0.iter().filter_map(combine).collect());
        self.matrix_result(ty, product)
    }

    fn square_matrix(&mut self, operands: &[u32]) -> Result<Matrix> {
        let matrix = self.matrix(binary::first::<1>(operands)?[0])?;
        let (_, rows, columns) = matrix.size();
        ensure!(rows == columns && rows > 1, "a square matrix is needed");
        Ok(matrix)
    }

    pub fn determinant(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let matrix = self.square_matrix(operands)?;
        let value = self.expand(&matrix);
        self.result(ty, Class::Float, &[value])
    }

    pub fn inverse(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let matrix = self.square_matrix(operands)?;
        let (bits, size, _) = matrix.size();
        let determinant = self.expand(&matrix);
        // Every element inherits the reciprocal's error, and the hardware's may be 1 ulp. A Newton
        // step removes it.
        let (guess, one) = (
            self.nir.alu(Op::Frcp, &[determinant]),
            self.nir.float(bits, 1.0),
        );
        let negated = self.nir.alu(Op::Fneg, &[guess]);
        let flags = std::mem::replace(&mut self.nir.flags, Flags::EXACT);
        let error = self.nir.alu(Op::Ffma, &[determinant, negated, one]);
        // If the determinant or the guess is infinite, the error is not finite and the step would
        // make a NaN.
        let magnitude = self.nir.alu(Op::Fabs, &[error]);
        let converges = self.nir.alu(Op::Flt, &[magnitude, one]);
        self.nir.flags = flags;
        let refined = self.nir.alu(Op::Ffma, &[error, guess, guess]);
        let scale = self.nir.alu(Op::Bcsel, &[converges, refined, guess]);
        let scales = [scale, self.nir.alu(Op::Fneg, &[scale])];
        let mut element = |row: usize, column: usize| {
            let minor = self.expand(&matrix.without(column, row));
            self.nir.alu(Op::Fmul, &[minor, scales[(row + column) % 2]])
        };
        let columns = (0..size)
            .map(|column| Components::new(bits, (0..size).map(|row| element(row, column))));
        let inverse = Matrix(columns.collect());
        self.matrix_result(ty, inverse)
    }

    /// The determinant, along the first column. Value numbering shares the minors.
    fn expand(&mut self, matrix: &Matrix) -> Value {
        let column = matrix.0[0];
        if let [only] = *column {
            return only;
        }
        let mut sum = None;
        for (row, &element) in column.iter().enumerate() {
            let minor = self.expand(&matrix.without(row, 0));
            let term = self.nir.alu(Op::Fmul, &[element, minor]);
            sum = Some(sum.map_or(term, |sum| {
                self.nir.alu([Op::Fadd, Op::Fsub][row % 2], &[sum, term])
            }));
        }
        sum.expect("a matrix has rows")
    }
}
