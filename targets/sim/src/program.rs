//! The code of a launch. An instruction is decoded when a wave first reaches it, so constant data
//! never is.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use shc_isa::{Flags, Format, GS_ALLOC_REQ, Inst, Item, Memory, Op, Reg, Unit};
use smallvec::SmallVec;

use crate::access::is_modelled;
use crate::alu::Alu;
use crate::control::wait_of;
use crate::decoded::{DecodedCode, Steps, undecoded};
use crate::fault::FaultKind;
use crate::kernel::Kernel;
use crate::launcher::MessageKind;
use crate::matrix::Matrix;
use crate::pending::Wait;
use crate::registers::Declared;
use crate::scalar::Scalar;

/// Which part of the simulator executes an instruction.
#[repr(u8)]
pub enum Action {
    Scalar(Scalar),
    Alu(Alu),
    /// Before gfx11, where it reads its coefficients from the LDS.
    Interpolation(Alu),
    DirectLoad,
    Export,
    AllocationRequest,
    Message(MessageKind),
    Lanes,
    Matrix(Box<Matrix>),
    ScalarLoad(Memory),
    Transfer(Memory),
    CacheControl,
    Wait(Wait),
    Control,
    Nothing,
}

/// What every execution reads comes first, so that it lies in few lines of the host's cache.
#[repr(C)]
pub struct Step {
    pub bytes: u32,
    /// It has a wait of its own, or reaches other registers than `registers`.
    pub is_checked_specially: bool,
    /// Every register that it reads, and then every one that it writes.
    pub registers: SmallVec<[Reg; 12]>,
    pub action: Action,
    reads: usize,
    pub item: Item,
}

impl Step {
    /// The first of a VOPD pair stands for both.
    pub fn inst(&self) -> &Inst {
        &self.item.insts()[0]
    }

    pub fn reads(&self) -> &[Reg] {
        &self.registers[..self.reads]
    }

    pub fn writes(&self) -> &[Reg] {
        &self.registers[self.reads..]
    }
}

pub struct Program<'a> {
    kernel: &'a Kernel,
    words: Vec<u32>,
    steps: Steps,
    /// By dword. Other launches may have decoded instructions that this one does not reach.
    is_reached: Vec<AtomicBool>,
}

impl<'a> Program<'a> {
    pub fn new(kernel: &'a Kernel, code: &[u8], decoded: Option<&DecodedCode>) -> Self {
        let words: Vec<u32> = code
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect();
        Self {
            kernel,
            steps: decoded.map_or_else(|| undecoded(code), |it| it.steps_of(kernel, code)),
            is_reached: words.iter().map(|_| AtomicBool::new(false)).collect(),
            words,
        }
    }

    /// The instruction at a byte offset.
    #[inline(always)]
    pub fn step(&self, offset: u32) -> Result<&Step, FaultKind> {
        let dword = offset as usize / 4;
        match self.steps.get(dword).and_then(OnceLock::get) {
            Some(step) if self.is_reached[dword].load(Relaxed) => Ok(step),
            _ => self.reach(offset),
        }
    }

    /// The ops that were reached.
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        (self.steps.iter().zip(&self.is_reached))
            .filter(|(_, is_reached)| is_reached.load(Relaxed))
            .filter_map(|(step, _)| step.get())
            .flat_map(|step| step.item.insts())
            .map(|inst| inst.op)
    }

    /// The instruction as assembly, or nothing if there is none.
    pub fn text(&self, offset: u32) -> String {
        self.decode(offset).map_or(String::new(), |(item, _)| {
            item.display(self.kernel.config).to_string()
        })
    }

    fn decode(&self, offset: u32) -> Result<(Item, usize), FaultKind> {
        let rest = self
            .words
            .get(offset as usize / 4..)
            .filter(|rest| !rest.is_empty());
        let rest = rest.ok_or_else(|| FaultKind::Decode("execution has left the code".into()))?;
        shc_isa::decode(rest, self.kernel.config)
            .map_err(|error| FaultKind::Decode(error.to_string()))
    }

    #[cold]
    fn reach(&self, offset: u32) -> Result<&Step, FaultKind> {
        let dword = offset as usize / 4;
        let step = match self.steps.get(dword).and_then(OnceLock::get) {
            Some(step) => step,
            None => {
                let (item, dwords) = self.decode(offset)?;
                let step = Step::new(item, 4 * dwords as u32, self.kernel)?;
                self.steps[dword].get_or_init(|| Box::new(step))
            }
        };
        self.is_reached[dword].store(true, Relaxed);
        Ok(step)
    }
}

impl Step {
    pub fn new(item: Item, bytes: u32, kernel: &Kernel) -> Result<Self, FaultKind> {
        let mut tuples = SmallVec::<[(Reg, u8); 12]>::new();
        for inst in item.insts() {
            // What a load leaves of its destination is merged in when the data arrives, not read
            // when it is issued.
            let keeps_part = inst.op.info().memory.is_some() && inst.op.is(Flags::READS_DEF);
            let reader = if keeps_part {
                Inst {
                    defs: Default::default(),
                    ..*inst
                }
            } else {
                *inst
            };
            reader.for_each_read(kernel.config, |reg, dwords| tuples.push((reg, dwords)));
        }
        let reads = tuples.iter().map(|&(_, dwords)| usize::from(dwords)).sum();
        for inst in item.insts() {
            inst.for_each_write(kernel.config, |reg, dwords| tuples.push((reg, dwords)));
        }
        let declared = Declared::by(kernel);
        tuples
            .iter()
            .try_for_each(|&(reg, dwords)| declared.check(reg, dwords.into()))?;
        let registers = tuples
            .iter()
            .flat_map(|&(reg, dwords)| (0..dwords.into()).map(move |index| reg.offset(index)));
        let unsupported = || {
            FaultKind::Unsupported(format!(
                "`{}`",
                item.insts()[0].op.mnemonic(kernel.config.target)
            ))
        };
        let action = action(&item, kernel).ok_or_else(unsupported)?;
        let info = item.insts()[0].op.info();
        Ok(Self {
            is_checked_specially: info.format == Format::Vinterp || info.is(Flags::RELATIVE),
            item,
            bytes,
            action,
            registers: registers.collect(),
            reads,
        })
    }
}

fn action(item: &Item, kernel: &Kernel) -> Option<Action> {
    let inst = &item.insts()[0];
    let info = inst.op.info();
    let alu = || Alu::new(item.insts(), kernel.config, Declared::by(kernel));
    match (info.unit(), info.memory) {
        _ if info.is(Flags::GRAPHICS) => match info.format {
            Format::Interp => alu().map(Action::Interpolation),
            Format::Vinterp => alu().map(Action::Alu),
            Format::LdsDirect => Some(Action::DirectLoad),
            Format::Export => Some(Action::Export),
            _ => None,
        },
        _ if inst.op == Op::s_sendmsg && inst.mods.imm == GS_ALLOC_REQ => {
            Some(Action::AllocationRequest)
        }
        _ if inst.op == Op::s_sendmsg
            && let Some(kind) =
                MessageKind::decode(inst.mods.imm, kernel.config.info().generation) =>
        {
            Some(Action::Message(kind))
        }
        _ if info.image.is_some_and(|image| !is_modelled(image)) => None,
        (Unit::Smem, Some(memory)) => Some(Action::ScalarLoad(memory)),
        (_, Some(memory)) => Some(Action::Transfer(memory)),
        _ if info.is(Flags::WAIT) => Some(Action::Wait(wait_of(inst, kernel.config.target))),
        _ if info.is(Flags::HINT) || matches!(inst.op, Op::v_nop | Op::s_wakeup) => {
            Some(Action::Nothing)
        }
        _ if info.is(Flags::CACHE_CONTROL) => Some(Action::CacheControl),
        _ if info.is(Flags::WMMA | Flags::MFMA) => {
            Matrix::new(inst, kernel.config).map(Action::Matrix)
        }
        _ if info.is(Flags::CROSS_LANE) => Some(Action::Lanes),
        _ if info.is(Flags::SIDE_EFFECTS) || inst.op == Op::s_getpc_b64 => Some(Action::Control),
        (Unit::Salu, _)
            if !info
                .defs
                .iter()
                .chain(info.srcs)
                .any(|operand| operand.ty.is_float()) =>
        {
            Scalar::new(inst).map(Action::Scalar)
        }
        _ => alu().map(Action::Alu),
    }
}
