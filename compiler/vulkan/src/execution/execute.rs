//! Carries out a command buffer on the simulator.

use crate::capabilities::limits::MAX_PUSH_BYTES;
use crate::execution::bindings::Bindings;
use crate::execution::transfers;
use crate::objects::commands::{Command, CommandBuffer};
use crate::objects::gpu::Gpu;
use crate::objects::memory::Span;
use crate::objects::pipeline::Pipeline;
use crate::objects::query;
use shc::ArgKind;
use shc_gpu::Dispatch;

/// The error is why the device is lost.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A copy or a fill goes in pieces of this many bytes, so that it needs no memory of its own size.
const PIECE: u64 = 1 << 20;

/// The state that commands set. A secondary command buffer inherits none of it.
struct State<'a> {
    gpu: &'a Gpu,
    pipeline: Option<&'a Pipeline>,
    bindings: Bindings<'a>,
    push_constants: [u8; MAX_PUSH_BYTES],
    invocations: u64,
    /// Each active query, with the count of invocations when it began.
    queries: Vec<(&'a query::Pool, u32, u64)>,
}

/// Returns the compute invocations that ran.
pub fn execute(gpu: &Gpu, buffer: &CommandBuffer) -> Result<u64> {
    let commands = buffer.commands.read().unwrap();
    let push_constants = [0; MAX_PUSH_BYTES];
    let mut state = State {
        gpu,
        pipeline: None,
        bindings: Bindings::default(),
        push_constants,
        invocations: 0,
        queries: Vec::new(),
    };
    commands.iter().try_for_each(|command| state.run(command))?;
    Ok(state.invocations)
}

fn pieces(span: Span) -> impl Iterator<Item = (u64, usize)> {
    (0..span.bytes)
        .step_by(PIECE as usize)
        .map(move |offset| (offset, (span.bytes - offset).min(PIECE) as usize))
}

impl<'a> State<'a> {
    fn run(&mut self, command: &'a Command) -> Result {
        let gpu = self.gpu;
        match *command {
            Command::BindPipeline(ref pipeline) => self.pipeline = Some(pipeline),
            Command::BindSet {
                index,
                ref set,
                ref dynamic_offsets,
            } => self.bindings.bind(index, set, dynamic_offsets)?,
            Command::PushSet {
                index,
                ref layout,
                ref patches,
            } => self.bindings.push(index, layout, patches)?,
            Command::Push { offset, ref data } => {
                let place = self
                    .push_constants
                    .get_mut(offset as usize..offset as usize + data.len());
                place
                    .ok_or("push constants lie past the limit")?
                    .copy_from_slice(data);
            }
            Command::Dispatch { base, groups } => self.dispatch(base, groups)?,
            Command::DispatchIndirect { address } => {
                let bytes = gpu.memory().read(address, 12)?;
                self.dispatch(
                    [0; 3],
                    std::array::from_fn(|axis| u32::from_le_bytes(bytes.as_chunks().0[axis])),
                )?;
            }
            Command::Copy { from, to } => {
                let memory = gpu.memory();
                pieces(from).try_for_each(|(at, bytes)| {
                    memory.write(to + at, &memory.read(from.address + at, bytes)?)
                })?;
            }
            Command::Fill { span, word } => {
                let fill = |(at, bytes)| {
                    gpu.memory()
                        .write(span.address + at, &word.to_le_bytes().repeat(bytes / 4))
                };
                pieces(span).try_for_each(fill)?;
            }
            Command::Update { address, ref data } => gpu.memory().write(address, data)?,
            Command::Transfer(ref transfer) => transfers::carry_out(&gpu.memory(), transfer)?,
            Command::SetEvent(ref event, value) => event.set(gpu, value),
            Command::WaitEvent(ref event) => gpu.wait(|| event.is_set())?,
            Command::ResetQueries(ref pool, ref queries) => pool.store(gpu, queries.clone(), None),
            Command::BeginQuery(ref pool, query) => {
                self.queries.push((pool, query, self.invocations))
            }
            Command::EndQuery(ref pool, query) => self.end_query(pool, query)?,
            Command::Timestamp(ref pool, query) => {
                pool.store(
                    gpu,
                    query..query + 1,
                    Some(gpu.started.elapsed().as_nanos() as u64),
                );
            }
            Command::CopyQueries {
                ref pool,
                ref request,
                address,
            } => {
                let mut numbers = Vec::new();
                // That a query is not ready is no fault here.
                let _ = pool.results(gpu, request, |offset, number| {
                    numbers.push((address + offset, number.to_vec()))
                });
                numbers
                    .iter()
                    .try_for_each(|(address, number)| gpu.memory().write(*address, number))?;
            }
            Command::Execute(ref secondary) => self.invocations += execute(gpu, secondary)?,
            Command::Refuse(cause) => return Err(cause.into()),
        }
        Ok(())
    }

    fn end_query(&mut self, pool: &query::Pool, query: u32) -> Result {
        let active = self
            .queries
            .iter()
            .position(|&(other, number, _)| std::ptr::eq(other, pool) && number == query);
        let (_, _, before) = self
            .queries
            .swap_remove(active.ok_or("a query ends that has not begun")?);
        pool.store(self.gpu, query..query + 1, Some(self.invocations - before));
        Ok(())
    }

    fn dispatch(&mut self, base: [u32; 3], groups: [u32; 3]) -> Result {
        let Pipeline { kernel, layout, .. } = self.pipeline.ok_or("a dispatch has no pipeline")?;
        let mut dispatch = Dispatch::new(groups);
        dispatch.base_group = base;
        dispatch.push_constants = self.push_constants.to_vec();
        dispatch.tables = self.bindings.tables(layout);
        for arg in &kernel.args {
            if let ArgKind::Set(index) = arg.kind
                && !self.bindings.is_bound(index.into())
            {
                return Err(format!("the shader uses set {index}, which is not bound").into());
            }
        }
        let mut options = shc_gpu::Options::default();
        options.threads = 0;
        if self.gpu.settings.validates {
            options.interleave = Some(self.invocations);
            options.inexact_transcendentals = true;
        }
        shc_gpu::dispatch(&self.gpu.memory(), kernel, &dispatch, &options)?;
        self.invocations += groups
            .into_iter()
            .chain(kernel.registers.num_threads)
            .map(u64::from)
            .product::<u64>();
        Ok(())
    }
}
