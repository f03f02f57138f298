//! Loads of a graphics stage's inputs, and GLSL's `InterpolateAt` instructions.
//!
//! NIR names an input by a constant location. So a run-time index selects among all the scalars
//! that it could reach.

use super::{Place, Slot, next_component};
use crate::binary::{self, Result, ensure, refuse};
use crate::decorations::Qualifiers;
use crate::ids::Facts;
use crate::pointers::{Index, Pointer, Space};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use shc_abi::{ShaderStage, Varying};
use shc_nir::{Attrs, Io, Location, Op, TexelKind, Type, Value, Weighting};
use shc_support::List;
use spirv::{BuiltIn, GlslStd450Op as Glsl, StorageClass};

/// The space of a pointer into an input. Its offset counts the variable's scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputPointer {
    variable: u32,
    /// The dynamic part of the offset is a multiple of `step`, and at most `span`.
    step: u16,
    span: u16,
}

impl InputPointer {
    pub fn new(variable: u32) -> Self {
        Self {
            variable,
            step: 0,
            span: 0,
        }
    }
}

/// The point of a pixel at which an input is interpolated.
#[derive(Clone, Copy)]
pub enum Point {
    /// The one that the input's decorations name.
    Declared,
    Centroid,
    Sample(Value),
    Offset(Value),
}

fn greatest_common_divisor(mut a: u16, mut b: u16) -> u16 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Translator {
    /// Finds what the inputs of a fragment shader ask of its header.
    pub(super) fn survey_fragment_inputs(&mut self) -> Result {
        for index in 0..self.interface.variables.len() {
            let variable = self.interface.variables[index];
            if variable.class != StorageClass::Input {
                continue;
            }
            let is_used = self.ids.get(variable.id).facts.contains(Facts::USED);
            for index in 0..variable.slots.len as usize {
                let slot = self.interface.slots[variable.slots][index];
                // Being in the interface is enough.
                self.info.fragment.sample_shading |= slot.qualifiers.contains(Qualifiers::SAMPLE);
                match slot.place {
                    Place::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition, _) => {
                        self.info.fragment.sample_shading = true
                    }
                    Place::User(Io {
                        location: Location::Varying(varying),
                        ..
                    }) if slot.qualifiers.contains(Qualifiers::PER_PRIMITIVE) => {
                        self.info.per_primitive.insert(varying)
                    }
                    Place::BuiltIn(built_in, index) if is_used => {
                        self.count_distance(built_in, index)?
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Moves a pointer to a member, an element, a column or a component of an input.
    pub fn step_into_input(
        &mut self,
        pointer: &mut Pointer,
        mut input: InputPointer,
        index: Index,
    ) -> Result {
        let whole = self.types[pointer.ty];
        ensure!(whole.length > 0, "{whole} has no parts to index");
        let last = whole.length - 1;
        let constant = match (index, whole.form) {
            (Index::Constant(index), Form::Struct) => index.try_into().unwrap_or(u32::MAX),
            (Index::Constant(index), _) => index.min(last.into()) as u32,
            (Index::Dynamic(_), Form::Struct) => refuse!("a struct must be indexed by a constant"),
            (Index::Dynamic(_), _) => {
                let stride = self.types[whole.element].scalars;
                self.advance(pointer, index, stride, 1);
                input.step = greatest_common_divisor(input.step, stride as u16);
                input.span += (last * stride) as u16;
                0
            }
        };
        let (ty, first_scalar) = self.types.part(pointer.ty, constant)?;
        pointer.ty = ty;
        pointer.constant += u64::from(first_scalar);
        pointer.space = Space::Input(input);
        Ok(())
    }

    /// A scalar or a vector.
    pub fn load_input(
        &mut self,
        input: InputPointer,
        pointer: Pointer,
        size: Type,
    ) -> Result<Components> {
        self.load_input_at(Point::Declared, input, pointer, size)
    }

    fn load_input_at(
        &mut self,
        point: Point,
        input: InputPointer,
        pointer: Pointer,
        size: Type,
    ) -> Result<Components> {
        let slots = self.interface.variables[input.variable as usize].slots;
        let mut values = [Value(0); 4];
        let values = &mut values[..size.components.into()];
        for (value, first) in values.iter_mut().zip(pointer.constant as usize..) {
            *value = self.load_slot(self.interface.slots[slots][first], point)?;
            let Some(offset) = pointer.dynamic else {
                continue;
            };
            self.spend(input.span.into())?;
            for distance in (0..=input.span).step_by(input.step.max(1).into()).skip(1) {
                let slot = self.interface.slots[slots][first + usize::from(distance)];
                if slot.bits == size.bits {
                    let is_chosen = self.with_constant(Op::Ieq, offset, distance.into());
                    let choice = self.load_slot(slot, point)?;
                    *value = self.nir.alu(Op::Bcsel, &[is_chosen, choice, *value]);
                }
            }
        }
        Ok(Components::of(size.bits, values))
    }

    /// `InterpolateAtCentroid`, `InterpolateAtSample` and `InterpolateAtOffset`.
    pub fn interpolate(&mut self, function: Glsl, ty: TypeId, ids: &[u32]) -> Result<List> {
        ensure!(
            self.info.shader_stage == ShaderStage::Fragment,
            "GLSL.std.450 {function:?} cannot be used in a {} shader",
            self.info.shader_stage
        );
        let ([id], rest) = binary::split(ids)?;
        let pointer = self.pointer(id)?;
        let Space::Input(input) = pointer.space else {
            refuse!("%{id} does not point to an input")
        };
        self.check_shape(id, pointer.ty, ty)?;
        let size = self.result_size(ty, Class::Float)?;
        let point = match function {
            Glsl::InterpolateAtCentroid => Point::Centroid,
            Glsl::InterpolateAtSample => Point::Sample(self.word(binary::first::<1>(rest)?[0])?),
            _ => {
                let [offset] = binary::first(rest)?;
                let given = self.operand(offset, Class::Float, Type::vector(0, 2))?;
                let axes = [0, 1].map(|axis| self.resize(Op::F2f, 32, given[axis]));
                Point::Offset(self.nir.vector(&axes))
            }
        };
        let values = self.load_input_at(point, input, pointer, size)?;
        self.result(ty, Class::Float, &values)
    }

    fn load_slot(&mut self, slot: Slot, point: Point) -> Result<Value> {
        match slot.place {
            Place::User(io) if slot.bits == 64 => {
                let halves = [io, next_component(io)];
                let halves = halves.map(|half| self.load_component(half, 32, slot, point));
                Ok(self.nir.alu(Op::Pack64_2x32Split, &halves))
            }
            Place::User(io) => Ok(self.load_component(io, slot.bits, slot, point)),
            Place::BuiltIn(built_in, index) => {
                let value = self.graphics_built_in(built_in, index, slot, point)?;
                let bits = self.nir.ty(value).bits;
                ensure!(
                    bits == slot.bits,
                    "built-in {built_in:?} has scalars of {bits} bit(s), not {}",
                    slot.bits
                );
                Ok(value)
            }
        }
    }

    fn load_component(&mut self, io: Io, bits: u8, slot: Slot, point: Point) -> Value {
        let ty = Type::scalar(bits);
        let is_flat = io.kind != TexelKind::Float
            || (slot.qualifiers).intersects(Qualifiers::FLAT | Qualifiers::PER_PRIMITIVE);
        let (op, operand) = match self.info.shader_stage {
            ShaderStage::Vertex => (Op::LoadInput, None),
            _ if slot.qualifiers.contains(Qualifiers::PER_VERTEX) => {
                let vertex = self.nir.constant(32, slot.vertex.into());
                (Op::LoadInputVertex, Some(vertex))
            }
            _ if is_flat => (Op::LoadInput, None),
            _ => {
                let weights = self.barycentrics(slot.qualifiers, point);
                (Op::LoadInterpolatedInput, Some(weights))
            }
        };
        self.nir.inst(op, ty, operand.as_slice(), Attrs::Io(io))
    }

    fn barycentrics(&mut self, qualifiers: Qualifiers, point: Point) -> Value {
        let (op, operand) = match point {
            Point::Sample(sample) => (Op::LoadBarycentricAtSample, Some(sample)),
            Point::Offset(offset) => (Op::LoadBarycentricAtOffset, Some(offset)),
            Point::Centroid => (Op::LoadBarycentricCentroid, None),
            _ if qualifiers.contains(Qualifiers::SAMPLE) => (Op::LoadBarycentricSample, None),
            _ if qualifiers.contains(Qualifiers::CENTROID) => (Op::LoadBarycentricCentroid, None),
            _ => (Op::LoadBarycentricPixel, None),
        };
        let weighting = if qualifiers.contains(Qualifiers::NO_PERSPECTIVE) {
            Weighting::Linear
        } else {
            Weighting::Perspective
        };
        let attrs = Attrs::Barycentric(weighting);
        self.nir
            .inst(op, Type::vector(32, 2), operand.as_slice(), attrs)
    }

    /// An op without attributes, whose row in the table gives its type.
    pub fn system_value(&mut self, op: Op, args: &[Value]) -> Value {
        let result = op.info().result;
        let ty = Type::vector(result.bits, result.components);
        self.nir.inst(op, ty, args, Attrs::None)
    }

    /// One scalar of a built-in.
    fn graphics_built_in(
        &mut self,
        built_in: BuiltIn,
        index: u32,
        slot: Slot,
        point: Point,
    ) -> Result<Value> {
        use BuiltIn::*;
        use ShaderStage::{Fragment, Vertex};
        let stage = self.info.shader_stage;
        let sum = |this: &mut Self, ops: [Op; 2]| {
            let terms = ops.map(|op| this.system_value(op, &[]));
            this.nir.alu(Op::Iadd, &terms)
        };
        let varying = |this: &mut Self, varying, component, kind| {
            let io = Io::new(Location::Varying(varying), component, kind);
            this.load_component(io, 32, slot, point)
        };
        let whole = match (built_in, stage) {
            (VertexIndex, Vertex) => sum(self, [Op::LoadVertexIdZeroBase, Op::LoadFirstVertex]),
            (InstanceIndex, Vertex) => sum(self, [Op::LoadInstanceId, Op::LoadBaseInstance]),
            (ClipDistance | CullDistance, Fragment) => {
                let io = self.distance(built_in, index);
                return Ok(self.load_component(io, 32, slot, point));
            }
            (PrimitiveId, Fragment) => varying(self, Varying::PrimitiveId, 0, TexelKind::Int),
            (ViewportIndex, Fragment) => varying(self, Varying::Viewport, 0, TexelKind::Int),
            (PointCoord, Fragment) => {
                let axes =
                    [0, 1].map(|axis| varying(self, Varying::PointCoord, axis, TexelKind::Float));
                self.nir.vector(&axes)
            }
            (BaryCoordKHR | BaryCoordNoPerspKHR, Fragment) => {
                let mut qualifiers = slot.qualifiers;
                qualifiers.set(Qualifiers::NO_PERSPECTIVE, built_in == BaryCoordNoPerspKHR);
                let weights = self.barycentrics(qualifiers, point);
                self.system_value(Op::LoadBarycentricCoord, &[weights])
            }
            // There are at most 32 samples.
            (SampleMask, Fragment) if index > 0 => return Ok(self.nir.constant(32, 0)),
            _ => match op_of(built_in, stage) {
                Some(op) => self.system_value(op, &[]),
                None => {
                    let values = self.builtin(built_in)?;
                    self.nir.vector(&values)
                }
            },
        };
        let components = self.nir.ty(whole).components;
        ensure!(
            index < components.into(),
            "built-in {built_in:?} has only {components} component(s)"
        );
        Ok(self.nir.channel(whole, index as u8))
    }
}

/// The op that gives a built-in as it is.
fn op_of(built_in: BuiltIn, stage: ShaderStage) -> Option<Op> {
    use ShaderStage::*;
    Some(match (built_in, stage) {
        (BuiltIn::BaseVertex, Vertex) => Op::LoadFirstVertex,
        (BuiltIn::BaseInstance, Vertex) => Op::LoadBaseInstance,
        (BuiltIn::DrawIndex, Vertex | ShaderStage::Task | ShaderStage::Mesh) => Op::LoadDrawId,
        (BuiltIn::InvocationId, TessellationControl | Geometry) => Op::LoadInvocationId,
        (BuiltIn::PrimitiveId, TessellationControl | TessellationEvaluation | Geometry) => {
            Op::LoadPrimitiveId
        }
        (BuiltIn::PatchVertices, TessellationControl | TessellationEvaluation) => {
            Op::LoadPatchVerticesIn
        }
        (BuiltIn::TessCoord, TessellationEvaluation) => Op::LoadTessCoord,
        (BuiltIn::ViewIndex, _) => Op::LoadViewIndex,
        (BuiltIn::FragCoord, Fragment) => Op::LoadFragCoord,
        (BuiltIn::FrontFacing, Fragment) => Op::LoadFrontFace,
        (BuiltIn::SampleId, Fragment) => Op::LoadSampleId,
        (BuiltIn::SamplePosition, Fragment) => Op::LoadSamplePos,
        (BuiltIn::SampleMask, Fragment) => Op::LoadSampleMaskIn,
        (BuiltIn::Layer, Fragment) => Op::LoadLayerId,
        (BuiltIn::ShadingRateKHR, Fragment) => Op::LoadFragShadingRate,
        (BuiltIn::HelperInvocation, Fragment) => Op::IsHelperInvocation,
        _ => return None,
    })
}
