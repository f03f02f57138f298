//! What a query holds from one instruction to the next. A field that the shader never asks for is
//! dead code, and costs no register.

use crate::binary::{Result, ensure};
use crate::decorations::{Decorated, Marks};
use crate::pointers::{Pointer, Space};
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use crate::values::Components;
use shc_abi::bvh::{InstanceLayout, NO_NODE, ROOT};
use shc_nir::{Op, Type, Value};
use spirv::{RayFlags, RayQueryCommittedIntersectionType as Committed};

/// A member of a query.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    /// The ray, as the shader gave it.
    Flags,
    CullMask,
    Near,
    WorldOrigin,
    WorldDirection,
    /// The pointer from which the ids of the top level count.
    Top,
    /// That of the level which the walk is in, and the ray in that level's space.
    Base,
    Origin,
    Direction,
    /// The id of the instance that the walk is in, or `NO_NODE` in the top level.
    Instance,
    InstanceFlags,
    /// The ids of the nodes to visit next, nearest first. `NO_NODE` fills the rest.
    Pending,
    /// The node below which nothing is left to visit, once those are done.
    Owner,
    IsCandidateOpaque,
    Hit(Which, HitField),
}

/// One of a query's two intersections.
#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    Candidate,
    Committed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HitField {
    /// As `OpRayQueryGetIntersectionTypeKHR` gives it.
    Kind,
    Distance,
    Barycentrics,
    IsFront,
    /// The id of the instance in the top level, and that of the leaf in the bottom level.
    Instance,
    Leaf,
    Primitive,
    /// The geometry's index, with its flags.
    Geometry,
}

impl Which {
    pub const fn of(self, field: HitField) -> Field {
        Field::Hit(self, field)
    }
}

impl Field {
    /// The ray ends at its committed intersection.
    pub const FAR: Self = Which::Committed.of(HitField::Distance);

    /// In the order of the struct's members.
    fn all() -> impl Iterator<Item = Self> {
        use {Field::*, HitField as Hit};
        let ray = [Flags, CullMask, Near, WorldOrigin, WorldDirection];
        let level = [Top, Base, Origin, Direction, Instance, InstanceFlags];
        let walk = [Pending, Owner, IsCandidateOpaque];
        let hit = [
            Hit::Kind,
            Hit::Distance,
            Hit::Barycentrics,
            Hit::IsFront,
            Hit::Instance,
            Hit::Leaf,
            Hit::Primitive,
            Hit::Geometry,
        ];
        let hits = [Which::Candidate, Which::Committed].map(|which| hit.map(|it| which.of(it)));
        (ray.into_iter().chain(level).chain(walk)).chain(hits.into_iter().flatten())
    }

    fn size(self) -> Type {
        use Field::*;
        match self {
            WorldOrigin | WorldDirection | Origin | Direction => Type::vector(32, 3),
            Top | Base => Type::B64,
            Pending => Type::vector(32, 4),
            Hit(_, HitField::Barycentrics) => Type::vector(32, 2),
            IsCandidateOpaque | Hit(_, HitField::IsFront) => Type::BOOL,
            _ => Type::B32,
        }
    }
}

/// The query that an instruction names.
#[derive(Clone, Copy)]
pub struct Query {
    pointer: Pointer,
    first_leaf: u32,
    pub layout: InstanceLayout,
}

impl Query {
    fn leaf_of(&self, field: Field) -> u32 {
        self.first_leaf + Field::all().take_while(|&other| other != field).count() as u32
    }
}

/// An intersection, but for its kind. The fields are those of [`HitField`].
pub struct Hit {
    pub distance: Value,
    pub barycentrics: [Value; 2],
    pub is_front: Value,
    pub instance: Value,
    pub leaf: Value,
    pub primitive: Value,
    pub geometry: Value,
}

impl Translator {
    pub(super) fn declare_query_type(&mut self, id: u32) -> Result<TypeId> {
        self.members.clear();
        for field in Field::all() {
            let Type { bits, components } = field.size();
            let class = if bits == 1 { Class::Bool } else { Class::Int };
            let mut ty = self.types.add_scalar(class, bits.into(), false)?;
            if components > 1 {
                ty = self.types.add_vector(ty, components.into())?;
            }
            self.members.push((ty, Decorated::default()));
        }
        let ty = self.types.add_struct(id, Marks::empty(), &self.members)?;
        Ok(*self.rays.query_type.insert(ty))
    }

    pub(super) fn query(&mut self, id: u32) -> Result<Query> {
        let pointer = self.pointer(id)?;
        let pointee = &self.types[pointer.ty];
        let (Space::Local { leaf }, Some(ty), Some(layout)) =
            (pointer.space, self.rays.query_type, self.rays.layout)
        else {
            crate::binary::refuse!("%{id} does not point to a ray query")
        };
        ensure!(
            pointee.shape == self.types[ty].shape,
            "%{id} points to {pointee}, where a ray query is needed"
        );
        Ok(Query {
            pointer,
            first_leaf: leaf,
            layout,
        })
    }

    pub(super) fn field(&mut self, query: Query, field: Field) -> Components {
        self.load_local(query.leaf_of(field), query.pointer, field.size())
    }

    pub(super) fn set_field(&mut self, query: Query, field: Field, values: &[Value]) {
        self.store_local(query.leaf_of(field), query.pointer, values);
    }

    /// Sets a field of one word to a constant.
    pub(super) fn set_word(&mut self, query: Query, field: Field, word: u32) {
        let word = self.nir.constant(32, word.into());
        self.set_field(query, field, &[word]);
    }

    pub(super) fn has_flag(&mut self, query: Query, flag: RayFlags) -> Value {
        let flags = self.field(query, Field::Flags)[0];
        self.has_bits(flags, flag.bits())
    }

    /// Whether a word has any of these bits.
    pub(super) fn has_bits(&mut self, word: Value, bits: u32) -> Value {
        let masked = self.with_constant(Op::Iand, word, bits.into());
        self.with_constant(Op::Ine, masked, 0)
    }

    pub(super) fn candidate(&mut self, query: Query) -> Hit {
        let mut field = |field| self.field(query, Which::Candidate.of(field));
        let barycentrics = field(HitField::Barycentrics);
        Hit {
            distance: field(HitField::Distance)[0],
            barycentrics: [barycentrics[0], barycentrics[1]],
            is_front: field(HitField::IsFront)[0],
            instance: field(HitField::Instance)[0],
            leaf: field(HitField::Leaf)[0],
            primitive: field(HitField::Primitive)[0],
            geometry: field(HitField::Geometry)[0],
        }
    }

    pub(super) fn set_hit(&mut self, query: Query, which: Which, kind: u32, hit: &Hit) {
        self.set_word(query, which.of(HitField::Kind), kind);
        self.set_field(query, which.of(HitField::Barycentrics), &hit.barycentrics);
        for (field, value) in [
            (HitField::Distance, hit.distance),
            (HitField::IsFront, hit.is_front),
            (HitField::Instance, hit.instance),
            (HitField::Leaf, hit.leaf),
            (HitField::Primitive, hit.primitive),
            (HitField::Geometry, hit.geometry),
        ] {
            self.set_field(query, which.of(field), &[value]);
        }
    }

    pub(super) fn commit(&mut self, query: Query, kind: Committed, hit: &Hit) -> Result {
        self.set_hit(query, Which::Committed, kind as u32, hit);
        let is_enough = self.has_flag(query, RayFlags::TERMINATE_ON_FIRST_HIT_KHR);
        self.when(is_enough, |this| {
            this.end_walk(query);
            Ok(())
        })
    }

    fn set_pending(&mut self, query: Query, first: u32) {
        let ids = [first, NO_NODE, NO_NODE, NO_NODE].map(|id| self.nir.constant(32, id.into()));
        self.set_field(query, Field::Pending, &ids);
        self.set_word(query, Field::Owner, ROOT);
    }

    /// Begins the walk of a level.
    pub(super) fn start_at_root(&mut self, query: Query) {
        self.set_pending(query, ROOT);
    }

    /// Leaves the query as it is when the whole top level has been visited.
    pub(super) fn end_walk(&mut self, query: Query) {
        self.set_pending(query, NO_NODE);
        self.set_word(query, Field::Instance, NO_NODE);
    }

    /// Puts the ray in the top level.
    pub(super) fn enter_world(&mut self, query: Query) {
        self.set_word(query, Field::Instance, NO_NODE);
        for (current, world) in [
            (Field::Base, Field::Top),
            (Field::Origin, Field::WorldOrigin),
            (Field::Direction, Field::WorldDirection),
        ] {
            let values = self.field(query, world);
            self.set_field(query, current, &values);
        }
    }
}
