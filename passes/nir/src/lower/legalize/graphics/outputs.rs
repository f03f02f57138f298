//! The values that a shader stores to its outputs, which are gathered for the exports at its end.

use shc_abi::Varying;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// The four scalars of an output or an export. One that is None is not written.
pub type Channels = [Option<Value>; 4];

#[derive(Default)]
pub struct Outputs {
    stores: Vec<(Io, Value)>,
}

fn place(io: &Io) -> (Location, u8, bool) {
    (io.location, io.component, io.high_half)
}

/// Where a varying lies among the parameters. In NIR the cull distances follow the clip distances,
/// but each stage has its own count of those, and may be compiled alone. So here the cull distances
/// count down from the last place.
pub fn as_parameter(io: Io, info: &Info) -> Io {
    let Location::Varying(Varying::Distances(vector)) = io.location else {
        return io;
    };
    let Some(cull_distance) = (4 * vector + io.component).checked_sub(info.clip_distances) else {
        return io;
    };
    let place = MAX_DISTANCES - 1 - cull_distance;
    Io {
        location: Location::Varying(Varying::Distances(place / 4)),
        component: place % 4,
        ..io
    }
}

impl Outputs {
    pub fn store(&mut self, io: Io, value: Value) {
        self.stores.push((io, value));
    }

    /// Keeps the last store to each place, unless it is of an undefined value, and sorts them.
    pub fn settle(&mut self, s: &Simplifier) {
        self.stores.reverse();
        self.stores.sort_by_key(|(io, _)| place(io));
        self.stores.dedup_by_key(|(io, _)| place(io));
        self.stores
            .retain(|&(_, value)| s.function()[value].op != Op::Undef);
        // After a loop that never ends there is nothing to export.
        if !s.is_reachable() {
            self.stores.clear();
        }
    }

    /// The same stores, each at its place [as a parameter](as_parameter).
    pub fn as_parameters(&self, info: &Info) -> Self {
        let moved = |&(io, value): &(Io, Value)| (as_parameter(io, info), value);
        let mut stores: Vec<_> = self.stores.iter().map(moved).collect();
        stores.sort_by_key(|(io, _)| place(io));
        Self { stores }
    }

    /// Those that are written, in order.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        let runs = self.stores.chunk_by(|a, b| a.0.location == b.0.location);
        runs.map(|run| run[0].0.location)
    }

    /// The stores to a location, in order.
    pub fn at(&self, location: Location) -> &[(Io, Value)] {
        let first = self
            .stores
            .partition_point(|(io, _)| io.location < location);
        let end = self
            .stores
            .partition_point(|(io, _)| io.location <= location);
        &self.stores[first..end]
    }

    /// A location's components, with 16-bit values in their halves of a dword.
    pub fn dwords(&self, s: &mut Simplifier, location: Location) -> Channels {
        let mut channels = Channels::default();
        for stores in self
            .at(location)
            .chunk_by(|a, b| a.0.component == b.0.component)
        {
            let (io, first) = stores[0];
            channels[usize::from(io.component)] = Some(match stores {
                _ if s.ty(first).bits == 32 => first,
                &[_, (_, high)] => build!(s, (Pack32_2x16Split first high)),
                _ if io.high_half => build!(s, (Pack32_2x16Split 0 first)),
                _ => build!(s, (U2u 32 first)),
            });
        }
        channels
    }

    /// The value of an output that has one component.
    pub fn scalar(&self, s: &mut Simplifier, location: Location) -> Option<Value> {
        let &(io, value) = self.at(location).first()?;
        Some(Self::widened(s, io.kind, value))
    }

    /// The same number in 32 bits.
    pub fn widened(s: &mut Simplifier, kind: TexelKind, value: Value) -> Value {
        match kind {
            _ if s.ty(value).bits == 32 => value,
            TexelKind::Float => s.convert(Op::F2f, 32, value),
            TexelKind::Int => s.convert(Op::I2i, 32, value),
            _ => s.convert(Op::U2u, 32, value),
        }
    }
}

/// A bit for each channel that is written, from bit 0 for x.
pub fn mask_of(channels: Channels) -> u8 {
    let written = (0..4).filter(|&index| channels[index].is_some());
    written.map(|index| 1 << index).sum()
}

/// Four dwords, of which those that are not written are undefined.
pub fn vector_of(s: &mut Simplifier, channels: Channels) -> Value {
    let words = channels.map(|channel| channel.unwrap_or_else(|| s.undef(32)));
    s.vector(&words)
}

/// Exports the channels that are written. With `COMPRESSED` there are two, of two halves each.
pub fn export(s: &mut Simplifier, target: u8, channels: Channels, flags: ExportFlags) {
    let written = mask_of(channels);
    let write_mask = if flags.contains(ExportFlags::COMPRESSED) {
        (written & 1) * 0b0011 + (written >> 1 & 1) * 0b1100
    } else {
        written
    };
    let data = vector_of(s, channels);
    let attrs = Attrs::Export(Export {
        target,
        write_mask,
        flags,
    });
    s.inst(Op::ExportAmd, Type::VOID, &[data], attrs);
}
