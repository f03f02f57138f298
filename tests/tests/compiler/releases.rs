//! What the command of 8224bec printed after each pass still opens, compiles on and computes.
//!
//! A folder of `releases/8224bec/dumps` holds what `shc SHADER.nir --dump-after PASS` printed for
//! one configuration. Expected values come from the host.

use crate::{options, run, words};
use pretty_assertions::assert_eq;
use shc::{Compiler, Config, Diagnostic, Input, Options, Target};
use std::path::PathBuf;

/// The passes of that release whose dumps are inputs. The dump after `emit` is a listing.
const NIR_PASSES: [&str; 4] = ["read", "optimize", "lower", "divergence"];
const MACHINE_PASSES: [&str; 9] = [
    "select",
    "exec",
    "dead-code",
    "schedule",
    "spill",
    "allocate",
    "expand",
    "branches",
    "peephole",
];

/// The invocations of each shader's one workgroup.
const LANES: usize = 64;

/// The dumps of one shader in one configuration.
struct Dumps {
    folder: PathBuf,
    options: Options,
}

impl Dumps {
    fn new(shader: &str, target: Target, wave_size: u32) -> Self {
        Self {
            folder: format!("releases/8224bec/dumps/{shader}-{target}-wave{wave_size}").into(),
            options: options(Config::new(target, wave_size).unwrap()),
        }
    }

    fn text(&self, pass: &str) -> String {
        std::fs::read_to_string(self.folder.join(format!("{pass}.txt"))).unwrap()
    }

    /// Each dump must leave `expected` in binding 1, given `inputs` in binding 0.
    fn assert_results(&self, inputs: &[u32], expected: &[u32]) {
        let mut compiler = Compiler::new();
        for pass in NIR_PASSES.into_iter().chain(MACHINE_PASSES) {
            let name = format!("{}/{pass}.txt", self.folder.display());
            let text = self.text(pass);
            let input = if NIR_PASSES.contains(&pass) {
                Input::NirText(&text)
            } else {
                Input::MachineText(&text)
            };
            let binary = compiler
                .compile(input, &self.options)
                .unwrap_or_else(|error| panic!("{}", Diagnostic::from(error).render(&name, &text)));
            let [_, results] = run(&binary, 1, [inputs, &vec![0; expected.len()]]);
            assert_eq!(results, expected, "{name}");
        }
        self.assert_listing_assembles();
    }

    /// `code.bin` is what that release's `--emit code` wrote.
    fn assert_listing_assembles(&self) {
        let text = self.text("emit");
        let listing = text.strip_prefix("After emit:").unwrap();
        let assembled = shc_isa::assemble(listing, self.options.config).unwrap();
        let code = std::fs::read(self.folder.join("code.bin")).unwrap();
        assert_eq!(assembled.words, words(&code), "{}", self.folder.display());
    }
}

fn inputs(count: usize) -> Vec<u32> {
    (1..).map(|index| index * 37 % 101).take(count).collect()
}

#[test]
fn dumps_with_a_divergent_loop_compute() {
    let next = |&value: &u32| match value {
        0 | 1 => None,
        _ if value % 2 == 0 => Some(value / 2),
        _ => Some(3 * value + 1),
    };
    let steps = |&value: &u32| std::iter::successors(Some(value), next).count() as u32 - 1;
    let inputs = inputs(LANES);
    let expected: Vec<u32> = inputs.iter().map(steps).collect();
    for (target, wave_size) in [(Target::Gfx1100, 32), (Target::Gfx1200, 64)] {
        Dumps::new("flow", target, wave_size).assert_results(&inputs, &expected);
    }
}

#[test]
fn dumps_with_a_reduction_a_shuffle_constant_data_and_an_append_compute() {
    const CONSTANTS: [u32; 8] = [11, 13, 17, 19, 23, 29, 31, 37];
    const COUNTER_START: u32 = 63;
    let inputs = inputs(LANES);
    let sum = inputs.iter().sum();
    let counter = COUNTER_START + inputs.iter().map(|input| input % 2).sum::<u32>();
    let of_lane = |lane: usize| {
        let opposite = inputs[LANES - 1 - lane];
        [sum, opposite, CONSTANTS[inputs[lane] as usize % 8], counter]
    };
    let expected: Vec<u32> = (0..LANES).flat_map(of_lane).collect();
    for target in [Target::Gfx900, Target::Gfx1010] {
        Dumps::new("lanes", target, 64).assert_results(&inputs, &expected);
    }
}

#[test]
fn dumps_with_spills_compute() {
    let inputs = inputs(LANES + 12);
    let of_lane = |lane: usize| {
        let kept = inputs[lane..lane + 12].iter().chain(&inputs[..16]);
        kept.fold(lane as u32, |hash, &word| {
            hash.wrapping_mul(3).wrapping_add(word)
        })
    };
    let expected: Vec<u32> = (0..LANES).map(of_lane).collect();
    for (target, wave_size) in [(Target::Gfx1030, 32), (Target::Gfx942, 64)] {
        // A dump does not name the limits that it was made with.
        let mut dumps = Dumps::new("spills", target, wave_size);
        dumps.options.max_vgprs = Some(12);
        dumps.options.max_sgprs = Some(18);
        dumps.assert_results(&inputs, &expected);
    }
}
