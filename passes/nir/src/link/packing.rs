//! Gives each value that passes between the stages a new place, without gaps.
//!
//! The hardware prepares a whole location in one way, so each way starts a new one. Perspective and
//! the place of sampling do not count: they are in the barycentrics that each read is given.

use super::outputs::{Outputs, Slot, Source, input_of};
use crate::analysis::Liveness;
use shc_abi::{Interpolation, MAX_PARAMETERS, ShaderStage, Varying, VaryingSet};
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};
use std::cmp::Reverse;

/// A location has four components, each of two halves.
const HALVES_IN_LOCATION: usize = 8;

/// A value of the vertex shader, as the fragment shader reads it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Passed {
    value: Value,
    interpolation: Interpolation,
}

/// The first read of a [`Passed`].
struct FirstRead {
    passed: Passed,
    bits: u8,
    io: Io,
}

/// What the vertex shader is to export.
#[derive(Default)]
pub struct Packing {
    /// Each value with its new place, in order of place.
    stores: Vec<(Value, Io)>,
    varyings: VaryingSet,
}

fn interpolation(read: &Inst) -> Interpolation {
    match read.op {
        Op::LoadInterpolatedInput if read.ty.bits == 16 => Interpolation::Smooth16,
        Op::LoadInterpolatedInput => Interpolation::Smooth,
        Op::LoadInputVertex => Interpolation::PerVertex,
        _ => Interpolation::Flat,
    }
}

impl Packing {
    /// Packs the live inputs of a fragment shader, none of which may be constant.
    pub fn renumber_inputs(
        fragment: &mut Shader,
        live: &Liveness,
        outputs: &Outputs,
    ) -> Result<Self, Diagnostic> {
        let function = &fragment.main;
        let mut packing = Self::default();
        let mut reads = Vec::new();
        let mut firsts = Vec::new();
        let mut places = HashMap::default();
        for read in function.values().filter(|&value| live.is_live(value)) {
            let inst = &function[read];
            match (outputs.source_of(inst, &fragment.info), input_of(inst)) {
                (Some(Source::BuiltIn(varying)), _) => packing.varyings.insert(varying),
                (Some(Source::Computed(value)), Some(io)) => {
                    let interpolation = interpolation(inst);
                    let passed = Passed {
                        value,
                        interpolation,
                    };
                    reads.push((read, passed));
                    if places.insert(passed, io).is_none() {
                        firsts.push(FirstRead {
                            passed,
                            bits: inst.ty.bits,
                            io,
                        });
                    }
                }
                _ => {}
            }
        }

        // Whole components come before halves, which keeps them aligned.
        firsts.sort_by_key(|first| (first.passed.interpolation, Reverse(first.bits)));
        let mut next_half = 0usize;
        for alike in firsts.chunk_by(|a, b| a.passed.interpolation == b.passed.interpolation) {
            next_half = next_half.next_multiple_of(HALVES_IN_LOCATION);
            for first in alike {
                let location = next_half / HALVES_IN_LOCATION;
                if location == MAX_PARAMETERS {
                    let cause = format!(
                        "the fragment shader's inputs take more than {MAX_PARAMETERS} locations"
                    );
                    return Err(Diagnostic::at(fragment.info.source as usize, cause));
                }
                let varying = Varying::Location(location as u8);
                let component = (next_half % HALVES_IN_LOCATION / 2) as u8;
                let mut io = Io::new(Location::Varying(varying), component, first.io.kind);
                io.high_half = next_half % 2 == 1;
                next_half += usize::from(first.bits / 16);
                places.insert(first.passed, io);
                packing.stores.push((first.passed.value, io));
                packing.varyings.insert(varying);
            }
        }

        for (read, passed) in reads {
            fragment.main.insts[read].attrs = Attrs::Io(places[&passed]);
        }
        fragment.info.inputs.clear();
        Ok(packing)
    }

    /// Replaces the vertex shader's stores to locations.
    pub fn rewrite_outputs(self, vertex: &mut Shader) {
        match vertex.info.shader_stage {
            ShaderStage::Geometry => self.renumber_stores(&mut vertex.main),
            // Lowering leaves out what is not read.
            ShaderStage::Mesh => {}
            _ => self.store_at_end(&mut vertex.main),
        }
        vertex.info.outputs.clear();
        vertex.info.read_by_next = Some(self.varyings);
    }

    /// Each store stays where it is, and goes to every new place of its old one.
    fn renumber_stores(&self, function: &mut Function) {
        let slot_of = |inst: &Inst| super::stored(inst).and_then(Slot::of);
        let mut places = HashMap::<Option<Slot>, Vec<Io>>::default();
        for &(store, io) in &self.stores {
            places
                .entry(slot_of(&function[store]))
                .or_default()
                .push(io);
        }
        for block in function.blocks.ids() {
            let mut insts = Vec::new();
            for value in function.block_insts(block).to_vec() {
                let old = function[value];
                let is_replaced = super::stored(&old).is_some_and(|io| {
                    matches!(
                        io.location,
                        Location::Varying(Varying::Location(_) | Varying::PrimitiveId)
                    )
                });
                insts.extend((!is_replaced).then_some(value));
                for &io in places.get(&slot_of(&old)).into_iter().flatten() {
                    let args = function.operands.add([function.args(value)[0]]);
                    let attrs = Attrs::Io(io);
                    insts.push(function.insts.push(Inst { args, attrs, ..old }));
                }
            }
            function.blocks[block].insts = function.order.add(insts);
        }
    }

    fn store_at_end(&self, function: &mut Function) {
        super::drop_stores(function, |location| {
            matches!(location, Location::Varying(Varying::Location(_)))
        });
        let last = BlockId(function.blocks.len() as u32 - 1);
        let mut insts = function.block_insts(last).to_vec();
        for &(value, io) in &self.stores {
            insts.push(function.insts.push(Inst {
                op: Op::StoreOutput,
                ty: Type::VOID,
                flags: Flags::empty(),
                args: function.operands.add([value]),
                attrs: Attrs::Io(io),
                source: function[value].source,
            }));
        }
        function.blocks[last].insts = function.order.add(insts);
    }
}
