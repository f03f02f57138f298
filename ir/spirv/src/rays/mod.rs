//! Ray queries (`SPV_KHR_ray_query`), which become plain NIR around `bvh64_intersect_ray_amd`.
//!
//! A query is a struct of the invocation's own. So it becomes SSA values as any variable does, and
//! arrays of queries and pointers to them need nothing more. An acceleration structure is its
//! 64-bit address.
//!
//! | File        | Job                                                        |
//! |-------------|------------------------------------------------------------|
//! | this one    | The instructions that start, steer and end a query         |
//! | `state`     | The fields of a query                                      |
//! | `nodes`     | Addresses of nodes, and loads from them                    |
//! | `traversal` | The loop of `OpRayQueryProceedKHR`                         |
//! | `getters`   | The instructions that tell of the ray or of an intersection |

mod getters;
mod nodes;
mod state;
mod traversal;

use crate::binary::{self, Inst, Result, ensure, refuse};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use shc_abi::bvh::{self, InstanceLayout};
use shc_nir::{Flags, Op, Type, Value, build};
use shc_support::List;
use spirv::{Op as Spv, RayQueryCommittedIntersectionType as Committed};
use state::{Field, HitField, Query, Which};

#[derive(Default)]
pub struct Rays {
    /// None on a target that cannot trace rays.
    pub layout: Option<InstanceLayout>,
    /// The struct that stands for `OpTypeRayQueryKHR`, once that is declared.
    pub query_type: Option<TypeId>,
}

/// Whether the instruction has no result, and a query as its first operand.
pub fn changes_query(op: Spv) -> bool {
    matches!(
        op,
        Spv::RayQueryInitializeKHR
            | Spv::RayQueryTerminateKHR
            | Spv::RayQueryGenerateIntersectionKHR
            | Spv::RayQueryConfirmIntersectionKHR
    )
}

/// Whether the instruction has a result, and then a query as its first operand.
pub fn asks_query(op: Spv) -> bool {
    const GETTERS: std::ops::RangeInclusive<u32> =
        Spv::RayQueryGetRayTMinKHR as u32..=Spv::RayQueryGetIntersectionWorldToObjectKHR as u32;
    GETTERS.contains(&(op as u32))
        || matches!(
            op,
            Spv::RayQueryProceedKHR
                | Spv::RayQueryGetIntersectionTypeKHR
                | Spv::RayQueryGetIntersectionTriangleVertexPositionsKHR
        )
}

impl Translator {
    /// `OpTypeRayQueryKHR` or `OpTypeAccelerationStructureKHR`
    pub fn declare_ray_type(&mut self, op: Spv, id: u32) -> Result<TypeId> {
        if self.rays.layout.is_none() {
            let ty = self.types.add_unsupported(op);
            let cause = "ray queries are not supported on this target, only from gfx1030 on";
            self.types.refusals.push((ty, cause.into()));
            return Ok(ty);
        }
        match op {
            Spv::TypeRayQueryKHR => self.declare_query_type(id),
            _ => Ok(self.types.add_acceleration_structure()),
        }
    }

    /// `OpConvertUToAccelerationStructureKHR`, of a 64-bit integer or of its two halves.
    pub fn structure_at(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let [id] = binary::first(operands)?;
        self.types.check_supported(ty)?;
        ensure!(
            self.types[ty].form == Form::AccelerationStructure,
            "the result has the wrong type: {}, where an acceleration structure is needed",
            self.types[ty]
        );
        let given = self.components(id, Class::Int)?;
        let address = match (given.bits, &given[..]) {
            (64, &[address]) => address,
            (32, halves @ [_, _]) => self.nir.alu(Op::Pack64_2x32Split, halves),
            _ => refuse!("%{id} is not an address of 64 bits"),
        };
        Ok(self.scalars.add([address]))
    }

    /// An instruction for which [`changes_query`] holds.
    pub fn change_query(&mut self, inst: Inst) -> Result {
        let ([id], operands) = inst.split()?;
        let query = self.query(id)?;
        self.nir.flags = Flags::EXACT;
        match inst.op {
            Spv::RayQueryInitializeKHR => self.initialize_query(query, operands),
            Spv::RayQueryTerminateKHR => {
                self.end_walk(query);
                Ok(())
            }
            Spv::RayQueryConfirmIntersectionKHR => {
                let hit = self.candidate(query);
                self.commit(
                    query,
                    Committed::RayQueryCommittedIntersectionTriangleKHR,
                    &hit,
                )
            }
            _ => self.generate_intersection(query, operands),
        }
    }

    /// An instruction for which [`asks_query`] holds.
    pub fn ask_query(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        let ([id], operands) = binary::split(operands)?;
        let query = self.query(id)?;
        // A miss is at infinity, and a degenerate ray gives NaNs, whatever the shader may assume.
        self.nir.flags = Flags::EXACT;
        if op == Spv::RayQueryProceedKHR {
            let has_candidate = self.proceed(query)?;
            return self.result(ty, Class::Bool, &[has_candidate]);
        }
        self.getter(query, op, ty, operands)
    }

    fn initialize_query(&mut self, query: Query, operands: &[u32]) -> Result {
        let [structure, flags, mask, origin, near, direction, far] = binary::first(operands)?;
        let (structure_type, scalars) = self.value(structure)?;
        ensure!(
            self.types[structure_type].form == Form::AccelerationStructure,
            "%{structure} has the wrong type: {}, where an acceleration structure is needed",
            self.types[structure_type]
        );
        let address = self.scalars[scalars][0];
        for (field, id, class, components) in [
            (Field::Flags, flags, Class::Int, 1),
            (Field::CullMask, mask, Class::Int, 1),
            (Field::WorldOrigin, origin, Class::Float, 3),
            (Field::WorldDirection, direction, Class::Float, 3),
            (Field::Near, near, Class::Float, 1),
            (Field::FAR, far, Class::Float, 1),
        ] {
            let values = self.operand(id, class, Type::vector(32, components))?;
            self.set_field(query, field, &values);
        }
        let none = Committed::RayQueryCommittedIntersectionNoneKHR;
        self.set_word(query, Which::Committed.of(HitField::Kind), none as u32);
        // A shader that asks about the instance of a miss then reads memory that exists.
        self.set_word(query, Which::Committed.of(HitField::Instance), bvh::ROOT);
        self.set_word(query, Field::InstanceFlags, 0);
        self.end_walk(query);

        // Every ray misses a null structure.
        let null = self.nir.constant(64, 0);
        self.set_field(query, Field::Top, &[null]);
        let exists = self.with_constant(Op::Ine, address, 0);
        self.when(exists, |this| {
            let top = this.root_pointer(address);
            this.set_field(query, Field::Top, &[top]);
            this.start_at_root(query);
            Ok(())
        })?;
        self.enter_world(query);
        Ok(())
    }

    /// A distance outside the ray's interval is undefined, and is ignored here.
    fn generate_intersection(&mut self, query: Query, operands: &[u32]) -> Result {
        let [distance] = binary::first(operands)?;
        let distance = self.operand(distance, Class::Float, Type::B32)?[0];
        let [near, far] = [Field::Near, Field::FAR].map(|it| self.field(query, it)[0]);
        let s = &mut self.nir;
        let is_within = build!(s, (Iand (Fge distance near) (Fge far distance)));
        self.when(is_within, |this| {
            let hit = state::Hit {
                distance,
                ..this.candidate(query)
            };
            this.commit(
                query,
                Committed::RayQueryCommittedIntersectionGeneratedKHR,
                &hit,
            )
        })
    }

    /// Emits an if with one arm.
    fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Result) -> Result {
        self.either(condition, then, |_| Ok(()))
    }

    /// Emits an if, or the one arm that a constant chooses. So an arm that ends in a jump may leave
    /// what follows unreachable.
    fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result,
        otherwise: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        match self.nir.as_constant(condition) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let construct = self.begin(|nir| nir.begin_if(condition))?;
                then(self)?;
                self.begin_else(construct);
                otherwise(self)?;
                self.end(construct);
                Ok(())
            }
        }
    }
}
