//! Command pools and buffers. A command is only noted here, and a queue carries it out.

use crate::handle::{Child, Handle, Shared};
use crate::objects::memory::Span;
use crate::objects::{descriptors, pipeline, query, sync};
use ash::vk;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Mutex, RwLock};

pub enum Command {
    BindPipeline(Shared<pipeline::Pipeline>),
    BindSet {
        index: u32,
        set: Shared<descriptors::Set>,
        dynamic_offsets: Vec<u32>,
    },
    Push {
        offset: u32,
        data: Vec<u8>,
    },
    Dispatch {
        base: [u32; 3],
        groups: [u32; 3],
    },
    DispatchIndirect {
        address: u64,
    },
    Copy {
        from: Span,
        to: u64,
    },
    Fill {
        span: Span,
        word: u32,
    },
    Update {
        address: u64,
        data: Vec<u8>,
    },
    SetEvent(Shared<sync::Flag>, bool),
    WaitEvent(Shared<sync::Flag>),
    ResetQueries(Shared<query::Pool>, Range<u32>),
    BeginQuery(Shared<query::Pool>, u32),
    EndQuery(Shared<query::Pool>, u32),
    Timestamp(Shared<query::Pool>, u32),
    CopyQueries {
        pool: Shared<query::Pool>,
        request: query::Request,
        address: u64,
    },
    Execute(Shared<CommandBuffer>),
    /// Loses the device with this cause.
    Refuse(&'static str),
}

#[derive(Default)]
pub struct CommandBuffer(pub RwLock<Vec<Command>>);

impl CommandBuffer {
    pub fn clear(&self) {
        self.0.write().unwrap().clear();
    }
}

#[derive(Default)]
pub struct Pool(pub Mutex<HashSet<Child<vk::CommandBuffer>>>);

impl Handle for vk::CommandPool {
    type Body = Pool;
}

impl Handle for vk::CommandBuffer {
    type Body = CommandBuffer;
}
