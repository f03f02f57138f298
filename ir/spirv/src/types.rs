//! The module's types, each with what flattening a value and laying it out in memory need.

use crate::binary::{Result, ensure};
use crate::decorations::{Decorated, Marks, Number};
use crate::images::ImageType;
use shc_support::{HashMap, IdVec, List, Pool, id};
use spirv::{Op, StorageClass};
use std::fmt;

id!(pub TypeId, "type");

/// The most scalars in one value or one variable of an invocation.
pub const MAX_SCALARS: u32 = 1 << 20;
/// The number of scalars of a type that has no values. Sums and products saturate to it.
const COUNTLESS: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Int,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Void,
    Scalar(Class),
    Vector(Class),
    /// An array of columns.
    Matrix,
    /// A cooperative matrix: an array of the dwords in which one lane holds its elements.
    Cooperative(crate::cooperative::Fragment),
    Array,
    RuntimeArray,
    Struct,
    Pointer(StorageClass),
    /// The opaque types, whose scalars are described in [`crate::images`].
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
    /// Its one scalar is its address.
    AccelerationStructure,
    /// A type that is refused where it is used, since another entry point may be all that needs it.
    Unsupported(Op),
}

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub form: Form,
    /// The size of each scalar, but for arrays and structs.
    pub bits: u8,
    pub signed: bool,
    /// Whether all bits of its null value are zero.
    pub is_null_zero: bool,
    /// Decorations of the type. A struct also has those that all its members have.
    pub marks: Marks,
    /// The component, column, element or pointee.
    pub element: TypeId,
    /// The number of components, columns, elements or members.
    pub length: u32,
    members: List,
    /// Of a struct: its id in the module, by which its members are decorated.
    pub id: u32,
    /// The scalars of a value of this type. A pointer into a storage buffer is two: a handle and an
    /// offset.
    pub scalars: u32,
    /// The leaves of the type, counting those of an array's element once. See [`crate::locals`].
    pub leaves: u32,
    /// Equal for two types whose values are interchangeable: that differ at most in signs, layout
    /// and pointees.
    pub shape: u32,
    /// The `ArrayStride` of an array or a pointer.
    pub stride: Option<u32>,
    /// The size and the alignment in memory that the module does not lay out itself.
    pub natural_size: u32,
    pub natural_alignment: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: TypeId,
    pub marks: Marks,
    pub offset: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub natural_offset: u32,
    pub first_scalar: u32,
    pub first_leaf: u32,
}

impl Type {
    const VOID: Self = Self {
        form: Form::Void,
        bits: 0,
        signed: false,
        is_null_zero: true,
        marks: Marks::empty(),
        element: TypeId(0),
        length: 0,
        members: List { start: 0, len: 0 },
        id: 0,
        scalars: 0,
        leaves: 0,
        shape: 0,
        stride: None,
        natural_size: 0,
        natural_alignment: 1,
    };

    /// The class of a scalar or a vector.
    #[inline]
    pub fn class(&self) -> Option<Class> {
        match self.form {
            Form::Scalar(class) | Form::Vector(class) => Some(class),
            _ => None,
        }
    }

    /// Whether one load or store moves it.
    #[inline]
    pub fn is_leaf(&self) -> bool {
        matches!(
            self.form,
            Form::Scalar(_) | Form::Vector(_) | Form::Pointer(_)
        ) || self.is_opaque()
    }

    /// Whether it is an image, a sampler, both, or an acceleration structure.
    #[inline]
    pub fn is_opaque(&self) -> bool {
        matches!(
            self.form,
            Form::Image(_) | Form::Sampler | Form::SampledImage(_) | Form::AccelerationStructure
        )
    }

    /// The distance between two of these in an array that the module does not lay out.
    pub fn natural_stride(&self) -> u32 {
        align_up(self.natural_size, self.natural_alignment)
    }

    /// The bytes of one scalar in memory, where a boolean takes four.
    pub fn scalar_bytes(&self) -> u32 {
        if self.bits == 1 {
            4
        } else {
            u32::from(self.bits / 8)
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = |class| match class {
            Class::Bool => "bool".to_owned(),
            Class::Int => format!("int{}", self.bits),
            Class::Float => format!("float{}", self.bits),
        };
        match self.form {
            Form::Void => write!(f, "void"),
            Form::Scalar(class) => write!(f, "{}", scalar(class)),
            Form::Vector(class) => write!(f, "{}x{}", scalar(class), self.length),
            Form::Matrix => write!(
                f,
                "a matrix of {} columns and {} rows",
                self.length,
                self.scalars / self.length
            ),
            Form::Cooperative(fragment) => write!(f, "{fragment}"),
            Form::Array => write!(f, "an array of {}", self.length),
            Form::RuntimeArray => write!(f, "a run-time array"),
            Form::Struct => write!(f, "a struct of {}", self.length),
            Form::Pointer(class) => write!(f, "a {class:?} pointer"),
            Form::Image(image) => write!(f, "{image}"),
            Form::Sampler => write!(f, "a sampler"),
            Form::SampledImage(image) => write!(f, "{image} with a sampler"),
            Form::AccelerationStructure => write!(f, "an acceleration structure"),
            Form::Unsupported(op) => write!(f, "Op{op:?}"),
        }
    }
}

pub fn align_up(offset: u32, alignment: u32) -> u32 {
    offset
        .checked_next_multiple_of(alignment)
        .unwrap_or(u32::MAX)
}

#[derive(Default)]
pub struct Types {
    pub has_int64: bool,
    pub has_cooperative: bool,
    /// Why each type of a cooperative matrix, an image or rays that is unsupported is so.
    pub refusals: Vec<(TypeId, String)>,
    types: IdVec<TypeId, Type>,
    members: Pool<Member>,
    shapes: HashMap<(Form, u32, u32), u32>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id]
    }
}

impl Types {
    pub const VOID: TypeId = TypeId(0);

    pub fn reset(&mut self) {
        self.types.clear();
        self.members.clear();
        self.shapes.clear();
        (self.has_int64, self.has_cooperative) = (false, false);
        self.refusals.clear();
        self.types.push(Type::VOID);
    }

    pub fn members(&self, id: TypeId) -> &[Member] {
        &self.members[self.types[id].members]
    }

    /// The number of scalars in a value of a type, if it can have values.
    #[inline]
    pub fn value_size(&self, id: TypeId) -> Result<u32> {
        let ty = &self[id];
        if ty.scalars > MAX_SCALARS {
            self.check_supported(id)?;
            ensure!(
                !matches!(ty.form, Form::Pointer(_) | Form::RuntimeArray),
                "{ty} cannot be held as a value"
            );
        }
        ensure!(
            ty.scalars <= MAX_SCALARS,
            "{ty} has no fixed size, or more than the limit of {MAX_SCALARS} scalars"
        );
        Ok(ty.scalars)
    }

    /// Refuses an unsupported type, or an array of one, by name.
    pub fn check_supported(&self, id: TypeId) -> Result {
        let Form::Unsupported(op) = self[self.innermost(id).0].form else {
            return Ok(());
        };
        if let Ok(at) = self
            .refusals
            .binary_search_by_key(&self.innermost(id).0, |&(ty, _)| ty)
        {
            crate::binary::refuse!("{} (Op{op:?})", self.refusals[at].1);
        }
        let what = match op {
            Op::TypeFloat => "floats that are not IEEE 754 binary ones are",
            _ => "this type is",
        };
        crate::binary::refuse!("{what} not supported (Op{op:?})")
    }

    /// What nested arrays hold, and how many of it. A run-time array counts as one.
    pub fn innermost(&self, mut id: TypeId) -> (TypeId, u32) {
        let mut count = 1u32;
        while matches!(self[id].form, Form::Array | Form::RuntimeArray) {
            (id, count) = (
                self[id].element,
                count.saturating_mul(self[id].length.max(1)),
            );
        }
        (id, count)
    }

    /// The type and the first scalar of a component, column, element or member of a value.
    #[inline]
    pub fn part(&self, id: TypeId, index: u32) -> Result<(TypeId, u32)> {
        let ty = &self[id];
        ensure!(index < ty.length, "{ty} has no part {index}");
        Ok(match ty.form {
            Form::Struct => (
                self.members(id)[index as usize].ty,
                self.members(id)[index as usize].first_scalar,
            ),
            _ => (ty.element, index.saturating_mul(self[ty.element].scalars)),
        })
    }

    fn shape(&mut self, form: Form, first: u32, second: u32) -> u32 {
        let next = self.shapes.len() as u32 + 1;
        *self.shapes.entry((form, first, second)).or_insert(next)
    }

    fn leaf(&mut self, form: Form, bits: u8, scalars: u32) -> Type {
        let mut ty = Type {
            form,
            bits,
            scalars,
            leaves: 1,
            shape: self.shape(form, bits.into(), scalars),
            ..Type::VOID
        };
        ty.natural_size = ty.scalar_bytes().saturating_mul(scalars);
        ty.natural_alignment =
            (1 << ty.natural_size.trailing_zeros().min(4)).max(ty.scalar_bytes());
        ty
    }

    pub fn add_scalar(&mut self, class: Class, bits: u32, signed: bool) -> Result<TypeId> {
        let smallest = if class == Class::Float { 16 } else { 8 };
        let is_known =
            class == Class::Bool || bits.is_power_of_two() && (smallest..=64).contains(&bits);
        ensure!(is_known, "a width of {bits} bits is not supported");
        self.has_int64 |= (class, bits) == (Class::Int, 64);
        let ty = Type {
            signed,
            ..self.leaf(Form::Scalar(class), bits as u8, 1)
        };
        Ok(self.types.push(ty))
    }

    pub fn add_vector(&mut self, element: TypeId, length: u32) -> Result<TypeId> {
        let component = self[element];
        let Form::Scalar(class) = component.form else {
            ensure!(
                matches!(component.form, Form::Unsupported(_)),
                "a vector cannot be made of {component}"
            );
            return Ok(element);
        };
        ensure!(
            (2..=4).contains(&length),
            "a vector has 2 to 4 components, not {length}"
        );
        let ty = Type {
            element,
            length,
            ..self.leaf(Form::Vector(class), component.bits, length)
        };
        Ok(self.types.push(ty))
    }

    /// Adds an array, a run-time array (whose length is 0) or a matrix.
    pub fn add_repeated(
        &mut self,
        form: Form,
        element: TypeId,
        length: u32,
        stride: Option<u32>,
    ) -> Result<TypeId> {
        /// Keeps the walk down a nest of arrays short. It is SPIR-V's own limit on the indices of
        /// an access chain.
        const MAX_DIMENSIONS: usize = 255;
        let inner = self[element];
        ensure!(inner.form != Form::Void, "an array cannot be made of void");
        let nest = std::iter::successors(Some(&inner), |ty| Some(&self[ty.element]));
        let dimensions = nest
            .take_while(|ty| matches!(ty.form, Form::Array | Form::RuntimeArray))
            .count();
        ensure!(
            dimensions < MAX_DIMENSIONS,
            "the array has more than the limit of {MAX_DIMENSIONS} dimensions"
        );
        if form == Form::Matrix {
            let is_matrix = inner.form == Form::Vector(Class::Float) && (2..=4).contains(&length);
            ensure!(
                is_matrix,
                "a matrix has 2 to 4 columns of floats, not {length} of {inner}"
            );
        }
        let ty = Type {
            form,
            element,
            length,
            stride,
            scalars: if length == 0 {
                COUNTLESS
            } else {
                inner.scalars.saturating_mul(length)
            },
            shape: self.shape(form, inner.shape, length),
            natural_size: inner.natural_stride().saturating_mul(length),
            marks: Marks::empty(),
            ..inner
        };
        Ok(self.types.push(ty))
    }

    pub fn add_struct(
        &mut self,
        id: u32,
        marks: Marks,
        members: &[(TypeId, Decorated)],
    ) -> Result<TypeId> {
        let mut ty = Type {
            form: Form::Struct,
            members: self.members.add([]),
            id,
            ..Type::VOID
        };
        ty.shape = self.shape(Form::Struct, 0, 0);
        let mut common = Marks::NON_WRITABLE | Marks::RESTRICT;
        for &(id, decorated) in members {
            let inner = self[id];
            ensure!(inner.form != Form::Void, "a member cannot be void");
            let member = Member {
                ty: id,
                marks: decorated.marks,
                offset: decorated.number(Number::Offset),
                matrix_stride: decorated.number(Number::MatrixStride),
                natural_offset: align_up(ty.natural_size, inner.natural_alignment),
                first_scalar: ty.scalars,
                first_leaf: ty.leaves,
            };
            self.members.append(&mut ty.members, member);
            common &= member.marks;
            ty.is_null_zero &= inner.is_null_zero;
            ty.length += 1;
            ty.scalars = ty.scalars.saturating_add(inner.scalars);
            ty.leaves = ty.leaves.saturating_add(inner.leaves);
            ty.shape = self.shape(Form::Struct, ty.shape, inner.shape);
            ty.natural_size = member.natural_offset.saturating_add(inner.natural_size);
            ty.natural_alignment = ty.natural_alignment.max(inner.natural_alignment);
        }
        ty.marks = marks | common;
        Ok(self.types.push(ty))
    }

    /// Where the last byte of a type ends, in memory that the module lays out.
    pub fn laid_out_size(&self, mut id: TypeId) -> u32 {
        let (mut start, mut member) = (0u32, None::<Member>);
        let last_of = |count: u32, stride: Option<u32>| {
            count.saturating_sub(1).saturating_mul(stride.unwrap_or(0))
        };
        loop {
            let ty = self[id];
            let (offset, last) = match (ty.form, member) {
                (Form::Struct, _) => {
                    member = self
                        .members(id)
                        .iter()
                        .copied()
                        .max_by_key(|member| member.offset);
                    let Some(member) = member else { return start };
                    (member.offset.unwrap_or(0), member.ty)
                }
                (Form::Array, _) => (last_of(ty.length, ty.stride), ty.element),
                (Form::Matrix, Some(member)) if member.marks.contains(Marks::ROW_MAJOR) => {
                    let last_row = last_of(self[ty.element].length, member.matrix_stride);
                    return start
                        .saturating_add(last_row)
                        .saturating_add(ty.length * ty.scalar_bytes());
                }
                (Form::Matrix, Some(member)) => {
                    (last_of(ty.length, member.matrix_stride), ty.element)
                }
                _ => return start.saturating_add(ty.natural_size),
            };
            (start, id) = (start.saturating_add(offset), last);
        }
    }

    /// Adds a pointer to void, which [`Types::point_at`] completes. Forward pointers need the two
    /// steps.
    pub fn add_pointer(&mut self, class: StorageClass, stride: Option<u32>) -> TypeId {
        let (bits, scalars) = match class {
            StorageClass::PhysicalStorageBuffer => (64, 1),
            StorageClass::StorageBuffer => (32, 2),
            StorageClass::Workgroup => (32, 1),
            _ => (32, COUNTLESS),
        };
        let ty = Type {
            stride,
            is_null_zero: bits == 64,
            ..self.leaf(Form::Pointer(class), bits, scalars)
        };
        self.types.push(ty)
    }

    pub fn point_at(&mut self, pointer: TypeId, pointee: TypeId) {
        self.types[pointer].element = pointee;
    }

    /// `shape_of` is the form without what two interchangeable types may differ in.
    pub fn add_opaque(&mut self, form: Form, shape_of: Form, scalars: u32) -> TypeId {
        let ty = Type {
            form,
            ..self.leaf(shape_of, 32, scalars)
        };
        self.types.push(ty)
    }

    pub fn add_acceleration_structure(&mut self) -> TypeId {
        let ty = self.leaf(Form::AccelerationStructure, 64, 1);
        self.types.push(ty)
    }

    pub fn add_unsupported(&mut self, op: Op) -> TypeId {
        let form = Form::Unsupported(op);
        let ty = Type {
            form,
            scalars: COUNTLESS,
            shape: self.shape(form, 0, 0),
            ..Type::VOID
        };
        self.types.push(ty)
    }
}
