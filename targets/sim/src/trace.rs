//! Shows what one wave does: each instruction with the exec that it ran under, and the registers
//! that it wrote.

use std::fmt;
use std::sync::Arc;

use shc_isa::Reg;

use crate::registers::{Lanes, Registers, lanes_of, register_name};

/// The column at which an instruction's results start.
const RESULTS: usize = 72;
const LANES_IN_A_ROW: usize = 8;

/// Which wave to follow, and where its text goes.
#[derive(Clone)]
pub struct Trace {
    /// The id of the wave's workgroup. In a draw, (n, 0, 0) is the nth group of vertices, and
    /// (x, y, 1) is each fragment wave that has the pixel (x, y).
    pub group: [u32; 3],
    /// The wave's index in its workgroup.
    pub wave: u32,
    /// Is given a title when the wave starts, and then whole lines for each instruction.
    pub print: Arc<dyn Fn(&str) + Send + Sync>,
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group;
        write!(f, "wave {} of workgroup ({x}, {y}, {z})", self.wave)
    }
}

/// An instruction that is about to run.
pub(crate) struct Entry {
    line: String,
    exec: u64,
    /// Each register that it will write or export, with the lanes that a vector one holds now.
    writes: Vec<(Reg, Option<Lanes>)>,
}

impl Entry {
    pub fn new(offset: u32, text: &str, writes: &[Reg], registers: &Registers) -> Self {
        let exec = registers.exec();
        let digits = registers.wave_size as usize / 4;
        let writes = writes
            .iter()
            .map(|&reg| (reg, reg.is_vector().then(|| *registers.vector(reg))))
            .collect();
        Self {
            line: format!("{offset:06x}  {exec:0digits$x}  {text}"),
            exec,
            writes,
        }
    }

    /// For an instruction that has faulted.
    pub fn without_results(self) -> String {
        self.line + "\n"
    }

    pub fn with_results(self, registers: &Registers) -> String {
        let mut results = Vec::new();
        let mut rows = String::new();
        for (reg, before) in self.writes {
            let Some(before) = before else {
                results.extend(scalar(reg, registers));
                continue;
            };
            let name = register_name(reg);
            let now = registers.vector(reg);
            // Some instructions write lanes that are idle.
            let all = 0..registers.wave_size as usize;
            let shown = all.fold(self.exec, |shown, lane| {
                shown | u64::from(now[lane] != before[lane]) << lane
            });
            match formula(now, shown) {
                _ if shown == 0 => {}
                Some(formula) if shown == self.exec => results.push(format!("{name} = {formula}")),
                _ => rows += &table(&name, now, shown),
            }
        }
        results.dedup();
        let line = format!("{:RESULTS$}  {}", self.line, results.join(", "));
        format!("{}\n{rows}", line.trim_end())
    }
}

/// Either half of exec or vcc stands for the whole mask.
fn scalar(reg: Reg, registers: &Registers) -> Option<String> {
    let (name, value) = match reg {
        Reg::SCC => return Some(format!("scc = {}", u8::from(registers.scc()))),
        Reg::VCC => ("vcc".into(), registers.mask(reg)),
        Reg::EXEC | Reg::EXEC_HI => ("exec".into(), registers.exec()),
        Reg::VCC_HI if registers.wave_size == 64 => ("vcc".into(), registers.mask(Reg::VCC)),
        Reg::VCC_HI => ("vcc_hi".into(), registers.scalar(reg, 1)),
        Reg::M0 => ("m0".into(), registers.scalar(reg, 1)),
        Reg::FLAT_SCRATCH | Reg::FLAT_SCRATCH_HI => (
            "flat_scratch".into(),
            registers.scalar(Reg::FLAT_SCRATCH, 2),
        ),
        _ if reg.is_widthless() => return None,
        _ => (register_name(reg), registers.scalar(reg, 1)),
    };
    Some(format!("{name} = {value:#x}"))
}

/// Values that are equal or evenly spaced, as addresses and ids mostly are.
fn formula(values: &Lanes, lanes: u64) -> Option<String> {
    let mut shown = lanes_of(lanes);
    let first = shown.next()?;
    let slope =
        |second: usize| values[second].wrapping_sub(values[first]) as i32 / (second - first) as i32;
    let stride = shown.next().map_or(0, slope);
    let base = values[first].wrapping_sub((stride as u32).wrapping_mul(first as u32));
    let fits = lanes_of(lanes)
        .all(|lane| values[lane] == base.wrapping_add((stride as u32).wrapping_mul(lane as u32)));
    match stride {
        0 if fits => Some(format!("{base:#x}")),
        // Any two values are evenly spaced.
        _ if fits && lanes.count_ones() > 2 => Some(format!(
            "{base:#x} {} {:#x} * lane",
            if stride < 0 { '-' } else { '+' },
            stride.unsigned_abs()
        )),
        _ => None,
    }
}

fn table(name: &str, values: &Lanes, lanes: u64) -> String {
    let mut text = String::new();
    for first in (0..values.len()).step_by(LANES_IN_A_ROW) {
        let row = first..first + LANES_IN_A_ROW;
        let is_shown = |lane: usize| lanes >> lane & 1 != 0;
        if row.clone().any(is_shown) {
            let cell = |lane| {
                if is_shown(lane) {
                    format!(" {:08x}", values[lane])
                } else {
                    format!(" {:>8}", "-")
                }
            };
            text += &format!(
                "{name:>12} lane {first:2}:{}\n",
                row.map(cell).collect::<String>()
            );
        }
    }
    text
}
