//! The `SAMPLER` statement.

use super::words::Parsed;
use super::{Named, Parser};
use shc_texture::{AddressMode, Border, Compare, Filter, Reduction, SamplerState};

const FILTERS: [(&str, Filter); 2] = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];

const ADDRESS_MODES: [(&str, AddressMode); 5] = [
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
    ("clamp_to_border", AddressMode::ClampToBorder),
    ("mirror_clamp_to_edge", AddressMode::MirrorClampToEdge),
];

/// The hardware takes a border as integers or as floats by the image's format.
const BORDERS: [(&str, Border); 6] = [
    ("float_transparent_black", Border::TransparentBlack),
    ("int_transparent_black", Border::TransparentBlack),
    ("float_opaque_black", Border::OpaqueBlack),
    ("int_opaque_black", Border::OpaqueBlack),
    ("float_opaque_white", Border::OpaqueWhite),
    ("int_opaque_white", Border::OpaqueWhite),
];

pub(super) const COMPARISONS: [(&str, Compare); 8] = [
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less_or_equal", Compare::LessOrEqual),
    ("greater", Compare::Greater),
    ("not_equal", Compare::NotEqual),
    ("greater_or_equal", Compare::GreaterOrEqual),
    ("always", Compare::Always),
];

const REDUCTIONS: [(&str, Reduction); 3] = [
    ("average", Reduction::WeightedAverage),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
];

const OPTIONS: &str = "MAG_FILTER, MIN_FILTER, MIP_FILTER, ADDRESS_MODE_U, ADDRESS_MODE_V, \
    ADDRESS_MODE_W, BORDER_COLOR, MIN_LOD, MAX_LOD, LOD_BIAS, NORMALIZED_COORDS, \
    UNNORMALIZED_COORDS, COMPARE, COMPARE_OP or REDUCTION";

impl Parser<'_> {
    pub(super) fn sampler(&mut self) -> Parsed {
        let name = self.declare(Named::Sampler, self.samplers.len())?;
        let mut state = SamplerState {
            max_lod: 1.0,
            ..SamplerState::default()
        };
        let mut compares = false;
        let words = &mut self.words;
        while let Some(word) = words.word() {
            match word.text {
                "MAG_FILTER" => state.mag_filter = words.one_of(&FILTERS)?,
                "MIN_FILTER" => state.min_filter = words.one_of(&FILTERS)?,
                "MIP_FILTER" => state.mip_filter = words.one_of(&FILTERS)?,
                "ADDRESS_MODE_U" => state.address_modes[0] = words.one_of(&ADDRESS_MODES)?,
                "ADDRESS_MODE_V" => state.address_modes[1] = words.one_of(&ADDRESS_MODES)?,
                "ADDRESS_MODE_W" => state.address_modes[2] = words.one_of(&ADDRESS_MODES)?,
                "BORDER_COLOR" => state.border = words.one_of(&BORDERS)?,
                "MIN_LOD" => state.min_lod = words.number("a LOD")?,
                "MAX_LOD" => state.max_lod = words.number("a LOD")?,
                "LOD_BIAS" => state.lod_bias = words.number("a bias")?,
                "NORMALIZED_COORDS" => state.is_unnormalised = false,
                "UNNORMALIZED_COORDS" => state.is_unnormalised = true,
                "COMPARE" => compares = words.switch()?,
                "COMPARE_OP" => state.compare = words.one_of(&COMPARISONS)?,
                "REDUCTION" => state.reduction = words.one_of(&REDUCTIONS)?,
                _ => return Err(word.is_not(OPTIONS)),
            }
        }
        if !compares {
            state.compare = Compare::Never;
        }
        if state.is_unnormalised {
            state.min_lod = 0.0;
            state.max_lod = 0.0;
        }
        if state.max_lod < state.min_lod {
            return Err(name.error("MAX_LOD, which is 1 unless it is given, is below MIN_LOD"));
        }
        self.samplers.push(state);
        Ok(())
    }
}
