//! Finds the dimension of a `tex` instruction. The hardware must be told it, but Mesa 25.0 does not
//! print it, and Mesa 26 does not print whether the image has layers.
//!
//! The op and the sizes of its operands rule out most shapes, and the shader's `decl_var` lines
//! usually all but one of the rest. Three coordinates in a shader that declares both a volume and a
//! 2D array are still ambiguous. Nothing is guessed then: the code asks the descriptor, by a branch
//! that all lanes take together.
//!
//! A descriptor's type goes by its image and not by its view. A 2D view may so have the type of a
//! 2D array or of a volume, and an array of one row that of a row. So the code asks for the other
//! shapes, and takes what is left for 2D.

use super::read::drop_needless;
use crate::text::body::Body;
use crate::text::cursor::{Cursor, Parsed};
use crate::*;
use arrayvec::ArrayVec;

/// A dimension, with or without layers.
struct Shape {
    /// How the name of a GLSL type ends.
    ending: &'static str,
    dim: Dim,
    is_array: bool,
    /// Bits 31:28 of word 3 of its descriptor.
    hardware_type: u64,
}

impl Shape {
    /// Whether a view of this shape can have the `actual` type.
    fn is_of_type(&self, builder: &mut Builder, mut actual: Value) -> Value {
        let mut wanted = self.hardware_type;
        if self.dim == Dim::D1 {
            let layered = builder.constant(32, LAYERED);
            actual = builder.alu(Op::Ior, &[actual, layered]);
            wanted |= LAYERED;
        }
        let wanted = builder.constant(32, wanted);
        builder.alu(Op::Ieq, &[actual, wanted])
    }
}

const fn shape(ending: &'static str, dim: Dim, is_array: bool, hardware_type: u64) -> Shape {
    Shape {
        ending,
        dim,
        is_array,
        hardware_type,
    }
}

/// Tells the type of an array of rows from that of a row.
const LAYERED: u64 = 4;

/// In the order in which a descriptor is asked for them.
const SHAPES: [Shape; 10] = [
    shape("1d", Dim::D1, false, 8),
    shape("1darray", Dim::D1, true, 12),
    shape("3d", Dim::D3, false, 10),
    shape("cube", Dim::Cube, false, 11),
    shape("cubearray", Dim::Cube, true, 11),
    shape("2dms", Dim::Multisampled, false, 14),
    shape("2dmsarray", Dim::Multisampled, true, 15),
    shape("2d", Dim::D2, false, 9),
    shape("2darray", Dim::D2, true, 13),
    shape("buffer", Dim::Buffer, false, 0),
];

/// The shapes of the sampled images that a shader declares: a bit for each of [`SHAPES`].
#[derive(Clone, Copy, Default)]
pub struct Shapes(u16);

impl Shapes {
    /// Takes note of a word of a `decl_var` line, if it is a type such as `usampler2DArray`.
    pub fn declare(&mut self, word: &[u8]) {
        let word = word.strip_suffix(b"shadow").unwrap_or(word);
        let untyped = match word {
            [b'i' | b'u', rest @ ..] => rest,
            _ => word,
        };
        let ending = match untyped {
            // The driver reads an input attachment at the fragment's layer.
            b"subpassinput" => Some(&b"2darray"[..]),
            b"subpassinputms" => Some(&b"2dmsarray"[..]),
            _ => [b"sampler", b"texture"]
                .iter()
                .find_map(|start| untyped.strip_prefix(*start)),
        };
        let Some(found) = SHAPES
            .iter()
            .find(|shape| Some(shape.ending.as_bytes()) == ending)
        else {
            return;
        };
        for (index, shape) in SHAPES.iter().enumerate() {
            // For gfx900 the driver has made every row a rectangle, and a log names no chip.
            let is_widened = found.dim == Dim::D1 && shape.dim == Dim::D2;
            if (shape.dim == found.dim || is_widened) && shape.is_array == found.is_array {
                self.0 |= 1 << index;
            }
        }
    }
}

/// What the instruction's own text says.
#[derive(Clone, Copy, Default)]
pub struct Said {
    pub dim: Option<Dim>,
    pub is_array: bool,
}

impl Body<'_> {
    /// Makes a `tex` instruction for each shape that its image may have.
    pub(super) fn tex_of_any_shape(
        &mut self,
        start: Cursor,
        op: Op,
        ty: Type,
        image: Image,
        said: Said,
        operands: ImageOperands,
    ) -> Parsed<Value> {
        let of_shape = |shape: &Shape| {
            let mut operands = operands;
            drop_needless(op, shape.dim, &mut operands);
            let image = Image {
                dim: shape.dim,
                is_array: shape.is_array,
                ..image
            };
            (image, operands)
        };
        let make = |builder: &mut Builder, shape| {
            let (image, operands) = of_shape(shape);
            builder.image(op, ty, image, &operands)
        };
        let named = SHAPES.iter().enumerate().filter(|(_, shape)| {
            said.dim.is_none_or(|dim| dim == shape.dim) && (shape.is_array || !said.is_array)
        });
        let mut shapes: ArrayVec<_, { SHAPES.len() }> = named.clone().collect();
        shapes.retain(|(_, shape)| {
            let (image, operands) = of_shape(shape);
            crate::validate::is_image_op(&self.builder.function, op, ty, image, &operands)
        });
        let is_declared = |index: usize| self.declared_shapes.0 >> index & 1 != 0;
        if shapes.iter().any(|&(index, _)| is_declared(index)) {
            shapes.retain(|&mut (index, _)| is_declared(index));
        } else if said.dim.is_some() {
            // shc's own dumps declare nothing, and mark every array.
            shapes.truncate(1);
        }
        // Cubes with and without layers are one to the hardware.
        let are_alike =
            |pair: &[(usize, &Shape)]| pair[0].1.hardware_type == pair[1].1.hardware_type;
        if let Some(cubes) = shapes.windows(2).position(are_alike) {
            shapes.remove(cubes + 1);
        }
        let has_descriptor = self.builder.ty(operands.image) == Type::vector(32, 8);
        match (&shapes[..], named.clone().next()) {
            (&[(_, only)], _) => Ok(make(self.builder, only)),
            // The validator will say what is wrong with it.
            ([], Some((_, first))) if said.dim.is_some() => Ok(make(self.builder, first)),
            ([others @ .., (_, last)], _) if has_descriptor => {
                let before = self.builder.current_block();
                let word = self.builder.channel(operands.image, 3);
                let shift = self.builder.constant(32, 28);
                let actual = self.builder.alu(Op::Ushr, &[word, shift]);
                let mut results = ArrayVec::<_, { SHAPES.len() }>::new();
                for (_, shape) in others {
                    let has_shape = shape.is_of_type(self.builder, actual);
                    self.builder.begin_if(has_shape);
                    results.push(make(self.builder, shape));
                    self.builder.begin_else();
                }
                let mut result = make(self.builder, last);
                for &then in results.iter().rev() {
                    self.builder.end();
                    result = self.builder.phi(ty, &[then, result]);
                }
                self.carry_label_on(before);
                Ok(result)
            }
            _ => Err(start.error(format!(
                "`{}`: the operands do not tell the image's dimension; end the line with one, \
                 such as `, 2D` or `, 2D, array`",
                op.name()
            ))),
        }
    }
}
