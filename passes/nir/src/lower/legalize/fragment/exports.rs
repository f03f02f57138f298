//! The exports that end a fragment shader: the depth first, then the colours, and the last with
//! `done` and the mask of the pixels that survive.

use super::Fragment;
use super::colors::{Colors, arranged, is_packed};
use crate::lower::legalize::graphics::{Channels, Outputs, export, mask_of, vector_of};
use arrayvec::ArrayVec;
use shc_abi::{ExportFormat, FragmentEffects, MAX_COLOR_TARGETS};
use shc_isa::Generation;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

const LAST: ExportFlags = ExportFlags::DONE.union(ExportFlags::VALID_MASK);

#[derive(Clone, Copy)]
struct Pending {
    target: u8,
    format: ExportFormat,
    channels: Channels,
}

/// The format of the depth export that has these of the `WRITES_` effects.
pub fn depth_format(effects: FragmentEffects) -> ExportFormat {
    let depth = effects.contains(FragmentEffects::WRITES_DEPTH);
    let stencil = effects.contains(FragmentEffects::WRITES_STENCIL);
    let mask = effects.contains(FragmentEffects::WRITES_SAMPLE_MASK);
    let alpha = effects.contains(FragmentEffects::WRITES_COVERAGE_ALPHA);
    if alpha && (stencil || mask) || mask && depth {
        ExportFormat::Rgba32
    } else if alpha {
        ExportFormat::Ra32
    } else if mask {
        ExportFormat::Uint16
    } else if stencil {
        ExportFormat::Rg32
    } else if depth {
        ExportFormat::R32
    } else {
        ExportFormat::None
    }
}

impl Fragment<'_> {
    pub fn end(&mut self, s: &mut Simplifier, outputs: &Outputs) -> Result<(), Diagnostic> {
        if !s.is_reachable() {
            return Ok(());
        }
        let mut pending = ArrayVec::<Pending, { MAX_COLOR_TARGETS + 1 }>::new();
        pending.extend(self.depth(s, outputs));
        let colors = self.colors(s, outputs);
        pending.extend(colors.map_err(|cause| Diagnostic::at(s.source as usize, cause))?);

        let is_early = self.generation() < Generation::Gfx11;
        let effects = self.interface.effects;
        // Only an export tells the hardware which pixels were killed, and gfx9 always awaits one.
        if pending.is_empty()
            && (self.generation() == Generation::Gfx9 || effects.contains(FragmentEffects::KILLS))
        {
            let target = if is_early {
                Export::NULL
            } else {
                Export::COLOR
            };
            export(s, target, Channels::default(), LAST);
        }
        let exchanges_sources = effects.contains(FragmentEffects::DUAL_SOURCE) && !is_early;
        let (plain, sources) = pending.split_at(pending.len() - 2 * usize::from(exchanges_sources));
        for (index, next) in plain.iter().enumerate() {
            let mut flags = ExportFlags::empty();
            flags.set(ExportFlags::COMPRESSED, is_early && is_packed(next.format));
            flags.set(LAST, index + 1 == pending.len());
            export(s, next.target, next.channels, flags);
        }
        if let [first, second] = sources {
            let data = [first, second].map(|source| vector_of(s, source.channels));
            let attrs = Attrs::Export(Export {
                target: Export::DUAL_SOURCE,
                write_mask: mask_of(first.channels),
                flags: LAST,
            });
            s.inst(Op::ExportDualSrcBlendAmd, Type::VOID, &data, attrs);
        }
        Ok(())
    }

    fn generation(&self) -> Generation {
        self.config.info().generation
    }

    fn depth(&mut self, s: &mut Simplifier, outputs: &Outputs) -> Option<Pending> {
        const STENCIL_SHIFT: u32 = 16;
        // Tests that have run already take nothing from the shader.
        let tests_later = !self
            .interface
            .effects
            .contains(FragmentEffects::EARLY_TESTS);
        let depth = outputs.scalar(s, Location::Depth).filter(|_| tests_later);
        let stencil = outputs.scalar(s, Location::Stencil).filter(|_| tests_later);
        let mask = outputs.scalar(s, Location::SampleMask);
        depth.or(stencil).or(mask)?;
        // From gfx11 on the alpha for coverage goes with the depth, if there is such an export.
        let has_alpha = self.state.alpha_to_coverage && self.generation() >= Generation::Gfx11;
        let alpha = has_alpha.then(|| {
            let (io, alpha) = alpha_of(s, outputs.at(Location::Color(0)));
            Outputs::widened(s, io.kind, alpha)
        });

        let effects = &mut self.interface.effects;
        effects.set(FragmentEffects::WRITES_DEPTH, depth.is_some());
        effects.set(FragmentEffects::WRITES_STENCIL, stencil.is_some());
        effects.set(FragmentEffects::WRITES_SAMPLE_MASK, mask.is_some());
        effects.set(FragmentEffects::WRITES_COVERAGE_ALPHA, has_alpha);
        let format = depth_format(*effects);
        self.interface.depth = format;
        let channels = if is_packed(format) {
            let stencil = stencil.map(|stencil| build!(s, (Ishl stencil STENCIL_SHIFT)));
            [stencil, mask, None, None]
        } else {
            arranged(self.generation(), format, [depth, stencil, mask, alpha])
        };
        Some(Pending {
            target: Export::DEPTH,
            format,
            channels,
        })
    }

    /// The export targets count only the attachments that get a colour.
    fn colors(
        &mut self,
        s: &mut Simplifier,
        outputs: &Outputs,
    ) -> Result<ArrayVec<Pending, MAX_COLOR_TARGETS>, String> {
        let second = outputs.at(Location::SecondColor);
        let has_two_sources = self.state.dual_source.unwrap_or(!second.is_empty());
        let colors = Colors::new(self.state, has_two_sources);
        let generation = self.generation();
        let mut pending = ArrayVec::new();
        for attachment in 0..if has_two_sources {
            1
        } else {
            MAX_COLOR_TARGETS
        } {
            let mut stores = ArrayVec::<(Io, Value), 8>::new();
            stores.extend(
                outputs
                    .at(Location::Color(attachment as u8))
                    .iter()
                    .copied(),
            );
            if attachment == 0 && self.state.alpha_to_coverage {
                let alpha = alpha_of(s, &stores);
                stores.retain(|(io, _)| io.component != alpha.0.component);
                stores.push(alpha);
            }
            let Some((io, _)) = stores.first() else {
                continue;
            };
            let layout = colors.layout(attachment, colors.target(attachment, io.kind))?;
            let mut channels = layout.encode(s, generation, &stores);
            if mask_of(channels) == 0 {
                continue;
            }
            let format = layout.format;
            let target = Export::COLOR + pending.len() as u8;
            self.interface.colors[attachment] = format;
            if !has_two_sources {
                pending.push(Pending {
                    target,
                    format,
                    channels,
                });
                continue;
            }
            // Both sources must have the same channels.
            let mut others = layout.encode(s, generation, second);
            for (first, second) in channels.iter_mut().zip(&mut others) {
                if first.or(*second).is_some() {
                    first.get_or_insert_with(|| s.constant(32, 0));
                    second.get_or_insert_with(|| s.constant(32, 0));
                }
            }
            self.interface.colors[1] = format;
            self.interface.effects |= FragmentEffects::DUAL_SOURCE;
            pending.push(Pending {
                target,
                format,
                channels,
            });
            pending.push(Pending {
                target: target + 1,
                format,
                channels: others,
            });
        }
        Ok(pending)
    }
}

/// The store of a colour's alpha. Where there is none, one of 1.0 keeps every sample covered.
fn alpha_of(s: &mut Simplifier, stores: &[(Io, Value)]) -> (Io, Value) {
    let stored = stores.iter().find(|(io, _)| io.component == 3).copied();
    stored.unwrap_or_else(|| {
        (
            Io::new(Location::Color(0), 3, TexelKind::Float),
            s.float(32, 1.0),
        )
    })
}
