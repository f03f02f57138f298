//! Records draws, and the binding of vertex and index buffers.

use crate::abi;
use crate::entry_points::commands;
use crate::handle::Handle;
use crate::objects::commands::Command;
use crate::objects::drawing::{Drawing, Draws, Grids, Indirect, Numbering, Parameters};
use crate::objects::memory::Span;
use ash::vk;
use shc_gpu::draw::IndexKind;
use std::ptr::null;

pub unsafe fn record(commands: vk::CommandBuffer, drawing: Drawing) {
    commands::record(commands, Command::Drawing(drawing));
}

/// A null buffer is empty, and so reads as zeros.
unsafe fn span(buffer: vk::Buffer, offset: u64, bytes: u64) -> Span {
    let span = buffer.optional().map(|buffer| buffer.span(offset, bytes));
    span.unwrap_or_default()
}

pub unsafe extern "system" fn bind_vertices(
    commands: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    bind_vertices2(commands, first, count, buffers, offsets, null(), null());
}

pub unsafe extern "system" fn bind_vertices2(
    commands: vk::CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
    strides: *const u64,
) {
    for (index, &buffer) in abi::array(buffers, count).iter().enumerate() {
        let element = |list: *const u64| (!list.is_null()).then(|| *list.add(index));
        let binding = first + index as u32;
        let bytes = element(sizes).unwrap_or(vk::WHOLE_SIZE);
        let span = span(buffer, *offsets.add(index), bytes);
        record(commands, Drawing::BindVertices { binding, span });
        if let Some(stride) = element(strides) {
            let set = Drawing::Set(Box::new(move |state| {
                state.strides[binding as usize] = stride as u32
            }));
            record(commands, set);
        }
    }
}

pub unsafe extern "system" fn bind_indices(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    kind: vk::IndexType,
) {
    bind_indices2(commands, buffer, offset, vk::WHOLE_SIZE, kind);
}

pub unsafe extern "system" fn bind_indices2(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    bytes: u64,
    kind: vk::IndexType,
) {
    let kind = match kind {
        vk::IndexType::UINT8_KHR => IndexKind::U8,
        vk::IndexType::UINT16 => IndexKind::U16,
        _ => IndexKind::U32,
    };
    let span = span(buffer, offset, bytes);
    record(commands, Drawing::BindIndices(span, kind));
}

pub unsafe extern "system" fn draw(
    commands: vk::CommandBuffer,
    vertex_count: u32,
    instances: u32,
    first_vertex: u32,
    first_instance: u32,
) {
    let one = vk::MultiDrawInfoEXT {
        first_vertex,
        vertex_count,
    };
    draw_multi(commands, 1, &one, instances, first_instance, 0);
}

pub unsafe extern "system" fn draw_indexed(
    commands: vk::CommandBuffer,
    index_count: u32,
    instances: u32,
    first_index: u32,
    vertex_offset: i32,
    first_instance: u32,
) {
    let one = vk::MultiDrawIndexedInfoEXT {
        first_index,
        index_count,
        vertex_offset,
    };
    draw_multi_indexed(commands, 1, &one, instances, first_instance, 0, null());
}

pub unsafe extern "system" fn draw_multi(
    commands: vk::CommandBuffer,
    count: u32,
    first: *const vk::MultiDrawInfoEXT,
    instances: u32,
    first_instance: u32,
    stride: u32,
) {
    let parameters = |index: usize| {
        let given = first.byte_add(index * stride as usize).read();
        Parameters {
            count: given.vertex_count,
            instances,
            first_index: 0,
            vertex_offset: given.first_vertex.cast_signed(),
            first_instance,
        }
    };
    let draws = Draws::Direct((0..count as usize).map(parameters).collect());
    record(commands, Drawing::Draw(Numbering::InOrder, draws));
}

pub unsafe extern "system" fn draw_multi_indexed(
    commands: vk::CommandBuffer,
    count: u32,
    first: *const vk::MultiDrawIndexedInfoEXT,
    instances: u32,
    first_instance: u32,
    stride: u32,
    common_offset: *const i32,
) {
    // With a common vertex offset the structures may overlap, and the last may lack its own.
    let parameters = |index: usize| {
        let given = first.byte_add(index * stride as usize);
        Parameters {
            count: (*given).index_count,
            instances,
            first_index: (*given).first_index,
            vertex_offset: match common_offset.as_ref() {
                Some(&common) => common,
                None => (*given).vertex_offset,
            },
            first_instance,
        }
    };
    let draws = Draws::Direct((0..count as usize).map(parameters).collect());
    record(commands, Drawing::Draw(Numbering::Indexed, draws));
}

pub unsafe extern "system" fn draw_indirect<const IS_INDEXED: bool>(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    count: u32,
    stride: u32,
) {
    let no_buffer = vk::Buffer::null();
    draw_indirect_count::<IS_INDEXED>(commands, buffer, offset, no_buffer, 0, count, stride);
}

pub unsafe extern "system" fn draw_indirect_count<const IS_INDEXED: bool>(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    count_buffer: vk::Buffer,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    let numbering = match IS_INDEXED {
        true => Numbering::Indexed,
        false => Numbering::InOrder,
    };
    let draws = Draws::Indirect(Indirect {
        address: buffer.get().address(offset),
        stride,
        max_count,
        count_address: count_buffer.optional().map(|it| it.address(count_offset)),
    });
    record(commands, Drawing::Draw(numbering, draws));
}

pub unsafe extern "system" fn draw_mesh_tasks(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    record(commands, Drawing::DrawMeshes(Grids::Direct([x, y, z])));
}

pub unsafe extern "system" fn draw_mesh_tasks_indirect(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    count: u32,
    stride: u32,
) {
    let no_buffer = vk::Buffer::null();
    draw_mesh_tasks_indirect_count(commands, buffer, offset, no_buffer, 0, count, stride);
}

pub unsafe extern "system" fn draw_mesh_tasks_indirect_count(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    count_buffer: vk::Buffer,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    let grids = Grids::Indirect(Indirect {
        address: buffer.get().address(offset),
        stride,
        max_count,
        count_address: count_buffer.optional().map(|it| it.address(count_offset)),
    });
    record(commands, Drawing::DrawMeshes(grids));
}
