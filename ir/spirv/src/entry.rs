//! The start of a module: its capabilities, its entry points and their execution modes.

use crate::binary::{self, Inst, Result, ensure, enumerant, refuse};
use crate::ids::Definition;
use crate::options::{Options, SpecValue};
use crate::translator::Translator;
use crate::types::{Class, Form, Types};
use shc_abi::ShaderStage;
use shc_nir::{
    Denormals, DepthLayout, DerivativeGroup, Flags, FragmentModes, MAX_INVOCATIONS, Rounding,
};
use spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, FPFastMathMode, Op};

#[derive(Default)]
pub struct EntryPoint {
    /// The constant that is decorated as `WorkgroupSize`, which overrides the execution modes.
    pub size_constant: Option<u32>,
    /// What `FPFastMathDefault` forbids.
    pub float_flags: Flags,
    /// Whether an index into an array of buffers may differ between lanes.
    pub has_non_uniform_indices: bool,
    /// Whether a gather takes its level from derivatives, where there are any.
    pub has_implicit_gathers: bool,
    /// Which of its modes a geometry shader has declared.
    pub geometry_modes: crate::primitives::DeclaredModes,
    /// The `SpecId`s of the module.
    pub spec_ids: Vec<u32>,
    /// The places of the chosen `OpEntryPoint`, of all of them, and of the execution modes.
    pub at: u32,
    candidates: Vec<u32>,
    modes: Vec<u32>,
}

impl EntryPoint {
    pub fn clear(&mut self) {
        (
            self.size_constant,
            self.float_flags,
            self.has_non_uniform_indices,
        ) = (None, Flags::empty(), false);
        self.has_implicit_gathers = false;
        self.geometry_modes = Default::default();
        self.spec_ids.clear();
        self.candidates.clear();
        self.modes.clear();
    }
}

/// The stage of an `OpEntryPoint`, if it is supported.
fn stage_of(entry_point: &Inst) -> Option<ShaderStage> {
    match ExecutionModel::from_u32(entry_point.operands[0])? {
        ExecutionModel::GLCompute => Some(ShaderStage::Compute),
        ExecutionModel::Vertex => Some(ShaderStage::Vertex),
        ExecutionModel::TessellationControl => Some(ShaderStage::TessellationControl),
        ExecutionModel::TessellationEvaluation => Some(ShaderStage::TessellationEvaluation),
        ExecutionModel::Geometry => Some(ShaderStage::Geometry),
        ExecutionModel::TaskEXT => Some(ShaderStage::Task),
        ExecutionModel::MeshEXT => Some(ShaderStage::Mesh),
        ExecutionModel::Fragment => Some(ShaderStage::Fragment),
        _ => None,
    }
}

/// The stage of each entry point, or None where it is not supported. A module that is damaged has
/// those before the damage, and reading it names the fault.
pub fn entry_stages(bytes: &[u8]) -> Vec<Option<ShaderStage>> {
    let mut words = Vec::new();
    if binary::decode(bytes, &mut words).is_err() {
        return Vec::new();
    }
    let inst_at = |at: u32| {
        words
            .get(at as usize)
            .and_then(|_| Inst::at(&words, at).ok())
    };
    std::iter::successors(inst_at(binary::HEADER_WORDS), |inst| inst_at(inst.end()))
        .take_while(|inst| inst.op != Op::Function)
        .filter(|inst| inst.op == Op::EntryPoint && !inst.operands.is_empty())
        .map(|inst| stage_of(&inst))
        .collect()
}

/// What a fast-math mask leaves forbidden.
pub fn flags_of_fast_math(mask: u32) -> Flags {
    use FPFastMathMode as Mode;
    let mode = Mode::from_bits_retain(mask);
    let rewrites =
        Mode::ALLOW_RECIP | Mode::ALLOW_CONTRACT | Mode::ALLOW_REASSOC | Mode::ALLOW_TRANSFORM;
    let permissions = [
        (rewrites, Flags::EXACT),
        (Mode::NSZ, Flags::PRESERVE_SIGNED_ZERO),
        (Mode::NOT_INF, Flags::PRESERVE_INFINITY),
        (Mode::NOT_NAN, Flags::PRESERVE_NAN),
    ];
    let missing = permissions
        .into_iter()
        .filter(|&(needed, _)| !mode.intersects(Mode::FAST) && !mode.contains(needed));
    missing.map(|(_, flag)| flag).collect()
}

/// Tells whether it is a supported mode of fragment shaders alone.
fn read_fragment_mode(modes: &mut FragmentModes, mode: ExecutionMode) -> bool {
    use ExecutionMode::*;
    match mode {
        EarlyFragmentTests => modes.early_tests = true,
        PostDepthCoverage => modes.post_depth_coverage = true,
        DepthGreater => modes.depth_layout = DepthLayout::Greater,
        DepthLess => modes.depth_layout = DepthLayout::Less,
        DepthUnchanged => modes.depth_layout = DepthLayout::Unchanged,
        // Vulkan has no other origin, and the stores show what is replaced.
        OriginUpperLeft | DepthReplacing | StencilRefReplacingEXT => {}
        // Every quad starts whole, and is made of the lanes that quad operations take.
        RequireFullQuadsKHR | QuadDerivativesKHR => {}
        _ => return false,
    }
    true
}

impl Translator {
    /// Reads up to the debug names, and chooses the entry point.
    pub fn read_preamble(&mut self, words: &[u32], options: &Options) -> Result {
        while (self.at as usize) < words.len() {
            let inst = Inst::at(words, self.at)?;
            match inst.op {
                Op::Capability => {
                    let capability = Capability::from_u32(inst.first::<1>()?[0]);
                    ensure!(
                        capability != Some(Capability::Kernel),
                        "OpenCL kernels are not supported, only Vulkan's"
                    );
                    self.entry.has_implicit_gathers |=
                        capability == Some(Capability::ImageGatherBiasLodAMD);
                    self.entry.has_non_uniform_indices |= matches!(
                        capability,
                        Some(
                            Capability::ShaderNonUniform
                                | Capability::UniformBufferArrayNonUniformIndexing
                        ) | Some(Capability::StorageBufferArrayNonUniformIndexing)
                    );
                }
                Op::ExtInstImport => {
                    let ([id], name) = inst.split()?;
                    let set = if binary::string_bytes(name).eq(*b"GLSL.std.450") {
                        Definition::GlslSet
                    } else if binary::string_bytes(name).eq(*b"SPV_AMD_shader_trinary_minmax") {
                        Definition::TrinarySet
                    } else if binary::string_bytes(name).take(12).eq(*b"NonSemantic.") {
                        Definition::NonSemanticSet
                    } else {
                        Definition::OtherSet(inst.at)
                    };
                    self.ids.declare(id, Types::VOID, set)?;
                }
                Op::MemoryModel => {
                    let model = enumerant(
                        inst.first::<1>()?[0],
                        AddressingModel::from_u32,
                        "addressing model",
                    )?;
                    let is_vulkan = matches!(
                        model,
                        AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
                    );
                    ensure!(is_vulkan, "the {model:?} addressing model is not supported");
                }
                Op::EntryPoint => self
                    .entry
                    .candidates
                    .push(inst.first::<2>().map(|_| inst.at)?),
                Op::ExecutionMode | Op::ExecutionModeId => {
                    self.entry.modes.push(inst.first::<2>().map(|_| inst.at)?)
                }
                Op::Extension | Op::Nop => {}
                _ => break,
            }
            self.at = inst.end();
        }
        let declarations = self.at;
        self.choose_entry_point(words, options)?;
        let stage = self.info.shader_stage;

        if !stage.has_workgroups() {
            self.info.workgroup_size = [1; 3];
        }
        self.for_each_mode(words, Self::read_float_mode)?;
        self.at = declarations;
        Ok(())
    }

    fn choose_entry_point(&mut self, words: &[u32], options: &Options) -> Result {
        let wanted = options.entry;
        let all = self
            .entry
            .candidates
            .iter()
            .filter_map(|&at| Inst::at(words, at).ok());
        let is_named =
            |inst: &Inst, name: &str| binary::string_bytes(&inst.operands[2..]).eq(name.bytes());
        let named = all
            .clone()
            .filter(|inst| wanted.is_none_or(|name| is_named(inst, name)));
        let is_compute = |inst: Inst| stage_of(&inst) == Some(ShaderStage::Compute);
        let has_compute = named.clone().any(is_compute);
        let stage = options
            .stage
            .or(has_compute.then_some(ShaderStage::Compute));
        let eligible = named.clone().filter(|inst| {
            stage_of(inst).is_some_and(|own| stage.is_none_or(|stage| stage == own))
        });
        let is_alone = eligible.clone().count() == 1;
        let mut best = eligible
            .clone()
            .filter(|inst| is_alone || is_named(inst, wanted.unwrap_or("main")));
        let first_named = named.clone().chain(all.clone()).next();
        if let Some(chosen) = best.next() {
            let stage = stage_of(&chosen).expect("an eligible entry point");
            if let Some(other) = best.filter_map(|it| stage_of(&it)).find(|&it| it != stage) {
                self.at = chosen.at;
                refuse!(
                    "the module has a {} and a {} entry point `{}`, so the stage must be given",
                    stage.min(other),
                    stage.max(other),
                    wanted.unwrap_or("main")
                );
            }
            self.entry.at = chosen.at;
            self.info.name = Some(binary::string(&chosen.operands[2..]));
            self.info.shader_stage = stage;
            return Ok(());
        }

        let name = |inst: Inst| format!("`{}`", binary::string(&inst.operands[2..]));
        let names = all.take(16).map(name).collect::<Vec<_>>().join(", ");
        self.at = first_named.map_or(self.at, |inst| inst.at);
        ensure!(!names.is_empty(), "the module has no entry point");
        let kind = stage.map(|stage| format!("{stage} ")).unwrap_or_default();
        ensure!(
            eligible.count() == 0,
            "the module has several {kind}entry points, so one must be named: {names}"
        );
        let Some(other) = named.clone().next() else {
            refuse!(
                "the module has no entry point `{}`, only {names}",
                wanted.unwrap_or_default()
            )
        };
        let model = enumerant(
            other.operands[0],
            ExecutionModel::from_u32,
            "execution model",
        )?;
        let other = name(other);
        match stage {
            Some(stage) => {
                refuse!("entry point {other} is a {model:?} shader, not a {stage} shader")
            }
            None => refuse!(
                "entry point {other} is a {model:?} shader; only compute shaders and the stages of a draw are supported"
            ),
        }
    }

    fn for_each_mode(
        &mut self,
        words: &[u32],
        read: fn(&mut Self, ExecutionMode, &[u32]) -> Result,
    ) -> Result {
        let [_, function] = Inst::at(words, self.entry.at)?.first()?;
        for index in 0..self.entry.modes.len() {
            self.at = self.entry.modes[index];
            let ([target, mode], operands) = Inst::at(words, self.at)?.split()?;
            if target == function {
                read(
                    self,
                    enumerant(mode, ExecutionMode::from_u32, "execution mode")?,
                    operands,
                )?;
            }
        }
        Ok(())
    }

    fn read_float_mode(&mut self, mode: ExecutionMode, operands: &[u32]) -> Result {
        use ExecutionMode::*;
        if !matches!(
            mode,
            DenormPreserve
                | DenormFlushToZero
                | SignedZeroInfNanPreserve
                | RoundingModeRTE
                | RoundingModeRTZ
        ) {
            return Ok(());
        }
        let [bits] = binary::first(operands)?;
        ensure!(
            [16, 32, 64].contains(&bits),
            "there are no floats of {bits} bits"
        );
        let floats = &mut self.info.float_modes[bits as usize / 32];
        match mode {
            DenormPreserve => floats.denormals = Denormals::Preserve,
            DenormFlushToZero => floats.denormals = Denormals::Flush,
            RoundingModeRTE => floats.rounding = Rounding::NearestEven,
            RoundingModeRTZ => floats.rounding = Rounding::TowardZero,
            _ => {
                floats.preserve =
                    Flags::PRESERVE_SIGNED_ZERO | Flags::PRESERVE_INFINITY | Flags::PRESERVE_NAN
            }
        }
        let [half, _, double] = self.info.float_modes;
        let clash = half.denormals != double.denormals
            && ![half.denormals, double.denormals].contains(&Denormals::Any)
            || half.rounding != double.rounding
                && ![half.rounding, double.rounding].contains(&Rounding::Any);
        ensure!(
            !clash,
            "different modes for 16- and 64-bit floats are not supported: the hardware has one for both"
        );
        Ok(())
    }

    /// Reads the modes that can name constants, and gives the entry point's function.
    pub fn complete_entry_point(&mut self, words: &[u32], options: &Options) -> Result<u32> {
        self.for_each_mode(words, Self::read_other_mode)?;
        self.at = self.entry.at;
        self.check_geometry_modes()?;
        let has_workgroups = self.info.shader_stage.has_workgroups();
        if let Some(id) = self.entry.size_constant.filter(|_| has_workgroups) {
            let size = self.components(id, Class::Int)?;
            ensure!(
                (size.bits, size.len()) == (32, 3),
                "WorkgroupSize must be three 32-bit integers"
            );
            self.info.workgroup_size =
                [0, 1, 2].map(|axis| self.nir.as_constant(size[axis]).unwrap_or(0) as u32);
        }
        let [x, y, z] = self.info.workgroup_size;
        ensure!([x, y, z] != [0; 3], "the entry point has no workgroup size");
        let invocations = (u64::from(x) * u64::from(y)).saturating_mul(z.into());
        let fits = (1..=MAX_INVOCATIONS.into()).contains(&invocations);
        ensure!(
            fits,
            "a workgroup must have 1 to {MAX_INVOCATIONS} invocations, not {x} x {y} x {z}"
        );
        self.check_mesh_modes()?;
        self.check_whole_quads()?;
        self.nir.set_workgroup_size([x, y, z]);
        for given in options
            .specialization
            .iter()
            .filter(|given| matches!(given.value, SpecValue::Text(_)))
        {
            let id = given.id;
            ensure!(
                self.entry.spec_ids.contains(&id),
                "the module has no specialization constant with id {id}"
            );
        }
        let [_, id] = Inst::at(words, self.at)?.first()?;
        match self.ids.get(id).definition {
            Definition::Function(function) => Ok(function),
            _ => {
                refuse!("the entry point's function %{id} is missing; the module may be truncated")
            }
        }
    }

    fn read_other_mode(&mut self, mode: ExecutionMode, operands: &[u32]) -> Result {
        use ExecutionMode::*;
        let stage = self.info.shader_stage;
        if self.read_primitive_mode(mode, operands)? {
            return Ok(());
        }
        let fragment = &mut self.info.fragment;
        match mode {
            LocalSize | LocalSizeId | DerivativeGroupQuadsKHR | DerivativeGroupLinearKHR
                if !stage.has_workgroups() =>
            {
                refuse!("a {stage} shader has no execution mode {mode:?}")
            }
            _ if stage == ShaderStage::Fragment && read_fragment_mode(fragment, mode) => {}
            LocalSize => self.info.workgroup_size = binary::first(operands)?,
            LocalSizeId => {
                for (axis, id) in binary::first::<3>(operands)?.into_iter().enumerate() {
                    self.info.workgroup_size[axis] = self.constant_word(id)?;
                }
            }
            // One set of flags serves all widths: forbidding more than was asked is always right.
            FPFastMathDefault => {
                let [ty, mask] = binary::first(operands)?;
                let ty = self.types[self.type_named(ty)?];
                ensure!(
                    ty.form == Form::Scalar(Class::Float),
                    "FPFastMathDefault needs a float type, not {ty}"
                );
                let mask = self.constant_word(mask)?;
                self.entry.float_flags |= flags_of_fast_math(mask);
            }
            DerivativeGroupQuadsKHR => self.info.derivative_group = Some(DerivativeGroup::Quads),
            DerivativeGroupLinearKHR => self.info.derivative_group = Some(DerivativeGroup::Linear),
            ContractionOff => self.entry.float_flags |= Flags::EXACT,
            DenormPreserve
            | DenormFlushToZero
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | RoundingModeRTZ => {}
            // Reconvergence is always maximal.
            SubgroupUniformControlFlowKHR
            | MaximallyReconvergesKHR
            | LocalSizeHint
            | LocalSizeHintId => {}
            Xfb => refuse!("transform feedback is not supported"),
            _ => refuse!("execution mode {mode:?} is not supported"),
        }
        Ok(())
    }
}
