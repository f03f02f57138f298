//! A buffer seen as a picture, by an expectation or by a user.

use crate::run::Report;
use crate::script::{Buffer, Command, Pixels, Script, Tolerance};
use shc_support::Diagnostic;
use shc_texture::{Format, Numeric};

/// Half a step of an 8-bit channel, and a little more.
const DEFAULT_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);

/// A texel's red, green, blue and alpha, on the scale of a script's values: an integer is itself,
/// and any other number has 255 for 1.
fn colour(format: Format, texel: &[u8]) -> [f64; 4] {
    let mut bits = [0; 16];
    bits[..texel.len()].copy_from_slice(texel);
    let channels = format.unpack(u128::from_le_bytes(bits));
    channels.map(|channel| match format.numeric() {
        Numeric::Uint => channel.into(),
        Numeric::Sint => (channel as i32).into(),
        _ => 255.0 * f64::from(f32::from_bits(channel)),
    })
}

/// A script and a picture have the stored values, and not those that a sampler would make of them.
fn as_stored(format: Format) -> Format {
    let stored = format
        .plane(format.aspects()[0])
        .name()
        .replace("SRGB", "UNORM");
    Format::from_name(&stored).expect("each sRGB format has a linear twin")
}

/// The first level, layer and sample of an image.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Red, green, blue and alpha for each pixel, row by row. They are on the scale of `EQ_RGBA`,
    /// and clamped to a byte.
    pub bytes: Vec<u8>,
}

impl Script<'_> {
    /// What a run has left in an image. Without a name that is the first colour attachment of the
    /// last draw, or the image that it is resolved to.
    pub fn picture(&self, report: &Report, name: Option<&str>) -> Result<Picture, String> {
        let index = match name {
            Some(name) => (self.buffers.iter().position(|it| it.name == name))
                .ok_or_else(|| format!("the script has no image named `{name}`"))?,
            None => (self.last_drawn()).ok_or("the script draws to no colour attachment")?,
        };
        let buffer = &self.buffers[index];
        let image = buffer.with_pixels()?;
        let format = as_stored(image.format);
        let [width, height, _] = image.extent;
        let sample_bytes = format.bytes() as usize;
        let texels = report.buffers[index].chunks(sample_bytes * image.samples as usize);
        let channels = texels
            .take(width as usize * height as usize)
            .flat_map(|texel| colour(format, &texel[..sample_bytes]));
        Ok(Picture {
            width,
            height,
            bytes: channels.map(|channel| channel.round() as u8).collect(),
        })
    }

    fn last_drawn(&self) -> Option<usize> {
        let mut commands = self.steps.iter().flat_map(|step| &step.commands).rev();
        commands.find_map(|command| {
            let Command::Draw { drawing, .. } = command else {
                return None;
            };
            let targets = &drawing.targets;
            let mut colours = targets.colours.iter().zip(&targets.resolves);
            colours.find_map(|(&colour, &resolve)| Some(resolve.or(colour)?.index))
        })
    }
}

/// Checks a rectangle of the first level and layer, in each of its samples.
pub fn verify_colour(buffer: &Buffer, data: &[u8], check: &Pixels) -> Result<(), Diagnostic> {
    let image = buffer.image.expect("only an image has pixels");
    let format = as_stored(image.format);
    let unit = if format.is_integer() { 1.0 } else { 255.0 };
    let is_right = |found: [f64; 4]| {
        check.colour.iter().enumerate().all(|(channel, &wanted)| {
            let tolerance = check
                .tolerances
                .get(channel % check.tolerances.len().max(1));
            let allowed = match *tolerance.unwrap_or(&DEFAULT_TOLERANCE) {
                Tolerance::Absolute(margin) => margin * unit,
                Tolerance::Percent(margin) => wanted.abs() * margin / 100.0,
            };
            (found[channel] - wanted).abs() <= allowed
        })
    };
    let sample_bytes = format.bytes() as usize;
    let texel_bytes = sample_bytes * image.samples as usize;
    let places = (check.rows.clone()).flat_map(|y| check.columns.clone().map(move |x| (x, y)));
    let mut wrong = places.filter_map(|(x, y)| {
        let start = (y as usize * image.extent[0] as usize + x as usize) * texel_bytes;
        let samples = data[start..][..texel_bytes].chunks(sample_bytes);
        let mut colours = samples.map(|sample| colour(format, sample));
        Some((x, y, colours.find(|&found| !is_right(found))?))
    });
    let Some((x, y, found)) = wrong.next() else {
        return Ok(());
    };
    let show = |channels: &[f64]| {
        let rounded = |channel: &f64| ((channel * 100.0).round() / 100.0).to_string();
        channels.iter().map(rounded).collect::<Vec<_>>().join(" ")
    };
    Err(Diagnostic::at(
        check.at,
        format!(
            "`{}` holds {} at pixel {x}, {y}, expected {}; wrong pixels: {}",
            buffer.name,
            show(&found[..check.colour.len()]),
            show(&check.colour),
            1 + wrong.count()
        ),
    ))
}

/// The earth mover's distance between the histograms of two pictures with four 8-bit channels, from
/// 0 to 1, in the channel where it is greatest.
pub fn histogram_distance(a: &[u8], b: &[u8]) -> f64 {
    const BINS: usize = 256;
    let in_channel = |channel: usize| {
        let mut surplus = [0i64; BINS];
        for (&a, &b) in a.iter().zip(b).skip(channel).step_by(4) {
            surplus[usize::from(a)] += 1;
            surplus[usize::from(b)] -= 1;
        }
        // Whatever the lower bins have too much or too little must move past this one.
        let mut carried = 0;
        let moved = surplus.iter().map(|surplus| {
            carried += surplus;
            carried.abs()
        });
        moved.sum::<i64>() as f64 / (a.len() / 4 * BINS) as f64
    };
    (0..4).map(in_channel).fold(0.0, f64::max)
}
