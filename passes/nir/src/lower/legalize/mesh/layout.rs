//! The vectors that a mesh shader's outputs make up, and the *home* in which each waits for its
//! export.

use super::group::GROUP_WORDS_BYTES;
use crate::analysis::Liveness;
use crate::lower::legalize::graphics::as_parameter;
use crate::lower::legalize::vertex::distance_masks;
use shc_abi::{MAX_MESH_SHARED_BYTES, MAX_PARAMETERS, MeshInterface, Varying, VaryingSet};
use shc_abi::{VertexBuiltIns, VertexInterface};
use shc_isa::{Config, Generation};
use shc_nir::*;
use shc_support::Diagnostic;

/// That of each vector's array, which lets one instruction move an element.
const ALIGNMENT: u32 = 16;

/// What a vector belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Vertex,
    Primitive,
}

/// What the hardware does with a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Position,
    PointSize,
    /// The first or the second four of the distances that clip and then those that cull.
    Distances(u8),
    Indices,
    Culled,
    Layer,
    Viewport,
    Parameter(Varying),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Only the invocation of its own number writes each element, so that stays in its lane.
    Registers,
    /// An array at this byte of LDS.
    Shared(u32),
    /// An array at this byte of the group's place in the scratch ring, for what LDS cannot hold.
    ScratchRing(u32),
    /// The parameter of this number in the attribute ring, which needs no export.
    AttributeRing(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Vector {
    pub owner: Owner,
    pub role: Role,
    /// The components that are written, from bit 0 for x.
    pub mask: u8,
    pub home: Home,
}

impl Vector {
    /// The components up to the last that is written.
    pub fn length(&self) -> u8 {
        (u8::BITS - self.mask.leading_zeros()) as u8
    }

    /// The bytes of an element in memory.
    pub fn stride(&self) -> u32 {
        4 * u32::from(self.length())
    }
}

/// One component of one of the layout's vectors.
#[derive(Clone, Copy)]
pub struct Sink {
    pub vector: usize,
    pub component: u8,
}

pub struct Layout {
    pub config: Config,
    /// Sorted by owner and role.
    pub vectors: Vec<Vector>,
    /// Without it, the fragment shader may read anything.
    read_by_next: Option<VaryingSet>,
    /// With multiview the layer is the view.
    has_own_layer: bool,
    /// The parameters that an element of the attribute ring has room for.
    pub ring_parameters: u32,
    /// The byte of LDS at which the waves keep the words that they tell each other.
    pub group_words: u32,
    pub shared_size: u32,
}

/// What an instruction writes, if it is a store to an output: the owner, and the first place.
pub fn stored(inst: &Inst) -> Option<(Owner, Io)> {
    match (inst.op, inst.attrs) {
        (Op::StorePerVertexOutput, Attrs::Io(io)) => Some((Owner::Vertex, io)),
        (Op::StorePerPrimitiveOutput, Attrs::Io(io)) => Some((Owner::Primitive, io)),
        _ => None,
    }
}

/// Each place that a store can write, with the offset that leads there.
pub fn places(io: Io, offset: Option<u64>) -> impl Iterator<Item = (u32, Io)> {
    let places = (0..).zip(io.reached());
    places.filter(move |&(step, _)| offset.is_none_or(|offset| offset == u64::from(step)))
}

fn is_invocation_index(shader: &Shader, value: Value) -> bool {
    let function = &shader.main;
    match (function[value].op, function[value].attrs) {
        (Op::LoadLocalInvocationIndex, _) => true,
        (Op::Mov, Attrs::Swizzle(swizzle)) => {
            function[function.args(value)[0]].op == Op::LoadLocalInvocationId
                && swizzle.get(0) == 0
                && shader.info.workgroup_size[1..] == [1, 1]
        }
        _ => false,
    }
}

impl Layout {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        config: Config,
        shape: MeshInterface,
        is_multiview: bool,
    ) -> Result<Self, Diagnostic> {
        let info = &shader.info;
        let mut layout = Self {
            config,
            vectors: Vec::new(),
            read_by_next: info.read_by_next,
            has_own_layer: !is_multiview,
            ring_parameters: 0,
            group_words: info.shared_size.next_multiple_of(ALIGNMENT),
            shared_size: 0,
        };
        for store in shader.main.values().filter(|&it| live.is_live(it)) {
            let source = shader.main[store].source as usize;
            (layout.note(shader, store)).map_err(|cause| Diagnostic::at(source, cause))?;
        }
        (layout.choose_homes(shape))
            .map_err(|cause| Diagnostic::at(info.source as usize, cause))?;
        Ok(layout)
    }

    /// The roles that one scalar of the outputs has, each with its component there.
    fn roles(&self, mut io: Io, info: &Info) -> impl Iterator<Item = (Role, u8)> + use<> {
        if let Location::CullDistances(vector) = io.location {
            let place = info.clip_distances + 4 * vector + io.component;
            io.location = Location::Varying(Varying::Distances(place / 4));
            io.component = place % 4;
        }
        let built_in = match io.location {
            Location::Position => Some(Role::Position),
            Location::PointSize => Some(Role::PointSize),
            Location::PrimitiveIndices => Some(Role::Indices),
            Location::CullPrimitive => Some(Role::Culled),
            Location::Varying(Varying::Distances(vector)) => Some(Role::Distances(vector)),
            Location::Varying(Varying::Layer) if self.has_own_layer => Some(Role::Layer),
            Location::Varying(Varying::Viewport) => Some(Role::Viewport),
            _ => None,
        };
        let passed = as_parameter(io, info);
        let parameter = match passed.location {
            // A fragment has its layer from the rasteriser.
            Location::Varying(Varying::Layer) => None,
            Location::Varying(varying) if self.is_read(varying) => {
                Some((Role::Parameter(varying), passed.component))
            }
            _ => None,
        };
        let built_in = built_in.map(|role| (role, io.component));
        built_in.into_iter().chain(parameter)
    }

    fn is_read(&self, varying: Varying) -> bool {
        self.read_by_next.is_none_or(|read| read.contains(varying))
    }

    fn search(&self, owner: Owner, role: Role) -> Result<usize, usize> {
        (self.vectors).binary_search_by_key(&(owner, role), |it| (it.owner, it.role))
    }

    /// The vector that has a role, if the shader writes it.
    pub fn find(&self, owner: Owner, role: Role) -> Option<usize> {
        self.search(owner, role).ok()
    }

    /// Where a scalar of the outputs goes. One that nothing needs goes nowhere.
    pub fn sinks(&self, owner: Owner, io: Io, info: &Info) -> impl Iterator<Item = Sink> + use<'_> {
        self.roles(io, info).filter_map(move |(role, component)| {
            let vector = self.find(owner, role)?;
            Some(Sink { vector, component })
        })
    }

    /// Takes account of a live instruction.
    fn note(&mut self, shader: &Shader, store: Value) -> Result<(), String> {
        let function = &shader.main;
        let (Some((owner, io)), &[_, index, offset]) =
            (stored(&function[store]), function.args(store))
        else {
            return Ok(());
        };
        if io.high_half {
            return Err("a mesh shader's output cannot lie in the high half of a component".into());
        }
        for (_, place) in places(io, function.constant(offset)) {
            for (role, component) in self.roles(place, &shader.info) {
                let at = self.search(owner, role).unwrap_or_else(|at| {
                    let vector = Vector {
                        owner,
                        role,
                        mask: 0,
                        home: Home::Registers,
                    };
                    self.vectors.insert(at, vector);
                    at
                });
                let vector = &mut self.vectors[at];
                vector.mask |= 1 << component;
                if !is_invocation_index(shader, index) {
                    // Its byte is chosen once all vectors are known.
                    vector.home = Home::Shared(0);
                }
            }
        }
        Ok(())
    }

    /// The parameters of the vertices or of the primitives, in order, each with its vector.
    pub fn parameters(&self, owner: Owner) -> impl Iterator<Item = (usize, Varying)> {
        let vectors = self.vectors.iter().enumerate();
        vectors.filter_map(move |(at, vector)| match vector.role {
            Role::Parameter(varying) if vector.owner == owner => Some((at, varying)),
            _ => None,
        })
    }

    fn choose_homes(&mut self, shape: MeshInterface) -> Result<(), String> {
        let is_shared = |&(_, varying): &(usize, Varying)| {
            (self.find(Owner::Vertex, Role::Parameter(varying))).is_some()
        };
        if let Some((_, varying)) = self.parameters(Owner::Primitive).find(is_shared) {
            return Err(format!(
                "location {varying} has outputs of both vertices and primitives"
            ));
        }
        // The registers count at least one parameter for a vertex.
        let of_vertices = self.parameters(Owner::Vertex).count().max(1) as u32;
        self.ring_parameters = of_vertices + self.parameters(Owner::Primitive).count() as u32;
        if self.ring_parameters as usize > MAX_PARAMETERS {
            return Err(format!(
                "the mesh shader passes {} vectors on, built-in ones included; the limit is {MAX_PARAMETERS}",
                self.ring_parameters
            ));
        }
        if self.config.info().generation >= Generation::Gfx11 {
            for (owner, first) in [(Owner::Vertex, 0), (Owner::Primitive, of_vertices)] {
                let vectors: Vec<_> = self.parameters(owner).map(|(at, _)| at).collect();
                for (number, at) in (first..).zip(vectors) {
                    self.vectors[at].home = Home::AttributeRing(number);
                }
            }
        }

        let is_alone = shape.stage().waves_in_group(self.config.wave_size) == 1;
        self.shared_size = self.group_words + if is_alone { 0 } else { GROUP_WORDS_BYTES };
        let most = MAX_MESH_SHARED_BYTES - GROUP_WORDS_BYTES;
        if self.group_words > most {
            return Err(format!(
                "a mesh shader's workgroup memory exceeds the limit of {most} bytes"
            ));
        }
        let mut ring_size = 0;
        for vector in (self.vectors.iter_mut()).filter(|it| it.home == Home::Shared(0)) {
            let elements = match vector.owner {
                Owner::Vertex => shape.modes.max_vertices,
                Owner::Primitive => shape.modes.max_primitives,
            };
            let bytes = (vector.stride() * u32::from(elements)).next_multiple_of(ALIGNMENT);
            if self.shared_size + bytes <= MAX_MESH_SHARED_BYTES {
                vector.home = Home::Shared(self.shared_size);
                self.shared_size += bytes;
            } else {
                vector.home = Home::ScratchRing(ring_size);
                ring_size += bytes;
            }
        }
        Ok(())
    }

    pub fn has_destinations(&self) -> bool {
        (self.vectors.iter()).any(|it| matches!(it.role, Role::Layer | Role::Viewport))
    }

    pub fn uses_scratch_ring(&self) -> bool {
        (self.vectors.iter()).any(|it| matches!(it.home, Home::ScratchRing(_)))
    }

    pub fn uses_rings(&self) -> bool {
        let is_ring = |home| matches!(home, Home::ScratchRing(_) | Home::AttributeRing(_));
        self.vectors.iter().any(|it| is_ring(it.home))
    }

    /// Notes in the interface what each export holds.
    pub fn describe(&self, info: &Info, interface: &mut VertexInterface) {
        let [clip, cull] = distance_masks(info);
        for vector in &self.vectors {
            match vector.role {
                Role::PointSize => interface.built_ins |= VertexBuiltIns::POINT_SIZE,
                // One that is declared but never written is left out, as it would clip at random.
                Role::Distances(index) => {
                    interface.clip_mask |= clip & vector.mask << (4 * index);
                    interface.cull_mask |= cull & vector.mask << (4 * index);
                }
                Role::Parameter(varying) => {
                    interface.parameters.push(varying);
                    interface.unwritten.remove(varying);
                    interface.primitive_parameters += u8::from(vector.owner == Owner::Primitive);
                }
                _ => {}
            }
        }
    }
}
