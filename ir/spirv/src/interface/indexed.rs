//! The variables that belong to more than one invocation: those with an element for each vertex of
//! a patch or a primitive, and those of a whole patch.
//!
//! They will lie in memory, so each access is an op where it stands, and a run-time index becomes
//! that op's offset.

use super::{Owner, Place, Slot, Variable, next_component};
use crate::binary::{Result, ensure, refuse};
use crate::decorations::{Number, Qualifiers};
use crate::pointers::{Index, Pointer, Space};
use crate::translator::Translator;
use crate::types::Form;
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_abi::{ShaderStage, Varying};
use shc_nir::{Attrs, Io, Location, Op, Scope, TexelKind, Type, Value};
use spirv::{BuiltIn, MemorySemantics, StorageClass};

/// The space of a pointer into such a variable. The constant part of its offset counts the scalars
/// of one vertex, and the dynamic part counts components, four to a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexedPointer {
    variable: u32,
    /// The first index, once there has been one, of a variable that each vertex has.
    vertex: Option<Value>,
    /// The most that the dynamic part can be.
    span: u8,
}

impl IndexedPointer {
    pub fn new(variable: u32) -> Self {
        Self {
            variable,
            vertex: None,
            span: 0,
        }
    }
}

/// Where one scalar of a built-in lies.
pub(super) fn built_in_component(built_in: BuiltIn, index: u32) -> Result<Io> {
    use BuiltIn::{PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT, PrimitiveTriangleIndicesEXT};
    let first = match built_in {
        BuiltIn::Position => Location::Position,
        BuiltIn::PointSize => Location::PointSize,
        BuiltIn::ClipDistance => Location::Varying(Varying::Distances(0)),
        BuiltIn::CullDistance => Location::CullDistances(0),
        BuiltIn::TessLevelOuter => Location::OuterLevels,
        BuiltIn::TessLevelInner => Location::InnerLevels,
        BuiltIn::PrimitiveId => Location::Varying(Varying::PrimitiveId),
        BuiltIn::Layer => Location::Varying(Varying::Layer),
        BuiltIn::ViewportIndex => Location::Varying(Varying::Viewport),
        BuiltIn::CullPrimitiveEXT => Location::CullPrimitive,
        PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT => {
            Location::PrimitiveIndices
        }
        _ => refuse!("built-in {built_in:?} is not supported as a part of a vertex or a patch"),
    };
    let kind = if is_of_primitive(first) {
        TexelKind::Int
    } else {
        TexelKind::Float
    };
    match Io::new(first, 0, kind).after(index) {
        Some(io) if io.component < io.location.components() => Ok(io),
        _ => refuse!("built-in {built_in:?} has no component {index}"),
    }
}

/// Whether it is a built-in that only a mesh shader's primitives have.
fn is_of_primitive(location: Location) -> bool {
    use Varying::{Layer, PrimitiveId, Viewport};
    matches!(
        location,
        Location::PrimitiveIndices
            | Location::CullPrimitive
            | Location::Varying(PrimitiveId | Layer | Viewport)
    )
}

impl Slot {
    fn io(self) -> Result<Io> {
        match self.place {
            Place::User(io) => Ok(io),
            Place::BuiltIn(built_in, index) => {
                let bits = if built_in == BuiltIn::CullPrimitiveEXT {
                    1
                } else {
                    32
                };
                ensure!(
                    self.bits == bits,
                    "built-in {built_in:?} has scalars of {bits} bit(s)"
                );
                built_in_component(built_in, index)
            }
        }
    }
}

/// How many components further on `later` lies, if they are of one array.
fn distance(first: Io, later: Io) -> Option<u32> {
    let is_later = |io: Io| (io.location, io.component) == (later.location, later.component);
    (1..4 * shc_abi::MAX_LOCATIONS).find(|&step| first.after(step).is_some_and(is_later))
}

impl Translator {
    /// Whether the outputs belong to a whole patch or workgroup.
    pub fn shares_outputs(&self) -> bool {
        matches!(
            self.info.shader_stage,
            ShaderStage::TessellationControl | ShaderStage::Mesh
        )
    }

    pub(super) fn owner_of(&self, id: u32, class: StorageClass) -> Owner {
        use BuiltIn::*;
        use ShaderStage::{Geometry, TessellationControl, TessellationEvaluation};
        let has_patch = match (self.info.shader_stage, class) {
            (TessellationControl, StorageClass::Output) => true,
            (TessellationEvaluation, StorageClass::Input) => true,
            (TessellationControl | Geometry, StorageClass::Input) => false,
            (ShaderStage::Mesh, StorageClass::Output) => return Owner::EachVertex,
            _ => return Owner::Invocation,
        };
        let decorated = self.decorated(id);
        let qualifiers = self.qualifiers_of(self.types[self.ids.get(id).ty].element, decorated);
        match decorated.number(Number::BuiltIn).map(BuiltIn::from_u32) {
            Some(Some(TessLevelOuter | TessLevelInner)) if has_patch => Owner::Patch,
            Some(Some(Position | PointSize | ClipDistance | CullDistance)) => Owner::EachVertex,
            Some(_) if class == StorageClass::Input => Owner::Invocation,
            _ if has_patch && qualifiers.contains(Qualifiers::PATCH) => Owner::Patch,
            _ => Owner::EachVertex,
        }
    }

    /// Has every invocation store the initializers, and wait until all have.
    pub fn initialize_shared_outputs(&mut self) -> Result {
        let mut has_stored = false;
        for index in 0..self.interface.initializers.len() {
            let (id, constant) = self.interface.initializers[index];
            if self.interface.space_of(id).is_ok() {
                let pointer = self.pointer(id)?;
                let scalars = self.value_of_type(constant, pointer.ty)?;
                self.store(pointer, scalars)?;
                has_stored = true;
            }
        }
        if has_stored {
            let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
            self.emit_barrier(Scope::Workgroup, Scope::Workgroup, semantics);
        }
        Ok(())
    }

    /// Moves a pointer to a vertex, or to a member, an element, a column or a component.
    pub fn step_into_indexed(
        &mut self,
        pointer: &mut Pointer,
        mut indexed: IndexedPointer,
        index: Index,
    ) -> Result {
        let variable = self.interface.variables[indexed.variable as usize];
        let whole = self.types[pointer.ty];
        ensure!(whole.length > 0, "{whole} has no parts to index");
        let last = whole.length - 1;
        let mut part = 0;
        match (index, whole.form) {
            _ if variable.owner == Owner::EachVertex && indexed.vertex.is_none() => {
                indexed.vertex = Some(match index {
                    Index::Constant(index) => self.nir.constant(32, index.min(last.into())),
                    Index::Dynamic(index) => index,
                });
            }
            (Index::Constant(index), Form::Struct) => part = index.try_into().unwrap_or(u32::MAX),
            (Index::Constant(index), _) => part = index.min(last.into()) as u32,
            (Index::Dynamic(_), Form::Struct) => refuse!("a struct must be indexed by a constant"),
            (Index::Dynamic(_), _) if last == 0 || whole.scalars == 0 => {}
            (Index::Dynamic(index), _) => {
                let slots = &self.interface.slots[variable.slots][pointer.constant as usize..];
                let second = slots[self.types[whole.element].scalars as usize];
                let stride = distance(slots[0].io()?, second.io()?);
                let span = stride.map(|stride| u32::from(indexed.span) + last * stride);
                let (Some(stride), Some(span @ ..128)) = (stride, span) else {
                    refuse!(
                        "the elements of %{} do not lie in successive locations",
                        variable.id
                    )
                };
                indexed.span = span as u8;
                let step = self.with_constant(Op::Imul, index, stride.into());
                let sum = |before| self.nir.alu(Op::Iadd, &[before, step]);
                pointer.dynamic = Some(pointer.dynamic.map_or(step, sum));
            }
        }
        let (ty, first_scalar) = self.types.part(pointer.ty, part)?;
        pointer.ty = ty;
        pointer.constant += u64::from(first_scalar);
        pointer.space = Space::Indexed(indexed);
        Ok(())
    }

    /// The place of one scalar of what a pointer leads to, and the operands that go with it.
    fn indexed_place(
        &mut self,
        indexed: IndexedPointer,
        pointer: Pointer,
        scalar: usize,
    ) -> Result<(Io, ArrayVec<Value, 2>)> {
        let variable = self.interface.variables[indexed.variable as usize];
        let slot = self.interface.slots[variable.slots][pointer.constant as usize + scalar];
        let io = Io {
            reach: indexed.span + 1,
            ..slot.io()?
        };
        let last = io.after(indexed.span.into());
        ensure!(
            io.location.is_of_patch() == (variable.owner == Owner::Patch)
                && last.is_some_and(|last| last.component < last.location.components()),
            "%{} does not fit its locations or its built-in",
            variable.id
        );
        ensure!(
            !is_of_primitive(io.location) || self.info.shader_stage == ShaderStage::Mesh,
            "%{} has a built-in that only the primitives of a mesh shader have",
            variable.id
        );
        let offset = pointer.dynamic.unwrap_or_else(|| self.nir.constant(32, 0));
        Ok((io, indexed.vertex.into_iter().chain([offset]).collect()))
    }

    /// A scalar or a vector.
    pub fn load_indexed(
        &mut self,
        indexed: IndexedPointer,
        pointer: Pointer,
        size: Type,
    ) -> Result<Components> {
        let Variable { class, owner, .. } = self.interface.variables[indexed.variable as usize];
        let op = match (class, owner) {
            (StorageClass::Input, Owner::Patch) => Op::LoadPatchInput,
            (StorageClass::Input, _) => Op::LoadPerVertexInput,
            (_, Owner::Patch) => Op::LoadPatchOutput,
            _ => Op::LoadPerVertexOutput,
        };
        ensure!(
            self.info.shader_stage != ShaderStage::Mesh,
            "a mesh shader cannot read its outputs"
        );
        let mut values = ArrayVec::<Value, 4>::new();
        for scalar in 0..size.components.into() {
            let (io, operands) = self.indexed_place(indexed, pointer, scalar)?;
            let ty = Type::scalar(size.bits.min(32));
            let mut load = |io| self.nir.inst(op, ty, &operands, Attrs::Io(io));
            values.push(if size.bits == 64 {
                let halves = [load(io), load(next_component(io))];
                self.nir.alu(Op::Pack64_2x32Split, &halves)
            } else {
                load(io)
            });
        }
        Ok(Components::of(size.bits, &values))
    }

    /// The op by which a mesh shader stores to a slot. The distances that it can reach are counted.
    fn mesh_store(&mut self, indexed: IndexedPointer, slot: usize, io: Io) -> Result<Op> {
        let variable = self.interface.variables[indexed.variable as usize];
        let slot = self.interface.slots[variable.slots][slot];
        let is_per_primitive = match slot.place {
            Place::User(_) => slot.qualifiers.contains(Qualifiers::PER_PRIMITIVE),
            Place::BuiltIn(built_in, index) => {
                self.count_distance(built_in, index + u32::from(indexed.span))?;
                is_of_primitive(io.location)
            }
        };
        Ok(match is_per_primitive {
            true => Op::StorePerPrimitiveOutput,
            false => Op::StorePerVertexOutput,
        })
    }

    /// A scalar or a vector.
    pub fn store_indexed(
        &mut self,
        indexed: IndexedPointer,
        pointer: Pointer,
        values: &[Value],
    ) -> Result {
        let op = match self.interface.variables[indexed.variable as usize] {
            Variable {
                class: StorageClass::Input,
                ..
            } => refuse!("an input cannot be written"),
            Variable {
                owner: Owner::Patch,
                ..
            } => Op::StorePatchOutput,
            _ => Op::StorePerVertexOutput,
        };
        for (scalar, &value) in values.iter().enumerate() {
            let (io, place) = self.indexed_place(indexed, pointer, scalar)?;
            let mut op = op;
            if self.info.shader_stage == ShaderStage::Mesh {
                op = self.mesh_store(indexed, pointer.constant as usize + scalar, io)?;
            }
            let mut parts = ArrayVec::<_, 2>::new();
            if self.nir.ty(value) == Type::BOOL {
                parts.push((io, self.nir.convert(Op::B2i, 32, value)));
            } else if self.nir.ty(value).bits == 64 {
                parts.push((io, self.nir.alu(Op::Unpack64_2x32SplitX, &[value])));
                parts.push((
                    next_component(io),
                    self.nir.alu(Op::Unpack64_2x32SplitY, &[value]),
                ));
            } else {
                parts.push((io, value));
            }
            for (io, data) in parts {
                let operands: ArrayVec<_, 3> = [data].into_iter().chain(place.clone()).collect();
                self.nir.inst(op, Type::VOID, &operands, Attrs::Io(io));
            }
        }
        Ok(())
    }
}
