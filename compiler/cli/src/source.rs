//! An input of the compiler: which language it is in, and how its faults are placed.

use crate::batch::guarded;
use crate::io::{self, Failure, Outcome};
use crate::target::TargetArgs;
use shc::{Config, Diagnostic, Input, Shader, ShaderStage, Target};
use shc_amber::SourceLanguage;
use std::num::NonZeroUsize;
use std::path::Path;

/// The newest environment, since a file does not say which it needs.
const ENVIRONMENT: &str = "vulkan1.3";

/// The stage that a GLSL file has by this extension.
pub fn stage_of_extension(extension: &str) -> Option<ShaderStage> {
    let mut stages = ShaderStage::ALL.iter().copied();
    stages.find(|&stage| stage.extension() == extension && stage != ShaderStage::GeometryCopy)
}

pub struct Source {
    name: String,
    content: Content,
    /// Which stage of a stored pipeline it is, as a message says that.
    within: Option<String>,
}

pub enum Content {
    Text(String),
    Spirv(Vec<u8>),
}

/// One shader of a source.
pub struct Parsed<'a> {
    form: Form<'a>,
    pub config: Config,
    /// Its place in the source, from 1.
    pub number: usize,
}

enum Form<'a> {
    /// The source holds only this shader, and the compiler reads it.
    Whole(Input<'a>),
    Nir(Box<Shader>),
}

impl Parsed<'_> {
    pub fn input(&self) -> Input<'_> {
        match &self.form {
            Form::Whole(input) => *input,
            Form::Nir(shader) => Input::Nir(shader),
        }
    }
}

impl Source {
    pub fn read(path: &Path) -> Outcome<Self> {
        Self::read_as(path, SourceLanguage::Glsl)
    }

    /// GLSL keeps its text and its lines in the module.
    pub fn read_with_lines(path: &Path) -> Outcome<Self> {
        Self::read_as(path, SourceLanguage::GlslWithLines)
    }

    /// One stage of a stored pipeline. Its module is not copied here, and only faults are placed.
    pub fn of_stage(pipeline: &Path, within: String) -> Self {
        Self {
            name: io::name(pipeline),
            content: Content::Spirv(Vec::new()),
            within: Some(within),
        }
    }

    fn read_as(path: &Path, glsl: SourceLanguage) -> Outcome<Self> {
        let name = io::name(path);
        let bytes = io::read(path)?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if shc::is_spirv(&bytes) || extension == "spv" {
            return Ok(Self {
                name,
                content: Content::Spirv(bytes),
                within: None,
            });
        }
        if bytes.starts_with(shc_fossilize::MAGIC) {
            let cause = "an archive can only be compiled, and only from a file";
            return Err(Failure::of_file(path, cause));
        }
        let text = io::text(&bytes).into_owned();
        // In `x.frag.glsl` the stage stands before the language.
        let inner = path
            .file_stem()
            .and_then(|stem| Path::new(stem).extension());
        let inner = inner
            .filter(|_| extension == "glsl")
            .map(|inner| inner.to_ascii_lowercase());
        let of_stage = inner.as_ref().unwrap_or(&extension);
        let stage = of_stage.to_str().and_then(stage_of_extension);
        let language = match extension.to_str() {
            _ if stage.is_some() || extension == "glsl" => glsl,
            Some("spvasm") => SourceLanguage::SpirvAssembly,
            _ => {
                return Ok(Self {
                    name,
                    content: Content::Text(text),
                    within: None,
                });
            }
        };
        let place = std::path::absolute(path).map_err(|error| Failure::of_file(path, error))?;
        let stage = stage.unwrap_or(ShaderStage::Compute);
        let module =
            shc_amber::to_spirv_including(place.parent(), stage, language, &text, ENVIRONMENT)
                .map_err(|fault| Failure::Input(fault.render(&name, &text)))?;
        Ok(Self {
            name,
            content: Content::Spirv(module),
            within: None,
        })
    }

    /// Text that the compiler has printed.
    pub fn of_dump(name: String, text: String) -> Self {
        Self {
            name,
            content: Content::Text(text),
            within: None,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    /// Empty for SPIR-V.
    pub fn text(&self) -> &str {
        if let Content::Text(text) = &self.content {
            text
        } else {
            ""
        }
    }

    /// Its shaders, or only the `wanted` one.
    pub fn shaders(
        &self,
        asked: TargetArgs,
        wanted: Option<NonZeroUsize>,
    ) -> Outcome<Vec<Parsed<'_>>> {
        let whole = |input, config| {
            Ok(vec![Parsed {
                form: Form::Whole(input),
                config,
                number: 1,
            }])
        };
        let text = match &self.content {
            Content::Text(text) => text,
            Content::Spirv(module) => {
                return whole(Input::Spirv(module), asked.config(None, None)?);
            }
        };
        if let Some(own) = shc::machine_text_config(text) {
            let own = own.map_err(|fault| self.failure(fault))?;
            return whole(
                Input::MachineText(text),
                asked.config(Some(own.target), Some(own.wave_size))?,
            );
        }
        let shaders = guarded(|| shc::parse_nir(text))
            .flatten()
            .map_err(|fault| self.failure(fault))?;
        if let Some(number) = wanted.filter(|number| number.get() > shaders.len()) {
            return Err(self.failure(Diagnostic::new(format!(
                "there is no shader {number}, only {}",
                shaders.len()
            ))));
        }
        let numbered = shaders.into_iter().zip(1..);
        let chosen =
            numbered.filter(|&(_, number)| wanted.is_none_or(|wanted| wanted.get() == number));
        let parsed = |(shader, number)| {
            let config = self.config_of(&shader, asked)?;
            Ok(Parsed {
                form: Form::Nir(Box::new(shader)),
                config,
                number,
            })
        };
        chosen.map(parsed).collect()
    }

    /// Calls `work` with each of those, its configuration and its number.
    pub fn for_each_shader(
        &self,
        asked: TargetArgs,
        wanted: Option<NonZeroUsize>,
        mut work: impl FnMut(Input, Config, usize) -> Outcome,
    ) -> Outcome {
        let shaders = self.shaders(asked, wanted)?;
        shaders
            .iter()
            .try_for_each(|shader| work(shader.input(), shader.config, shader.number))
    }

    pub fn failure(&self, fault: Diagnostic) -> Failure {
        let place = match (&self.content, fault.offset) {
            (Content::Text(text), _) => return Failure::Input(fault.render(&self.name, text)),
            // What holds of the shader as a whole is placed at its start.
            (Content::Spirv(_), None | Some(0)) => String::new(),
            (Content::Spirv(_), Some(byte)) => format!("word {} of the SPIR-V: ", byte / 4),
        };
        let within = self.within.as_ref().map(|stage| format!("in {stage}: "));
        let message = format!("{}{place}{fault}", within.unwrap_or_default());
        Failure::Input(Diagnostic::new(message).render(&self.name, ""))
    }

    /// The line that tells of an assumption.
    pub fn warning(&self, assumption: &shc::Assumption) -> String {
        format!(
            "{}: warning: the code cannot be launched: {assumption}",
            self.name
        )
    }

    /// The options, or else the shader's own header.
    fn config_of(&self, shader: &Shader, asked: TargetArgs) -> Outcome<Config> {
        let info = &shader.info;
        let own = info.target.as_deref().map(str::parse::<Target>).transpose();
        let own = own.or_else(|unknown| {
            if asked.target.is_some() {
                Ok(None)
            } else {
                Err(self.failure(unknown.within(info.source as usize)))
            }
        })?;
        asked.config(own, info.wave_size)
    }
}
