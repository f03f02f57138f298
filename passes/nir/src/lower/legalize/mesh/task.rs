//! Lowers a task shader, which the hardware runs as a compute shader.
//!
//! Each workgroup has an entry in two rings. It leaves its payload in one, where its mesh groups
//! read it. In the other it writes their grid, and then a *ready bit*, for which the command
//! processor waits. The bit flips on each lap of the ring, so nothing has to clear it.
//!
//! ```text
//! @store_task_payload (%v, 8)            @store_ssbo (%v, %payload_entry, 8)
//! @launch_mesh_workgroups (%grid)        @barrier (release to the device)
//!                                        if first invocation { store %grid; store the ready bit }
//! ```
//!
//! The length of a ring is that of its descriptor, and must be a power of two.

use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::Needs;
use crate::lower::legalize::memory::{self, MemoryOp};
use crate::lower::legalize::vertex::end_if;
use shc_abi::{ArgKind, MAX_TASK_PAYLOAD_BYTES, TASK_GRID_ENTRY_BYTES};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

/// The dwords of the table of rings that hold the two descriptors.
const GRID_RING: Range<u32> = 28..32;
const PAYLOAD_RING: Range<u32> = 32..36;
/// Where an entry of the ring of grids has its ready bit. The bytes after it are not the shader's.
const READY_BYTE: i32 = 12;

pub struct Task {
    config: Config,
}

impl Task {
    pub fn plan(config: Config, needs: &mut Needs) -> Self {
        for kind in [ArgKind::TaskRings, ArgKind::TaskRingEntry, ArgKind::Grid] {
            needs.add(kind);
        }
        Self { config }
    }

    /// None for an op that is lowered as in any other stage.
    pub fn rewrite(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Inst,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        Ok(Some(match (old.op, old.attrs) {
            (Op::StoreTaskPayload, Attrs::Memory(memory)) => {
                let ring = launch.task_ring_dwords(s, PAYLOAD_RING)?;
                let entry = own_entry(s, launch)?;
                let store = MemoryOp {
                    op: Op::StoreSsbo,
                    ty: Type::VOID,
                    args: &[args[0], payload_descriptor(s, ring, entry), args[1]],
                    memory: coherent(memory),
                };
                memory::access(s, self.config, store)
            }
            (Op::LaunchMeshWorkgroups, _) => {
                launch_grid(s, launch, args[0])?;
                args[0]
            }
            _ => return Ok(None),
        }))
    }
}

/// The new form of a mesh shader's `load_task_payload`.
pub fn load_payload(
    s: &mut Simplifier,
    launch: &mut Launch,
    config: Config,
    ty: Type,
    offset: Value,
    memory: Memory,
) -> Result<Value, Diagnostic> {
    let ring = launch.ring_dwords(s, PAYLOAD_RING)?;
    let entry = launch.argument(s, ArgKind::TaskRingEntry)?;
    let load = MemoryOp {
        op: Op::LoadSsbo,
        ty,
        args: &[payload_descriptor(s, ring, entry), offset],
        memory: coherent(memory),
    };
    Ok(memory::access(s, config, load))
}

/// An entry is used again on the next lap, so no cache of a compute unit may keep it.
fn coherent(memory: Memory) -> Memory {
    Memory {
        access: Access::COHERENT,
        ..memory
    }
}

/// The workgroup's entry, counted on through the laps.
fn own_entry(s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
    let first = launch.argument(s, ArgKind::TaskRingEntry)?;
    Ok(build!(s, (Iadd first {launch.workgroup_index(s)?})))
}

/// A descriptor of one entry alone, so that no offset reaches another task's.
fn payload_descriptor(s: &mut Simplifier, ring: Value, entry: Value) -> Value {
    let [low, high, bytes, format] = [0, 1, 2, 3].map(|word| s.channel(ring, word));
    let start = build!(s, (Iand (Ishl entry {MAX_TASK_PAYLOAD_BYTES.ilog2()}) (Isub bytes 1)));
    let address = build!(s, (Iadd (Pack64_2x32Split low high) (U2u 64 start)));
    let low = build!(s, (Unpack64_2x32SplitX address));
    let high = build!(s, (Unpack64_2x32SplitY address));
    let size = s.constant(32, MAX_TASK_PAYLOAD_BYTES.into());
    s.vector(&[low, high, size, format])
}

fn launch_grid(s: &mut Simplifier, launch: &mut Launch, grid: Value) -> Result<(), Diagnostic> {
    let release = Barrier {
        execution: Scope::Workgroup,
        memory: Scope::Device,
        release: true,
        buffers: true,
        ..Barrier::default()
    };
    s.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(release));
    let is_first = build!(s, (Ieq {launch.invocation_index(s)?} 0));
    s.begin_if(is_first);

    let ring = launch.task_ring_dwords(s, GRID_RING)?;
    let bytes = s.channel(ring, 2);
    let place = build!(s, (Ishl {own_entry(s, launch)?} {TASK_GRID_ENTRY_BYTES.ilog2()}));
    let start = build!(s, (Iand place (Isub bytes 1)));
    let zero = s.constant(32, 0);
    let store = |s: &mut Simplifier, data: Value, base: i32| {
        let memory = Memory {
            base,
            access: Access::COHERENT | Access::VOLATILE,
            ..Memory::aligned(4)
        };
        let args = [data, ring, zero, start, zero];
        s.inst(Op::StoreBufferAmd, Type::VOID, &args, Attrs::Memory(memory));
    };

    // The command processor skips an empty grid quickly only if its width is 0.
    let [x, y, z] = [0, 1, 2].map(|axis| s.channel(grid, axis));
    let x = build!(s, (Bcsel (Ieq (Umin y z) 0) zero x));
    let grid = s.vector(&[x, y, z]);
    store(s, grid, 0);
    // One lane's stores to one cache line arrive in their order.
    let lap = build!(s, (U2u 8 (Umin (Iand place bytes) 1)));
    store(s, lap, READY_BYTE);
    end_if(s);
    Ok(())
}
