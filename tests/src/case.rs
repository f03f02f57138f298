//! A shader with its buffers: run on the reference interpreter, or written as an Amber script.

use crate::drawing::{Attribute, Drawing};
use crate::textures::Texture;
use shc_amber::{Engine, Script};
use shc_isa::{Config, Target};
use shc_nir::{BoundBuffer, Dispatch, Shader};
use shc_support::Diagnostic;
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Neighbours with the same place are the elements of an array.
    Storage {
        set: u32,
        binding: u32,
    },
    Uniform {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// Only a [`Texture`] binds it.
    Texels,
    Attribute(Attribute),
    Color {
        location: u8,
        format: &'static str,
    },
    Depth,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub place: Place,
    pub is_written: bool,
    pub words: Vec<u32>,
    /// What each of its equal parts means, if it has parts.
    pub rows: Vec<String>,
}

/// A shader, and all that a dispatch or a draw of it needs.
#[derive(Clone, Debug)]
pub struct Case {
    /// The program.
    pub shader: Shader,
    /// Workgroups along x, y and z.
    pub groups: [u32; 3],
    /// What is bound, with its contents before the dispatch.
    pub buffers: Vec<Buffer>,
    /// The images and texel buffers, whose texels lie in those buffers.
    pub textures: Vec<Texture>,
    /// What a fragment shader has in place of `groups`.
    pub drawing: Option<Drawing>,
}

/// The words of each buffer after a dispatch.
pub type Contents = Vec<Vec<u32>>;

pub fn to_words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}

/// The buffers after a script has run on the interpreter. A draw needs that, for its rasteriser.
pub fn interpret_script(
    text: &str,
    config: Config,
    engine: Engine,
) -> Result<Contents, Diagnostic> {
    let mut options = shc_amber::Options::default();
    options.engine = engine;
    contents_of(Script::parse(text)?.run(config, &options))
}

/// The buffers after a script, or its first failure.
pub fn contents_of(report: shc_amber::Report) -> Result<Contents, Diagnostic> {
    match report.failures.into_iter().next().or(report.skipped) {
        Some(fault) => Err(fault),
        None => Ok(report.buffers.iter().map(|bytes| to_words(bytes)).collect()),
    }
}

impl Case {
    /// Interprets the case's shader, or one that should mean the same.
    pub fn interpret(&self, shader: &Shader, wave_size: u32) -> Result<Contents, Diagnostic> {
        if self.drawing.is_some() {
            let mut other = self.clone();
            other.shader = shader.clone();
            let text = other.script(wave_size, None).to_string();
            return interpret_script(
                &text,
                Config::new(Target::default(), wave_size)?,
                Engine::Interpreter,
            );
        }
        let to_bytes = |buffer: &Buffer| {
            buffer
                .words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect()
        };
        let mut bytes: Vec<Vec<u8>> = self.buffers.iter().map(to_bytes).collect();
        let mut dispatch = Dispatch {
            wave_size,
            groups: self.groups,
            step_limit: 1 << 25,
            ..Dispatch::default()
        };
        for (index, buffer) in self.buffers.iter().enumerate() {
            match buffer.place {
                Place::Storage { set, binding } | Place::Uniform { set, binding } => {
                    dispatch.bindings.push(BoundBuffer {
                        set,
                        binding,
                        buffer: index,
                        offset: 0,
                        size: u32::MAX,
                    });
                }
                Place::PushConstants => dispatch.push_constants = bytes[index].clone(),
                _ => {}
            }
        }
        for texture in &self.textures {
            texture.bind(&mut dispatch);
        }
        shc_nir::interpret(shader, &dispatch, &mut bytes)?;
        Ok(bytes.iter().map(|bytes| to_words(bytes)).collect())
    }

    /// Says where the first wrong word is and what it means.
    pub fn compare(&self, found: &Contents, expected: &Contents) -> Result<(), String> {
        for ((buffer, found), expected) in self.buffers.iter().zip(found).zip(expected) {
            let mut wrong = (0..expected.len()).filter(|&index| found[index] != expected[index]);
            let row_length = expected.len() / buffer.rows.len().max(1);
            // The first row depends on the others, so a later one is nearer to the fault.
            let Some(index) = wrong
                .clone()
                .find(|&index| index >= row_length)
                .or(wrong.clone().next())
            else {
                continue;
            };
            let meaning = match buffer.rows.get(index / row_length) {
                Some(row) => format!(" (invocation {}, {row})", index % row_length),
                None => String::new(),
            };
            return Err(format!(
                "`{}` holds {:#x} at byte {}{meaning}, not {:#x}; wrong words: {}",
                buffer.name,
                found[index],
                4 * index,
                expected[index],
                wrong.by_ref().count()
            ));
        }
        Ok(())
    }

    /// A script that runs the shader and, if they are given, expects these contents at this wave
    /// size.
    pub fn script(&self, wave_size: u32, expected: Option<&Contents>) -> impl Display {
        fmt::from_fn(move |f| {
            let stage = self.shader.info.shader_stage;
            writeln!(f, "SHADER {stage} random NIR\n{}END\n", self.shader)?;
            if let Some(drawing) = &self.drawing {
                writeln!(
                    f,
                    "SHADER vertex vertices NIR\n{}END\n",
                    drawing.vertex_shader
                )?;
            }
            self.write_buffers(f)?;
            for texture in &self.textures {
                texture.write_samplers(f)?;
            }
            let [x, y, z] = self.groups;
            let (kind, command) = match &self.drawing {
                Some(drawing) => ("graphics", drawing.command()),
                None => ("compute", format!("{x} {y} {z}")),
            };
            writeln!(f, "\nPIPELINE {kind} main\n  ATTACH random")?;
            if let Some(drawing) = &self.drawing {
                drawing.write_state(f, &self.buffers)?;
            }
            writeln!(f, "  SUBGROUP random\n    REQUIRED_SIZE {wave_size}\n  END")?;
            self.write_binds(f)?;
            writeln!(f, "END\n\nRUN main {command}\n")?;
            match expected {
                Some(expected) => self.write_expectations(f, expected),
                // A script must expect something.
                None => writeln!(f, "EXPECT push IDX 0 GE 0"),
            }
        })
    }

    fn write_buffers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, buffer) in self.buffers.iter().enumerate() {
            let Buffer { name, words, .. } = buffer;
            if let (Some(drawing), Some(format)) = (&self.drawing, buffer.place.attachment_format())
            {
                writeln!(f, "{}", drawing.attachment_declaration(name, format))?;
                continue;
            }
            let mut textures = self.textures.iter();
            match textures.find_map(|texture| texture.image_declaration(index, name)) {
                Some(image) => writeln!(f, "{image} DATA")?,
                None if words.iter().all(|&word| word == 0) => {
                    let size = words.len();
                    writeln!(f, "BUFFER {name} DATA_TYPE uint32 SIZE {size} FILL 0")?;
                    continue;
                }
                None => writeln!(f, "BUFFER {name} DATA_TYPE uint32 DATA")?,
            }
            words
                .chunks(16)
                .try_for_each(|line| writeln!(f, " {}", hexadecimal(line)))?;
            writeln!(f, "END")?;
        }
        Ok(())
    }

    fn write_binds(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for texture in &self.textures {
            texture.write_binds(f, |buffer| &self.buffers[buffer].name)?;
        }
        for array in self.buffers.chunk_by(|a, b| a.place == b.place) {
            let usage = match array[0].place {
                Place::Storage { set, binding } => {
                    format!("storage DESCRIPTOR_SET {set} BINDING {binding}")
                }
                Place::Uniform { set, binding } => {
                    format!("uniform DESCRIPTOR_SET {set} BINDING {binding}")
                }
                Place::PushConstants => "push_constant".into(),
                _ => continue,
            };
            let suffix = if array.len() == 1 { "" } else { "_ARRAY" };
            write!(f, "  BIND BUFFER{suffix}")?;
            array
                .iter()
                .try_for_each(|buffer| write!(f, " {}", buffer.name))?;
            writeln!(f, " AS {usage}")?;
        }
        Ok(())
    }

    fn write_expectations(&self, f: &mut Formatter<'_>, expected: &Contents) -> fmt::Result {
        let buffers = self.buffers.iter().zip(expected);
        for (buffer, words) in buffers.filter(|(buffer, _)| buffer.is_written) {
            let row_length = words.len() / buffer.rows.len().max(1);
            let mut rows: Vec<_> = words.chunks(row_length).enumerate().collect();
            rows.rotate_left(1);
            let bits = buffer.place.value_bits();
            let values_of = |&word: &u32| {
                let shifts = (0..u32::BITS).step_by(bits as usize);
                shifts.map(move |shift| word >> shift & u32::MAX >> (u32::BITS - bits))
            };
            for (index, row) in rows {
                if let Some(meaning) = buffer.rows.get(index) {
                    writeln!(f, "# {meaning}")?;
                }
                let values: Vec<_> = row.iter().flat_map(values_of).collect();
                let at = 4 * index * row_length;
                writeln!(
                    f,
                    "EXPECT {} IDX {at} EQ{}",
                    buffer.name,
                    hexadecimal(&values)
                )?;
            }
        }
        Ok(())
    }
}

/// Each word after a space.
pub fn hexadecimal(words: &[u32]) -> impl Display {
    fmt::from_fn(move |f| words.iter().try_for_each(|word| write!(f, " {word:#x}")))
}
