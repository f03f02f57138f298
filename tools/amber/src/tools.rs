//! Turns GLSL and SPIR-V assembly into SPIR-V, with Khronos's tools from `PATH`.

use shc_abi::ShaderStage;
use shc_support::Diagnostic;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

/// A language that an outside tool turns into SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceLanguage {
    /// GLSL, which `glslangValidator` compiles.
    Glsl,
    /// GLSL, whose text and line numbers go into the module.
    GlslWithLines,
    /// The text form of SPIR-V, which `spirv-as` assembles.
    SpirvAssembly,
}

const SOURCE: &str = "shader.txt";
const MODULE: &str = "shader.spv";

/// Compiles a compute shader for an `environment` such as `spv1.3` or `vulkan1.2`.
/// A fault that the tool places is placed in `source`.
pub fn to_spirv(
    language: SourceLanguage,
    source: &str,
    environment: &str,
) -> Result<Vec<u8>, Diagnostic> {
    to_spirv_including(None, ShaderStage::Compute, language, source, environment)
}

/// As [`to_spirv`], for any stage, and with an absolute folder in which GLSL's `#include` looks.
pub fn to_spirv_including(
    folder: Option<&Path>,
    stage: ShaderStage,
    language: SourceLanguage,
    source: &str,
    environment: &str,
) -> Result<Vec<u8>, Diagnostic> {
    let (tool, package, arguments) = match language {
        SourceLanguage::Glsl | SourceLanguage::GlslWithLines => {
            let stage = stage.extension();
            let mut arguments = ["-V", "--quiet", "-S", stage].map(String::from).to_vec();
            arguments.extend((language == SourceLanguage::GlslWithLines).then(|| "-g".to_owned()));
            arguments.extend(folder.map(|folder| format!("-I{}", folder.display())));
            for part in environment.replace("spv", "spirv").split(',') {
                arguments.extend(["--target-env".to_owned(), part.to_owned()]);
            }
            ("glslangValidator", "glslang-tools", arguments)
        }
        SourceLanguage::SpirvAssembly => {
            let version = environment.rsplit(',').next().unwrap_or(environment);
            (
                "spirv-as",
                "spirv-tools",
                vec!["--target-env".to_owned(), version.to_owned()],
            )
        }
    };
    let cannot_run = |error: std::io::Error| Diagnostic::new(format!("cannot run {tool}: {error}"));
    let folder = tempfile::tempdir().map_err(cannot_run)?;
    // Both tools reject the byte-order mark of an editor and the no-break spaces of a web page.
    std::fs::write(
        folder.path().join(SOURCE),
        source.replace(['\u{feff}', '\u{a0}'], " "),
    )
    .map_err(cannot_run)?;
    let done = Command::new(tool)
        .args(arguments)
        .args(["-o", MODULE, SOURCE])
        .current_dir(folder.path())
        .output();
    let done = done.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Diagnostic::new(format!(
            "{tool} is not on PATH; Debian's package {package} has it"
        )),
        _ => cannot_run(error),
    })?;
    if done.status.success() {
        return std::fs::read(folder.path().join(MODULE)).map_err(cannot_run);
    }
    let log = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    let placed = log.lines().find_map(|line| place_of(line, source));
    Err(match placed {
        Some((offset, cause)) => Diagnostic::at(offset, format!("{tool}: {cause}")),
        None if log.trim().is_empty() => {
            Diagnostic::new(format!("{tool} failed ({})", done.status))
        }
        None => Diagnostic::new(format!(
            "{tool}: {}",
            log.trim().trim_start_matches(SOURCE).trim()
        )),
    })
}

/// Whether a fault is only that the glslang on `PATH` does not know an extension.
pub fn is_too_new_for_glslang(fault: &Diagnostic) -> bool {
    let start = "glslangValidator: '#extension' : extension not supported";
    fault.message.starts_with(start)
}

/// Reads `ERROR: shader.txt:LINE: cause` or `error: LINE: COLUMN: cause`.
fn place_of<'a>(report: &'a str, source: &str) -> Option<(usize, &'a str)> {
    let number = |text: &'a str| {
        let (number, rest) = text.split_once(':')?;
        Some((number.trim().parse::<usize>().ok()?.saturating_sub(1), rest))
    };
    let (line, column, cause) = match report.strip_prefix("error:") {
        Some(rest) => {
            let (line, rest) = number(rest)?;
            let (column, cause) = number(rest)?;
            (line, Some(column), cause)
        }
        None => {
            let (line, cause) = number(
                report
                    .strip_prefix("ERROR: ")?
                    .strip_prefix(SOURCE)?
                    .strip_prefix(':')?,
            )?;
            (line, None, cause)
        }
    };
    let start: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
    let indentation = source[start..]
        .chars()
        .take_while(|c| matches!(c, ' ' | '\t'))
        .count();
    Some((start + column.unwrap_or(indentation), cause.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn the_reports_of_both_tools_are_placed() {
        let source = "one\n  two three\n";
        assert_eq!(
            place_of("ERROR: shader.txt:2: 'x' : undeclared ", source),
            Some((6, "'x' : undeclared"))
        );
        assert_eq!(
            place_of("error: 2: 7: Invalid Opcode", source),
            Some((10, "Invalid Opcode"))
        );
        assert_eq!(place_of("ERROR: 2 compilation errors.", source), None);
    }
}
