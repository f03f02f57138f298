//! A shader with its buffers: run on the reference interpreter, or written as an Amber script.

use crate::textures::Texture;
use shc_nir::{BoundBuffer, Dispatch, Shader};
use shc_support::Diagnostic;
use std::fmt::{self, Display};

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

/// A shader, and all that a dispatch of it needs.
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

impl Case {
    /// Interprets the case's shader, or one that should mean the same.
    pub fn interpret(&self, shader: &Shader, wave_size: u32) -> Result<Contents, Diagnostic> {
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
                Place::Texels => {}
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
            writeln!(f, "SHADER compute random NIR\n{}END\n", self.shader)?;
            for (index, Buffer { name, words, .. }) in self.buffers.iter().enumerate() {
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
            for texture in &self.textures {
                texture.write_samplers(f)?;
            }
            writeln!(f, "\nPIPELINE compute main\n  ATTACH random")?;
            writeln!(f, "  SUBGROUP random\n    REQUIRED_SIZE {wave_size}\n  END")?;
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
                    Place::Texels => continue,
                };
                write!(
                    f,
                    "  BIND {}",
                    if array.len() == 1 {
                        "BUFFER"
                    } else {
                        "BUFFER_ARRAY"
                    }
                )?;
                array
                    .iter()
                    .try_for_each(|buffer| write!(f, " {}", buffer.name))?;
                writeln!(f, " AS {usage}")?;
            }
            let [x, y, z] = self.groups;
            writeln!(f, "END\n\nRUN main {x} {y} {z}\n")?;
            for (buffer, words) in self
                .buffers
                .iter()
                .zip(expected.into_iter().flatten())
                .filter(|(buffer, _)| buffer.is_written)
            {
                let row_length = words.len() / buffer.rows.len().max(1);
                let mut rows: Vec<_> = words.chunks(row_length).enumerate().collect();
                rows.rotate_left(1);
                for (index, row) in rows {
                    buffer
                        .rows
                        .get(index)
                        .map_or(Ok(()), |meaning| writeln!(f, "# {meaning}"))?;
                    writeln!(
                        f,
                        "EXPECT {} IDX {} EQ{}",
                        buffer.name,
                        4 * index * row_length,
                        hexadecimal(row)
                    )?;
                }
            }
            Ok(())
        })
    }
}

/// Each word after a space.
pub fn hexadecimal(words: &[u32]) -> impl Display {
    fmt::from_fn(move |f| words.iter().try_for_each(|word| write!(f, " {word:#x}")))
}
