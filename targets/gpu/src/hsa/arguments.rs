//! Lays out a launch's arguments in the kernarg segment, and checks them against the kernel's
//! metadata.

use shc_hsa::{Kernel, MAX_SEGMENT_BYTES, Parameter, ParameterKind};
use shc_support::HashMap;

use super::Launch;

/// The segment of a kernel that declares no size. What is not given reads as zero.
const UNDECLARED_BYTES: u32 = 4096;
const SEGMENT_ALIGNMENT: u32 = 16;

/// What a launch passes for a parameter of the kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// The address of device memory.
    Buffer {
        /// Where the buffer starts.
        address: u64,
        /// Its size, which a kernel of shc's is given too, to check accesses against.
        bytes: u32,
    },
    /// In little-endian order.
    Value(Vec<u8>),
    /// The address of this many bytes of LDS, which the launch adds.
    Lds(u32),
}

impl Argument {
    fn bytes(&self) -> u32 {
        match self {
            Self::Buffer { .. } => 8,
            Self::Value(bytes) => bytes.len().min(MAX_SEGMENT_BYTES as usize + 1) as u32,
            Self::Lds(_) => 4,
        }
    }

    fn fits(&self, parameter: &Parameter) -> bool {
        self.bytes() == parameter.bytes
            && match self {
                Self::Buffer { .. } => parameter.kind != ParameterKind::Lds,
                Self::Value(bytes) => {
                    parameter.kind == ParameterKind::Value
                        || bytes.iter().all(|&byte| byte == 0) && bytes.len() == 8
                }
                Self::Lds(_) => parameter.kind == ParameterKind::Lds,
            }
    }

    fn describe(&self) -> String {
        match self {
            Self::Buffer { .. } => describe(&ParameterKind::Buffer, 8),
            Self::Value(bytes) => describe(&ParameterKind::Value, bytes.len()),
            Self::Lds(_) => describe(&ParameterKind::Lds, 4),
        }
    }
}

fn describe(kind: &ParameterKind, bytes: usize) -> String {
    match kind {
        ParameterKind::Buffer => "a buffer".into(),
        ParameterKind::Lds => "a pointer to LDS".into(),
        _ => format!("a value of {bytes} bytes"),
    }
}

pub struct Segment {
    pub bytes: Vec<u8>,
    /// With the kernel's own.
    pub lds_bytes: u32,
}

impl Segment {
    pub fn new(kernel: &Kernel, launch: &Launch) -> Result<Self, String> {
        let declared = kernel.descriptor().get("kernarg_size");
        let own_lds = kernel.descriptor().get("group_segment_fixed_size");
        let parameters = kernel
            .signature()
            .map(|signature| &signature.parameters[..]);
        let size = match parameters {
            Some(parameters) => parameters
                .iter()
                .map(Parameter::end)
                .fold(declared, u32::max),
            None if declared == 0 => UNDECLARED_BYTES,
            None => declared,
        };
        if size > MAX_SEGMENT_BYTES {
            return Err(format!(
                "the kernel has {size} bytes of arguments, and the limit is {MAX_SEGMENT_BYTES}"
            ));
        }
        let bytes = vec![0; size.next_multiple_of(SEGMENT_ALIGNMENT) as usize];
        let mut segment = Self {
            bytes,
            lds_bytes: own_lds.saturating_add(launch.lds_bytes),
        };
        match parameters {
            Some(parameters) => segment.fill(parameters, launch, own_lds)?,
            None => segment.pack(&launch.arguments, size)?,
        }
        Ok(segment)
    }

    /// Without metadata, each argument follows the last at its natural alignment.
    fn pack(&mut self, arguments: &[Argument], size: u32) -> Result<(), String> {
        let mut end = 0u32;
        for (argument, number) in arguments.iter().zip(1..) {
            let offset = end.next_multiple_of(1 << argument.bytes().trailing_zeros().min(3));
            end = offset + argument.bytes();
            if end > size {
                return Err(format!(
                    "argument {number} ends past the {size} bytes of arguments that the kernel takes"
                ));
            }
            self.put(offset, argument, SEGMENT_ALIGNMENT);
        }
        Ok(())
    }

    fn fill(
        &mut self,
        parameters: &[Parameter],
        launch: &Launch,
        own_lds: u32,
    ) -> Result<(), String> {
        let (implied, explicit): (Vec<_>, Vec<_>) =
            parameters.iter().partition(|it| it.is_implied());
        if let Some(other) = explicit
            .iter()
            .find(|it| matches!(it.kind, ParameterKind::Other(_)))
        {
            return Err(format!(
                "arguments of kind {} are not supported",
                other.kind
            ));
        }
        let mut sizes = HashMap::default();
        for (argument, (parameter, offset)) in launch
            .arguments
            .iter()
            .zip(places(&explicit, &launch.arguments)?)
        {
            self.put(offset, argument, parameter.alignment);
            if let Argument::Buffer { bytes, .. } = *argument {
                sizes.insert(parameter.name.as_str(), bytes);
            }
        }
        for parameter in implied {
            let value = match parameter.buffer_measured() {
                Some(buffer) => sizes.get(buffer).copied().unwrap_or(0),
                None => hidden_value(parameter.kind.name(), launch, self.lds_bytes - own_lds),
            };
            self.write(
                parameter.offset,
                &value.to_le_bytes()[..parameter.bytes.min(4) as usize],
            );
        }
        Ok(())
    }

    fn put(&mut self, offset: u32, argument: &Argument, lds_alignment: u32) {
        match argument {
            Argument::Buffer { address, .. } => self.write(offset, &address.to_le_bytes()),
            Argument::Value(bytes) => self.write(offset, bytes),
            Argument::Lds(bytes) => {
                let address = self
                    .lds_bytes
                    .checked_next_multiple_of(lds_alignment.max(1))
                    .unwrap_or(u32::MAX);
                self.lds_bytes = address.saturating_add(*bytes);
                self.write(offset, &address.to_le_bytes());
            }
        }
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) {
        self.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// The others are zero: offsets, remainders, and the addresses of services such as `printf`.
fn hidden_value(kind: &str, launch: &Launch, added_lds: u32) -> u32 {
    let along = |prefix: &str| {
        ["x", "y", "z"]
            .iter()
            .position(|&axis| kind.strip_prefix(prefix) == Some(axis))
    };
    match kind {
        "hidden_grid_dims" => launch.dimensions(),
        "hidden_dynamic_lds_size" => added_lds,
        _ if let Some(axis) = along("hidden_block_count_") => launch.grid()[axis],
        _ if let Some(axis) = along("hidden_group_size_") => launch.group_size[axis],
        _ => 0,
    }
}

/// For each argument, the parameter in which it starts and its offset in the segment.
fn places<'a>(
    parameters: &[&'a Parameter],
    arguments: &[Argument],
) -> Result<Vec<(&'a Parameter, u32)>, String> {
    let wanted = |parameter: &Parameter| {
        let what = describe(&parameter.kind, parameter.bytes as usize);
        match parameter.quoted_name() {
            Some(name) => format!("{what} ({name})"),
            None => what,
        }
    };
    if parameters.len() == arguments.len() {
        return match parameters
            .iter()
            .zip(arguments)
            .zip(1..)
            .find(|((parameter, argument), _)| !argument.fits(parameter))
        {
            Some(((parameter, argument), number)) => Err(format!(
                "argument {number} must be {}, but is {}",
                wanted(parameter),
                argument.describe()
            )),
            None => Ok(parameters
                .iter()
                .map(|&parameter| (parameter, parameter.offset))
                .collect()),
        };
    }
    regrouped(parameters, arguments).ok_or_else(|| {
        let lines = parameters
            .iter()
            .zip(1..=64)
            .map(|(parameter, number)| format!("\n    {number}: {}", wanted(parameter)));
        format!(
            "the kernel takes {} arguments, not {}{}",
            parameters.len(),
            arguments.len(),
            lines.collect::<String>()
        )
    })
}

/// The members of a struct may be given one by one, and one value may cover several that adjoin.
fn regrouped<'a>(
    mut parameters: &[&'a Parameter],
    arguments: &[Argument],
) -> Option<Vec<(&'a Parameter, u32)>> {
    let mut places = Vec::new();
    let mut filled = 0;
    for argument in arguments {
        let first = *parameters.first()?;
        places.push((first, first.offset + filled));
        let end = first.offset + filled + argument.bytes();
        let covered = match argument {
            _ if filled == 0 && argument.fits(first) => 1,
            _ if first.kind != ParameterKind::Value || matches!(argument, Argument::Lds(_)) => {
                return None;
            }
            _ if end <= first.end() => usize::from(end == first.end()),
            Argument::Value(_) if filled == 0 => {
                let adjoins = |pair: &&[&Parameter]| {
                    pair[1].kind == ParameterKind::Value && pair[0].end() == pair[1].offset
                };
                2 + parameters
                    .windows(2)
                    .take_while(adjoins)
                    .position(|pair| pair[1].end() == end)?
            }
            _ => return None,
        };
        parameters = &parameters[covered..];
        filled = if covered == 0 { end - first.offset } else { 0 };
    }
    parameters.is_empty().then_some(places)
}
