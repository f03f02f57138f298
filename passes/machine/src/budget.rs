//! How many registers a program may have, and how many it took.

use crate::Demand;
use shc_isa as isa;
use shc_machine::{Bank, PerBank, Program};

/// The most registers of each bank that temps and the reserved registers above them may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits(pub Demand);

impl Limits {
    /// What the chip and the workgroup's size allow, within what the user asked for.
    pub fn new(program: &Program, max_sgprs: Option<u32>, max_vgprs: Option<u32>) -> Self {
        let (config, waves) = (
            program.config,
            program
                .config
                .min_waves(program.stage.invocations_in_group()),
        );
        let Self(cap) = Self::for_waves(program, waves, 0);
        let within =
            |bank, asked: Option<u32>| asked.map_or(cap[bank], |asked| cap[bank].min(asked));
        // AGPRs get what the VGPRs cannot use of the budget that they share.
        let vgprs = within(Bank::Vgpr, max_vgprs);
        let agprs = config
            .register_budget(waves)
            .vector_total
            .saturating_sub(vgprs.next_multiple_of(4));
        Self(PerBank([
            within(Bank::Sgpr, max_sgprs),
            vgprs,
            agprs.min(config.info().agprs),
        ]))
    }

    fn for_waves(program: &Program, waves: u32, agprs: u32) -> Self {
        let (config, shared) = (program.config, program.resources.shared_vgprs);
        let budget = config.register_budget(waves);
        // A shared VGPR takes half the room of a private one, but a whole register number.
        let vgprs = budget
            .vector_total
            .saturating_sub(shared / 2 + agprs)
            .min(config.info().vgprs - shared);
        Self(PerBank([
            budget.sgprs,
            vgprs - vgprs % config.vgpr_granule(),
            0,
        ]))
    }

    /// What is left for temps.
    pub fn for_temps(self, program: &Program) -> Demand {
        let Self(mut limits) = self;
        if program.resources.spill_exec {
            let mask = u32::from(program.config.mask_dwords());
            limits[Bank::Sgpr] = (limits[Bank::Sgpr] / mask * mask).saturating_sub(mask);
        }
        limits[Bank::Sgpr] =
            limits[Bank::Sgpr].saturating_sub(program.resources.spill_address.into());
        limits[Bank::Agpr] = limits[Bank::Agpr].saturating_sub(program.resources.spill_agprs + 1);
        if program.resources.linear_vgprs > 0 {
            let below = limits[Bank::Vgpr].saturating_sub(program.resources.linear_vgprs);
            limits[Bank::Vgpr] = below - below % program.config.info().vgpr_alignment;
        }
        limits
    }

    /// The registers that are worth spending on loads from memory. Among the last few steps of occupancy, more
    /// loads under way in each wave hide more latency than more waves do.
    pub fn for_loads(self, program: &Program, mut demand: Demand) -> Demand {
        const WORTH_OCCUPANCY: u32 = 40;
        demand[Bank::Vgpr] = demand[Bank::Vgpr].max(WORTH_OCCUPANCY);
        self.at_no_cost(program, demand)
    }

    /// The registers for temps that cost no more occupancy than `demand` does already.
    pub fn at_no_cost(self, program: &Program, demand: Demand) -> Demand {
        let Usage { waves, agprs, .. } = Usage::with(program, demand);
        let free = Self::for_waves(program, waves, agprs).for_temps(program);
        let allowed = self.for_temps(program);
        PerBank(Bank::ALL.map(|bank| free[bank].min(allowed[bank])))
    }
}

/// The registers that a program takes, reserved ones included, and the occupancy that follows.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub waves: u32,
}

impl Usage {
    /// Of an allocated program.
    pub fn of(program: &Program) -> Self {
        Self::with(program, program.resources.registers)
    }

    fn with(program: &Program, temps: Demand) -> Self {
        let resources = &program.resources;
        let mut sgprs = temps[Bank::Sgpr] + u32::from(resources.spill_address);
        if resources.spill_exec {
            let mask = u32::from(program.config.mask_dwords());
            sgprs = sgprs.next_multiple_of(mask) + mask;
        }
        let vgprs = match resources.linear_vgprs {
            0 => temps[Bank::Vgpr],
            linear => {
                temps[Bank::Vgpr].next_multiple_of(program.config.info().vgpr_alignment) + linear
            }
        };
        let agprs = temps[Bank::Agpr] + resources.spill_agprs + resources.cycle_agprs;
        let waves = program.config.occupancy(&isa::Resources {
            vgprs,
            agprs,
            shared_vgprs: resources.shared_vgprs,
            sgprs,
            lds_bytes: resources.lds_bytes,
            workgroup_size: program.stage.invocations_in_group(),
        });
        Self {
            sgprs,
            vgprs,
            agprs,
            waves,
        }
    }
}
