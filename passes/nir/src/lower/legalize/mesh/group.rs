//! What the hardware's group does around a mesh shader's workgroup: it gives each invocation its
//! ids, and tells every wave how many vertices and primitives there are.
//!
//! A barrier waits for all waves, and so for those that only export. They cannot know how many
//! barriers the shader will pass. So the shader counts them, and writes the total before its last:
//!
//! ```text
//! with invocations                      without
//! barrier; n += 1                       loop {
//! ...                                       barrier; n += 1
//! total = n + 1                             if total == n { break }
//! barrier                               }
//! ```
//!
//! A flag would not do. A slow wave could see it after the barrier before the last.

use crate::analysis::Liveness;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::Needs;
use crate::lower::legalize::vertex::end_if;
use shc_abi::{ArgKind, MeshInterface};
use shc_isa::{Config, Generation};
use shc_nir::simplify::{Simplifier, Variable};
use shc_nir::*;
use shc_support::Diagnostic;

/// The LDS through which waves tell each other the words below, which lie at these bytes.
pub const GROUP_WORDS_BYTES: u32 = 16;
const COUNTS: u32 = 0;
const GROUP_INDEX: u32 = 8;
const TOTAL_BARRIERS: u32 = 12;

/// What a shader does that the group must prepare for.
#[derive(Clone, Copy, Default)]
pub struct Reads {
    group_id: bool,
    barriers: bool,
}

impl Reads {
    pub fn of(function: &Function, live: &Liveness, config: Config, needs: &mut Needs) -> Self {
        let mut reads = Self::default();
        for value in function.values().filter(|&value| live.is_live(value)) {
            match (function[value].op, function[value].attrs) {
                (Op::LoadWorkgroupId | Op::LoadGlobalInvocationId, _) => reads.group_id = true,
                (Op::LoadNumWorkgroups, _) => needs.add(ArgKind::Grid),
                (Op::LoadTaskPayload, _) => needs.add(ArgKind::TaskRingEntry),
                (_, Attrs::Barrier(it)) => reads.barriers |= it.execution >= Scope::Workgroup,
                _ => {}
            }
        }
        if reads.group_id && config.info().generation == Generation::Gfx10 {
            needs.add(ArgKind::Grid);
        }
        reads
    }
}

/// What the barrier after the shader must order, besides LDS.
pub struct Handover {
    /// Every store must be in memory before the first export.
    pub awaits_stores: bool,
    /// Some outputs pass through the scratch ring.
    pub through_ring: bool,
}

/// The same in every lane. Either both are 0 or neither is.
#[derive(Clone, Copy)]
pub struct Counts {
    pub vertices: Value,
    pub primitives: Value,
}

pub struct Group {
    shape: MeshInterface,
    wave_size: u32,
    words: u32,
    /// The wave's index in the group, and the lane's.
    pub wave: Value,
    pub lane: Value,
    group_id: Option<[Value; 3]>,
    /// The vertices and the primitives that the shader has asked for.
    counts: Variable,
    /// The barriers that it has passed, if other waves must keep up with them.
    barriers: Option<Variable>,
}

const GROUP_BARRIER: Barrier = Barrier {
    execution: Scope::Workgroup,
    memory: Scope::Workgroup,
    acquire: true,
    release: true,
    shared: true,
    buffers: false,
};

fn emit(s: &mut Simplifier, barrier: Barrier) -> Value {
    s.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(barrier))
}

fn of_first_lane(s: &mut Simplifier, value: Value) -> Value {
    s.inst(Op::ReadFirstInvocation, Type::B32, &[value], Attrs::None)
}

impl Group {
    /// Leaves open the if of the lanes that have an invocation, if there are others.
    pub fn begin(
        s: &mut Simplifier,
        launch: &mut Launch,
        config: Config,
        shape: MeshInterface,
        reads: Reads,
        words: u32,
    ) -> Result<Self, Diagnostic> {
        let wave_size = config.wave_size;
        let waves = shape.stage().waves_in_group(wave_size);
        let mut wave = s.constant(32, 0);
        if waves > 1 {
            wave = build!(s, (Ubfe {launch.argument(s, ArgKind::WaveInfo)?} 24 4));
            s.bound(wave, (waves - 1).into());
        }
        let first = build!(s, (Ishl wave {wave_size.ilog2()}));
        let everyone = s.constant(wave_size as u8, u64::MAX);
        let lane = s.inst(Op::MbcntAmd, Type::B32, &[everyone, first], Attrs::None);
        s.bound(lane, (waves * wave_size - 1).into());
        let mut group = Self {
            shape,
            wave_size,
            words,
            wave,
            lane,
            group_id: None,
            counts: s.declare(Type::vector(32, 2)),
            barriers: None,
        };
        let zero = s.constant(32, 0);
        group.set_counts(s, &[zero, zero]);

        if reads.barriers && (2..waves).contains(&group.shader_waves()) {
            let passed = s.declare(Type::B32);
            s.write(passed, zero);
            group.barriers = Some(passed);
            group.tell(s, TOTAL_BARRIERS, zero);
            emit(s, GROUP_BARRIER);
        }
        if reads.group_id {
            group.group_id = Some(match config.info().generation {
                Generation::Gfx10 => group.id_from_point(s, launch)?,
                _ => id_from_sgprs(s, launch)?,
            });
        }
        if group.has_idle_lanes() {
            let has_invocation = build!(s, (Ult lane {shape.invocations()}));
            s.begin_if(has_invocation);
        }
        Ok(group)
    }

    /// All the group's waves.
    pub fn waves(&self) -> u32 {
        self.shape.stage().waves_in_group(self.wave_size)
    }

    /// Those that have invocations.
    fn shader_waves(&self) -> u32 {
        self.shape.invocations().div_ceil(self.wave_size)
    }

    fn has_idle_lanes(&self) -> bool {
        self.shape.invocations() < self.waves() * self.wave_size
    }

    fn word_at(&self, byte: u32) -> Attrs {
        Attrs::Memory(Memory {
            base: (self.words + byte) as i32,
            ..Memory::aligned(8 >> (byte / 4 % 2))
        })
    }

    /// Has the group's first lane write to the words that all waves can read.
    fn tell(&self, s: &mut Simplifier, byte: u32, value: Value) {
        let zero = s.constant(32, 0);
        let is_first = build!(s, (Ieq {self.lane} 0));
        s.begin_if(is_first);
        s.inst(
            Op::StoreShared,
            Type::VOID,
            &[value, zero],
            self.word_at(byte),
        );
        end_if(s);
    }

    fn hear(&self, s: &mut Simplifier, byte: u32, ty: Type) -> Value {
        let zero = s.constant(32, 0);
        s.inst(Op::LoadShared, ty, &[zero], self.word_at(byte))
    }

    /// gfx1030 draws a point for each group. Its vertex id is the group's place in the grid, and
    /// only the first lane of the first wave has it.
    fn id_from_point(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
    ) -> Result<[Value; 3], Diagnostic> {
        let mut index = launch.argument(s, ArgKind::VertexId)?;
        if self.shader_waves() > 1 {
            self.tell(s, GROUP_INDEX, index);
            emit(s, GROUP_BARRIER);
            index = self.hear(s, GROUP_INDEX, Type::B32);
        }
        let index = of_first_lane(s, index);
        let grid = launch.argument(s, ArgKind::Grid)?;
        let [width, height] = [0, 1].map(|axis| s.channel(grid, axis));

        // Most grids are one row, which needs no division.
        let id = s.declare(Type::vector(32, 3));
        let zero = s.constant(32, 0);
        let in_first_row = s.vector(&[index, zero, zero]);
        s.write(id, in_first_row);
        let is_further_on = build!(s, (Uge index width));
        s.begin_if(is_further_on);
        let divided = split(s, index, width, height);
        let divided = s.vector(&divided);
        s.write(id, divided);
        end_if(s);
        let id = s.read(id);
        Ok([0, 1, 2].map(|axis| s.channel(id, axis)))
    }

    fn local_id(&self, s: &mut Simplifier) -> [Value; 3] {
        let size = self.shape.workgroup_size;
        let zero = s.constant(32, 0);
        if size[1..] == [1, 1] {
            return [self.lane, zero, zero];
        }
        let [width, height] = [size[0], size[1]].map(|side| s.constant(32, side.into()));
        let [x, y, z] = split(s, self.lane, width, height);
        [x, y, if size[2] == 1 { zero } else { z }]
    }

    /// None for an op that is no id of the invocation, its wave or its workgroup.
    pub fn system_value(&self, s: &mut Simplifier, op: Op) -> Option<Value> {
        let size = self.shape.workgroup_size;
        Some(match op {
            Op::LoadLocalInvocationIndex => self.lane,
            Op::LoadLocalInvocationId => {
                let id = self.local_id(s);
                s.vector(&id)
            }
            Op::LoadWorkgroupId => s.vector(&self.group_id?),
            Op::LoadGlobalInvocationId => {
                let (group, local) = (self.group_id?, self.local_id(s));
                s.vector_of(3, |s, axis| {
                    let axis = usize::from(axis);
                    build!(s, (Iadd (Imul {group[axis]} {u32::from(size[axis])}) {local[axis]}))
                })
            }
            Op::LoadWorkgroupSize => {
                s.vector_of(3, |s, axis| s.constant(32, size[usize::from(axis)].into()))
            }
            Op::LoadSubgroupId => self.wave,
            Op::LoadNumSubgroups => s.constant(32, self.shader_waves().into()),
            _ => return None,
        })
    }

    pub fn set_counts(&self, s: &mut Simplifier, counts: &[Value]) -> Value {
        let counts = s.vector(counts);
        s.write(self.counts, counts);
        counts
    }

    /// The new form of one of the shader's own barriers.
    pub fn barrier(&self, s: &mut Simplifier, mut barrier: Barrier) -> Value {
        if barrier.execution >= Scope::Workgroup {
            if self.shader_waves() == 1 {
                barrier.execution = Scope::Subgroup;
            } else if let Some(passed) = self.barriers {
                let count = build!(s, (Iadd {s.read(passed)} 1));
                s.write(passed, count);
            }
        }
        emit(s, barrier)
    }

    /// Closes the shader's code, and has all waves meet. None if nothing gets that far.
    pub fn end(&self, s: &mut Simplifier, handover: Handover) -> Option<Counts> {
        let mut constants = None;
        if s.is_reachable() {
            let counts = s.read(self.counts);
            let both = [0, 1].map(|index| s.channel(counts, index));
            constants =
                Some(both).filter(|both| both.iter().all(|&it| s.as_constant(it).is_some()));
            if constants.is_none() && self.waves() > 1 {
                self.tell(s, COUNTS, counts);
            }
            if let Some(passed) = self.barriers {
                let total = build!(s, (Iadd {s.read(passed)} 1));
                self.tell(s, TOTAL_BARRIERS, total);
            }
        }
        if self.has_idle_lanes() {
            end_if(s);
        }
        if !s.is_reachable() {
            return None;
        }
        self.meet(s, handover);

        let [vertices, primitives] = constants.unwrap_or_else(|| {
            let counts = match self.waves() {
                1 => s.read(self.counts),
                _ => self.hear(s, COUNTS, Type::vector(32, 2)),
            };
            [0, 1].map(|index| {
                let count = s.channel(counts, index);
                of_first_lane(s, count)
            })
        });
        // The chip hangs if a group asks for too much, or for only one of the two.
        let modes = self.shape.modes;
        let is_empty = build!(s, (Ieq (Umin vertices primitives) 0));
        let mut limited = |count: Value, most: u16| {
            let zero = s.constant(32, 0);
            build!(s, (Bcsel is_empty zero (Umin count {u32::from(most)})))
        };
        Some(Counts {
            vertices: limited(vertices, modes.max_vertices),
            primitives: limited(primitives, modes.max_primitives),
        })
    }

    fn meet(&self, s: &mut Simplifier, handover: Handover) {
        if handover.awaits_stores {
            let release = Barrier {
                memory: Scope::Device,
                release: true,
                buffers: true,
                ..Barrier::default()
            };
            emit(s, release);
        }
        let last = Barrier {
            buffers: handover.through_ring,
            ..GROUP_BARRIER
        };
        if self.barriers.is_none() {
            emit(s, last);
            return;
        }
        let passed = s.declare(Type::B32);
        let zero = s.constant(32, 0);
        s.write(passed, zero);
        let has_invocations = build!(s, (Ult {self.wave} {self.shader_waves()}));
        s.begin_if(has_invocations);
        emit(s, last);
        s.begin_else();
        let waiting = s.begin_loop();
        emit(s, last);
        let count = build!(s, (Iadd {s.read(passed)} 1));
        s.write(passed, count);
        let was_last = build!(s, (Ieq {self.hear(s, TOTAL_BARRIERS, Type::B32)} count));
        s.begin_if(was_last);
        s.jump(Jump::Break(waiting));
        end_if(s);
        s.end();
        s.end();
    }
}

/// The x, y and z of an index, of which x changes fastest.
fn split(s: &mut Simplifier, index: Value, width: Value, height: Value) -> [Value; 3] {
    let row = build!(s, (Udiv index width));
    let z = build!(s, (Udiv row height));
    let x = build!(s, (Isub index (Imul row width)));
    [x, build!(s, (Isub row (Imul z height))), z]
}

/// From gfx11 on the id lies in the halves of two SGPRs that a mesh group has no other use for.
fn id_from_sgprs(s: &mut Simplifier, launch: &mut Launch) -> Result<[Value; 3], Diagnostic> {
    let x_and_y = launch.argument(s, ArgKind::OffchipOffset)?;
    let ring_and_z = launch.argument(s, ArgKind::AttributeOffset)?;
    Ok([
        build!(s, (Iand x_and_y 0xffff)),
        build!(s, (Ushr x_and_y 16)),
        build!(s, (Ushr ring_and_z 16)),
    ])
}
