//! One wave: its first state, and the execution of its instructions.

use shc_isa::{Flags, Format, Generation, Op, Operand, Reg, Unit};

use crate::access::{ScalarCache, Spaces, Transfer, path_of, queue_of, written_bits};
use crate::access::{reads_whole_quads, with_whole_address};
use crate::alu::Workspace;
use crate::control::{self, Flow};
use crate::export;
use crate::fault::{FaultKind, wave_name};
use crate::kernel::Kernel;
use crate::lanes;
use crate::launcher::{AllocationRequest, Launcher, Message, NewWave};
use crate::options::Options;
use crate::parameters;
use crate::pending::{Arrival, Pending, Queue};
use crate::program::{Action, Program, Step};
use crate::registers::{Registers, register_name, whole_quads};
use crate::rows::vectorised;
use crate::timing::Clock;
use crate::trace::{Entry, Trace};

/// What the waves of a workgroup have in common.
pub struct Shared<'a> {
    pub program: &'a Program<'a>,
    pub spaces: Spaces<'a>,
    pub scalar_cache: ScalarCache,
    pub workspace: Workspace,
}

pub struct Wave<'a> {
    pub index: u32,
    /// The byte offset of the instruction that is running, or of the next one.
    pub offset: u32,
    pub executed: u64,
    pub pending: Pending<'a>,
    pub clock: Option<Box<Clock>>,
    pub has_passed_barrier: bool,
    registers: Registers,
}

impl<'a> Wave<'a> {
    pub fn new(kernel: &Kernel, index: u32) -> Self {
        let pending = Pending::new(kernel.config.info());
        let registers = Registers::new(kernel);
        Self {
            index,
            offset: 0,
            executed: 0,
            pending,
            clock: None,
            has_passed_barrier: false,
            registers,
        }
    }

    /// Gives the wave the state in which hardware starts it.
    pub fn start(
        &mut self,
        spaces: Spaces,
        launcher: &mut dyn Launcher,
        group: [u32; 3],
        options: &Options,
    ) -> Result<(), FaultKind> {
        let kernel = spaces.kernel;
        self.has_passed_barrier = false;
        self.offset = kernel.entry;
        self.executed = 0;
        self.clock = options.timing.then(|| Box::new(Clock::new(kernel)));
        self.registers.poison();
        self.registers.set_mode(kernel.mode, kernel.config.target);
        let mut wave = NewWave {
            kernel,
            index: self.index,
            registers: &mut self.registers,
            lds: spaces.lds,
        };
        launcher.initialize(&mut wave, group)
    }

    /// Executes up to `count` instructions. It stops early at a barrier or at the end, and stays
    /// there.
    pub fn run(
        &mut self,
        count: u64,
        shared: &mut Shared<'a>,
        launcher: &mut dyn Launcher,
    ) -> Result<Flow, FaultKind> {
        vectorised(
            #[inline(always)]
            || self.run_steps(count, shared, launcher),
        )
    }

    #[inline(always)]
    fn run_steps(
        &mut self,
        count: u64,
        shared: &mut Shared<'a>,
        launcher: &mut dyn Launcher,
    ) -> Result<Flow, FaultKind> {
        let program = shared.program;
        for _ in 0..count {
            let step = program.step(self.offset)?;
            if self.pending.expects_any() {
                let is_awaited = |&reg| self.pending.expects(reg);
                if step.is_checked_specially || step.registers.iter().any(is_awaited) {
                    self.check_waits(step, shared.spaces.kernel)?;
                }
            }
            if let Some(clock) = &mut self.clock {
                clock.advance(step);
            }
            self.executed += 1;
            let flow = match &step.action {
                Action::Alu(alu) | Action::Interpolation(alu) => {
                    let workspace = &mut shared.workspace;
                    if matches!(step.action, Action::Interpolation(_)) {
                        let lds = shared.spaces.lds;
                        parameters::fetch(
                            step.inst(),
                            &self.registers,
                            lds,
                            &mut workspace.coefficients,
                        )?;
                    }
                    alu.run(&mut self.registers, workspace)?;
                    Flow::Next
                }
                Action::Scalar(scalar) => {
                    scalar.run(&mut self.registers);
                    Flow::Next
                }
                Action::Nothing => Flow::Next,
                _ => self.execute(step, shared, launcher)?,
            };
            match flow {
                Flow::Next => self.offset += step.bytes,
                Flow::Jump(offset) => self.offset = offset,
                stop => return Ok(stop),
            }
        }
        Ok(Flow::Next)
    }

    /// Does what `run` does, one instruction at a time, so that `run` need not know of tracing.
    #[cold]
    pub fn run_traced(
        &mut self,
        count: u64,
        shared: &mut Shared<'a>,
        launcher: &mut dyn Launcher,
        trace: &Trace,
    ) -> Result<Flow, FaultKind> {
        let program = shared.program;
        if self.executed == 0 {
            let kernel = shared.spaces.kernel;
            (trace.print)(&format!(
                "; {} on {}: offset, exec, instruction, results\n",
                wave_name(kernel.stage, trace.group, trace.wave),
                kernel.config
            ));
        }
        for _ in 0..count {
            let step = program.step(self.offset)?;
            let moved = step
                .inst()
                .op
                .is(Flags::RELATIVE)
                .then(|| self.moved(step, shared.spaces.kernel))
                .transpose()?;
            let shown = match step.action {
                Action::Export => step.reads(),
                _ => moved.as_ref().unwrap_or(step).writes(),
            };
            let entry = Entry::new(
                self.offset,
                &program.text(self.offset),
                shown,
                &self.registers,
            );
            let flow = self.run(1, shared, launcher);
            (trace.print)(&if flow.is_ok() {
                entry.with_results(&self.registers)
            } else {
                entry.without_results()
            });
            if !matches!(flow, Ok(Flow::Next | Flow::Jump(_))) {
                return flow;
            }
        }
        Ok(Flow::Next)
    }

    /// For an instruction that indexes registers by m0, the same with the registers that it
    /// reaches.
    fn moved(&self, step: &Step, kernel: &Kernel) -> Result<Step, FaultKind> {
        Step::new(
            control::indexed(step.inst(), &self.registers)?.into(),
            step.bytes,
            kernel,
        )
    }

    /// Kept out of `run`, so that its loop stays small.
    #[inline(never)]
    fn execute(
        &mut self,
        step: &Step,
        shared: &mut Shared<'a>,
        launcher: &mut dyn Launcher,
    ) -> Result<Flow, FaultKind> {
        let inst = step.inst();
        let kernel = shared.spaces.kernel;
        let registers = &mut self.registers;
        match &step.action {
            Action::Control => {
                return control::run(inst, self.offset + step.bytes, kernel, registers);
            }
            Action::DirectLoad => {
                let lanes = parameters::load(inst, registers, shared.spaces.lds)?;
                self.await_result(Queue::DirectLoads, inst.defs[0], lanes);
            }
            Action::Export => {
                let pending = &mut self.pending;
                let exported =
                    export::issue(inst, self.offset, self.index, kernel, registers, pending)?;
                launcher.export(&exported)?;
            }
            Action::AllocationRequest => launcher.allocate(AllocationRequest {
                wave: self.index,
                counts: registers.scalar(Reg::M0, 1) as u32,
                follows_barrier: self.has_passed_barrier,
            })?,
            &Action::Message(kind) => launcher.message(Message {
                wave: self.index,
                kind,
                m0: registers.scalar(Reg::M0, 1) as u32,
                exec: registers.exec(),
                has_stores_in_flight: (self.pending)
                    .holds_in(Queue::of_stores(kernel.config.info())),
            })?,
            Action::Wait(_) if control::awaits_sources(inst) && !kernel.wgp_mode => {
                Queue::ALL
                    .into_iter()
                    .for_each(|queue| self.pending.release(queue));
            }
            Action::Wait(wait) => self.pending.wait(*wait),
            Action::Transfer(memory) => {
                let whole = with_whole_address(inst, registers, kernel.config.target);
                if let Some(whole) = whole {
                    self.check_registers(&Step::new(whole.into(), step.bytes, kernel)?, kernel)?;
                }
                Transfer::new(
                    whole.as_ref().unwrap_or(inst),
                    *memory,
                    shared.spaces,
                    self.index,
                    &mut self.registers,
                    &mut self.pending,
                )
                .run(self.offset)?;
            }
            Action::ScalarLoad(memory) => {
                shared
                    .scalar_cache
                    .load(inst, *memory, shared.spaces, registers)?;
                self.await_result(Queue::Scalar, inst.defs[0], u64::MAX);
            }
            Action::Lanes => {
                lanes::run(inst, kernel.config, registers)?;
                if inst.op.info().unit() == Unit::Lds {
                    self.await_result(Queue::Lds, inst.defs[0], self.registers.exec());
                }
            }
            Action::Matrix(matrix) => matrix.run(inst, registers)?,
            Action::CacheControl => match inst.op {
                Op::s_dcache_inv | Op::s_dcache_inv_vol => shared.scalar_cache.invalidate(),
                Op::global_inv => self.pending.issue(Queue::Loads),
                Op::global_wb | Op::global_wbinv => self.pending.issue(Queue::Stores),
                _ => {}
            },
            Action::Alu(_) | Action::Interpolation(_) | Action::Scalar(_) | Action::Nothing => {
                unreachable!("`run` executes these itself")
            }
        }
        Ok(Flow::Next)
    }

    fn await_result(&mut self, queue: Queue, result: Operand, lanes: u64) {
        self.pending.issue(queue);
        if let Operand::Reg { reg: first, dwords } = result
            && !first.is_widthless()
            && lanes != 0
        {
            self.pending.expect(Arrival {
                queue,
                first,
                dwords,
                lanes,
                bits: u32::MAX,
                path: shc_isa::Counter::Load,
                load: self.offset,
            });
        }
    }

    /// Faults if the instruction touches a register in lanes that a load may still write, or writes
    /// one that an export may still read.
    #[inline(never)]
    fn check_waits(&mut self, step: &Step, kernel: &Kernel) -> Result<(), FaultKind> {
        if step.inst().op.info().format == Format::Vinterp {
            self.pending
                .wait(control::wait_of(step.inst(), kernel.config.target));
        }
        if step.inst().op.is(Flags::RELATIVE) {
            return self.check_registers(&self.moved(step, kernel)?, kernel);
        }
        self.check_registers(step, kernel)
    }

    #[inline]
    fn check_registers(&self, step: &Step, kernel: &Kernel) -> Result<(), FaultKind> {
        for (index, &reg) in step
            .registers
            .iter()
            .enumerate()
            .filter(|&(_, &reg)| self.pending.expects(reg))
        {
            let is_write = index >= step.reads().len();
            let touched = self.lanes_touched(step, reg, is_write, kernel);
            let collides = |arrival: &&Arrival| {
                if arrival.queue.holds_exports() {
                    return is_write;
                }
                arrival.lanes & touched != 0 && !(is_write && may_follow(arrival, step, kernel))
            };
            if let Some(&Arrival { queue, load, .. }) = self.pending.arrivals_in(reg).find(collides)
            {
                let register = register_name(reg);
                return Err(match queue.holds_exports() {
                    true => FaultKind::Overwritten {
                        register,
                        export: load,
                    },
                    false => FaultKind::Unwaited { register, load },
                });
            }
        }
        Ok(())
    }

    /// Compilers reuse a register on the other side of a divergent branch without waiting, so lanes
    /// count.
    #[cold]
    fn lanes_touched(&self, step: &Step, reg: Reg, is_write: bool, kernel: &Kernel) -> u64 {
        let inst = step.inst();
        let exec = self.registers.exec();
        let shuffle = if let Action::Alu(alu) = &step.action {
            alu.shuffle()
        } else {
            None
        };
        let reads_inactive = match inst.op {
            Op::v_permlane64_b32 | Op::ds_bpermute_fi_b32 => true,
            op if op.is(Flags::PERMLANE) => inst.mods.op_sel & 1 != 0,
            _ => shuffle.is_some_and(|shuffle| shuffle.fetches_inactive),
        };
        // From gfx11 on, the ALU disturbs a load even in lanes that the load skips.
        let is_whole = inst.op.info().unit() == Unit::Valu
            && kernel.config.target.generation() >= Generation::Gfx11;
        let lanes = match shuffle {
            _ if reg.is_scalar()
                || is_whole
                || inst.op.is(Flags::MFMA)
                || (reads_inactive && !is_write) =>
            {
                u64::MAX
            }
            _ if inst.op.is(Flags::LANE_ACCESS) => 1 << lanes::accessed_lane(inst, &self.registers),
            _ if !is_write && inst.op.info().image.is_some_and(reads_whole_quads) => {
                whole_quads(exec)
            }
            _ if matches!(step.action, Action::DirectLoad) => whole_quads(exec),
            Some(shuffle) if is_write => shuffle.written(exec),
            _ => exec,
        };
        if self.registers.declared.is_shared(reg) {
            lanes | lanes.rotate_left(32)
        } else {
            lanes
        }
    }
}

/// Whether an instruction is a load that may write the same register as an earlier one, without a
/// wait between them.
fn may_follow(earlier: &Arrival, step: &Step, kernel: &Kernel) -> bool {
    let inst = step.inst();
    if matches!(step.action, Action::DirectLoad) {
        return earlier.queue == Queue::DirectLoads;
    }
    if !matches!(inst.op.info().unit(), Unit::Lds | Unit::Vmem) {
        return false;
    }
    let writes_in_order =
        earlier.queue == Queue::Lds || kernel.config.target.generation() < Generation::Gfx12;
    let takes_same_path =
        earlier.queue == queue_of(inst, kernel.config.info()) && earlier.path == path_of(inst);
    earlier.bits & written_bits(inst, kernel) == 0 || (takes_same_path && writes_in_order)
}
