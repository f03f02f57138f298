//! Real code from other compilers.

use crate::llvm::{llvm_code, words_of};
use shc_isa::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} must be set")).into()
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = all.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    assert!(!files.is_empty(), "no .{extension} file in {}", folder.display());
    files
}

fn hex_words(text: &str) -> Vec<u32> {
    text.split_whitespace().map_while(|word| u32::from_str_radix(word, 16).ok().filter(|_| word.len() == 8)).collect()
}

/// ACO's code for gfx942 is no reference: it uses instructions that the chip lacks.
fn aco_configs() -> impl Iterator<Item = Config> {
    Config::ALL.into_iter().filter(|config| config.target != Target::Gfx942)
}

#[test]
#[ignore = "needs SHC_PEER_DATA and llvm-mc-22"]
fn acos_kernels_decode_and_their_listings_assemble_to_the_same_words() {
    let (mut faults, mut total, mut as_data) = (BTreeSet::new(), 0, 0);
    for config in aco_configs() {
        let mut distinct = BTreeSet::new();
        for (index, path) in files(&folder("SHC_PEER_DATA").join(format!("ggml/{config}")), "s").into_iter().enumerate()
        {
            let text = std::fs::read_to_string(&path).unwrap();
            let encodings = text.lines().filter_map(|line| line.split_once(';'));
            let code = words_of(&std::fs::read(path.with_extension("bin")).unwrap());
            distinct.extend(encodings.map(|(line, words)| (hex_words(words), line.trim().to_owned())));
            let listing = disassemble(&code, config);
            assert!(assemble(&listing, config).unwrap().words == code, "{}", path.display());
            assert!(index % 16 != 0 || llvm_code(&listing, config) == code, "{}", path.display());
        }
        for (words, line) in distinct {
            total += 1;
            let ours = match decode(&words, config) {
                Ok((item, count)) if count == words.len() => item,
                other => {
                    faults.insert(format!("{config}: {line} => {:?} {words:08x?}", other.map(|(_, count)| count)));
                    continue;
                }
            };
            let mut again = Vec::new();
            if let Err(error) = encode_item(&ours, config, &mut again) {
                faults.insert(format!("{config}: {line} => {}", error.message.rsplit(": ").next().unwrap()));
            } else if again != words || !ours.has_llvm_syntax(config) {
                as_data += 1;
                if std::env::var_os("SHOW").is_some() {
                    faults.insert(format!("{config}: {line} => ours {again:08x?} {words:08x?}"));
                }
            }
            // ACO's own text is LLVM's disassembly, which must mean what our decoder found.
            if ours.has_llvm_syntax(config) && !ours.insts()[0].op.is(Flags::BRANCH) {
                match assemble(&line, config) {
                    Ok(theirs) if theirs.words == again => {}
                    Ok(theirs) => {
                        _ = faults.insert(format!("{config}: {line} => ours {again:08x?} text {:08x?}", theirs.words))
                    }
                    Err(error) => _ = faults.insert(format!("{config}: {line} => text: {error}")),
                }
            }
        }
    }
    println!("{total} distinct instructions, {as_data} listed as data");
    assert!(faults.is_empty(), "{} differ:\n{}", faults.len(), Vec::from_iter(faults).join("\n"));
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn acos_conformance_code_decodes_to_its_end() {
    for config in aco_configs() {
        for path in files(&folder("SHC_PEER_DATA").join(format!("cts-aco/{config}")), "amber") {
            for shader in std::fs::read_to_string(&path).unwrap().split("\ncode:").skip(1) {
                let (code, mut at) = (hex_words(shader), 0);
                assert!(!code.is_empty(), "{}", path.display());
                while at < code.len() {
                    let (item, count) =
                        decode(&code[at..], config).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
                    let padding = item.insts()[0].op == Op::s_code_end || code[at..].get(count) == Some(&0xbf9f_0000);
                    at = if padding { code.len() } else { at + count };
                }
            }
        }
    }
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(folder("SHC_SHARED").join("samples").join(name)).unwrap()
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_gemm_sample_assembles_to_the_words_in_its_comments() {
    let text = sample("gemm-f16-gfx1100.s");
    let comments = text.lines().filter_map(|line| line.split_once("//")?.1.split_once(':'));
    let expected: Vec<u32> = comments.flat_map(|(_, words)| hex_words(words)).collect();
    assert_eq!(expected.len(), 4417);
    assert!(assemble(&text, Config::new(Target::Gfx1100, 32).unwrap()).unwrap().words == expected);
}

#[test]
#[ignore = "needs SHC_SHARED and llvm-mc-22"]
fn the_other_samples_assemble_to_llvms_words() {
    for (name, target) in [("matmul-i8-gfx942.s", Target::Gfx942), ("conv-f32-gfx900.s", Target::Gfx900)] {
        let (text, config) = (sample(name), Config::new(target, 64).unwrap());
        assert_eq!(declared_config(&text).0, Some(target));
        // LLVM no longer takes the directives of code object v2.
        let for_llvm = text
            .split_once(".end_amd_kernel_code_t")
            .map_or(&*text, |(_, code)| code.split(".Lfunc_end0").next().unwrap());
        assert!(assemble(&text, config).unwrap().words == llvm_code(for_llvm, config), "{name}");
    }
}
