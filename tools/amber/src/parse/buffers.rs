//! The `BUFFER` statement.

use super::images::{is_only_for_vertices, plain_image};
use super::words::{Parsed, Word};
use super::{Named, Parser, unsupported};
use crate::format::{Format, Number};
use crate::script::Buffer;

/// The most that the buffers of one script may hold together.
const MAX_BYTES: usize = 1 << 30;

impl<'a> Parser<'a> {
    pub(super) fn buffer(&mut self, opening: Word) -> Parsed {
        let name = self.declare(Named::Buffer, self.script.buffers.len())?;
        if self.words.take("FORMAT") {
            let texels = self.texel_format()?;
            let mut levels = 1;
            if self.words.take("MIP_LEVELS") {
                levels = self.words.positive_count("a count", u32::BITS)?;
            }
            if let Some(word) = self.words.peek() {
                return Err(match word.text {
                    "FILE" => unsupported(word),
                    _ => word.error(
                        "a BUFFER with a FORMAT takes its shape from a COPY or a framebuffer; \
                         IMAGE can say more",
                    ),
                });
            }
            self.script.buffers.push(Buffer {
                name: name.text,
                format: Format::of_texels(texels),
                texels: Some(texels),
                image: None,
                is_resident: true,
                levels,
                data: Vec::new(),
            });
            return Ok(());
        }
        self.words.keyword("DATA_TYPE")?;
        let (_, format, texels) = self.data_type()?;
        let mut image = None;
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
                let height = self.words.count("a height", u32::MAX)?;
                image = texels
                    .map(|texels| plain_image(texels, width, height))
                    .filter(|image| image.check().is_ok() && !image.format.is_compressed())
                    .filter(|image| image.format.aspects().len() == 1);
                self.generated_data(word, format, width.saturating_mul(height) as usize)?
            }
            _ => return Err(word.is_not("DATA or SIZE")),
        };
        if data.is_empty() {
            let blamed = if word.text == "DATA" { opening } else { word };
            return Err(blamed.error("a buffer cannot be empty"));
        }
        self.script.buffers.push(Buffer {
            name: name.text,
            format,
            texels,
            image,
            is_resident: true,
            levels: 1,
            data,
        });
        Ok(())
    }

    /// Reads a type or the name of a format. Gives its word, its values, and its texels if it has
    /// any.
    pub(super) fn data_type(&mut self) -> Parsed<(Word<'a>, Format, Option<shc_texture::Format>)> {
        let name = self.words.clone().need("a type")?;
        if shc_texture::Format::from_name(name.text).is_some() || is_only_for_vertices(name.text) {
            let texels = self.texel_format()?;
            return Ok((name, Format::of_texels(texels), Some(texels)));
        }
        self.words.word();
        let std140 = !self.words.take("STD430") && self.words.take("STD140");
        let format = Format::from_name(name.text, std140).ok_or_else(|| {
            name.is_not("a type such as `uint32`, `vec4<float>`, `mat3x3<double>` or `R8G8_UNORM`")
        })?;
        Ok((name, format, format.as_texels()))
    }

    /// Reads the name of a buffer that has contents.
    pub(super) fn sized_buffer(&mut self) -> Parsed<usize> {
        let name = self.words.need("the name of a buffer")?;
        let index = self.look_up(Named::Buffer, name)?;
        if self.script.buffers[index].data.is_empty() {
            return Err(name.error(format!(
                "`{}` has no size before a COPY to it or a framebuffer with it; IMAGE gives one",
                name.text
            )));
        }
        Ok(index)
    }

    pub(super) fn reserve(&mut self, word: Word, bytes: usize) -> Parsed {
        self.buffer_bytes = self.buffer_bytes.saturating_add(bytes);
        if self.buffer_bytes > MAX_BYTES {
            return Err(word.error(format!(
                "the buffers and images are over the limit of {} MiB together",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }

    pub(super) fn listed_data(&mut self, opening: Word, format: Format) -> Parsed<Vec<u8>> {
        let mut scalars = Vec::new();
        while let Some(word) = self.words.in_block(opening)? {
            scalars.push(word.bits(format.scalar).unwrap_or_else(|error| {
                self.bad_value.get_or_insert(error);
                0
            }));
        }
        self.reserve(opening, format.size(scalars.len()))?;
        Ok(format.lay_out(scalars.into_iter()))
    }

    pub(super) fn generated_data(
        &mut self,
        size: Word,
        format: Format,
        elements: usize,
    ) -> Parsed<Vec<u8>> {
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
