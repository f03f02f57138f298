//! The stores of a graphics stage's outputs, which end its entry point or come before each
//! vertex that it emits.

use super::{Place, Slot, next_component};
use crate::binary::{Result, ensure, refuse};
use crate::decorations::Qualifiers;
use crate::translator::Translator;
use shc_abi::{ShaderStage, Varying};
use shc_nir::{Attrs, Flags, Io, Location, Op, TexelKind, Type, Value};
use spirv::{BuiltIn, StorageClass};

impl Translator {
    /// Ends the entry point.
    pub fn store_outputs(&mut self) -> Result {
        let has_stored = self.shares_outputs() || self.info.shader_stage == ShaderStage::Geometry;
        if has_stored || self.interface.variables.is_empty() || !self.nir.is_reachable() {
            return Ok(());
        }
        self.move_to(self.entry.at);
        self.store_output_variables()
    }

    /// Stores each scalar of the output variables that some path has given a value.
    pub fn store_output_variables(&mut self) -> Result {
        self.nir.flags = Flags::empty();
        let mut written = Vec::new();
        for index in 0..self.interface.variables.len() {
            let variable = self.interface.variables[index];
            if variable.class == StorageClass::Output {
                let pointer = self.pointer(variable.id)?;
                let values = self.load(pointer)?;
                let slots = self.interface.slots[variable.slots].iter().copied();
                let pairs = slots.zip(self.scalars[values].iter().copied());
                written.extend(pairs.filter(|&(_, value)| !self.is_undefined(value)));
            }
        }
        // The cull distances follow the clip distances, so those must all be counted first.
        for &(slot, _) in &written {
            if let Place::BuiltIn(built_in, index) = slot.place
                && self.info.shader_stage != ShaderStage::Geometry
            {
                self.count_distance(built_in, index)?;
            }
        }
        written
            .into_iter()
            .try_for_each(|(slot, value)| self.store_slot(slot, value))
    }

    fn is_undefined(&self, value: Value) -> bool {
        self.nir.function()[value].op == Op::Undef
    }

    fn store_slot(&mut self, slot: Slot, value: Value) -> Result {
        match slot.place {
            Place::User(io) if slot.bits == 64 => {
                let low = self.nir.alu(Op::Unpack64_2x32SplitX, &[value]);
                let high = self.nir.alu(Op::Unpack64_2x32SplitY, &[value]);
                self.store_component(slot, io, low);
                self.store_component(slot, next_component(io), high);
            }
            Place::User(io) => self.store_component(slot, io, value),
            // There are at most 32 samples.
            Place::BuiltIn(BuiltIn::SampleMask, 1..) => {}
            Place::BuiltIn(built_in, index) => {
                let io = self.built_in_output(built_in, index)?;
                ensure!(
                    self.nir.ty(value) == Type::B32,
                    "built-in {built_in:?} has scalars of 32 bits"
                );
                self.store_component(slot, io, value);
            }
        }
        Ok(())
    }

    fn store_component(&mut self, slot: Slot, io: Io, value: Value) {
        self.nir
            .inst(Op::StoreOutput, Type::VOID, &[value], Attrs::Io(io));
        if slot.qualifiers.contains(Qualifiers::INVARIANT) {
            self.interface.invariance.require(value);
        }
    }

    fn built_in_output(&self, built_in: BuiltIn, index: u32) -> Result<Io> {
        use ShaderStage::{Fragment, Geometry, TessellationEvaluation as Evaluation, Vertex};
        use TexelKind::{Float, Int};
        let stage = self.info.shader_stage;
        let (location, kind) = match (built_in, stage) {
            (BuiltIn::Position, Vertex | Evaluation | Geometry) => (Location::Position, Float),
            (BuiltIn::PointSize, Vertex | Evaluation | Geometry) => (Location::PointSize, Float),
            (BuiltIn::ClipDistance | BuiltIn::CullDistance, Vertex | Evaluation) => {
                return Ok(self.distance(built_in, index));
            }
            // `emitted.rs` puts them into one array, once it is known which are written.
            (BuiltIn::ClipDistance | BuiltIn::CullDistance, Geometry) => {
                return super::indexed::built_in_component(built_in, index);
            }
            (BuiltIn::Layer, Vertex | Evaluation | Geometry) => {
                (Location::Varying(Varying::Layer), Int)
            }
            (BuiltIn::ViewportIndex, Vertex | Evaluation | Geometry) => {
                (Location::Varying(Varying::Viewport), Int)
            }
            (BuiltIn::PrimitiveId, Geometry) => (Location::Varying(Varying::PrimitiveId), Int),
            (BuiltIn::FragDepth, Fragment) => (Location::Depth, Float),
            (BuiltIn::FragStencilRefEXT, Fragment) => (Location::Stencil, Int),
            (BuiltIn::SampleMask, Fragment) => (Location::SampleMask, Int),
            _ => refuse!("built-in {built_in:?} is not supported as an output of a {stage} shader"),
        };
        let components = location.components();
        ensure!(
            index < components.into(),
            "built-in {built_in:?} has only {components} component(s)"
        );
        Ok(Io::new(location, index as u8, kind))
    }

    /// Leaves exact only what an `Invariant` output needs to be.
    pub fn settle_invariance(&mut self, function: &mut shc_nir::Function) {
        if self.entry.float_flags.contains(Flags::PROVISIONALLY_EXACT) {
            self.interface.invariance.settle(function);
        }
    }
}
