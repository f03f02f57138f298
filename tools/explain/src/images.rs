//! The instructions that sample, read or write an image or a texel buffer, and the descriptors that
//! any access reads.

use crate::Explanation;
use crate::table::{counted, table};
use shc::research::isa::{self, Access, Format, Space};
use shc::research::machine::{ImageSources, InstId, Program, Temp};
use shc_support::HashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const HEADINGS: [&str; 9] = [
    "count",
    "loop depth",
    "instruction",
    "channels",
    "address",
    "value",
    "place",
    "made by",
    "source",
];

/// What the instructions that share a row have in common. Those in the deepest loops come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    loop_depth: Reverse<usize>,
    /// Its origin, as [`Explanation::describe`] gives it.
    description: [String; 4],
    mnemonic: &'static str,
    channels: String,
    address: String,
}

/// What an instruction reads from a descriptor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Descriptor {
    Image,
    Sampler,
    Buffer,
}

impl Descriptor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "image descriptor",
            Self::Sampler => "sampler descriptor",
            Self::Buffer => "buffer descriptor",
        }
    }

    /// Adds the temps that the program reads as descriptors.
    pub fn find(program: &Program, found: &mut HashMap<Temp, Self>) {
        let blocks = program.blocks.ids();
        for &inst in blocks.flat_map(|block| program.block_insts(block)) {
            for (temp, kind) in Self::read_by(program, inst).into_iter().flatten() {
                found.insert(temp, kind);
            }
        }
    }

    fn read_by(program: &Program, inst: InstId) -> [Option<(Temp, Self)>; 2] {
        let srcs = program.srcs(inst);
        let memory = program.op(inst).hardware().and_then(|op| op.info().memory);
        let read = match (memory.map(|memory| memory.space), ImageSources::of(srcs)) {
            (Some(Space::Image), Some(sources)) => [
                Some((sources.descriptor, Self::Image)),
                Some((sources.sampler, Self::Sampler)),
            ],
            (Some(Space::Buffer), _) => [Some((srcs[1], Self::Buffer)), None],
            (Some(Space::ScalarBuffer), _) => [Some((srcs[0], Self::Buffer)), None],
            _ => [None, None],
        };
        read.map(|read| read.and_then(|(operand, kind)| Some((operand.temp()?, kind))))
    }
}

impl Explanation {
    /// `None` for a shader without such instructions.
    pub(crate) fn images(&self, limit: usize) -> Option<String> {
        let depths: Vec<u32> = self.record.allocated.loop_depths().collect();
        let mut counts = BTreeMap::<Row, u32>::new();
        let mut totals = BTreeMap::<&str, u32>::new();
        for line in &self.assembly {
            let Some(isa::Item::Single(inst)) = &line.item else {
                continue;
            };
            let Some(purpose) = purpose(inst.op) else {
                continue;
            };
            let origin = line.origins.first();
            let value = origin.and_then(|&origin| self.record.origins.of_inst(origin));
            let depth = depths.get(line.block.0 as usize).copied().unwrap_or(0);
            let row = Row {
                loop_depth: Reverse(depth as usize),
                description: value.map(|value| self.describe(value)).unwrap_or_default(),
                mnemonic: inst.op.mnemonic(self.binary.config.target),
                channels: channels(inst),
                address: self.address(inst, origin.copied()),
            };
            *counts.entry(row).or_default() += 1;
            *totals.entry(purpose).or_default() += 1;
        }
        if totals.is_empty() {
            return None;
        }
        let totals: Vec<_> = totals
            .into_iter()
            .map(|(purpose, count)| counted(count, purpose))
            .collect();
        let rows: Vec<_> = counts.into_iter().map(cells).collect();
        let table = table(&HEADINGS, &rows, limit);
        Some(format!("Images: {}\n{table}", totals.join(", ")))
    }

    /// The address's VGPRs. gfx9's encoding does not give their number, so the program must.
    fn address(&self, inst: &isa::Inst, origin: Option<InstId>) -> String {
        let sources = origin
            .filter(|_| inst.op.info().format == Format::Image)
            .and_then(|origin| ImageSources::of(self.record.finished.srcs(origin)));
        let dwords = sources.map_or(1, |sources| {
            sources.address.iter().map(|part| part.dwords()).sum()
        });
        let is_scattered = matches!(inst.srcs[0], isa::Operand::List(_));
        counted(dwords.into(), "VGPR") + if is_scattered { ", scattered" } else { "" }
    }
}

fn cells((row, count): (Row, u32)) -> Vec<String> {
    let figures = [
        count.to_string(),
        row.loop_depth.0.to_string(),
        row.mnemonic.into(),
        row.channels,
        row.address,
    ];
    [&figures[..], &row.description].concat()
}

/// What an image op or a typed buffer op does, as a noun.
fn purpose(op: isa::Op) -> Option<&'static str> {
    let info = op.info();
    if info.image.is_none() && info.typed.is_none() {
        return None;
    }
    Some(match info.memory?.access {
        Access::Load if info.image.is_some_and(isa::Image::has_sampler) => "sample",
        Access::Load => "load",
        Access::Store => "store",
        Access::Atomic(_) => "atomic",
    })
}

/// The channels that it moves, by their letters. An atomic works on bits, and has none.
fn channels(inst: &isa::Inst) -> String {
    let info = inst.op.info();
    let (mask, has_halves) = match (info.typed, info.memory.map(|memory| memory.access)) {
        (Some(typed), _) => ((1 << typed.channels) - 1, typed.d16),
        (None, Some(Access::Atomic(_))) => (0, false),
        (None, _) => (
            inst.mods.texel.dmask,
            inst.mods.texel.has(isa::TexelFlags::D16),
        ),
    };
    let moved = "xyzw".char_indices().filter(|(at, _)| mask >> at & 1 != 0);
    let letters: String = moved.map(|(_, letter)| letter).collect();
    letters + if has_halves { ", 16 bits" } else { "" }
}
