//! The statements of a graphics pipeline that set its fixed-function state.

use super::Parser;
use super::samplers::COMPARISONS;
use super::words::{Parsed, Word};
use shc_abi::MAX_PATCH_POINTS;
use shc_gpu::draw::{AttachmentBlend, BlendEquation, BlendEquations, BlendFactor, BlendOp};
use shc_gpu::draw::{CullMode, DepthBias, DrawState, FrontFace, PolygonMode, Rect};
use shc_gpu::draw::{StencilFace, StencilOp, StencilTest, Viewport};
use shc_texture::Compare;

const MAX_VIEWPORTS: u32 = 16;

const POLYGON_MODES: [(&str, PolygonMode); 3] = [
    ("fill", PolygonMode::Fill),
    ("line", PolygonMode::Line),
    ("point", PolygonMode::Point),
];

const CULL_MODES: [(&str, CullMode); 4] = [
    ("none", CullMode::None),
    ("front", CullMode::Front),
    ("back", CullMode::Back),
    ("front_and_back", CullMode::FrontAndBack),
];

const FRONT_FACES: [(&str, FrontFace); 2] = [
    ("counter_clockwise", FrontFace::CounterClockwise),
    ("clockwise", FrontFace::Clockwise),
];

const STENCIL_OPS: [(&str, StencilOp); 8] = [
    ("keep", StencilOp::Keep),
    ("zero", StencilOp::Zero),
    ("replace", StencilOp::Replace),
    ("increment_and_clamp", StencilOp::IncrementAndClamp),
    ("decrement_and_clamp", StencilOp::DecrementAndClamp),
    ("invert", StencilOp::Invert),
    ("increment_and_wrap", StencilOp::IncrementAndWrap),
    ("decrement_and_wrap", StencilOp::DecrementAndWrap),
];

const BLEND_FACTORS: [(&str, BlendFactor); 19] = {
    use BlendFactor::*;
    [
        ("zero", Zero),
        ("one", One),
        ("src_color", SourceColour),
        ("one_minus_src_color", OneMinusSourceColour),
        ("dst_color", DestinationColour),
        ("one_minus_dst_color", OneMinusDestinationColour),
        ("src_alpha", SourceAlpha),
        ("one_minus_src_alpha", OneMinusSourceAlpha),
        ("dst_alpha", DestinationAlpha),
        ("one_minus_dst_alpha", OneMinusDestinationAlpha),
        ("constant_color", ConstantColour),
        ("one_minus_constant_color", OneMinusConstantColour),
        ("constant_alpha", ConstantAlpha),
        ("one_minus_constant_alpha", OneMinusConstantAlpha),
        ("src_alpha_saturate", SourceAlphaSaturate),
        ("src1_color", Source1Colour),
        ("one_minus_src1_color", OneMinusSource1Colour),
        ("src1_alpha", Source1Alpha),
        ("one_minus_src1_alpha", OneMinusSource1Alpha),
    ]
};

const BLEND_OPS: [(&str, BlendOp); 7] = [
    ("add", BlendOp::Add),
    ("subtract", BlendOp::Subtract),
    ("reverse_subtract", BlendOp::ReverseSubtract),
    ("min", BlendOp::Min),
    ("max", BlendOp::Max),
    // So Amber spells them.
    ("substract", BlendOp::Subtract),
    ("reverse_substract", BlendOp::ReverseSubtract),
];

/// The state as a pipeline's statements have left it. It keeps the settings of a test that is off,
/// since a later statement or a derived pipeline may turn that on.
#[derive(Clone, Debug)]
pub struct DeclaredState {
    /// Without the parts that the other fields hold.
    rest: DrawState,
    viewports: Vec<Option<Viewport>>,
    tests_depth: bool,
    depth_comparison: Compare,
    tests_stencil: bool,
    stencil: StencilTest,
    /// For every attachment.
    blend: AttachmentBlend,
    pub sample_shading: bool,
    pub patch_points: u32,
}

impl Default for DeclaredState {
    fn default() -> Self {
        let face = StencilFace {
            compare: Compare::Always,
            compare_mask: u8::MAX,
            write_mask: u8::MAX,
            ..StencilFace::default()
        };
        Self {
            rest: DrawState::new([1, 1]),
            viewports: vec![None],
            tests_depth: false,
            depth_comparison: Compare::Always,
            tests_stencil: false,
            stencil: StencilTest {
                front: face,
                back: face,
            },
            blend: AttachmentBlend::default(),
            sample_shading: false,
            patch_points: 3,
        }
    }
}

impl DeclaredState {
    /// The state of a draw to a framebuffer of this shape.
    pub fn complete(&self, extent: [u32; 2], samples: u32, colours: usize) -> DrawState {
        let mut state = self.rest.clone();
        let or_whole = |viewport: &Option<Viewport>| viewport.unwrap_or(Viewport::new(extent));
        state.viewports = self.viewports.iter().map(or_whole).collect();
        state.scissors = vec![Rect::new(extent); self.viewports.len()];
        state.multisample.samples = samples;
        state.depth_stencil.depth_test = self.tests_depth.then_some(self.depth_comparison);
        state.depth_stencil.stencil_test = self.tests_stencil.then_some(self.stencil);
        state.blend.attachments = vec![self.blend; colours];
        state
    }
}

impl Parser<'_> {
    /// Reads the statement that `word` opens, if it is one of these.
    pub(super) fn state(&mut self, word: Word, state: &mut DeclaredState) -> Parsed<bool> {
        let words = &mut self.words;
        let rasterization = &mut state.rest.rasterization;
        let multisample = &mut state.rest.multisample;
        match word.text {
            "POLYGON_MODE" => rasterization.polygon_mode = words.one_of(&POLYGON_MODES)?,
            "CULL_MODE" => rasterization.cull_mode = words.one_of(&CULL_MODES)?,
            "FRONT_FACE" => rasterization.front_face = words.one_of(&FRONT_FACES)?,
            "LINE_WIDTH" => rasterization.line_width = words.number("a width")?,
            "PRIMITIVE_RESTART" => state.rest.primitive_restart = words.switch()?,
            "SAMPLE_MASK" => multisample.sample_mask = words.count("a mask", u32::MAX)?,
            "ALPHA_TO_COVERAGE" => multisample.alpha_to_coverage = words.switch()?,
            "SAMPLE_SHADING" => state.sample_shading = words.switch()?,
            "COLOR_WRITE_MASK" => state.blend.write_mask = words.count("a mask", 0xf)? as u8,
            "PATCH_CONTROL_POINTS" => {
                state.patch_points = words.positive_count("a count", MAX_PATCH_POINTS.into())?
            }
            "VIEWPORT" => self.viewport(state)?,
            "DEPTH" => self.depth(word, state)?,
            "STENCIL" => self.stencil(word, state)?,
            "BLEND" => self.blend(word, state)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn viewport(&mut self, state: &mut DeclaredState) -> Parsed {
        let words = &mut self.words;
        let origin = [words.number("a column")?, words.number("a row")?];
        words.keyword("SIZE")?;
        let mut viewport = Viewport {
            origin,
            extent: [words.number("a width")?, words.number("a height")?],
            depths: [0.0, 1.0],
        };
        let mut index = 0;
        while let Some(word) = words.word() {
            match word.text {
                "MIN_DEPTH" => viewport.depths[0] = words.number("a depth")?,
                "MAX_DEPTH" => viewport.depths[1] = words.number("a depth")?,
                "INDEX" => index = words.count("a viewport's index", MAX_VIEWPORTS - 1)? as usize,
                _ => return Err(word.is_not("MIN_DEPTH, MAX_DEPTH or INDEX")),
            }
        }
        let count = state.viewports.len().max(index + 1);
        state.viewports.resize(count, None);
        state.viewports[index] = Some(viewport);
        Ok(())
    }

    fn depth(&mut self, opening: Word, state: &mut DeclaredState) -> Parsed {
        let words = &mut self.words;
        let rasterization = &mut state.rest.rasterization;
        while let Some(word) = words.in_block(opening)? {
            match word.text {
                "TEST" => state.tests_depth = words.switch()?,
                "WRITE" => state.rest.depth_stencil.depth_write = words.switch()?,
                "COMPARE_OP" => state.depth_comparison = words.one_of(&COMPARISONS)?,
                "CLAMP" => {
                    rasterization.depth_clamp = words.switch()?;
                    rasterization.depth_clip = !rasterization.depth_clamp;
                }
                // Amber takes the bounds, but has no way to turn their test on.
                "BOUNDS" => {
                    words.named_number("min")?;
                    words.named_number("max")?;
                }
                "BIAS" => {
                    rasterization.depth_bias = Some(DepthBias {
                        constant: words.named_number("constant")?,
                        clamp: words.named_number("clamp")?,
                        slope: words.named_number("slope")?,
                    })
                }
                _ => return Err(word.is_not("TEST, WRITE, COMPARE_OP, CLAMP, BOUNDS, BIAS or END")),
            }
        }
        Ok(())
    }

    fn stencil(&mut self, opening: Word, state: &mut DeclaredState) -> Parsed {
        const SETTINGS: &str = "TEST, FAIL_OP, PASS_OP, DEPTH_FAIL_OP, COMPARE_OP, COMPARE_MASK, \
            WRITE_MASK, REFERENCE or END";
        let words = &mut self.words;
        let StencilTest { front, back } = &mut state.stencil;
        let mut faces = match words.one_of(&CULL_MODES[1..])? {
            CullMode::Front => vec![front],
            CullMode::Back => vec![back],
            _ => vec![front, back],
        };
        while let Some(word) = words.in_block(opening)? {
            // Each face reads the same value.
            let start = words.clone();
            for face in &mut faces {
                *words = start.clone();
                match word.text {
                    "TEST" => state.tests_stencil = words.switch()?,
                    "FAIL_OP" => face.fail = words.one_of(&STENCIL_OPS)?,
                    "PASS_OP" => face.pass = words.one_of(&STENCIL_OPS)?,
                    "DEPTH_FAIL_OP" => face.depth_fail = words.one_of(&STENCIL_OPS)?,
                    "COMPARE_OP" => face.compare = words.one_of(&COMPARISONS)?,
                    "COMPARE_MASK" => face.compare_mask = words.byte("a mask")?,
                    "WRITE_MASK" => face.write_mask = words.byte("a mask")?,
                    "REFERENCE" => face.reference = words.byte("a reference")?,
                    _ => return Err(word.is_not(SETTINGS)),
                }
            }
        }
        Ok(())
    }

    fn blend(&mut self, opening: Word, state: &mut DeclaredState) -> Parsed {
        const SETTINGS: &str = "SRC_COLOR_FACTOR, DST_COLOR_FACTOR, COLOR_OP, SRC_ALPHA_FACTOR, \
            DST_ALPHA_FACTOR, ALPHA_OP, CONSTANTS or END";
        const REPLACE: BlendEquation = BlendEquation {
            source: BlendFactor::One,
            destination: BlendFactor::Zero,
            op: BlendOp::Add,
        };
        let words = &mut self.words;
        let BlendEquations { colour, alpha } =
            state.blend.equations.get_or_insert(BlendEquations {
                colour: REPLACE,
                alpha: REPLACE,
            });
        while let Some(word) = words.in_block(opening)? {
            match word.text {
                "SRC_COLOR_FACTOR" => colour.source = words.one_of(&BLEND_FACTORS)?,
                "DST_COLOR_FACTOR" => colour.destination = words.one_of(&BLEND_FACTORS)?,
                "COLOR_OP" => colour.op = words.one_of(&BLEND_OPS)?,
                "SRC_ALPHA_FACTOR" => alpha.source = words.one_of(&BLEND_FACTORS)?,
                "DST_ALPHA_FACTOR" => alpha.destination = words.one_of(&BLEND_FACTORS)?,
                "ALPHA_OP" => alpha.op = words.one_of(&BLEND_OPS)?,
                "CONSTANTS" => {
                    for channel in &mut state.rest.blend.constants {
                        *channel = words.number("a channel's value")?;
                    }
                }
                _ => return Err(word.is_not(SETTINGS)),
            }
        }
        Ok(())
    }
}
