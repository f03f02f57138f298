//! From a pipeline in Vulkan's terms to the compiler's options.

use crate::recipe::{Attribute, Color, Constant, Graphics, Open, Recipe, Robustness, StageKind};
use shc::{Blending, ColorTarget, Config, GraphicsState, InputRate, Options, Primitive};
use shc::{DomainOrigin, ProvokingVertex, ShaderStage, SpecValue, Specialization};
use shc::{UnmatchedInputs, VertexAttribute};
use shc_format::VertexFormat;

/// The `VkBlendFactor`s that read an alpha of the shader's: `SRC_ALPHA`, `SRC1_ALPHA`, one minus
/// either, and `SRC_ALPHA_SATURATE`.
const FACTORS_OF_ALPHA: [u32; 5] = [6, 7, 14, 17, 18];
/// Those that read its second colour: `SRC1_COLOR`, `SRC1_ALPHA`, and one minus either.
const FACTORS_OF_SECOND_SOURCE: [u32; 4] = [15, 16, 17, 18];

impl StageKind {
    /// The compiler's stage. The error names one that it lacks.
    pub fn supported(self) -> Result<ShaderStage, String> {
        match self {
            Self::Compute => Ok(ShaderStage::Compute),
            Self::Vertex => Ok(ShaderStage::Vertex),
            Self::TessellationControl => Ok(ShaderStage::TessellationControl),
            Self::TessellationEvaluation => Ok(ShaderStage::TessellationEvaluation),
            Self::Geometry => Ok(ShaderStage::Geometry),
            Self::Task => Ok(ShaderStage::Task),
            Self::Mesh => Ok(ShaderStage::Mesh),
            Self::Fragment => Ok(ShaderStage::Fragment),
            other => Err(format!("{other} shaders are not supported")),
        }
    }
}

impl<Module> Recipe<Module> {
    /// The options of each stage. `base` has all that a pipeline does not say: the chip, the wave
    /// size of a stage that requires none, limits, checks, and the convention's registers.
    pub fn options(&self, base: &Options) -> Result<Vec<Options>, String> {
        let kinds = self.stages.iter().map(|stage| stage.kind.supported());
        let kinds = kinds.collect::<Result<Vec<_>, _>>()?;
        let fits = match self.graphics {
            None => kinds == [ShaderStage::Compute],
            Some(_) => !kinds.is_empty() && !kinds.contains(&ShaderStage::Compute),
        };
        if !fits {
            return Err("it has neither one compute shader nor graphics shaders".into());
        }

        let mut shared = base.clone();
        let convention = &mut shared.convention;
        convention.bindings = Some(self.layout.places());
        convention.null_descriptors |= self.null_descriptors;
        // The compiler has one level for all the buffers of a pipeline, so it gets the strictest.
        let strictest = self.stages.iter().map(|stage| stage.robustness).max();
        let robustness = match strictest.unwrap_or_default() {
            Robustness::None => shc::Robustness::None,
            Robustness::BufferAccess => shc::Robustness::BufferAccess,
            Robustness::BufferAccess2 => shc::Robustness::BufferAccess2,
        };
        convention.robustness = robustness.max(convention.robustness);
        if let Some(graphics) = &self.graphics {
            shared.state = state(graphics, &kinds, convention.robustness)?;
        }

        let mut all = vec![shared; kinds.len()];
        for ((options, stage), kind) in all.iter_mut().zip(&self.stages).zip(kinds) {
            if let Some(size) = stage.subgroup_size {
                options.config = Config::new(base.config.target, size).map_err(|cause| {
                    format!("its {kind} shader requires subgroups of {size}: {cause}")
                })?;
            }
            options.stage = Some(kind);
            options.entry = Some(stage.entry.clone());
            let constant = |&Constant { id, bits }| Specialization {
                id,
                value: SpecValue::Bits(bits),
            };
            options.specialization = stage.specialization.iter().map(constant).collect();
        }
        Ok(all)
    }

    /// Whether its stages are compiled together, as a whole graphics pipeline. Otherwise each is
    /// compiled alone.
    pub fn is_linked(&self) -> bool {
        self.graphics.is_some() && self.open().all(|open| open != Open::OtherStages)
    }
}

/// A descriptor counts whole elements, and how many lie within the buffer depends on where in an
/// element the attribute ends. So for robust access each attribute has a descriptor of its own,
/// which its location indexes.
fn attribute(given: &Attribute, robustness: shc::Robustness) -> Result<VertexAttribute, String> {
    let &Attribute {
        location, format, ..
    } = given;
    if VertexFormat::from_vulkan(format.cast_signed()).is_none() {
        return Err(format!(
            "the attribute at location {location} has VkFormat {format}, which is not supported"
        ));
    }
    let descriptor = match robustness {
        shc::Robustness::None => given.binding,
        _ => location,
    };
    let mut attribute = VertexAttribute::new(location, descriptor, format, given.offset);
    if let Some(divisor) = given.divisor {
        attribute.rate = InputRate::Instance { divisor };
    }
    Ok(attribute)
}

fn primitive_of(topology: u32) -> Result<Primitive, String> {
    match topology {
        0 => Ok(Primitive::Points),
        // Lists and strips, also with adjacency, and the fan.
        1 | 2 | 6 | 7 => Ok(Primitive::Lines),
        3 | 4 | 5 | 8 | 9 => Ok(Primitive::Triangles),
        10 => Err("patches need tessellation shaders".into()),
        _ => Err(format!("the topology {topology} is not known")),
    }
}

fn rasterised(assembled: Primitive, polygon_mode: u32) -> Result<Primitive, String> {
    match (assembled, polygon_mode) {
        (Primitive::Triangles, 1) => Ok(Primitive::Lines),
        (Primitive::Triangles, 2) => Ok(Primitive::Points),
        (_, 0..=2) => Ok(assembled),
        _ => Err(format!("the polygon mode {polygon_mode} is not supported")),
    }
}

fn has_factor(color: &Color, wanted: &[u32]) -> bool {
    let mut factors = color.blend_factors.iter().flatten();
    factors.any(|factor| wanted.contains(factor))
}

fn state(
    given: &Graphics,
    stages: &[ShaderStage],
    robustness: shc::Robustness,
) -> Result<GraphicsState, String> {
    let is_given = |part| !given.open.contains(&part);
    let mut state = GraphicsState::new();
    // Real applications have such inputs, and drivers let them pass.
    state.unmatched_inputs = UnmatchedInputs::Undefined;
    state.multiview = Some(given.view_mask != 0);
    if is_given(Open::Attributes) {
        let attributes = given.attributes.iter().map(|it| attribute(it, robustness));
        state.attributes = Some(attributes.collect::<Result<_, _>>()?);
    }
    let tessellates = stages.contains(&ShaderStage::TessellationControl);
    if tessellates {
        // They are 0 where they are dynamic.
        state.patch_control_points = Some(given.patch_control_points).filter(|&points| points > 0);
        if given.domain_origin != 0 {
            state.domain_origin = DomainOrigin::LowerLeft;
        }
    }
    // These shaders say themselves what their primitives are.
    let makes_primitives = tessellates
        || stages.contains(&ShaderStage::Geometry)
        || stages.contains(&ShaderStage::Mesh);
    if is_given(Open::Topology) && !makes_primitives {
        let assembled = primitive_of(given.topology)?;
        state.topology = Some(assembled);
        if is_given(Open::PolygonMode) {
            state.primitive = Some(rasterised(assembled, given.polygon_mode)?);
        }
    }
    if is_given(Open::ProvokingVertex) && given.provoking_vertex != 0 {
        state.provoking_vertex = ProvokingVertex::Last;
    }
    if is_given(Open::Samples) {
        state.samples = given.samples.max(1);
    }
    // Whatever asks for more than one invocation a pixel gets one for each sample.
    state.sample_shading =
        (given.min_sample_shading).is_some_and(|share| share * state.samples as f32 > 1.0);
    state.alpha_to_coverage = is_given(Open::AlphaToCoverage) && given.alpha_to_coverage;
    if is_given(Open::Attachments) {
        let target = |color: &Color| {
            let mut target = ColorTarget::new(color.format);
            if is_given(Open::WriteMasks) {
                target.write_mask = color.write_mask;
            }
            if !is_given(Open::Blending) || has_factor(color, &FACTORS_OF_ALPHA) {
                target.blending = Blending::WithSourceAlpha;
            } else if color.blend_factors.is_some() {
                target.blending = Blending::On;
            }
            target
        };
        state.colors = Some(given.colors.iter().map(target).collect());
        let reads_second = |color| has_factor(color, &FACTORS_OF_SECOND_SOURCE);
        state.dual_source = is_given(Open::Blending).then(|| given.colors.iter().any(reads_second));
    }
    state.check()?;
    Ok(state)
}
