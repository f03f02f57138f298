//! What a mesh shader declares, and how its groups are started.
//!
//! ```text
//! interface: mesh output=triangles max_vertices=64 max_primitives=124 size=32,1,1 lanes=124 launch=ngg
//! ```

use super::text::{name, named};
use super::{Interface, Producer};
use crate::{NGG_GROUP_LANES, Primitive, Stage};
use shc_isa::{Config, Generation};
use std::fmt;

/// The most vertices, the most primitives and the most invocations of a mesh shader's workgroup.
pub const MAX_MESH_OUTPUTS: u32 = NGG_GROUP_LANES;
/// The LDS that a mesh group can address, for its workgroup memory and for its outputs.
pub const MAX_MESH_SHARED_BYTES: u32 = 32 << 10;
/// The most bytes of a task's payload, and the size of an entry in the ring of payloads.
pub const MAX_TASK_PAYLOAD_BYTES: u32 = 16 << 10;
/// The size of an entry in the ring of the grids that tasks launch.
pub const TASK_GRID_ENTRY_BYTES: u32 = 16;
/// The size of a group's entry in the ring for the outputs that LDS cannot hold.
pub const MESH_SCRATCH_ENTRY_BYTES: u32 = 160 << 10;

const PRIMITIVES: &[(Primitive, &str)] = &[
    (Primitive::Points, "points"),
    (Primitive::Lines, "lines"),
    (Primitive::Triangles, "triangles"),
];

/// What each workgroup of a mesh shader makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MeshModes {
    /// The kind of its primitives.
    pub output: Primitive,
    /// The most vertices.
    pub max_vertices: u16,
    /// The most primitives.
    pub max_primitives: u16,
}

impl Default for MeshModes {
    fn default() -> Self {
        Self {
            output: Primitive::Triangles,
            max_vertices: 1,
            max_primitives: 1,
        }
    }
}

impl MeshModes {
    /// Refuses a shader with these modes and so many invocations along each axis, if it is past a
    /// limit.
    #[doc(hidden)]
    pub fn check(self, workgroup_size: [u32; 3]) -> Result<(), String> {
        let invocations = workgroup_size.into_iter().fold(1, u32::saturating_mul);
        let counts = [
            (invocations, "invocations"),
            (self.max_vertices.into(), "vertices"),
            (self.max_primitives.into(), "primitives"),
        ];
        let is_wrong = |&(count, _): &(u32, &str)| !(1..=MAX_MESH_OUTPUTS).contains(&count);
        counts
            .into_iter()
            .find(is_wrong)
            .map_or(Ok(()), |(count, what)| {
                Err(format!(
                    "the workgroup of a mesh shader has 1 to {MAX_MESH_OUTPUTS} {what}, not {count}"
                ))
            })
    }
}

/// How the groups of a lowered mesh shader are started, and what their primitives carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshInterface {
    /// What a group makes.
    pub modes: MeshModes,
    /// The shader's invocations along x, y and z.
    pub workgroup_size: [u16; 3],
    /// The lanes of a group. gfx1030 needs one for each vertex and each primitive too.
    pub lanes: u16,
    /// Whether a primitive's export has a second dword, with its layer and its viewport.
    pub has_destinations: bool,
    /// Whether some outputs pass through entry 9 of the table of rings.
    pub uses_scratch_ring: bool,
}

impl Interface {
    /// That of a mesh shader, if it is one.
    pub fn mesh(&self) -> Option<MeshInterface> {
        match self.vertex()?.producer {
            Producer::Mesh(mesh) => Some(mesh),
            _ => None,
        }
    }
}

impl MeshInterface {
    /// For a shader that has passed [`MeshModes::check`].
    #[doc(hidden)]
    pub fn new(modes: MeshModes, workgroup_size: [u32; 3], config: Config) -> Self {
        let mut mesh = Self {
            modes,
            workgroup_size: workgroup_size.map(|size| size as u16),
            ..Self::default()
        };
        mesh.lanes = mesh.invocations() as u16;
        if config.info().generation < Generation::Gfx11 {
            mesh.lanes = mesh.lanes.max(modes.max_vertices).max(modes.max_primitives);
        }
        mesh
    }

    /// Those of a workgroup.
    pub fn invocations(self) -> u32 {
        self.workgroup_size.into_iter().map(u32::from).product()
    }

    /// The hardware stage that it runs as.
    #[doc(hidden)]
    pub fn stage(self) -> Stage {
        Stage::Ngg {
            lanes: self.lanes.into(),
        }
    }

    pub(super) fn check(self) -> Result<(), String> {
        self.modes.check(self.workgroup_size.map(u32::from))?;
        match (self.invocations()..=NGG_GROUP_LANES).contains(&self.lanes.into()) {
            true => Ok(()),
            false => Err(format!(
                "a mesh group has a lane for each invocation, and at most {NGG_GROUP_LANES}"
            )),
        }
    }

    pub(super) fn write(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.workgroup_size;
        write!(
            f,
            " output={} max_vertices={} max_primitives={} size={x},{y},{z} lanes={}",
            name(PRIMITIVES, self.modes.output),
            self.modes.max_vertices,
            self.modes.max_primitives,
            self.lanes
        )?;
        let switches = [
            ("destinations", self.has_destinations),
            ("scratch_ring", self.uses_scratch_ring),
        ];
        let mut set = switches.into_iter().filter(|&(_, is_on)| is_on);
        set.try_for_each(|(key, _)| write!(f, " {key}=1"))
    }

    /// Tells whether the key is one of its own.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<bool, String> {
        let count = |text: &str| (text.parse::<u16>()).map_err(|_| format!("`{text}` is no count"));
        match key {
            "output" => self.modes.output = named(PRIMITIVES, value)?,
            "max_vertices" => self.modes.max_vertices = count(value)?,
            "max_primitives" => self.modes.max_primitives = count(value)?,
            "size" => {
                let sizes: Result<Vec<_>, _> = value.split(',').map(count).collect();
                let sizes = sizes?.try_into();
                self.workgroup_size = sizes.map_err(|_| "a size has three numbers")?;
            }
            "lanes" => self.lanes = count(value)?,
            "destinations" => self.has_destinations = count(value)? != 0,
            "scratch_ring" => self.uses_scratch_ring = count(value)? != 0,
            _ => return Ok(false),
        }
        Ok(true)
    }
}
