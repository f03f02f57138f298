//! Allocates command buffers, and records commands in them.
//!
//! A queue finishes each command before it starts the next, memory is coherent, and an image has
//! one layout, so barriers are not recorded.

use crate::abi;
use crate::handle::{Child, Handle, create};
use crate::objects::commands::{Command, CommandBuffer, Pool, Predicate};
use crate::objects::query;
use ash::vk;
use std::ffi::c_void;

pub unsafe fn record(commands: vk::CommandBuffer, command: Command) {
    commands.get().commands.write().unwrap().push(command);
}

pub unsafe extern "system" fn create_pool(
    _: vk::Device,
    _: *const vk::CommandPoolCreateInfo,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::CommandPool,
) -> vk::Result {
    create(out, Pool::default())
}

pub unsafe extern "system" fn reset_pool(
    _: vk::Device,
    pool: vk::CommandPool,
    _: vk::CommandPoolResetFlags,
) -> vk::Result {
    pool.get()
        .0
        .lock()
        .unwrap()
        .iter()
        .for_each(|commands| commands.clear());
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> vk::Result {
    let target = device.get().gpu.settings.config.target;
    for index in 0..(*info).command_buffer_count as usize {
        let commands = Child::<vk::CommandBuffer>::new(CommandBuffer::new(target));
        out.add(index).write(commands.handle());
        (*info)
            .command_pool
            .get()
            .0
            .lock()
            .unwrap()
            .insert(commands);
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn free(
    _: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    for commands in abi::array(buffers, count) {
        pool.get().0.lock().unwrap().remove(commands);
    }
}

pub unsafe extern "system" fn begin(
    commands: vk::CommandBuffer,
    _: *const vk::CommandBufferBeginInfo,
) -> vk::Result {
    reset(commands, vk::CommandBufferResetFlags::empty())
}

pub unsafe extern "system" fn reset(
    commands: vk::CommandBuffer,
    _: vk::CommandBufferResetFlags,
) -> vk::Result {
    commands.get().clear();
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn bind_pipeline(
    commands: vk::CommandBuffer,
    _: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    record(commands, Command::BindPipeline(pipeline.share()));
}

pub unsafe extern "system" fn dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    dispatch_base(commands, 0, 0, 0, x, y, z);
}

pub unsafe extern "system" fn dispatch_base(
    commands: vk::CommandBuffer,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) {
    record(
        commands,
        Command::Dispatch {
            base: [base_x, base_y, base_z],
            groups: [x, y, z],
        },
    );
}

pub unsafe extern "system" fn begin_condition(
    commands: vk::CommandBuffer,
    info: *const vk::ConditionalRenderingBeginInfoEXT,
) {
    let info = &*info;
    let address = info.buffer.get().address(info.offset);
    let skips_on = match info
        .flags
        .contains(vk::ConditionalRenderingFlagsEXT::INVERTED)
    {
        true => Predicate::NotZero,
        false => Predicate::Zero,
    };
    record(commands, Command::BeginCondition { address, skips_on });
}

pub unsafe extern "system" fn end_condition(commands: vk::CommandBuffer) {
    record(commands, Command::EndCondition);
}

pub unsafe extern "system" fn dispatch_indirect(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
) {
    record(
        commands,
        Command::DispatchIndirect {
            address: buffer.get().address(offset),
        },
    );
}

pub unsafe extern "system" fn copy_buffer(
    commands: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    for region in abi::array(regions, count) {
        let from = from.get().span(region.src_offset, region.size);
        let to = to.get().address(region.dst_offset);
        record(commands, Command::Copy { from, to });
    }
}

pub unsafe extern "system" fn copy_buffer2(
    commands: vk::CommandBuffer,
    info: *const vk::CopyBufferInfo2,
) {
    for &vk::BufferCopy2 {
        src_offset,
        dst_offset,
        size,
        ..
    } in abi::array((*info).p_regions, (*info).region_count)
    {
        let region = vk::BufferCopy {
            src_offset,
            dst_offset,
            size,
        };
        copy_buffer(commands, (*info).src_buffer, (*info).dst_buffer, 1, &region);
    }
}

pub unsafe extern "system" fn fill_buffer(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    word: u32,
) {
    record(
        commands,
        Command::Fill {
            span: buffer.get().span(offset, size),
            word,
        },
    );
}

pub unsafe extern "system" fn update_buffer(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    data: *const c_void,
) {
    let data = abi::bytes(data, size as usize).to_vec();
    record(
        commands,
        Command::Update {
            address: buffer.get().address(offset),
            data,
        },
    );
}

pub unsafe extern "system" fn set_event<const VALUE: bool, When>(
    commands: vk::CommandBuffer,
    event: vk::Event,
    _: When,
) {
    record(commands, Command::SetEvent(event.share(), VALUE));
}

pub unsafe extern "system" fn set_event2(
    commands: vk::CommandBuffer,
    event: vk::Event,
    _: *const vk::DependencyInfo,
) {
    set_event::<true, _>(commands, event, ());
}

pub unsafe extern "system" fn wait_events2(
    commands: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    _: *const vk::DependencyInfo,
) {
    abi::array(events, count)
        .iter()
        .for_each(|event| record(commands, Command::WaitEvent(event.share())));
}

pub unsafe extern "system" fn wait_events(
    commands: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    _: u32,
    _: *const vk::MemoryBarrier,
    _: u32,
    _: *const vk::BufferMemoryBarrier,
    _: u32,
    _: *const vk::ImageMemoryBarrier,
) {
    wait_events2(commands, count, events, std::ptr::null());
}

pub unsafe extern "system" fn reset_queries(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
) {
    record(
        commands,
        Command::ResetQueries(pool.share(), first..first + count),
    );
}

pub unsafe extern "system" fn begin_query(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    query: u32,
    _: vk::QueryControlFlags,
) {
    record(commands, Command::BeginQuery(pool.share(), query));
}

pub unsafe extern "system" fn end_query(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    query: u32,
) {
    record(commands, Command::EndQuery(pool.share(), query));
}

pub unsafe extern "system" fn write_timestamp<When>(
    commands: vk::CommandBuffer,
    _: When,
    pool: vk::QueryPool,
    query: u32,
) {
    record(commands, Command::Timestamp(pool.share(), query));
}

pub unsafe extern "system" fn copy_queries(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    buffer: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    let request = query::Request {
        queries: first..first + count,
        stride,
        flags,
    };
    record(
        commands,
        Command::CopyQueries {
            pool: pool.share(),
            request,
            address: buffer.get().address(offset),
        },
    );
}

pub unsafe extern "system" fn execute(
    commands: vk::CommandBuffer,
    count: u32,
    secondaries: *const vk::CommandBuffer,
) {
    abi::array(secondaries, count)
        .iter()
        .for_each(|secondary| record(commands, Command::Execute(secondary.share())));
}
