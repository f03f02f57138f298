//! Prints a code object as a listing with its directives.

use crate::{CodeObject, ENTRY_ALIGNMENT, words, yaml};
use shc_isa::{Config, Listing};
use std::ops::Range;

impl CodeObject {
    /// The code, the descriptors and the metadata. `style` has the wave size for an object without
    /// kernels.
    pub fn listing(&self, style: &Listing) -> String {
        let mut text = format!(
            ".amdgcn_target \"{}\"\n.amdhsa_code_object_version {}\n.text\n",
            self.id, self.version
        );
        let start_of = |index: usize| {
            self.functions
                .get(index)
                .map_or(self.text.end, |function| function.code.start)
        };
        text += &self.instructions(self.text.start..start_of(0), 0, style);
        for (index, function) in self.functions.iter().enumerate() {
            let name = symbol(&function.name);
            let start = function.code.start;
            let limit = start_of(index + 1);
            if start % ENTRY_ALIGNMENT == 0 {
                text += ".p2align 8\n";
            }
            text += &format!(".globl {name}\n.protected {name}\n.type {name},@function\n{name}:\n");
            let end = if function.code.is_empty() {
                limit
            } else {
                function.code.end.min(limit)
            };
            text += &self.instructions(start..end, index + 1, style);
            text += &format!(".size {name}, . - {name}\n");
            for run in words(&self.image[end..limit]).chunk_by(u32::eq) {
                text += &match run {
                    [only] => format!("\t.long {only:#010x}\n"),
                    _ => format!("\t.fill {}, 4, {:#010x}\n", run.len(), run[0]),
                };
            }
        }
        for kernel in &self.kernels {
            text += &format!(
                ".rodata\n.p2align 6\n.amdhsa_kernel {}\n",
                symbol(&kernel.name)
            );
            text.extend(
                kernel
                    .descriptor
                    .settings()
                    .iter()
                    .map(|(name, value)| format!("\t.amdhsa_{name} {value}\n")),
            );
            text += ".end_amdhsa_kernel\n";
        }
        text.extend(self.metadata.iter().map(|it| {
            format!(
                ".amdgpu_metadata\n{}.end_amdgpu_metadata\n",
                yaml::print(it)
            )
        }));
        text
    }

    fn instructions(&self, code: Range<usize>, number: usize, style: &Listing) -> String {
        let wave_size = self
            .wave_size_at(code.start)
            .unwrap_or(style.config.wave_size);
        let prefix = format!(".LBB{number}_");
        let mut listing = *style;
        listing.config = Config {
            target: self.id.target,
            wave_size,
        };
        listing.label_prefix = &prefix;
        listing.first_address = code.start;
        listing.print(&words(&self.image[code]))
    }
}

/// A name as the assembler takes it. What could end the quotes or the line is replaced.
fn symbol(name: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_.$".contains(character);
    if name.chars().all(is_plain)
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    {
        return name.into();
    }
    format!(
        "\"{}\"",
        name.replace(
            |character: char| character.is_control() || "\"\\".contains(character),
            "_"
        )
    )
}
