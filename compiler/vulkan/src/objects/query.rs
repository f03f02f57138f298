//! Queries: timestamps, which are the host's nanoseconds, and the count of compute invocations.

use crate::abi::Result;
use crate::handle::Handle;
use crate::objects::gpu::Gpu;
use ash::vk::{self, QueryPipelineStatisticFlags as Statistics, QueryResultFlags as Flags};
use std::ops::Range;
use std::sync::Mutex;

pub struct Pool {
    /// For each number of a query's result, whether it is the measured one. The counters of
    /// graphics stay at zero.
    is_measured: Vec<bool>,
    /// `None` until the query is available.
    values: Mutex<Vec<Option<u64>>>,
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
        let is_measured = match info.query_type {
            vk::QueryType::PIPELINE_STATISTICS => {
                let counters = (0..u32::BITS).map(|bit| Statistics::from_raw(1 << bit));
                let wanted = counters.filter(|&counter| info.pipeline_statistics.contains(counter));
                wanted
                    .map(|counter| counter == Statistics::COMPUTE_SHADER_INVOCATIONS)
                    .collect()
            }
            kind => vec![kind == vk::QueryType::TIMESTAMP],
        };
        Self {
            is_measured,
            values: Mutex::new(vec![None; info.query_count as usize]),
        }
    }

    pub fn store(&self, gpu: &Gpu, queries: Range<u32>, value: Option<u64>) {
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
            if let Some(value) = value.or(flags.contains(Flags::PARTIAL).then_some(0)) {
                for (index, &is_measured) in self.is_measured.iter().enumerate() {
                    put(index, if is_measured { value } else { 0 });
                }
            }
            if flags.contains(Flags::WITH_AVAILABILITY) {
                put(self.is_measured.len(), value.is_some().into());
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
