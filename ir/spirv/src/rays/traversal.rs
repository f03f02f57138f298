//! `OpRayQueryProceedKHR`: walks the tree until it finds a candidate that the shader must judge.
//!
//! The walk has no stack, so it needs no memory, runs in any stage, and is right at any depth. It
//! keeps only the children of the last box that the ray hit, nearest first. When those are done it
//! climbs to that box's parent by its link, and tests the parent again. The children that come
//! after the finished one are those still to visit:
//!
//! ```text
//! loop {
//!     node = take the first of pending
//!     if there is none {
//!         if owner is the root { leave the instance, which becomes owner; or else end }
//!         finished = owner
//!         node = owner = parent of owner
//!     }
//!     test the ray against node
//!     box:         if children after finished are hit { pending = those; owner = node }
//!     instance:    move the ray into its space; pending = its root
//!     triangle:    commit it if it is opaque, or else stop with it as the candidate
//!     procedural:  stop with it as the candidate
//! }
//! ```
//!
//! The ray may have become shorter by the second test. That only cuts children from the far end of
//! the list, so if the finished one is gone, all after it are too.

use super::state::{Field, Hit, Query, Which};
use crate::binary::Result;
use crate::translator::Translator;
use crate::values::Components;
use shc_abi::bvh::{self, NO_NODE, NodeType, ROOT};
use shc_nir::simplify::Variable;
use shc_nir::{ConstructId, Hint, Op, Type, Value, build};
use spirv::RayFlags;
use spirv::RayQueryCandidateIntersectionType as Candidate;
use spirv::RayQueryCommittedIntersectionType as Committed;

/// The loop that is being emitted.
#[derive(Clone, Copy)]
struct Walk {
    query: Query,
    construct: ConstructId,
    has_candidate: Variable,
}

/// What one trip of the loop looks at.
#[derive(Clone, Copy)]
struct Visit {
    node: Value,
    /// The child from which the walk has climbed to the node, or `NO_NODE`.
    finished: Value,
}

impl Translator {
    /// Gives whether there is a candidate.
    pub(super) fn proceed(&mut self, query: Query) -> Result<Value> {
        let walk = Walk {
            query,
            has_candidate: self.nir.declare(Type::BOOL),
            construct: self.begin(|nir| nir.begin_loop())?,
        };
        self.nir.hint(Hint::DontUnroll);
        let visit = self.next_visit(walk)?;
        let node = visit.node;
        // Boxes and triangles share the instruction, so lanes at either wait for memory together.
        let result = self.intersect(query, node);

        let s = &mut self.nir;
        let node_type = build!(s, (Iand node {bvh::TYPE_MASK}));
        let is_triangle = build!(s, (Ult node_type {NodeType::HalfBox as u32}));
        let is_tested = build!(s, (Ult node_type {NodeType::Instance as u32}));
        let is_instance = build!(s, (Ieq node_type {NodeType::Instance as u32}));
        self.either(
            is_tested,
            |this| {
                this.either(
                    is_triangle,
                    |this| this.visit_triangle(walk, node, result),
                    |this| this.visit_box(query, visit, result),
                )
            },
            |this| {
                this.either(
                    is_instance,
                    |this| this.visit_instance(query, node),
                    |this| this.visit_procedural(walk, node),
                )
            },
        )?;
        self.end(walk.construct);
        Ok(self.nir.read(walk.has_candidate))
    }

    fn stop(&mut self, walk: Walk, has_candidate: bool) {
        let flag = self.nir.constant(1, has_candidate.into());
        self.nir.write(walk.has_candidate, flag);
        self.break_from(walk.construct);
    }

    fn is_no_node(&mut self, id: Value) -> Value {
        self.with_constant(Op::Ieq, id, NO_NODE.into())
    }

    fn next_visit(&mut self, walk: Walk) -> Result<Visit> {
        let query = walk.query;
        let none = self.nir.constant(32, NO_NODE.into());
        let pending = self.field(query, Field::Pending);
        let rest = [pending[1], pending[2], pending[3], none];
        self.set_field(query, Field::Pending, &rest);

        let [node, finished] = [pending[0], none].map(|first| {
            let variable = self.nir.declare(Type::B32);
            self.nir.write(variable, first);
            variable
        });
        let must_climb = self.is_no_node(pending[0]);
        self.when(must_climb, |this| {
            this.leave_finished_level(walk)?;
            let [base, owner] = [Field::Base, Field::Owner].map(|it| this.field(query, it)[0]);
            let parent = this.parent_of(base, owner);
            this.set_field(query, Field::Owner, &[parent]);
            this.nir.write(node, parent);
            this.nir.write(finished, owner);
            Ok(())
        })?;
        Ok(Visit {
            node: self.nir.read(node),
            finished: self.nir.read(finished),
        })
    }

    /// Above the root of a bottom level lies its instance. Above that of the top level is the end.
    fn leave_finished_level(&mut self, walk: Walk) -> Result {
        let query = walk.query;
        let owner = self.field(query, Field::Owner)[0];
        let is_finished = self.with_constant(Op::Ieq, owner, ROOT.into());
        self.when(is_finished, |this| {
            let instance = this.field(query, Field::Instance)[0];
            let is_top_level = this.is_no_node(instance);
            this.when(is_top_level, |this| {
                this.stop(walk, false);
                Ok(())
            })?;
            this.set_field(query, Field::Owner, &[instance]);
            this.enter_world(query);
            Ok(())
        })
    }

    fn visit_box(&mut self, query: Query, visit: Visit, hits: Components) -> Result {
        let none = self.nir.constant(32, NO_NODE.into());
        let is_first_visit = self.is_no_node(visit.finished);
        let is_finished = [0, 1, 2].map(|at| self.nir.alu(Op::Ieq, &[hits[at], visit.finished]));
        // The hits move up by one place more than the finished one has.
        let remaining = [0, 1, 2, 3].map(|place| {
            let later = (0..3 - place).fold(none, |others, at| {
                let args = [is_finished[at], hits[place + at + 1], others];
                self.nir.alu(Op::Bcsel, &args)
            });
            let args = [is_first_visit, hits[place], later];
            self.nir.alu(Op::Bcsel, &args)
        });
        // A box that gives nothing leaves its siblings pending.
        let has_any = self.with_constant(Op::Ine, remaining[0], NO_NODE.into());
        self.when(has_any, |this| {
            this.set_field(query, Field::Pending, &remaining);
            this.set_field(query, Field::Owner, &[visit.node]);
            Ok(())
        })
    }

    fn visit_instance(&mut self, query: Query, node: Value) -> Result {
        let [top, cull_mask] = [Field::Top, Field::CullMask].map(|it| self.field(query, it)[0]);
        let address = self.node_address(top, node);
        // All loads come before the test of the mask, so that one wait covers them.
        let index_and_mask = self.load_words(address, query.layout.index_and_mask, 1)[0];
        let flags = self.load_words(address, query.layout.offset_and_flags, 1);
        let base = self.bottom_pointer(query, address);
        let [origin, direction] = self.object_ray(query, address);
        let s = &mut self.nir;
        let is_visible = build!(s, (Ine (Iand (Ushr index_and_mask 24) cull_mask) 0));
        self.when(is_visible, |this| {
            this.set_field(query, Field::Instance, &[node]);
            this.set_field(query, Field::InstanceFlags, &flags);
            this.set_field(query, Field::Base, &[base]);
            this.set_field(query, Field::Origin, &origin);
            this.set_field(query, Field::Direction, &direction);
            this.start_at_root(query);
            Ok(())
        })
    }

    fn visit_triangle(&mut self, walk: Walk, node: Value, fractions: Components) -> Result {
        let query = walk.query;
        let [near, far, flags] =
            [Field::Near, Field::FAR, Field::InstanceFlags].map(|it| self.field(query, it)[0]);
        let is_flipped = self.has_bits(flags, bvh::FLIPPED);
        let is_two_sided = self.has_bits(flags, bvh::TWO_SIDED);
        let culls_front = self.has_flag(query, RayFlags::CULL_FRONT_FACING_TRIANGLES_KHR);
        let culls_back = self.has_flag(query, RayFlags::CULL_BACK_FACING_TRIANGLES_KHR);
        let skips = self.has_flag(query, RayFlags::SKIP_TRIANGLES_KHR);

        let s = &mut self.nir;
        let denominator = fractions[1];
        let scale = build!(s, (Frcp denominator));
        let [distance, i, j] = [0, 2, 3].map(|at| build!(s, (Fmul {fractions[at]} scale)));
        let is_front = build!(s, (Ixor (Flt 0.0 denominator) is_flipped));
        let faces_away = build!(s, (Bcsel is_front culls_front culls_back));
        let is_culled = build!(s, (Ior skips (Iand faces_away (Inot is_two_sided))));
        let is_within = build!(s, (Iand (Flt near distance) (Flt distance far)));
        let is_hit = build!(s, (Iand is_within (Inot is_culled)));
        self.when(is_hit, |this| {
            let hit = Hit {
                distance,
                barycentrics: [i, j],
                is_front,
                ..this.leaf(query, node, bvh::TRIANGLE_INDICES)
            };
            let opacity = this.opacity(query, hit.geometry);
            let committed = Committed::RayQueryCommittedIntersectionTriangleKHR;
            let candidate = Candidate::RayQueryCandidateIntersectionTriangleKHR;
            this.when(opacity.is_wanted, |this| {
                this.either(
                    opacity.is_opaque,
                    |this| this.commit(query, committed, &hit),
                    |this| this.offer(walk, candidate, &hit, opacity.is_opaque),
                )
            })
        })
    }

    /// The test of its parent has shown that the ray meets its box.
    fn visit_procedural(&mut self, walk: Walk, node: Value) -> Result {
        let query = walk.query;
        let skips = self.has_flag(query, RayFlags::SKIP_AAB_BS_KHR);
        let is_seen = self.nir.alu(Op::Inot, &[skips]);
        self.when(is_seen, |this| {
            let hit = this.leaf(query, node, bvh::PROCEDURAL_INDICES);
            let opacity = this.opacity(query, hit.geometry);
            let candidate = Candidate::RayQueryCandidateIntersectionAABBKHR;
            this.when(opacity.is_wanted, |this| {
                this.offer(walk, candidate, &hit, opacity.is_opaque)
            })
        })
    }

    /// What a leaf says of itself, with zeros for what only the test of a triangle gives.
    fn leaf(&mut self, query: Query, node: Value, indices_at: u32) -> Hit {
        let [base, instance] = [Field::Base, Field::Instance].map(|it| self.field(query, it)[0]);
        let address = self.node_address(base, node);
        let indices = self.load_words(address, indices_at, 2);
        let zero = self.nir.constant(32, 0);
        Hit {
            distance: zero,
            barycentrics: [zero; 2],
            is_front: self.nir.constant(1, 0),
            instance,
            leaf: node,
            primitive: indices[0],
            geometry: indices[1],
        }
    }

    /// The ray's flags override the instance's, and those the geometry's.
    fn opacity(&mut self, query: Query, geometry: Value) -> Opacity {
        let flags = self.field(query, Field::InstanceFlags)[0];
        let [forces_opaque, forces_clear, culls_opaque, culls_clear] = [
            RayFlags::OPAQUE_KHR,
            RayFlags::NO_OPAQUE_KHR,
            RayFlags::CULL_OPAQUE_KHR,
            RayFlags::CULL_NO_OPAQUE_KHR,
        ]
        .map(|flag| self.has_flag(query, flag));
        let s = &mut self.nir;
        // These are the top two bits, so one comparison asks for both.
        let as_built = build!(s, (Uge (Ior geometry flags) {bvh::OPAQUE | bvh::MAY_BE_OPAQUE}));
        let is_opaque = build!(s, (Iand (Ior as_built forces_opaque) (Inot forces_clear)));
        Opacity {
            is_opaque,
            is_wanted: build!(s, (Inot (Bcsel is_opaque culls_opaque culls_clear))),
        }
    }

    /// Stops the walk with a candidate.
    fn offer(&mut self, walk: Walk, kind: Candidate, hit: &Hit, is_opaque: Value) -> Result {
        self.set_hit(walk.query, Which::Candidate, kind as u32, hit);
        self.set_field(walk.query, Field::IsCandidateOpaque, &[is_opaque]);
        self.stop(walk, true);
        Ok(())
    }
}

struct Opacity {
    is_opaque: Value,
    /// The ray does not cull primitives of that opacity.
    is_wanted: Value,
}
