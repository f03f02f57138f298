//! The variables of one invocation: classes Private, Output and Function, and what carries phis
//! and results.
//!
//! A variable is split by its *leaves*, the scalar and vector types in it: an array of structs
//! becomes one array of scalars for each member. A leaf becomes SSA values unless it is indexed at
//! run time or huge; then it is a register array, which a later pass promotes or moves to scratch.
//! A constant that is indexed at run time becomes a table in the shader's constant data. Nothing
//! recurses, so one instance of a function's variables serves all its calls.

use crate::binary::{Inst, Result, ensure};
use crate::decorations::Marks;
use crate::ids::{Definition, Facts};
use crate::pointers::{Index, Pointer, Space};
use crate::translator::Translator;
use crate::types::{Form, TypeId, align_up};
use crate::values::Components;
use shc_nir::simplify::Variable;
use shc_nir::{Attrs, MAX_SCRATCH_SIZE, Memory, Op, Type, Value};
use shc_support::{HashMap, List, Pool};

/// A run-time index into so few scalars is a chain of selects.
const MAX_SELECTED: u32 = 4;
/// More scalars than this are not made variables one by one, even if every index is constant.
const MAX_PROMOTED: u32 = 256;
/// What a variable costs, in units of work.
const CELL_WORK: u32 = 16;

/// A variable of the simplifier. Two halves that belong together share one, and so a register in a
/// loop.
#[derive(Clone, Copy)]
struct Cell {
    variable: Variable,
    ty: Type,
}

#[derive(Clone, Copy)]
enum Storage {
    Cells(List),
    Register(Value),
}

#[derive(Clone, Copy)]
struct Leaf {
    bits: u8,
    scalars: u32,
    storage: Storage,
}

#[derive(Default)]
pub struct Locals {
    cells: Pool<Cell>,
    leaves: Vec<Leaf>,
    /// Where each constant lies in the constant data.
    tables: HashMap<u32, u32>,
}

impl Locals {
    pub fn clear(&mut self) {
        self.cells.clear();
        self.leaves.clear();
        self.tables.clear();
    }
}

impl Translator {
    /// Adds to the newest list of cells those for `count` scalars or vectors.
    fn add_cells(&mut self, list: &mut List, size: Type, count: u32) {
        let ty = Type::vector(
            size.bits,
            if size.bits == 16 && size.components.is_multiple_of(2) {
                2
            } else {
                1
            },
        );
        for _ in 0..count * u32::from(size.components / ty.components) {
            self.locals.cells.append(
                list,
                Cell {
                    variable: self.nir.declare(ty),
                    ty,
                },
            );
        }
    }

    /// Cells for a whole value.
    pub fn declare_cells(&mut self, ty: TypeId) -> Result<List> {
        self.spend(self.types.value_size(ty)? * CELL_WORK)?;
        let mut list = self.locals.cells.add([]);
        self.for_each_leaf(ty, |this, _, size| this.add_cells(&mut list, size, 1))?;
        Ok(list)
    }

    pub fn write_cells(&mut self, cells: List, scalars: List) -> Result {
        let mut rest = &self.scalars[scalars];
        for cell in &self.locals.cells[cells] {
            let own = rest
                .split_off(..cell.ty.components.into())
                .expect("the shapes are equal");
            let value = self.nir.vector(own);
            self.nir.write(cell.variable, value);
        }
        self.spend(scalars.len)
    }

    pub fn read_cells(&mut self, cells: List) -> Result<List> {
        let mut list = self.scalars.add([]);
        for cell in &self.locals.cells[cells] {
            let value = self.nir.read(cell.variable);
            for component in 0..cell.ty.components {
                self.scalars
                    .append(&mut list, self.nir.channel(value, component));
            }
        }
        self.spend(list.len).map(|()| list)
    }

    /// Gives every variable that is used its storage, and the global ones their first values.
    pub fn prepare_locals(&mut self, words: &[u32]) -> Result {
        for index in 0..self.survey.variables.len() {
            self.move_to(self.survey.variables[index]);
            let inst = Inst::at(words, self.at)?;
            let (([_, id, _], initializer), (pointer_type, class)) =
                (inst.split()?, self.variable_type(inst)?);
            let entry = *self.ids.get(id);
            if !entry.facts.contains(Facts::USED) {
                continue;
            }
            if class == spirv::StorageClass::Output {
                self.interface.space_of(id)?;
            }
            let ty = self.types[pointer_type].element;
            self.spend(self.types.value_size(ty)?)?;
            let pointer = match self.table_of(id, initializer.first().copied(), ty) {
                Some(constant) => self.place_table(constant, ty)?,
                None => self.place_leaves(ty, entry.facts.contains(Facts::INDEXED))?,
            };
            let definition = self.keep(pointer);
            self.ids.declare(id, pointer_type, definition)?;
            if class != spirv::StorageClass::Function {
                self.start_variable(inst)?;
            }
        }
        Ok(())
    }

    /// The constant that a variable holds for all its life, if it is worth a table.
    fn table_of(&self, id: u32, initializer: Option<u32>, ty: TypeId) -> Option<u32> {
        if self.ids.get(id).facts & (Facts::INDEXED | Facts::WRITTEN) != Facts::INDEXED
            || self.types[ty].scalars <= MAX_SELECTED
        {
            return None;
        }
        let stored = self.survey.stored_constants.get(&id).copied();
        let constant = initializer
            .or(stored)
            .filter(|&constant| stored.is_none_or(|stored| stored == constant))?;
        let entry = self.ids.get(constant);
        let Definition::Scalars(list) = entry.definition else {
            return None;
        };
        let is_known = || {
            self.scalars[list]
                .iter()
                .all(|&value| self.nir.function().is_floating(value))
        };
        let fits = self.types[entry.ty].shape == self.types[ty].shape;
        (fits && (self.locals.tables.contains_key(&constant) || is_known())).then_some(constant)
    }

    fn place_table(&mut self, constant: u32, ty: TypeId) -> Result<Pointer> {
        let fresh = align_up(
            self.info.constant_data.len() as u32,
            self.types[ty].natural_alignment.max(4),
        );
        let start = *self.locals.tables.entry(constant).or_insert(fresh);
        let pointer = Pointer {
            constant: start.into(),
            ..Pointer::new(Space::Table, ty, Marks::empty(), false)
        };
        if start == fresh {
            let size = align_up(self.types[ty].natural_size, 4);
            self.spend(size)?;
            self.info.constant_data.resize((start + size) as usize, 0);
            let mut scalars = self.value(constant)?.1.range();
            self.for_each_access(pointer, |this, part, size| {
                let bytes = this.types[part.ty].scalar_bytes() as usize;
                let places = this.info.constant_data[part.constant as usize..].chunks_mut(bytes);
                for (place, start) in places.take(size.components.into()).zip(&mut scalars) {
                    let bits = this.nir.as_constant(
                        this.scalars[List {
                            start: start as u32,
                            len: 1,
                        }][0],
                    );
                    place.copy_from_slice(&bits.unwrap_or(0).to_le_bytes()[..bytes]);
                }
                Ok(())
            })?;
        }
        Ok(pointer)
    }

    /// Reads a table at a constant offset.
    pub fn read_table(&mut self, pointer: Pointer, size: Type) -> Components {
        let places = self.info.constant_data[pointer.constant as usize..]
            .chunks(self.types[pointer.ty].scalar_bytes() as usize);
        let bits = |place: &[u8]| {
            place
                .iter()
                .rfold(0, |high, &byte| high << 8 | u64::from(byte))
        };
        Components::new(
            size.bits,
            places
                .take(size.components.into())
                .map(|place| self.nir.constant(size.bits, bits(place))),
        )
    }

    fn place_leaves(&mut self, ty: TypeId, is_indexed: bool) -> Result<Pointer> {
        let pointer = Pointer::new(
            Space::Local {
                leaf: self.locals.leaves.len() as u32,
            },
            ty,
            Marks::empty(),
            false,
        );
        self.type_walk.clear();
        self.type_walk.push((ty, 1));
        while let Some((id, count)) = self.type_walk.pop() {
            let ty = self.types[id];
            self.spend(1)?;
            if ty.form == Form::Struct {
                self.spend(ty.length)?;
                self.type_walk.extend(
                    self.types
                        .members(id)
                        .iter()
                        .rev()
                        .map(|member| (member.ty, count)),
                );
            } else if ty.is_leaf() {
                self.add_leaf(Type::vector(ty.bits, ty.scalars as u8), count, is_indexed)?;
            } else if ty.scalars != 0 {
                self.type_walk
                    .push((ty.element, count.saturating_mul(ty.length)));
            }
        }
        Ok(pointer)
    }

    fn add_leaf(&mut self, size: Type, count: u32, is_indexed: bool) -> Result {
        let scalars = count * u32::from(size.components);
        let storage = if scalars
            > if is_indexed {
                MAX_SELECTED
            } else {
                MAX_PROMOTED
            } {
            let fits = scalars * u32::from(size.bits.div_ceil(8)) <= MAX_SCRATCH_SIZE;
            ensure!(
                fits,
                "the variable exceeds the limit of {MAX_SCRATCH_SIZE} bytes for an invocation"
            );
            let attrs = Attrs::Register {
                ty: Type::scalar(size.bits),
                length: scalars,
            };
            Storage::Register(self.nir.inst(Op::DeclReg, Type::B32, &[], attrs))
        } else {
            self.spend(scalars * CELL_WORK)?;
            let mut cells = self.locals.cells.add([]);
            self.add_cells(&mut cells, size, count);
            Storage::Cells(cells)
        };
        self.locals.leaves.push(Leaf {
            bits: size.bits,
            scalars,
            storage,
        });
        Ok(())
    }

    /// Begins a variable's life.
    pub fn start_variable(&mut self, inst: Inst) -> Result {
        let ([_, id, _], initializer) = inst.split()?;
        let Definition::Pointer(index) = self.ids.get(id).definition else {
            return Ok(());
        };
        let pointer = self.pointers[index as usize];
        let Space::Local { leaf: first } = pointer.space else {
            return Ok(());
        };
        let ty = self.types[pointer.ty];
        let is_null = match initializer.first() {
            Some(&null) if self.ids.get(null).definition == Definition::Null && ty.is_null_zero => {
                true
            }
            Some(&initializer) => {
                let scalars = self.value_of_type(initializer, pointer.ty)?;
                return self.store(pointer, scalars);
            }
            // Forgetting an earlier call's values saves carrying them round a loop.
            None if self.nir.depth() > 0 => false,
            None => return Ok(()),
        };
        (first..first + ty.leaves)
            .try_for_each(|leaf| self.fill(self.locals.leaves[leaf as usize], is_null))
    }

    /// Sets all of a leaf to zero, or lets it be anything.
    fn fill(&mut self, leaf: Leaf, with_zero: bool) -> Result {
        let value = if with_zero {
            self.nir.constant(leaf.bits, 0)
        } else {
            self.nir.undef(leaf.bits)
        };
        match leaf.storage {
            Storage::Cells(cells) => {
                for cell in &self.locals.cells[cells] {
                    let values = self.nir.vector_of(cell.ty.components, |_, _| value);
                    self.nir.write(cell.variable, values);
                }
                self.spend(cells.len)
            }
            Storage::Register(register) if with_zero => {
                let first = self.nir.constant(32, 0);
                self.count_up(first, 1, leaf.scalars, |this, index| {
                    this.nir.inst(
                        Op::StoreRegIndirect,
                        Type::VOID,
                        &[value, register, index],
                        element(0),
                    );
                })
            }
            Storage::Register(_) => self.spend(1),
        }
    }

    /// Emits a loop that runs `body` for `first`, `first + step` and so on, below `end`.
    pub fn count_up(
        &mut self,
        first: Value,
        step: u32,
        end: u32,
        body: impl FnOnce(&mut Self, Value),
    ) -> Result {
        let counter = self.nir.declare(Type::B32);
        self.nir.write(counter, first);
        let repeated = self.begin(|nir| nir.begin_loop())?;
        let index = self.nir.read(counter);
        let is_done = self.with_constant(Op::Uge, index, end.into());
        let test = self.begin(|nir| nir.begin_if(is_done))?;
        self.break_from(repeated);
        self.begin_else(test);
        self.end(test);
        body(self, index);
        let next = self.with_constant(Op::Iadd, index, step.into());
        self.nir.write(counter, next);
        self.end(repeated);
        Ok(())
    }

    /// The index in its leaf of the first of the `count` scalars that a pointer points to.
    fn first_scalar(&mut self, mut pointer: Pointer, count: usize) -> (Option<Value>, u32) {
        self.advance(&mut pointer, Index::Constant(0), 1, count as u32);
        (pointer.dynamic, pointer.constant as u32)
    }

    fn read_scalar(&mut self, cells: List, index: u32) -> Value {
        let width = u32::from(self.locals.cells[cells][0].ty.components);
        let value = self
            .nir
            .read(self.locals.cells[cells][(index / width) as usize].variable);
        self.nir.channel(value, (index % width) as u8)
    }

    /// Writes scalars from `first` on: a whole number of cells, or one half of one.
    fn write_scalars(&mut self, cells: List, first: u32, values: &[Value]) {
        let width = u32::from(self.locals.cells[cells][0].ty.components);
        for (own, cell) in values
            .chunks(width as usize)
            .zip((first / width) as usize..)
        {
            let value = if own.len() == width as usize {
                self.nir.vector(own)
            } else {
                let other = self.read_scalar(cells, first ^ 1);
                self.nir.vector(&if first.is_multiple_of(2) {
                    [own[0], other]
                } else {
                    [other, own[0]]
                })
            };
            self.nir
                .write(self.locals.cells[cells][cell].variable, value);
        }
    }

    pub fn load_local(&mut self, leaf: u32, pointer: Pointer, size: Type) -> Components {
        let Leaf {
            scalars, storage, ..
        } = self.locals.leaves[leaf as usize];
        let (dynamic, first) = self.first_scalar(pointer, size.components.into());
        let load = |at: u32| match (storage, dynamic) {
            (Storage::Cells(cells), None) => self.read_scalar(cells, at),
            (Storage::Cells(cells), Some(index)) => {
                let choices = (at..scalars)
                    .step_by(size.components.into())
                    .take(MAX_SELECTED as usize);
                let first = self.read_scalar(cells, at);
                choices.skip(1).fold(first, |others, choice| {
                    let args = [
                        self.with_constant(Op::Ieq, index, (choice - at).into()),
                        self.read_scalar(cells, choice),
                        others,
                    ];
                    self.nir.alu(Op::Bcsel, &args)
                })
            }
            (Storage::Register(register), None) => self.nir.inst(
                Op::LoadReg,
                Type::scalar(size.bits),
                &[register],
                element(at),
            ),
            (Storage::Register(register), Some(index)) => self.nir.inst(
                Op::LoadRegIndirect,
                Type::scalar(size.bits),
                &[register, index],
                element(at),
            ),
        };
        Components::new(
            size.bits,
            (first..first + u32::from(size.components)).map(load),
        )
    }

    pub fn store_local(&mut self, leaf: u32, pointer: Pointer, values: &[Value]) {
        let Leaf {
            scalars, storage, ..
        } = self.locals.leaves[leaf as usize];
        match (storage, self.first_scalar(pointer, values.len())) {
            (Storage::Cells(cells), (None, first)) => self.write_scalars(cells, first, values),
            (Storage::Cells(cells), (Some(index), first)) => {
                for start in (first..scalars)
                    .step_by(values.len())
                    .take(MAX_SELECTED as usize)
                {
                    let is_chosen = self.with_constant(Op::Ieq, index, (start - first).into());
                    let merged = values.iter().zip(start..).map(|(&new, at)| {
                        let old = self.read_scalar(cells, at);
                        self.nir.alu(Op::Bcsel, &[is_chosen, new, old])
                    });
                    let merged = Components::new(0, merged);
                    self.write_scalars(cells, start, &merged);
                }
            }
            (Storage::Register(register), (dynamic, first)) => {
                for (&value, at) in values.iter().zip(first..) {
                    match dynamic {
                        None => {
                            self.nir
                                .inst(Op::StoreReg, Type::VOID, &[value, register], element(at))
                        }
                        Some(index) => self.nir.inst(
                            Op::StoreRegIndirect,
                            Type::VOID,
                            &[value, register, index],
                            element(at),
                        ),
                    };
                }
            }
        }
    }
}

fn element(index: u32) -> Attrs {
    Attrs::Memory(Memory {
        base: index as i32,
        ..Memory::aligned(1)
    })
}
