//! Carries out a command buffer on the simulator.

use crate::execution::bindings::Bindings;
use crate::execution::drawing::{Graphics, Result, read_words};
use crate::execution::structures::build;
use crate::execution::transfers;
use crate::objects::capture;
use crate::objects::commands::{BindPoint, Command, CommandBuffer, Predicate};
use crate::objects::gpu::Gpu;
use crate::objects::memory::Span;
use crate::objects::pipeline::{ComputePipeline, Work};
use crate::objects::query::{self, Counter, Counts};
use shc::ShaderStage;
use shc_corpus::capture::Event;

/// A copy or a fill goes in pieces of this many bytes, so that it needs no memory of its own size.
const PIECE: u64 = 1 << 20;

/// The state that commands set. A secondary command buffer inherits only the subpass, the
/// condition and the labels.
struct State<'a> {
    gpu: &'a Gpu,
    pipeline: Option<&'a ComputePipeline>,
    bindings: Bindings<'a>,
    graphics: Graphics<'a>,
    /// Whether conditional rendering is active, and its condition has failed.
    is_skipping: bool,
    /// Those that have begun and not ended, from the outermost.
    labels: Vec<&'a str>,
    counts: Counts,
    /// Each active query, with the counts when it began.
    queries: Vec<(&'a query::Pool, u32, Counts)>,
}

pub fn execute(gpu: &Gpu, primary: &CommandBuffer) -> Result {
    execute_within(gpu, primary, None).map(drop)
}

/// Returns what queries count of its work.
fn execute_within(gpu: &Gpu, buffer: &CommandBuffer, caller: Option<&State>) -> Result<Counts> {
    let subpass = caller.and_then(|caller| caller.graphics.subpass());
    let commands = buffer.commands.read().unwrap();
    let mut state = State {
        gpu,
        pipeline: None,
        bindings: Bindings::default(),
        graphics: Graphics::new(gpu, subpass),
        is_skipping: caller.is_some_and(|caller| caller.is_skipping),
        labels: caller.map_or_else(Vec::new, |caller| caller.labels.clone()),
        counts: Counts::default(),
        queries: Vec::new(),
    };
    commands.iter().try_for_each(|command| state.run(command))?;
    Ok(state.counts)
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
            _ if self.is_skipping && command.is_conditional() => {}
            Command::BindPipeline(ref pipeline) => match &pipeline.work {
                Work::Compute(pipeline) => self.pipeline = Some(pipeline),
                Work::Graphics(pipeline) => self.graphics.pipeline = Some(pipeline),
            },
            Command::BindSet {
                point,
                index,
                ref set,
                ref dynamic_offsets,
            } => self.bindings(point).bind(index, set, dynamic_offsets)?,
            Command::PushSet {
                point,
                index,
                ref layout,
                ref patches,
            } => self.bindings(point).push(index, layout, patches)?,
            Command::Push {
                point,
                offset,
                ref data,
            } => self.bindings(point).push_constants(offset as usize, data)?,
            Command::Drawing(ref drawing) => {
                self.graphics.label = self.labels.last().copied();
                self.graphics.run(drawing, &mut self.counts)?;
            }
            Command::Dispatch { base, groups } => self.dispatch(base, groups)?,
            Command::DispatchIndirect { address } => {
                let groups = read_words(&gpu.memory(), address)?;
                self.dispatch([0; 3], groups)?;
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
            Command::Structure(ref work) => {
                let memory = gpu.memory();
                build::carry_out(gpu, &memory, &*memory, work)?;
            }
            Command::MeasureStructure {
                address,
                ref pool,
                query,
            } => {
                let sizes = build::sizes(&gpu.memory(), address)?;
                self.finish_query(pool, query, sizes);
            }
            Command::SetEvent(ref event, value) => event.set(gpu, value),
            Command::WaitEvent(ref event) => gpu.wait(|| event.is_set())?,
            Command::ResetQueries(ref pool, ref queries) => pool.store(gpu, queries.clone(), None),
            Command::BeginQuery(ref pool, query) => self.queries.push((pool, query, self.counts)),
            Command::EndQuery(ref pool, query) => self.end_query(pool, query)?,
            Command::Timestamp(ref pool, query) => {
                let mut now = Counts::default();
                now.add(
                    Counter::Nanoseconds,
                    gpu.started.elapsed().as_nanos() as u64,
                );
                self.finish_query(pool, query, now);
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
            Command::BeginCondition { address, skips_on } => {
                let predicate = match read_words(&gpu.memory(), address)? {
                    [0] => Predicate::Zero,
                    _ => Predicate::NotZero,
                };
                self.is_skipping = predicate == skips_on;
            }
            Command::EndCondition => self.is_skipping = false,
            Command::BeginLabel(ref label) => self.labels.push(label),
            // It may have begun in an earlier command buffer.
            Command::EndLabel => _ = self.labels.pop(),
            Command::Execute(ref secondary) => {
                let more = execute_within(gpu, secondary, Some(self))?;
                self.counts = self.counts.plus(more);
            }
        }
        Ok(())
    }

    fn bindings(&mut self, point: BindPoint) -> &mut Bindings<'a> {
        match point {
            BindPoint::Compute => &mut self.bindings,
            BindPoint::Graphics => &mut self.graphics.bindings,
        }
    }

    /// With multiview a query takes a place for each view. The first gets all, and the rest zero.
    fn finish_query(&self, pool: &query::Pool, query: u32, counts: Counts) {
        let views = (self.graphics.subpass()).map_or(0, |it| it.view_mask.count_ones());
        let rest = query + 1..query + views.max(1);
        pool.store(self.gpu, rest, Some(Counts::default()));
        pool.store(self.gpu, query..query + 1, Some(counts));
    }

    fn end_query(&mut self, pool: &query::Pool, query: u32) -> Result {
        let active = self
            .queries
            .iter()
            .position(|&(other, number, _)| std::ptr::eq(other, pool) && number == query);
        let (_, _, before) = self
            .queries
            .swap_remove(active.ok_or("a query ends that has not begun")?);
        self.finish_query(pool, query, self.counts.since(before));
        Ok(())
    }

    fn dispatch(&mut self, base: [u32; 3], groups: [u32; 3]) -> Result {
        let ComputePipeline {
            kernel,
            layout,
            captured,
        } = self.pipeline.ok_or("a dispatch has no pipeline")?;
        let mut dispatch = self.bindings.resources(layout, &kernel.args)?;
        dispatch.groups = groups;
        dispatch.base_group = base;
        let options = (self.gpu).options(self.counts.get(Counter::ComputeInvocations));
        let report = shc_gpu::dispatch(&self.gpu.memory(), kernel, &dispatch, &options)?;
        let sizes = groups.into_iter().chain(kernel.registers.num_threads);
        let invocations = sizes.map(u64::from).product();
        self.counts.add(Counter::ComputeInvocations, invocations);
        if let Some((capture, pipeline)) = self.gpu.capture().zip(*captured) {
            capture.note(&Event::Dispatch {
                pipeline,
                label: self.labels.last().map(|&label| label.into()),
                groups,
                stages: vec![capture::work(ShaderStage::Compute, invocations, &report)],
            });
        }
        Ok(())
    }
}
