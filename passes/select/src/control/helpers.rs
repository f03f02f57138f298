//! Decides where a fragment shader's helper lanes run, and selects the ops that kill lanes.
//! docs/helper-lanes.md has the reasons, and the pass `exec` makes the masks.
//!
//! Helpers run in one stretch: from the start, to a place outside all constructs that follows the
//! last op which reads other lanes. What a kill becomes depends on its side of that place:
//!
//! | NIR         | While helpers run             | Afterwards, or in a shader without helpers |
//! |-------------|-------------------------------|--------------------------------------------|
//! | `demote`    | `p_demote`                    | `p_terminate`, as no helper is of use      |
//! | `terminate` | `p_demote`, `p_terminate`     | `p_terminate`                              |
//!
//! `p_terminate` is a jump to the end of the program. So each construct around it loses lanes, and
//! a guard follows it. Where no lane can be waiting, that guard ends the wave.

use crate::Selection;
use shc_isa::Op::lds_param_load;
use shc_machine::{BlockKind, Operand, Pseudo};
use shc_nir::{BlockId, ConstructId, Op, Properties, Value};
use shc_support::IdVec;

/// A NIR block, and an index in it. Places compare in program order.
type Place = (BlockId, usize);

/// The plan for a shader's helper lanes, and how far the sweep has carried it out.
#[derive(Default)]
pub struct Helpers {
    /// The last op that needs them.
    last_use: Option<Place>,
    /// The last op that would notice if those of a dead quad were missing.
    last_use_across_quads: Option<Place>,
    /// Some op treats them differently. If none does, they simply stay on to the end.
    are_told_apart: bool,
    /// Whether each construct holds a `p_terminate`. It is empty if none does.
    stops_lanes: IdVec<ConstructId, bool>,
    /// The kills within constructs, each with the first block of its outermost one.
    nested_kills: Vec<NestedKill>,

    are_on: bool,
    /// A terminate may have taken some lanes from a quad.
    has_torn_quads: bool,
}

struct NestedKill {
    op: Op,
    parent: ConstructId,
    outermost_start: BlockId,
}

impl Helpers {
    /// Whether lanes can leave the construct by a kill.
    #[inline]
    pub fn stops_lanes_in(&self, construct: ConstructId) -> bool {
        self.stops_lanes.get(construct.0 as usize) == Some(&true)
    }
}

fn tells_helpers_apart(op: Op) -> bool {
    // Scratch memory is the lane's own, and a helper needs its variables as any lane does.
    let is_visible_write = op.is(Properties::WRITES) && !op.is(Properties::IN_SCRATCH);
    is_visible_write || op.is(Properties::KILLS) || op == Op::IsHelperInvocation
}

fn is_demote(op: Op) -> bool {
    matches!(op, Op::Demote | Op::DemoteIf)
}

impl Selection<'_> {
    /// Scans the shader for the ops that bear on helper lanes.
    pub fn plan_helpers(&mut self) {
        let mut plan = std::mem::take(&mut self.state.helpers);
        plan.stops_lanes.clear();
        plan.nested_kills.clear();
        let mut plan = Helpers {
            stops_lanes: plan.stops_lanes,
            nested_kills: plan.nested_kills,
            ..Helpers::default()
        };
        if self.info.stage().has_helper_lanes() {
            self.find_uses_of_helpers(&mut plan);
            self.find_constructs_that_stop_lanes(&mut plan);
        }
        self.state.helpers = plan;
    }

    fn find_uses_of_helpers(&self, plan: &mut Helpers) {
        let loads_parameters = self.has(lds_param_load);
        let mut last_parameter = None;
        let mut outermost_start = BlockId(0);
        for (id, block) in self.nir.blocks.enumerated() {
            if block.parent.is_none() {
                outermost_start = BlockId(id.0 + 1);
            }
            for (index, &value) in self.nir.block_insts(id).iter().enumerate() {
                let op = self.nir[value].op;
                let place = Some((id, index));
                plan.are_told_apart |= tells_helpers_apart(op);
                match op {
                    _ if op.is(Properties::KILLS) => {
                        plan.nested_kills
                            .extend(block.parent.map(|parent| NestedKill {
                                op,
                                parent,
                                outermost_start,
                            }))
                    }
                    Op::LoadInput | Op::LoadInputVertex | Op::LoadInterpolatedInput => {
                        // A parameter load is faster with whole quads, but can do without. That is
                        // not worth running helpers past a store or a kill.
                        last_parameter = place.filter(|_| loads_parameters);
                        if block.parent.is_none() && !plan.are_told_apart {
                            plan.last_use = plan.last_use.max(last_parameter);
                        }
                    }
                    Op::QuadSwizzleAmd | Op::StrictWqmCoordAmd => plan.last_use = place,
                    _ if op.is(Properties::DERIVATIVE) && self.has_strict_coordinates(value) => {}
                    _ if op.is(Properties::DERIVATIVE) => plan.last_use = place,
                    Op::IsHelperInvocation => {}
                    _ if op.is(Properties::CONVERGENT) && !op.is(Properties::EFFECT) => {
                        plan.last_use = place;
                        plan.last_use_across_quads = place;
                    }
                    _ => {}
                }
            }
        }
        if !plan.are_told_apart {
            plan.last_use = plan.last_use.max(last_parameter);
        }
    }

    fn find_constructs_that_stop_lanes(&self, plan: &mut Helpers) {
        for kill in &plan.nested_kills {
            let has_helpers = plan.last_use >= Some((kill.outermost_start, 0));
            if is_demote(kill.op) && has_helpers {
                continue;
            }
            plan.stops_lanes.resize(self.nir.constructs.len(), false);
            let mut around = Some(kill.parent);
            while let Some(construct) = around.filter(|&construct| !plan.stops_lanes[construct]) {
                plan.stops_lanes[construct] = true;
                around = self.nir.constructs[construct].parent;
            }
        }
    }

    /// At the start of the program, turns the helpers on if any op needs them.
    pub fn start_helpers(&mut self) {
        if self.state.helpers.last_use.is_some() {
            self.state.helpers.are_on = true;
            self.mark(Pseudo::WholeQuads);
        }
    }

    /// Ending whole-quad mode ends the block, which the scheduler cannot see past. So that is put
    /// off until an op would have to allow for the helpers.
    #[inline]
    pub fn end_helpers_before(&mut self, op: Op) {
        let is_export = || matches!(op, Op::ExportAmd | Op::ExportDualSrcBlendAmd);
        if self.state.helpers.are_on && (tells_helpers_apart(op) || is_export()) {
            self.end_helpers_if_unneeded();
        }
    }

    /// Helpers could only make a branch diverge or a loop go on, so they try to end before one.
    #[inline]
    pub(super) fn prepare_helpers_for(&mut self, construct: ConstructId) {
        if self.state.helpers.are_on {
            self.end_helpers_if_unneeded();
            let helpers = &mut self.state.helpers;
            helpers.has_torn_quads |= helpers.stops_lanes_in(construct);
        }
    }

    fn end_helpers_if_unneeded(&mut self) {
        let helpers = &self.state.helpers;
        if helpers.are_told_apart && self.is_past_at_top_level(helpers.last_use) {
            self.state.helpers.are_on = false;
            self.change_lanes(Pseudo::ExactLanes);
        }
    }

    /// Whether the wave can never again come to this place. Outside all constructs no mask is
    /// saved either, so exec may change for good.
    fn is_past_at_top_level(&self, place: Option<Place>) -> bool {
        self.state.open_constructs.is_empty() && place < Some((self.nir_block, self.nir_index))
    }

    /// Puts an op that changes exec between two blocks.
    fn change_lanes(&mut self, op: Pseudo) {
        self.release_exports();
        let block = self.block.expect("an open block");
        self.mark(Pseudo::LogicalEnd);
        self.mark(op);
        self.continue_in_new_block(block);
        self.stretch += 1;
    }

    /// Whether each quad has all its lanes active here, or none.
    pub fn has_whole_quads(&self) -> bool {
        let helpers = &self.state.helpers;
        helpers.are_on && !helpers.has_torn_quads && self.open_block_is(BlockKind::TOP_LEVEL)
    }

    /// `is_helper_invocation`.
    pub fn helper_lanes(&mut self) -> Operand {
        let helpers = self.new_mask();
        if self.state.helpers.are_on {
            self.push(Pseudo::HelperLanes, &[helpers], &[]);
        } else {
            let none = Operand::lanes(false, self.config);
            self.push(Pseudo::ParallelCopy, &[helpers], &[none]);
        }
        helpers
    }

    /// `demote` or `terminate`, with or without a condition.
    pub fn kill(&mut self, value: Value) -> Operand {
        let condition = self.nir.args(value).first().copied();
        let lanes = match condition {
            None => self.exec(),
            // The bits of inactive lanes are garbage, and those lanes must live on.
            Some(condition) if self.state.helpers.are_on => self.ballot(condition),
            Some(condition) => self.as_mask(condition),
        };
        if self.state.helpers.are_on {
            self.push(Pseudo::Demote, &[], &[lanes]);
            if is_demote(self.nir[value].op) {
                self.stop_dead_quads();
                return Operand::OFF;
            }
        }
        let block = self.block.expect("an open block");
        self.mark(Pseudo::LogicalEnd);
        self.push(Pseudo::Terminate, &[], &[lanes]);
        self.continue_if_any_lane(block);
        self.stretch += 1;
        self.state.helpers.has_torn_quads = true;
        Operand::OFF
    }

    /// A quad without a live lane helps nobody, and its samples would only take time.
    fn stop_dead_quads(&mut self) {
        let last_use = self.state.helpers.last_use_across_quads;
        if self.has_whole_quads() && self.is_past_at_top_level(last_use) {
            self.change_lanes(Pseudo::WholeQuads);
        }
    }

    /// Where no lane can be waiting, ends the wave if none is active.
    pub(super) fn quit_if_no_lane(&mut self) {
        // While helpers run, the `p_demote` of the last live lane has done so.
        if !self.state.helpers.are_on {
            self.push(Pseudo::QuitIfZero, &[], &[self.exec()]);
        }
    }
}
