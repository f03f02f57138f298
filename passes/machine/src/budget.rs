//! How many registers a program may have, and how many it took.
//!
//! The waves on a SIMD share its registers, so the fewer each takes, the more of them run: that
//! number is the *occupancy*. It falls in steps, since registers are handed out in granules. The
//! passes therefore know two bounds: the limit that must never be passed, and the budget that costs
//! no step of occupancy.
//!
//! Above the temps of each bank lie the registers that passes have reserved:
//!
//! ```text
//! SGPRs:  temps | the address of spill slots | masks for helper lanes, aligned | a saved exec
//! VGPRs:  temps | linear VGPRs, aligned      | shared VGPRs, from the next granule
//! AGPRs:  temps | spill slots                | one for cycles of copies
//! ```

use crate::Demand;
use crate::allocate::slack;
use shc_abi::Stage;
use shc_isa as isa;
use shc_machine::{Bank, PerBank, Program};

/// Where AGPRs share a file with VGPRs, they start at a multiple of this.
const AGPR_START_ALIGNMENT: u32 = 4;
/// Among the last few steps of occupancy, more loads under way in each wave hide more latency than
/// more waves do. So loads may always have this many VGPRs.
const VGPRS_WORTH_OCCUPANCY: u32 = 40;

/// The most registers of each bank that temps and the reserved registers above them may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits(pub Demand);

impl Limits {
    /// What the chip allows, within what the user asked for. All waves of a workgroup must fit on a
    /// compute unit at once, so a large workgroup lowers the limits too.
    pub fn new(program: &Program, max_sgprs: Option<u32>, max_vgprs: Option<u32>) -> Self {
        let config = program.config;
        let waves = config.min_waves(program.stage.invocations_in_group(), program.linkage.mode());
        let Self(allowed) = Self::for_waves(program, waves, 0);
        let sgprs = allowed[Bank::Sgpr].min(max_sgprs.unwrap_or(u32::MAX));
        let vgprs = allowed[Bank::Vgpr].min(max_vgprs.unwrap_or(u32::MAX));
        // AGPRs get what the VGPRs cannot use of the file that they share.
        let shared_file = config.register_budget(waves).vector_total;
        let left_over = shared_file.saturating_sub(vgprs.next_multiple_of(AGPR_START_ALIGNMENT));
        let agprs = left_over.min(config.info().agprs);
        Self(PerBank([sgprs, vgprs, agprs]))
    }

    /// The SGPRs and VGPRs with which so many waves fit on a SIMD, each with so many AGPRs.
    fn for_waves(program: &Program, waves: u32, agprs: u32) -> Self {
        let config = program.config;
        let budget = config.register_budget(waves);
        // A shared VGPR takes half the room of a private one, but a whole register number.
        let shared = program.resources.shared_vgprs;
        let by_room = budget.vector_total.saturating_sub(shared / 2 + agprs);
        let by_number = config.info().vgprs - shared;
        let vgprs = round_down(by_room.min(by_number), config.vgpr_granule());
        Self(PerBank([budget.sgprs, vgprs, 0]))
    }

    /// What is left for temps, below the reserved registers.
    pub fn for_temps(self, program: &Program) -> Demand {
        let resources = &program.resources;
        let Self(PerBank([mut sgprs, mut vgprs, agprs])) = self;
        if resources.reserved_masks() > 0 {
            let mask = u32::from(program.config.mask_dwords());
            sgprs = round_down(sgprs, mask).saturating_sub(mask * resources.reserved_masks());
        }
        sgprs = sgprs.saturating_sub(resources.spill_address.into());
        if resources.linear_vgprs > 0 {
            let below = vgprs.saturating_sub(resources.linear_vgprs);
            vgprs = round_down(below, program.config.info().vgpr_alignment);
        }
        // Only the copies will show whether a cycle needs its AGPR, so there is always room for it.
        let agprs = agprs.saturating_sub(resources.spill_agprs + 1);
        PerBank([sgprs, vgprs, agprs])
    }

    /// The pressure that the allocator is sure to find registers for. Pressure counts each temp by
    /// its *footprint*, which is its dwords with the padding that alignment can waste; the *slack*
    /// is one more register that packing may lose.
    pub(crate) fn room(self, program: &Program, bank: Bank) -> u32 {
        self.for_temps(program)[bank].saturating_sub(slack(bank, program.config))
    }

    /// The registers for temps that cost no more occupancy than `demand` does already.
    pub fn at_no_cost(self, program: &Program, demand: Demand) -> Demand {
        let Usage { waves, agprs, .. } = Usage::with(program, demand);
        let free = Self::for_waves(program, waves, agprs).for_temps(program);
        let allowed = self.for_temps(program);
        PerBank(Bank::ALL.map(|bank| free[bank].min(allowed[bank])))
    }

    /// The registers for temps that are worth spending on loads from memory.
    pub fn for_loads(self, program: &Program, mut demand: Demand) -> Demand {
        demand[Bank::Vgpr] = demand[Bank::Vgpr].max(VGPRS_WORTH_OCCUPANCY);
        self.at_no_cost(program, demand)
    }

    /// The registers that the allocator takes sooner than it moves a temp.
    pub fn for_allocation(self, program: &Program, demand: Demand) -> Demand {
        // A fragment shader often starts all its samples at once. To make room for a texel would
        // then mean waiting for the others, and moving them.
        if program.stage == Stage::Fragment && program.has_images {
            self.for_loads(program, demand)
        } else {
            self.at_no_cost(program, demand)
        }
    }
}

fn round_down(count: u32, multiple: u32) -> u32 {
    count - count % multiple
}

/// The registers that a program takes, reserved ones included, and the occupancy that follows.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Without vcc.
    pub sgprs: u32,
    /// With the linear ones, but without the shared ones.
    pub vgprs: u32,
    /// For accumulators, spill slots and cycles of copies.
    pub agprs: u32,
    /// How many waves fit on a SIMD.
    pub waves: u32,
}

impl Usage {
    /// Of an allocated program.
    pub fn of(program: &Program) -> Self {
        Self::with(program, program.resources.registers)
    }

    /// If the temps took these registers.
    fn with(program: &Program, temps: Demand) -> Self {
        let resources = &program.resources;
        let mut sgprs = temps[Bank::Sgpr] + u32::from(resources.spill_address);
        if resources.reserved_masks() > 0 {
            let mask = u32::from(program.config.mask_dwords());
            sgprs = sgprs.next_multiple_of(mask) + mask * resources.reserved_masks();
        }
        let mut vgprs = temps[Bank::Vgpr];
        if resources.linear_vgprs > 0 {
            vgprs = vgprs.next_multiple_of(program.config.info().vgpr_alignment)
                + resources.linear_vgprs;
        }
        let agprs = temps[Bank::Agpr] + resources.spill_agprs + resources.cycle_agprs;
        let waves = program.config.occupancy(&isa::Resources {
            vgprs,
            agprs,
            shared_vgprs: resources.shared_vgprs,
            sgprs,
            lds_bytes: resources.lds_bytes,
            workgroup_size: program.stage.invocations_in_group(),
            mode: program.linkage.mode(),
        });
        Self {
            sgprs,
            vgprs,
            agprs,
            waves,
        }
    }
}
