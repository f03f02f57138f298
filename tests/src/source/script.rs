//! Writes a source program as an Amber script that expects the host's results.

use super::evaluate::{Order, evaluate};
use super::glsl::glsl;
use super::tree::Program;
use crate::case::hexadecimal;
use std::fmt;

/// The script, with the shader as GLSL, or as a `module` that has been made from that already.
pub fn script(program: &Program, module: Option<&[u32]>) -> String {
    let text = fmt::from_fn(|f| {
        if program.is_robust {
            writeln!(f, "DEVICE_FEATURE robustBufferAccess")?;
        }
        match module {
            Some(words) => writeln!(
                f,
                "SHADER compute random SPIRV-HEX\n{}\nEND\n",
                hexadecimal(words)
            )?,
            None => writeln!(
                f,
                "SHADER compute random GLSL TARGET_ENV spv1.5\n{}END\n",
                glsl(program)
            )?,
        }
        for buffer in &program.buffers {
            writeln!(
                f,
                "BUFFER {} DATA_TYPE uint32 DATA{} END",
                buffer.name,
                hexadecimal(&buffer.words)
            )?;
        }
        writeln!(f, "\nPIPELINE compute main\n  ATTACH random")?;
        for buffer in &program.buffers {
            if buffer.bindings.is_empty() && buffer.texel_bindings.is_empty() {
                writeln!(f, "  BIND BUFFER {} AS push_constant", buffer.name)?;
            }
            for binding in &buffer.bindings {
                writeln!(
                    f,
                    "  BIND BUFFER {} AS storage DESCRIPTOR_SET 0 BINDING {binding}",
                    buffer.name
                )?;
            }
            for (binding, format) in &buffer.texel_bindings {
                let place = format!("DESCRIPTOR_SET 0 BINDING {binding} FORMAT {format}");
                writeln!(
                    f,
                    "  BIND BUFFER {} AS storage_texel_buffer {place}",
                    buffer.name
                )?;
            }
        }
        writeln!(f, "END\n\nRUN main {} 1 1\n", program.groups)?;
        for (buffer, words) in program
            .buffers
            .iter()
            .zip(evaluate(program, Order::Ascending))
        {
            if buffer.is_written {
                writeln!(f, "EXPECT {} IDX 0 EQ{}", buffer.name, hexadecimal(&words))?;
            }
        }
        Ok(())
    });
    text.to_string()
}
