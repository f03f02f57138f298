//! The expectations that see a buffer as a picture.

use crate::script::{Buffer, Pixels, Tolerance};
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

/// Checks a rectangle of the first level and layer, in each of its samples.
pub fn verify_colour(buffer: &Buffer, data: &[u8], check: &Pixels) -> Result<(), Diagnostic> {
    let image = buffer.image.expect("only an image has pixels");
    // A script gives the stored values, and not those that a sampler would make of them.
    let stored = image.format.name().replace("SRGB", "UNORM");
    let format = Format::from_name(&stored).expect("each sRGB format has a linear twin");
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
