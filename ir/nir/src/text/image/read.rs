//! Reads an image op, in either of its forms.

use super::dimension::Said;
use super::{DIMS, positions, texel_kind};
use crate::image::Role;
use crate::text::attributes;
use crate::text::body::Body;
use crate::text::cursor::{Cursor, Parsed, shown};
use crate::text::spelling::{self, Spelling};
use crate::validate::{Need, need};
use crate::*;

/// A `tex` instruction as far as it has been read.
struct Given {
    /// Its dimension is not yet known.
    image: Image,
    said: Said,
    texture: Option<Value>,
    operands: ImageOperands,
}

impl Body<'_> {
    /// `(float32)txl %1 (texture_handle), ...`, from its first bracket on.
    pub(in crate::text) fn tex(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.cursor;
        self.cursor.expect(b'(')?;
        let no_type = self.cursor.expected("a type such as `float32`");
        let kind = texel_kind(self.cursor.word()).ok_or(no_type)?;
        self.cursor.expect(b')')?;
        let at_name = self.cursor;
        let name = self.cursor.word();
        let op = spelling::op(name)
            .map(|spelling| spelling.op)
            .filter(|&op| op.is(Properties::IMAGE) && positions(op).is_none())
            .ok_or_else(|| at_name.error(format!("unsupported texture op `{}`", shown(name))))?;
        let mut given = Given {
            image: Image::new(Dim::D2, kind),
            said: Said::default(),
            texture: None,
            operands: ImageOperands::new(Value(0)),
        };
        loop {
            self.cursor.skip_comments();
            if self.cursor.peek() == b'%' {
                self.labelled_operand(&mut given)?;
            } else {
                given.read_mark(&mut self.cursor)?;
            }
            if !self.cursor.eat(b',') {
                break;
            }
        }
        let mut operands = given.operands;
        operands.image = given
            .texture
            .ok_or_else(|| start.error(format!("`{}` needs a `texture_handle`", op.name())))?;
        if op == Op::Tg4 && operands.lod.or(operands.bias).is_some() {
            return Err(start.error(OTHER_LEVEL));
        }
        if !op.samples() {
            operands.sampler = None;
        }
        self.tex_of_any_shape(start, op, ty, given.image, given.said, operands)
    }

    /// `%4 (lod)`, or `%4 (0.000000) (lod)` if it is a constant.
    fn labelled_operand(&mut self, given: &mut Given) -> Parsed<()> {
        let value = self.bare_operand()?;
        let mut at_label = self.cursor;
        let mut label: &[u8] = b"";
        self.cursor.skip_comments();
        while self.cursor.eat(b'(') {
            at_label = self.cursor;
            label = self
                .cursor
                .take_while(|byte| !matches!(byte, b')' | b'%' | b'\n'))
                .trim_ascii_end();
            self.cursor.expect(b')')?;
        }
        let place = match spelling::find(Role::ALL, label) {
            Some(role) => given.operands.get_mut(role),
            None if label == b"texture_handle" => &mut given.texture,
            // RADV's labels where the coordinates come from a `strict_wqm_coord_amd`.
            None if label == b"backend1" => &mut given.operands.coord,
            None if label == b"backend2" => &mut given.operands.offset,
            None if label.is_empty() => return Err(at_label.expected("a label such as `(coord)`")),
            None => {
                return Err(at_label.error(format!("unsupported operand `{}`", shown(label))));
            }
        };
        match place.replace(value) {
            Some(_) => Err(at_label.error(format!("`{}` is given twice", shown(label)))),
            None => Ok(()),
        }
    }

    /// `(%1, %2, %3, %4) (image_dim=2D, ...)`. Mesa pads the coordinates to four, and gives a
    /// sample and a level whether or not the image has any.
    pub(in crate::text) fn image_intrinsic(
        &mut self,
        spelling: &Spelling,
        ty: Type,
    ) -> Parsed<Value> {
        let op = spelling.op;
        let roles = positions(op).ok_or_else(|| {
            let name = op.name();
            self.cursor.error(format!(
                "`{name}` needs its type before it, as in `(float32){name}`"
            ))
        })?;
        self.cursor.expect(b'(')?;
        let mut operands = ImageOperands::new(self.operand()?);
        for &role in roles {
            self.cursor.expect(b',')?;
            if !self.cursor.eat_word(b"none") {
                *operands.get_mut(role) = Some(self.operand()?);
            }
        }
        self.cursor.expect(b')')?;
        let (Attrs::Image(image), variation) = attributes::parse(&mut self.cursor, spelling, ty)?
        else {
            unreachable!("an image op has such attributes")
        };
        drop_needless(op, image.dim, &mut operands);
        let through = Through::of(self.builder.ty(operands.image));
        let used = image.coordinates(op, through);
        if let Some(coord) = &mut operands.coord
            && let Type { bits, components } = self.builder.ty(*coord)
            && components > used
        {
            let first = Attrs::Swizzle(Swizzle::new(0..used));
            *coord = self
                .builder
                .inst(Op::Mov, Type::vector(bits, used), &[*coord], first);
        }
        if variation.subtracts {
            operands.data = operands
                .data
                .map(|data| self.builder.alu(Op::Ineg, &[data]));
        }
        Ok(self.builder.image(op, ty, image, &operands))
    }

    /// Whether the `load_buffer_amd` on this line converts by its descriptor's format.
    pub(in crate::text) fn loads_by_format(&self) -> bool {
        let line = { self.cursor }.line();
        line.to_ascii_lowercase().contains("uses-format-amd")
    }

    /// Mesa 26 loads from a texel buffer by `load_buffer_amd (descriptor, 0, 0, index)`.
    pub(in crate::text) fn texel_buffer_load(&mut self, start: Cursor, ty: Type) -> Parsed<Value> {
        let unsupported =
            || start.error("`load_buffer_amd` takes a format only to load a whole texel");
        self.cursor.expect(b'(')?;
        self.operand_list()?;
        self.cursor.expect(b')')?;
        let &[descriptor, lane_offset, wave_offset, index] = &self.operands[..] else {
            return Err(unsupported());
        };
        let is_zero = |offset| self.builder.function.constant(offset) == Some(0);
        if !is_zero(lane_offset) || !is_zero(wave_offset) {
            return Err(unsupported());
        }
        let op = Op::BindlessImageLoad;
        let (Attrs::Image(image), _) = attributes::parse(&mut self.cursor, &Spelling::of(op), ty)?
        else {
            unreachable!("an image op has such attributes")
        };
        let operands = ImageOperands {
            coord: Some(index),
            ..ImageOperands::new(descriptor)
        };
        Ok(self.builder.image(op, ty, image, &operands))
    }
}

/// Drops the level or the sample where the image has only one.
pub(super) fn drop_needless(op: Op, dim: Dim, operands: &mut ImageOperands) {
    if !dim.has_levels() {
        operands.lod = None;
    }
    if positions(op).is_some() && need(op, dim, Role::Sample) == Need::Never {
        operands.sample = None;
    }
}

const OTHER_LEVEL: &str = "a gather from any level but the first is not supported";

impl Given {
    /// One of the items after the operands, such as `2 (gather_component)`, `sparse` or `2D`.
    fn read_mark(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let start = *cursor;
        let word = cursor.key();
        if let Some(dim) = spelling::find(&DIMS, word) {
            self.said.dim = Some(dim);
            return Ok(());
        }
        match word {
            b"subpass" => self.said.dim = Some(Dim::D2),
            b"subpass-msaa" => self.said.dim = Some(Dim::Multisampled),
            b"array" => self.said.is_array = true,
            b"sparse" => self.image.is_sparse = true,
            b"texture" | b"sampler" if cursor.key() == b"non-uniform" => {
                self.image.access |= Access::NON_UNIFORM
            }
            b"implicit" => return Err(start.error(OTHER_LEVEL)),
            // Facts that allow more freedom than shc takes, or that bear only on fragment shaders.
            b"skip_helpers" | b"can_speculate" => {}
            [b'0'..=b'9', ..] if cursor.eat(b'(') => {
                let number = { start }.number()?;
                match cursor.word() {
                    b"gather_component" => self.image.component = number,
                    // Places in tables that only OpenGL has.
                    b"texture" | b"sampler" if number == 0 => {}
                    _ => return Err(start.expected(MARK)),
                }
                cursor.expect(b')')?;
            }
            _ => return Err(start.expected(MARK)),
        }
        Ok(())
    }
}

const MARK: &str = "an operand, a dimension such as `2D`, or another mark that shc supports";
