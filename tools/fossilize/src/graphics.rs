//! The stages and the state of a graphics pipeline, which may be spread over libraries.
//!
//! Vulkan divides a pipeline into four parts. A plain pipeline gives them all, and a library some.
//! Each part has the dynamic state of the create info that gives it.

use crate::infos::{self, Chain, GraphicsPipeline as Info, NULL};
use crate::store::Archives;
use crate::stream::Tag;
use shc_corpus::Id;
use shc_corpus::recipe::{Attribute, Color, Graphics, Open};

/// By their bits in `VkGraphicsPipelineLibraryFlagsEXT`.
#[derive(Clone, Copy)]
enum Part {
    VertexInput = 0x1,
    PreRasterization = 0x2,
    FragmentShader = 0x4,
    FragmentOutput = 0x8,
}

const ALL_PARTS: u32 = 0xf;
const CREATE_LIBRARY: u64 = 0x800;
const FRAGMENT_STAGE: u32 = 0x10;
const RATE_OF_INSTANCES: u32 = 1;
/// The last `VkBlendOp` that the hardware does by itself.
const BLEND_OP_MAX: u32 = 4;
const DYNAMIC_RASTERIZER_DISCARD: u32 = 1_000_377_001;
/// Four libraries make a pipeline, though each may be wrapped in others. This also ends a cycle.
const MAX_LIBRARIES: usize = 32;
const MAX_COLOR_LOCATIONS: usize = 8;

/// Each `VkDynamicState` that code depends on, with the part that has it.
const DYNAMIC: [(u32, Part, Open); 9] = [
    (1_000_352_000, Part::VertexInput, Open::Attributes),
    (1_000_455_004, Part::PreRasterization, Open::PolygonMode),
    (1_000_455_005, Part::FragmentOutput, Open::Samples),
    (1_000_455_007, Part::FragmentOutput, Open::AlphaToCoverage),
    // The enables, the equations, and advanced blending.
    (1_000_455_010, Part::FragmentOutput, Open::Blending),
    (1_000_455_011, Part::FragmentOutput, Open::Blending),
    (1_000_455_018, Part::FragmentOutput, Open::Blending),
    (1_000_455_012, Part::FragmentOutput, Open::WriteMasks),
    (1_000_455_019, Part::PreRasterization, Open::ProvokingVertex),
];

struct Piece {
    info: Info,
    /// The parts that it gives itself.
    parts: u32,
    is_library: bool,
}

/// A pipeline's own create info, and then those of its libraries.
pub struct Parts(Vec<Piece>);

/// What a subpass, or dynamic rendering, draws to.
#[derive(Default)]
struct Targets {
    formats: Vec<u32>,
    view_mask: u32,
}

fn targets(archives: &Archives, info: &Info) -> Result<Targets, String> {
    if info.render_pass == NULL {
        let dynamic = info.p_next.find::<infos::Rendering>()?;
        return Ok(dynamic.map_or_else(Targets::default, |it| Targets {
            formats: it.color_attachment_formats,
            view_mask: it.view_mask,
        }));
    }
    let pass: infos::RenderPass = archives.info(Tag::RenderPass, info.render_pass)?;
    let subpass = (pass.subpasses.get(info.subpass)).ok_or("its subpass does not exist")?;
    let multiview = pass.p_next.find::<infos::Multiview>()?;
    let chained_mask = multiview.and_then(|it| it.view_masks.get(info.subpass).copied());
    // A reference that is unused lies past every attachment.
    let format = |it: &infos::Reference| pass.attachments.get(it.attachment).map(|it| it.format);
    let formats = subpass.color_attachments.iter().map(format);
    Ok(Targets {
        formats: formats.map(Option::unwrap_or_default).collect(),
        view_mask: chained_mask.unwrap_or(subpass.view_mask),
    })
}

fn attributes(input: &infos::VertexInput) -> Result<Vec<Attribute>, String> {
    let divisors = input.p_next.find::<infos::Divisors>()?;
    let divisors = divisors.map_or_else(Vec::new, |it| it.vertex_binding_divisors);
    let attribute = |given: &infos::Attribute| {
        let buffer = input.bindings.iter().find(|it| it.binding == given.binding);
        let divisor = divisors.iter().find(|it| it.binding == given.binding);
        let is_instanced = buffer.is_some_and(|it| it.input_rate == RATE_OF_INSTANCES);
        Attribute {
            location: given.location,
            binding: given.binding,
            format: given.format,
            offset: given.offset,
            divisor: is_instanced.then(|| divisor.map_or(1, |it| it.divisor)),
        }
    };
    // One more than there are locations is enough for the compiler to refuse them.
    Ok(input.attributes.iter().take(33).map(attribute).collect())
}

/// The attachments, by the locations of the shader's outputs.
fn colors(archives: &Archives, info: &Info) -> Result<Vec<Color>, String> {
    let mut colors = Vec::new();
    for (index, format) in targets(archives, info)?.formats.into_iter().enumerate() {
        let mut color = Color {
            format,
            ..Color::default()
        };
        if let Some(blend) = info.color_blend_state.attachments.get(index) {
            let is_blended = blend.blend_enable != 0;
            if is_blended && blend.color_blend_op > BLEND_OP_MAX {
                return Err("advanced blending is not supported".into());
            }
            color.write_mask = blend.color_write_mask as u8 & 0xf;
            color.blend_factors = is_blended.then_some([
                blend.src_color_blend_factor,
                blend.dst_color_blend_factor,
                blend.src_alpha_blend_factor,
                blend.dst_alpha_blend_factor,
            ]);
        }
        colors.push(color);
    }
    let remapping = info.p_next.find::<infos::AttachmentLocations>()?;
    let Some(locations) = remapping.and_then(|it| it.color_attachment_locations) else {
        return Ok(colors);
    };
    let at = |location| {
        let index = locations.iter().position(|&it| it as usize == location);
        index.and_then(|index| colors.get(index).copied())
    };
    let remapped = (0..MAX_COLOR_LOCATIONS).map(at);
    Ok(remapped.map(Option::unwrap_or_default).collect())
}

impl Parts {
    pub fn gather(archives: &Archives, pipeline: Id) -> Result<Self, String> {
        let mut hashes = vec![pipeline];
        let mut pieces = Vec::new();
        while let Some(&hash) = hashes.get(pieces.len()) {
            let info: Info = archives.info(Tag::GraphicsPipeline, hash)?;
            let wider = info.p_next.find::<infos::WiderFlags>()?;
            let is_library = wider.map_or(info.flags, |it| it.flags) & CREATE_LIBRARY != 0;
            let libraries = info.p_next.find::<infos::Libraries>()?;
            let libraries = libraries.map_or_else(Vec::new, |it| it.libraries);
            let parts = match info.p_next.find::<infos::LibraryParts>()? {
                Some(given) => given.flags,
                None if is_library || !libraries.is_empty() => 0,
                None => ALL_PARTS,
            };
            hashes.extend(libraries);
            if hashes.len() > 1 + MAX_LIBRARIES {
                return Err(format!("it has more than {MAX_LIBRARIES} libraries"));
            }
            pieces.push(Piece {
                info,
                parts,
                is_library,
            });
        }
        Ok(Self(pieces))
    }

    pub fn is_library(&self) -> bool {
        self.0[0].is_library
    }

    fn part(&self, part: Part) -> Option<&Info> {
        let piece = self.0.iter().find(|piece| piece.parts & part as u32 != 0);
        piece.map(|piece| &piece.info)
    }

    /// If so, Vulkan ignores the two parts that follow the rasteriser.
    fn always_discards(&self) -> bool {
        self.part(Part::PreRasterization).is_some_and(|info| {
            info.rasterization_state.rasterizer_discard_enable != 0
                && !(info.dynamic_state.dynamic_state).contains(&DYNAMIC_RASTERIZER_DISCARD)
        })
    }

    pub fn layouts(&self) -> impl Iterator<Item = Id> {
        self.0.iter().map(|piece| piece.info.layout)
    }

    /// Each with the chain of the create info that gives it.
    pub fn stages(&self) -> impl Iterator<Item = (&infos::Stage, &Chain)> {
        fn of(info: Option<&Info>) -> impl Iterator<Item = (&infos::Stage, &Chain)> {
            let all = info.into_iter();
            all.flat_map(|info| info.stages.iter().map(|stage| (stage, &info.p_next)))
        }
        let early = self.part(Part::PreRasterization);
        let late = (self.part(Part::FragmentShader)).filter(|_| !self.always_discards());
        (of(early).filter(|(it, _)| it.stage != FRAGMENT_STAGE))
            .chain(of(late).filter(|(it, _)| it.stage == FRAGMENT_STAGE))
    }

    pub fn state(&self, archives: &Archives) -> Result<Graphics, String> {
        let mut state = Graphics::default();
        for (dynamic, part, open) in DYNAMIC {
            let info = self.part(part);
            if info.is_none_or(|it| it.dynamic_state.dynamic_state.contains(&dynamic)) {
                state.open.insert(open);
            }
        }

        let input = self.part(Part::VertexInput);
        if let Some(info) = input {
            state.attributes = attributes(&info.vertex_input_state)?;
        }
        match input.and_then(|info| info.input_assembly_state.topology) {
            Some(topology) => state.topology = topology,
            None => _ = state.open.insert(Open::Topology),
        }

        let early = self.part(Part::PreRasterization);
        if let Some(info) = early {
            let rasterization = &info.rasterization_state;
            let provoking = rasterization.p_next.find::<infos::ProvokingVertex>()?;
            state.provoking_vertex = provoking.map_or(0, |it| it.provoking_vertex_mode);
            state.polygon_mode = rasterization.polygon_mode;
            let tessellation = &info.tessellation_state;
            let origin = tessellation.p_next.find::<infos::DomainOrigin>()?;
            state.patch_control_points = tessellation.patch_control_points;
            state.domain_origin = origin.map_or(0, |it| it.domain_origin);
        }
        let late = self.part(Part::FragmentShader);
        if let Some(info) = early.or(late) {
            state.view_mask = targets(archives, info)?.view_mask;
        }

        if !self.always_discards() {
            if early.is_none() || late.is_none() {
                state.open.insert(Open::OtherStages);
            }
            self.add_fragment_state(archives, &mut state)?;
        }
        let has_vertices = early.is_some();
        let has_fragments = self.stages().any(|(it, _)| it.stage == FRAGMENT_STAGE);
        state.open.retain(|open| match open {
            Open::Attributes => has_vertices,
            Open::OtherStages | Open::Topology | Open::PolygonMode | Open::ProvokingVertex => true,
            _ => has_fragments,
        });
        Ok(state)
    }

    fn add_fragment_state(&self, archives: &Archives, state: &mut Graphics) -> Result<(), String> {
        let output = self.part(Part::FragmentOutput);
        match output {
            Some(info) => state.colors = colors(archives, info)?,
            None => _ = state.open.insert(Open::Attachments),
        }
        // Where both parts have this state, they must agree on it.
        let mut owners = self.part(Part::FragmentShader).into_iter().chain(output);
        let found = owners.find_map(|info| Some((info, info.multisample_state.as_ref()?)));
        let Some((owner, multisample)) = found else {
            return Ok(());
        };
        state.samples = multisample.rasterization_samples;
        state.alpha_to_coverage = multisample.alpha_to_coverage_enable != 0;
        state.min_sample_shading =
            (multisample.sample_shading_enable != 0).then_some(multisample.min_sample_shading);
        if output.is_none() {
            for (dynamic, _, open) in DYNAMIC {
                if matches!(open, Open::Samples | Open::AlphaToCoverage)
                    && !owner.dynamic_state.dynamic_state.contains(&dynamic)
                {
                    state.open.remove(&open);
                }
            }
        }
        Ok(())
    }
}
