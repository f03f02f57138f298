//! RSRC1 and RSRC2 of the graphics stages. They share their low fields with those of compute, and
//! each stage has the others in places of its own.

use super::delivery::{fixed_register, user_sgprs};
use super::{has, when};
use crate::{Arg, ArgKind, Requirements, Stage};
use shc_isa::{Generation, WorkgroupMode};
use shc_support::Diagnostic;

impl Requirements {
    /// RSRC1 and RSRC2 for a graphics stage. Whether `args` can be delivered is for
    /// [`check_graphics_args`](super::check_graphics_args) to say.
    pub fn encode_graphics(mut self, stage: Stage) -> Result<[u32; 2], Diagnostic> {
        // The hardware writes each argument, whether or not the code reads it.
        let end = |in_vgprs| {
            let args = self.args.iter().filter(|arg| arg.in_vgprs == in_vgprs);
            args.map(|arg| u32::from(arg.end())).max().unwrap_or(0)
        };
        self.vgprs = self.vgprs.max(end(true));
        self.sgprs = self.sgprs.max(end(false));
        self.check_counts()?;

        let generation = self.config.info().generation;
        let count = u32::from(user_sgprs(stage, &self.args));
        let sixth_count_bit = if generation == Generation::Gfx9 {
            28
        } else {
            27
        };
        let rsrc1 = self.rsrc1_of_any_stage();
        let rsrc2 = u32::from(self.scratch_bytes > 0)
            | (count % 32) << 1
            | (count / 32) << sixth_count_bit
            | self.shared_vgprs.div_ceil(8) << 28;
        let [own1, own2] = match stage {
            Stage::Vertex => self.of_legacy_vertex(),
            Stage::Hull { .. } => self.of_hull(),
            Stage::Geometry { .. } | Stage::Ngg { .. } => self.of_geometry(stage),
            _ => self.of_fragment(),
        };
        Ok([rsrc1 | own1, rsrc2 | own2])
    }

    /// `MEM_ORDERED`, which has loads and samples return in order, at this stage's bit. gfx12 has
    /// a counter for each, and no such bit.
    fn ordered_memory(&self, bit: u32) -> u32 {
        let generation = self.config.info().generation;
        when(
            matches!(generation, Generation::Gfx10 | Generation::Gfx11),
            1 << bit,
        )
    }

    /// The VGPRs that hold an argument.
    fn input_vgprs(&self) -> impl Iterator<Item = u32> {
        let is_input = |arg: &&Arg| arg.in_vgprs && arg.kind != ArgKind::Unused;
        self.args
            .iter()
            .filter(is_input)
            .map(|arg| arg.register.into())
    }

    fn of_legacy_vertex(&self) -> [u32; 2] {
        let last_input = self.input_vgprs().max().unwrap_or(0).min(3);
        [last_input << 24 | self.ordered_memory(27), 0]
    }

    fn lds_units(&self) -> u32 {
        const LDS_UNIT: u32 = 512;
        (self.shared_bytes).next_multiple_of(self.config.info().lds_granule) / LDS_UNIT
    }

    /// The two VGPRs of the control shader are always filled, and those of the vertex follow.
    fn of_hull(&self) -> [u32; 2] {
        const WGP_MODE: u32 = 1 << 26;
        let last_of_vertex = self
            .input_vgprs()
            .max()
            .unwrap_or(0)
            .saturating_sub(2)
            .min(3);
        [
            self.ordered_memory(24) | when(self.is_in_wgp_mode(), WGP_MODE) | last_of_vertex << 28,
            match self.config.info().generation {
                Generation::Gfx9 => self.lds_units() << 16,
                _ => self.lds_units() << 18,
            },
        ]
    }

    fn is_in_wgp_mode(&self) -> bool {
        self.mode == WorkgroupMode::Wgp && self.config.info().has_wgps()
    }

    /// The VGPRs of the primitive come first, and then those of the vertex. Each part has a field
    /// for the last one that is filled.
    fn of_geometry(&self, stage: Stage) -> [u32; 2] {
        const WGP_MODE: u32 = 1 << 27;
        let first_of_vertex = fixed_register(self.config, stage, ArgKind::VertexId);
        let first_of_vertex = first_of_vertex.map_or(0, u32::from);
        let of_primitive = self.input_vgprs().filter(|&vgpr| vgpr < first_of_vertex);
        let last_of_primitive = of_primitive.max().unwrap_or(0).min(3);
        let last_input = self.input_vgprs().max().unwrap_or(0);
        let last_of_vertex = last_input.saturating_sub(first_of_vertex).min(3);
        [
            self.ordered_memory(25)
                | when(self.is_in_wgp_mode(), WGP_MODE)
                | last_of_primitive << 29,
            last_of_vertex << 16 | self.lds_units() << 19,
        ]
    }

    fn of_fragment(&self) -> [u32; 2] {
        const LOAD_PROVOKING_VERTEX: u32 = 1 << 27;
        let provoking = when(
            has(&self.args, ArgKind::ProvokingVertex),
            LOAD_PROVOKING_VERTEX,
        );
        [self.ordered_memory(25) | provoking, 0]
    }
}
