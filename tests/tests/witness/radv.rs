//! With RADV's convention as the preset, ACO's code and ours run on the same descriptor memory and
//! the same user SGPRs, and both give the host's results.

use crate::{is_exhaustive, root};
use fastrand::Rng;
use pretty_assertions::assert_eq;
use rayon::prelude::*;
use shc::{
    Arg, ArgKind, BindingLayout, Compiler, Config, Convention, DescriptorKind, Input, OtherArgs,
    Target,
};
use shc_amber::{Options, Script};
use shc_testing::output_of;
use std::fmt::Write;
use std::process::Command;

/// What the peer's pipeline layouts have.
const PUSH_BYTES: u32 = 256;
const LANES: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Storage,
    Uniform,
    DynamicStorage,
    DynamicUniform,
    Inline,
    /// The shader does not use it, but it moves the bindings beside it.
    Unused(DescriptorKind, u32),
}

#[derive(Clone, Copy)]
struct Entry {
    set: u32,
    binding: u32,
    ty: Type,
    count: u32,
}

impl Entry {
    /// Its kind and its `VkDescriptorType`.
    fn kinds(self) -> (DescriptorKind, u32) {
        match self.ty {
            Type::Uniform => (DescriptorKind::Buffer, 6),
            Type::Storage => (DescriptorKind::Buffer, 7),
            Type::DynamicUniform => (DescriptorKind::DynamicBuffer, 8),
            Type::DynamicStorage => (DescriptorKind::DynamicBuffer, 9),
            Type::Inline => (DescriptorKind::InlineUniformBlock, 1_000_138_000),
            Type::Unused(kind, number) => (kind, number),
        }
    }

    fn layout(self) -> BindingLayout {
        // An inline block holds a vector, and is longer by 4 bytes for each element.
        let count = if self.ty == Type::Inline {
            12 + 4 * self.count
        } else {
            self.count
        };
        BindingLayout::new(self.set, self.binding, self.kinds().0, count)
    }

    fn buffers(self) -> u32 {
        if self.ty == Type::Inline {
            1
        } else {
            self.count
        }
    }

    fn word(self, element: u32, lane: u32) -> u32 {
        1000 * self.set + 100 * self.binding + 10 * element + lane
    }
}

/// The first entry is the output.
fn random_layout(rng: &mut Rng) -> Vec<Entry> {
    use {DescriptorKind::*, Type::*};
    let unused = [
        Unused(Sampler, 0),
        Unused(CombinedImageSampler, 1),
        Unused(SampledImage, 2),
        Unused(StorageImage, 3),
        Unused(TexelBuffer, 4),
    ];
    let mut entries = Vec::new();
    for set in 0..rng.u32(1..=3) {
        for binding in 0..rng.u32(3..=6) {
            let other = unused[rng.usize(..unused.len())];
            let ty = match (set, binding) {
                (0, 0) => [Storage, DynamicStorage][rng.usize(..2)],
                _ => [
                    Storage,
                    Uniform,
                    DynamicStorage,
                    DynamicUniform,
                    Inline,
                    Inline,
                    other,
                ][rng.usize(..7)],
            };
            let count = if (set, binding) == (0, 0) {
                1
            } else {
                rng.u32(1..=3)
            };
            entries.push(Entry {
                set,
                binding,
                ty,
                count,
            });
        }
    }
    entries
}

fn is_input(entry: &&Entry) -> bool {
    !matches!(entry.ty, Type::Unused(..))
}

/// It folds a word of each input into a sum. The grid's width, which is 1, indexes the arrays.
fn glsl(entries: &[Entry]) -> String {
    let mut declarations = String::new();
    let mut body = String::new();
    for (index, entry) in entries
        .iter()
        .enumerate()
        .skip(1)
        .filter(|(_, entry)| is_input(entry))
    {
        let Entry {
            set, binding, ty, ..
        } = *entry;
        let class = if matches!(ty, Type::Storage | Type::DynamicStorage) {
            "buffer"
        } else {
            "uniform"
        };
        let (length, element) = match entry.buffers() {
            1 => (String::new(), ""),
            count => (format!("[{count}]"), "[gl_NumWorkGroups.x]"),
        };
        writeln!(declarations, "layout(set = {set}, binding = {binding}) {class} B{index} {{ uvec4 v; }} b{index}{length};").unwrap();
        writeln!(body, "sum = sum * 3u + b{index}{element}.v[lane];").unwrap();
    }
    format!(
        "#version 450
        layout(local_size_x = {LANES}) in;
        layout(push_constant) uniform Push {{ uint first; uint second; }};
        layout(set = 0, binding = 0) buffer Output {{ uint results[]; }};
        {declarations}
        void main() {{ uint lane = gl_LocalInvocationID.x, sum = second; {body} results[lane] = sum; }}\n"
    )
}

fn script(entries: &[Entry], language: &str, shader: &str) -> String {
    let mut buffers = format!(
        "BUFFER output DATA_TYPE uint32 SIZE {LANES} FILL 0\nBUFFER push DATA_TYPE uint32 DATA 5 7 END\n"
    );
    let mut binds = "BIND BUFFER output AS storage DESCRIPTOR_SET 0 BINDING 0\nBIND BUFFER push AS push_constant\n".to_owned();
    let inputs = || entries[1..].iter().filter(is_input);
    for entry @ Entry { set, binding, .. } in inputs() {
        binds += "BIND BUFFER_ARRAY";
        for element in 0..entry.buffers() {
            let first = entry.word(element, 0);
            writeln!(
                buffers,
                "BUFFER b{first} DATA_TYPE uint32 SIZE {LANES} SERIES_FROM {first} INC_BY 1"
            )
            .unwrap();
            write!(binds, " b{first}").unwrap();
        }
        writeln!(binds, " AS storage DESCRIPTOR_SET {set} BINDING {binding}").unwrap();
    }
    let expected = (0..LANES).map(|lane| {
        let words = inputs().map(|entry| entry.word(u32::from(entry.buffers() > 1), lane));
        format!(
            " {}",
            words.fold(7u32, |sum, word| sum.wrapping_mul(3).wrapping_add(word))
        )
    });
    let expected: String = expected.collect();
    format!(
        "SHADER compute s {language}\n{shader}END\n{buffers}PIPELINE compute p\nATTACH s\n{binds}END\nRUN p 1 1 1\nEXPECT output IDX 0 EQ{expected}\n"
    )
}

fn user_args(args: Vec<Arg>) -> Vec<Arg> {
    args.into_iter().filter(|arg| arg.kind.is_user()).collect()
}

fn check(seed: u64, config: Config) {
    let entries = random_layout(&mut Rng::with_seed(seed));
    let source = glsl(&entries);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.comp"), &source).unwrap();
    output_of(
        Command::new("glslangValidator")
            .args(["-V", "s.comp", "-o", "s.spv"])
            .current_dir(&folder),
    );
    let module = folder.path().join("s.spv");
    let listed = entries.iter().map(|it| {
        format!(
            "{}:{}:{}:{}",
            it.set,
            it.binding,
            it.kinds().1,
            it.layout().count
        )
    });
    let aco = output_of(
        Command::new("python3")
            .arg(root().join("tests/tests/witness/aco_with_layout.py"))
            .args([config.target.to_string(), config.wave_size.to_string()])
            .arg(&module)
            .args(listed),
    );
    let line = aco
        .lines()
        .find_map(|line| line.strip_prefix("args:"))
        .unwrap();
    let radvs = user_args(Arg::parse_list(line).unwrap());

    // Left to itself, the preset chooses RADV's arguments in RADV's order. But RADV also passes the
    // address of a set of which only dynamic buffers are used, which no code reads.
    let layouts: Vec<_> = entries.iter().map(|entry| entry.layout()).collect();
    let mut compiling = shc::Options::new(config);
    compiling.convention = Convention::radv(&layouts, PUSH_BYTES);
    let ours = Compiler::new().compile(Input::Spirv(&std::fs::read(module).unwrap()), &compiling);
    let is_read = |kind: &ArgKind| {
        let is_in_set = |entry: &Entry| entry.kinds().0 != DescriptorKind::DynamicBuffer;
        let mut used = entries
            .iter()
            .filter(is_input)
            .filter(|entry| is_in_set(entry));
        !matches!(kind, ArgKind::Set(_)) || used.any(|entry| *kind == ArgKind::Set(entry.set as u8))
    };
    let expected: Vec<_> = radvs.iter().map(|arg| arg.kind).filter(is_read).collect();
    let chosen: Vec<_> = user_args(ours.unwrap().args)
        .iter()
        .map(|arg| arg.kind)
        .collect();
    assert_eq!(chosen, expected, "seed {seed} on {config}");

    // A launch depends only on the convention and the user SGPRs, so both get the same.
    let mut options = Options::default();
    options.convention = compiling.convention;
    options.convention.args = radvs;
    options.convention.other_args = OtherArgs::Refused;
    for (language, shader) in [("MACHINE-CODE", &aco), ("GLSL", &source)] {
        let text = script(&entries, language, shader);
        let report = Script::parse(&text).unwrap().run(config, &options);
        assert_eq!(
            (report.failures, report.skipped),
            (vec![], None),
            "seed {seed}, {language} on {config}"
        );
    }
}

#[test]
#[ignore = "needs SHC_SHARED, python3 and glslang-tools"]
fn acos_code_and_ours_agree_under_radvs_convention() {
    let configs: Vec<_> = Config::ALL
        .into_iter()
        .filter(|config| config.target != Target::Gfx942)
        .collect();
    let count = configs.len() * if is_exhaustive() { 20 } else { 2 };
    (0..count)
        .into_par_iter()
        .for_each(|seed| check(seed as u64, configs[seed % configs.len()]));
}
