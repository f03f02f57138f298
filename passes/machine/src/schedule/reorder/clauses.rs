//! Keeps the loads from one image together, as a *clause*.
//!
//! Neighbouring texels share cache lines, which other waves would evict between loads that are far
//! apart. A load that goes as soon as it can would be parted from the next by that one's address:
//!
//! ```text
//! %a = image_sample %s, %t, %image         %s2 = v_add_f32 %s, %step
//! %s2 = v_add_f32 %s, %step          =>    %a = image_sample %s, %t, %image
//! %b = image_sample %s2, %t, %image        %b = image_sample %s2, %t, %image
//! ```
//!
//! So the first load of a clause waits a little, for the addresses of the others.

use super::graph::{DependenceGraph, Node};
use shc_isa::Access;
use shc_machine::{ImageSources, Operand};

/// The most loads in a clause.
const MOST_LOADS: usize = 12;
/// The most instructions that the first load waits for.
const MOST_DELAY: usize = 24;
/// The most nodes of one clause.
pub const LONGEST_CLAUSE: usize = MOST_LOADS + MOST_DELAY;

/// The clause that the sweep is in.
struct Clause {
    descriptor: Operand,
    first: usize,
    loads: usize,
    /// The nodes since the first that feed a load.
    feeders: usize,
}

/// Gives each load from an image the first of its clause, and each that feeds a load between them.
pub fn find_clauses(graph: &mut DependenceGraph) {
    let mut open: Option<Clause> = None;
    let mut last_load = 0;
    for index in 0..graph.nodes.len() {
        let Some(descriptor) = image_read_by(graph, &graph.nodes[index]) else {
            if let Some(clause) = &mut open {
                clause.feeders += usize::from(graph.nodes[index].reach > 0);
            }
            continue;
        };
        let has_room = |clause: &Clause| clause.loads < MOST_LOADS && clause.feeders <= MOST_DELAY;
        match &mut open {
            Some(clause) if clause.descriptor == descriptor && has_room(clause) => {
                clause.loads += 1;
                for node in &mut graph.nodes[last_load..=index] {
                    node.clause = (node.reach > 0).then_some(clause.first as u32);
                }
            }
            _ => {
                open = Some(Clause {
                    descriptor,
                    first: index,
                    loads: 1,
                    feeders: 0,
                })
            }
        }
        last_load = index;
    }
}

/// The descriptor, if the node is a sample or a load of an image.
fn image_read_by(graph: &DependenceGraph, node: &Node) -> Option<Operand> {
    let inst = graph.insts[node.insts.start];
    let info = graph.program.op(inst).hardware()?.info();
    info.image?;
    let sources = ImageSources::of(graph.program.srcs(inst))?;
    (info.memory?.access == Access::Load).then(|| sources.descriptor.dying(false))
}
