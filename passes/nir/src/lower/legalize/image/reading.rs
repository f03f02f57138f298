//! What a shader reads of each texel, so that a load can give no more than that.
//!
//! A load ends at its last channel that is read. It gives 16-bit floats if every use rounds to
//! those, and the shader leaves the manner of rounding open. Integers stay wide, since the
//! hardware would clamp them where a conversion cuts.

use super::ImageOp;
use crate::analysis::Liveness;
use shc_nir::simplify::{Simplifier, rounds_to_nearest};
use shc_nir::*;
use shc_support::HashMap;

#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// A bit for each component of the result that is read.
    components: u8,
    /// The uses of those components, and how many of them round to 16 bits.
    uses: u32,
    rounding_uses: u32,
}

#[derive(Default)]
pub struct Readings(HashMap<Value, Reading>);

fn leaves_halves_open(info: &Info) -> bool {
    let mode = info.float_mode(16);
    (mode.rounding, mode.denormals) == (Rounding::Any, Denormals::Any)
        && rounds_to_nearest(16, info)
        && info.keeps_denormals(16)
}

fn rounds_to_half(user: &Inst) -> bool {
    let converts = match user.op {
        Op::F2f => user.ty.bits == 16,
        op => op == Op::PackHalf2x16Split,
    };
    converts && !user.flags.contains(Flags::EXACT)
}

impl Readings {
    pub fn survey(&mut self, shader: &Shader, live: &Liveness, optimize: bool) {
        self.0.clear();
        let function = &shader.main;
        let may_round = optimize && leaves_halves_open(&shader.info);
        let is_texel = |value: Value| function[value].op.is(Properties::IMAGE);
        for user in function.values().filter(|&user| live.is_live(user)) {
            let inst = &function[user];
            let rounds = may_round && rounds_to_half(inst);
            for &arg in function.args(user) {
                if is_texel(arg) {
                    let reading = self.0.entry(arg).or_default();
                    if let Attrs::Swizzle(swizzle) = inst.attrs {
                        let picked = (0..inst.ty.components).map(|index| 1 << swizzle.get(index));
                        reading.components |= picked.fold(0, |mask, bit| mask | bit);
                        reading.uses += live.uses(user);
                    } else {
                        reading.components = u8::MAX;
                        reading.uses += 1;
                        reading.rounding_uses += u32::from(rounds);
                    }
                } else if rounds
                    && function[arg].op == Op::Mov
                    && let Some(reading) = self.0.get_mut(&function.args(arg)[0])
                {
                    reading.rounding_uses += 1;
                }
            }
        }
    }

    pub fn of(&self, load: Value) -> Reading {
        self.0.get(&load).copied().unwrap_or_default()
    }
}

impl Reading {
    fn reads(self, component: u8) -> bool {
        self.components >> component & 1 != 0
    }

    /// Makes a load, and gives a value of its old type in which the rest is undefined.
    pub fn load(self, s: &mut Simplifier, mut new: ImageOp) -> Value {
        let old = new.ty;
        let channels = old.components - u8::from(new.image.is_sparse);
        new.image.is_sparse &= self.reads(channels);
        // These two always give all of their result.
        let kept = match new.op {
            Op::Tg4 | Op::Lod => channels,
            _ => {
                (1..channels)
                    .rfind(|&channel| self.reads(channel))
                    .unwrap_or(0)
                    + 1
            }
        };
        new.ty.components = kept + u8::from(new.image.is_sparse);
        let is_rounded = (old.bits, new.image.kind) == (32, TexelKind::Float)
            && !matches!(new.op, Op::Lod | Op::FragmentMaskFetchAmd)
            && !new.image.is_sparse
            && self.uses > 0
            && self.uses == self.rounding_uses;
        if is_rounded {
            new.ty.bits = 16;
        }
        let loaded = new.emit(s);
        s.vector_of(old.components, |s, component| {
            if !self.reads(component) {
                return s.undef(old.bits);
            }
            let part = s.channel(
                loaded,
                if component == channels {
                    kept
                } else {
                    component
                },
            );
            // The simplifier cancels this against the rounding that follows.
            if is_rounded {
                build!(s, (F2f 32 part))
            } else {
                part
            }
        })
    }
}
