//! The input and output variables of a graphics shader.
//!
//! Each variable that the entry point lists is laid out once, as a [`Slot`] for each of its
//! scalars. An input is loaded where it is used. An output is a variable of the invocation like any
//! other, and is stored when the entry point ends, or when a vertex is emitted.
//! `indexed.rs` has the variables that belong to more than one invocation.

mod emitted;
mod indexed;
mod inputs;
mod invariance;
mod outputs;

pub use indexed::IndexedPointer;
pub use inputs::InputPointer;

use crate::binary::{self, Inst, Result, ensure, enumerant, refuse};
use crate::decorations::{Decorated, Number, Qualifiers};
use crate::ids::Facts;
use crate::pointers::Space;
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use shc_abi::{MAX_COLOR_TARGETS, MAX_LOCATIONS, ShaderStage, Varying};
use shc_nir::{Declared, Flags, Io, Location, MAX_DISTANCES, TexelKind};
use shc_support::{List, Pool};
use spirv::{BuiltIn, StorageClass};

/// The most vertices of a primitive.
const MAX_VERTICES: u32 = 3;
/// The most scalars of a variable: every component of every location, at each vertex.
const MAX_SLOTS: u32 = 4 * MAX_LOCATIONS * MAX_VERTICES;

/// Where one scalar of a variable comes from, or goes.
#[derive(Clone, Copy)]
struct Slot {
    place: Place,
    bits: u8,
    qualifiers: Qualifiers,
    /// Under `PerVertexKHR`, the vertex whose value it is.
    vertex: u8,
}

#[derive(Clone, Copy)]
enum Place {
    /// A component. A 64-bit scalar has the next one too.
    User(Io),
    /// A built-in, and which of its scalars.
    BuiltIn(BuiltIn, u32),
}

#[derive(Clone, Copy)]
struct Variable {
    id: u32,
    class: StorageClass,
    owner: Owner,
    /// Those of one vertex, if each has its own.
    slots: List,
}

/// What has the values of a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Invocation,
    /// The variable is an array, with an element for each vertex.
    EachVertex,
    Patch,
}

#[derive(Default)]
pub struct Interface {
    /// Sorted by id.
    variables: Vec<Variable>,
    slots: Pool<Slot>,
    /// Scratch: the parts of a variable that are still to be laid out.
    parts: Vec<Part>,
    /// Each output that invocations share, with the constant that it starts as.
    pub initializers: Vec<(u32, u32)>,
    invariance: invariance::Invariance,
}

/// A variable, or a member, an element or a column of one.
#[derive(Clone, Copy)]
struct Part {
    ty: TypeId,
    /// Its own `Location`. Without one it follows the part before it.
    location: Option<u32>,
    component: u32,
    qualifiers: Qualifiers,
    built_in: Option<u32>,
}

impl Part {
    fn new(ty: TypeId, decorated: Decorated, inherited: Qualifiers) -> Self {
        Self {
            ty,
            location: decorated.number(Number::Location),
            component: decorated.number(Number::Component).unwrap_or(0),
            qualifiers: decorated.qualifiers | inherited,
            built_in: decorated.number(Number::BuiltIn),
        }
    }
}

/// What all the parts of a variable share.
#[derive(Clone, Copy)]
struct Whole {
    id: u32,
    class: StorageClass,
    owner: Owner,
    is_second_color: bool,
    vertex: u8,
}

impl Interface {
    pub fn clear(&mut self) {
        self.variables.clear();
        self.slots.clear();
        self.initializers.clear();
        self.invariance.clear();
    }

    /// What a pointer to a variable leads into. The entry point must list it.
    pub fn space_of(&self, id: u32) -> Result<Space> {
        match self.variables.binary_search_by_key(&id, |known| known.id) {
            Ok(index) => Ok(match self.variables[index].owner {
                Owner::Invocation => Space::Input(InputPointer::new(index as u32)),
                _ => Space::Indexed(IndexedPointer::new(index as u32)),
            }),
            Err(_) => refuse!("%{id} is used, but is not in the entry point's interface"),
        }
    }
}

impl Translator {
    /// Lays out the inputs and outputs that the entry point lists, and declares them in the header.
    pub fn prepare_interface(&mut self, words: &[u32]) -> Result {
        if self.info.shader_stage == ShaderStage::Compute {
            return Ok(());
        }
        self.at = self.entry.at;
        let (_, name_and_ids) = Inst::at(words, self.at)?.split::<2>()?;
        let name_words = binary::string_bytes(name_and_ids).count() / 4 + 1;
        for &id in name_and_ids.get(name_words..).unwrap_or_default() {
            let entry = self.ids.get(id);
            if let Form::Pointer(class @ (StorageClass::Input | StorageClass::Output)) =
                self.types[entry.ty].form
                && entry.root == id
            {
                self.interface.variables.push(Variable {
                    id,
                    class,
                    owner: self.owner_of(id, class),
                    slots: List::default(),
                });
            }
        }
        self.interface.variables.sort_by_key(|known| known.id);
        self.interface.variables.dedup_by_key(|known| known.id);
        for index in 0..self.interface.variables.len() {
            let variable @ Variable { id, class, .. } = self.interface.variables[index];
            self.interface.variables[index].slots = self.lay_out(variable)?;
            // An output may have an initializer, and no other use.
            if class == StorageClass::Output {
                self.ids.entry(id)?.facts |= Facts::USED;
            }
        }
        for list in [&mut self.info.inputs, &mut self.info.outputs] {
            list.sort_by_key(|entry| (entry.location, entry.component));
        }
        if self.info.shader_stage == ShaderStage::Fragment {
            return self.survey_fragment_inputs();
        }
        let is_invariant = |slot: &Slot| slot.qualifiers.contains(Qualifiers::INVARIANT);
        let variables = self.interface.variables.iter();
        let mut slots = variables.flat_map(|known| &self.interface.slots[known.slots]);
        if slots.any(is_invariant) {
            self.entry.float_flags |= Flags::PROVISIONALLY_EXACT;
        }
        Ok(())
    }

    fn lay_out(&mut self, variable: Variable) -> Result<List> {
        let Variable {
            id, class, owner, ..
        } = variable;
        let decorated = self.decorated(id);
        let mut ty = self.types[self.ids.get(id).ty].element;
        if owner == Owner::EachVertex {
            ensure!(
                self.types[ty].form == Form::Array,
                "%{id} must be an array, with an element for each vertex"
            );
            ty = self.types[ty].element;
        }
        let scalars = self.types.value_size(ty)?;
        ensure!(
            scalars <= MAX_SLOTS,
            "%{id} needs more than the limit of {MAX_LOCATIONS} locations"
        );
        let mut vertices = 1;
        if self
            .qualifiers_of(ty, decorated)
            .contains(Qualifiers::PER_VERTEX)
        {
            let array = self.types[ty];
            ensure!(
                array.form == Form::Array && array.length <= MAX_VERTICES,
                "%{id} is PerVertexKHR, and so must be an array of at most {MAX_VERTICES}"
            );
            vertices = array.length as u8;
            ty = array.element;
        }
        let mut slots = self.interface.slots.add([]);
        for vertex in 0..vertices {
            let whole = Whole {
                id,
                class,
                owner,
                is_second_color: decorated.number(Number::Index).unwrap_or(0) != 0,
                vertex,
            };
            let outermost = Part::new(ty, decorated, Qualifiers::empty());
            self.lay_out_parts(whole, outermost, &mut slots)?;
        }
        Ok(slots)
    }

    /// One that holds for a whole variable stands on it, or on the members of its block.
    fn qualifiers_of(&self, ty: TypeId, decorated: Decorated) -> Qualifiers {
        let block = &self.types[self.types.innermost(ty).0];
        let of_member = match block.form {
            Form::Struct => self.decorations.of_member(block.id, 0).qualifiers,
            _ => Qualifiers::empty(),
        };
        decorated.qualifiers | of_member
    }

    fn lay_out_parts(&mut self, whole: Whole, outermost: Part, slots: &mut List) -> Result {
        let mut next_location = None;
        self.interface.parts.clear();
        self.interface.parts.push(outermost);
        while let Some(part) = self.interface.parts.pop() {
            let ty = self.types[part.ty];
            next_location = part.location.or(next_location);
            if ty.scalars == 0 {
                continue;
            }
            self.spend(1 + ty.length)?;
            if let Some(number) = part.built_in {
                let built_in = enumerant(number, BuiltIn::from_u32, "built-in")?;
                for index in 0..ty.scalars {
                    let slot = Slot {
                        place: Place::BuiltIn(built_in, index),
                        bits: ty.bits,
                        qualifiers: part.qualifiers,
                        vertex: whole.vertex,
                    };
                    self.interface.slots.append(slots, slot);
                }
            } else if ty.is_leaf() {
                let Some(location) = next_location else {
                    refuse!("%{} has no Location, and is no built-in", whole.id)
                };
                next_location = Some(self.lay_out_vector(whole, part, location, slots)?);
            } else {
                let inner = (0..ty.length).rev().map(|index| match ty.form {
                    Form::Struct => Part::new(
                        self.types.members(part.ty)[index as usize].ty,
                        self.decorations.of_member(ty.id, index),
                        part.qualifiers,
                    ),
                    _ => Part {
                        ty: ty.element,
                        location: None,
                        ..part
                    },
                });
                self.interface.parts.extend(inner);
            }
        }
        Ok(())
    }

    /// Gives the first location after the scalar or the vector.
    fn lay_out_vector(
        &mut self,
        whole: Whole,
        part: Part,
        first_location: u32,
        slots: &mut List,
    ) -> Result<u32> {
        let ty = self.types[part.ty];
        let id = whole.id;
        let kind = match ty.class().filter(|_| ty.bits >= 16) {
            Some(Class::Float) => TexelKind::Float,
            Some(_) if ty.signed || self.types[ty.element].signed => TexelKind::Int,
            Some(_) => TexelKind::Uint,
            None => refuse!("%{id} holds {ty}, which cannot be an input or an output"),
        };
        let width = u32::from(ty.bits.div_ceil(32));
        let dwords = width * ty.scalars;
        // Only a vector of three or four 64-bit scalars goes on into a second location.
        let fits = part.component.is_multiple_of(width)
            && (part.component == 0 || part.component.saturating_add(dwords) <= 4);
        ensure!(
            fits,
            "%{id} holds {ty}, which does not fit at Component {}",
            part.component
        );
        let end = part.component + dwords;
        for step in 0..end.div_ceil(4) {
            let number = first_location.saturating_add(step);
            let location = self.user_location(whole, number)?;
            let components = part.component..(end - 4 * step).min(4);
            for component in components.clone().step_by(width as usize) {
                let kind = if width == 2 { TexelKind::Uint } else { kind };
                let slot = Slot {
                    place: Place::User(Io::new(location, component as u8, kind)),
                    bits: ty.bits,
                    qualifiers: part.qualifiers,
                    vertex: whole.vertex,
                };
                self.interface.slots.append(slots, slot);
            }
            let declared = Declared {
                location: number as u8,
                component: components.start as u8,
                components: components.len() as u8,
                bits: ty.bits,
                kind,
            };
            match whole.class {
                _ if whole.vertex > 0 || location == Location::SecondColor => {}
                StorageClass::Input => self.info.inputs.push(declared),
                _ => self.info.outputs.push(declared),
            }
        }
        Ok(first_location + end.div_ceil(4))
    }

    fn user_location(&self, whole: Whole, number: u32) -> Result<Location> {
        let narrow = number as u8;
        let (location, limit) = match (self.info.shader_stage, whole.class) {
            (ShaderStage::Vertex, StorageClass::Input) => {
                (Location::Attribute(narrow), MAX_LOCATIONS)
            }
            (ShaderStage::Fragment, StorageClass::Output) if whole.is_second_color => {
                (Location::SecondColor, 1)
            }
            (ShaderStage::Fragment, StorageClass::Output) => {
                (Location::Color(narrow), MAX_COLOR_TARGETS as u32)
            }
            _ if whole.owner == Owner::Patch => (Location::Patch(narrow), MAX_LOCATIONS),
            _ => (Location::Varying(Varying::Location(narrow)), MAX_LOCATIONS),
        };
        ensure!(
            number < limit,
            "%{} needs location {number}, which is past the limit of {limit} location(s)",
            whole.id
        );
        Ok(location)
    }

    /// Records that the shader has this element of its clip or cull distances.
    fn count_distance(&mut self, built_in: BuiltIn, index: u32) -> Result {
        let info = &mut self.info;
        let count = match built_in {
            BuiltIn::ClipDistance => &mut info.clip_distances,
            BuiltIn::CullDistance => &mut info.cull_distances,
            _ => return Ok(()),
        };
        *count = (*count).max(index.min(MAX_DISTANCES.into()) as u8 + 1);
        ensure!(
            info.clip_distances + info.cull_distances <= MAX_DISTANCES,
            "there are at most {MAX_DISTANCES} clip and cull distances"
        );
        Ok(())
    }

    /// Where an element of the clip or the cull distances lies in the array that they share.
    fn distance(&self, built_in: BuiltIn, index: u32) -> Io {
        let first = match built_in {
            BuiltIn::CullDistance => self.info.clip_distances,
            _ => 0,
        };
        let place = first + index as u8;
        let location = Location::Varying(Varying::Distances(place / 4));
        Io::new(location, place % 4, TexelKind::Float)
    }
}

/// The upper half of a 64-bit scalar.
fn next_component(io: Io) -> Io {
    Io {
        component: io.component + 1,
        ..io
    }
}
