//! The interface of a shader that RADV has lowered, as far as its instructions and header show it.
//!
//! RADV keeps these facts beside the NIR, and does not print them. Where an export could have two
//! meanings, the pipeline's state decides if it is given, and otherwise the more common one counts.
//! An `interface:` line overrules all of this.

mod merged;

use super::Effects;
use crate::Options;
use crate::analysis::Liveness;
use crate::lower::legalize::fragment::{self, Colors};
use crate::lower::legalize::launch::given_vertex_buffers;
use crate::lower::legalize::mesh;
use crate::lower::legalize::vertex::{self, PARAMETER_BYTES, STRIDE_SHIFT};
use shc_abi::*;
use shc_isa::Generation;
use shc_nir::Location;
use shc_nir::*;

/// A lowered shader's live instructions.
struct Lowered<'a> {
    info: &'a Info,
    function: &'a Function,
    live: &'a Liveness,
    options: &'a Options<'a>,
}

pub fn interface_of(
    shader: &Shader,
    live: &Liveness,
    options: &Options,
    effects: Effects,
) -> Result<Interface, String> {
    let lowered = Lowered {
        info: &shader.info,
        function: &shader.main,
        live,
        options,
    };
    lowered.check_features()?;
    match shader.info.shader_stage {
        ShaderStage::Vertex => lowered.vertex().map(Interface::Vertex),
        ShaderStage::TessellationControl => lowered.control().map(Interface::Control),
        ShaderStage::TessellationEvaluation => {
            lowered.exports_of(Producer::Evaluation(lowered.tessellation()?))
        }
        ShaderStage::Geometry => lowered.geometry(),
        ShaderStage::GeometryCopy => lowered.exports_of(Producer::Copy),
        ShaderStage::Task => Ok(Interface::Task),
        ShaderStage::Mesh => {
            let parameters = lowered.parameter_count()? as usize;
            mesh::interface_of(shader, live, options.config, parameters).map(Interface::Vertex)
        }
        _ => lowered.fragment(effects).map(Interface::Fragment),
    }
}

impl Lowered<'_> {
    fn values(&self) -> impl Iterator<Item = Value> {
        (self.function.values()).filter(|&value| self.live.is_live(value))
    }

    fn with_op(&self, op: Op) -> impl Iterator<Item = Value> {
        self.values().filter(move |&it| self.function[it].op == op)
    }

    /// Each export with its data.
    fn exports(&self) -> impl Iterator<Item = (Export, Value)> {
        self.values()
            .filter_map(|value| match self.function[value].attrs {
                Attrs::Export(export) => Some((export, self.function.args(value)[0])),
                _ => None,
            })
    }

    fn export_to(&self, target: u8) -> Option<(Export, Value)> {
        self.exports().find(|(export, _)| export.target == target)
    }

    /// The scalars of a vector that is put together from them.
    fn parts(&self, vector: Value) -> &[Value] {
        match self.function[vector].op {
            Op::Vec => self.function.args(vector),
            _ => &[],
        }
    }

    fn is_argument(&self, value: Value, kind: ArgKind) -> bool {
        let args = self.info.args.as_deref().unwrap_or_default();
        matches!(self.function[value].attrs, Attrs::Arg { index, .. }
            if args.get(index as usize).is_some_and(|arg| arg.kind == kind))
    }

    fn reads(&self, kind: ArgKind) -> bool {
        self.values().any(|value| self.is_argument(value, kind))
    }

    fn writes(&self, location: Location) -> bool {
        self.info.outputs_written.contains(&location)
    }

    fn generation(&self) -> Generation {
        self.options.config.info().generation
    }

    fn vertex(&self) -> Result<VertexInterface, String> {
        let has_message = self.with_op(Op::SendmsgAmd).next().is_some();
        let launch = match self.export_to(Export::PRIMITIVE) {
            None => VertexLaunch::Legacy,
            Some((_, data)) => {
                let is_argument = |&part: &Value| self.function[part].op == Op::LoadVectorArgAmd;
                let passes_through = match self.generation() {
                    Generation::Gfx9 | Generation::Gfx10 => {
                        self.parts(data).first().is_some_and(is_argument)
                    }
                    Generation::Gfx11 | Generation::Gfx12 => !has_message,
                };
                match passes_through {
                    true => VertexLaunch::NggPassthrough,
                    false => VertexLaunch::Ngg,
                }
            }
        };
        let vector_if_written = |index: u8| {
            let is_written = self.writes(Location::Varying(Varying::Distances(index)));
            if is_written { 0xf << (4 * index) } else { 0 }
        };
        let written = vector_if_written(0) | vector_if_written(1);
        let [clip, cull] = vertex::distance_masks(self.info);
        let mut interface = VertexInterface {
            launch,
            parameters: self.parameters()?,
            primitive_parameters: self.passes_id_by_primitive().into(),
            built_ins: VertexBuiltIns::empty(),
            clip_mask: clip & written,
            cull_mask: cull & written,
            vertex_buffers: given_vertex_buffers(self.info, self.function, self.values()),
            ..VertexInterface::default()
        };

        let targets = Export::POSITION..Export::POSITION + 4;
        let positions = targets
            .filter(|&target| self.export_to(target).is_some())
            .count() as u32;
        if positions > interface.positions()
            && let Some((export, _)) = self.export_to(Export::POSITION + 1)
        {
            let has_viewport = self.writes(Location::Varying(Varying::Viewport));
            let has_layer = self.writes(Location::Varying(Varying::Layer)) || !has_viewport;
            let has_z = export.write_mask & 0b100 != 0;
            let built_ins = &mut interface.built_ins;
            built_ins.set(VertexBuiltIns::POINT_SIZE, export.write_mask & 1 != 0);
            built_ins.set(VertexBuiltIns::LAYER, has_z && has_layer);
            built_ins.set(VertexBuiltIns::VIEWPORT, has_z && has_viewport);
        }
        if positions != interface.positions() {
            return Err(format!(
                "the header does not say what this shader's {positions} position exports hold; add an `interface:` line"
            ));
        }
        Ok(interface)
    }

    /// Whether the lane of a primitive exports that primitive's id itself, and does not hand it to
    /// the lane of a vertex.
    fn passes_id_by_primitive(&self) -> bool {
        !self.has_emitted_vertices() && self.passes_on(ArgKind::GsPrimitiveId)
    }

    /// Whether an argument is the first channel of an export, or of a store to the attribute ring.
    fn passes_on(&self, kind: ArgKind) -> bool {
        let stored = self.with_op(Op::StoreBufferAmd);
        let stored = stored.map(|store| self.function.args(store)[0]);
        let data = self.exports().map(|(_, data)| data).chain(stored);
        let mut first_channels = data.filter_map(|data| self.parts(data).first());
        first_channels.any(|&value| self.is_argument(value, kind))
    }

    /// As many as the exports or the stores to the attribute ring show.
    fn parameter_count(&self) -> Result<u64, String> {
        let exported = self
            .exports()
            .map(|(export, _)| u64::from(export.target.saturating_sub(Export::PARAMETER - 1)));
        let stored = self
            .with_op(Op::StoreBufferAmd)
            .map(|store| self.ring_parameters(store));
        let count = exported.chain(stored).max().unwrap_or(0);
        if count > MAX_PARAMETERS as u64 {
            return Err(format!("a vertex has at most {MAX_PARAMETERS} parameters"));
        }
        Ok(count)
    }

    /// RADV numbers the layer and the viewport first, then the locations, and then what only the
    /// fragment shader has asked for.
    fn parameters(&self) -> Result<Vec<Varying>, String> {
        let count = self.parameter_count()?;
        let written = |varyings: &[Varying]| {
            let is_written = |varying: &Varying| self.writes(Location::Varying(*varying));
            Vec::from_iter(varyings.iter().copied().filter(is_written))
        };
        let routing = written(&[Varying::Layer, Varying::Viewport]);
        let mut own = written(&Vec::from_iter(
            (0..MAX_LOCATIONS as u8).map(Varying::Location),
        ));
        let mut last = Vec::new();
        let mut id_before = Vec::new();
        let mut id_after = Vec::new();
        if self.writes(Location::Varying(Varying::PrimitiveId)) && self.has_emitted_vertices() {
            id_before.push(Varying::PrimitiveId);
        } else if self.passes_id_by_primitive() {
            last.push(Varying::PrimitiveId);
        } else if self.info.shader_stage == ShaderStage::Vertex {
            let reads_id = self.reads(ArgKind::PrimitiveId) || self.reads(ArgKind::GsPrimitiveId);
            own.extend(reads_id.then_some(Varying::PrimitiveId));
        } else if self.writes(Location::Varying(Varying::PrimitiveId))
            || self.passes_on(ArgKind::TessPatchId)
        {
            id_after.push(Varying::PrimitiveId);
        }
        let distances = written(&[Varying::Distances(0), Varying::Distances(1)]);
        // The second four have no export if they only cull, and the fragment shader reads the rest.
        let first_distances = written(&[Varying::Distances(0)]);
        let own_and_id = [own.clone(), id_after].concat();
        let readings = [&own_and_id, &own].map(|own| {
            let parts: [&[&[Varying]]; 5] = [
                &[&id_before, &routing, own],
                &[&id_before, &routing, own, &distances],
                &[&id_before, &routing, own, &first_distances],
                &[&id_before, own],
                &[&id_before, own, &distances],
            ];
            parts.map(|parts| parts.concat())
        });
        // In the attribute ring, a primitive's parameters leave room for at least one of a vertex.
        let least = usize::from(!last.is_empty() && self.generation() >= Generation::Gfx11);
        let fitting = (readings.into_iter().flatten())
            .find(|reading| (reading.len().max(least) + last.len()) as u64 == count)
            .map(|reading| [reading, last].concat());
        Ok(fitting.unwrap_or_else(|| vec![Varying::Unknown; count as usize]))
    }

    /// The parameters of a vertex, by the stride that a store to the attribute ring has.
    fn ring_parameters(&self, store: Value) -> u64 {
        let end = match self.function[store].attrs {
            Attrs::Memory(memory) => u64::from(memory.base as u32) + u64::from(PARAMETER_BYTES),
            _ => 0,
        };
        end.max(self.stride_of(store)) / u64::from(PARAMETER_BYTES)
    }

    /// The stride that the shader has put into the descriptor of a store, or 0.
    fn stride_of(&self, store: Value) -> u64 {
        let function = self.function;
        let word = self.parts(function.args(store)[1]).get(1);
        let operands = word.map_or(&[][..], |&word| function.args(word));
        let bits = operands.iter().find_map(|&it| function.constant(it));
        bits.unwrap_or(0) >> STRIDE_SHIFT
    }

    fn fragment(&self, effects: Effects) -> Result<FragmentInterface, String> {
        let state = self.options.state;
        let mut interface = FragmentInterface {
            effects: fragment::effects_of(self.info, effects),
            ..FragmentInterface::default()
        };
        let is_at_sample = [PixelInput::PerspectiveSample, PixelInput::LinearSample]
            .into_iter()
            .any(|input| self.reads(ArgKind::Pixel(input)));
        if is_at_sample || state.sample_shading || self.info.fragment.sample_shading {
            interface.effects |= FragmentEffects::PER_SAMPLE;
        }

        for value in self.values() {
            let inst = &self.function[value];
            if let (Attrs::Io(io), Some(input)) = (inst.attrs, fragment::input_of(inst)) {
                let attribute = usize::from(io.base);
                if attribute >= MAX_PARAMETERS {
                    return Err(format!(
                        "a fragment shader has at most {MAX_PARAMETERS} inputs"
                    ));
                }
                let unread = FragmentInput {
                    varying: Varying::Unknown,
                    interpolation: Interpolation::Flat,
                };
                let count = interface.inputs.len().max(attribute + 1);
                interface.inputs.resize(count, unread);
                // A value that is the same at every vertex shares an attribute with interpolated
                // ones, and is read as flat.
                if interface.inputs[attribute].interpolation == Interpolation::Flat {
                    interface.inputs[attribute] = input;
                }
            }
        }

        let has_two_sources = self.export_to(Export::DUAL_SOURCE).is_some();
        if has_two_sources || state.dual_source == Some(true) {
            interface.effects |= FragmentEffects::DUAL_SOURCE;
        }
        self.read_colors(&mut interface)?;
        if let Some((export, _)) = self.export_to(Export::DEPTH) {
            let written = self.depth_effects(export);
            interface.effects |= written;
            interface.depth = fragment::depth_format(written);
        }
        Ok(interface)
    }

    fn read_colors(&self, interface: &mut FragmentInterface) -> Result<(), String> {
        let is_dual = interface.effects.contains(FragmentEffects::DUAL_SOURCE);
        let colors = Colors::new(self.options.state, is_dual);
        // With the state, each export target is the next attachment that is written.
        let mut stated = Vec::new();
        for (attachment, mut target) in colors.stated().enumerate() {
            let is_written = self.writes(Location::Color(attachment as u8));
            if !is_written && !self.info.outputs_written.is_empty() {
                continue;
            }
            // RADV exports to an attachment whose mask has only channels that its format lacks.
            if target.write_mask != 0 {
                target.write_mask = 0xf;
            }
            let format = colors.layout(attachment, target)?.format;
            stated.extend((format != ExportFormat::None).then_some((attachment, format)));
        }
        for (export, data) in self.exports().filter(|(export, _)| export.write_mask != 0) {
            let target = match export.target {
                Export::DUAL_SOURCE => 0,
                target if target < Export::DEPTH => usize::from(target),
                _ => continue,
            };
            let guess = (self.attachment_of(target), self.color_format(export, data));
            let (attachment, format) = stated.get(target).copied().unwrap_or(guess);
            // Where two pixels are not written at once, RADV gives one channel of 8 bits a dword.
            let is_unpacked = self.generation() < Generation::Gfx11
                && !export.flags.contains(ExportFlags::COMPRESSED);
            interface.colors[attachment] = match fragment::is_packed(format) && is_unpacked {
                true => ExportFormat::R32,
                false => format,
            };
        }
        if is_dual {
            interface.colors[1] = interface.colors[0];
        }
        Ok(())
    }

    /// Without the state, the export targets count the colours that the header lists.
    fn attachment_of(&self, target: usize) -> usize {
        let is_written = |&attachment: &u8| self.writes(Location::Color(attachment));
        let mut written = (0..MAX_COLOR_TARGETS as u8).filter(is_written);
        written.nth(target).map_or(target, usize::from)
    }

    /// From gfx1100 on no flag says that an export is packed, and only its data can tell.
    fn color_format(&self, export: Export, data: Value) -> ExportFormat {
        /// Two halves below this are zero and a denormal, which is more likely a small integer.
        const LEAST_NORMAL_HALF: u64 = 0x400;
        let is_packed = |&part: &Value| match self.function.constant(part) {
            Some(bits) => bits >= LEAST_NORMAL_HALF,
            None => matches!(
                self.function[part].op,
                Op::PackHalf2x16RtzSplit | Op::Pack32_2x16Split | Op::Pack32_2x16
            ),
        };
        let may_be_packed = self.generation() >= Generation::Gfx11 && export.write_mask <= 0b11;
        // Two zeros may stand for four channels, and are right for two as well.
        let mut words = self.parts(data).iter().take(2);
        let is_zero = export.write_mask == 0b11
            && words.len() == 2
            && words.all(|&word| self.function.constant(word) == Some(0));
        if export.flags.contains(ExportFlags::COMPRESSED)
            || may_be_packed && (is_zero || self.parts(data).iter().any(is_packed))
        {
            ExportFormat::Float16
        } else {
            ExportFormat::Rgba32
        }
    }

    /// What a depth export holds. From gfx1100 on no flag says that it is packed, so its channels
    /// count only where the header is silent.
    fn depth_effects(&self, export: Export) -> FragmentEffects {
        use FragmentEffects as Effects;
        const DEPTH: Effects = Effects::WRITES_DEPTH;
        const STENCIL: Effects = Effects::WRITES_STENCIL;
        const MASK: Effects = Effects::WRITES_SAMPLE_MASK;
        const ALPHA: Effects = Effects::WRITES_COVERAGE_ALPHA;
        let mut listed = Effects::empty();
        listed.set(DEPTH, self.writes(Location::Depth));
        listed.set(STENCIL, self.writes(Location::Stencil));
        listed.set(MASK, self.writes(Location::SampleMask));
        if self.generation() >= Generation::Gfx11 && !listed.is_empty() {
            let has_more = export.write_mask.count_ones() > listed.bits().count_ones();
            listed.set(ALPHA, has_more);
            return listed;
        }
        let meanings = match export.flags.contains(ExportFlags::COMPRESSED) {
            true => [STENCIL, STENCIL, MASK, MASK],
            false => [DEPTH, STENCIL, MASK, ALPHA],
        };
        let written = (0..4).filter(|channel| export.write_mask >> channel & 1 != 0);
        written.map(|channel| meanings[channel]).collect()
    }
}
