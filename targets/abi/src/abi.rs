//! A calling convention as one value: where a shader finds all that its caller gives it.
//!
//! | | [`Abi::vulkan`] | [`Abi::hsa`] |
//! |---|---|---|
//! | Descriptors | Stored in sets, each with its address in an SGPR | Built from kernel arguments |
//! | Push constants | In user SGPRs, or behind `push_address` | Among the kernel arguments |
//! | Workgroup counts | In SGPRs, or behind `grid_address` | Among the hidden arguments |
//! | Base of scratch | `scratch` | `flat_scratch_init` |
//!
//! Both give registers only to the arguments that a shader reads. [`Abi::with_args`] fixes the
//! registers instead, as the `args:` line of NIR from RADV does.

use crate::{ADDRESS_HIGH, Arg, ArgKind, MAX_USER_SGPRS};
use crate::{Binding, BindingLayout, DescriptorKind, Kernargs};
use shc_isa::{Config, ScratchSetup};
use shc_support::Diagnostic;
use smallvec::SmallVec;

/// A calling convention, for one chip and wave size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Abi {
    /// The chip and the wave size, which decide what the hardware itself delivers.
    pub config: Config,
    /// Where each argument arrives.
    pub registers: Registers,
    /// Where each binding's descriptors come from, in order of set and binding.
    pub bindings: SmallVec<[BindingLayout; 16]>,
    /// Where the push constants lie. Some of them may arrive in SGPRs as well.
    pub push_constants: Location,
    /// Where the three workgroup counts are.
    pub grid: Grid,
    /// The high half of every address that is passed as 32 bits.
    pub address_high: u32,
    /// How a wave reaches its scratch memory.
    pub scratch: Scratch,
    /// The kernarg segment, if the launch has one.
    pub kernargs: Option<Kernargs>,
}

/// Who decides which register an argument arrives in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(
    clippy::large_enum_variant,
    reason = "a compile is not to allocate for it"
)]
pub enum Registers {
    /// The caller has decided, and passes nothing but these.
    Fixed(SmallVec<[Arg; 32]>),
    /// The compiler lists what the shader reads, in the order that RADV uses.
    InVulkanOrder,
    /// The compiler lists what the shader reads, in the order in which an HSA launch fills them.
    InHsaOrder {
        /// So many dwords from the start of the kernarg segment also arrive in user SGPRs.
        preloaded_dwords: u32,
    },
}

/// A place in memory that the caller fills, and that no shader writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The argument that holds the address. One of 32 bits is completed by [`Abi::address_high`].
    pub address: ArgKind,
    /// Bytes from that address.
    pub offset: u32,
}

/// Where the workgroup counts are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grid {
    /// In the three SGPRs of [`ArgKind::Grid`].
    InRegisters,
    /// In three dwords of memory.
    InMemory(Location),
}

/// The arguments from which a wave works out the address of its scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scratch {
    /// The argument that holds the base for all waves.
    pub base: Option<ArgKind>,
    /// The one that holds this wave's offset. Without it, the hardware has set the address up.
    pub wave_offset: Option<ArgKind>,
}

impl Default for Abi {
    fn default() -> Self {
        Self::vulkan(Config::default(), &[])
    }
}

impl Abi {
    /// The default convention, which is RADV's for sets of plain buffers: a set holds its
    /// descriptors in order of binding, without gaps.
    pub fn vulkan(config: Config, layout: &[Binding]) -> Self {
        let set_by_code = config.info().scratch_setup != ScratchSetup::Preset;
        Self {
            config,
            registers: Registers::InVulkanOrder,
            bindings: pack(layout),
            push_constants: Location::at(ArgKind::PushAddress),
            grid: if config.info().grid_in_sgprs {
                Grid::InRegisters
            } else {
                Grid::InMemory(Location::at(ArgKind::GridAddress))
            },
            address_high: ADDRESS_HIGH,
            scratch: Scratch {
                // RADV keeps the pair even on a chip that does not need it.
                base: Some(ArgKind::Scratch),
                wave_offset: set_by_code.then_some(ArgKind::ScratchOffset),
            },
            kernargs: None,
        }
    }

    /// HSA's convention, in which all that the caller gives lies in the kernarg segment.
    pub fn hsa(config: Config, kernargs: Kernargs) -> Self {
        let set_by_code = config.info().scratch_setup != ScratchSetup::Preset;
        let in_segment = |offset| Location {
            address: ArgKind::KernargAddress,
            offset,
        };
        Self {
            config,
            registers: Registers::InHsaOrder {
                preloaded_dwords: 0,
            },
            bindings: pack(&kernargs.bindings),
            push_constants: in_segment(kernargs.push_offset()),
            grid: Grid::InMemory(in_segment(kernargs.grid_offset())),
            address_high: ADDRESS_HIGH,
            scratch: Scratch {
                base: set_by_code.then_some(ArgKind::FlatScratchInit),
                wave_offset: set_by_code.then_some(ArgKind::ScratchOffset),
            },
            kernargs: Some(kernargs),
        }
    }

    /// Has as many kernel arguments arrive in SGPRs as fit beside the segment's address.
    pub fn with_preloading(mut self) -> Result<Self, Diagnostic> {
        if !self.config.info().kernarg_preload {
            return Err(Diagnostic::new(format!(
                "{} cannot preload kernel arguments; gfx942 can",
                self.config.target
            )));
        }
        let room = MAX_USER_SGPRS - u32::from(Arg::new(ArgKind::KernargAddress, 0).dwords);
        let bytes = self.kernargs.as_ref().map_or(0, Kernargs::explicit_bytes);
        self.registers = Registers::InHsaOrder {
            preloaded_dwords: room.min(bytes / 4),
        };
        Ok(self)
    }

    /// Fixes the arguments to those of an `args:` line. Where there are two ways to pass a value,
    /// the line's way counts.
    pub fn with_args(mut self, args: &[Arg]) -> Self {
        let lists = |kind: &ArgKind| args.iter().any(|arg| arg.kind == *kind);
        match [ArgKind::Grid, ArgKind::GridAddress].map(|kind| lists(&kind)) {
            [true, false] => self.grid = Grid::InRegisters,
            [false, true] => self.grid = Grid::InMemory(Location::at(ArgKind::GridAddress)),
            _ => {}
        }
        self.scratch = Scratch {
            base: [ArgKind::Scratch, ArgKind::FlatScratchInit]
                .into_iter()
                .find(lists),
            wave_offset: self.scratch.wave_offset.filter(lists),
        };
        self.registers = Registers::Fixed(SmallVec::from_slice(args));
        self
    }

    /// Where a binding's descriptors come from, if the layout has it.
    pub fn binding(&self, set: u32, binding: u32) -> Option<BindingLayout> {
        let key = |entry: &BindingLayout| (entry.set, entry.binding);
        let index = self
            .bindings
            .partition_point(|entry| key(entry) < (set, binding));
        let entry = *self.bindings.get(index)?;
        (key(&entry) == (set, binding)).then_some(entry)
    }

    /// The argument that holds the local invocation id along an axis: its own, or the packed one.
    pub fn local_id(&self, axis: u8) -> ArgKind {
        let mut ways = [ArgKind::Local(axis), ArgKind::LocalPacked];
        if self.config.info().packed_local_ids {
            ways.reverse();
        }
        let listed = ways.into_iter().find(|&kind| self.fixes(kind));
        listed.unwrap_or(ways[0])
    }

    /// The SGPR argument that holds the dword at this byte of the kernarg segment, if one does.
    pub fn preloaded(&self, byte: u32) -> Option<ArgKind> {
        let kind = ArgKind::Kernarg(u16::try_from(byte).ok()?);
        let arrives = match self.registers {
            Registers::InHsaOrder { preloaded_dwords } => byte / 4 < preloaded_dwords,
            _ => self.fixes(kind),
        };
        arrives.then_some(kind)
    }

    fn fixes(&self, kind: ArgKind) -> bool {
        matches!(&self.registers, Registers::Fixed(args) if args.iter().any(|arg| arg.kind == kind))
    }
}

impl Location {
    /// The very place that an argument points to.
    pub const fn at(address: ArgKind) -> Self {
        Self { address, offset: 0 }
    }
}

/// Lays each set's descriptors out in order of binding, without gaps.
fn pack(layout: &[Binding]) -> SmallVec<[BindingLayout; 16]> {
    let place =
        |it: &Binding| BindingLayout::new(it.set, it.binding, DescriptorKind::Buffer, it.count);
    let mut bindings: SmallVec<[BindingLayout; 16]> = layout.iter().map(place).collect();
    bindings.sort_unstable_by_key(|entry| (entry.set, entry.binding));
    for set in bindings.chunk_by_mut(|a, b| a.set == b.set) {
        let mut next = 0u32;
        for entry in set {
            entry.offset = next;
            next = next.wrapping_add(entry.count.wrapping_mul(entry.stride));
        }
    }
    bindings
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn a_set_has_no_gaps_in_whatever_order_it_is_listed() {
        let layout = [(1, 9, 1), (0, 7, 1), (0, 1, 3)];
        let layout = layout.map(|(set, binding, count)| Binding {
            set,
            binding,
            count,
        });
        let abi = Abi::vulkan(Config::default(), &layout);
        let offset = |(set, binding)| abi.binding(set, binding).map(|entry| entry.offset);
        assert_eq!(
            [(0, 7), (1, 9), (0, 2)].map(offset),
            [Some(48), Some(0), None]
        );
    }

    #[test]
    fn an_args_line_overrules_what_the_chip_would_use() {
        let usual = Abi::default();
        assert_eq!(
            usual.grid,
            Grid::InMemory(Location::at(ArgKind::GridAddress))
        );
        assert_eq!(usual.local_id(0), ArgKind::Local(0));

        let fixed = usual.with_args(&Arg::parse_list("grid=s[0:2] local_packed=v0").unwrap());
        assert_eq!(fixed.grid, Grid::InRegisters);
        assert_eq!(fixed.local_id(0), ArgKind::LocalPacked);
        assert_eq!(fixed.scratch.base, None);
    }
}
