//! Checks an `EXPECT` against the buffers.

use crate::format::{Number, Scalar};
use crate::pixels::{histogram_distance, verify_colour};
use crate::script::{Check, Comparator, Script, Tolerance};
use shc_support::Diagnostic;

/// How far a float may be from its expected value without `TOLERANCE`. Below 1 it is relative.
const FLOAT_SLACK: f64 = 1e-6;

pub fn verify(
    script: &Script,
    contents: &[Vec<u8>],
    buffer: usize,
    check: &Check,
) -> Result<(), Diagnostic> {
    let name = script.buffers[buffer].name;
    let format = match *check {
        Check::Values { format, .. } => format,
        _ => script.buffers[buffer].format,
    };
    let data = &contents[buffer];
    let scalar = format.scalar;
    let mismatch = |at, offset, wanted: String, others: usize| {
        let found = scalar.show(scalar.read(data, offset));
        let others = match others {
            0 => String::new(),
            1 => "; 1 more value is wrong".into(),
            _ => format!("; {others} more values are wrong"),
        };
        Err(Diagnostic::at(
            at,
            format!("`{name}` holds {found} at byte {offset}, expected {wanted}{others}"),
        ))
    };
    match *check {
        Check::Values {
            offset,
            comparator,
            ref tolerances,
            ref values,
            ..
        } => {
            let mut wrong = values
                .iter()
                .enumerate()
                .filter_map(|(index, &(at, wanted))| {
                    let offset = offset + format.offset(index);
                    let tolerance = tolerances.get(index % tolerances.len().max(1)).copied();
                    let found = scalar.read(data, offset);
                    (!holds(scalar, found, comparator, wanted, tolerance))
                        .then_some((at, offset, wanted, tolerance))
                });
            let Some((at, offset, wanted, tolerance)) = wrong.next() else {
                return Ok(());
            };
            let relation = [
                "",
                "anything but ",
                "less than ",
                "at most ",
                "more than ",
                "at least ",
            ][comparator as usize];
            let margin = match tolerance {
                None => String::new(),
                Some(Tolerance::Absolute(margin)) => format!(" within {margin:?}"),
                Some(Tolerance::Percent(margin)) => format!(" within {margin}%"),
            };
            mismatch(
                at,
                offset,
                format!("{relation}{}{margin}", scalar.show(wanted)),
                wrong.count(),
            )
        }
        Check::SameAs { at, other } => {
            let pairs = format.scalars(data).zip(format.scalars(&contents[other]));
            let mut wrong = pairs.filter(|(found, wanted)| found != wanted);
            let Some((_, (offset, wanted))) = wrong.next() else {
                // A stencil plane can end inside what would be a depth value.
                let rest = data.len() - data.len() % format.size(1);
                if data[rest..] == contents[other][rest..] {
                    return Ok(());
                }
                let other = script.buffers[other].name;
                let message = format!("`{name}` and `{other}` differ after byte {rest}");
                return Err(Diagnostic::at(at, message));
            };
            mismatch(
                at,
                offset,
                format!(
                    "{} as in `{}`",
                    scalar.show(wanted),
                    script.buffers[other].name
                ),
                wrong.count(),
            )
        }
        Check::RootMeanSquare { at, other, limit } => {
            let pairs = format.scalars(data).zip(format.scalars(&contents[other]));
            let squares =
                pairs.map(|((_, a), (_, b))| scalar.decode(a).distance(scalar.decode(b)).powi(2));
            let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| {
                (sum + square, count + 1.0)
            });
            let error = f64::sqrt(sum / count);
            let other = script.buffers[other].name;
            if error <= limit {
                return Ok(());
            }
            let message = format!(
                "the root mean square of `{name}` minus `{other}` is {error:?}, over {limit:?}"
            );
            Err(Diagnostic::at(at, message))
        }
        Check::Histogram { at, other, limit } => {
            let distance = histogram_distance(data, &contents[other]);
            if distance <= limit {
                return Ok(());
            }
            let other = script.buffers[other].name;
            let message = format!(
                "the histograms of `{name}` and `{other}` are {distance:?} apart, over {limit:?}"
            );
            Err(Diagnostic::at(at, message))
        }
        Check::Pixels(ref check) => verify_colour(&script.buffers[buffer], data, check),
    }
}

fn holds(
    scalar: Scalar,
    found: u64,
    comparator: Comparator,
    wanted: u64,
    tolerance: Option<Tolerance>,
) -> bool {
    let found = scalar.decode(found);
    let wanted = scalar.decode(wanted);
    let size = wanted.as_float().abs();
    let allowed = match (tolerance, wanted) {
        _ if !size.is_finite() => 0.0,
        (Some(Tolerance::Absolute(margin)), _) => margin,
        (Some(Tolerance::Percent(margin)), _) => size * margin / 100.0,
        (None, Number::Float(_)) => FLOAT_SLACK * size.min(1.0),
        (None, Number::Integer(_)) => 0.0,
    };
    match comparator {
        Comparator::Eq => found.distance(wanted) <= allowed,
        Comparator::Ne => found.distance(wanted) > allowed,
        Comparator::Lt => found < wanted,
        Comparator::Le => found <= wanted,
        Comparator::Gt => found > wanted,
        Comparator::Ge => found >= wanted,
    }
}
