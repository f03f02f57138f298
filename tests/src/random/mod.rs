//! Random compute and fragment shaders, with their inputs.
//!
//! Each program ends, is free of races and has exactly one right result, whatever order its waves
//! run in and whatever a compiler may lawfully do to it. Nearly every value that it computes
//! reaches its output.

mod approximate;
mod atomics;
mod floats;
mod flow;
mod graphics;
mod images;
mod integers;
mod lanes;
mod layout;
mod memory;
mod nests;
mod values;

use crate::Case;
use fastrand::Rng;
use layout::Plan;
use shc_abi::ShaderStage;
use shc_isa::Config;
use shc_nir::*;

bitflags::bitflags! {
    /// What a program may contain, beyond 32-bit integer and boolean arithmetic on values from a
    /// buffer.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u64 {
        /// Uniform and divergent branches.
        const IFS = 1;
        /// Loops that lanes leave together or apart.
        const LOOPS = 1 << 1;
        /// Scopes, and jumps out of several constructs at once.
        const SCOPES = 1 << 2;
        /// Early returns.
        const RETURNS = 1 << 3;
        /// Functions besides the entry point.
        const CALLS = 1 << 4;
        /// 8- and 16-bit values.
        const NARROW = 1 << 5;
        /// 64-bit values.
        const WIDE = 1 << 6;
        /// Values of up to 16 components.
        const VECTORS = 1 << 7;
        /// Every integer op of the table, rather than the common ones, and the approximate float
        /// ops.
        const RARE_OPS = 1 << 8;
        /// Float ops, on edge values too.
        const FLOATS = 1 << 9;
        /// Flushed denormals and rounding toward zero.
        const FLOAT_MODES = 1 << 10;
        /// Ballots, votes and shuffles.
        const SUBGROUPS = 1 << 11;
        /// Reductions and scans.
        const REDUCTIONS = 1 << 12;
        /// The `_amd` intrinsics for lanes and shared memory.
        const AMD = 1 << 13;
        /// Every kind of buffer, push constants and constant data.
        const BUFFERS = 1 << 14;
        /// Loads and stores of shared memory.
        const SHARED = 1 << 15;
        /// Loads and stores of scratch memory.
        const SCRATCH = 1 << 16;
        /// The variables and arrays of `decl_reg`.
        const REGISTERS = 1 << 17;
        /// Every atomic.
        const ATOMICS = 1 << 18;
        /// Exchanges between waves across barriers.
        const BARRIERS = 1 << 19;
        /// Accesses that are less aligned than their components.
        const UNALIGNED = 1 << 20;
        /// Many values live at once.
        const PRESSURE = 1 << 21;
        /// RADV's form: a launch header, descriptors loaded from their sets, and global addresses.
        const LOWERED = 1 << 22;
        /// Small counted loop nests, whose bounds and jumps depend on the outer counters.
        const NESTS = 1 << 23;
        /// Sampled and storage images of every dimension, on a target that has them.
        const IMAGES = 1 << 24;
        /// Uniform and storage texel buffers.
        const TEXEL_BUFFERS = 1 << 25;
        /// A derivative group, derivatives and, with images, implicit levels of detail.
        const DERIVATIVES = 1 << 26;
        /// Demotes. Only a fragment shader has this feature and those after it.
        const DEMOTES = 1 << 27;
        /// Terminates, of whole quads and of single lanes.
        const TERMINATES = 1 << 28;
        /// Writes to buffers and images. Without them, all results leave by the outputs.
        const STORES = 1 << 29;
        /// Triangles whose corners differ in w.
        const PERSPECTIVE = 1 << 30;
        /// No colour attachment or several, in every format of export; a depth; a sample mask.
        const OUTPUTS = 1 << 31;
        /// Statements in the vertex shader, attributes in every format, and distances.
        const VERTEX_CODE = 1 << 32;
        /// Four samples in each pixel, which share one invocation.
        const SAMPLES = 1 << 33;
    }
}

/// All that decides a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// Decides every random choice.
    pub seed: u64,
    /// The number of statements. Each is some ten instructions.
    pub size: u32,
    /// A program uses a random part of these, since faults hide when every feature competes for
    /// room.
    pub features: Features,
    /// A compute shader, or a fragment shader with a vertex shader before it.
    pub shader_stage: ShaderStage,
}

impl Recipe {
    /// A compute shader, with every feature and a size from 4 to 64.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            size: 4 << Rng::with_seed(!seed).u8(..5),
            features: Features::all(),
            shader_stage: ShaderStage::Compute,
        }
    }

    /// A fragment shader, with every feature and a size from 4 to 32.
    pub fn fragment(seed: u64) -> Self {
        Self {
            size: 4 << Rng::with_seed(!seed).u8(..4),
            shader_stage: ShaderStage::Fragment,
            ..Self::new(seed)
        }
    }

    /// The part of the features that this seed uses.
    pub fn used_features(self) -> Features {
        layout::choose_features(&mut Rng::with_seed(self.seed), self)
    }

    /// Only the launch header, and whether there are images, depend on the configuration.
    pub fn generate(self, config: Config) -> Case {
        let mut rng = Rng::with_seed(self.seed);
        let plan = Plan::new(&mut rng, self, config);
        let mut buffers = plan.buffers(&mut rng);
        let mut generator = Generator::new(&plan, self.shader_stage, plan.features, rng, self.size);
        generator.slots = Some(vec!["the checksum".into()]);
        let mut info = plan.info.clone();
        let mut drawing = None;
        if let Some(scene) = &plan.scene {
            drawing = Some(scene.drawing(generator.vertex_shader()));
            info.outputs = generator.fragment_main();
        } else {
            generator.main();
        }
        let slots = generator.slots.take().unwrap_or_default();
        buffers[0].words = vec![0; slots.len() * plan.invocations() as usize];
        buffers[0].rows = slots;
        let Generator { b, callees, .. } = generator;
        let mut shader = Shader::new(info, b.finish());
        shader.callees = callees;
        Case {
            shader,
            groups: plan.groups,
            buffers,
            textures: plan.slots.into_iter().map(|slot| slot.texture).collect(),
            drawing,
        }
    }
}

/// A value that phis carry. The first is the checksum of all that the lane has observed.
#[derive(Clone, Copy)]
struct Variable {
    value: Value,
    /// It is given only values that look uniform.
    uniform: bool,
}

/// What the generator knows of a value. Both are guesses that steer choices; no result depends on
/// them being right.
#[derive(Clone, Copy)]
struct Notes {
    uniform: bool,
    used: bool,
}

/// Writes one function.
struct Generator<'a> {
    plan: &'a Plan,
    stage: ShaderStage,
    features: Features,
    rng: Rng,
    b: Builder,
    /// Statements left to write.
    budget: u32,
    /// Scalars that dominate this point, each with fully defined bits. The newest is last.
    pool: Vec<Value>,
    notes: Vec<Notes>,
    variables: Vec<Variable>,
    nest: flow::Nest,
    /// The invocation's index in its workgroup and in the dispatch. In a draw both are the number
    /// of its vertex or its pixel.
    local: Value,
    global: Value,
    /// Eight times a number below 64 that differs between the lanes of a wave.
    spread: Value,
    /// Each with the type of an element and the length of the array.
    registers: Vec<(Value, Type, u32)>,
    /// What each row of the output holds. A callee has none.
    slots: Option<Vec<String>>,
    callees: Vec<Function>,
    /// The register in which the returns of a fragment shader leave its checksum.
    result: Value,
}

type Statement<'a> = fn(&mut Generator<'a>);

impl<'a> Generator<'a> {
    fn new(plan: &'a Plan, stage: ShaderStage, features: Features, rng: Rng, budget: u32) -> Self {
        let mut generator = Self {
            plan,
            stage,
            features,
            rng,
            b: Builder::new(),
            budget,
            pool: Vec::new(),
            notes: Vec::new(),
            variables: Vec::new(),
            nest: flow::Nest::default(),
            local: Value::default(),
            global: Value::default(),
            spread: Value::default(),
            registers: Vec::new(),
            slots: None,
            callees: Vec::new(),
            result: Value::default(),
        };
        generator.load_ids();
        generator
    }

    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn load_ids(&mut self) {
        match self.stage {
            ShaderStage::Vertex => self.load_vertex_id(),
            ShaderStage::Fragment => self.load_pixel_id(),
            _ => self.load_invocation_ids(),
        }
        if self.stage != ShaderStage::Compute {
            self.local = self.global;
        }
        let low = self.with(Op::Iand, self.global, 63);
        self.spread = self.with(Op::Ishl, low, 3);
        let checksum = self.b.constant(32, 1);
        self.variables.push(Variable {
            value: checksum,
            uniform: false,
        });
    }

    fn load_invocation_ids(&mut self) {
        let [columns, rows, _] = self.plan.groups;
        let id = self.intrinsic(Op::LoadWorkgroupId, Type::vector(32, 3), &[]);
        let mut group = self.b.channel(id, 0);
        for (axis, stride) in [(1, columns), (2, columns * rows)] {
            if self.plan.groups[usize::from(axis)] > 1 {
                let along = self.b.channel(id, axis);
                let scaled = self.with(Op::Imul, along, stride.into());
                group = self.b.alu(Op::Iadd, &[group, scaled]);
            }
        }
        self.local = self.intrinsic(Op::LoadLocalInvocationIndex, Type::B32, &[]);
        let first = self.with(
            Op::Imul,
            group,
            self.plan.info.stage().invocations_in_group().into(),
        );
        self.global = self.b.alu(Op::Iadd, &[first, self.local]);
    }

    fn main(&mut self) {
        self.prepare_memory();
        self.declare_variables();
        // A lane that has returned could not meet the others at a barrier.
        if self.has(Features::RETURNS) && !self.has(Features::BARRIERS) {
            self.returning_body(|g| g.store_checksum());
        } else {
            self.body();
            self.observe_memory();
            self.store_checksum();
        }
    }

    fn declare_variables(&mut self) {
        let most = if self.has(Features::PRESSURE) {
            self.plan.pressure / 2
        } else {
            4
        };
        for _ in 0..self.rng.usize(..=most.min(2 * self.budget as usize)) {
            let (ty, uniform) = (self.any_type(), self.chance(35));
            let value = self.vector(ty.components, |g| g.pick(ty.bits, uniform));
            self.variables.push(Variable { value, uniform });
        }
    }

    /// Spends the whole budget, and observes all that is left over.
    fn body(&mut self) {
        while self.budget > 0 && self.b.is_reachable() {
            self.statement();
        }
        if self.b.is_reachable() {
            self.observe_unused(Value(0));
            for index in 1..self.variables.len() {
                self.observe(self.variables[index].value);
            }
        }
    }

    fn statement(&mut self) {
        use Features as F;
        let deep = self.b.depth() >= 7;
        let has_variables = self.variables.len() > 1;
        let is_fragment = self.stage == ShaderStage::Fragment;
        let has_own_buffer = self.has(F::BUFFERS) && self.plan.has_stores();
        let has_own_memory = (has_own_buffer || self.features.intersects(F::SHARED | F::SCRATCH))
            && self.slots.is_some();
        let has_images = !self.plan.slots.is_empty() && self.stage != ShaderStage::Vertex;
        let can_loop_by_quads = is_fragment && self.nest.keeps_quads() && self.nest.loops < 2;
        let can_exchange_texels = self.has(F::BARRIERS)
            && self.nest.is_converged()
            && !self.exchangeable_slots().is_empty();
        let rows: [(u32, bool, Statement<'a>); 36] = [
            (22, true, Self::integer_op),
            (3, true, Self::logic),
            (2, true, Self::system_value),
            (8, has_variables, Self::assign),
            (3, has_variables, Self::exchange_variables),
            (12, self.has(F::FLOATS), Self::float_op),
            (3, self.has(F::FLOATS | F::RARE_OPS), Self::approximate_op),
            (9, self.has(F::IFS) && !deep, Self::branch),
            (
                5,
                self.has(F::LOOPS) && !deep && self.nest.loops < 3,
                Self::repeat,
            ),
            (
                4,
                self.has(F::NESTS) && !deep && self.nest.loops < 2,
                Self::counted_nest,
            ),
            (3, self.has(F::SCOPES) && !deep, Self::scope),
            (6, self.nest.can_jump(), Self::conditional_jump),
            (1, self.has(F::CALLS), Self::call),
            (8, self.has(F::SUBGROUPS) && !is_fragment, Self::subgroup_op),
            (5, self.has(F::REDUCTIONS), Self::reduction),
            (5, self.has(F::BUFFERS), Self::read_only_load),
            (9, has_own_memory, Self::own_access),
            (4, !self.registers.is_empty(), Self::register_access),
            (4, self.has(F::ATOMICS), Self::atomic),
            (
                4,
                self.has(F::BARRIERS) && self.nest.is_converged(),
                Self::exchange_across_barrier,
            ),
            (
                2,
                self.has(F::BARRIERS | F::LOOPS) && self.nest.is_converged() && self.nest.loops < 2,
                Self::converged_loop,
            ),
            (2, self.has(F::PRESSURE), Self::many_loads),
            (25, has_images, Self::image_op),
            (3, can_exchange_texels, Self::exchange_texels),
            (3, self.has(F::DERIVATIVES), Self::derivative),
            (1, self.has(F::IMAGES), Self::cube_op),
            (10, is_fragment, Self::read_varying),
            (2, is_fragment, Self::fragment_system_value),
            (7, is_fragment && self.has(F::DERIVATIVES), Self::derivative),
            (7, is_fragment && self.has(F::SUBGROUPS), Self::quad_op),
            (4, is_fragment && self.has(F::SUBGROUPS), Self::wave_op),
            (2, is_fragment, Self::mix_checksums),
            (3, is_fragment, Self::ask_whether_helper),
            (
                6,
                can_loop_by_quads && self.has(F::LOOPS),
                Self::loop_of_quads,
            ),
            (9, self.has(F::DEMOTES) && !deep, Self::demote),
            (7, self.has(F::TERMINATES) && !deep, Self::terminate),
        ];
        let allowed = || rows.iter().filter(|(_, allowed, _)| *allowed);
        let mut choice = self
            .rng
            .u32(..allowed().map(|(weight, ..)| weight).sum::<u32>());
        self.budget = self.budget.saturating_sub(1);
        for &(weight, _, statement) in allowed() {
            match choice.checked_sub(weight) {
                Some(rest) => choice = rest,
                None => return statement(self),
            }
        }
    }

    /// The callee takes a register, in which it leaves its checksum, and then some values.
    fn call(&mut self) {
        use Features as F;
        let types: Vec<_> = (0..self.rng.u8(..4)).map(|_| self.any_type()).collect();
        let budget = self.rng.u32(..=self.budget.min(8));
        self.budget -= budget;
        let mut features = self.features - (F::CALLS | F::ATOMICS | F::BARRIERS | F::PRESSURE);
        if self.nest.loops_of_quads > 0 {
            features -= F::TERMINATES;
        }
        self.nest.has_broken_quads |= features.contains(F::TERMINATES);
        let mut callee = Generator::new(self.plan, self.stage, features, self.rng.fork(), budget);
        callee.nest.has_broken_quads = true;
        for (index, &ty) in (1..).zip(&types) {
            let parameter = callee.b.inst(Op::LoadParam, ty, &[], Attrs::Index(index));
            callee.keep(parameter);
        }
        callee.declare_variables();
        callee.returning_body(|g| {
            let result = g.b.inst(Op::LoadParam, Type::B32, &[], Attrs::Index(0));
            g.b.inst(
                Op::StoreReg,
                Type::VOID,
                &[g.variables[0].value, result],
                Attrs::Memory(Memory::aligned(4)),
            );
        });
        self.callees.push(callee.b.finish());
        let result = self.b.inst(
            Op::DeclReg,
            Type::B32,
            &[],
            Attrs::Register {
                ty: Type::B32,
                length: 0,
            },
        );
        for _ in 0..self.rng.u8(1..3) {
            let mut args = vec![result];
            for ty in &types {
                let uniform = self.chance(30);
                args.push(self.vector(ty.components, |g| g.pick(ty.bits, uniform)));
            }
            self.b.inst(
                Op::Call,
                Type::VOID,
                &args,
                Attrs::Index(self.callees.len() as u32 - 1),
            );
            let returned = self.b.inst(
                Op::LoadReg,
                Type::B32,
                &[result],
                Attrs::Memory(Memory::aligned(4)),
            );
            self.keep(returned);
        }
    }
}
