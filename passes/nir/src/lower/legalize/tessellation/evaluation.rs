//! The inputs of an evaluation shader: its place in the domain, and its patch in the off-chip ring.

use super::{Agreed, offchip_block};
use crate::lower::legalize::Launch;
use crate::lower::legalize::merged::{Chunks, Indexed, part_of};
use shc_abi::{ArgKind, Domain, DomainOrigin, GraphicsState, Spacing, TessellationModes, Winding};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub struct Evaluation {
    agreed: Agreed,
    loaded: Chunks,
}

/// What the tessellator is to do. Its domain always has the origin at the upper left, and to mirror
/// a domain only turns its triangles over.
pub fn tessellator(info: &Info, state: &GraphicsState) -> TessellationModes {
    let modes = info.tessellation;
    let is_anticlockwise = modes.winding == Some(Winding::Anticlockwise);
    let is_mirrored = state.domain_origin == DomainOrigin::LowerLeft;
    let winding = match is_anticlockwise != is_mirrored {
        true => Winding::Anticlockwise,
        false => Winding::Clockwise,
    };
    TessellationModes {
        spacing: modes.spacing.or(Some(Spacing::Equal)),
        winding: Some(winding),
        ..modes
    }
}

impl Evaluation {
    pub fn plan(info: &Info) -> Result<Self, Diagnostic> {
        Ok(Self {
            agreed: Agreed::of(info)?,
            loaded: Chunks::default(),
        })
    }

    /// Loads the ring's descriptor where every use can share it. A missing argument is reported at
    /// the use.
    pub fn begin(s: &mut Simplifier, launch: &mut Launch) {
        offchip_block(s, launch).ok();
    }

    /// None for an op that reads no input.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        Ok(Some(match old[value].op {
            Op::LoadTessCoord => self.coordinates(s, launch)?,
            Op::LoadPrimitiveId => launch.argument(s, ArgKind::TessPatchId)?,
            Op::LoadPatchVerticesIn => s.constant(32, self.agreed.ring.points.count.into()),
            Op::LoadPerVertexInput | Op::LoadPatchInput
                if let Some(read) = Indexed::with_operands(old, value, args) =>
            {
                let dword = self.load(s, launch, read)?;
                part_of(s, Some(dword), read.io, old[value].ty)
            }
            _ => return Ok(None),
        }))
    }

    fn coordinates(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        let u = launch.argument(s, ArgKind::TessU)?;
        let v = launch.argument(s, ArgKind::TessV)?;
        let w = match self.agreed.domain {
            Domain::Triangles => {
                // Two patches must get the same weights along the edge that they share.
                s.flags = Flags::EXACT;
                build!(s, (Fadd (Fadd {s.float(32, 1.0)} (Fneg u)) (Fneg v)))
            }
            Domain::Quads | Domain::Isolines => s.float(32, 0.0),
        };
        Ok(s.vector(&[u, v, w]))
    }

    fn load(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        read: Indexed,
    ) -> Result<Value, Diagnostic> {
        let layout = &self.agreed.ring;
        let location = read.io.location;
        let patch = launch.argument(s, ArgKind::TessRelativePatchId)?;
        let base = layout.address_of(s, patch);
        let Some(spot) = layout.table(location).locate(s, base, read) else {
            let cause = format!("the `patch_record:` line lacks what this reads of {location}");
            return Err(Diagnostic::at(s.source as usize, cause));
        };
        let block = offchip_block(s, launch)?;
        Ok(self.loaded.dword(s, block, spot))
    }
}
