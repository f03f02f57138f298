//! Mesa's names and numbers for the locations of inputs and outputs.

use crate::Location;
use crate::text::spelling;
use shc_abi::{MAX_COLOR_TARGETS, MAX_LOCATIONS, ShaderStage, Varying};
use std::fmt;

const NAMED: [(&str, Location); 19] = [
    ("VARYING_SLOT_POS", Location::Position),
    ("VARYING_SLOT_PSIZ", Location::PointSize),
    ("VARYING_SLOT_CLIP_DIST0", distances(0)),
    ("VARYING_SLOT_CLIP_DIST1", distances(1)),
    (
        "VARYING_SLOT_PRIMITIVE_ID",
        Location::Varying(Varying::PrimitiveId),
    ),
    ("VARYING_SLOT_LAYER", Location::Varying(Varying::Layer)),
    (
        "VARYING_SLOT_VIEWPORT",
        Location::Varying(Varying::Viewport),
    ),
    ("VARYING_SLOT_PNTC", Location::Varying(Varying::PointCoord)),
    ("VARYING_SLOT_CULL_DIST0", Location::CullDistances(0)),
    ("VARYING_SLOT_CULL_DIST1", Location::CullDistances(1)),
    ("VARYING_SLOT_TESS_LEVEL_OUTER", Location::OuterLevels),
    ("VARYING_SLOT_TESS_LEVEL_INNER", Location::InnerLevels),
    ("VARYING_SLOT_PRIMITIVE_INDICES", Location::PrimitiveIndices),
    ("VARYING_SLOT_CULL_PRIMITIVE", Location::CullPrimitive),
    ("UNKNOWN", Location::Varying(Varying::Unknown)),
    ("FRAG_RESULT_DUAL_SRC_BLEND", Location::SecondColor),
    ("FRAG_RESULT_DEPTH", Location::Depth),
    ("FRAG_RESULT_STENCIL", Location::Stencil),
    ("FRAG_RESULT_SAMPLE_MASK", Location::SampleMask),
];

const ATTRIBUTE: &str = "VERT_ATTRIB_GENERIC";
const VARYING: &str = "VARYING_SLOT_VAR";
const PATCH: &str = "VARYING_SLOT_PATCH";
const COLOR: &str = "FRAG_RESULT_DATA";

const fn distances(vector: u8) -> Location {
    Location::Varying(Varying::Distances(vector))
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Attribute(number) => write!(f, "{ATTRIBUTE}{number}"),
            Self::Varying(Varying::Location(number)) => write!(f, "{VARYING}{number}"),
            Self::Patch(number) => write!(f, "{PATCH}{number}"),
            Self::Color(number) => write!(f, "{COLOR}{number}"),
            other => match NAMED.iter().find(|row| row.1 == other) {
                Some((name, _)) => f.write_str(name),
                None => write!(f, "{other:?}"),
            },
        }
    }
}

/// The location with this name.
pub fn named(word: &[u8]) -> Option<Location> {
    let number = |prefix: &str| {
        let (start, digits) = word.split_at_checked(prefix.len())?;
        let digits = str::from_utf8(digits).ok()?;
        let has_prefix = start.eq_ignore_ascii_case(prefix.as_bytes());
        has_prefix.then(|| digits.parse::<u8>().ok())?
    };
    let varying = |number| Location::Varying(Varying::Location(number));
    number(VARYING)
        .map(varying)
        .or_else(|| number(ATTRIBUTE).map(Location::Attribute))
        .or_else(|| number(PATCH).map(Location::Patch))
        .or_else(|| number(COLOR).map(Location::Color))
        .or_else(|| spelling::find(&NAMED, word))
}

/// The output that has this number in a stage's `outputs_written:` line.
pub fn numbered_output(stage: ShaderStage, number: u8) -> Option<Location> {
    const FIRST_VARYING: u8 = 32;
    const FIRST_COLOR: u8 = 4;
    const LAST_VARYING: u8 = FIRST_VARYING + MAX_LOCATIONS as u8 - 1;
    const LAST_COLOR: u8 = FIRST_COLOR + MAX_COLOR_TARGETS as u8 - 1;
    if stage == ShaderStage::Fragment {
        return Some(match number {
            0 => Location::Depth,
            1 => Location::Stencil,
            3 => Location::SampleMask,
            FIRST_COLOR..=LAST_COLOR => Location::Color(number - FIRST_COLOR),
            12 => Location::SecondColor,
            _ => return None,
        });
    }
    Some(match number {
        0 => Location::Position,
        12 => Location::PointSize,
        17 | 18 => distances(number - 17),
        21 => Location::Varying(Varying::PrimitiveId),
        22 => Location::Varying(Varying::Layer),
        23 => Location::Varying(Varying::Viewport),
        FIRST_VARYING..=LAST_VARYING => {
            Location::Varying(Varying::Location(number - FIRST_VARYING))
        }
        _ => return None,
    })
}
