//! Graphics pipelines, from a fragment shader in text and a vertex shader that is built.

use pretty_assertions::assert_eq;
use shc_capi::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::slice::from_raw_parts;

const FRAGMENT: &str = "shader: MESA_SHADER_FRAGMENT
impl main {
    block b0:
    32 %0 = @load_input (component=0, dest_type=float32, io location=VARYING_SLOT_VAR7)
    @store_output (%0) (component=0, src_type=float32, io location=FRAG_RESULT_DATA0)
}
";
const R32_SFLOAT: u32 = 100;

/// Stores its attribute to the position, and to these locations.
unsafe fn vertex_shader(locations: &[u32]) -> *mut ShcShader {
    let place = |location_kind, location| ShcAttributes {
        size: size_of::<ShcAttributes>(),
        location_kind,
        location,
        ..Default::default()
    };
    unsafe {
        let shader = shc_shader_create(&ShcShaderInfo {
            size: size_of::<ShcShaderInfo>(),
            stage: SHC_STAGE_VERTEX,
            ..std::mem::zeroed()
        });
        let load = shc_op(c"load_input".as_ptr());
        let store = shc_op(c"store_output".as_ptr());
        let value = shc_shader_instruction(
            shader,
            load,
            32,
            1,
            null(),
            0,
            &place(SHC_LOCATION_ATTRIBUTE, 0),
        );
        let varyings = locations
            .iter()
            .map(|&location| place(SHC_LOCATION_VARYING, location));
        for output in varyings.chain([place(SHC_LOCATION_POSITION, 0)]) {
            shc_shader_instruction(shader, store, 0, 0, &value, 1, &output);
        }
        shader
    }
}

/// Calls `work` with a compiler, and the fragment and the vertex shader. Attribute 0 is in binding
/// 5.
fn with_stages<T>(
    locations: &[u32],
    work: impl FnOnce(*mut ShcCompiler, &[ShcStageSource; 2]) -> T,
) -> T {
    unsafe {
        let attribute = ShcVertexAttribute {
            binding: 5,
            format: R32_SFLOAT,
            ..std::mem::zeroed()
        };
        let color = ShcColorTarget {
            format: R32_SFLOAT,
            write_mask: 0xf,
            blending: 0,
        };
        let state = ShcGraphicsState {
            size: size_of::<ShcGraphicsState>(),
            attributes: &attribute,
            attribute_count: 1,
            colors: &color,
            color_count: 1,
            ..std::mem::zeroed()
        };
        let options = &ShcOptions {
            size: size_of::<ShcOptions>(),
            flags: SHC_VALIDATE,
            state: &state,
            ..std::mem::zeroed()
        };
        let vertex = vertex_shader(locations);
        let stages = [
            ShcStageSource {
                language: SHC_LANGUAGE_NIR,
                source: FRAGMENT.as_ptr().cast(),
                size: FRAGMENT.len(),
                options,
            },
            ShcStageSource {
                language: SHC_LANGUAGE_SHADER,
                source: vertex.cast(),
                size: 0,
                options,
            },
        ];
        let compiler = shc_compiler_create();
        let result = work(compiler, &stages);
        shc_compiler_destroy(compiler);
        shc_shader_destroy(vertex);
        result
    }
}

fn checked(
    compiler: *mut ShcCompiler,
    status: ShcStatus,
    pipeline: *mut ShcPipeline,
) -> Result<*mut ShcPipeline, String> {
    assert_eq!(pipeline.is_null(), status != SHC_SUCCESS);
    let message = unsafe { CStr::from_ptr(shc_compiler_message(compiler)) };
    (status == SHC_SUCCESS)
        .then_some(pipeline)
        .ok_or(message.to_string_lossy().into())
}

fn linked(locations: &[u32]) -> Result<*mut ShcPipeline, String> {
    with_stages(locations, |compiler, stages| {
        let mut pipeline = null_mut();
        let status = unsafe { shc_compile_pipeline(compiler, stages.as_ptr(), 2, &mut pipeline) };
        checked(compiler, status, pipeline)
    })
}

fn joined(locations: &[u32]) -> Result<*mut ShcPipeline, String> {
    with_stages(locations, |compiler, stages| unsafe {
        let binaries = stages.each_ref().map(|stage| {
            let mut binary = null_mut();
            shc_compile(
                compiler,
                stage.language,
                stage.source,
                stage.size,
                stage.options,
                &mut binary,
            );
            binary
        });
        let mut pipeline = null_mut();
        let status = shc_pipeline_create(compiler, binaries.as_ptr().cast(), 2, &mut pipeline);
        binaries
            .into_iter()
            .for_each(|binary| shc_binary_destroy(binary));
        checked(compiler, status, pipeline)
    })
}

unsafe fn stage<'a>(pipeline: *const ShcPipeline, index: usize) -> &'a ShcBinary {
    unsafe { &*from_raw_parts((*pipeline).stages, (*pipeline).stage_count)[index] }
}

unsafe fn bits(binary: &ShcBinary, name: &CStr) -> u32 {
    let mut registers = unsafe { from_raw_parts(binary.registers, binary.register_count) }.iter();
    registers
        .find(|write| unsafe { CStr::from_ptr(write.name) } == name)
        .unwrap()
        .bits
}

#[test]
fn a_pipeline_has_its_stages_in_order_with_their_registers() {
    const FLAT: u32 = 1 << 10;
    for (pipeline, parameter) in [(linked(&[2, 7]), 0), (joined(&[2, 7]), 1)] {
        let pipeline = pipeline.unwrap();
        unsafe {
            let vertex = stage(pipeline, 0);
            let fragment = stage(pipeline, 1);
            assert_eq!(
                [vertex.stage, fragment.stage],
                [SHC_STAGE_VERTEX, SHC_STAGE_FRAGMENT]
            );
            assert_eq!(vertex.vertex_buffers, 1 << 5);
            let args = from_raw_parts(vertex.args, vertex.arg_count);
            assert!(args.iter().any(|arg| arg.kind == SHC_ARG_VERTEX_BUFFERS));
            assert!(args.iter().all(|arg| arg.kind != SHC_ARG_UNKNOWN));
            assert_eq!(bits(fragment, c"SPI_PS_INPUT_CNTL_0"), FLAT | parameter);
            assert_eq!(bits(fragment, c"SPI_SHADER_COL_FORMAT"), 1);
            shc_pipeline_destroy(pipeline);
        }
    }
}

#[test]
fn a_mismatch_names_the_stage_the_line_and_the_location() {
    let message = linked(&[2]).unwrap_err();
    assert!(
        message.starts_with("stage 0: 4:") && message.contains("location 7"),
        "{message}"
    );
    assert!(joined(&[2]).unwrap_err().contains("location 7"));
}

#[test]
fn a_pipeline_goes_through_a_cache() {
    let key = |locations| {
        with_stages(locations, |compiler, stages| {
            let mut key = [0; 16];
            let status =
                unsafe { shc_pipeline_cache_key(compiler, stages.as_ptr(), 2, key.as_mut_ptr()) };
            assert_eq!(status, SHC_SUCCESS);
            key
        })
    };
    assert!(key(&[7]) == key(&[7]) && key(&[7]) != key(&[2, 7]));
    unsafe {
        let pipeline = linked(&[7]).unwrap();
        let mut size = 0;
        let bytes = shc_pipeline_bytes(pipeline, &mut size).cast();
        let mut again = null_mut();
        assert_eq!(
            shc_pipeline_from_bytes(bytes, size - 1, &mut again),
            SHC_ERROR_DAMAGED_BYTES
        );
        assert_eq!(
            shc_pipeline_from_bytes(bytes, size, &mut again),
            SHC_SUCCESS
        );
        for index in 0..2 {
            let words = |binary: &ShcBinary| from_raw_parts(binary.words, binary.word_count);
            assert_eq!(words(stage(again, index)), words(stage(pipeline, index)));
        }
        shc_pipeline_destroy(again);
        shc_pipeline_destroy(pipeline);
    }
}
