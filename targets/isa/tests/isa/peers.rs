//! Real code from other compilers.

use crate::llvm::{llvm_code, words_of};
use shc_isa::*;
use shc_testing::folder;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = all
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    assert!(
        !files.is_empty(),
        "no .{extension} file in {}",
        folder.display()
    );
    files
}

fn hex_words(text: &str) -> Vec<u32> {
    text.split_whitespace()
        .map_while(|word| {
            u32::from_str_radix(word, 16)
                .ok()
                .filter(|_| word.len() == 8)
        })
        .collect()
}

/// The configurations that a set of data was made for, with their folders. ACO's code for gfx942 is
/// no reference: it uses instructions that the chip lacks.
fn aco_folders(set: &str) -> Vec<(Config, PathBuf)> {
    let configs = Config::ALL
        .into_iter()
        .filter(|config| config.target != Target::Gfx942);
    let folders = configs.map(|config| {
        (
            config,
            folder("SHC_PEER_DATA").join(format!("{set}/{config}")),
        )
    });
    let folders: Vec<_> = folders.filter(|(_, folder)| folder.is_dir()).collect();
    assert!(!folders.is_empty(), "SHC_PEER_DATA has no {set}");
    folders
}

/// ACO names v128 for a channel that an export leaves out, where LLVM names v0.
fn without_unused_registers(inst: &Inst, words: &[u32]) -> Vec<u32> {
    let mut words = words.to_vec();
    for (index, src) in inst.srcs.iter().enumerate() {
        if inst.op == Op::exp && src.is_none() {
            words[1] &= !(0xff << (8 * index));
        }
    }
    words
}

/// Lists and reassembles shaders of one configuration.
struct RoundTrips {
    config: Config,
    shaders: usize,
    instructions: usize,
    /// The image instructions among them, none of which may have ignored bits.
    images: usize,
    /// The same for exports and interpolation, but for the register of a channel that is off.
    graphics: usize,
    /// The words of each instruction but the branches, once.
    distinct: BTreeSet<Vec<u32>>,
}

impl RoundTrips {
    fn new(config: Config) -> Self {
        Self {
            config,
            shaders: 0,
            instructions: 0,
            images: 0,
            graphics: 0,
            distinct: BTreeSet::new(),
        }
    }

    fn add(&mut self, code: &[u32], path: &Path) {
        let (config, mut rest) = (self.config, code);
        while !rest.is_empty() {
            let (item, count) =
                decode(rest, config).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            if !item.insts()[0].op.is(Flags::BRANCH) {
                self.distinct.insert(rest[..count].to_vec());
            }
            if item.insts()[0].op.info().image.is_some() {
                let mut words = Vec::new();
                encode_item(&item, config, &mut words).unwrap();
                assert_eq!(words, rest[..count], "{}", item.display(config));
                self.images += 1;
            }
            if item.insts()[0].op.is(Flags::GRAPHICS) {
                let mut words = Vec::new();
                encode_item(&item, config, &mut words).unwrap();
                let theirs = without_unused_registers(&item.insts()[0], &rest[..count]);
                assert_eq!(words, theirs, "{}", item.display(config));
                self.graphics += 1;
            }
            self.instructions += 1;
            rest = &rest[count..];
        }
        let listing = disassemble(code, config);
        assert!(
            assemble(&listing, config).unwrap().words == code,
            "{}",
            path.display()
        );
        assert!(
            self.shaders > 0 || llvm_code(&listing, config) == code,
            "{}",
            path.display()
        );
        self.shaders += 1;
    }

    /// LLVM assembles our text of every instruction, of which next to none may hide in a `.long`.
    fn finish(self) {
        let Self {
            config,
            shaders,
            instructions,
            images,
            graphics,
            distinct,
        } = self;
        let code: Vec<u32> = distinct.iter().flatten().copied().collect();
        assert!(
            llvm_code(&disassemble(&code, config), config) == code,
            "{config}"
        );
        let mut readable = Listing::new(config);
        readable.drop_ignored_bits = true;
        let listing = readable.print(&code);
        assert!(
            llvm_code(&listing, config) == assemble(&listing, config).unwrap().words,
            "{config}"
        );
        let as_words: Vec<&str> = listing
            .lines()
            .filter(|line| line.contains(".long"))
            .collect();
        let (distinct, hidden) = (distinct.len(), as_words.len());
        println!(
            "{config}: {shaders} shaders, {instructions} instructions ({images} for images, \
             {graphics} for graphics), {distinct} distinct, {hidden} as .long"
        );
        assert!(hidden <= distinct / 100, "{}", as_words.join("\n"));
    }
}

/// A line of ACO's listing is an older LLVM's disassembly, so it must mean what our decoder finds
/// in the words beside it. That LLVM shows no 16-bit halves, no reserved bits, only half of a
/// packed literal, and only the start of an image address of gfx12, or of a long scattered one of
/// gfx11.
fn compare_line(line: &str, config: Config) {
    let Some((text, words)) = line.split_once(';') else {
        return;
    };
    let Ok((mut item, _)) = decode(&hex_words(words), config) else {
        return;
    };
    if let Item::Single(inst) = &mut item {
        let has_halves = inst.op.info().format == Format::Vop
            && (inst.mods.op_sel != 0 || inst.op == Op::v_mov_b16);
        let has_packed_literal = inst.op.is(Flags::PACKED) && hex_words(words).len() > 2;
        let has_cut_address = inst.op.info().image.is_some()
            && match (config.target.generation(), inst.srcs[0]) {
                (Generation::Gfx11, list @ Operand::List(_)) => list.dwords() > 5,
                (family, _) => family == Generation::Gfx12,
            };
        if has_halves || has_packed_literal || has_cut_address || inst.op.is(Flags::BRANCH) {
            return;
        } else if inst.op == Op::s_waitcnt {
            inst.mods.imm =
                fields::Waitcnt::decode(inst.mods.imm, config.target).encode(config.target);
        }
    }
    let mut ours = Vec::new();
    if item.has_llvm_syntax(config) && encode_item(&item, config, &mut ours).is_ok() {
        assert_eq!(
            assemble(text, config).map(|assembly| assembly.words),
            Ok(ours),
            "{config}: {line}"
        );
    }
}

#[test]
#[ignore = "needs SHC_PEER_DATA and llvm-mc-22"]
fn acos_kernels_decode_and_assemble_back() {
    for (config, folder) in ["ggml", "graphics", "drawing"]
        .into_iter()
        .flat_map(aco_folders)
    {
        let (mut trips, mut lines) = (RoundTrips::new(config), BTreeSet::new());
        for path in files(&folder, "bin") {
            trips.add(&words_of(&std::fs::read(&path).unwrap()), &path);
            lines.extend(
                std::fs::read_to_string(path.with_extension("s"))
                    .unwrap()
                    .lines()
                    .map(str::to_owned),
            );
        }
        trips.finish();
        lines.iter().for_each(|line| compare_line(line, config));
    }
}

#[test]
#[ignore = "needs SHC_PEER_DATA and llvm-mc-22"]
fn acos_conformance_code_decodes_and_assembles_back() {
    // On every target, five of these stand between the instructions and the constant data.
    const PADDING: [u32; 5] = [0xbf9f_0000; 5];
    for (config, folder) in aco_folders("cts-aco") {
        let mut trips = RoundTrips::new(config);
        for path in files(&folder, "amber") {
            for shader in std::fs::read_to_string(&path)
                .unwrap()
                .split("\ncode:")
                .skip(1)
            {
                let words = hex_words(shader);
                let end = words
                    .array_windows()
                    .position(|window| *window == PADDING)
                    .unwrap_or(words.len());
                assert!(end > 0, "{}", path.display());
                trips.add(&words[..end], &path);
            }
        }
        trips.finish();
    }
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(folder("SHC_SHARED").join("samples").join(name)).unwrap()
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_gemm_sample_assembles_to_the_words_in_its_comments() {
    let text = sample("gemm-f16-gfx1100.s");
    let comments = text
        .lines()
        .filter_map(|line| line.split_once("//")?.1.split_once(':'));
    let expected: Vec<u32> = comments.flat_map(|(_, words)| hex_words(words)).collect();
    assert_eq!(expected.len(), 4417);
    assert!(
        assemble(&text, Config::new(Target::Gfx1100, 32).unwrap())
            .unwrap()
            .words
            == expected
    );
}

#[test]
#[ignore = "needs SHC_SHARED and llvm-mc-22"]
fn the_other_samples_assemble_to_llvms_words() {
    for (name, target) in [
        ("matmul-i8-gfx942.s", Target::Gfx942),
        ("conv-f32-gfx900.s", Target::Gfx900),
    ] {
        let (text, config) = (sample(name), Config::new(target, 64).unwrap());
        assert_eq!(declared_config(&text).0, Some(target));
        // LLVM no longer takes the directives of code object v2.
        let for_llvm = text
            .split_once(".end_amd_kernel_code_t")
            .map_or(&*text, |(_, code)| {
                code.split(".Lfunc_end0").next().unwrap()
            });
        assert!(
            assemble(&text, config).unwrap().words == llvm_code(for_llvm, config),
            "{name}"
        );
    }
}
