//! What the rasteriser can put into the VGPRs of a fragment wave.

/// One bit of `SPI_PS_INPUT_ENA`. Those that are enabled fill the VGPRs from v0, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PixelInput {
    /// The barycentrics i and j at the sample, corrected for perspective.
    PerspectiveSample,
    /// The same at the centre of the pixel.
    PerspectiveCenter,
    /// The same at a covered place.
    PerspectiveCentroid,
    /// i/w, j/w and 1/w, which are linear across the screen.
    PullModel,
    /// The barycentrics at the sample, without perspective.
    LinearSample,
    /// The same at the centre of the pixel.
    LinearCenter,
    /// The same at a covered place.
    LinearCentroid,
    /// The place along a line.
    LineStipple,
    /// The fragment's x, as a float.
    FragX,
    /// Its y.
    FragY,
    /// Its depth.
    FragZ,
    /// Its w, whose reciprocal is what a shader calls w.
    FragW,
    /// A float that is positive for a front face.
    FrontFace,
    /// The sample in bits 11:8, and the layer from bit 16.
    Ancillary,
    /// A bit for each covered sample.
    SampleCoverage,
    /// The pixel's x and y, in 16 bits each.
    PixelPosition,
}

/// Each input with its name in an `args:` line, and its VGPRs.
const TABLE: [(PixelInput, &str, u8); 16] = [
    (PixelInput::PerspectiveSample, "persp_sample", 2),
    (PixelInput::PerspectiveCenter, "persp_center", 2),
    (PixelInput::PerspectiveCentroid, "persp_centroid", 2),
    (PixelInput::PullModel, "pull_model", 3),
    (PixelInput::LinearSample, "linear_sample", 2),
    (PixelInput::LinearCenter, "linear_center", 2),
    (PixelInput::LinearCentroid, "linear_centroid", 2),
    (PixelInput::LineStipple, "line_stipple", 1),
    (PixelInput::FragX, "frag_x", 1),
    (PixelInput::FragY, "frag_y", 1),
    (PixelInput::FragZ, "frag_z", 1),
    (PixelInput::FragW, "frag_w", 1),
    (PixelInput::FrontFace, "front_face", 1),
    (PixelInput::Ancillary, "ancillary", 1),
    (PixelInput::SampleCoverage, "sample_coverage", 1),
    (PixelInput::PixelPosition, "pixel_position", 1),
];

impl PixelInput {
    /// Every input, in the order of the bits.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    /// As an `args:` line spells it.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// The VGPRs that it takes.
    pub fn dwords(self) -> u8 {
        TABLE[self as usize].2
    }
}
