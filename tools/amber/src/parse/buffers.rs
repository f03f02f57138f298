//! The `BUFFER` statement.

use super::words::{Parsed, Word};
use super::{Named, Parser, needs_images, unsupported};
use crate::format::{Format, Number};
use crate::script::Buffer;

/// The most that the buffers of one script may hold together.
const MAX_BYTES: usize = 1 << 30;

impl Parser<'_> {
    pub(super) fn buffer(&mut self, opening: Word) -> Parsed {
        let name = self.declare(Named::Buffer, self.script.buffers.len())?;
        if let Some(word) = self.words.peek().filter(|word| word.text == "FORMAT") {
            return Err(needs_images(word));
        }
        self.words.keyword("DATA_TYPE")?;
        let type_name = self.words.need("a type")?;
        let std140 = !self.words.take("STD430") && self.words.take("STD140");
        let format = Format::from_name(type_name.text, std140).ok_or_else(|| {
            type_name.is_not("a type such as `uint32`, `vec4<float>` or `mat3x3<double>`")
        })?;
        let word = self.words.need("DATA or SIZE")?;
        let data = match word.text {
            "DATA" => self.listed_data(opening, format)?,
            "SIZE" => {
                let elements = self.words.count("a size", u32::MAX)?;
                self.generated_data(word, format, elements as usize)?
            }
            "WIDTH" => {
                let width = self.words.count("a width", u32::MAX)?;
                self.words.keyword("HEIGHT")?;
                let elements = width.saturating_mul(self.words.count("a height", u32::MAX)?);
                self.generated_data(word, format, elements as usize)?
            }
            _ => return Err(word.is_not("DATA or SIZE")),
        };
        self.script.buffers.push(Buffer {
            name: name.text,
            format,
            data,
        });
        Ok(())
    }

    fn reserve(&mut self, word: Word, bytes: usize) -> Parsed {
        self.buffer_bytes = self.buffer_bytes.saturating_add(bytes);
        match bytes {
            0 => Err(word.error("a buffer cannot be empty")),
            _ if self.buffer_bytes > MAX_BYTES => Err(word.error(format!(
                "the buffers are over the limit of {} MiB together",
                MAX_BYTES >> 20
            ))),
            _ => Ok(()),
        }
    }

    fn listed_data(&mut self, opening: Word, format: Format) -> Parsed<Vec<u8>> {
        let mut scalars = Vec::new();
        while let Some(word) = self.words.in_block(opening)? {
            scalars.push(word.bits(format.scalar)?);
        }
        self.reserve(opening, format.size(scalars.len()))?;
        Ok(format.lay_out(scalars.into_iter()))
    }

    fn generated_data(&mut self, size: Word, format: Format, elements: usize) -> Parsed<Vec<u8>> {
        let scalar = format.scalar;
        let count = elements.saturating_mul(format.scalars_in_element());
        self.reserve(size, format.size(count))?;
        let word = self.words.need("FILL or SERIES_FROM")?;
        match word.text {
            "FILL" => Ok(format.lay_out(std::iter::repeat_n(
                self.words.need("a value")?.bits(scalar)?,
                count,
            ))),
            "SERIES_FROM" => {
                let first = self.series_term(format)?;
                self.words.keyword("INC_BY")?;
                let step = self.series_term(format)?;
                Ok(format.lay_out((0..count).map(|index| {
                    scalar.encode(match (first, step) {
                        (Number::Integer(first), Number::Integer(step)) => {
                            Number::Integer(first + step * index as i128)
                        }
                        _ => Number::Float(first.as_float() + step.as_float() * index as f64),
                    })
                })))
            }
            "FILE" => Err(unsupported(word)),
            _ => Err(word.is_not("FILL or SERIES_FROM")),
        }
    }

    /// A series of floats is computed in doubles, and each term rounded once.
    fn series_term(&mut self, format: Format) -> Parsed<Number> {
        let word = self.words.need("a value")?;
        Ok(match format.scalar.decode(word.bits(format.scalar)?) {
            Number::Float(rounded) => Number::Float(word.text.parse().unwrap_or(rounded)),
            integer => integer,
        })
    }
}
