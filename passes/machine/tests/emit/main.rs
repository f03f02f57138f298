//! Tests of the group `emit`, and of the checker's rules, which it shares.

mod hints;
mod peers;
mod random;
mod relax;
mod rules;
mod waits;

use pretty_assertions::assert_eq;
use shc_isa::hazards::{CheckOptions, Finding, check};
use shc_isa::{Config, Flags, Item, assemble, decode, disassemble};
use shc_machine::BlockId;
use shc_machine_passes::emit::*;

struct Options {
    branch_range: u32,
    hints: bool,
    /// Rules that the input breaks, and that these passes do not mend.
    excused: &'static [&'static str],
}

impl Default for Options {
    fn default() -> Self {
        Self {
            branch_range: FULL_BRANCH_RANGE,
            hints: true,
            excused: &[],
        }
    }
}

/// The passes from `waits` on, with their memory.
#[derive(Default)]
struct Emitter {
    constant_data: Vec<u8>,
    sequence: Sequence,
    waits: Waits,
    hints: Hints,
    image: Image,
    relax: Relax,
}

impl Emitter {
    /// Holds the output to the checker.
    fn run(&mut self, code: &Code, options: &Options) -> Output {
        if options.hints {
            self.waits.run(code, VgprRelease::Early, &mut self.sequence);
            self.hints.run(code, &mut self.sequence);
        } else {
            self.waits.run(code, VgprRelease::AtEnd, &mut self.sequence);
        }
        encode(code, &self.sequence, &mut self.image);
        self.relax
            .run(&mut self.image, options.branch_range)
            .unwrap();
        let mut output = Output::default();
        fixups(&mut self.image, &self.constant_data, &mut output);

        let config = code.config;
        let mut found = findings(output.code(), config).into_iter();
        if let Some(finding) = found.find(|finding| !options.excused.contains(&finding.rule)) {
            let listing = disassemble(output.code(), config);
            panic!("{config}: {finding}\n{listing}");
        }
        output
    }
}

/// The configurations whose names start with one of these words, such as `gfx9` or `gfx1100-64`.
fn configs(prefixes: &str) -> Vec<Config> {
    let named = |config: &Config| {
        prefixes
            .split(' ')
            .any(|prefix| config.to_string().starts_with(prefix))
    };
    let configs: Vec<_> = Config::ALL.into_iter().filter(named).collect();
    assert!(!configs.is_empty(), "{prefixes}");
    configs
}

/// Assembles statements that are parted by `; `, and an `s_endpgm`. `N * statement` repeats one.
/// `VCC`, `EXEC` and `MASK` are as wide as the wave, and `SALU` and `VALU` are instructions that
/// touch nothing of interest.
fn words(text: &str, config: Config) -> Vec<u32> {
    let masks = if config.wave_size == 64 {
        ["vcc", "exec", "s[20:21]"]
    } else {
        ["vcc_lo", "exec_lo", "s20"]
    };
    let text = text
        .replace("VCC", masks[0])
        .replace("EXEC", masks[1])
        .replace("MASK", masks[2]);

    let line = |statement: &str| {
        let (count, statement) = statement.split_once(" * ").unwrap_or(("1", statement));
        let statement = match statement.trim() {
            "SALU" => "s_mov_b32 s90, 0",
            "VALU" => "v_mov_b32 v90, 0",
            other => other,
        };
        format!("{statement}\n").repeat(count.trim().parse().unwrap())
    };
    let text = text.split(';').map(line).collect::<String>() + "s_endpgm\n";
    assemble(&text, config)
        .unwrap_or_else(|error| panic!("{}", error.render(&config.to_string(), &text)))
        .words
}

/// Each instruction with its position.
fn items(words: &[u32], config: Config) -> Vec<(usize, Item)> {
    let (mut items, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let (item, size) = decode(&words[at..], config).unwrap();
        items.push((at, item));
        at += size;
    }
    items
}

fn branch_target((at, item): &(usize, Item)) -> Option<usize> {
    let inst = &item.insts()[0];
    inst.op
        .is(Flags::BRANCH)
        .then(|| (*at as i32 + 1 + inst.mods.imm) as usize)
}

/// Machine code as the input of the group `emit`.
fn code_without(words: &[u32], config: Config, dropped: impl Fn(&shc_isa::Inst) -> bool) -> Code {
    let items = items(words, config);
    let mut starts: Vec<usize> = items.iter().filter_map(branch_target).chain([0]).collect();
    starts.sort_unstable();
    starts.dedup();
    let mut code = Code::default();
    code.reset(config);
    for entry in &items {
        if starts.binary_search(&entry.0).is_ok() {
            code.start_block();
        }
        match (entry.1, branch_target(entry)) {
            (Item::Single(inst), Some(to)) => {
                let target = BlockId(starts.binary_search(&to).unwrap() as u32);
                code.push(Line::branch(inst.op, target));
            }
            (Item::Single(inst), None) if dropped(&inst) => {}
            (item, _) => {
                let line = code.line_for(item);
                code.push(line);
            }
        }
    }
    code
}

fn code(text: &str, config: Config) -> Code {
    code_without(&words(text, config), config, |_| false)
}

/// The rule that a few lines with an export break, unless they are a whole shader.
const NOT_DONE: &str = "export-done";

fn findings(words: &[u32], config: Config) -> Vec<Finding> {
    let mut findings = check(words, config, &CheckOptions::strictest()).unwrap();
    findings.retain(|finding| finding.rule != NOT_DONE);
    findings
}

fn finish(code: &Code, options: &Options) -> Output {
    Emitter::default().run(code, options)
}

const NO_HINTS: Options = Options {
    branch_range: i16::MAX as u32,
    hints: false,
    excused: &[],
};

/// The text without its statements that start with `+`, and the text with them.
fn before_and_after(text: &str) -> (String, String) {
    let given: Vec<_> = text
        .split(';')
        .filter(|statement| !statement.trim().starts_with('+'))
        .collect();
    (given.join(";"), text.replace('+', ""))
}

/// The group `emit` adds the statements that start with `+`, and nothing else.
#[track_caller]
fn assert_adds(on: &str, options: &Options, text: &str) {
    let (before, after) = before_and_after(text);
    for config in configs(on) {
        let output = finish(&code(&before, config), options);
        let listing = |words: &[u32]| disassemble(words, config);
        assert_eq!(
            listing(&words(&after, config)),
            listing(output.code()),
            "{config}: {text}"
        );
    }
}
