//! Reads what a RADV log says of a shader after its NIR, in ACO's own program.
//!
//! `p_startpgm` defines the launch arguments in the order in which NIR counts them. It gives their
//! registers and not their meanings, so an argument is named only where RADV's convention leaves
//! one possibility.

use super::cursor::Cursor;
use crate::*;
use shc_abi::{Arg, ArgKind};
use shc_support::HashSet;

/// ACO numbers the trap registers as SGPRs from here on.
const FIRST_TRAP_REGISTER: u8 = 108;

/// The facts of the first program of ACO's after a shader. There are none if the log has no such
/// program.
#[derive(Default)]
pub struct AcoProgram {
    /// The results of `p_startpgm`, less the trap registers.
    definitions: Vec<Definition>,
    /// The wave's ids arrive in trap registers.
    pub has_trap_registers: bool,
    /// The temps that any later instruction names.
    used: HashSet<u32>,
    /// The last operand of `p_init_scratch`.
    scratch_offset: Option<u32>,
    pub wave_size: Option<u32>,
    pub constant_data: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Definition {
    temp: u32,
    /// Of no known kind.
    place: Arg,
}

impl AcoProgram {
    /// The cursor is on the shader's last line. The search ends at the next shader.
    pub fn find(cursor: Cursor) -> Self {
        // shc's own dumps have `p_startpgm` too, perhaps with assumed registers, but not this line.
        let is_title = |line: &&str| line.starts_with("aco shader stage:");
        let mut lines = lines_after(cursor)
            .skip_while(|line| !is_title(line))
            .skip(1)
            .take_while(|line| !is_title(line));
        let mut program = Self::default();
        for line in lines
            .by_ref()
            .take_while(|line| !line.contains("constant data"))
        {
            if let Some((results, operation)) = line.split_once('=') {
                program.read_results(results, operation.trim_start());
            }
            if !line.contains("p_startpgm") {
                program.used.extend(temps(line));
            }
        }
        for line in lines.filter(|line| !line.is_empty()) {
            let Some(words) = data_row(line, program.constant_data.len()) else {
                break;
            };
            program
                .constant_data
                .extend(words.into_iter().flat_map(u32::to_le_bytes));
        }
        program
    }

    fn read_results(&mut self, results: &str, operation: &str) {
        if operation.starts_with("p_startpgm") {
            self.definitions = results
                .split(',')
                .map(definition)
                .collect::<Option<_>>()
                .unwrap_or_default();
            let is_trap = |found: &Definition| {
                !found.place.in_vgprs && found.place.register >= FIRST_TRAP_REGISTER
            };
            self.has_trap_registers = self.definitions.iter().any(is_trap);
            self.definitions.retain(|found| !is_trap(found));
        } else if operation.starts_with("p_init_scratch") {
            self.scratch_offset = temps(operation).nth(1);
        } else if self.wave_size.is_none()
            && let Some((class, first)) = results
                .split(',')
                .next()
                .and_then(|first| first.split_once(':'))
            && (operation.starts_with("v_cmp") || first.contains(":exec"))
        {
            // The result has a bit for each lane.
            self.wave_size = [("s1", 32), ("s2", 64)]
                .into_iter()
                .find(|row| row.0 == class.trim())
                .map(|row| row.1);
        }
    }

    /// The shader's arguments, if it loads any, and exactly one reading of `p_startpgm` fits its
    /// loads.
    pub fn args_of(&self, function: &Function) -> Option<Vec<Arg>> {
        if self.definitions.is_empty() {
            return None;
        }
        let needs = Needs::of(function)?;
        let grids = [ArgKind::GridAddress, ArgKind::Grid];
        let mut readings: Vec<_> = grids
            .into_iter()
            .filter_map(|grid| self.reading(grid, &needs))
            .collect();
        readings.dedup();
        <[_; 1]>::try_from(readings).ok().map(|[only]| only)
    }

    /// The arguments, if the workgroup counts are passed in this way or not at all.
    fn reading(&self, grid: ArgKind, needs: &Needs) -> Option<Vec<Arg>> {
        let vgprs = self
            .definitions
            .iter()
            .filter(|found| found.place.in_vgprs)
            .count();
        // Each argument, and whether ACO's code reads it.
        let mut args: Vec<(Arg, bool)> = Vec::new();
        for (index, &Definition { temp, place }) in self.definitions.iter().enumerate() {
            let kind = match (place.in_vgprs, place.register, place.dwords) {
                (true, 0, 1) if vgprs == 1 => ArgKind::LocalPacked,
                (true, axis @ 0..3, 1) if vgprs == 3 => ArgKind::Local(axis),
                (false, 0, 2) => ArgKind::Scratch,
                (false, _, 1) if self.scratch_offset == Some(temp) => ArgKind::ScratchOffset,
                (false, _, 1) => ArgKind::Unnamed,
                (false, _, dwords) if dwords == Arg::new(grid, 0).dwords => grid,
                _ => return None,
            };
            args.push((Arg { kind, ..place }, self.used.contains(&temp)));
            // ACO defines a tuple that is not aligned dword by dword, and then takes one more temp
            // for the whole.
            if self
                .definitions
                .get(index + 1)
                .is_some_and(|next| next.temp.checked_sub(temp) == Some(2))
            {
                join_last(&mut args, grid)?;
            }
        }

        let fits = |load: &Load| {
            args.get(load.index)
                .is_some_and(|(arg, _)| (arg.in_vgprs, arg.dwords) == (load.in_vgprs, load.dwords))
        };
        let has_grid = args.iter().any(|(arg, _)| arg.kind == grid);
        if !needs.loads.iter().all(fits) || (needs.grid && !has_grid) {
            return None;
        }

        // Mesa 25.0 leaves the workgroup's id to ACO. So its axes are what ACO reads and NIR does
        // not load.
        let is_loaded = |index: usize| needs.loads.iter().any(|load| load.index == index);
        let is_axis = |&index: &usize| {
            args[index].0.kind == ArgKind::Unnamed && args[index].1 && !is_loaded(index)
        };
        let places: Vec<usize> = (0..args.len()).filter(is_axis).collect();
        let is_in_traps = self.has_trap_registers;
        let axes: Vec<u8> = (0..3)
            .filter(|&axis| needs.group_axes[usize::from(axis)] && !is_in_traps)
            .collect();
        if places.len() != axes.len() || (needs.subgroup_id && !is_in_traps) {
            return None;
        }
        for (index, axis) in places.into_iter().zip(axes) {
            args[index].0.kind = ArgKind::Group(axis);
        }
        Some(args.into_iter().map(|(arg, _)| arg).collect())
    }
}

/// Makes one argument of this kind from the last few dwords.
fn join_last(args: &mut Vec<(Arg, bool)>, kind: ArgKind) -> Option<()> {
    let dwords = Arg::new(kind, 0).dwords;
    let parts = args.split_off(args.len().checked_sub(dwords.into())?);
    let register = parts[0].0.register;
    let is_aligned = register.is_multiple_of(dwords.next_power_of_two());
    args.push((
        Arg::new(kind, register),
        parts.iter().any(|&(_, is_used)| is_used),
    ));
    (!is_aligned && parts.iter().all(|(part, _)| part.kind == ArgKind::Unnamed)).then_some(())
}

#[derive(PartialEq, Eq, Hash)]
struct Load {
    index: usize,
    in_vgprs: bool,
    dwords: u8,
}

/// What a function reads of the launch arguments.
#[derive(Default)]
struct Needs {
    loads: HashSet<Load>,
    grid: bool,
    group_axes: [bool; 3],
    subgroup_id: bool,
}

impl Needs {
    /// None if it is not in the form that RADV hands to ACO.
    fn of(function: &Function) -> Option<Self> {
        let mut needs = Self::default();
        for (value, inst) in function.insts.enumerated() {
            match (inst.op, inst.attrs) {
                (op, Attrs::Arg { index, .. }) => {
                    let in_vgprs = op == Op::LoadVectorArgAmd;
                    needs.loads.insert(Load {
                        index: index as usize,
                        in_vgprs,
                        dwords: inst.ty.components,
                    });
                }
                (Op::LoadNumWorkgroups, _) => needs.grid = true,
                (Op::LoadSubgroupId, _) => needs.subgroup_id = true,
                (
                    Op::LoadPushConstant | Op::VulkanResourceIndex | Op::LoadGlobalInvocationId,
                    _,
                ) => return None,
                _ => {}
            }
            if function
                .args(value)
                .iter()
                .any(|&operand| function[operand].op == Op::LoadWorkgroupId)
            {
                let Attrs::Swizzle(swizzle) = inst.attrs else {
                    return None;
                };
                for component in 0..inst.ty.components {
                    *needs
                        .group_axes
                        .get_mut(usize::from(swizzle.get(component)))? = true;
                }
            }
        }
        (!needs.loads.is_empty()).then_some(needs)
    }
}

/// The lines up to the next shader, in lower case and without their numbers.
fn lines_after(mut cursor: Cursor<'_>) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        cursor.skip_line();
        if cursor.at_end() {
            return None;
        }
        cursor.advance(1);
        cursor.skip_line_number();
        let line = super::stage(cursor)
            .is_none()
            .then(|| cursor.take_while(|byte| byte != b'\n'))?;
        Some(str::from_utf8(line).unwrap_or_default().trim_end())
    })
    .fuse()
}

/// The numbers after each `%`.
fn temps(text: &str) -> impl Iterator<Item = u32> {
    text.split('%').skip(1).filter_map(|rest| {
        rest.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    })
}

/// `s2: %7:s[0-1]`, perhaps with marks such as `(kill)` before the temp.
fn definition(text: &str) -> Option<Definition> {
    let (file, range) = text
        .rsplit_once(':')?
        .1
        .trim()
        .strip_suffix(']')?
        .split_once('[')?;
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let register: u8 = first
        .parse()
        .ok()
        .filter(|number| !(64..FIRST_TRAP_REGISTER).contains(number))?;
    let dwords = last
        .parse::<u8>()
        .ok()?
        .checked_sub(register)?
        .checked_add(1)?;
    let place = Arg {
        kind: ArgKind::Unnamed,
        in_vgprs: file == "v",
        register,
        dwords,
    };
    Some(Definition {
        temp: temps(text).next()?,
        place,
    })
}

/// The words of `[000032] 0000002a ...`, if it starts at this byte.
fn data_row(line: &str, byte: usize) -> Option<Vec<u32>> {
    let (offset, words) = line.strip_prefix('[')?.split_once(']')?;
    let word = |digits: &str| {
        u32::from_str_radix(digits, 16)
            .ok()
            .filter(|_| digits.len() == 8)
    };
    words
        .split_whitespace()
        .map(word)
        .collect::<Option<_>>()
        .filter(|_| offset.parse() == Ok(byte))
}
