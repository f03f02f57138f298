//! What a graphics stage exchanges with the hardware, and how far helper lanes run.

use crate::Explanation;
use crate::origins::Origins;
use crate::table::{counted, table};
use shc::research::machine::{Program, Pseudo};
use shc::research::nir::{Op, Properties, Value};
use shc::{ControlInterface, GeometryInterface, ShaderStage};
use shc::{FragmentInterface, Interface, VertexInterface, VertexLaunch};

/// The part of a fragment shader in which its helper lanes run.
#[derive(Clone, Copy, Default)]
pub enum HelperStretch {
    #[default]
    None,
    /// From the start to the code of this value, or to the construct after it.
    Until(Option<Value>),
    Whole,
}

impl HelperStretch {
    /// Of the program as selection has left it.
    pub fn of(program: &Program, origins: &Origins) -> Self {
        let mut stretch = Self::None;
        let mut last = None;
        for &inst in program
            .blocks
            .ids()
            .flat_map(|block| program.block_insts(block))
        {
            match program.op(inst) {
                op if op == Pseudo::WholeQuads => stretch = Self::Whole,
                op if op == Pseudo::ExactLanes => return Self::Until(last),
                _ => last = origins.of_inst(inst).or(last),
            }
        }
        stretch
    }
}

/// What an op has to do with helper lanes.
fn role(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Demote | Op::DemoteIf => "makes helpers",
        Op::IsHelperInvocation => "tells them apart",
        Op::QuadSwizzleAmd | Op::StrictWqmCoordAmd => "reads its quad",
        _ if op.is(Properties::KILLS) => "stops lanes",
        _ if op.is(Properties::DERIVATIVE) => "reads its quad",
        _ if op.is(Properties::WRITES) && !op.is(Properties::IN_SCRATCH) => "is kept from them",
        _ => return None,
    })
}

fn listed(items: impl Iterator<Item: ToString>) -> String {
    let items: Vec<_> = items.map(|item| item.to_string()).collect();
    if items.is_empty() {
        "none".into()
    } else {
        items.join(", ")
    }
}

fn of_control(control: &ControlInterface) -> String {
    format!(
        "Hull stage: a vertex shader and a control shader share groups of {}\n  Points of a patch: {} in, {} out\n",
        counted(control.lanes(), "lane"),
        control.input_points,
        control.output_points,
    )
}

fn of_geometry(geometry: &GeometryInterface, first: ShaderStage) -> String {
    format!(
        "Geometry stage: a {first} shader and a geometry shader share groups\n  \
         Most inputs of a group: {} vertices, {} primitives\n  \
         Invocations for a primitive: {}\n  Most vertices from each: {}\n",
        geometry.group_vertices,
        geometry.group_primitives,
        geometry.modes.invocations,
        geometry.modes.max_vertices,
    )
}

fn of_vertices(vertex: &VertexInterface, stage: ShaderStage) -> String {
    let launch = match vertex.launch {
        VertexLaunch::Legacy => "in the legacy stage",
        VertexLaunch::Ngg => "as NGG",
        VertexLaunch::NggPassthrough => "as NGG in passthrough mode",
    };
    let mut stage = stage.to_string();
    stage[..1].make_ascii_uppercase();
    format!(
        "{stage} shader: it runs {launch}, and exports {} and {}\n  Parameters: {}\n",
        counted(vertex.positions(), "position vector"),
        counted(vertex.parameters.len() as u32, "parameter"),
        listed(vertex.parameters.iter()),
    )
}

fn of_fragments(fragment: &FragmentInterface) -> String {
    let colors = (0..)
        .zip(fragment.colors)
        .filter(|(_, format)| format.channels() != 0);
    let effects = fragment
        .effects
        .iter_names()
        .map(|(name, _)| name.to_lowercase().replace('_', " "));
    format!(
        "Fragment shader: it reads {}\n  Inputs: {}\n  Colours: {}\n  Effects: {}\n",
        counted(fragment.inputs.len() as u32, "attribute"),
        listed(fragment.inputs.iter()),
        listed(colors.map(|(number, format)| format!("{number} as {format}"))),
        listed(effects),
    )
}

impl Explanation {
    /// Its sections, of which a compute shader has none.
    pub(crate) fn graphics(&self, limit: usize) -> Vec<String> {
        let interface = &self.binary.interface;
        let geometry = interface.geometry().zip(interface.merged_with());
        let merged = geometry.map(|(geometry, first)| of_geometry(geometry, first));
        let own = match interface {
            Interface::Vertex(vertex) => vec![of_vertices(vertex, self.binary.stage())],
            Interface::Control(control) => vec![of_control(control)],
            Interface::Fragment(fragment) => vec![of_fragments(fragment), self.helper_lanes(limit)],
            _ => Vec::new(),
        };
        merged.into_iter().chain(own).collect()
    }

    fn helper_lanes(&self, limit: usize) -> String {
        let extent = match self.record.helpers {
            HelperStretch::None => {
                return "Helper lanes: none run, since nothing reads them\n".into();
            }
            HelperStretch::Whole => "to the end".into(),
            HelperStretch::Until(last) => {
                let [name, place, op, _] =
                    last.map(|value| self.describe(value)).unwrap_or_default();
                let words = [op, name, place]
                    .into_iter()
                    .filter(|word| !word.is_empty());
                format!("up to {}", words.collect::<Vec<_>>().join(" "))
            }
        };
        let function = &self.record.lowered.main;
        let row = |value| {
            Some(
                [
                    &[role(function[value].op)?.into()],
                    &self.describe(value)[..],
                ]
                .concat(),
            )
        };
        let mut rows: Vec<_> = function.values().filter_map(row).collect();
        rows.dedup();
        let table = table(&["it", "value", "place", "made by", "source"], &rows, limit);
        let table = if rows.is_empty() { "" } else { &table };
        format!("Helper lanes: they run from the start {extent}\n{table}")
    }
}
