//! A first look at the functions that the entry point can reach: their blocks and phis, and how
//! they use variables.
//!
//! Requires: the module's types, constants and variables are declared.
//! Ensures:  nothing recurses, and the calls are neither too deep nor too many to inline. Each
//!           variable knows whether it is used, indexed at run time or written, here or in a
//!           callee.
//! Cost:     one pass over each function.

use crate::binary::{Inst, Result, ensure, operands_at, refuse};
use crate::ids::{Definition, Facts, Ids};
use crate::types::{Class, Form, Types};
use shc_nir::{MAX_CALL_DEPTH, MAX_INSTRUCTIONS};
use shc_support::{HashMap, List};
use spirv::{GlslStd450Op, Op, StorageClass};
use std::ops::{Range, RangeInclusive};

/// Labels, branches and the loads and stores of variables leave no instruction, so the input may be
/// this much larger.
const INPUT_PER_INSTRUCTION: u64 = 4;

/// The instructions of GLSL.std.450 that take a pointer to an input.
const INTERPOLATIONS: RangeInclusive<u32> =
    GlslStd450Op::InterpolateAtCentroid as u32..=GlslStd450Op::InterpolateAtOffset as u32;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Unseen,
    Open,
    Done,
}

#[derive(Clone, Default)]
pub struct Function {
    pub at: u32,
    /// The places of its `OpFunctionParameter`s, in [`Survey::parameters`].
    pub parameters: List,
    pub blocks: Range<u32>,
    pub first_step: u32,
    /// The variables that carry its result.
    pub result: List,
    calls: Range<usize>,
    progress: Progress,
    /// Input instructions and levels of calls, once its callees are inlined.
    size: u64,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Block {
    pub label: u32,
    pub phis: List,
    /// The instructions between the phis and the merge instruction or the terminator.
    pub body_start: u32,
    pub body_end: u32,
    pub terminator: u32,
}

#[derive(Clone, Copy)]
pub struct Phi {
    pub at: u32,
    /// The variables that carry it.
    pub cells: List,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PhiInput {
    to: u32,
    pub from_label: u32,
    pub phi: u32,
    pub value: u32,
}

#[derive(Default)]
pub struct Survey {
    pub functions: Vec<Function>,
    /// The functions that the entry point reaches.
    pub reached: Vec<u32>,
    pub parameters: Vec<u32>,
    pub blocks: Vec<Block>,
    pub phis: Vec<Phi>,
    pub phi_inputs: Vec<PhiInput>,
    /// The places of the `OpVariable`s of classes Private, Output and Function.
    pub variables: Vec<u32>,
    /// The places of `OpLine`s, and of whatever ends one.
    pub lines: Vec<u32>,
    /// The one constant that is stored in a variable as a whole. Such a store does not count as a
    /// write.
    pub stored_constants: HashMap<u32, u32>,
    /// Whether something is written through a pointer that is not traced to its variable.
    pub has_untraced_writes: bool,
    /// Whether any image or texel buffer may be written.
    pub writes_images: bool,
    /// Whether any instruction takes a derivative, or a level of detail from one.
    pub takes_derivatives: bool,
    calls: Vec<u32>,
    stack: Vec<u32>,
}

/// What a survey reads and marks. `at` follows the instruction in hand.
pub struct Module<'a> {
    pub words: &'a [u32],
    pub ids: &'a mut Ids,
    pub types: &'a Types,
    pub at: &'a mut u32,
}

impl Survey {
    pub fn clear(&mut self) {
        self.functions.clear();
        self.reached.clear();
        self.parameters.clear();
        self.blocks.clear();
        self.phis.clear();
        self.phi_inputs.clear();
        self.variables.clear();
        self.lines.clear();
        self.stored_constants.clear();
        self.has_untraced_writes = false;
        self.writes_images = false;
        self.takes_derivatives = false;
        self.calls.clear();
        self.stack.clear();
    }

    /// Declares the functions, which fill the module from `at` on.
    pub fn find_functions(&mut self, module: &mut Module) -> Result {
        let mut is_inside = false;
        while let Some(&word) = module.words.get(*module.at as usize) {
            let operands = operands_at(module.words, *module.at)?;
            if word & 0xffff == Op::Function as u32 {
                ensure!(
                    !is_inside,
                    "the function before this one has no OpFunctionEnd"
                );
                let [_, id] = crate::binary::first(operands)?;
                module.ids.declare(
                    id,
                    Types::VOID,
                    Definition::Function(self.functions.len() as u32),
                )?;
                self.functions.push(Function {
                    at: *module.at,
                    ..Function::default()
                });
                is_inside = true;
            }
            is_inside &= word & 0xffff != Op::FunctionEnd as u32;
            *module.at += 1 + operands.len() as u32;
        }
        ensure!(
            !is_inside,
            "the module is truncated: it ends inside a function"
        );
        Ok(())
    }

    /// Surveys `entry` and all that it calls.
    pub fn follow_calls(&mut self, module: &mut Module, entry: u32) -> Result {
        self.scan(module, entry)?;
        while let Some(&caller) = self.stack.last() {
            let function = &mut self.functions[caller as usize];
            if function.calls.is_empty() {
                function.progress = Progress::Done;
                self.stack.pop();
                continue;
            }
            *module.at = self.calls[function.calls.start];
            let ([_, _, id], arguments) = Inst::at(module.words, *module.at)?.split()?;
            let Definition::Function(callee) = module.ids.get(id).definition else {
                refuse!("%{id} is not a function")
            };
            match self.functions[callee as usize].progress {
                Progress::Unseen => self.scan(module, callee)?,
                Progress::Open => refuse!("function %{id} is recursive, which Vulkan forbids"),
                Progress::Done => self.take_in_call(module, caller, callee, arguments)?,
            }
        }
        self.phi_inputs.sort_unstable();
        Ok(())
    }

    /// What the phis of block `to` take from block `from`.
    pub fn phi_inputs(&self, from: u32, to: u32) -> Result<List> {
        let (phis, label) = (
            self.blocks[to as usize].phis.len,
            self.blocks[from as usize].label,
        );
        if phis == 0 {
            return Ok(List::default());
        }
        let start = self
            .phi_inputs
            .partition_point(|input| (input.to, input.from_label) < (to, label));
        let inputs = self.phi_inputs[start..]
            .iter()
            .take_while(|input| (input.to, input.from_label) == (to, label));
        let len = inputs.count() as u32;
        ensure!(
            len >= phis,
            "a phi of block %{} has no value for block %{label}",
            self.blocks[to as usize].label
        );
        Ok(List {
            start: start as u32,
            len,
        })
    }

    fn take_in_call(
        &mut self,
        module: &mut Module,
        caller: u32,
        callee: u32,
        arguments: &[u32],
    ) -> Result {
        let Function {
            parameters,
            size,
            depth,
            ..
        } = self.functions[callee as usize];
        let given = arguments.len();
        ensure!(
            given == parameters.len as usize,
            "the function takes {} arguments, not {given}",
            parameters.len
        );
        for (index, &argument) in parameters.range().zip(arguments) {
            let [_, parameter] = Inst::at(module.words, self.parameters[index])?.first()?;
            let uses =
                module.ids.get(parameter).facts & (Facts::USED | Facts::INDEXED | Facts::WRITTEN);
            self.mark(module.ids, argument, uses)?;
        }
        let function = &mut self.functions[caller as usize];
        function.calls.start += 1;
        function.size += size;
        function.depth = function.depth.max(depth + 1);
        ensure!(
            function.depth <= MAX_CALL_DEPTH,
            "calls are nested deeper than the limit of {MAX_CALL_DEPTH}"
        );
        let fits = function.size <= INPUT_PER_INSTRUCTION * MAX_INSTRUCTIONS as u64;
        ensure!(
            fits,
            "inlining gives more than the limit of {MAX_INSTRUCTIONS} instructions"
        );
        Ok(())
    }

    /// Records a use of whatever `pointer` points into, and gives that.
    fn mark(&mut self, ids: &mut Ids, pointer: u32, uses: Facts) -> Result<u32> {
        let root = ids.get(pointer).root;
        match root {
            0 => self.has_untraced_writes |= uses.contains(Facts::WRITTEN),
            _ => ids.entry(root)?.facts |= uses | Facts::USED,
        }
        Ok(root)
    }

    fn scan(&mut self, module: &mut Module, index: u32) -> Result {
        let (first_block, first_call) = (self.blocks.len() as u32, self.calls.len());
        let mut parameters = List {
            start: self.parameters.len() as u32,
            len: 0,
        };
        let mut inst = Inst::at(module.words, self.functions[index as usize].at)?;
        let mut size = 0;
        loop {
            *module.at = inst.end();
            inst = Inst::at(module.words, inst.end())?;
            match inst.op {
                Op::FunctionParameter => {
                    let [_, id] = inst.first()?;
                    module.ids.entry(id)?.root = id;
                    self.note_width(module, inst)?;
                    self.parameters.push(inst.at);
                    parameters.len += 1;
                }
                Op::Label => inst = self.scan_block(module, inst, &mut size)?,
                Op::Line | Op::NoLine => self.lines.push(inst.at),
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::Nop => {}
                Op::FunctionEnd => break,
                _ => refuse!("the instruction is outside any block"),
            }
        }
        let function = &mut self.functions[index as usize];
        function.blocks = first_block..self.blocks.len() as u32;
        ensure!(
            !function.blocks.is_empty(),
            "the function has no body; linking is not supported"
        );
        (function.parameters, function.calls) = (parameters, first_call..self.calls.len());
        (function.size, function.progress) = (size, Progress::Open);
        self.reached.push(index);
        self.stack.push(index);
        Ok(())
    }

    /// Gives the block's terminator.
    fn scan_block<'a>(
        &mut self,
        module: &mut Module<'a>,
        label: Inst,
        size: &mut u64,
    ) -> Result<Inst<'a>> {
        let (index, [id]) = (self.blocks.len() as u32, label.first()?);
        module
            .ids
            .declare(id, Types::VOID, Definition::Block(index))?;
        let phis = List {
            start: self.phis.len() as u32,
            len: 0,
        };
        let mut block = Block {
            label: id,
            phis,
            body_start: label.end(),
            body_end: 0,
            terminator: 0,
        };
        let (mut next, mut has_body) = (label.end(), false);
        loop {
            *module.at = next;
            let inst = Inst::at(module.words, next)?;
            next = inst.end();
            *size += 1;
            match inst.op {
                Op::Line | Op::NoLine => self.lines.push(inst.at),
                Op::Nop | Op::ExtInstWithForwardRefsKHR => {}
                Op::Phi => {
                    ensure!(
                        !has_body,
                        "a phi must come before the other instructions of its block"
                    );
                    let (pairs, odd) = inst.split::<2>()?.1.as_chunks();
                    ensure!(odd.is_empty(), "an operand is missing");
                    let phi = self.phis.len() as u32;
                    let input = |&[value, from_label]: &[u32; 2]| PhiInput {
                        to: index,
                        from_label,
                        phi,
                        value,
                    };
                    self.phi_inputs.extend(pairs.iter().map(input));
                    self.phis.push(Phi {
                        at: inst.at,
                        cells: List::default(),
                    });
                    self.note_width(module, inst)?;
                    block.phis.len += 1;
                    block.body_start = next;
                }
                Op::SelectionMerge | Op::LoopMerge => {
                    ensure!(block.body_end == 0, "the block has two merge instructions");
                    block.body_end = inst.at;
                }
                Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Unreachable
                | Op::Kill
                | Op::EmitMeshTasksEXT
                | Op::TerminateInvocation => {
                    block.terminator = inst.at;
                    if inst.op == Op::EmitMeshTasksEXT {
                        // It ends the block as a return does, after it has run as part of it.
                        block.body_end = inst.end();
                    }
                    block.body_end = if block.body_end == 0 {
                        inst.at
                    } else {
                        block.body_end
                    };
                    self.blocks.push(block);
                    if self.lines.last().is_some_and(|&line| {
                        module.words[line as usize] & 0xffff == Op::Line as u32
                    }) {
                        self.lines.push(inst.end());
                    }
                    return Ok(inst);
                }
                Op::Label | Op::FunctionEnd => {
                    refuse!("block %{id} does not end in a branch or a return")
                }
                Op::ExtInst
                    if module.ids.get(inst.first::<3>()?[2]).definition
                        == Definition::NonSemanticSet => {}
                _ => {
                    ensure!(
                        block.body_end == 0,
                        "a merge instruction must come just before its block's branch"
                    );
                    has_body = true;
                    self.note_width(module, inst)?;
                    self.note_pointers(module, inst)?;
                }
            }
        }
    }

    #[inline]
    fn note_width(&mut self, module: &mut Module, inst: Inst) -> Result {
        if let [first, id, ..] = *inst.operands
            && module.types.has_int64
        {
            let entry = module.ids.get(first);
            let ty = &module.types[entry.ty];
            if entry.definition == Definition::Type
                && ty.bits == 64
                && ty.form == Form::Scalar(Class::Int)
            {
                module.ids.entry(id)?.facts |= Facts::WIDE;
            }
        }
        Ok(())
    }

    fn note_pointers(&mut self, module: &mut Module, inst: Inst) -> Result {
        let ids = &mut *module.ids;
        let (pointer, uses) = match inst.op {
            Op::Variable => {
                let [_, id, class] = inst.first()?;
                ensure!(
                    class == StorageClass::Function as u32,
                    "a function's variable must be of class Function"
                );
                let entry = ids.entry(id)?;
                (entry.root, entry.facts) = (id, entry.facts | Facts::LOCAL);
                self.variables.push(inst.at);
                return Ok(());
            }
            Op::FunctionCall => {
                self.calls.push(inst.at);
                return Ok(());
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::CopyObject => {
                let ([_, id, base], indices) = inst.split()?;
                let is_fixed = indices
                    .iter()
                    .all(|&index| ids.get(index).facts.contains(Facts::CONSTANT));
                let root = self.mark(
                    ids,
                    base,
                    if is_fixed {
                        Facts::USED
                    } else {
                        Facts::INDEXED
                    },
                )?;
                ids.entry(id)?.root = root;
                return Ok(());
            }
            Op::ImageWrite => {
                self.writes_images = true;
                return Ok(());
            }
            Op::ImageTexelPointer => {
                let [_, id, image] = inst.first()?;
                self.writes_images = true;
                let root = self.mark(ids, image, Facts::USED)?;
                ids.entry(id)?.root = root;
                return Ok(());
            }
            Op::Store => {
                let [pointer, value] = inst.first()?;
                (
                    pointer,
                    if self.stores_table(module, pointer, value) {
                        Facts::USED
                    } else {
                        Facts::WRITTEN
                    },
                )
            }
            Op::CopyMemory => {
                let [target, source] = inst.first()?;
                self.mark(ids, source, Facts::USED)?;
                (target, Facts::WRITTEN)
            }
            Op::Load | Op::AtomicLoad | Op::CooperativeMatrixLoadKHR => {
                (inst.first::<3>()?[2], Facts::USED)
            }
            Op::AtomicStore | Op::CooperativeMatrixStoreKHR => {
                (inst.first::<1>()?[0], Facts::WRITTEN)
            }
            Op::ExtInst => match *inst.operands {
                [_, _, _, op, _, pointer]
                    if [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32].contains(&op) =>
                {
                    (pointer, Facts::WRITTEN)
                }
                [_, _, _, op, pointer, ..] if INTERPOLATIONS.contains(&op) => {
                    (pointer, Facts::USED)
                }
                _ => return Ok(()),
            },
            op if crate::rays::changes_query(op) => (inst.first::<1>()?[0], Facts::WRITTEN),
            op if crate::rays::asks_query(op) => (inst.first::<3>()?[2], Facts::WRITTEN),
            op if crate::derivatives::needs_quads(op) => {
                self.takes_derivatives = true;
                return Ok(());
            }
            op if crate::atomics::update_of(op).is_some() => {
                (inst.first::<3>()?[2], Facts::WRITTEN)
            }
            _ => return Ok(()),
        };
        self.mark(module.ids, pointer, uses).map(drop)
    }

    /// Whether this stores a constant array in a local variable that is given no other. That is how
    /// front ends index a constant.
    fn stores_table(&mut self, module: &Module, pointer: u32, value: u32) -> bool {
        let constant = module.ids.get(value);
        let is_table =
            constant.facts.contains(Facts::CONSTANT) && !module.types[constant.ty].is_leaf();
        let is_local = module.ids.get(pointer).facts.contains(Facts::LOCAL);
        is_table && is_local && *self.stored_constants.entry(pointer).or_insert(value) == value
    }
}
