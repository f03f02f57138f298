//! Queries: timestamps, which are the host's nanoseconds, occlusion, pipeline statistics, and the
//! sizes of acceleration structures.

use crate::abi::Result;
use crate::handle::Handle;
use crate::objects::gpu::Gpu;
use ash::vk::{self, QueryPipelineStatisticFlags as Statistics, QueryResultFlags as Flags};
use std::ops::Range;
use std::sync::Mutex;

/// What a query can measure.
#[derive(Clone, Copy)]
pub enum Counter {
    Vertices,
    Primitives,
    VertexInvocations,
    ControlPatches,
    EvaluationInvocations,
    GeometryInvocations,
    GeometryPrimitives,
    /// Those that reach clipping.
    RasterizedPrimitives,
    /// Those that leave it.
    ClippedPrimitives,
    FragmentInvocations,
    ComputeInvocations,
    SamplesPassed,
    /// The sizes of an acceleration structure.
    CompactedBytes,
    SerializedBytes,
    Nanoseconds,
}

/// A value for each counter.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts([u64; Counter::Nanoseconds as usize + 1]);

impl Counts {
    pub fn get(&self, counter: Counter) -> u64 {
        self.0[counter as usize]
    }

    pub fn add(&mut self, counter: Counter, more: u64) {
        self.0[counter as usize] += more;
    }

    pub fn plus(self, more: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + more.0[index]))
    }

    pub fn since(self, before: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] - before.0[index]))
    }
}

/// None for the statistics of stages that the driver lacks, which stay at zero.
fn counter_of(statistic: Statistics) -> Option<Counter> {
    Some(match statistic {
        Statistics::INPUT_ASSEMBLY_VERTICES => Counter::Vertices,
        Statistics::INPUT_ASSEMBLY_PRIMITIVES => Counter::Primitives,
        Statistics::VERTEX_SHADER_INVOCATIONS => Counter::VertexInvocations,
        Statistics::TESSELLATION_CONTROL_SHADER_PATCHES => Counter::ControlPatches,
        Statistics::TESSELLATION_EVALUATION_SHADER_INVOCATIONS => Counter::EvaluationInvocations,
        Statistics::GEOMETRY_SHADER_INVOCATIONS => Counter::GeometryInvocations,
        Statistics::GEOMETRY_SHADER_PRIMITIVES => Counter::GeometryPrimitives,
        Statistics::CLIPPING_INVOCATIONS => Counter::RasterizedPrimitives,
        Statistics::CLIPPING_PRIMITIVES => Counter::ClippedPrimitives,
        Statistics::FRAGMENT_SHADER_INVOCATIONS => Counter::FragmentInvocations,
        Statistics::COMPUTE_SHADER_INVOCATIONS => Counter::ComputeInvocations,
        _ => return None,
    })
}

/// None unless the query is for a size of an acceleration structure.
pub fn counter_of_size(query_type: vk::QueryType) -> Option<Counter> {
    match query_type {
        vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR => Some(Counter::CompactedBytes),
        vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR => {
            Some(Counter::SerializedBytes)
        }
        _ => None,
    }
}

pub struct Pool {
    /// What each number of a query's result is.
    counters: Vec<Option<Counter>>,
    /// `None` until the query is available.
    values: Mutex<Vec<Option<Counts>>>,
}

/// A request for results, from the host or from a command.
#[derive(Clone)]
pub struct Request {
    pub queries: Range<u32>,
    pub stride: u64,
    pub flags: Flags,
}

impl Pool {
    pub fn new(info: &vk::QueryPoolCreateInfo) -> Self {
        let counters = match info.query_type {
            vk::QueryType::PIPELINE_STATISTICS => (0..u32::BITS)
                .map(|bit| Statistics::from_raw(1 << bit))
                .filter(|&statistic| info.pipeline_statistics.contains(statistic))
                .map(counter_of)
                .collect(),
            vk::QueryType::OCCLUSION => vec![Some(Counter::SamplesPassed)],
            other if let size @ Some(_) = counter_of_size(other) => vec![size],
            _ => vec![Some(Counter::Nanoseconds)],
        };
        Self {
            counters,
            values: Mutex::new(vec![None; info.query_count as usize]),
        }
    }

    pub fn store(&self, gpu: &Gpu, queries: Range<u32>, value: Option<Counts>) {
        gpu.signal(|| {
            self.values.lock().unwrap()[queries.start as usize..queries.end as usize].fill(value)
        });
    }

    /// Gives `write` each number with its offset. Fails with `NOT_READY` after the rest has been
    /// written.
    pub fn results(
        &self,
        gpu: &Gpu,
        request: &Request,
        mut write: impl FnMut(u64, &[u8]),
    ) -> Result {
        let Request {
            ref queries,
            stride,
            flags,
        } = *request;
        let values =
            || self.values.lock().unwrap()[queries.start as usize..queries.end as usize].to_vec();
        gpu.wait(|| !flags.contains(Flags::WAIT) || !values().contains(&None))?;
        let values = values();
        let width = if flags.contains(Flags::TYPE_64) { 8 } else { 4 };
        for (value, query) in values.iter().zip(0..) {
            let mut put = |index: usize, number: u64| {
                write(
                    query * stride + (index * width) as u64,
                    &number.to_le_bytes()[..width],
                );
            };
            if let Some(value) = value.or(flags.contains(Flags::PARTIAL).then(Counts::default)) {
                for (index, counter) in self.counters.iter().enumerate() {
                    put(index, counter.map_or(0, |counter| value.get(counter)));
                }
            }
            if flags.contains(Flags::WITH_AVAILABILITY) {
                put(self.counters.len(), value.is_some().into());
            }
        }
        if values.contains(&None) {
            Err(vk::Result::NOT_READY)
        } else {
            Ok(())
        }
    }
}

impl Handle for vk::QueryPool {
    type Body = Pool;
}
