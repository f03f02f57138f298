//! Launch arguments: what a wave finds in its registers, and how the `args:` line spells that.

use crate::MAX_SETS;
use std::fmt;
use std::str::FromStr;

/// The high half of every address that is passed as 32 bits, by default and under RADV.
pub const ADDRESS_HIGH: u32 = 0xffff_8000;
/// The most bytes of push constants.
pub const MAX_PUSH_BYTES: u32 = 256;
/// The SGPRs that a driver can fill, from `COMPUTE_USER_DATA_0` on.
pub const MAX_USER_SGPRS: u32 = 16;

/// What an argument holds when a wave starts. Axes count from 0 for x.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgKind {
    /// The scratch base: 48 address bits, with bit 63 set.
    Scratch,
    /// The low half of this descriptor set's address.
    Set(u8),
    /// The low half of the push constants' address.
    PushAddress,
    /// The push constant dword at this byte.
    Push(u16),
    /// The three workgroup counts.
    Grid,
    /// The address of the three workgroup counts.
    GridAddress,
    /// The workgroup id along an axis.
    Group(u8),
    /// Waves in the workgroup in bits 5:0; this wave's index in bits 24:20, or on gfx900 and
    /// gfx1010 in bits 11:6.
    GroupInfo,
    /// This wave's byte offset from the scratch base.
    ScratchOffset,
    /// The local invocation id along an axis.
    Local(u8),
    /// The local invocation id, 10 bits an axis.
    LocalPacked,
    /// Under HSA, the address of the kernarg segment.
    KernargAddress,
    /// Under HSA, the preloaded dword at this byte of that segment.
    Kernarg(u16),
    /// Under HSA, the scratch base as a plain address.
    FlatScratchInit,
    /// An SGPR that a log lists without saying what it holds. The code is right for the driver that
    /// wrote the log.
    Unnamed,
    /// An argument of a dump that came without its `args` line. Code that has one cannot be
    /// launched.
    Unknown,
}

const NAMES: [(&str, ArgKind); 17] = [
    ("scratch", ArgKind::Scratch),
    ("push_address", ArgKind::PushAddress),
    ("grid", ArgKind::Grid),
    ("grid_address", ArgKind::GridAddress),
    ("group_x", ArgKind::Group(0)),
    ("group_y", ArgKind::Group(1)),
    ("group_z", ArgKind::Group(2)),
    ("group_info", ArgKind::GroupInfo),
    ("scratch_offset", ArgKind::ScratchOffset),
    ("local_x", ArgKind::Local(0)),
    ("local_y", ArgKind::Local(1)),
    ("local_z", ArgKind::Local(2)),
    ("local_packed", ArgKind::LocalPacked),
    ("kernarg_address", ArgKind::KernargAddress),
    ("flat_scratch_init", ArgKind::FlatScratchInit),
    ("unnamed", ArgKind::Unnamed),
    ("unknown", ArgKind::Unknown),
];

impl ArgKind {
    /// Whether the driver writes it (a user SGPR), rather than the hardware.
    pub fn is_user(self) -> bool {
        use ArgKind::*;
        !matches!(
            self,
            Group(_) | GroupInfo | ScratchOffset | Local(_) | LocalPacked
        )
    }

    /// Whether it says what the argument holds.
    pub fn is_named(self) -> bool {
        !matches!(self, Self::Unnamed | Self::Unknown)
    }

    /// Whether it lies in VGPRs, and in how many registers.
    fn shape(self) -> Option<(bool, u8)> {
        match self {
            Self::Unknown => None,
            Self::Local(_) | Self::LocalPacked => Some((true, 1)),
            Self::Scratch | Self::GridAddress | Self::KernargAddress | Self::FlatScratchInit => {
                Some((false, 2))
            }
            Self::Grid => Some((false, 3)),
            _ => Some((false, 1)),
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        let numbered = |prefix| name.strip_prefix(prefix)?.parse::<u32>().ok();
        let set = numbered("set")
            .filter(|&set| set < MAX_SETS)
            .map(|set| Self::Set(set as u8));
        let byte = |prefix| {
            numbered(prefix)
                .filter(|&at| at < MAX_PUSH_BYTES && at % 4 == 0)
                .map(|at| at as u16)
        };
        let (push, kernarg) = (
            byte("push").map(Self::Push),
            byte("kernarg").map(Self::Kernarg),
        );
        NAMES
            .iter()
            .find(|(known, _)| *known == name)
            .map(|&(_, kind)| kind)
            .or(set)
            .or(push)
            .or(kernarg)
    }
}

impl fmt::Display for ArgKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set(set) => write!(f, "set{set}"),
            Self::Push(byte) => write!(f, "push{byte}"),
            Self::Kernarg(byte) => write!(f, "kernarg{byte}"),
            _ => f.write_str(
                NAMES
                    .iter()
                    .find(|(_, kind)| kind == self)
                    .ok_or(fmt::Error)?
                    .0,
            ),
        }
    }
}

/// One entry of the `args` line, such as `grid_address=s[5:6]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arg {
    /// What it holds.
    pub kind: ArgKind,
    /// Whether each lane has its own, in VGPRs. Otherwise it lies in SGPRs.
    pub in_vgprs: bool,
    /// The number of its first register.
    pub register: u8,
    /// How many registers it takes.
    pub dwords: u8,
}

impl Arg {
    /// An argument of a known kind that starts at `register`.
    pub fn new(kind: ArgKind, register: u8) -> Self {
        let (in_vgprs, dwords) = kind.shape().unwrap_or((false, 1));
        Self {
            kind,
            in_vgprs,
            register,
            dwords,
        }
    }

    /// Reads what follows `args:`. The error is the entry at fault and its cause.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, (&str, String)> {
        let mut args: Vec<Self> = Vec::new();
        for entry in text.split_whitespace() {
            let arg: Self = entry.parse().map_err(|cause| (entry, cause))?;
            let overlaps = |other: &Self| {
                other.in_vgprs == arg.in_vgprs
                    && other.register < arg.end()
                    && arg.register < other.end()
            };
            if let Some(other) = args.iter().find(|other| overlaps(other)) {
                return Err((entry, format!("`{arg}` shares a register with `{other}`")));
            }
            args.push(arg);
        }
        Ok(args)
    }

    /// The register after the last one.
    pub fn end(self) -> u8 {
        self.register + self.dwords
    }
}

impl FromStr for Arg {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const REGISTERS: u8 = 64;
        let lower = text.to_ascii_lowercase();
        let malformed =
            || format!("`{text}` is not an argument such as `set0=s2` or `scratch=s[0:1]`");
        let (name, place) = lower.split_once('=').ok_or_else(malformed)?;
        let kind = ArgKind::from_name(name).ok_or_else(|| {
            format!("unknown launch argument `{name}`: a shader cannot have arguments besides those of the convention")
        })?;
        let range = place
            .strip_prefix(['s', 'v'])
            .ok_or_else(malformed)?
            .trim_matches(['[', ']']);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (Ok(first), Ok(last)) = (first.parse::<u8>(), last.parse::<u8>()) else {
            return Err(malformed());
        };
        if last < first || last >= REGISTERS {
            return Err(format!(
                "`{text}` must name a rising range of the first {REGISTERS} registers"
            ));
        }
        let arg = Self {
            kind,
            in_vgprs: place.starts_with('v'),
            register: first,
            dwords: last - first + 1,
        };
        match kind.shape() {
            Some((in_vgprs, dwords)) if (in_vgprs, dwords) != (arg.in_vgprs, arg.dwords) => {
                Err(format!(
                    "`{name}` takes {dwords} {}",
                    if in_vgprs { "VGPR" } else { "SGPR(s)" }
                ))
            }
            _ => Ok(arg),
        }
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.kind, if self.in_vgprs { 'v' } else { 's' })?;
        match self.dwords {
            1 => write!(f, "{}", self.register),
            _ => write!(f, "[{}:{}]", self.register, self.end() - 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn arguments_print_as_they_were_written() {
        let text = "scratch=s[0:1] set1=s2 push_address=s3 push8=s4 grid_address=s[5:6] group_x=s7 local_packed=v0";
        let printed: Vec<_> = Arg::parse_list(text)
            .unwrap()
            .iter()
            .map(Arg::to_string)
            .collect();
        assert_eq!(printed.join(" "), text);
    }

    #[test]
    fn impossible_arguments_are_refused() {
        for text in [
            "set0=v0",
            "grid=s[0:1]",
            "push3=s0",
            "set0=s1 scratch=s[0:1]",
            "set0=s255",
            "set0",
        ] {
            assert!(Arg::parse_list(text).is_err(), "{text}");
        }
    }
}
