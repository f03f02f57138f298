//! The NIR value behind each machine instruction and temp.
//!
//! Selection tells what it made for each value. What later passes add only moves values about, and
//! takes the origin of what it moves.

use shc::ArgKind;
use shc::research::machine::{BlockId, InstId, Op, Program, Pseudo, Temp};
use shc::research::nir::Value;
use shc::research::{Expansion, Insides};
use shc_support::HashMap;

#[derive(Default)]
pub struct Origins {
    insts: HashMap<InstId, Value>,
    temps: HashMap<Temp, Value>,
    arguments: HashMap<Temp, ArgKind>,
    /// The pseudo-op that a hardware instruction is a part of.
    expanded: HashMap<InstId, InstId>,
}

impl Origins {
    pub fn of_selection(
        Insides {
            shader,
            selector,
            program,
            ..
        }: Insides,
    ) -> Self {
        let mut origins = Self {
            insts: selector.origins().collect(),
            ..Self::default()
        };
        // A later value in the same temp is only a part of the first, or another name for it.
        for value in shader.main.values() {
            if let Some(temp) = selector.operand(value).temp() {
                origins.temps.entry(temp).or_insert(value);
            }
        }
        let kinds = program.arg_dword_kinds();
        let launched = program
            .defs(program.block_insts(BlockId(0))[0])
            .iter()
            .filter_map(|def| def.temp());
        origins.arguments.extend(launched.zip(kinds));
        origins.inherit(program);
        origins
    }

    /// Catches up with the instructions and temps that a pass has added.
    pub fn inherit(&mut self, program: &Program) {
        for &inst in program
            .blocks
            .ids()
            .flat_map(|block| program.block_insts(block))
        {
            let (defs, srcs) = program.operands(inst);
            let op = program.op(inst);
            if op == Pseudo::StartProgram {
                continue;
            }
            let moves = matches!(op, Op::Pseudo(_));
            let related = defs.iter().chain(srcs.iter().filter(|_| moves));
            let Some(value) = self
                .of_inst(inst)
                .or(related.filter_map(|it| self.of_temp(it.temp()?)).next())
            else {
                continue;
            };
            self.insts.insert(inst, value);
            // A constant that is put in a register for a phi is that phi's.
            for temp in defs
                .iter()
                .chain(srcs.iter().filter(|_| op.is_phi()))
                .filter_map(|it| it.temp())
            {
                self.temps.entry(temp).or_insert(value);
            }
        }
    }

    pub fn note_expansion(&mut self, expansion: &Expansion) {
        self.expanded.extend(expansion.origins());
    }

    /// The instruction of the allocated program that a finished one is, or is a part of.
    pub fn before_expansion(&self, inst: InstId) -> InstId {
        self.expanded.get(&inst).copied().unwrap_or(inst)
    }

    pub fn of_inst(&self, inst: InstId) -> Option<Value> {
        self.insts.get(&inst).copied()
    }

    pub fn of_temp(&self, temp: Temp) -> Option<Value> {
        self.temps.get(&temp).copied()
    }

    pub fn argument(&self, temp: Temp) -> Option<ArgKind> {
        self.arguments.get(&temp).copied()
    }
}
