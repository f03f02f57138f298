//! Prints the attributes of an op that only a graphics stage has.

use crate::text::print::{access_words, letters};
use crate::*;

/// `data` is the type of the result, or else of the first operand.
pub fn attributes(op: Op, attrs: Attrs, data: Type) -> String {
    let write_mask = |mask: u16| letters(4, (0..4).filter(|channel| mask >> channel & 1 != 0));
    let alignment = |log2: u8, offset| format!("align_mul={}, align_offset={offset}", 1 << log2);
    match attrs {
        Attrs::Io(io) => format!(
            "base={}, component={}, {}_type={}{}, io location={}{}{}",
            io.base,
            io.component,
            if op.info().result == VOID {
                "src"
            } else {
                "dest"
            },
            io.kind.name(),
            data.bits,
            io.location,
            if io.high_half { " high_16bits" } else { "" },
            match io.reach {
                1 => String::new(),
                reach => format!(" reach={reach}"),
            },
        ),
        Attrs::Barycentric(Weighting::Perspective) => "interp_mode=smooth".into(),
        Attrs::Barycentric(Weighting::Linear) => "interp_mode=noperspective".into(),
        Attrs::Export(export) => format!(
            "base={}, wrmask={}, flags={}",
            export.target,
            write_mask(export.write_mask.into()),
            export.flags.bits()
        ),
        Attrs::Typed(typed) => format!(
            "base={}, format={}, {}",
            typed.base,
            typed.format(),
            alignment(typed.align_log2, typed.align_offset)
        ),
        Attrs::Memory(memory) => {
            let written = match op {
                Op::StoreBufferAmd | Op::StoreTaskPayload => {
                    let present = (1 << data.components.min(4)) - 1;
                    format!("wrmask={}, ", write_mask(memory.write_mask & present))
                }
                _ => String::new(),
            };
            format!(
                "base={}, {written}access={}, {}",
                memory.base,
                access_words(memory.access),
                alignment(memory.align_log2, memory.align_offset)
            )
        }
        Attrs::Index(base) => format!("base={base}"),
        _ => String::new(),
    }
}
