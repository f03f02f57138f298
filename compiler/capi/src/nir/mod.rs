//! Builds NIR from C, for a front end that has neither SPIR-V nor text.
//!
//! A call that is misused does not stop the caller. The shader keeps the first such fault, ignores
//! every later call, and gives the fault when it is compiled.

mod attributes;
mod control;
mod graphics;
mod image;
mod values;

pub use attributes::*;
pub use control::*;
pub use graphics::*;
pub use image::*;
pub use values::*;

use crate::sized::{chosen, copy_known_fields};
use crate::{Failure, SHC_ERROR_INPUT, SHC_ERROR_INTERNAL, ShcStage, array, read_stage};
use shc::nir::{Builder, Denormals, DerivativeGroup, Info, Op, Rounding, Type, Value};
use shc::{Binding, BindingKind, Shader, ShaderStage};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A value of one shader. It is never 0, which a call gives if it has failed.
pub type ShcValue = u32;

/// What a shader asks of the floats of one width: one of the `SHC_FLOAT_` constants for denormals,
/// ORed with one for rounding. Without either, shc chooses.
pub type ShcFloatMode = u32;
/// Denormals keep their values.
pub const SHC_FLOAT_PRESERVE_DENORMALS: ShcFloatMode = 1;
/// They become zero.
pub const SHC_FLOAT_FLUSH_DENORMALS: ShcFloatMode = 2;
/// Results round to the nearest float, and from a tie to the even one.
pub const SHC_FLOAT_ROUND_TO_EVEN: ShcFloatMode = 4;
/// They round toward zero.
pub const SHC_FLOAT_ROUND_TO_ZERO: ShcFloatMode = 8;

/// Which four invocations make a quad for derivatives: 0 if there are none, or one of the
/// `SHC_DERIVATIVES_` constants.
pub type ShcDerivativeGroup = u32;
/// Two by two, by the local id.
pub const SHC_DERIVATIVES_QUADS: ShcDerivativeGroup = 1;
/// Four in a row, by the local index.
pub const SHC_DERIVATIVES_LINEAR: ShcDerivativeGroup = 2;

/// What holds for a shader as a whole. It grows as `ShcOptions` does.
#[repr(C)]
pub struct ShcShaderInfo {
    /// `sizeof(ShcShaderInfo)`.
    pub size: usize,
    /// The bytes that `load_constant` reads. They are copied.
    pub constant_data: *const c_void,
    /// How many they are.
    pub constant_size: usize,
    /// Of a compute shader: its invocations along x, y and z.
    pub workgroup_size: [u32; 3],
    /// Bytes of shared memory for a workgroup.
    pub shared_size: u32,
    /// Bytes of scratch memory for an invocation.
    pub scratch_size: u32,
    /// Bytes of push constants, or 0 if that is not known.
    pub push_size: u32,
    /// For floats of 16, 32 and 64 bits.
    pub float_modes: [ShcFloatMode; 3],
    /// Which four invocations make a quad.
    pub derivative_group: ShcDerivativeGroup,
    /// The default is compute.
    pub stage: ShcStage,
    /// Any of the `SHC_FRAGMENT_` constants.
    pub fragment_modes: u32,
    /// The clip distances that it writes or reads.
    pub clip_distances: u32,
    /// The cull distances, which follow those.
    pub cull_distances: u32,
    /// Of a tessellation or a geometry shader: what it takes and makes.
    pub primitives: graphics::ShcPrimitiveModes,
}

/// A shader that is being built. Only one thread may use it at a time.
pub struct ShcShader {
    info: Info,
    builder: Builder,
    open: Vec<control::Open>,
    /// The length of each binding that is used, by its set and number.
    bindings: BTreeMap<(u32, u32), u32>,
    /// The calls so far, by which a fault is placed.
    calls: u32,
    fault: Option<Failure>,
}

/// # Safety
/// As for `shc_shader_create`.
unsafe fn read_info(given: *const ShcShaderInfo) -> Result<Info, Failure> {
    if given.is_null() {
        return Err(Failure::argument("`info` is null"));
    }
    let given = unsafe { copy_known_fields(given, "ShcShaderInfo") }?;
    let mut info = match read_stage(given.stage)? {
        None | Some(ShaderStage::Compute) => Info::compute(given.workgroup_size),
        Some(stage @ (ShaderStage::GeometryCopy | ShaderStage::Task | ShaderStage::Mesh)) => {
            let cause = format!(
                "building a {stage} shader is not supported; give it as SPIR-V or as NIR text"
            );
            return Err(Failure::argument(cause));
        }
        Some(stage) => Info::graphics(stage),
    };
    given.primitives.read_into(&mut info)?;
    info.fragment = fragment_modes_of(given.fragment_modes)?;
    info.clip_distances = narrow(given.clip_distances, "clip_distances")?;
    info.cull_distances = narrow(given.cull_distances, "cull_distances")?;
    info.constant_data = unsafe {
        array(
            given.constant_data.cast(),
            given.constant_size,
            "constant_data",
        )
    }?
    .to_vec();
    info.shared_size = given.shared_size;
    info.scratch_size = given.scratch_size;
    info.push_size = given.push_size;
    for (mode, bits) in info.float_modes.iter_mut().zip(given.float_modes) {
        mode.denormals = chosen(
            &[Denormals::Any, Denormals::Preserve, Denormals::Flush],
            bits & 3,
            "float_modes",
        )?;
        mode.rounding = chosen(
            &[Rounding::Any, Rounding::NearestEven, Rounding::TowardZero],
            bits >> 2,
            "float_modes",
        )?;
    }
    let groups = [
        None,
        Some(DerivativeGroup::Quads),
        Some(DerivativeGroup::Linear),
    ];
    info.derivative_group = chosen(&groups, given.derivative_group, "derivative_group")?;
    Ok(info)
}

impl ShcShader {
    /// One call of the interface. It gives 0 if it or an earlier one has failed.
    ///
    /// # Safety
    /// `shader` must be null or valid.
    unsafe fn call(shader: *mut Self, work: impl FnOnce(&mut Self) -> Result<u32, Failure>) -> u32 {
        let Some(shader) = unsafe { shader.as_mut() }.filter(|shader| shader.fault.is_none())
        else {
            return 0;
        };
        shader.calls += 1;
        shader.builder.source = shader.calls;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(shader)));
        let panicked = |_| {
            Err(Failure(
                SHC_ERROR_INTERNAL,
                "a bug in shc: the builder panicked".into(),
            ))
        };
        outcome
            .unwrap_or_else(panicked)
            .unwrap_or_else(|Failure(status, cause)| {
                shader.fault = Some(Failure(status, format!("call {}: {cause}", shader.calls)));
                0
            })
    }

    /// A call that appends an instruction.
    ///
    /// # Safety
    /// `shader` must be null or valid.
    unsafe fn append(
        shader: *mut Self,
        work: impl FnOnce(&mut Self) -> Result<Value, Failure>,
    ) -> ShcValue {
        let appended = |shader: &mut Self| {
            shader.require_reachable()?;
            Ok(work(shader)?.0 + 1)
        };
        unsafe { Self::call(shader, appended) }
    }

    fn require_reachable(&self) -> Result<(), Failure> {
        if self.builder.is_reachable() {
            return Ok(());
        }
        Err(Failure::argument(
            "nothing reaches this place, so only an else or an end may come",
        ))
    }

    fn value(&self, value: ShcValue) -> Result<Value, Failure> {
        let known = value
            .checked_sub(1)
            .filter(|&index| (index as usize) < self.builder.function.insts.len());
        known
            .map(Value)
            .ok_or_else(|| Failure::argument(format_args!("the shader has no value {value}")))
    }

    /// # Safety
    /// `first` must be null, or point to `count` values.
    unsafe fn values(&self, first: *const ShcValue, count: usize) -> Result<Vec<Value>, Failure> {
        let given = unsafe { array(first, count, "operands") }?;
        given.iter().map(|&value| self.value(value)).collect()
    }

    /// A binding is as long as its constant indices show. With any other it is a run-time array.
    fn note_use(
        &mut self,
        BindingKind { set, binding, kind }: BindingKind,
        element: Option<&Value>,
    ) {
        let index = element.and_then(|&element| self.builder.function.constant(element));
        let needed = index.map_or(Binding::UNSIZED, |index| {
            index.min(u32::MAX.into()).saturating_add(1) as u32
        });
        let count = self.bindings.entry((set, binding)).or_insert(needed);
        let is_unsized = [*count, needed].contains(&Binding::UNSIZED);
        *count = if is_unsized {
            Binding::UNSIZED
        } else {
            needed.max(*count)
        };
        self.info.declare_kind(set, binding, kind);
    }

    /// The shader so far, if it is whole and valid.
    pub(crate) fn finished(&self) -> Result<Shader, Failure> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        if !self.open.is_empty() {
            return Err(Failure::argument(
                "the shader has an if, a loop or a scope without its end",
            ));
        }
        let mut shader = Shader::new(self.info.clone(), self.builder.function.clone());
        let binding = |(&(set, binding), &count)| Binding {
            set,
            binding,
            count,
        };
        shader.info.bindings = self.bindings.iter().map(binding).collect();
        shc::nir::validate(&shader).map_err(|fault| Failure(SHC_ERROR_INPUT, placed(fault)))?;
        Ok(shader)
    }
}

/// The offset of a built instruction is the number of the call that made it.
pub(crate) fn placed(fault: shc::Diagnostic) -> String {
    match fault.offset {
        Some(call @ 1..) => format!("call {call}: {}", fault.message),
        _ => fault.message,
    }
}

fn type_of(bits: u32, components: u32) -> Result<Type, Failure> {
    match (bits, components) {
        (0, 0) => Ok(Type::VOID),
        (1 | 8 | 16 | 32 | 64, 1..=16) => Ok(Type::vector(bits as u8, components as u8)),
        _ => Err(Failure::argument(format_args!(
            "there is no type of {components} components with {bits} bits"
        ))),
    }
}

fn op_of(op: ShcOp) -> Result<Op, Failure> {
    chosen(Op::ALL, op.wrapping_sub(1), "op")
        .map_err(|_| Failure::argument(format_args!("there is no op {op}")))
}

/// Starts an empty shader, which `shc_shader_destroy` frees. `shc_compile` takes it as
/// `SHC_LANGUAGE_SHADER`, and reports any fault of this call or of a later one. Its message then
/// starts with "call N: ", where the first call after this one is 1.
///
/// # Safety
/// `info` must be null or valid for its size, as must its pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_create(info: *const ShcShaderInfo) -> *mut ShcShader {
    let (info, fault) = match unsafe { read_info(info) } {
        Ok(info) => (info, None),
        Err(fault) => (Info::default(), Some(fault)),
    };
    Box::into_raw(Box::new(ShcShader {
        info,
        builder: Builder::new(),
        open: Vec::new(),
        bindings: BTreeMap::new(),
        calls: 0,
        fault,
    }))
}

/// Frees a shader. The binaries that were compiled from it stay valid.
///
/// # Safety
/// `shader` must be null, or come from `shc_shader_create` and not be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_destroy(shader: *mut ShcShader) {
    if !shader.is_null() {
        drop(unsafe { Box::from_raw(shader) });
    }
}
