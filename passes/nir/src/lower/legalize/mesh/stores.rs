//! Takes the values of a mesh shader's outputs to their homes, and fetches them for the exports.
//!
//! NIR stores one scalar at a time. A *run* is the stores to one element of a vector that follow
//! each other in a block, and it becomes one store of memory.

use super::layout::{Home, Layout, Sink, places, stored};
use crate::analysis::Liveness;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Channels, mask_of};
use crate::lower::legalize::memory::{self, MemoryOp};
use crate::lower::legalize::vertex::{PARAMETER_BYTES, attribute_ring, end_if};
use shc_abi::{ArgKind, MESH_SCRATCH_ENTRY_BYTES};
use shc_nir::simplify::{Simplifier, Variable};
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

/// The dwords of the table of rings that hold the descriptor of the scratch ring.
const SCRATCH_RING: std::ops::Range<u32> = 36..40;
/// The bits of `group_info` that hold a number which no other group in flight has.
const ORDERED_ID_MASK: u32 = 0xfff;

pub struct Stores {
    /// For an old store and a vector, the later store with which its run goes on.
    continued_by: HashMap<(Value, usize), Value>,
    /// By vector: what its run has gathered so far.
    gathered: Vec<Channels>,
    /// By vector: its components, if its home is in registers.
    variables: Vec<[Variable; 4]>,
}

impl Stores {
    pub fn plan(shader: &Shader, live: &Liveness, layout: &Layout) -> Self {
        let function = &shader.main;
        let mut continued_by = HashMap::default();
        // By vector: the last store of its run.
        let mut open: HashMap<usize, Value> = HashMap::default();
        for block in function.blocks.ids() {
            open.clear();
            for &store in (function.block_insts(block).iter()).filter(|&&it| live.is_live(it)) {
                match (stored(&function[store]), function.args(store)) {
                    (Some((owner, io)), &[_, index, offset])
                        if let known @ Some(_) = function.constant(offset) =>
                    {
                        let sinks = places(io, known)
                            .flat_map(|(_, place)| layout.sinks(owner, place, &shader.info));
                        for Sink { vector, .. } in sinks {
                            let last = open.insert(vector, store);
                            let last = last.filter(|&last| function.args(last)[1] == index);
                            continued_by.extend(last.map(|last| ((last, vector), store)));
                        }
                    }
                    (Some(_), _) => open.clear(),
                    _ if function[store].op == Op::Barrier => open.clear(),
                    _ => {}
                }
            }
        }
        Self {
            continued_by,
            gathered: vec![Channels::default(); layout.vectors.len()],
            variables: Vec::new(),
        }
    }

    pub fn begin(&mut self, s: &mut Simplifier, layout: &Layout) {
        let declare = |_| [(); 4].map(|()| s.declare(Type::B32));
        self.variables = layout.vectors.iter().map(declare).collect();
    }

    /// The new form of a store, whose new operands are `args`.
    pub fn store(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        layout: &Layout,
        old: &Function,
        store: Value,
        args: &[Value],
    ) -> Result<(), Diagnostic> {
        let (Some((owner, io)), &[data, index, offset]) = (stored(&old[store]), args) else {
            unreachable!("a valid store to an output");
        };
        let word = match s.ty(data).bits {
            32 => data,
            _ => build!(s, (U2u 32 data)),
        };
        // An offset that is not constant picks among the places that its low bits allow.
        let known = s.as_constant(offset);
        let zeros = s.facts(offset).trailing_zeros();
        for (step, place) in places(io, known).filter(|it| it.0.trailing_zeros() >= zeros.min(31)) {
            let mut sinks = layout.sinks(owner, place, s.info()).peekable();
            let is_guarded = known.is_none() && sinks.peek().is_some();
            if is_guarded {
                let is_chosen = build!(s, (Ieq offset step));
                s.begin_if(is_chosen);
            }
            for Sink { vector, component } in sinks {
                self.gathered[vector][usize::from(component)] = Some(word);
                if !self.continued_by.contains_key(&(store, vector)) {
                    self.write(s, launch, layout, vector, index)?;
                }
            }
            if is_guarded {
                end_if(s);
            }
        }
        Ok(())
    }

    /// Writes what a vector's run has gathered to the element with this index.
    fn write(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        layout: &Layout,
        at: usize,
        index: Value,
    ) -> Result<(), Diagnostic> {
        let vector = &layout.vectors[at];
        let channels = std::mem::take(&mut self.gathered[at]);
        match vector.home {
            Home::Registers => {
                for (&variable, channel) in self.variables[at].iter().zip(channels) {
                    channel.into_iter().for_each(|word| s.write(variable, word));
                }
            }
            Home::AttributeRing(parameter) => {
                let ring = attribute_ring(s, launch, layout.ring_parameters)?;
                let zero = s.constant(32, 0);
                let mut first = 0;
                for run in channels.chunk_by(|a, b| a.is_some() == b.is_some()) {
                    let words: Vec<_> = run.iter().flatten().copied().collect();
                    if !words.is_empty() {
                        let memory = Memory {
                            base: (PARAMETER_BYTES * parameter + 4 * first) as i32,
                            access: Access::COHERENT,
                            ..Memory::aligned(4)
                        };
                        let args = [s.vector(&words), ring.descriptor, zero, ring.start, index];
                        s.inst(Op::StoreBufferAmd, Type::VOID, &args, Attrs::Memory(memory));
                    }
                    first += run.len() as u32;
                }
            }
            Home::Shared(_) | Home::ScratchRing(_) => {
                let data = s.vector_of(vector.length(), |s, component| {
                    channels[usize::from(component)].unwrap_or_else(|| s.undef(32))
                });
                let (mut args, mut memory) = element(s, launch, layout, at, index)?;
                let op = match vector.home {
                    Home::Shared(_) => Op::StoreShared,
                    _ => Op::StoreSsbo,
                };
                args.insert(0, data);
                memory.write_mask = mask_of(channels).into();
                let store = MemoryOp {
                    op,
                    ty: Type::VOID,
                    args: &args,
                    memory,
                };
                memory::access(s, layout.config, store);
            }
        }
        Ok(())
    }

    /// The components that are written of the element which this lane exports. A vector that is
    /// absent, or that needs no export, has none.
    pub fn fetch(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        layout: &Layout,
        at: Option<usize>,
        index: Value,
    ) -> Result<Channels, Diagnostic> {
        let Some(at) = at else {
            return Ok(Channels::default());
        };
        let vector = &layout.vectors[at];
        let written = [0, 1, 2, 3].map(|it| Some(it).filter(|it| vector.mask >> it & 1 != 0));
        let op = match vector.home {
            Home::AttributeRing(_) => return Ok(Channels::default()),
            Home::Registers => {
                let variables = self.variables[at];
                return Ok(written.map(|it| it.map(|it| s.read(variables[usize::from(it)]))));
            }
            Home::Shared(_) => Op::LoadShared,
            Home::ScratchRing(_) => Op::LoadSsbo,
        };
        let (args, memory) = element(s, launch, layout, at, index)?;
        let load = MemoryOp {
            op,
            ty: Type::vector(32, vector.length()),
            args: &args,
            memory,
        };
        let words = memory::access(s, layout.config, load);
        Ok(written.map(|it| it.map(|component| s.channel(words, component))))
    }
}

/// The operands and the attributes that name an element of a vector whose home is an array.
fn element(
    s: &mut Simplifier,
    launch: &mut Launch,
    layout: &Layout,
    at: usize,
    index: Value,
) -> Result<(Vec<Value>, Memory), Diagnostic> {
    let vector = &layout.vectors[at];
    let stride = vector.stride();
    let offset = build!(s, (Umul24 index stride));
    let mut memory = Memory::aligned(stride);
    let operands = match vector.home {
        Home::Shared(start) => {
            memory.base = start as i32;
            vec![offset]
        }
        Home::ScratchRing(start) => {
            memory.base = start as i32;
            memory.access = Access::COHERENT;
            let group_info = launch.argument(s, ArgKind::GroupInfo)?;
            let entry =
                build!(s, (Imul (Iand group_info ORDERED_ID_MASK) MESH_SCRATCH_ENTRY_BYTES));
            let descriptor = launch.ring_dwords(s, SCRATCH_RING)?;
            vec![descriptor, build!(s, (Iadd entry offset))]
        }
        Home::Registers | Home::AttributeRing(_) => unreachable!("no array"),
    };
    Ok((operands, memory))
}
