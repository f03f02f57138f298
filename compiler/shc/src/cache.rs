//! What a driver needs to cache binaries: a key for each compile, and its result as bytes.
//!
//! ```text
//! | magic, 4 bytes | version, 4 bytes | checksum of the rest, 8 bytes | the fields, by postcard |
//! ```

use crate::{Arg, Assumption, Binary, Binding, BindingKind, Config, Input, Options};
use crate::{Pipeline, Relocation, StageInput, Statistics, Symbol, UnmatchedInputs};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::hash::Hash;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Names this build of the compiler. It changes with any change to the source.
pub const BUILD: &str = env!("SHC_BUILD");

const BINARY_MAGIC: [u8; 4] = *b"shc\0";
const PIPELINE_MAGIC: [u8; 4] = *b"shcp";
/// Any change to [`Stored`], or to a type in it, needs a new one.
const VERSION: u32 = 2;

/// A key that is the same for two compiles only if they give the same binary. It covers the input,
/// every option and [`BUILD`].
///
/// The hash is not cryptographic, so keep apart the caches of programs that distrust each other.
pub fn cache_key(input: Input, options: &Options) -> [u8; 16] {
    let mut hasher = Xxh3::new();
    (BUILD, options, std::mem::discriminant(&input)).hash(&mut hasher);
    match input {
        Input::Spirv(module) => module.hash(&mut hasher),
        Input::NirText(text) | Input::MachineText(text) => text.hash(&mut hasher),
        Input::Nir(shader) => (shader.to_string(), shader.info.is_from_driver).hash(&mut hasher),
    }
    hasher.digest128().to_le_bytes()
}

/// The same for [`Compiler::compile_pipeline`](crate::Compiler::compile_pipeline).
pub fn pipeline_cache_key(stages: &[StageInput]) -> [u8; 16] {
    let mut hasher = Xxh3::new();
    for stage in stages {
        hasher.update(&cache_key(stage.input, stage.options));
    }
    hasher.digest128().to_le_bytes()
}

/// Why some bytes give no binary. A cache then compiles again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BytesError {
    /// They are not a binary of shc's.
    Foreign,
    /// They are in this version of the format, which a later release has written.
    UnknownVersion(u32),
    /// They have been cut short or changed.
    Damaged,
}

impl fmt::Display for BytesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign => f.write_str("the bytes are not a binary of shc's"),
            Self::UnknownVersion(version) => {
                write!(
                    f,
                    "the binary is in version {version} of the format, but this shc reads up to {VERSION}"
                )
            }
            Self::Damaged => f.write_str("the binary is cut short or damaged"),
        }
    }
}

impl std::error::Error for BytesError {}

/// A binary in plain types. What has a name is stored by it, so that an enum can grow anywhere.
#[derive(Serialize, Deserialize)]
struct Stored {
    target: String,
    wave_size: u32,
    words: Vec<[u8; 4]>,
    data_start: usize,
    relocations: Vec<(u32, String)>,
    args: Vec<String>,
    bindings: Vec<[u32; 3]>,
    kinds: Vec<(u32, u32, String)>,
    kernargs: Option<String>,
    workgroup_size: [u32; 3],
    rsrc: [u32; 3],
    tmpring_size: u32,
    dispatch_initiator: u32,
    statistics: Statistics,
    assumptions: Vec<Assumption>,
    interface: String,
}

impl Stored {
    fn of(binary: &Binary) -> Self {
        let relocation = |it: &Relocation| (it.word, it.symbol.name().into());
        let kind = |it: &BindingKind| (it.set, it.binding, it.kind.name().into());
        Self {
            target: binary.config.target.name().into(),
            wave_size: binary.config.wave_size,
            words: binary.words.iter().map(|word| word.to_le_bytes()).collect(),
            data_start: binary.data_start,
            relocations: binary.relocations.iter().map(relocation).collect(),
            args: binary.args.iter().map(Arg::to_string).collect(),
            bindings: binary
                .bindings
                .iter()
                .map(|it| [it.set, it.binding, it.count])
                .collect(),
            kinds: binary.kinds.iter().map(kind).collect(),
            kernargs: binary.kernargs.as_ref().map(ToString::to_string),
            workgroup_size: binary.workgroup_size,
            rsrc: binary.rsrc,
            tmpring_size: binary.tmpring_size,
            dispatch_initiator: binary.dispatch_initiator,
            statistics: binary.statistics,
            assumptions: binary.assumptions.clone(),
            interface: binary.interface.to_string(),
        }
    }

    /// None if a name is unknown, or an index lies outside the words.
    fn into_binary(self) -> Option<Binary> {
        let code_words = self.statistics.code_size as usize / 4;
        if code_words > self.data_start || self.data_start > self.words.len() {
            return None;
        }
        let relocation = |(word, name): (u32, String)| {
            let symbol = Symbol::named(&name)?;
            ((word as usize) < code_words).then_some(Relocation { word, symbol })
        };
        let kind = |(set, binding, name): (u32, u32, String)| {
            let kind = name.parse().ok()?;
            Some(BindingKind { set, binding, kind })
        };
        let binding = |[set, binding, count]: [u32; 3]| Binding {
            set,
            binding,
            count,
        };
        Some(Binary {
            config: Config::new(self.target.parse().ok()?, self.wave_size).ok()?,
            words: self.words.into_iter().map(u32::from_le_bytes).collect(),
            data_start: self.data_start,
            relocations: self
                .relocations
                .into_iter()
                .map(relocation)
                .collect::<Option<_>>()?,
            args: self
                .args
                .iter()
                .map(|arg| arg.parse().ok())
                .collect::<Option<_>>()?,
            bindings: self.bindings.into_iter().map(binding).collect(),
            kinds: self.kinds.into_iter().map(kind).collect::<Option<_>>()?,
            kernargs: self.kernargs.map(|text| text.parse()).transpose().ok()?,
            workgroup_size: self.workgroup_size,
            rsrc: self.rsrc,
            tmpring_size: self.tmpring_size,
            dispatch_initiator: self.dispatch_initiator,
            statistics: self.statistics,
            assumptions: self.assumptions,
            interface: self.interface.parse().ok()?,
        })
    }
}

fn seal(magic: [u8; 4], stored: &impl Serialize) -> Vec<u8> {
    let fields = postcard::to_allocvec(stored).expect("a vector has room for anything");
    let checksum = xxh3_64(&fields);
    [
        &magic[..],
        &VERSION.to_le_bytes(),
        &checksum.to_le_bytes(),
        &fields,
    ]
    .concat()
}

fn open<T: DeserializeOwned>(magic: [u8; 4], bytes: &[u8]) -> Result<T, BytesError> {
    let rest = bytes.strip_prefix(&magic).ok_or(BytesError::Foreign)?;
    let (&version, rest) = rest.split_first_chunk().ok_or(BytesError::Damaged)?;
    let lacking: &[u8] = match u32::from_le_bytes(version) {
        // It has only compute shaders, and ends before their interface.
        1 => b"\x04none",
        VERSION => &[],
        other => return Err(BytesError::UnknownVersion(other)),
    };
    let (&checksum, fields) = rest.split_first_chunk().ok_or(BytesError::Damaged)?;
    if u64::from_le_bytes(checksum) != xxh3_64(fields) {
        return Err(BytesError::Damaged);
    }
    postcard::from_bytes(&[fields, lacking].concat()).map_err(|_| BytesError::Damaged)
}

impl Binary {
    /// The whole binary, for [`Binary::from_bytes`] of this release or a later one.
    pub fn to_bytes(&self) -> Vec<u8> {
        seal(BINARY_MAGIC, &Stored::of(self))
    }

    /// The binary that [`Binary::to_bytes`] has written.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BytesError> {
        let stored: Stored = open(BINARY_MAGIC, bytes)?;
        stored.into_binary().ok_or(BytesError::Damaged)
    }
}

impl Pipeline {
    /// All its stages, for [`Pipeline::from_bytes`] of this release or a later one.
    pub fn to_bytes(&self) -> Vec<u8> {
        let stages: Vec<_> = self.stages.iter().map(Stored::of).collect();
        seal(PIPELINE_MAGIC, &stages)
    }

    /// The pipeline that [`Pipeline::to_bytes`] has written.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BytesError> {
        let stored: Vec<Stored> = open(PIPELINE_MAGIC, bytes)?;
        let stages: Option<_> = stored.into_iter().map(Stored::into_binary).collect();
        let pipeline =
            stages.and_then(|stages| Self::checked(stages, UnmatchedInputs::Undefined).ok());
        pipeline.ok_or(BytesError::Damaged)
    }
}
