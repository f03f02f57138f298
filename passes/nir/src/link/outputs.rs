//! What a vertex shader stores to each component, and so what each fragment input holds.

use super::stored;
use shc_abi::{ShaderStage, Varying};
use shc_nir::*;
use shc_support::HashMap;

/// Where the value of a fragment input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It has these bits at every vertex, and so between them. What is not written counts as 0.
    Constant(u64),
    /// This value of the vertex shader. Each vertex of a geometry shader has its own, and one
    /// store to the place stands for them all.
    Computed(Value),
    /// The hardware, lowering or a mesh shader makes it, so the input stays as it is.
    BuiltIn(Varying),
}

/// One component of a varying, or half of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    varying: Varying,
    component: u8,
    high_half: bool,
}

impl Slot {
    pub fn of(io: Io) -> Option<Self> {
        let Location::Varying(varying) = io.location else {
            return None;
        };
        Some(Self {
            varying,
            component: io.component,
            high_half: io.high_half,
        })
    }
}

/// The last store to a slot.
#[derive(Clone, Copy)]
pub struct Written {
    source: Source,
    pub bits: u8,
}

/// The outputs of a vertex shader.
pub struct Outputs {
    pub stage: ShaderStage,
    written: HashMap<Slot, Written>,
    /// Its variables, which it need not write.
    pub declared: Vec<Declared>,
    clip_distances: u8,
}

/// The place that an instruction reads, if it reads an input.
pub fn input_of(inst: &Inst) -> Option<Io> {
    match inst.attrs {
        Attrs::Io(io) if inst.op != Op::StoreOutput => Some(io),
        _ => None,
    }
}

impl Outputs {
    /// None if only some invocations make one of the stores, unless that is for an `emit_vertex`.
    pub fn of(vertex: &Shader) -> Option<Self> {
        let function = &vertex.main;
        let stage = vertex.info.shader_stage;
        let mut written = HashMap::<Slot, Written>::default();
        for (id, block) in function.blocks.enumerated() {
            for &store in function.block_insts(id) {
                if let (ShaderStage::Mesh, Attrs::Io(io)) = (stage, function[store].attrs) {
                    // Its outputs lie in arrays, and keep their places.
                    let bits = function[function.args(store)[0]].ty.bits;
                    written.extend(io.reached().filter_map(Slot::of).map(|slot| {
                        let source = Source::BuiltIn(slot.varying);
                        (slot, Written { source, bits })
                    }));
                    continue;
                }
                let Some(io) = stored(&function[store]) else {
                    continue;
                };
                if block.parent.is_some() && stage != ShaderStage::Geometry {
                    return None;
                }
                let value = function.args(store)[0];
                let source = match function.constant(value) {
                    Some(bits) => Source::Constant(bits),
                    None if function[value].op == Op::Undef => Source::Constant(0),
                    None => Source::Computed(value),
                };
                let bits = function[value].ty.bits;
                let Some(slot) = Slot::of(io) else {
                    continue;
                };
                let source = match (source, written.get(&slot).map(|it| it.source)) {
                    _ if stage != ShaderStage::Geometry => source,
                    (Source::Constant(_), earlier) if earlier.is_none_or(|it| it == source) => {
                        source
                    }
                    (_, Some(first @ Source::Computed(_))) => first,
                    _ => Source::Computed(store),
                };
                written.insert(slot, Written { source, bits });
            }
        }
        Some(Self {
            stage,
            written,
            declared: vertex.info.outputs.clone(),
            clip_distances: vertex.info.clip_distances,
        })
    }

    /// What is stored to the place that a fragment shader names.
    pub fn written(&self, io: Io, fragment: &Info) -> Option<Written> {
        let mut slot = Slot::of(io)?;
        if let Varying::Distances(vector) = slot.varying {
            // The cull distances follow the clip distances, of which each stage has its own count.
            let index = 4 * vector + slot.component;
            let index = match index.checked_sub(fragment.clip_distances) {
                Some(cull_distance) => self.clip_distances + cull_distance,
                None if index < self.clip_distances => index,
                None => return None,
            };
            slot.varying = Varying::Distances(index / 4);
            slot.component = index % 4;
        }
        self.written.get(&slot).copied()
    }

    /// None unless the instruction reads an input.
    pub fn source_of(&self, read: &Inst, fragment: &Info) -> Option<Source> {
        let io = input_of(read)?;
        let varying = Slot::of(io)?.varying;
        let is_stored = match varying {
            Varying::Location(_) | Varying::Distances(_) | Varying::Viewport => true,
            Varying::PrimitiveId => self.stage == ShaderStage::Geometry,
            _ => false,
        };
        if !is_stored {
            return Some(Source::BuiltIn(varying));
        }
        let written = (self.written(io, fragment)).filter(|written| written.bits == read.ty.bits);
        Some(written.map_or(Source::Constant(0), |written| written.source))
    }
}
