//! The commands for a graphics pipeline: the kinds of draw, and those that clear.

use super::graphics::{Graphics, vertex_input};
use super::words::{Parsed, Word};
use super::{Named, Parser};
use crate::drawing::{Drawing, VertexInput, VertexSource};
use crate::script::{ClearValue, Command};
use shc_abi::InputRate;
use shc_gpu::draw::Topology;
use shc_texture::{Format, VertexFormat};

/// In all instances of one draw.
const MAX_VERTICES: u32 = 1 << 24;
const MAX_MESH_TASKS: u32 = 1 << 22;
const MAX_CELLS_ALONG_A_SIDE: u32 = 1024;

const TOPOLOGIES: [(&str, Topology); 11] = {
    use Topology::*;
    [
        ("POINT_LIST", PointList),
        ("LINE_LIST", LineList),
        ("LINE_STRIP", LineStrip),
        ("TRIANGLE_LIST", TriangleList),
        ("TRIANGLE_STRIP", TriangleStrip),
        ("TRIANGLE_FAN", TriangleFan),
        ("LINE_LIST_WITH_ADJACENCY", LineListWithAdjacency),
        ("LINE_STRIP_WITH_ADJACENCY", LineStripWithAdjacency),
        ("TRIANGLE_LIST_WITH_ADJACENCY", TriangleListWithAdjacency),
        ("TRIANGLE_STRIP_WITH_ADJACENCY", TriangleStripWithAdjacency),
        ("PATCH_LIST", PatchList),
    ]
};

/// A rectangle in clip space.
#[derive(Clone, Copy)]
struct Area {
    origin: [f32; 2],
    size: [f32; 2],
}

impl Parser<'_> {
    /// Reads what follows the name of a graphics pipeline in a `RUN`.
    pub(super) fn drawing(&mut self, graphics: &Graphics) -> Parsed<Drawing> {
        const KINDS: &str = "DRAW_RECT, DRAW_GRID, DRAW_ARRAY or DRAW_MESH_TASKS";
        let targets = graphics.targets.clone();
        let colours = targets.colours.len();
        let mut drawing = Drawing {
            state: (graphics.state).complete(targets.extent, graphics.samples(), colours),
            sample_shading: graphics.state.sample_shading,
            patch_points: graphics.state.patch_points,
            makes_primitives: graphics.makes_primitives,
            grid: None,
            targets,
            inputs: Vec::new(),
            indices: None,
            first_vertex: 0,
            count: 0,
            first_instance: 0,
            instances: 1,
        };
        let kind = self.words.need(KINDS)?;
        match kind.text {
            "DRAW_RECT" => self.rectangle(kind, &mut drawing)?,
            "DRAW_GRID" => self.grid(kind, &mut drawing)?,
            "DRAW_ARRAY" => self.array(kind, graphics, &mut drawing)?,
            "DRAW_MESH_TASKS" => drawing.grid = Some(self.mesh_tasks(kind)?),
            _ => return Err(kind.is_not(KINDS)),
        }
        if drawing.grid.is_some() != graphics.has_meshes {
            return Err(kind.error(
                "DRAW_MESH_TASKS is the draw of a pipeline with a mesh shader, and of no other",
            ));
        }
        for (binding, input) in (0..).zip(&mut drawing.inputs) {
            input.attribute.binding = binding;
        }
        Ok(drawing)
    }

    fn mesh_tasks(&mut self, kind: Word) -> Parsed<[u32; 3]> {
        let mut count = || self.words.count("a count of workgroups", u16::MAX.into());
        let grid = [count()?, count()?, count()?];
        if grid.into_iter().fold(1, u32::saturating_mul) > MAX_MESH_TASKS {
            return Err(kind.error(format!(
                "a draw can have at most {MAX_MESH_TASKS} workgroups"
            )));
        }
        Ok(grid)
    }

    fn area(&mut self, extent: [u32; 2]) -> Parsed<Area> {
        let words = &mut self.words;
        words.keyword("POS")?;
        let origin = [words.number("a column")?, words.number("a row")?];
        words.keyword("SIZE")?;
        let size = [words.number("a width")?, words.number("a height")?];
        let scaled = |pixels: [f32; 2]| [0, 1].map(|axis| pixels[axis] / extent[axis] as f32 * 2.0);
        Ok(Area {
            origin: scaled(origin).map(|start| start - 1.0),
            size: scaled(size),
        })
    }

    fn rectangle(&mut self, kind: Word, drawing: &mut Drawing) -> Parsed {
        let cell = self.area(drawing.targets.extent)?;
        drawing.state.topology = Topology::TriangleStrip;
        self.corners(kind, cell, &[[0, 1], [0, 0], [1, 1], [1, 0]], drawing)
    }

    fn grid(&mut self, kind: Word, drawing: &mut Drawing) -> Parsed {
        const TWO_TRIANGLES: [[u32; 2]; 6] = [[1, 1], [0, 1], [0, 0], [1, 1], [0, 0], [1, 0]];
        let mut cell = self.area(drawing.targets.extent)?;
        self.words.keyword("CELLS")?;
        let mut cells = |what| self.words.positive_count(what, MAX_CELLS_ALONG_A_SIDE);
        let columns = cells("a count of columns")?;
        let rows = cells("a count of rows")?;
        cell.size[0] /= columns as f32;
        cell.size[1] /= rows as f32;
        let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| [column, row]));
        let corners = cells.flat_map(|[x, y]| TWO_TRIANGLES.map(|[dx, dy]| [x + dx, y + dy]));
        drawing.state.topology = Topology::TriangleList;
        self.corners(kind, cell, &corners.collect::<Vec<_>>(), drawing)
    }

    /// Draws corners of a grid whose first cell is given.
    fn corners(
        &mut self,
        kind: Word,
        cell: Area,
        corners: &[[u32; 2]],
        drawing: &mut Drawing,
    ) -> Parsed {
        let format = VertexFormat::from_vulkan(Format::R32G32_SFLOAT.to_vulkan())
            .expect("two floats can be fetched");
        self.reserve(kind, corners.len() * format.bytes() as usize)?;
        let position = |corner: &[u32; 2]| {
            [0, 1].map(|axis| cell.origin[axis] + cell.size[axis] * corner[axis] as f32)
        };
        let bytes = corners.iter().flat_map(position).flat_map(f32::to_le_bytes);
        let source = VertexSource::Corners(bytes.collect());
        drawing.inputs = vec![vertex_input(0, format, format.bytes(), source)];
        drawing.count = corners.len() as u32;
        Ok(())
    }

    fn array(&mut self, kind: Word, graphics: &Graphics, drawing: &mut Drawing) -> Parsed {
        const OPTIONS: &str = "INDEXED, START_IDX, COUNT, START_INSTANCE or INSTANCE_COUNT";
        let words = &mut self.words;
        words.keyword("AS")?;
        drawing.state.topology = words.one_of(&TOPOLOGIES)?;
        drawing.inputs = graphics.inputs.clone();
        let mut count = None;
        while let Some(word) = words.word() {
            match word.text {
                "INDEXED" => {
                    let missing = || word.error("the pipeline has no INDEX_DATA");
                    drawing.indices = Some(graphics.indices.ok_or_else(missing)?);
                }
                "START_IDX" => drawing.first_vertex = words.count("an index", MAX_VERTICES)?,
                "COUNT" => count = Some(words.positive_count("a count", MAX_VERTICES)?),
                "START_INSTANCE" => {
                    drawing.first_instance = words.count("an index", MAX_VERTICES)?
                }
                "INSTANCE_COUNT" => {
                    drawing.instances = words.positive_count("a count", MAX_VERTICES)?
                }
                _ => return Err(word.is_not(OPTIONS)),
            }
        }
        let available = self.vertices_in_buffers(drawing);
        let rest = available.map(|all| all.saturating_sub(drawing.first_vertex));
        drawing.count = count
            .or(rest)
            .ok_or_else(|| kind.error("a draw without VERTEX_DATA needs a COUNT"))?;
        if let (Some(all), Some(rest)) = (available, rest)
            && !(1..=rest).contains(&drawing.count)
        {
            return Err(kind.error(format!(
                "START_IDX and COUNT reach past the {all} elements of the buffer"
            )));
        }
        if drawing.count.saturating_mul(drawing.instances) > MAX_VERTICES {
            return Err(kind.error(format!("a draw can have at most {MAX_VERTICES} vertices")));
        }
        Ok(())
    }

    /// The indices that there are, or else the vertices that start in the first vertex buffer.
    fn vertices_in_buffers(&self, drawing: &Drawing) -> Option<u32> {
        let length = |index: usize| self.script.buffers[index].data.len() as u32;
        if let Some(indices) = drawing.indices {
            return Some(length(indices.index) / indices.kind as u32);
        }
        drawing.inputs.iter().find_map(|input| match *input {
            VertexInput {
                attribute,
                stride: stride @ 1..,
                source: VertexSource::Buffer(index),
            } if attribute.rate == InputRate::Vertex => Some(
                length(index)
                    .saturating_sub(attribute.offset)
                    .div_ceil(stride),
            ),
            _ => None,
        })
    }

    /// Reads `CLEAR`, or one of the commands that set its values.
    pub(super) fn clear(&mut self, word: Word) -> Parsed<Command> {
        let pipeline = self.reference(Named::Pipeline)?;
        if self.script.pipelines[pipeline].graphics.is_none() {
            return Err(word.error(format!("{} needs a graphics pipeline", word.text)));
        }
        let value = match word.text {
            "CLEAR_COLOR" => {
                let mut channel = || self.words.byte("a channel's value");
                ClearValue::Colour([channel()?, channel()?, channel()?, channel()?])
            }
            "CLEAR_DEPTH" => ClearValue::Depth(self.words.number("a depth")?),
            "CLEAR_STENCIL" => ClearValue::Stencil(self.words.byte("a stencil value")?),
            _ => return Ok(Command::Clear { pipeline }),
        };
        Ok(Command::SetClearValue { pipeline, value })
    }
}
