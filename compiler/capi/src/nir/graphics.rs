//! What only a vertex or a fragment shader has: its modes, and the places of its inputs and
//! outputs.

use crate::Failure;
use crate::sized::{chosen, known_flags};
use shc::Varying;
use shc::nir::{FragmentModes, Location};

/// The depth and stencil tests come before the fragment shader.
pub const SHC_FRAGMENT_EARLY_TESTS: u32 = 1;
/// `load_sample_mask_in` gives the samples that have passed those tests.
pub const SHC_FRAGMENT_POST_DEPTH_COVERAGE: u32 = 2;
/// It runs for each sample.
pub const SHC_FRAGMENT_SAMPLE_SHADING: u32 = 4;

/// What kind of input or output is meant: one of the `SHC_LOCATION_` constants.
pub type ShcLocationKind = u32;
/// A vertex shader's output or a fragment shader's input, by its number.
pub const SHC_LOCATION_VARYING: ShcLocationKind = 0;
/// A vertex shader's input, by its number.
pub const SHC_LOCATION_ATTRIBUTE: ShcLocationKind = 1;
/// A fragment's colour, by the number of its attachment.
pub const SHC_LOCATION_COLOR: ShcLocationKind = 2;
/// The first (0) or second (1) four distances: the clip distances, and then the cull distances.
pub const SHC_LOCATION_DISTANCES: ShcLocationKind = 3;
/// A vertex's place in clip space.
pub const SHC_LOCATION_POSITION: ShcLocationKind = 4;
/// The size of a point.
pub const SHC_LOCATION_POINT_SIZE: ShcLocationKind = 5;
/// The layer of the attachments.
pub const SHC_LOCATION_LAYER: ShcLocationKind = 6;
/// The viewport index.
pub const SHC_LOCATION_VIEWPORT: ShcLocationKind = 7;
/// The primitive id.
pub const SHC_LOCATION_PRIMITIVE_ID: ShcLocationKind = 8;
/// The place within a point.
pub const SHC_LOCATION_POINT_COORD: ShcLocationKind = 9;
/// The second colour of dual-source blending.
pub const SHC_LOCATION_SECOND_COLOR: ShcLocationKind = 10;
/// A fragment's depth.
pub const SHC_LOCATION_DEPTH: ShcLocationKind = 11;
/// Its stencil reference.
pub const SHC_LOCATION_STENCIL: ShcLocationKind = 12;
/// The samples that it may cover.
pub const SHC_LOCATION_SAMPLE_MASK: ShcLocationKind = 13;

pub(super) fn location_of(kind: ShcLocationKind, number: u8) -> Result<Location, Failure> {
    let locations = [
        Location::Varying(Varying::Location(number)),
        Location::Attribute(number),
        Location::Color(number),
        Location::Varying(Varying::Distances(number)),
        Location::Position,
        Location::PointSize,
        Location::Varying(Varying::Layer),
        Location::Varying(Varying::Viewport),
        Location::Varying(Varying::PrimitiveId),
        Location::Varying(Varying::PointCoord),
        Location::SecondColor,
        Location::Depth,
        Location::Stencil,
        Location::SampleMask,
    ];
    chosen(&locations, kind, "location_kind")
}

pub(super) fn fragment_modes_of(flags: u32) -> Result<FragmentModes, Failure> {
    known_flags(flags, 2 * SHC_FRAGMENT_SAMPLE_SHADING - 1)?;
    Ok(FragmentModes {
        early_tests: flags & SHC_FRAGMENT_EARLY_TESTS != 0,
        post_depth_coverage: flags & SHC_FRAGMENT_POST_DEPTH_COVERAGE != 0,
        sample_shading: flags & SHC_FRAGMENT_SAMPLE_SHADING != 0,
        ..FragmentModes::default()
    })
}
