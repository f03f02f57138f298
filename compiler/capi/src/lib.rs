//! The C interface. `include/shc.h` is generated from this crate, comments included.

mod binary;
mod convention;
mod launch;
mod nir;
mod options;
mod pipeline;
mod sized;
mod state;

pub use binary::*;
pub use convention::*;
pub use launch::*;
pub use nir::*;
pub use options::*;
pub use pipeline::*;
pub use state::*;

use shc::{Compiler, Diagnostic, Error, Input, Shader};
use std::borrow::Cow;
use std::ffi::{CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended: `SHC_SUCCESS`, or one of the `SHC_ERROR_` constants.
pub type ShcStatus = u32;
/// The call did its work.
pub const SHC_SUCCESS: ShcStatus = 0;
/// A pointer is null, or an option has no meaning.
pub const SHC_ERROR_ARGUMENT: ShcStatus = 1;
/// The shader is malformed, unsupported or past a limit, or the convention is inconsistent.
pub const SHC_ERROR_INPUT: ShcStatus = 2;
/// A bug in shc. The compiler can still be used.
pub const SHC_ERROR_INTERNAL: ShcStatus = 3;
/// Some bytes are not a binary of shc's.
pub const SHC_ERROR_FOREIGN_BYTES: ShcStatus = 4;
/// They are a binary in a version of the format that a later release has written.
pub const SHC_ERROR_UNKNOWN_VERSION: ShcStatus = 5;
/// They have been cut short or changed.
pub const SHC_ERROR_DAMAGED_BYTES: ShcStatus = 6;

/// What a source is written in: one of the `SHC_LANGUAGE_` constants.
pub type ShcLanguage = u32;
/// A module, in either byte order and at any alignment.
pub const SHC_LANGUAGE_SPIRV: ShcLanguage = 0;
/// UTF-8 text that holds one shader. It needs no zero at its end.
pub const SHC_LANGUAGE_NIR: ShcLanguage = 1;
/// The source is a `ShcShader`, and its size is not used.
pub const SHC_LANGUAGE_SHADER: ShcLanguage = 2;

/// The memory of all passes, which later compiles use again. Only one thread may use it at a time.
#[derive(Default)]
pub struct ShcCompiler {
    compiler: Compiler,
    message: CString,
}

#[derive(Clone)]
struct Failure(ShcStatus, String);

impl Failure {
    fn argument(cause: impl ToString) -> Self {
        Self(SHC_ERROR_ARGUMENT, cause.to_string())
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// # Safety
/// `first` must be null, or point to `count` items.
unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(Failure::argument(format_args!("`{name}` is null"))),
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// What the caller gives to be compiled.
enum Source<'a> {
    Spirv(&'a [u8]),
    Text(Cow<'a, str>),
    Built(Box<Shader>),
}

impl Source<'_> {
    /// # Safety
    /// As for `shc_compile`.
    unsafe fn new(
        language: ShcLanguage,
        source: *const c_void,
        size: usize,
    ) -> Result<Self, Failure> {
        let bytes = || unsafe { array(source.cast(), size, "source") };
        match language {
            SHC_LANGUAGE_SPIRV => Ok(Self::Spirv(bytes()?)),
            SHC_LANGUAGE_NIR => Ok(Self::Text(String::from_utf8_lossy(bytes()?))),
            SHC_LANGUAGE_SHADER => {
                let shader = unsafe { source.cast::<ShcShader>().as_ref() };
                let shader = shader.ok_or_else(|| Failure::argument("`source` is null"))?;
                Ok(Self::Built(Box::new(shader.finished()?)))
            }
            _ => Err(Failure::argument(format_args!(
                "there is no language {language}"
            ))),
        }
    }

    fn input(&self) -> Input<'_> {
        match self {
            Self::Spirv(module) => Input::Spirv(module),
            Self::Text(text) => Input::NirText(text),
            Self::Built(shader) => Input::Nir(shader),
        }
    }

    /// The message of a fault, after its place if it has one.
    fn located(&self, fault: Diagnostic) -> String {
        match self {
            Self::Text(text) if let Some((line, column, _)) = fault.locate(text) => {
                format!("{line}:{column}: {fault}")
            }
            Self::Built(_) => nir::placed(fault),
            _ => fault.message,
        }
    }

    fn failure(&self, error: Error) -> Failure {
        match error {
            Error::Input(fault) => Failure(SHC_ERROR_INPUT, self.located(fault)),
            internal => Failure(SHC_ERROR_INTERNAL, internal.to_string()),
        }
    }
}

impl ShcCompiler {
    /// A call that gives what `work` makes in `*made`, or null. The header calls that `name`.
    ///
    /// # Safety
    /// Each pointer must be null or valid.
    unsafe fn make<T>(
        compiler: *mut Self,
        made: *mut *mut T,
        name: &str,
        work: impl FnOnce(&mut Compiler) -> Result<*mut T, Failure>,
    ) -> ShcStatus {
        if !made.is_null() {
            unsafe { made.write(std::ptr::null_mut()) };
        }
        let Some(compiler) = (unsafe { compiler.as_mut() }) else {
            return SHC_ERROR_ARGUMENT;
        };
        compiler.guard(|compiler| {
            let made = unsafe { made.as_mut() };
            let made = made.ok_or_else(|| Failure::argument(format_args!("`{name}` is null")))?;
            *made = work(&mut compiler.compiler)?;
            Ok(())
        })
    }

    /// A call that writes a cache key.
    ///
    /// # Safety
    /// Each pointer must be null or valid, and `key` for 16 bytes.
    unsafe fn write_key(
        compiler: *mut Self,
        key: *mut u8,
        hash: impl FnOnce() -> Result<[u8; 16], Failure>,
    ) -> ShcStatus {
        let Some(compiler) = (unsafe { compiler.as_mut() }) else {
            return SHC_ERROR_ARGUMENT;
        };
        compiler.guard(|_| {
            if key.is_null() {
                return Err(Failure::argument("`key` is null"));
            }
            unsafe { key.cast::<[u8; 16]>().write(hash()?) };
            Ok(())
        })
    }

    /// Turns any outcome of `work`, a panic too, into a status and a message.
    fn guard(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Failure>) -> ShcStatus {
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            self.compiler = Compiler::new();
            Err(Failure(
                SHC_ERROR_INTERNAL,
                "a bug in shc: the compiler panicked".into(),
            ))
        });
        let Failure(status, message) = outcome.err().unwrap_or(Failure(SHC_SUCCESS, String::new()));
        self.message = c_string(&message);
        status
    }
}

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn shc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Makes a compiler, which `shc_compiler_destroy` frees.
#[unsafe(no_mangle)]
pub extern "C" fn shc_compiler_create() -> *mut ShcCompiler {
    Box::into_raw(Box::default())
}

/// Frees a compiler. The binaries that it made stay valid.
///
/// # Safety
/// `compiler` must be null, or come from `shc_compiler_create` and not be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_compiler_destroy(compiler: *mut ShcCompiler) {
    if !compiler.is_null() {
        drop(unsafe { Box::from_raw(compiler) });
    }
}

/// Why the last compile failed, or "" if it did not. For NIR it starts with "line:column: " if the
/// fault has a place. The text lasts until the next compile.
///
/// # Safety
/// `compiler` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_compiler_message(compiler: *const ShcCompiler) -> *const c_char {
    unsafe { compiler.as_ref() }
        .map_or(c"`compiler` is null", |compiler| &compiler.message)
        .as_ptr()
}

/// Compiles `size` bytes of `source`. Null `options` are the defaults. On failure `*binary` is
/// null.
///
/// # Safety
/// Each pointer, here and in `options`, must be null or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_compile(
    compiler: *mut ShcCompiler,
    language: ShcLanguage,
    source: *const c_void,
    size: usize,
    options: *const ShcOptions,
    binary: *mut *mut ShcBinary,
) -> ShcStatus {
    let compile = |compiler: &mut Compiler| {
        let source = unsafe { Source::new(language, source, size) }?;
        let options = unsafe { read_options(options) }?;
        let compiled = compiler.compile(source.input(), &options);
        compiled
            .map(share_binary)
            .map_err(|error| source.failure(error))
    };
    unsafe { ShcCompiler::make(compiler, binary, "binary", compile) }
}

/// Writes 16 bytes to `key`, which are the same for two compiles only if those give the same
/// binary. They cover the source, every option and this build of the library. The hash is not
/// cryptographic.
///
/// # Safety
/// As for `shc_compile`. `key` must be null, or valid for 16 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_cache_key(
    compiler: *mut ShcCompiler,
    language: ShcLanguage,
    source: *const c_void,
    size: usize,
    options: *const ShcOptions,
    key: *mut u8,
) -> ShcStatus {
    let hash = || {
        let source = unsafe { Source::new(language, source, size) }?;
        let options = unsafe { read_options(options) }?;
        Ok(shc::cache_key(source.input(), &options))
    };
    unsafe { ShcCompiler::write_key(compiler, key, hash) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        let mut compiler = ShcCompiler::default();
        assert_eq!(compiler.guard(|_| panic!("on purpose")), SHC_ERROR_INTERNAL);
        assert!(compiler.message.to_string_lossy().contains("a bug in shc"));
        assert_eq!(
            (compiler.guard(|_| Ok(())), compiler.message.is_empty()),
            (SHC_SUCCESS, true)
        );
    }
}
