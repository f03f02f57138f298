//! The logical and the linear CFG, drawn apart: for Graphviz, and as SVG for the page.

use shc::research::machine::{BlockId, BlockKind, Graph, Program};
use shc::{Compiler, Error, Input, Options};

pub const GRAPHS: [(Graph, &str, &str); 2] = [
    (Graph::Logical, "logical", "the path of a lane"),
    (Graph::Linear, "linear", "the path of the wave"),
];

/// The two CFGs after register allocation; of machine IR from a later stage, as they are in the
/// end.
pub fn graphviz(input: Input, options: &Options) -> Result<String, Error> {
    if shc::research::is_listing(input) {
        let cause = "a dump from inside `emit` no longer has the two CFGs: give an earlier one";
        return Err(shc::Diagnostic::new(cause).into());
    }
    let mut text = None;
    Compiler::new().compile_inspected(input, options, &mut |pass, state| {
        if matches!(pass, "allocate" | "emit") {
            text.get_or_insert_with(|| dot(state.program));
        }
    })?;
    Ok(text.unwrap_or_default())
}

fn dot(program: &Program) -> String {
    let mut text = String::from("digraph cfg {\n  node [shape=box, fontname=monospace]\n");
    for (graph, name, meaning) in GRAPHS {
        text += &format!("  subgraph cluster_{name} {{\n    label=\"{name}: {meaning}\"\n");
        for block in blocks(program, graph) {
            let kinds = program.blocks[block]
                .kind
                .iter_names()
                .map(|(kind, _)| kind.to_lowercase().replace('_', "-"));
            let label = kinds.fold(block.to_string(), |label, kind| label + "\\n" + &kind);
            text += &format!("    {name}_{block} [label=\"{label}\"]\n");
            for &succ in program.succs(block, graph) {
                let style = if succ <= block {
                    " [style=dashed, constraint=false]"
                } else {
                    ""
                };
                text += &format!("    {name}_{block} -> {name}_{succ}{style}\n");
            }
        }
        text += "  }\n";
    }
    text + "}\n"
}

/// A block that only steers the wave is not on the logical graph.
fn blocks(program: &Program, graph: Graph) -> impl Iterator<Item = BlockId> {
    program
        .blocks
        .ids()
        .filter(move |&block| block.0 == 0 || !program.preds(block, graph).is_empty())
}

/// The grid that blocks stand on, in pixels, and the room at each side for edges that go round
/// them.
const COLUMN: usize = 70;
const ROW: usize = 42;
const MARGIN: usize = 100;

/// A block stands one row below the lowest of its forward predecessors, and links to its line of
/// machine IR.
pub fn svg(program: &Program, graph: Graph) -> String {
    let mut cells = vec![(0, 0); program.blocks.len()];
    let mut row_lengths = Vec::new();
    for block in blocks(program, graph) {
        let earlier = program
            .preds(block, graph)
            .iter()
            .filter(|&&pred| pred < block);
        let row = earlier
            .map(|pred| cells[pred.0 as usize].1 + 1)
            .max()
            .unwrap_or(0);
        row_lengths.resize(row_lengths.len().max(row + 1), 0);
        cells[block.0 as usize] = (row_lengths[row], row);
        row_lengths[row] += 1;
    }
    let centre = |block: BlockId| {
        let (column, row) = cells[block.0 as usize];
        (MARGIN + COLUMN * column, ROW / 2 + ROW * row)
    };
    let mut edges = String::new();
    let mut nodes = String::new();
    for block in blocks(program, graph) {
        let (x, y) = centre(block);
        for &succ in program.succs(block, graph) {
            let (to_x, to_y) = centre(succ);
            let bulge = 40 + (y.abs_diff(to_y) / 8).min(MARGIN - 40);
            let left = x.min(to_x) - bulge;
            let right = x.max(to_x) + bulge;
            edges += &if succ <= block {
                format!(
                    r#"<path class="back" d="M{} {y}C{left} {y} {left} {to_y} {} {to_y}"/>"#,
                    x - 26,
                    to_x - 26
                )
            } else if to_y == y + ROW {
                format!(r#"<path d="M{x} {}L{to_x} {}"/>"#, y + 10, to_y - 10)
            } else {
                format!(
                    r#"<path d="M{} {y}C{right} {y} {right} {to_y} {} {to_y}"/>"#,
                    x + 26,
                    to_x + 26
                )
            };
        }
        let class = if program.blocks[block].kind.contains(BlockKind::TOP_LEVEL) {
            "all"
        } else {
            "some"
        };
        nodes += &format!(
            r##"<a href="#{block}"><rect class="{class}" x="{}" y="{}" width="52" height="20" rx="4"/><text x="{x}" y="{}">{block}</text></a>"##,
            x - 26,
            y - 10,
            y + 4
        );
    }
    let width = 2 * MARGIN + COLUMN * (row_lengths.iter().max().unwrap_or(&1) - 1);
    format!(
        r#"<svg class="cfg" width="{width}" height="{}">{edges}{nodes}</svg>"#,
        ROW * row_lengths.len()
    )
}
