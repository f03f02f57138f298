//! Reads AmberScript. Names are resolved and ranges checked here, so that running a script cannot
//! go out of bounds.

mod binds;
mod buffers;
mod commands;
mod draws;
mod expectations;
mod graphics;
mod images;
mod pipelines;
mod samplers;
mod state;
mod structures;
pub mod words;

pub use graphics::Graphics;

use crate::script::{Language, Script, Shader};
use crate::tools::SourceLanguage;
use shc_abi::ShaderStage;
use shc_support::{Diagnostic, HashMap};
use shc_texture::SamplerState;
use words::{Parsed, Word, Words};

const STATEMENTS: &str = "SHADER, BUFFER, IMAGE, SAMPLER, ACCELERATION_STRUCTURE, PIPELINE, \
    DERIVE_PIPELINE, RUN, EXPECT, COPY, CLEAR, CLEAR_COLOR, CLEAR_DEPTH, CLEAR_STENCIL, REPEAT \
    or DEVICE_FEATURE";

/// These change the tests around a fragment shader, which the simulated GPU does not model.
const LACKING_EXTENSIONS: [&str; 2] = [
    "VK_EXT_depth_range_unrestricted",
    "VK_AMD_shader_early_and_late_fragment_tests",
];

/// Whether the text is in VkScript, the forerunner of AmberScript that shares its file extension.
pub fn is_vkscript(text: &str) -> bool {
    let opens_section = |word: Word| word.text.starts_with('[');
    Words::new(text, 0).any_word().is_some_and(opens_section)
        && text.lines().any(|line| line.trim() == "[test]")
}

impl<'a> Script<'a> {
    /// Reads a script. One that runs nothing, or neither expects nor draws anything, is refused.
    /// One that needs an extension or a format that no target has is read only that far,
    /// and is skipped when it is run.
    pub fn parse(text: &'a str) -> Result<Self, Diagnostic> {
        if is_vkscript(text) {
            return Err(Diagnostic::new(
                "this is VkScript, which shc does not read; write the test in AmberScript",
            ));
        }
        let start = start_of_script(text);
        refuse_hidden_text(&text[start..]).map_err(|error| error.within(start))?;
        let mut parser = Parser {
            words: Words::new(text, start),
            script: Script::default(),
            names: HashMap::default(),
            samplers: Vec::new(),
            structures: Default::default(),
            buffer_bytes: 0,
            command_count: 0,
            bad_value: None,
        };
        let read = parser.statements();
        match (parser.script.lacks.take(), parser.bad_value) {
            (lacks @ Some(_), _) => Ok(Script {
                lacks,
                ..Script::default()
            }),
            (None, Some(error)) => Err(error),
            (None, None) => read.map(|()| parser.script),
        }
    }
}

/// Skips a title or a shell prompt above `#!amber`, unless a statement is among those lines.
fn start_of_script(text: &str) -> usize {
    let is_statement = |line: &str| {
        Words::new(line, 0)
            .word()
            .is_some_and(|word| STATEMENTS.split([',', ' ']).any(|known| known == word.text))
    };
    text.find("\n#!amber")
        .filter(|&at| !text[..at].lines().any(is_statement))
        .unwrap_or(0)
}

/// Where an editor shows another text than the reader sees, a comment could swallow a statement.
fn refuse_hidden_text(text: &str) -> Parsed {
    let stray = text
        .match_indices(['\r', '\u{1b}'])
        .find(|&(at, _)| !text[at + 1..].starts_with(['\r', '\n']));
    match stray {
        Some((at, "\r")) if at + 1 < text.len() => Err(Diagnostic::at(
            at,
            "this line ends in a bare carriage return; save the script with LF or CRLF",
        )),
        Some((at, "\u{1b}")) => Err(Diagnostic::at(
            at,
            "this is a terminal's colour code; save the script without them",
        )),
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Shader,
    Buffer,
    Sampler,
    Pipeline,
    BottomLevel,
    TopLevel,
}

impl Named {
    fn noun(self) -> &'static str {
        [
            "shader",
            "buffer",
            "sampler",
            "pipeline",
            "bottom-level structure",
            "top-level structure",
        ][self as usize]
    }
}

struct Parser<'a> {
    words: Words<'a>,
    script: Script<'a>,
    names: HashMap<(Named, &'a str), usize>,
    samplers: Vec<SamplerState>,
    structures: structures::Structures,
    buffer_bytes: usize,
    /// With every repetition counted.
    command_count: u64,
    /// The first of some `DATA`. Reading goes on, since the script may yet turn out to be skipped.
    bad_value: Option<Diagnostic>,
}

fn needs_rays(word: Word) -> Diagnostic {
    word.error(format!(
        "`{}` belongs to a ray-tracing pipeline, which shc does not run",
        word.text
    ))
}

fn unsupported(word: Word) -> Diagnostic {
    word.error(format!("AmberScript's `{}` is not supported", word.text))
}

impl<'a> Parser<'a> {
    fn statements(&mut self) -> Parsed {
        while let Some(word) = self.words.any_word() {
            self.statement(word)?;
            self.words.end_line()?;
        }
        self.check_that_it_can_fail()
    }

    fn statement(&mut self, word: Word<'a>) -> Parsed {
        match word.text {
            "SHADER" => self.shader(word),
            "BUFFER" => self.buffer(word),
            "PIPELINE" => self.pipeline(word),
            "DERIVE_PIPELINE" => self.derived_pipeline(word),
            // A capability that the compiler lacks is refused where a shader uses it.
            "DEVICE_FEATURE" | "DEVICE_EXTENSION" | "DEVICE_PROPERTY" | "INSTANCE_EXTENSION" => {
                let name = self.words.need("a name")?;
                if LACKING_EXTENSIONS.contains(&name.text) {
                    return Err(self.lacks(name, format!("shc has no `{}`", name.text)));
                }
                self.script.robust |= name.text == "robustBufferAccess";
                if name.text == "VK_KHR_ray_query" {
                    self.script.needs_rays.get_or_insert(name.at);
                }
                if name.text == "VK_KHR_cooperative_matrix" {
                    self.script.needs_matrices = Some(name.at);
                }
                Ok(())
            }
            // The only engine datum is a time limit, for which the simulator has its step limit.
            "SET" => {
                self.words.keyword("ENGINE_DATA")?;
                self.words.keyword("fence_timeout_ms")?;
                self.words.count("a time", u32::MAX).map(drop)
            }
            "IMAGE" => self.image(word),
            "SAMPLER" => self.sampler(),
            "ACCELERATION_STRUCTURE" => self.acceleration_structure(word),
            "STRUCT" | "VIRTUAL_FILE" | "DEBUG" => Err(unsupported(word)),
            _ => self.step(word),
        }
    }

    fn declare(&mut self, kind: Named, index: usize) -> Parsed<Word<'a>> {
        let name = self.words.need("a name")?;
        match self.names.insert((kind, name.text), index) {
            None => Ok(name),
            Some(_) => Err(name.error(format!(
                "there is already a {} named `{}`",
                kind.noun(),
                name.text
            ))),
        }
    }

    fn look_up(&self, kind: Named, name: Word) -> Parsed<usize> {
        let found = self.names.get(&(kind, name.text)).copied();
        found.ok_or_else(|| {
            name.error(format!(
                "no {} named `{}` is declared above",
                kind.noun(),
                name.text
            ))
        })
    }

    fn reference(&mut self, kind: Named) -> Parsed<usize> {
        let name = self.words.need(&format!("the name of a {}", kind.noun()))?;
        self.look_up(kind, name)
    }

    /// Ends the reading, so that the script is skipped for this reason.
    fn lacks(&mut self, word: Word, reason: String) -> Diagnostic {
        self.script.lacks.insert(word.error(reason)).clone()
    }

    /// Reads a shader's stage, of which a `multi` shader has none.
    fn stage(&mut self) -> Parsed<Option<ShaderStage>> {
        const STAGES: &str = "a stage such as `compute`, `vertex` or `fragment`";
        let stage = self.words.need(STAGES)?;
        match stage.text {
            "compute" => Ok(Some(ShaderStage::Compute)),
            "vertex" => Ok(Some(ShaderStage::Vertex)),
            "fragment" => Ok(Some(ShaderStage::Fragment)),
            "multi" => Ok(None),
            "tessellation_control" => Ok(Some(ShaderStage::TessellationControl)),
            "tessellation_evaluation" => Ok(Some(ShaderStage::TessellationEvaluation)),
            "geometry" => Ok(Some(ShaderStage::Geometry)),
            "geometry_copy" => Ok(Some(ShaderStage::GeometryCopy)),
            "task" => Ok(Some(ShaderStage::Task)),
            "mesh" => Ok(Some(ShaderStage::Mesh)),
            "ray_generation" | "any_hit" | "closest_hit" | "miss" | "intersection" | "callable" => {
                Err(needs_rays(stage))
            }
            _ => Err(stage.is_not(STAGES)),
        }
    }

    fn shader(&mut self, opening: Word) -> Parsed {
        const LANGUAGES: &str = "GLSL, SPIRV-ASM, SPIRV-HEX, NIR, MACHINE-CODE or PASSTHROUGH";
        let stage = self.stage()?;
        let name = self.declare(Named::Shader, self.script.shaders.len())?;
        let word = self.words.need(LANGUAGES)?;
        let language = match word.text {
            "GLSL" => Language::Source(SourceLanguage::Glsl),
            "SPIRV-ASM" => Language::Source(SourceLanguage::SpirvAssembly),
            "SPIRV-HEX" => Language::SpirvHex,
            "NIR" => Language::Nir,
            "MACHINE-CODE" => Language::MachineCode,
            "PASSTHROUGH" if stage == Some(ShaderStage::Vertex) => Language::Passthrough,
            "PASSTHROUGH" => return Err(word.error("only a vertex shader can be PASSTHROUGH")),
            _ => return Err(word.is_not(LANGUAGES)),
        };
        let environment = if self.words.take("TARGET_ENV") {
            self.environment()?
        } else {
            "spv1.0"
        };
        if let Some(word) = self
            .words
            .peek()
            .filter(|word| matches!(word.text, "FILE" | "VIRTUAL_FILE"))
        {
            return Err(unsupported(word));
        }
        let Word { text, at: text_at } = match language {
            Language::Passthrough => Word { text: "", ..word },
            _ => self.words.verbatim(opening)?,
        };
        self.script.shaders.push(Shader {
            name: name.text,
            at: name.at,
            stage,
            language,
            environment,
            text,
            text_at,
            modules: Default::default(),
        });
        Ok(())
    }

    fn environment(&mut self) -> Parsed<&'a str> {
        let word = self.words.need("a target environment")?;
        match word.text.as_bytes() {
            b"vulkan1.1spv1.4" => Ok("vulkan1.1,spv1.4"),
            [b's', b'p', b'v', b'1', b'.', b'0'..=b'6'] => Ok(word.text),
            [version @ .., b'0'..=b'4'] if version == b"vulkan1." => Ok(word.text),
            _ => Err(word.is_not("an environment such as `spv1.3` or `vulkan1.2`")),
        }
    }
}
