//! What follows `EXPECT` and the name of a buffer.

use super::Parser;
use super::words::{Parsed, Word};
use crate::script::{Check, Comparator, Pixels, Tolerance};

const FORMS: &str = "IDX, EQ_BUFFER, RMSE_BUFFER or EQ_HISTOGRAM_EMD_BUFFER";
const COMPARATORS: &str = "EQ, NE, LT, LE, GT or GE";

impl Parser<'_> {
    pub(super) fn check(&mut self, at: usize, buffer: usize) -> Parsed<Check> {
        let word = self.words.need(FORMS)?;
        match word.text {
            "IDX" => {
                let first = self.words.count("a byte offset", u32::MAX)?;
                let is_number = |word: Word| word.text.starts_with(|c: char| c.is_ascii_digit());
                match self.words.peek().filter(|&word| is_number(word)) {
                    Some(row) => self.pixels(buffer, first, row).map(Check::Pixels),
                    None => self.values(buffer, first as usize),
                }
            }
            "EQ_BUFFER" => Ok(Check::SameAs {
                at,
                other: self.buffer_as_large_as(buffer)?,
            }),
            "RMSE_BUFFER" => {
                let (other, limit) = self.other_and_limit(word, buffer)?;
                Ok(Check::RootMeanSquare { at, other, limit })
            }
            "EQ_HISTOGRAM_EMD_BUFFER" => {
                let format = self.script.buffers[buffer].format;
                if (format.scalar.bytes, format.scalars_in_element()) != (1, 4) {
                    return Err(word.error("histograms are of four channels with 8 bits each"));
                }
                let (other, limit) = self.other_and_limit(word, buffer)?;
                Ok(Check::Histogram { at, other, limit })
            }
            _ => Err(word.is_not(FORMS)),
        }
    }

    /// The rest of a comparison of two buffers by some distance.
    fn other_and_limit(&mut self, form: Word, buffer: usize) -> Parsed<(usize, f64)> {
        let other = self.buffer_as_large_as(buffer)?;
        if self.script.buffers[buffer].format != self.script.buffers[other].format {
            return Err(form.error(format!("{} compares buffers of one type", form.text)));
        }
        self.words.keyword("TOLERANCE")?;
        let word = self.words.need("a tolerance")?;
        match tolerance(word)? {
            Tolerance::Absolute(limit) => Ok((other, limit)),
            Tolerance::Percent(_) => Err(word.error(format!(
                "the tolerance of {} cannot be a percentage",
                form.text
            ))),
        }
    }

    fn tolerances(&mut self) -> Parsed<Vec<Tolerance>> {
        let mut tolerances = Vec::new();
        if self.words.take("TOLERANCE") {
            tolerances.push(tolerance(self.words.need("a tolerance")?)?);
            while let Some(Ok(next)) = self.words.peek().map(tolerance) {
                tolerances.push(next);
                self.words.word();
            }
        }
        Ok(tolerances)
    }

    /// Reads on from the row of the first pixel, which is `row`.
    fn pixels(&mut self, buffer: usize, x: u32, row: Word) -> Parsed<Pixels> {
        let name = self.script.buffers[buffer].name;
        let image = self.script.buffers[buffer]
            .with_pixels()
            .map_err(|cause| row.error(cause))?;
        let y = self.words.count("a row", u32::MAX)?;
        let mut size = [1, 1];
        if self.words.take("SIZE") {
            size[0] = self.words.count("a width", u32::MAX)?;
            size[1] = self.words.count("a height", u32::MAX)?;
        }
        let columns = x..x.saturating_add(size[0]);
        let rows = y..y.saturating_add(size[1]);
        let [width, height, _] = image.extent;
        if size.contains(&0) || columns.end > width || rows.end > height {
            return Err(row.error(format!(
                "these pixels are no part of `{name}`, which has {width} by {height}"
            )));
        }
        let channels = self.words.one_of(&[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
        let colour = (0..channels).map(|_| self.words.number("a channel's value").map(f64::from));
        Ok(Pixels {
            at: row.at,
            columns,
            rows,
            colour: colour.collect::<Parsed<_>>()?,
            tolerances: self.tolerances()?,
        })
    }

    fn values(&mut self, buffer: usize, offset: usize) -> Parsed<Check> {
        let tolerances = self.tolerances()?;
        let word = self.words.need(COMPARATORS)?;
        let comparator = match word.text {
            "EQ" => Comparator::Eq,
            "NE" => Comparator::Ne,
            "LT" => Comparator::Lt,
            "LE" => Comparator::Le,
            "GT" => Comparator::Gt,
            "GE" => Comparator::Ge,
            _ => return Err(word.is_not(COMPARATORS)),
        };
        if comparator != Comparator::Eq && !tolerances.is_empty() {
            return Err(word.error("TOLERANCE goes only with EQ"));
        }
        let buffer = &self.script.buffers[buffer];
        let format = buffer.format_at(offset);
        let length = buffer.data.len();
        let mut values = Vec::new();
        let mut next = Some(self.words.need("a value")?);
        while let Some(word) = next {
            let place = offset.saturating_add(format.offset(values.len()));
            if place.saturating_add(format.scalar.bytes) > length {
                let name = buffer.name;
                return Err(word.error(format!(
                    "this value lies at byte {place}, but `{name}` has {length} bytes"
                )));
            }
            values.push((word.at, word.bits(format.scalar)?));
            next = self.words.word();
        }
        Ok(Check::Values {
            format,
            offset,
            comparator,
            tolerances,
            values,
        })
    }
}

fn tolerance(word: Word) -> Parsed<Tolerance> {
    let (number, kind): (_, fn(f64) -> Tolerance) = match word.text.strip_suffix('%') {
        Some(number) => (number, Tolerance::Percent),
        None => (word.text, Tolerance::Absolute),
    };
    let number = number
        .parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number));
    number
        .map(kind)
        .ok_or_else(|| word.is_not("a tolerance such as `0.01` or `2%`"))
}
