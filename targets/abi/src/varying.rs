//! The values that pass from a vertex shader to a fragment shader.

use crate::MAX_LOCATIONS;
use std::fmt;
use std::str::FromStr;

/// Four components of 32 bits that each vertex gives, and that a fragment shader can interpolate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Varying {
    /// The shader's own values at this location, which is below 32.
    Location(u8),
    /// The first or the second four of the clip and cull distances, which share one array.
    Distances(u8),
    /// The primitive id, in x.
    PrimitiveId,
    /// The layer, in x.
    Layer,
    /// The viewport index, in x.
    Viewport,
    /// The place within a point, which the rasteriser makes itself.
    PointCoord,
    /// A parameter of a shader that a driver has lowered, and whose NIR no longer says what it is.
    Unknown,
}

const BUILT_IN: [(Varying, &str); 7] = [
    (Varying::Distances(0), "distances0"),
    (Varying::Distances(1), "distances1"),
    (Varying::PrimitiveId, "primitive_id"),
    (Varying::Layer, "layer"),
    (Varying::Viewport, "viewport"),
    (Varying::PointCoord, "point_coord"),
    (Varying::Unknown, "unknown"),
];

impl Varying {
    /// Every varying, in the order of [`Varying::index`].
    pub fn all() -> impl Iterator<Item = Self> {
        let locations = (0..MAX_LOCATIONS as u8).map(Self::Location);
        locations.chain(BUILT_IN.map(|row| row.0))
    }

    /// A number below 64 that no other varying has. That of a location is the location.
    pub fn index(self) -> u32 {
        match self {
            Self::Location(location) => location.into(),
            _ => {
                let place = BUILT_IN.iter().position(|row| row.0 == self);
                MAX_LOCATIONS + place.unwrap_or(BUILT_IN.len()) as u32
            }
        }
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, BUILT_IN.iter().find(|row| row.0 == *self)) {
            (Self::Location(location), _) => location.fmt(f),
            (_, row) => f.write_str(row.map_or("unknown", |row| row.1)),
        }
    }
}

impl FromStr for Varying {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::all()
            .find(|varying| varying.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| {
                format!("`{text}` is no location below {MAX_LOCATIONS}, and no built-in varying")
            })
    }
}

/// A set of [`Varying`]s. As text it is a list with commas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct VaryingSet(u64);

impl VaryingSet {
    /// Adds a varying.
    pub fn insert(&mut self, varying: Varying) {
        self.0 |= 1 << varying.index();
    }

    /// Takes a varying out.
    pub fn remove(&mut self, varying: Varying) {
        self.0 &= !(1 << varying.index());
    }

    /// Whether it has this varying.
    pub fn contains(self, varying: Varying) -> bool {
        self.0 >> varying.index() & 1 != 0
    }

    /// Its varyings, the locations first.
    pub fn iter(self) -> impl Iterator<Item = Varying> {
        Varying::all().filter(move |&varying| self.contains(varying))
    }
}

impl FromIterator<Varying> for VaryingSet {
    fn from_iter<I: IntoIterator<Item = Varying>>(varyings: I) -> Self {
        let mut set = Self::default();
        varyings.into_iter().for_each(|varying| set.insert(varying));
        set
    }
}

impl fmt::Display for VaryingSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(|varying| varying.to_string()).collect();
        f.write_str(&names.join(","))
    }
}

impl FromStr for VaryingSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = text.split([',', ' ']).filter(|name| !name.is_empty());
        names.map(str::parse).collect()
    }
}
