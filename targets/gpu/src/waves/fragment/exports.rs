//! Takes the exports of a fragment wave, and holds them to the rules and to the format registers.

use shc_isa::{ExportTarget, Generation};
use shc_sim::{Exported, Fault, FaultKind, POISON, lanes_of};
use shc_texture::half_to_float;

use super::registers::{ColourTarget, FragmentStage};
use crate::draw::{COLOUR_TARGETS, Fragment, ShadedQuad};
use crate::waves::{channels_of, rule};

/// The bit of the depth among those of the colour targets.
const DEPTH: u16 = 1 << COLOUR_TARGETS;

/// A field of `SPI_SHADER_COL_FORMAT` or `SPI_SHADER_Z_FORMAT`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Red,
    RedGreen,
    RedAlpha,
    Float16,
    Unorm16,
    Snorm16,
    Uint16,
    Sint16,
    Full,
}

impl Format {
    pub fn decode(code: u32) -> Result<Option<Self>, Fault> {
        use Format::*;
        const FROM_ONE: [Format; 9] = [
            Red, RedGreen, RedAlpha, Float16, Unorm16, Snorm16, Uint16, Sint16, Full,
        ];
        let reserved = || Fault::launch(format!("there is no export format {code}"));
        let format = |index: u32| FROM_ONE.get(index as usize).copied().ok_or_else(reserved);
        code.checked_sub(1).map(format).transpose()
    }

    /// A bit for each channel that it has.
    pub fn channels(self) -> u8 {
        match self {
            Self::Red => 0b0001,
            Self::RedGreen => 0b0011,
            Self::RedAlpha => 0b1001,
            _ => 0b1111,
        }
    }

    fn is_packed(self) -> bool {
        !matches!(
            self,
            Self::Red | Self::RedGreen | Self::RedAlpha | Self::Full
        )
    }

    /// A bit for each source of the instruction that it reads.
    fn sources(self, generation: Generation) -> u8 {
        let moves_alpha = self == Self::RedAlpha && generation > Generation::Gfx9;
        if self.is_packed() || moves_alpha {
            0b0011
        } else {
            self.channels()
        }
    }

    fn check(self, exported: &Exported, generation: Generation) -> Result<(), FaultKind> {
        let sources = self.sources(generation);
        let is_read = |index: usize| exported.sources[index].is_none() || sources >> index & 1 != 0;
        let is_compressed = self.is_packed() && generation < Generation::Gfx11;
        rule(
            (0..4).all(is_read) && exported.export.compressed == is_compressed,
            || "the export does not have the format that the registers give its target".into(),
        )
    }

    /// From the sources of one lane to four channels of 32 bits.
    #[inline]
    fn unpack(self, sources: [u32; 4], generation: Generation) -> [u32; 4] {
        let [first, second, ..] = sources;
        let halves = [first, first >> 16, second, second >> 16].map(|word| word as u16);
        match self {
            Self::RedAlpha if generation > Generation::Gfx9 => [first, POISON, POISON, second],
            Self::Red | Self::RedGreen | Self::RedAlpha | Self::Full => sources,
            Self::Float16 => halves.map(|half| half_to_float(half).to_bits()),
            Self::Unorm16 => halves.map(|half| (f32::from(half) / 65535.0).to_bits()),
            Self::Snorm16 => {
                halves.map(|half| (f32::from(half as i16) / 32767.0).max(-1.0).to_bits())
            }
            Self::Uint16 => halves.map(u32::from),
            Self::Sint16 => halves.map(|half| half as i16 as u32),
        }
    }
}

/// What one wave has exported.
pub struct Exports<'a> {
    stage: &'a FragmentStage,
    generation: Generation,
    pub quads: Vec<ShadedQuad>,
    /// The lanes that were started with a pixel.
    pub live: u64,
    /// The lanes that the wave has said survive.
    valid: Option<u64>,
    /// The lanes that were active in every export with data.
    complete: u64,
    /// A bit for each colour target that was exported, and [`DEPTH`].
    targets: u16,
    /// How many of the two exports for dual-source blending there have been.
    dual_exports: u8,
    is_done: bool,
}

impl<'a> Exports<'a> {
    pub fn new(stage: &'a FragmentStage) -> Self {
        let fragment = Fragment {
            colours: [[POISON; 4]; COLOUR_TARGETS],
            ..Fragment::default()
        };
        let quad = ShadedQuad {
            survivors: 0,
            fragments: [fragment; 4],
        };
        Self {
            stage,
            generation: stage.program.kernel.config.target.generation(),
            quads: vec![quad; stage.program.wave_size() / 4],
            live: 0,
            valid: None,
            complete: 0,
            targets: 0,
            dual_exports: 0,
            is_done: false,
        }
    }

    /// Forgets the last wave. Its data stays, since a survivor must export all of that anew.
    pub fn start(&mut self, live: u64) {
        self.live = live;
        self.valid = None;
        self.complete = u64::MAX;
        self.targets = 0;
        self.dual_exports = 0;
        self.is_done = false;
    }

    pub fn take(&mut self, exported: &Exported) -> Result<(), FaultKind> {
        let export = exported.export;
        rule(!self.is_done, || {
            "an export follows the one that has `done`".into()
        })?;
        self.is_done = export.done;
        if export.valid_mask || (export.done && self.generation >= Generation::Gfx11) {
            self.valid = Some(exported.exec);
        }
        let is_empty = exported.sources.iter().all(Option::is_none);
        let can_hang = exported.exec == 0 && !is_empty && self.generation >= Generation::Gfx10;
        rule(!can_hang, || {
            "an export has data but no active lane, which can hang the chip".into()
        })?;
        match export.target {
            ExportTarget::Null => Ok(()),
            // These stand for the null target where there is none.
            ExportTarget::Color(0) | ExportTarget::Depth if is_empty && export.done => Ok(()),
            ExportTarget::Color(index) => self.take_colour(exported, index.into()),
            ExportTarget::DualSource(parity) => self.take_both_sources(exported, parity),
            ExportTarget::Depth => self.take_depth(exported),
            _ => Err(no_such_target()),
        }
    }

    fn mark(&mut self, targets: u16, exported: &Exported) -> Result<(), FaultKind> {
        rule(self.targets & targets == 0, || {
            "the target is exported twice".into()
        })?;
        self.targets |= targets;
        self.complete &= exported.exec;
        Ok(())
    }

    fn colour_target(&self, index: usize, exported: &Exported) -> Result<ColourTarget, FaultKind> {
        let target = *self.stage.colours.get(index).ok_or_else(no_such_target)?;
        target.format.check(exported, self.generation)?;
        Ok(target)
    }

    fn set_colour(&mut self, target: ColourTarget, lane: usize, sources: [u32; 4]) {
        if let Some(attachment) = target.attachment {
            let colour = target.format.unpack(sources, self.generation);
            self.quads[lane / 4].fragments[lane % 4].colours[attachment] = colour;
        }
    }

    fn take_colour(&mut self, exported: &Exported, index: usize) -> Result<(), FaultKind> {
        let target = self.colour_target(index, exported)?;
        rule(index == 0 || !self.stage.needs_dual_targets, || {
            "from gfx1100 on, the colours for dual-source blending have targets of their own".into()
        })?;
        self.mark(1 << index, exported)?;
        for lane in lanes_of(exported.exec & self.live) {
            self.set_colour(target, lane, channels_of(exported, lane));
        }
        Ok(())
    }

    /// In each pair of lanes, the first export has both colours of the even pixel and the second
    /// those of the odd one. So each reads lanes that are idle.
    fn take_both_sources(&mut self, exported: &Exported, parity: u8) -> Result<(), FaultKind> {
        const EVEN_LANES: u64 = 0x5555_5555_5555_5555;
        rule(self.dual_exports == parity, || {
            "the two exports for dual-source blending must come once each, in order".into()
        })?;
        self.dual_exports += 1;
        self.mark(1 << parity, exported)?;
        for source in 0..2 {
            let target = self.colour_target(source, exported)?;
            for lane in lanes_of(exported.exec & self.live & EVEN_LANES << parity) {
                self.set_colour(target, lane, channels_of(exported, lane & !1 | source));
            }
        }
        Ok(())
    }

    fn take_depth(&mut self, exported: &Exported) -> Result<(), FaultKind> {
        let format = self.stage.depth_format.ok_or_else(no_such_target)?;
        format.check(exported, self.generation)?;
        rule(self.targets & !DEPTH == 0, || {
            "the depth is exported after a colour".into()
        })?;
        self.mark(DEPTH, exported)?;
        let controls = &self.stage.controls;
        // From gfx11 on, alpha-to-coverage looks nowhere else if there is a depth export.
        let has_alpha = self.generation >= Generation::Gfx11
            || format == Format::RedAlpha
            || (format == Format::Full && exported.sources[3].is_some());
        for lane in lanes_of(exported.exec & self.live) {
            let [depth, stencil, mask, alpha] =
                format.unpack(channels_of(exported, lane), self.generation);
            let fragment = &mut self.quads[lane / 4].fragments[lane % 4];
            fragment.depth = controls.exports_depth.then_some(f32::from_bits(depth));
            fragment.stencil = controls.exports_stencil.then_some(stencil as u8);
            fragment.sample_mask = controls.exports_sample_mask.then_some(mask & 0xffff);
            fragment.coverage_alpha = has_alpha.then_some(f32::from_bits(alpha));
        }
        Ok(())
    }

    /// Settles which pixels survive, when the wave ends.
    pub fn finish(&mut self) -> Result<(), FaultKind> {
        let stage = self.stage;
        let must_export = stage.has_targets() || self.generation == Generation::Gfx9;
        rule(self.is_done || !must_export, || {
            "the wave ends without an export that has `done`".into()
        })?;
        rule(self.valid.is_some() || !must_export, || {
            "no export has `vm`, which says which pixels survive".into()
        })?;
        let survivors = self.live & self.valid.unwrap_or(u64::MAX);
        rule(survivors == self.live || stage.controls.kills, || {
            "the wave drops pixels, but `DB_SHADER_CONTROL` lacks `KILL_ENABLE`".into()
        })?;
        if survivors != 0 {
            let has_data = |index: &usize| stage.colours[*index].attachment.is_some();
            let colours = (0..stage.colours.len()).filter(has_data);
            let depth = stage.depth_format.map_or(0, |_| DEPTH);
            let due = colours.fold(depth, |due, index| due | 1 << index);
            rule(due & !self.targets == 0 && self.dual_exports != 1, || {
                "a target that the format registers list is not exported".into()
            })?;
            rule(survivors & !self.complete == 0, || {
                "a pixel survives, though it was idle in an export".into()
            })?;
        }
        for (index, quad) in self.quads.iter_mut().enumerate() {
            quad.survivors = (survivors >> (4 * index)) as u8 & 0xf;
        }
        Ok(())
    }
}

fn no_such_target() -> FaultKind {
    FaultKind::Export("the registers give the stage no such target".into())
}
