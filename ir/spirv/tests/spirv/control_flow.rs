//! Random structured control flow, against a model that runs it with masks of lanes.
//!
//! Each lane carries a hash through phis and mixes ballots into it, so the result shows both the
//! path that the lane took and the lanes that were with it.

use crate::kernel::{Kernel, LANES};
use fastrand::Rng;
use pretty_assertions::assert_eq;
use std::collections::HashMap;
use std::fmt::Write;

const MULTIPLIER: u32 = 0x9e37_79b1;
const TRIPS: u32 = 3;

#[derive(Clone, Copy)]
enum Condition {
    Constant(bool),
    /// Whether the hash has this bit.
    Bit(u32),
}

/// Indexes the targets of the enclosing constructs, and the lanes that wait at them.
#[derive(Clone, Copy)]
enum Exit {
    Switch,
    Loop,
    Continue,
    Return,
}

enum Statement {
    Mix,
    If(Condition, [Vec<Statement>; 2]),
    Loop {
        tests_first: bool,
        body: Vec<Statement>,
    },
    /// On the top three bits of the hash. A case has a mask of its literals, and falls into the
    /// next unless it leaves.
    Switch {
        cases: Vec<(u8, Vec<Statement>)>,
        default: Option<usize>,
    },
    Call(Vec<Statement>),
    Leave(Exit),
    /// A conditional branch without a merge instruction.
    LeaveIf(Condition, Exit),
}

fn generate(random: &mut Rng, depth: u32, exits: &[Exit]) -> Vec<Statement> {
    let mut list = Vec::new();
    for _ in 0..random.u32(..4) + depth / 4 {
        let condition = if random.u32(..6) == 0 {
            Condition::Constant(random.bool())
        } else {
            Condition::Bit(random.u32(8..32))
        };
        let exit = exits[random.usize(..exits.len())];
        list.push(match random.u32(..if depth == 0 { 4 } else { 11 }) {
            2 if !matches!(exit, Exit::Return) => Statement::LeaveIf(condition, exit),
            3 if depth < 4 => {
                list.push(Statement::Leave(exit));
                break;
            }
            4..=6 => Statement::If(
                condition,
                [(); 2].map(|()| generate(random, depth - 1, exits)),
            ),
            7 | 8 => Statement::Loop {
                tests_first: random.bool(),
                body: generate(
                    random,
                    depth - 1,
                    &[Exit::Loop, Exit::Continue, Exit::Return],
                ),
            },
            9 => generate_switch(random, depth - 1, exits),
            10 => Statement::Call(generate(random, depth - 1, &[Exit::Return])),
            _ => Statement::Mix,
        });
    }
    list
}

fn generate_switch(random: &mut Rng, depth: u32, exits: &[Exit]) -> Statement {
    let (exits, mut free) = ([exits, &[Exit::Switch]].concat(), u8::MAX);
    let mut cases = Vec::new();
    for literal in 0..random.u32(1..5) {
        let literals = (1 << literal | random.u8(..) & random.u8(..) & 0xf0) & free;
        free &= !literals;
        let mut body = generate(random, depth, &exits);
        if random.bool() && !matches!(body.last(), Some(Statement::Leave(_))) {
            body.push(Statement::Leave(Exit::Switch));
        }
        cases.push((literals, body));
    }
    Statement::Switch {
        default: random.bool().then(|| random.usize(..cases.len())),
        cases,
    }
}

struct Model {
    hashes: [u32; LANES],
    waiting: [u32; 4],
}

impl Model {
    fn lanes_where(&self, holds: impl Fn(u32) -> bool) -> u32 {
        (0..LANES)
            .map(|lane| u32::from(holds(self.hashes[lane])) << lane)
            .sum()
    }

    fn test(&self, condition: Condition) -> u32 {
        self.lanes_where(|hash| match condition {
            Condition::Constant(holds) => holds,
            Condition::Bit(bit) => hash >> bit & 1 == 1,
        })
    }

    /// Runs `inner`, and gives the lanes that come out of it together with those that took `exit`.
    fn rejoining(&mut self, exit: Exit, inner: impl FnOnce(&mut Self) -> u32) -> u32 {
        let outer = std::mem::take(&mut self.waiting[exit as usize]);
        inner(self) | std::mem::replace(&mut self.waiting[exit as usize], outer)
    }

    fn run(&mut self, list: &[Statement], active: u32) -> u32 {
        list.iter()
            .fold(active, |active, statement| self.step(statement, active))
    }

    fn step(&mut self, statement: &Statement, active: u32) -> u32 {
        match statement {
            Statement::Mix => {
                for lane in (0..LANES).filter(|lane| active >> lane & 1 == 1) {
                    self.hashes[lane] = (self.hashes[lane] ^ active).wrapping_mul(MULTIPLIER);
                }
                active
            }
            Statement::If(condition, [yes, no]) => {
                let taken = self.test(*condition);
                self.run(yes, active & taken) | self.run(no, active & !taken)
            }
            Statement::Loop { body, .. } => self.rejoining(Exit::Loop, |model| {
                (0..TRIPS).fold(active, |active, _| {
                    let active = model.rejoining(Exit::Continue, |model| model.run(body, active));
                    model.step(&Statement::Mix, active)
                })
            }),
            Statement::Switch { cases, default } => self.rejoining(Exit::Switch, |model| {
                let matching = |(literals, _): &(u8, _)| {
                    active & model.lanes_where(|hash| literals >> (hash >> 29) & 1 == 1)
                };
                let mut entering: Vec<u32> = cases.iter().map(matching).collect();
                entering.push(0);
                entering[default.unwrap_or(cases.len())] |= active & !entering.iter().sum::<u32>();
                let falling = cases
                    .iter()
                    .zip(&entering)
                    .fold(0, |falling, ((_, body), new)| {
                        model.run(body, falling | new)
                    });
                falling | entering[cases.len()]
            }),
            Statement::Call(body) => self.rejoining(Exit::Return, |model| model.run(body, active)),
            Statement::Leave(exit) => self.step(
                &Statement::LeaveIf(Condition::Constant(true), *exit),
                active,
            ),
            Statement::LeaveIf(condition, exit) => {
                let leaving = active & self.test(*condition);
                self.waiting[*exit as usize] |= leaving;
                active & !leaving
            }
        }
    }
}

/// Writes one function. Blocks and values are numbered together, and `%h7` is the hash at the top
/// of block `%7`.
#[derive(Default)]
struct Writer {
    text: String,
    callees: String,
    last_id: u32,
    /// The block in hand, if it has no terminator yet.
    block: Option<u32>,
    hash: String,
    targets: [u32; 3],
    /// The operands of each block's phi.
    incoming: HashMap<u32, String>,
}

macro_rules! emit {
    ($writer:ident, $($line:tt)*) => {
        writeln!($writer.text, $($line)*).unwrap()
    };
}

impl Writer {
    fn ids<const N: usize>(&mut self) -> [u32; N] {
        self.last_id += N as u32;
        std::array::from_fn(|index| self.last_id - index as u32)
    }

    fn start(&mut self, block: u32) {
        let phi = self
            .incoming
            .remove(&block)
            .map_or("OpUndef %u32".into(), |pairs| format!("OpPhi %u32{pairs}"));
        emit!(self, "%{block} = OpLabel\n%h{block} = {phi}");
        (self.block, self.hash) = (Some(block), format!("%h{block}"));
    }

    fn terminate(&mut self, terminator: &str, targets: &[u32]) {
        let Some(block) = self.block.take() else {
            return;
        };
        emit!(self, "{terminator}");
        for &target in targets {
            write!(
                self.incoming.entry(target).or_default(),
                " {} %{block}",
                self.hash
            )
            .unwrap();
        }
    }

    fn branch(&mut self, target: u32) {
        self.terminate(&format!("OpBranch %{target}"), &[target]);
    }

    fn fork(&mut self, merge: &str, condition: Condition, targets @ [yes, no]: [u32; 2]) {
        let (hash, [id]) = (self.hash.clone(), self.ids());
        match condition {
            Condition::Constant(holds) => emit!(self, "%{id} = OpCopyObject %bool %{holds}"),
            Condition::Bit(bit) => {
                emit!(
                    self,
                    "%t{id} = OpBitFieldUExtract %u32 {hash} %shift{bit} %u32_1"
                );
                emit!(self, "%{id} = OpIEqual %bool %t{id} %u32_1");
            }
        }
        self.terminate(
            &format!("{merge}\nOpBranchConditional %{id} %{yes} %{no}"),
            &targets,
        );
    }

    fn function(&mut self, body: &[Statement]) -> u32 {
        let [id, entry] = self.ids();
        let mut inner = Self {
            last_id: self.last_id,
            block: Some(entry),
            hash: format!("%p{id}"),
            ..Self::default()
        };
        emit!(
            inner,
            "%{id} = OpFunction %u32 None %hashing\n%p{id} = OpFunctionParameter %u32\n%{entry} = OpLabel"
        );
        inner.list(body);
        inner.statement(&Statement::Leave(Exit::Return));
        self.last_id = inner.last_id;
        writeln!(
            self.callees,
            "{}OpFunctionEnd\n{}",
            inner.text, inner.callees
        )
        .unwrap();
        id
    }

    fn list(&mut self, list: &[Statement]) {
        list.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let (hash, outer, [id, merge, other]) = (self.hash.clone(), self.targets, self.ids());
        match statement {
            Statement::Mix => {
                emit!(self, "%b{id} = OpGroupNonUniformBallot %v4u32 %u32_3 %true");
                emit!(
                    self,
                    "%w{id} = OpCompositeExtract %u32 %b{id} 0\n%x{id} = OpBitwiseXor %u32 {hash} %w{id}"
                );
                emit!(self, "%{id} = OpIMul %u32 %x{id} %multiplier");
                self.hash = format!("%{id}");
            }
            Statement::If(condition, arms) => {
                let targets = [
                    if arms[0].is_empty() { merge } else { id },
                    if arms[1].is_empty() { merge } else { other },
                ];
                self.fork(
                    &format!("OpSelectionMerge %{merge} None"),
                    *condition,
                    targets,
                );
                for (arm, target) in arms.iter().zip(targets).filter(|(arm, _)| !arm.is_empty()) {
                    self.start(target);
                    self.list(arm);
                    self.branch(merge);
                }
                self.start(merge);
            }
            Statement::Loop { tests_first, body } => self.repeat(*tests_first, body),
            Statement::Switch { cases, default } => {
                let mut labels: Vec<u32> = cases
                    .iter()
                    .map(|_| self.ids::<1>()[0])
                    .chain([merge])
                    .collect();
                let mut switch =
                    format!("OpSwitch %{id} %{}", labels[default.unwrap_or(cases.len())]);
                for ((literals, _), label) in cases.iter().zip(&labels) {
                    switch.extend(
                        (0..8)
                            .filter(|bit| literals >> bit & 1 == 1)
                            .map(|bit| format!(" {bit} %{label}")),
                    );
                }
                emit!(
                    self,
                    "%{id} = OpShiftRightLogical %u32 {hash} %shift29\nOpSelectionMerge %{merge} None"
                );
                self.terminate(
                    &switch,
                    &labels[..labels.len() - usize::from(default.is_some())],
                );
                self.targets[Exit::Switch as usize] = merge;
                for (_, body) in cases {
                    self.start(labels.remove(0));
                    self.list(body);
                    self.branch(labels[0]);
                }
                self.start(merge);
            }
            Statement::Call(body) => {
                let callee = self.function(body);
                emit!(self, "%{id} = OpFunctionCall %u32 %{callee} {hash}");
                self.hash = format!("%{id}");
            }
            Statement::Leave(Exit::Return) => self.terminate(&format!("OpReturnValue {hash}"), &[]),
            Statement::Leave(exit) => self.branch(outer[*exit as usize]),
            Statement::LeaveIf(condition, exit) => {
                self.fork("", *condition, [outer[*exit as usize], other]);
                self.start(other);
            }
        }
        self.targets = outer;
    }

    fn repeat(&mut self, tests_first: bool, body: &[Statement]) {
        let (before, [header, first, again, merge]) = (self.block.unwrap(), self.ids());
        self.branch(header);
        write!(
            self.incoming.get_mut(&header).unwrap(),
            " %last{header} %{again}"
        )
        .unwrap();
        self.start(header);
        emit!(
            self,
            "%trip{header} = OpPhi %u32 %u32_0 %{before} %trips{header} %{again}"
        );
        emit!(
            self,
            "%starts{header} = OpULessThan %bool %trip{header} %u32_{TRIPS}\nOpLoopMerge %{merge} %{again} None"
        );
        match tests_first {
            true => self.terminate(
                &format!("OpBranchConditional %starts{header} %{first} %{merge}"),
                &[first, merge],
            ),
            false => self.branch(first),
        }
        (
            self.targets[Exit::Loop as usize],
            self.targets[Exit::Continue as usize],
        ) = (merge, again);
        self.start(first);
        self.list(body);
        self.branch(again);
        self.start(again);
        self.statement(&Statement::Mix);
        let hash = self.hash.clone();
        emit!(
            self,
            "%last{header} = OpCopyObject %u32 {hash}\n%trips{header} = OpIAdd %u32 %trip{header} %u32_1"
        );
        emit!(
            self,
            "%ends{header} = OpIEqual %bool %trips{header} %u32_{TRIPS}"
        );
        match tests_first {
            true => self.terminate(&format!("OpBranch %{header}"), &[]),
            false => self.terminate(
                &format!("OpBranchConditional %ends{header} %{merge} %{header}"),
                &[merge],
            ),
        }
        self.start(merge);
    }
}

pub struct Program {
    statements: Vec<Statement>,
    globals: String,
    body: String,
    functions: String,
}

impl Program {
    pub fn random(random: &mut Rng) -> Self {
        let statements = generate(random, 4, &[Exit::Return]);
        let mut writer = Writer::default();
        let function = writer.function(&statements);
        let mut globals = format!(
            "%hashing = OpTypeFunction %u32 %u32\n%multiplier = OpConstant %u32 {MULTIPLIER}\n"
        );
        globals.extend((8..32).map(|bit| format!("%shift{bit} = OpConstant %u32 {bit}\n")));
        let body = format!(
            "%seed = OpUConvert %u32 %a
            %once = OpFunctionCall %u32 %{function} %seed
            %twice = OpFunctionCall %u32 %{function} %once
            %result = OpUConvert %u64 %twice"
        );
        Self {
            statements,
            globals,
            body,
            functions: writer.callees,
        }
    }

    pub fn kernel(&self) -> Kernel<'_> {
        Kernel {
            globals: &self.globals,
            body: &self.body,
            functions: &self.functions,
            ..Kernel::PLAIN
        }
    }
}

#[test]
fn lanes_take_their_paths_and_rejoin_at_the_merges() {
    for seed in crate::seeds(150) {
        let mut random = Rng::with_seed(seed);
        let program = Program::random(&mut random);
        let mut model = Model {
            hashes: std::array::from_fn(|_| random.u32(..)),
            waiting: [0; 4],
        };
        let inputs = model.hashes.map(|hash| [hash.into(), 0, 0]);
        (0..2).for_each(|_| {
            assert_eq!(
                model.rejoining(Exit::Return, |model| model.run(&program.statements, !0)),
                !0
            )
        });
        for (engine, results) in program.kernel().run(&inputs, seed as usize) {
            assert_eq!(
                results,
                model.hashes.map(u64::from),
                "seed {seed}, {engine}:\n{}",
                program.functions
            );
        }
    }
}
