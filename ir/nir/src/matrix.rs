//! How the 16 by 16 matrices of `cmat_muladd_amd` are spread over the lanes of a wave.
//!
//! The lanes form groups of 16. Lane `i` of a group has part of row `i` of A, and part of column
//! `i` of B, C and D.

use crate::Type;

/// The rows and the columns of a matrix, and the lanes of a group.
pub const MATRIX_SIDE: u32 = 16;

/// The ways in which chips deal a matrix out to the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixLayout {
    /// Every group has the whole of A and B. The rows of a sum are dealt to the groups in turn, and
    /// each element of it has a dword to itself.
    Repeated,
    /// Each group has a slice of A and B, and a run of rows of the sum. Among four groups, the
    /// middle two swap runs.
    Crossed,
    /// The same without the swap.
    InOrder,
}

impl MatrixLayout {
    /// The elements of A or of B in one lane.
    pub fn factor_elements(self, wave_size: u32) -> u32 {
        if self == Self::Repeated {
            MATRIX_SIDE
        } else {
            sum_elements(wave_size)
        }
    }

    /// The first row of the sum that a group has.
    pub fn first_row(self, wave_size: u32, group: u32) -> u32 {
        match (self, wave_size) {
            (Self::Repeated, _) => group,
            (Self::Crossed, 64) => 8 * (group % 2) + 4 * (group / 2),
            _ => group * sum_elements(wave_size),
        }
    }

    /// The rows from one element of a lane's part of the sum to the next.
    pub fn row_step(self, wave_size: u32) -> u32 {
        if self == Self::Repeated {
            wave_size / MATRIX_SIDE
        } else {
            1
        }
    }
}

/// The elements of C or of D in one lane.
pub fn sum_elements(wave_size: u32) -> u32 {
    MATRIX_SIDE * MATRIX_SIDE / wave_size
}

/// The attributes of `cmat_muladd_amd`.
///
/// End a literal with `..Default::default()`, since later releases add fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Product {
    /// The sizes of the elements where the operands are vectors of dwords; 0 where a component is
    /// an element.
    pub factor_bits: u8,
    /// The same for C and D.
    pub sum_bits: u8,
    /// Of bytes, for A and for B. Other elements are floats.
    pub signed: [bool; 2],
    /// An integer sum is clamped as a signed one.
    pub saturates: bool,
    /// Tells [`MatrixLayout::InOrder`] from [`MatrixLayout::Crossed`], whose operands look alike.
    pub in_order: bool,
}

/// What the attributes and the types of a product say together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProductShape {
    /// Which lane holds which element.
    pub layout: MatrixLayout,
    /// The lanes that hold one matrix together.
    pub wave_size: u32,
    /// The size of an element of A and B.
    pub factor_bits: u8,
    /// The size of an element of C and D.
    pub sum_bits: u8,
    /// In one lane. Twice the usual number make a product that is 32 deep.
    pub factor_elements: u32,
}

impl ProductShape {
    /// The bits from one element of the sum to the next. Those between two elements are
    /// unspecified.
    pub fn sum_stride(self) -> u8 {
        if self.layout == MatrixLayout::Repeated {
            32
        } else {
            self.sum_bits
        }
    }
}

impl Product {
    /// None if no matrix instruction has such operands.
    #[doc(hidden)]
    pub fn shape(self, factor: Type, sum: Type) -> Option<ProductShape> {
        let element = |given: u8, ty: Type| {
            if given == 0 {
                Some(ty.bits)
            } else {
                (ty.bits == 32).then_some(given)
            }
        };
        let (factor_bits, sum_bits) = (
            element(self.factor_bits, factor)?,
            element(self.sum_bits, sum)?,
        );
        let factor_elements = factor.total_bits() / u32::from(factor_bits.max(1));
        let layout = match self.in_order {
            true => MatrixLayout::InOrder,
            false if factor_elements == MATRIX_SIDE => MatrixLayout::Repeated,
            false => MatrixLayout::Crossed,
        };
        let shape = |wave_size| ProductShape {
            layout,
            wave_size,
            factor_bits,
            sum_bits,
            factor_elements,
        };
        let fits = |shape: &ProductShape| {
            let usual = layout.factor_elements(shape.wave_size);
            let is_deep = self.in_order && factor_bits == 8 && factor_elements == 2 * usual;
            sum.total_bits() == sum_elements(shape.wave_size) * u32::from(shape.sum_stride())
                && (factor_elements == usual || is_deep)
                && (!self.in_order || (shape.wave_size, sum_bits) == (64, 32))
        };
        let has_instruction = matches!((factor_bits, sum_bits), (16, 16 | 32) | (8, 32));
        [32, 64]
            .map(shape)
            .into_iter()
            .find(|shape| has_instruction && fits(shape))
    }
}
