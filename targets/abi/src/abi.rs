//! A calling convention as one value: where a shader finds all that its caller gives it.
//!
//! | | [`Abi::vulkan`] | [`Abi::hsa`] |
//! |---|---|---|
//! | Descriptors | Stored in tables, as a [`Convention`] says | Built from kernel arguments |
//! | Push constants | In user SGPRs, or behind `push_address` | Among the kernel arguments |
//! | Workgroup counts | In SGPRs, or behind `grid_address` | Among the hidden arguments |
//! | Base of scratch | `scratch`, or a relocation | `flat_scratch_init` |
//!
//! Both give registers only to the arguments that a shader reads, besides those that a convention
//! fixes. [`Abi::with_args`] fixes them all instead, as the `args:` line of NIR from RADV does.

use crate::{AddressSize, Convention, DynamicBuffers, OtherArgs, ScratchBase};
use crate::{Arg, ArgKind, MAX_USER_SGPRS, Stage};
use crate::{BindingLayout, DescriptorKind, Kernargs, lay_out_as_radv};
use shc_isa::{Config, ScratchSetup};
use shc_support::Diagnostic;
use smallvec::SmallVec;

/// A calling convention, for one chip and wave size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Abi {
    /// The chip and the wave size, which decide what the hardware itself delivers.
    pub config: Config,
    /// The hardware stage, of which only the kind counts.
    pub stage: Stage,
    /// The arguments whose registers the caller has decided.
    pub fixed: SmallVec<[Arg; 24]>,
    /// Where the others arrive.
    pub registers: Registers,
    /// Where each binding's descriptors lie, in order of set and binding. Under HSA a set is in no
    /// memory, and an offset only says which buffer is meant.
    pub bindings: SmallVec<[BindingLayout; 16]>,
    /// Where the push constants lie. Some of them may arrive in SGPRs as well.
    pub push_constants: Location,
    /// Where the descriptors of dynamic buffers lie.
    pub dynamic_buffers: Location,
    /// The size of the addresses of tables, unless a fixed argument has another.
    pub address_size: AddressSize,
    /// Where the three workgroup counts are.
    pub grid: Grid,
    /// The high half of every address that is passed as 32 bits.
    pub address_high: u32,
    /// How a wave reaches its scratch memory.
    pub scratch: Scratch,
    /// The kernarg segment, if the launch has one.
    pub kernargs: Option<Kernargs>,
}

/// Where the arguments arrive that the caller has not fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Registers {
    /// There are none.
    Fixed,
    /// The compiler lists only what the hardware writes.
    SystemOnly,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scratch {
    /// The argument that holds the base for all waves.
    pub base: Option<ArgKind>,
    /// The one that holds this wave's offset. Without it, the hardware has set the address up.
    pub wave_offset: Option<ArgKind>,
    /// Whether both are to go from a shader that turns out to use no scratch memory.
    pub is_optional: bool,
}

impl Default for Abi {
    fn default() -> Self {
        Self::vulkan(Config::default(), &Convention::new(), [])
    }
}

impl Abi {
    /// A driver's convention for a compute shader, as [`Abi::of_stage`] has it.
    pub fn vulkan(
        config: Config,
        convention: &Convention,
        declared: impl IntoIterator<Item = BindingLayout>,
    ) -> Self {
        Self::of_stage(config, Stage::default(), convention, declared)
    }

    /// A driver's convention, which must have passed its checks. `declared` are the bindings that
    /// are laid out if it lists none.
    pub fn of_stage(
        config: Config,
        stage: Stage,
        convention: &Convention,
        declared: impl IntoIterator<Item = BindingLayout>,
    ) -> Self {
        let mut bindings = SmallVec::new();
        match &convention.bindings {
            Some(listed) => {
                bindings.extend_from_slice(listed);
                bindings.sort_unstable_by_key(|entry: &BindingLayout| (entry.set, entry.binding));
            }
            None => {
                bindings.extend(declared);
                lay_out_as_radv(&mut bindings);
            }
        }
        let mut abi = Self {
            config,
            stage,
            fixed: convention.args_in(stage).collect(),
            registers: match convention.other_args {
                OtherArgs::Chosen => Registers::InVulkanOrder,
                OtherArgs::Refused => Registers::SystemOnly,
            },
            bindings,
            push_constants: Location::at(ArgKind::PushAddress),
            dynamic_buffers: match convention.dynamic_buffers {
                DynamicBuffers::InOwnTable => Location::at(ArgKind::DynamicAddress),
                DynamicBuffers::AfterPushConstants { offset } => Location {
                    address: ArgKind::PushAddress,
                    offset,
                },
            },
            address_size: convention.address_size,
            grid: if config.info().grid_in_sgprs {
                Grid::InRegisters
            } else {
                Grid::InMemory(Location::at(ArgKind::GridAddress))
            },
            address_high: convention.address_high,
            scratch: Scratch::default(),
            kernargs: None,
        };
        abi.follow_fixed_grid();
        abi.scratch = abi.scratch_by(convention.scratch);
        abi
    }

    fn scratch_by(&self, way: ScratchBase) -> Scratch {
        let set_by_code = self.config.info().scratch_setup != ScratchSetup::Preset;
        let base = self.stage.scratch_base();
        let is_kept = way == ScratchBase::Always || self.fixes(base);
        let is_passed = is_kept || (way == ScratchBase::WhenUsed && set_by_code);
        Scratch {
            base: (is_passed && self.can_pass(base)).then_some(base),
            wave_offset: set_by_code.then_some(ArgKind::ScratchOffset),
            // In an NGG stage both have registers of their own, so nothing is gained without them.
            is_optional: set_by_code && !is_kept && self.stage.takes_user_sgprs(base),
        }
    }

    /// HSA's convention, in which all that the caller gives lies in the kernarg segment.
    pub fn hsa(config: Config, kernargs: Kernargs) -> Self {
        let set_by_code = config.info().scratch_setup != ScratchSetup::Preset;
        let in_segment = |offset| Location {
            address: ArgKind::KernargAddress,
            offset,
        };
        let buffers = (kernargs.bindings.iter())
            .map(|it| BindingLayout::new(it.set, it.binding, DescriptorKind::Buffer, it.count));
        let usual = Self::vulkan(config, &Convention::new(), buffers);
        Self {
            registers: Registers::InHsaOrder {
                preloaded_dwords: 0,
            },
            push_constants: in_segment(kernargs.push_offset()),
            grid: Grid::InMemory(in_segment(kernargs.grid_offset())),
            scratch: Scratch {
                base: set_by_code.then_some(ArgKind::FlatScratchInit),
                wave_offset: set_by_code.then_some(ArgKind::ScratchOffset),
                is_optional: false,
            },
            kernargs: Some(kernargs),
            ..usual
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
        self.fixed = SmallVec::from_slice(args);
        self.registers = Registers::Fixed;
        self.follow_fixed_grid();
        if args
            .iter()
            .any(|arg| arg.kind.is_table_address() && arg.dwords == 2)
        {
            self.address_size = AddressSize::Bits64;
        }
        self.scratch = Scratch {
            base: [self.stage.scratch_base(), ArgKind::FlatScratchInit]
                .into_iter()
                .find(|&kind| self.fixes(kind)),
            wave_offset: self.scratch.wave_offset.filter(|&kind| self.fixes(kind)),
            is_optional: false,
        };
        self
    }

    fn follow_fixed_grid(&mut self) {
        match [ArgKind::Grid, ArgKind::GridAddress].map(|kind| self.fixes(kind)) {
            [true, false] => self.grid = Grid::InRegisters,
            [false, true] => self.grid = Grid::InMemory(Location::at(ArgKind::GridAddress)),
            _ => {}
        }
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

    /// Whether the caller has decided where this argument arrives.
    pub fn fixes(&self, kind: ArgKind) -> bool {
        self.fixed.iter().any(|arg| arg.kind == kind)
    }

    /// Whether a shader can have this argument.
    pub fn can_pass(&self, kind: ArgKind) -> bool {
        self.fixes(kind) || self.registers.accepts(self.stage, kind)
    }
}

impl Registers {
    /// Whether the compiler may add this argument to those that are fixed.
    pub fn accepts(self, stage: Stage, kind: ArgKind) -> bool {
        match self {
            Self::Fixed => false,
            Self::SystemOnly => !stage.takes_user_sgprs(kind),
            Self::InVulkanOrder | Self::InHsaOrder { .. } => true,
        }
    }
}

impl Location {
    /// The very place that an argument points to.
    pub const fn at(address: ArgKind) -> Self {
        Self { address, offset: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn a_set_has_no_gaps_in_whatever_order_it_is_listed() {
        let layout = [(1, 9, 1), (0, 7, 1), (0, 1, 3)];
        let layout = layout.map(|(set, binding, count)| {
            BindingLayout::new(set, binding, DescriptorKind::Buffer, count)
        });
        let abi = Abi::vulkan(Config::default(), &Convention::new(), layout);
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
