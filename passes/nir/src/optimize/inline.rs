//! Inlining: replaces every call by a copy of its callee. The generated code has no call stack.
//!
//! ```text
//! impl twice { %p = @load_param; store (iadd %p, %p) }
//! impl main  { call twice (%x) }              impl main { store (iadd %x, %x) }
//! ```
//!
//! Sizes are added up before anything is copied, so that exponential growth is refused at once.
//! The SPIR-V reader inlines as it reads, so only NIR text has calls.
//!
//! Requires: valid NIR.
//! Ensures:  no calls, no callees and no `load_param`.

use crate::replay::too_many_instructions;
use crate::{Context, Options};
use shc_nir::*;
use shc_support::{Diagnostic, Id, IdVec};

/// A function that is being copied.
struct Frame<'a> {
    function: &'a Function,
    parameters: Vec<Value>,
    values: IdVec<Value, Option<Value>>,
    constructs: IdVec<ConstructId, ConstructId>,
    block: BlockId,
    next: usize,
}

impl Context {
    /// Inlines every call. Without [`Options::optimize`] that is left to lowering.
    pub fn inline(&mut self, shader: &mut Shader, options: &Options) -> Result<(), Diagnostic> {
        // What the context knows stays true: no pass that leaves facts there leaves a call.
        if options.optimize {
            inline_calls(shader)
        } else {
            Ok(())
        }
    }
}

pub fn inline_calls(shader: &mut Shader) -> Result<(), Diagnostic> {
    if shader.callees.is_empty() {
        return Ok(());
    }
    check_size(shader)?;
    let mut builder = Builder::new();
    let mut frames = vec![Frame::new(&shader.main, Vec::new())];
    while let Some(frame) = frames.last_mut() {
        if let Some(&value) = frame.function.block_insts(frame.block).get(frame.next) {
            frame.next += 1;
            if let Some((index, parameters)) = frame.copy(&mut builder, value) {
                // The caller's code stays reachable even if the callee never ends.
                if never_ends(&shader.callees[index]) {
                    let always = builder.constant(1, 1);
                    builder.begin_if(always);
                }
                frames.push(Frame::new(&shader.callees[index], parameters));
            }
        } else if !frame.end_block(&mut builder) {
            frame.fill_phis(&mut builder);
            let was_guarded = never_ends(frame.function);
            frames.pop();
            if was_guarded && !frames.is_empty() {
                builder.begin_else();
                builder.end();
            }
        }
    }
    shader.main = builder.finish();
    shader.callees.clear();
    Ok(())
}

fn never_ends(function: &Function) -> bool {
    function.blocks.last().is_some_and(|last| !last.reachable)
}

fn callee(inst: &Inst) -> Option<usize> {
    if let (Op::Call, Attrs::Index(index)) = (inst.op, inst.attrs) {
        Some(index as usize)
    } else {
        None
    }
}

fn check_size(shader: &Shader) -> Result<(), Diagnostic> {
    fn start(function: &Function) -> (impl Iterator<Item = (&Inst, usize)>, usize) {
        let calls = function
            .values()
            .filter_map(|value| Some((&function[value], callee(&function[value])?)));
        (calls, function.insts.len() + function.blocks.len())
    }
    let mut sizes: Vec<Option<usize>> = vec![None; shader.callees.len()];
    let mut stack = vec![(start(&shader.main), None)];
    while let (depth, Some(((calls, size), index))) = (stack.len(), stack.last_mut()) {
        let mut added = 0;
        match calls.next() {
            Some((_, called)) if sizes[called].is_some() => added = sizes[called].unwrap_or(0),
            Some((call, _)) if depth > MAX_CALL_DEPTH => {
                let message = format!(
                    "calls are recursive, or nest deeper than the limit of {MAX_CALL_DEPTH}"
                );
                return Err(Diagnostic::at(call.source as usize, message));
            }
            Some((_, called)) => stack.push((start(&shader.callees[called]), Some(called))),
            None => {
                added = *size;
                index.inspect(|&index| sizes[index] = Some(added));
                stack.pop();
            }
        }
        if let Some(((_, size), _)) = stack.last_mut() {
            *size += added;
            if *size > MAX_INSTRUCTIONS {
                return Err(too_many_instructions(shader.info.source));
            }
        }
    }
    Ok(())
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, parameters: Vec<Value>) -> Self {
        let values = IdVec::filled(function.insts.len(), None);
        Self {
            function,
            parameters,
            values,
            constructs: IdVec::default(),
            block: BlockId(0),
            next: 0,
        }
    }

    fn value(&self, builder: &mut Builder, value: Value) -> Value {
        let bits = self.function[value].ty.bits;
        self.values[value].unwrap_or_else(|| match self.function.constant(value) {
            Some(constant) => builder.constant(bits, constant),
            None => builder.undef(bits),
        })
    }

    fn args(&self, builder: &mut Builder, value: Value) -> Vec<Value> {
        self.function
            .args(value)
            .iter()
            .map(|&arg| self.value(builder, arg))
            .collect()
    }

    /// For a call, gives the callee and its parameters.
    fn copy(&mut self, builder: &mut Builder, value: Value) -> Option<(usize, Vec<Value>)> {
        let inst = &self.function[value];
        (builder.source, builder.flags) = (inst.source, inst.flags);
        let args = if inst.op == Op::Phi {
            Vec::new()
        } else {
            self.args(builder, value)
        };
        self.values[value] = Some(match (inst.op, inst.attrs) {
            (Op::Call, Attrs::Index(index)) => return Some((index as usize, args)),
            (Op::LoadParam, Attrs::Index(index)) => self.parameters[index as usize],
            _ => builder.inst(inst.op, inst.ty, &args, inst.attrs),
        });
        None
    }

    /// Whether another block follows.
    fn end_block(&mut self, builder: &mut Builder) -> bool {
        let block = &self.function.blocks[self.block];
        match block.jump {
            Some(Jump::Break(target)) => builder.jump(Jump::Break(self.constructs[target])),
            Some(Jump::Continue(target)) => builder.jump(Jump::Continue(self.constructs[target])),
            None => {}
        }
        match block.next {
            Marker::Open(id) => {
                let new = match self.function.constructs[id].kind {
                    ConstructKind::If { condition, .. } => {
                        let condition = self.value(builder, condition);
                        builder.begin_if(condition)
                    }
                    ConstructKind::Loop => builder.begin_loop(),
                    ConstructKind::Scope => builder.begin_scope(),
                };
                builder.function.constructs[new].hint = self.function.constructs[id].hint;
                self.constructs.push(new);
            }
            Marker::Else(_) => builder.begin_else(),
            Marker::Close(_) => builder.end(),
            Marker::End => return false,
        }
        (self.block, self.next) = (BlockId::new(self.block.index() + 1), 0);
        true
    }

    fn fill_phis(&self, builder: &mut Builder) {
        for &phi in self
            .function
            .blocks
            .ids()
            .flat_map(|block| self.function.phis(block))
        {
            let (new, args) = (self.value(builder, phi), self.args(builder, phi));
            builder.set_args(new, &args);
        }
    }
}
