//! What follows a mesh shader: the group allocates, and each lane exports the vertex and the
//! primitive of its number.

use super::Mesh;
use super::group::{Counts, Group};
use super::layout::{Owner, Role};
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Channels, export, mask_of, vector_of};
use crate::lower::legalize::vertex::{ALLOCATE, end_if};
use shc_abi::ArgKind;
use shc_isa::Generation;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// A vertex or a primitive, while its lane exports it.
#[derive(Clone, Copy)]
struct Element {
    owner: Owner,
    index: Value,
    /// From gfx11 on: the index divided by the wave's size, which each export must name.
    row: Option<Value>,
}

impl Element {
    fn export(self, s: &mut Simplifier, target: u8, channels: Channels, flags: ExportFlags) {
        let Some(row) = self.row else {
            return export(s, target, channels, flags);
        };
        let data = vector_of(s, channels);
        let attrs = Attrs::Export(Export {
            target,
            write_mask: mask_of(channels),
            flags,
        });
        s.inst(Op::ExportRowAmd, Type::VOID, &[data, row], attrs);
    }
}

impl Mesh {
    pub(super) fn export(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        group: &Group,
        counts: Counts,
    ) -> Result<(), Diagnostic> {
        if group.waves() > 1 {
            let is_first = build!(s, (Ieq {group.wave} 0));
            s.begin_if(is_first);
        }
        let both = build!(s, (Ior (Ishl {counts.primitives} 12) {counts.vertices}));
        s.inst(Op::SendmsgAmd, Type::VOID, &[both], Attrs::Index(ALLOCATE));
        if group.waves() > 1 {
            end_if(s);
        }

        self.for_each(s, group, Owner::Vertex, counts.vertices, |s, vertex| {
            self.export_positions(s, launch, vertex)?;
            self.export_parameters(s, launch, vertex)
        })?;
        let count = counts.primitives;
        self.for_each(s, group, Owner::Primitive, count, |s, primitive| {
            self.export_primitive(s, launch, primitive, counts.vertices)?;
            self.export_parameters(s, launch, primitive)
        })
    }

    fn generation(&self) -> Generation {
        self.config.info().generation
    }

    /// Makes the code for each element below `count`. It is a loop if they may outnumber the lanes.
    fn for_each(
        &self,
        s: &mut Simplifier,
        group: &Group,
        owner: Owner,
        count: Value,
        make: impl FnOnce(&mut Simplifier, Element) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let wave_size = self.config.wave_size;
        let most = match owner {
            Owner::Vertex => self.shape.modes.max_vertices,
            Owner::Primitive => self.shape.modes.max_primitives,
        };
        let make_if_present = |s: &mut Simplifier, index: Value, row: Value| {
            let is_present = build!(s, (Ult index count));
            s.begin_if(is_present);
            let row = (self.generation() >= Generation::Gfx11).then_some(row);
            make(s, Element { owner, index, row })?;
            end_if(s);
            Ok(())
        };
        if u32::from(most) <= group.waves() * wave_size {
            return make_if_present(s, group.lane, group.wave);
        }

        // The loop goes by the row, so that all lanes of a wave leave it together.
        let rows_before = s.declare(Type::B32);
        let zero = s.constant(32, 0);
        s.write(rows_before, zero);
        let rows = s.begin_loop();
        let before = s.read(rows_before);
        let row = build!(s, (Iadd before {group.wave}));
        let is_past_end = build!(s, (Uge (Ishl row {wave_size.ilog2()}) count));
        s.begin_if(is_past_end);
        s.jump(Jump::Break(rows));
        end_if(s);
        let index = build!(s, (Iadd (Ishl before {wave_size.ilog2()}) {group.lane}));
        make_if_present(s, index, row)?;
        let next = build!(s, (Iadd before {group.waves()}));
        s.write(rows_before, next);
        s.end();
        Ok(())
    }

    fn fetch(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        element: Element,
        role: Role,
    ) -> Result<Channels, Diagnostic> {
        let vector = self.layout.find(element.owner, role);
        (self.stores).fetch(s, launch, &self.layout, vector, element.index)
    }

    fn export_positions(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        vertex: Element,
    ) -> Result<(), Diagnostic> {
        let mut position = self.fetch(s, launch, vertex, Role::Position)?;
        for (channel, default) in position.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
            channel.get_or_insert_with(|| s.float(32, default));
        }
        let mut vectors = vec![position];
        for role in [Role::PointSize, Role::Distances(0), Role::Distances(1)] {
            vectors.push(self.fetch(s, launch, vertex, role)?);
        }
        vectors.retain(|&vector| mask_of(vector) != 0);
        for (index, &vector) in vectors.iter().enumerate() {
            let mut flags = ExportFlags::empty();
            flags.set(ExportFlags::DONE, index + 1 == vectors.len());
            vertex.export(s, Export::POSITION + index as u8, vector, flags);
        }
        Ok(())
    }

    /// Those of the primitives take the targets after those of the vertices.
    fn export_parameters(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        element: Element,
    ) -> Result<(), Diagnostic> {
        let first = match element.owner {
            Owner::Vertex => 0,
            Owner::Primitive => self.layout.parameters(Owner::Vertex).count() as u8,
        };
        let targets = Export::PARAMETER + first..;
        for (target, (_, varying)) in targets.zip(self.layout.parameters(element.owner)) {
            let channels = self.fetch(s, launch, element, Role::Parameter(varying))?;
            if mask_of(channels) != 0 {
                element.export(s, target, channels, ExportFlags::empty());
            }
        }
        Ok(())
    }

    fn export_primitive(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        primitive: Element,
        vertices: Value,
    ) -> Result<(), Diagnostic> {
        const IS_NULL_SHIFT: u32 = 31;
        const VIEWPORT_SHIFT: u32 = 20;
        let (corner_bits, layer_shift): (u32, u32) = match self.generation() {
            Generation::Gfx9 | Generation::Gfx10 => (10, 17),
            Generation::Gfx11 => (10, 0),
            Generation::Gfx12 => (9, 0),
        };
        let mut words = [s.constant(32, 0); 2];
        let mut add = |s: &mut Simplifier, word: usize, field: Value, shift: u32| {
            words[word] = build!(s, (Ior (Ishl field shift) {words[word]}));
        };

        // An index past the last vertex could hang the chip.
        let last = build!(s, (Isub vertices 1));
        for (corner, index) in (0..).zip(self.fetch(s, launch, primitive, Role::Indices)?) {
            if let Some(index) = index {
                let index = build!(s, (Umin index last));
                add(s, 0, index, corner * corner_bits);
            }
        }
        if let [Some(culled), ..] = self.fetch(s, launch, primitive, Role::Culled)? {
            let bit = build!(s, (Umin culled 1));
            add(s, 0, bit, IS_NULL_SHIFT);
        }
        let layer = match self.is_multiview {
            true => Some(launch.argument(s, ArgKind::ViewIndex)?),
            false => self.fetch(s, launch, primitive, Role::Layer)?[0],
        };
        if let Some(layer) = layer {
            add(s, 1, layer, layer_shift);
        }
        if let [Some(viewport), ..] = self.fetch(s, launch, primitive, Role::Viewport)? {
            add(s, 1, viewport, VIEWPORT_SHIFT);
        }
        let second = self.shape.has_destinations.then_some(words[1]);
        let channels = [Some(words[0]), second, None, None];
        primitive.export(s, Export::PRIMITIVE, channels, ExportFlags::DONE);
        Ok(())
    }
}
