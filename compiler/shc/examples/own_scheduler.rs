//! Puts a scheduler of your own in place of shc's: each load that may be reordered rises to just
//! below its sources.
//!
//! `cargo run -p shc --features research --example own_scheduler -- corpora/compute.nir`

use shc::research::Action;
use shc::research::machine::{InstId, Ordering, Program, Pseudo};
use shc::{Compiler, Input, Options};

fn defines_a_source_of(program: &Program, earlier: InstId, load: InstId) -> bool {
    let mut results = program.defs(earlier).iter().filter_map(|def| def.temp());
    results.any(|temp| {
        program
            .srcs(load)
            .iter()
            .any(|src| src.temp() == Some(temp))
    })
}

/// The scheduler itself.
pub fn raise_loads(program: &mut Program) {
    for block in program.blocks.ids() {
        let mut order: Vec<InstId> = Vec::new();
        for &inst in program.block_insts(block) {
            let stops = |&earlier: &InstId| {
                program.op(earlier) == Pseudo::LogicalStart
                    || defines_a_source_of(program, earlier, inst)
            };
            let place = match program.insts[inst].ordering {
                Ordering::Free => order.iter().rposition(stops).map_or(0, |at| at + 1),
                _ => order.len(),
            };
            order.insert(place, inst);
        }
        program.set_insts(block, &order);
    }
}

/// Runs it in place of `schedule`, and leaves the other passes alone.
pub fn hook(pass: &str, program: &mut Program) -> Action {
    if pass != "schedule" {
        return Action::Continue;
    }
    raise_loads(program);
    Action::Replaced
}

/// Compiles a file with each scheduler, and prints both statistics.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string(std::env::args().nth(1).ok_or("give a file of NIR text")?)?;
    let (mut compiler, mut options) = (Compiler::new(), Options::default());
    options.validate = true;
    let theirs = compiler.compile(Input::NirText(&text), &options)?;
    let ours = compiler.compile_with(Input::NirText(&text), &options, &mut hook)?;
    print!("{}", ours.assembly());
    println!(
        "; built in: {:?}\n; ours:     {:?}",
        theirs.statistics, ours.statistics
    );
    Ok(())
}
