//! The instructions that tell of a query's ray, or of one of its intersections. What belongs to an
//! instance is loaded from its node when it is asked for.

use super::state::{Field, HitField, Query, Which};
use crate::binary::{self, Result, ensure, refuse};
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use arrayvec::ArrayVec;
use shc_abi::bvh::INDEX_MASK;
use shc_nir::{Op, Value};
use shc_support::List;
use spirv::Op::{self as Spv, *};

/// The scalars of a result. The largest is a matrix of four columns.
type Scalars = ArrayVec<Value, 12>;

impl Translator {
    pub(super) fn getter(
        &mut self,
        query: Query,
        op: Spv,
        ty: TypeId,
        operands: &[u32],
    ) -> Result<List> {
        let own_field = match op {
            RayQueryGetRayTMinKHR => Some(Field::Near),
            RayQueryGetRayFlagsKHR => Some(Field::Flags),
            RayQueryGetWorldRayOriginKHR => Some(Field::WorldOrigin),
            RayQueryGetWorldRayDirectionKHR => Some(Field::WorldDirection),
            RayQueryGetIntersectionCandidateAABBOpaqueKHR => Some(Field::IsCandidateOpaque),
            _ => None,
        };
        let scalars = match own_field {
            Some(field) => self.field(query, field).iter().copied().collect(),
            None => {
                let which = self.which(binary::first::<1>(operands)?[0])?;
                self.of_intersection(query, which, op)
            }
        };
        let bits = self.nir.ty(scalars[0]).bits;
        let mut fits = self.types.value_size(ty)? as usize == scalars.len();
        self.for_each_leaf(ty, |_, _, size| fits &= size.bits == bits)?;
        ensure!(
            fits,
            "the result has the wrong type for this instruction: {}",
            self.types[ty]
        );
        Ok(self.scalars.add(scalars))
    }

    fn which(&mut self, id: u32) -> Result<Which> {
        let value = self.scalar(id, Class::Int)?;
        match self.nir.as_constant(value) {
            Some(0) => Ok(Which::Candidate),
            Some(1) => Ok(Which::Committed),
            _ => refuse!(
                "%{id} must be a constant: 0 for the candidate, or 1 for the committed intersection"
            ),
        }
    }

    fn of_intersection(&mut self, query: Query, which: Which, op: Spv) -> Scalars {
        let field = match op {
            RayQueryGetIntersectionTypeKHR => HitField::Kind,
            RayQueryGetIntersectionTKHR => HitField::Distance,
            RayQueryGetIntersectionBarycentricsKHR => HitField::Barycentrics,
            RayQueryGetIntersectionFrontFaceKHR => HitField::IsFront,
            RayQueryGetIntersectionPrimitiveIndexKHR => HitField::Primitive,
            RayQueryGetIntersectionGeometryIndexKHR => {
                let word = self.field(query, which.of(HitField::Geometry))[0];
                return self.index_in(word);
            }
            _ => return self.of_instance(query, which, op),
        };
        self.field(query, which.of(field)).iter().copied().collect()
    }

    fn index_in(&mut self, word: Value) -> Scalars {
        Scalars::from_iter([self.with_constant(Op::Iand, word, INDEX_MASK.into())])
    }

    fn of_instance(&mut self, query: Query, which: Which, op: Spv) -> Scalars {
        let layout = query.layout;
        let [top, id] =
            [Field::Top, which.of(HitField::Instance)].map(|it| self.field(query, it)[0]);
        let instance = self.node_address(top, id);
        match op {
            RayQueryGetIntersectionInstanceIdKHR => {
                Scalars::from_iter([self.load_words(instance, layout.id, 1)[0]])
            }
            RayQueryGetIntersectionInstanceCustomIndexKHR => {
                let word = self.load_words(instance, layout.index_and_mask, 1)[0];
                self.index_in(word)
            }
            RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
                let word = self.load_words(instance, layout.offset_and_flags, 1)[0];
                self.index_in(word)
            }
            RayQueryGetIntersectionObjectRayOriginKHR => {
                let [origin, _] = self.object_ray(query, instance);
                Scalars::from_iter(origin)
            }
            RayQueryGetIntersectionObjectRayDirectionKHR => {
                let [_, direction] = self.object_ray(query, instance);
                Scalars::from_iter(direction)
            }
            RayQueryGetIntersectionObjectToWorldKHR => {
                self.columns(instance, layout.object_to_world)
            }
            RayQueryGetIntersectionWorldToObjectKHR => {
                self.columns(instance, layout.world_to_object)
            }
            _ => {
                let leaf = self.field(query, which.of(HitField::Leaf))[0];
                let base = self.bottom_pointer(query, instance);
                let triangle = self.node_address(base, leaf);
                let vertices = [0, 12, 24].map(|offset| self.load_words(triangle, offset, 3));
                vertices.iter().flat_map(|it| it.iter().copied()).collect()
            }
        }
    }

    fn columns(&mut self, instance: Value, offset: u32) -> Scalars {
        let rows = self.load_transform(instance, offset);
        (0..4).flat_map(|at| rows.map(|row| row[at])).collect()
    }
}
