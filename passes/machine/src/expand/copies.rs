//! Copy lowering: turns a parallel copy into moves that run one after another.
//!
//! A parallel copy reads all its sources before it writes any destination. Moves do not, so they
//! must be ordered such that no register is overwritten while another move has yet to read it. The
//! method is that of Boissinot, Darte, Rastello, Dupont de Dinechin and Guillon ("Revisiting
//! Out-of-SSA Translation for Correctness, Code Quality, and Efficiency", 2009).
//!
//! Cut the copy into moves of one dword, and draw each as an arrow from its source to its
//! destination. A register may have many arrows out, but at most one in.
//!
//! 1. A destination with no arrow out holds nothing that is needed. Do its move, and remove the
//!    arrow. That may free the move's source in turn. Repeat until no such destination is left.
//! 2. What remains is disjoint simple cycles. Say that n arrows remain. They have n different
//!    destinations, and each of those has an arrow out, or step 1 would have taken it. That
//!    accounts for all n arrows. So each of these registers has exactly one arrow in and one out,
//!    and no arrow comes from a constant or from any other register: the moves are a permutation.
//!
//! ```text
//! s0, s1, s2, s3, s4 = p_parallelcopy s1, s0, s1, s2, 7
//!
//! s0 <--> s1 --> s2 --> s3        7 --> s4
//!
//! step 1:   s3 = s2       nothing reads s3, and now nothing reads s2
//!           s2 = s1       s0 still reads s1
//!           s4 = 7
//! step 2:   m0 = s0       a cycle has no safe first move, so one value steps aside
//!           s0 = s1
//!           s1 = m0
//! ```
//!
//! Each bank has its own way round a cycle. VGPRs are swapped by `v_swap_b32`. An AGPR steps aside
//! into a spare one, and an SGPR into m0. None of this touches scc, so a copy may stand between a
//! compare and its branch. Only where m0 is live are SGPRs swapped by three xors, which do.

use super::writer::{SCC, Writer};
use shc_isa::{Config, Op as Hw, Reg, Type};
use shc_machine::Operand;
use shc_support::Diagnostic;

/// The arrows of the copy at hand. Between copies there are none, so the tables need no clearing.
pub struct Sequencer {
    /// For each register, its arrow in: the dword that it has still to receive.
    sources: Vec<Option<Operand>>,
    /// For each register, the number of its arrows out.
    readers: Vec<u16>,
    /// In the order of the copy's operands.
    destinations: Vec<Reg>,
    /// The registers that step 1 is to look at, or to look at again.
    worklist: Vec<Reg>,
}

impl Default for Sequencer {
    fn default() -> Self {
        Self {
            sources: vec![None; Reg::COUNT],
            readers: vec![0; Reg::COUNT],
            destinations: Vec::new(),
            worklist: Vec::new(),
        }
    }
}

/// A move of one dword, or of an aligned pair.
#[derive(Clone, Copy)]
struct Move {
    to: Operand,
    from: Operand,
}

fn dwords(operands: &[Operand]) -> impl Iterator<Item = Operand> {
    operands
        .iter()
        .flat_map(|operand| (0..operand.dwords()).map(|dword| operand.dword(dword)))
}

fn register(reg: Reg) -> Operand {
    Operand::fixed(reg, 1)
}

impl Sequencer {
    /// Draws the arrows. The dwords of the sources go to those of the definitions in order, which
    /// is also all that making or splitting a vector does.
    pub fn plan(&mut self, defs: &[Operand], srcs: &[Operand]) {
        self.destinations.clear();
        for (to, from) in dwords(defs).zip(dwords(srcs)) {
            let destination = to.reg().expect("an allocated definition");
            // Nothing reads the result, or any value will do, or it is in place already.
            if to.dies() || from.is_undefined() || from.reg() == Some(destination) {
                continue;
            }
            self.sources[destination.index()] = Some(from);
            self.destinations.push(destination);
            if let Some(source) = from.reg() {
                self.readers[source.index()] += 1;
            }
        }
    }

    /// Writes the moves. It fails if one needs a register to borrow, and there is none.
    pub fn write(&mut self, writer: &mut Writer) -> Result<(), Diagnostic> {
        let outcome = self
            .write_unblocked_moves(writer)
            .and_then(|()| self.write_cycles(writer));
        if outcome.is_err() {
            // The next program must not find the arrows that are left.
            *self = Self::default();
        }
        outcome
    }

    /// Step 1.
    fn write_unblocked_moves(&mut self, writer: &mut Writer) -> Result<(), Diagnostic> {
        self.worklist.extend(self.destinations.iter().rev());
        while let Some(destination) = self.worklist.pop() {
            let Some(from) = self.unblocked_source(destination) else {
                continue;
            };
            let single = Move {
                to: register(destination),
                from,
            };
            let chosen = self
                .pair_around(destination, writer.program.config)
                .unwrap_or(single);
            write_move(writer, chosen)?;
            for done in dwords(&[chosen.to]).filter_map(Operand::reg) {
                let source = self.remove_arrow_into(done);
                self.worklist.extend(source);
            }
        }
        Ok(())
    }

    /// What the register is to receive, if no move has still to read it.
    fn unblocked_source(&self, destination: Reg) -> Option<Operand> {
        self.sources[destination.index()].filter(|_| self.readers[destination.index()] == 0)
    }

    /// One 64-bit move for the aligned pair that the register is in, if both halves are ready.
    fn pair_around(&self, destination: Reg, config: Config) -> Option<Move> {
        let even = Reg(destination.0 & !1);
        // AGPRs have no such move. With VOPD, two moves of VGPRs issue as one and are the faster.
        if even.is_agpr() || (even.is_vgpr() && config.info().vopd) {
            return None;
        }
        let low = self.unblocked_source(even)?;
        let high = self.unblocked_source(even.offset(1))?;
        let from = if let (Some(first), Some(second)) = (low.reg(), high.reg()) {
            let is_aligned_pair = first.0 % 2 == 0 && second == first.offset(1);
            let pair = Operand::fixed(first, 2).dying(low.dies() && high.dies());
            (is_aligned_pair && !first.is_agpr()).then_some(pair)?
        } else {
            // A literal has only 32 bits, so the constant must be one that is encoded inline.
            let bits = low.bits()? | high.bits()? << 32;
            Operand::wide_constant(bits).filter(|_| Type::B64.is_inline(bits))?
        };
        Some(Move {
            to: Operand::fixed(even, 2),
            from,
        })
    }

    /// Notes that the register has its value, and gives the register that this came from.
    fn remove_arrow_into(&mut self, destination: Reg) -> Option<Reg> {
        let source = self.sources[destination.index()].take()?.reg()?;
        self.readers[source.index()] -= 1;
        Some(source)
    }

    /// Step 2.
    fn write_cycles(&mut self, writer: &mut Writer) -> Result<(), Diagnostic> {
        for index in 0..self.destinations.len() {
            let first = self.destinations[index];
            if self.sources[first.index()].is_none() {
                continue;
            }
            if first.is_vgpr() {
                self.rotate_by_swaps(writer, first, swap_vgprs);
            } else if first.is_agpr() {
                // One more AGPR is counted, above those that hold spilled VGPRs.
                writer.program.resources.cycle_agprs = 1;
                let spare = writer.spare_agpr(writer.program.resources.spill_agprs);
                self.rotate_through(writer, first, register(spare));
            } else if let Some(m0) = writer.borrow_m0() {
                self.rotate_through(writer, first, m0);
            } else if !writer.is_scc_live() {
                self.rotate_by_swaps(writer, first, swap_sgprs);
            } else {
                return Err(Diagnostic::new(
                    "SGPRs cannot change places while both m0 and scc are live",
                ));
            }
        }
        Ok(())
    }

    /// Turns a cycle of n registers with n + 1 moves. Saving `first` frees it to be written, which
    /// frees its source, and so on backward along the arrows.
    fn rotate_through(&mut self, writer: &mut Writer, first: Reg, spare: Operand) {
        writer.mov(spare, register(first));
        let mut destination = first;
        while let Some(source) = self.remove_arrow_into(destination) {
            let from = if source == first {
                spare
            } else {
                register(source)
            };
            writer.mov(register(destination), from);
            destination = source;
        }
    }

    /// Turns a cycle of n registers with n - 1 swaps. Each gives one register its value, and passes
    /// the old value of `first` on. So the last register finds that it has its value already.
    fn rotate_by_swaps(
        &mut self,
        writer: &mut Writer,
        first: Reg,
        swap: fn(&mut Writer, Operand, Operand),
    ) {
        let mut destination = first;
        while let Some(source) = self.remove_arrow_into(destination) {
            if source != first {
                swap(writer, register(destination), register(source));
            }
            destination = source;
        }
    }
}

fn write_move(writer: &mut Writer, Move { to, from }: Move) -> Result<(), Diagnostic> {
    let is_literal = |bits| !Type::B32.is_inline(bits);
    if to.is_vector() && to.dwords() == 2 {
        // Few chips have a 64-bit vector move, but all can shift by nothing.
        writer.emit(Hw::v_lshrrev_b64, &[to], &[Operand::ZERO, from]);
    } else if to.reg().is_some_and(Reg::is_agpr) && from.bits().is_some_and(is_literal) {
        // The instruction that writes an AGPR has no room for a literal.
        let m0 = writer.borrow_m0().ok_or_else(|| {
            Diagnostic::new("a literal cannot be copied to an AGPR while m0 is live")
        })?;
        writer.mov(m0, from);
        writer.mov(to, m0);
    } else {
        writer.mov(to, from);
    }
    Ok(())
}

fn swap_vgprs(writer: &mut Writer, a: Operand, b: Operand) {
    writer.emit(Hw::v_swap_b32, &[a], &[b]);
}

fn swap_sgprs(writer: &mut Writer, a: Operand, b: Operand) {
    for result in [a, b, a] {
        writer.emit(Hw::s_xor_b32, &[result, SCC], &[a, b]);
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
            sequencer
                .write(&mut Writer::new(&mut program, &mut insts, 0))
                .unwrap();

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
                let old = actual.clone();
                let srcs = &srcs[srcs.len() - 1..];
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
