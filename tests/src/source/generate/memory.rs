//! Buffers, device addresses and shared memory, and the rules that keep them free of races.

use super::Generator;
use crate::source::Features;
use crate::source::operators::{ADD, ATOMICS, LESS, MULTIPLY, REMAINDER};
use crate::source::tree::Expression::Constant;
use crate::source::tree::*;
use crate::source::types::{CELL_WORDS, CELLS, Type};
use std::rc::Rc;

/// The cells that each invocation owns in an area.
const OWN_CELLS: u32 = 2;
const INPUT_WORDS: u32 = 16;
const PUSHED_WORDS: u32 = 8;

/// Which accesses an area allows until the next barrier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Each invocation reads and writes its own cells.
    Owned,
    /// Each reads any cell of its workgroup, and none writes.
    Published,
}

/// An array of cells, with the names by which it may be read and written.
#[derive(Clone)]
pub struct Area {
    pub readers: Vec<Rc<Variable>>,
    pub writers: Vec<Rc<Variable>>,
    pub sharing: Sharing,
    /// A barrier makes its writes visible to the workgroup.
    pub is_coherent: bool,
}

/// The arrays of words that have a fixed role.
#[derive(Clone, Copy)]
pub enum Role {
    Results,
    Inputs,
    Pushed,
    Totals,
    BufferMail,
    SharedMail,
}

#[derive(Default)]
pub struct Layout {
    pub areas: Vec<Area>,
    /// An area that is read by a `readonly` binding, and later written by this `writeonly` one.
    pub in_place: Option<(usize, Rc<Variable>)>,
    roles: [Option<Rc<Variable>>; 6],
    bindings: u32,
}

/// A flag and a mailbox for each handoff of a workgroup.
pub const MAIL_WORDS: u32 = 8;

fn array(name: impl Into<String>, ty: Type, memory: Memory) -> Rc<Variable> {
    Rc::new(Variable {
        name: name.into(),
        ty,
        memory,
        offset: 0,
    })
}

/// Where the simulator puts the first buffer that a script binds. A script cannot ask for it.
fn first_address() -> u64 {
    shc_gpu::Memory::new()
        .allocate(4)
        .expect("an empty device has room")
}

impl Generator {
    fn invocations(&self) -> u32 {
        self.program.group_size * self.program.groups
    }

    fn buffer(&mut self, name: &'static str, words: Vec<u32>, is_written: bool) -> usize {
        self.program.buffers.push(Buffer {
            name,
            words,
            bindings: Vec::new(),
            texel_bindings: Vec::new(),
            is_written,
        });
        self.program.buffers.len() - 1
    }

    fn random_words(&mut self, count: u32) -> Vec<u32> {
        (0..count).map(|_| self.word()).collect()
    }

    fn buffer_of_cells(&mut self, name: &'static str) -> usize {
        let words = self.random_words(self.invocations() * OWN_CELLS * CELL_WORDS);
        self.buffer(name, words, true)
    }

    fn bind(&mut self, buffer: usize) -> u32 {
        let binding = self.memory.bindings;
        self.memory.bindings += 1;
        self.program.buffers[buffer].bindings.push(binding);
        binding
    }

    /// Declares a block at the buffer's latest binding.
    fn view(&mut self, buffer: usize, qualifiers: &str, ty: Type) -> Rc<Variable> {
        let Buffer { name, bindings, .. } = &self.program.buffers[buffer];
        let binding = bindings[bindings.len() - 1];
        let name = format!("{name}{}", self.program.interface.len());
        let block = format!(
            "layout(binding = {binding}, std430) {qualifiers} buffer Block_{name} {{ {ty} {name}[]; }};"
        );
        self.program.interface.push(block);
        array(name, ty, Memory::Buffer(buffer))
    }

    /// Binds the buffer again, as texels of one word or of four.
    fn texel_view(&mut self, buffer: usize, qualifiers: &str, ty: Type) -> Rc<Variable> {
        let (layout, format) = match ty {
            Type::Uint => ("r32ui", "R32_UINT"),
            _ => ("rgba32ui", "R32G32B32A32_UINT"),
        };
        let binding = self.memory.bindings;
        self.memory.bindings += 1;
        let Buffer {
            name,
            texel_bindings,
            ..
        } = &mut self.program.buffers[buffer];
        texel_bindings.push((binding, format));
        let name = format!("{name}{}", self.program.interface.len());
        self.program.interface.push(format!(
            "layout(binding = {binding}, {layout}) {qualifiers} uniform uimageBuffer {name};"
        ));
        array(name, ty, Memory::Texels(buffer))
    }

    fn view_of_cells(&mut self, buffer: usize, qualifiers: &str) -> Rc<Variable> {
        let ty = self.cell_type();
        self.view(buffer, qualifiers, ty)
    }

    fn cell_type(&mut self) -> Type {
        if self.has(Features::COMPOSITES) {
            self.one_of(&CELLS)
        } else {
            CELLS[1]
        }
    }

    fn words_for(&mut self, role: Role, buffer: usize, qualifiers: &str) {
        self.bind(buffer);
        self.memory.roles[role as usize] = Some(self.view(buffer, qualifiers, Type::Uint));
    }

    pub(super) fn word_of(&self, role: Role, index: Expression) -> Place {
        Place::cell(
            self.memory.roles[role as usize]
                .as_ref()
                .expect("the feature has declared it"),
            index,
        )
    }

    fn shared_array(&mut self, name: &str, ty: Type, length: u32) -> Rc<Variable> {
        self.program
            .interface
            .push(format!("shared {ty} {name}[{length}];"));
        let offset = self.program.shared_words;
        self.program.shared_words += ty.words() * length as usize;
        Rc::new(Variable {
            name: name.into(),
            ty,
            memory: Memory::Shared,
            offset,
        })
    }

    pub(super) fn lay_out_memory(&mut self) {
        let mut pushed = self.random_words(PUSHED_WORDS);
        let mut pointers = "";
        if self.has(Features::ADDRESSES) {
            self.addressed_area();
            let address = first_address();
            pushed.extend([address as u32, (address >> 32) as u32].repeat(3));
            pointers = " Cells first; Cells second; ReadOnlyCells third;";
        }
        let pushed = self.buffer("push", pushed, false);
        self.program.interface.push(format!(
            "layout(push_constant) uniform Push {{ uint pushed[{PUSHED_WORDS}];{pointers} }};"
        ));
        self.memory.roles[Role::Pushed as usize] =
            Some(array("pushed", Type::Uint, Memory::Buffer(pushed)));
        if self.has(Features::ADDRESSES) {
            self.program.interface.push("Cells writer = first;".into());
            self.program
                .interface
                .push("ReadOnlyCells reader = third;".into());
        }

        let results = self.buffer("results", vec![0; self.invocations() as usize], true);
        self.words_for(Role::Results, results, "writeonly");
        let inputs = self.random_words(self.program.group_size + INPUT_WORDS);
        let inputs = self.buffer("inputs", inputs, false);
        self.words_for(Role::Inputs, inputs, "readonly");
        if self.has(Features::ATOMICS) {
            let totals = self.buffer("totals", vec![0; 2 * ATOMICS.len()], true);
            if self.has(Features::TEXELS) && self.chance(50) {
                self.memory.roles[Role::Totals as usize] =
                    Some(self.texel_view(totals, "", Type::Uint));
            } else {
                self.words_for(Role::Totals, totals, "");
            }
        }
        if self.has(Features::WAITS) {
            let mail = self.buffer(
                "mail",
                vec![0; (MAIL_WORDS * self.program.groups) as usize],
                true,
            );
            let qualifier = self.one_of(&["coherent", "coherent volatile"]);
            self.words_for(Role::BufferMail, mail, qualifier);
            self.memory.roles[Role::SharedMail as usize] =
                Some(self.shared_array("shared_mail", Type::Uint, MAIL_WORDS));
        }
        if self.has(Features::BUFFERS) {
            self.bound_area();
        }
        if self.has(Features::ALIASES) {
            self.in_place_area();
        }
        if self.has(Features::TEXELS) {
            self.texel_area();
        }
        if self.has(Features::SHARED) {
            let ty = self.cell_type();
            let views = vec![self.shared_array("tile", ty, OWN_CELLS * self.program.group_size)];
            self.add_area(views.clone(), views, true);
        }
    }

    fn add_area(
        &mut self,
        readers: Vec<Rc<Variable>>,
        writers: Vec<Rc<Variable>>,
        is_coherent: bool,
    ) {
        self.memory.areas.push(Area {
            readers,
            writers,
            sharing: Sharing::Owned,
            is_coherent,
        });
    }

    /// Every pointer holds the same address, which the compiler cannot know.
    fn addressed_area(&mut self) {
        let buffer = self.buffer_of_cells("heap");
        self.bind(buffer);
        let is_coherent = self.chance(30);
        let coherent = if is_coherent { "coherent" } else { "" };
        let mut pointers = |block: &str, qualifier: &str, names: [&str; 3]| {
            let ty = self.cell_type();
            let layout = "layout(buffer_reference, std430, buffer_reference_align = 16)";
            self.program.interface.push(format!(
                "{layout} {coherent} {qualifier} buffer {block} {{ {ty} cells[]; }};"
            ));
            names
                .map(|name| array(format!("{name}.cells"), ty, Memory::Buffer(buffer)))
                .to_vec()
        };
        let writers = pointers("Cells", "", ["first", "second", "writer"]);
        let readers = pointers(
            "ReadOnlyCells",
            "readonly",
            ["third", "reader", "ReadOnlyCells(first)"],
        );
        self.add_area([readers, writers.clone()].concat(), writers, is_coherent);
    }

    fn bound_area(&mut self) {
        let buffer = self.buffer_of_cells("work");
        let is_coherent = self.chance(40);
        let coherent = if is_coherent { "coherent" } else { "" };
        self.bind(buffer);
        let mut readers = vec![self.view_of_cells(buffer, coherent)];
        let mut writers = readers.clone();
        if self.has(Features::ALIASES) && self.chance(50) {
            // Blocks at one binding overlap, whatever their qualifiers.
            readers.push(self.view_of_cells(buffer, &format!("{coherent} readonly")));
            writers.push(self.view_of_cells(buffer, &format!("{coherent} writeonly")));
        } else if self.has(Features::ALIASES) {
            self.bind(buffer);
            readers.push(self.view_of_cells(buffer, coherent));
            writers = readers.clone();
        }
        self.add_area(readers, writers, is_coherent);
    }

    fn texel_area(&mut self) {
        let buffer = self.buffer_of_cells("texels");
        let is_aliased = self.has(Features::ALIASES);
        let qualifier = self.one_of(&[
            "",
            "coherent",
            if is_aliased { "volatile" } else { "restrict" },
        ]);
        let mut readers = vec![self.texel_view(buffer, qualifier, CELLS[0])];
        let mut writers = readers.clone();
        if is_aliased {
            self.bind(buffer);
            let words = self.view_of_cells(buffer, "");
            readers.push(words.clone());
            writers.push(words);
        }
        // The barriers of these programs do not name image memory.
        self.add_area(readers, writers, false);
    }

    fn in_place_area(&mut self) {
        let buffer = self.buffer_of_cells("in_place");
        self.bind(buffer);
        let source = self.view_of_cells(buffer, "readonly");
        self.bind(buffer);
        let destination = self.view_of_cells(buffer, "writeonly");
        self.memory.in_place = Some((self.memory.areas.len(), destination));
        let sharing = if self.has(Features::BARRIERS) {
            Sharing::Published
        } else {
            Sharing::Owned
        };
        self.memory.areas.push(Area {
            readers: vec![source],
            writers: Vec::new(),
            sharing,
            is_coherent: false,
        });
    }

    pub(super) fn initialise_shared_memory(&mut self) {
        let local = load(&self.program.ids.local);
        if self.has(Features::WAITS) {
            let is_first = apply(LESS, [local.clone(), Constant(MAIL_WORDS)]);
            let clear = Statement::Assign(self.word_of(Role::SharedMail, local), Constant(0));
            self.program
                .prologue
                .push(Statement::If(is_first, vec![clear], Block::new()));
        }
        for cell in self.own_shared_cells() {
            let words = cell
                .ty
                .parts()
                .into_iter()
                .map(|part| self.inputs_as(part))
                .collect();
            self.program.prologue.push(Statement::Assign(
                cell.clone(),
                Expression::Construct(cell.ty, words),
            ));
        }
    }

    fn inputs_as(&mut self, ty: Type) -> Expression {
        match ty {
            Type::Uint => self.input(false),
            _ => Expression::Construct(
                ty,
                ty.parts()
                    .into_iter()
                    .map(|part| self.inputs_as(part))
                    .collect(),
            ),
        }
    }

    /// The running invocation's cells in shared memory.
    pub(super) fn own_shared_cells(&self) -> Vec<Place> {
        let views = self
            .memory
            .areas
            .iter()
            .flat_map(|area| &area.writers)
            .filter(|view| view.memory == Memory::Shared);
        views
            .flat_map(|view| (0..OWN_CELLS).map(|index| self.own_cell(view, Constant(index))))
            .collect()
    }

    /// An index into an array that has `stride` elements for each workgroup.
    pub(super) fn in_group(&self, stride: u32, index: Expression) -> Expression {
        match self.program.groups {
            1 => index,
            _ => apply(
                ADD,
                [
                    apply(MULTIPLY, [load(&self.program.ids.group), Constant(stride)]),
                    index,
                ],
            ),
        }
    }

    fn cell_of_group(&self, view: &Rc<Variable>, index: Expression) -> Place {
        match view.memory {
            Memory::Shared => Place::cell(view, index),
            _ => Place::cell(
                view,
                self.in_group(OWN_CELLS * self.program.group_size, index),
            ),
        }
    }

    fn own_cell(&self, view: &Rc<Variable>, index: Expression) -> Place {
        let first = apply(
            MULTIPLY,
            [load(&self.program.ids.local), Constant(OWN_CELLS)],
        );
        self.cell_of_group(view, apply(ADD, [first, index]))
    }

    /// A word that no invocation writes.
    pub(super) fn input(&mut self, is_uniform: bool) -> Expression {
        let offset = self.rng.u32(..INPUT_WORDS);
        Expression::Load(match is_uniform || self.chance(20) {
            true if self.chance(50) => self.word_of(Role::Pushed, Constant(offset % PUSHED_WORDS)),
            true => self.word_of(Role::Inputs, Constant(offset)),
            false => self.word_of(
                Role::Inputs,
                apply(ADD, [load(&self.program.ids.local), Constant(offset)]),
            ),
        })
    }

    pub(super) fn readable_cell(&mut self, depth: u32, is_uniform: bool) -> Option<Place> {
        let area = self.rng.choice(&self.memory.areas)?.clone();
        self.cell_to_read(&area, depth, is_uniform)
    }

    pub(super) fn cell_to_read(
        &mut self,
        area: &Area,
        depth: u32,
        is_uniform: bool,
    ) -> Option<Place> {
        let view = self.rng.choice(&area.readers)?;
        if area.sharing == Sharing::Owned {
            let index = self.index(OWN_CELLS, depth, false);
            return (!is_uniform).then(|| self.own_cell(view, index));
        }
        let cells = OWN_CELLS * self.program.group_size;
        let mut index = self.index(cells, depth, is_uniform);
        if !is_uniform {
            let shifted = apply(ADD, [index, load(&self.program.ids.local)]);
            index = apply(REMAINDER, [shifted, Constant(cells)]);
        }
        Some(self.cell_of_group(view, index))
    }

    fn writable_views(&self) -> Vec<Rc<Variable>> {
        let owned = self
            .memory
            .areas
            .iter()
            .filter(|area| area.sharing == Sharing::Owned);
        owned.flat_map(|area| area.writers.clone()).collect()
    }

    pub(super) fn may_store(&self) -> bool {
        !self.writable_views().is_empty()
    }

    pub(super) fn cell_to_write(&mut self, view: &Rc<Variable>) -> Place {
        let index = self.index(OWN_CELLS, 1, false);
        self.own_cell(view, index)
    }

    pub(super) fn store(&mut self) -> Statement {
        let view = self.one_of(&self.writable_views());
        let cell = self.cell_to_write(&view);
        let place = match view.memory {
            Memory::Texels(_) => cell,
            _ => self.any_part(cell, false),
        };
        let value = self.value(place.ty, 2, false);
        Statement::Assign(place, value)
    }

    /// Each atomic has two words to itself, since different ones do not commute.
    pub(super) fn atomic(&mut self) -> Statement {
        let kind = self.rng.usize(..ATOMICS.len());
        let is_uniform = self.chance(40);
        let index = apply(
            ADD,
            [Constant(2 * kind as u32), self.index(2, 1, is_uniform)],
        );
        Statement::Atomic(
            ATOMICS[kind],
            self.word_of(Role::Totals, index),
            self.integer(1, is_uniform),
        )
    }

    pub(super) fn store_checksum(&self) -> Statement {
        let index = self.in_group(self.program.group_size, load(&self.program.ids.local));
        Statement::Assign(self.word_of(Role::Results, index), load(&self.checksum))
    }
}
