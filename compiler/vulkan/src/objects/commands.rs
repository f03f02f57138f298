//! Command pools and buffers. A command is only noted here, and a queue carries it out.

use crate::handle::{Child, Handle, Shared};
use crate::objects::drawing::Drawing;
use crate::objects::layouts::SetLayout;
use crate::objects::memory::Span;
use crate::objects::transfers::Transfer;
use crate::objects::{descriptors, pipeline, query, structures, sync};
use ash::vk;
use shc::Target;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Mutex, RwLock};

/// Compute and graphics each have their own pipeline, descriptor sets and push constants.
#[derive(Clone, Copy)]
pub enum BindPoint {
    Compute,
    Graphics,
}

pub enum Command {
    BindPipeline(Shared<pipeline::Pipeline>),
    BindSet {
        point: BindPoint,
        index: u32,
        set: Shared<descriptors::Set>,
        dynamic_offsets: Vec<u32>,
    },
    PushSet {
        point: BindPoint,
        index: u32,
        layout: Shared<SetLayout>,
        patches: Vec<descriptors::Patch>,
    },
    Push {
        point: BindPoint,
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
    Drawing(Drawing),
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
    Transfer(Box<Transfer>),
    Structure(structures::Work),
    MeasureStructure {
        address: u64,
        pool: Shared<query::Pool>,
        query: u32,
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
    /// Until `EndCondition`, the word at `address` decides whether work is done.
    BeginCondition {
        address: u64,
        skips_on: Predicate,
    },
    EndCondition,
    /// A capture gives the innermost label to each draw and dispatch.
    BeginLabel(String),
    EndLabel,
    Execute(Shared<CommandBuffer>),
}

/// What the word of a condition can be.
#[derive(Clone, Copy, PartialEq)]
pub enum Predicate {
    Zero,
    NotZero,
}

impl Command {
    /// Whether conditional rendering can skip it. The clears and resolves of a pass always happen.
    pub fn is_conditional(&self) -> bool {
        matches!(
            self,
            Self::Dispatch { .. }
                | Self::DispatchIndirect { .. }
                | Self::Drawing(Drawing::Draw(..) | Drawing::DrawMeshes(_) | Drawing::Clear(..))
        )
    }
}

pub struct CommandBuffer {
    /// The chip for which descriptors are made as they are pushed.
    pub target: Target,
    pub commands: RwLock<Vec<Command>>,
}

impl CommandBuffer {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            commands: RwLock::default(),
        }
    }

    pub fn clear(&self) {
        self.commands.write().unwrap().clear();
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
