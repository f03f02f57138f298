//! Turns a parallel copy into moves that never overwrite a register before it is read.
//!
//! A register that nothing has left to read can be written. What remains then is cycles: VGPRs go round them by
//! `v_swap_b32`, SGPRs through m0, and AGPRs through a spare one. None touches scc, so a copy may stand between a
//! compare and its branch.

use super::{M0, Writer};
use shc_isa::{Config, Op as Hw, Reg, Type};
use shc_machine::Operand;

pub struct Sequencer {
    /// For each register, the dword that it has still to receive.
    sources: Vec<Option<Operand>>,
    readers: Vec<u16>,
    targets: Vec<Reg>,
    ready: Vec<Reg>,
}

impl Default for Sequencer {
    fn default() -> Self {
        Self {
            sources: vec![None; Reg::COUNT],
            readers: vec![0; Reg::COUNT],
            targets: Vec::new(),
            ready: Vec::new(),
        }
    }
}

fn dwords(operands: &[Operand]) -> impl Iterator<Item = Operand> {
    operands
        .iter()
        .flat_map(|operand| (0..operand.dwords()).map(|dword| operand.dword(dword)))
}

impl Sequencer {
    /// The dwords of the sources go to those of the definitions, in order.
    pub fn plan(&mut self, defs: &[Operand], srcs: &[Operand]) {
        self.targets.clear();
        for (to, from) in dwords(defs).zip(dwords(srcs)) {
            let target = to.reg().expect("an allocated definition");
            if !to.dies() && !from.is_undefined() && from.reg() != Some(target) {
                self.sources[target.index()] = Some(from);
                self.targets.push(target);
                from.reg()
                    .into_iter()
                    .for_each(|source| self.readers[source.index()] += 1);
            }
        }
    }

    pub(super) fn write(&mut self, writer: &mut Writer) {
        self.ready.extend(self.targets.iter().rev());
        while let Some(target) = self.ready.pop() {
            if let Some((to, from)) = self
                .pair(target, writer.program.config)
                .or_else(|| Some((Operand::fixed(target, 1), self.movable(target)?)))
            {
                match (to.is_vector(), to.dwords()) {
                    (true, 2) => _ = writer.emit(Hw::v_lshrrev_b64, &[to], &[Operand::ZERO, from]),
                    _ => writer.mov(to, from),
                }
                for done in dwords(&[to]).filter_map(Operand::reg) {
                    let freed = self.finish(done);
                    self.ready.extend(freed);
                }
            }
        }
        for index in 0..self.targets.len() {
            if self.sources[self.targets[index].index()].is_some() {
                self.rotate(writer, self.targets[index]);
            }
        }
    }

    fn movable(&self, target: Reg) -> Option<Operand> {
        self.sources[target.index()].filter(|_| self.readers[target.index()] == 0)
    }

    /// One move for the aligned pair that the register is in. Where there is VOPD, two moves of VGPRs are the faster.
    fn pair(&self, target: Reg, config: Config) -> Option<(Operand, Operand)> {
        let even = Some(Reg(target.0 & !1))
            .filter(|even| !even.is_vector() || even.is_vgpr() && !config.info().vopd)?;
        let (low, high) = (self.movable(even)?, self.movable(even.offset(1))?);
        let from = match (low.reg(), high.reg()) {
            (Some(first), Some(second))
                if first.0 % 2 == 0 && !first.is_agpr() && second == first.offset(1) =>
            {
                Operand::fixed(first, 2).dying(low.dies() && high.dies())
            }
            _ => Operand::wide_constant(
                Some(low.bits()? | high.bits()? << 32).filter(|&bits| Type::B64.is_inline(bits))?,
            )?,
        };
        Some((Operand::fixed(even, 2), from))
    }

    /// Notes that the register has its value, and gives the register that it came from.
    fn finish(&mut self, target: Reg) -> Option<Reg> {
        let source = self.sources[target.index()].take()?.reg()?;
        self.readers[source.index()] -= 1;
        Some(source)
    }

    fn rotate(&mut self, writer: &mut Writer, first: Reg) {
        let one = |reg| Operand::fixed(reg, 1);
        let resources = &mut writer.program.resources;
        resources.cycle_agprs |= u32::from(first.is_agpr());
        let above_slots = resources.spill_agprs;
        let spare = if first.is_agpr() {
            one(writer.spare_agpr(above_slots))
        } else {
            M0
        };
        if !first.is_vgpr() {
            writer.mov(spare, one(first));
        }
        let mut target = first;
        while let Some(source) = self.finish(target) {
            if !first.is_vgpr() {
                writer.mov(
                    one(target),
                    if source == first { spare } else { one(source) },
                );
            } else if source != first {
                writer.emit(Hw::v_swap_b32, &[one(target)], &[one(source)]);
            }
            target = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;
    use shc_machine::Program;

    #[test]
    fn moves_do_what_the_parallel_copy_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut sequencer = Sequencer::default();
        for round in 0..2000 {
            let base = [Reg::sgpr(0), Reg::vgpr(0), Reg::agpr(2)][round % 3];
            let mut targets: Vec<_> = (0..8)
                .map(|number| Operand::fixed(base.offset(number), 1))
                .collect();
            let mut sources = targets.clone();
            random.shuffle(&mut sources);
            for _ in 0..random.usize(..4) {
                let other = if random.bool() {
                    sources[random.usize(..8)]
                } else {
                    Operand::constant(random.u32(..2))
                };
                sources[random.usize(..8)] = other;
            }
            targets.truncate(random.usize(5..=8));

            let (mut program, mut insts) = (Program::default(), Vec::new());
            sequencer.plan(&targets, &sources[..targets.len()]);
            sequencer.write(&mut Writer {
                program: &mut program,
                insts: &mut insts,
                first_linear: 0,
                spill_address: None,
                lasting_spill_address: None,
            });

            let before: Vec<u64> = (1000..).take(Reg::COUNT).collect();
            let read = |file: &[u64], from: Operand| {
                from.bits()
                    .unwrap_or_else(|| file[from.reg().unwrap().index()])
            };
            let (mut expected, mut actual) = (before.clone(), before.clone());
            targets
                .iter()
                .zip(&sources)
                .for_each(|(to, &from)| expected[to.reg().unwrap().index()] = read(&before, from));
            for inst in insts {
                let (defs, srcs) = program.operands(inst);
                assert!(
                    !program
                        .op(inst)
                        .hardware()
                        .unwrap()
                        .info()
                        .writes
                        .contains(shc_isa::Implicit::SCC)
                );
                let (old, srcs) = (actual.clone(), &srcs[srcs.len() - 1..]);
                for (to, from) in dwords(defs).zip(dwords(srcs)) {
                    actual[to.reg().unwrap().index()] = read(&old, from);
                    if program.op(inst) == Hw::v_swap_b32 {
                        actual[from.reg().unwrap().index()] = read(&old, to);
                    }
                }
            }
            for spare in [Reg::M0, Reg::agpr(0)] {
                actual[spare.index()] = before[spare.index()];
            }
            assert_eq!(actual, expected);
        }
    }
}
