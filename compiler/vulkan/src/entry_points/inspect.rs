//! VK_KHR_pipeline_executable_properties: each hardware stage's statistics, and three listings.

use crate::abi::{self, enumerate_with, fixed_text};
use crate::handle::Handle;
use crate::objects::pipeline::LISTINGS;
use ash::vk::{self, ShaderStageFlags as Stages};
use shc::{Binary, ShaderStage};

fn flag_and_name(stage: ShaderStage) -> (Stages, &'static str) {
    match stage {
        ShaderStage::Vertex => (Stages::VERTEX, "Vertex"),
        ShaderStage::TessellationControl => (Stages::TESSELLATION_CONTROL, "Tessellation Control"),
        ShaderStage::TessellationEvaluation => {
            (Stages::TESSELLATION_EVALUATION, "Tessellation Evaluation")
        }
        ShaderStage::Geometry => (Stages::GEOMETRY, "Geometry"),
        ShaderStage::GeometryCopy => (Stages::GEOMETRY, "Geometry Copy"),
        ShaderStage::Task => (Stages::TASK_EXT, "Task"),
        ShaderStage::Mesh => (Stages::MESH_EXT, "Mesh"),
        ShaderStage::Fragment => (Stages::FRAGMENT, "Fragment"),
        _ => (Stages::COMPUTE, "Compute"),
    }
}

fn describe(binary: &Binary) -> vk::PipelineExecutablePropertiesKHR<'static> {
    let (flags, names): (Vec<_>, Vec<_>) = binary.stages().map(flag_and_name).unzip();
    let stages = flags
        .into_iter()
        .fold(Stages::empty(), |all, flag| all | flag);
    vk::PipelineExecutablePropertiesKHR {
        stages,
        name: fixed_text(&format!("{} Shader", names.join(" and "))),
        description: fixed_text(&format!("Machine code for {}", binary.config.target)),
        subgroup_size: binary.config.wave_size,
        ..Default::default()
    }
}

pub unsafe extern "system" fn executables(
    _: vk::Device,
    info: *const vk::PipelineInfoKHR,
    count: *mut u32,
    out: *mut vk::PipelineExecutablePropertiesKHR,
) -> vk::Result {
    let binaries = (*info).pipeline.get().code.executables();
    enumerate_with(binaries, count, out, |place, binary| {
        abi::fill(place, describe(binary))
    })
}

unsafe fn executable<'a>(info: *const vk::PipelineExecutableInfoKHR) -> &'a Binary {
    &(*info).pipeline.get().code.executables()[(*info).executable_index as usize]
}

/// The name, the meaning and the value of each.
#[rustfmt::skip]
fn named(used: shc::Statistics) -> [(&'static str, &'static str, u32); 11] {
    [
        ("Instructions", "Instructions, without scheduling hints", used.instructions),
        ("Code size", "Bytes of instructions", used.code_size),
        ("SGPRs", "Scalar registers of a wave, without vcc", used.sgprs),
        ("VGPRs", "Vector registers of a wave", used.vgprs),
        ("AGPRs", "Accumulator registers of a wave", used.agprs),
        ("Shared VGPRs", "Vector registers that the halves of a wave share", used.shared_vgprs),
        ("Spilled SGPRs", "Scalar dwords that were given a spill slot", used.spilled_sgprs),
        ("Spilled VGPRs", "Vector dwords that were given a spill slot", used.spilled_vgprs),
        ("LDS size", "Bytes of LDS for a workgroup", used.lds),
        ("Scratch size", "Bytes of scratch memory for a lane", used.scratch),
        ("Subgroups per SIMD", "The waves that one SIMD holds at once", used.waves),
    ]
}

pub unsafe extern "system" fn statistics(
    _: vk::Device,
    info: *const vk::PipelineExecutableInfoKHR,
    count: *mut u32,
    out: *mut vk::PipelineExecutableStatisticKHR,
) -> vk::Result {
    enumerate_with(
        named(executable(info).statistics),
        count,
        out,
        |place, (name, description, value)| {
            (*place).name = fixed_text(name);
            (*place).description = fixed_text(description);
            (*place).format = vk::PipelineExecutableStatisticFormatKHR::UINT64;
            (*place).value.u64 = value.into();
        },
    )
}

pub unsafe extern "system" fn representations(
    _: vk::Device,
    info: *const vk::PipelineExecutableInfoKHR,
    count: *mut u32,
    out: *mut vk::PipelineExecutableInternalRepresentationKHR,
) -> vk::Result {
    let listings = (*info).pipeline.get().listings.as_ref();
    let texts = listings.and_then(|all| all.0.get(&executable(info).stage()));
    let texts = texts.map_or(&[][..], |texts| texts);
    let mut is_cut = false;
    let outcome = enumerate_with(
        LISTINGS.into_iter().zip(texts),
        count,
        out,
        |place, ((_, name, description), text)| {
            let place = &mut *place;
            place.name = fixed_text(name);
            place.description = fixed_text(description);
            place.is_text = vk::TRUE;
            if place.p_data.is_null() {
                place.data_size = text.len() + 1;
                return;
            }
            is_cut |= place.data_size <= text.len();
            if let Some(room) = place.data_size.checked_sub(1) {
                let length = text.floor_char_boundary(room);
                let data = place.p_data.cast::<u8>();
                data.copy_from(text.as_ptr(), length);
                data.add(length).write(0);
                place.data_size = length + 1;
            }
        },
    );
    if is_cut {
        vk::Result::INCOMPLETE
    } else {
        outcome
    }
}
