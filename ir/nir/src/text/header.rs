//! Reads the lines between `shader:` and the first `impl`.

use super::cursor::{Cursor, Parsed};
use super::graphics;
use super::image::Shapes;
use super::log::AcoProgram;
use super::spelling;
use crate::*;
use shc_abi::{Arg, ArgKind, Binding, BindingKind, ShaderStage};
use shc_support::Diagnostic;

#[derive(Default)]
pub struct Header {
    info: Info,
    has_workgroup_size: bool,
    has_bindings: bool,
    /// Only Mesa prints one.
    has_source_hash: bool,
    required_subgroup_size: Option<u32>,
    /// Mesa 26 prints both in every shader. They are equal once the driver has chosen.
    min_subgroup_size: Option<u32>,
    max_subgroup_size: Option<u32>,
    /// The `float_controls_execution_mode:` line: its place and its bits, whose meaning depends on
    /// the dialect.
    float_controls: Option<(usize, u32)>,
    /// The `constants:` line: its place, and the size of data that the dump itself leaves out.
    constants: Option<(usize, u32)>,
    /// The binding and array length of each `decl_var` of a buffer. A dump does not print the set.
    declared: Vec<(u32, u32)>,
    pub declared_shapes: Shapes,
}

impl Header {
    pub fn new(source: usize, stage: ShaderStage) -> Self {
        Self {
            info: Info {
                source: source as u32,
                ..Info::graphics(stage)
            },
            has_workgroup_size: !stage.has_workgroups(),
            ..Self::default()
        }
    }

    /// Reads one line. Mesa prints many facts that a back end does not need, so unknown lines are
    /// skipped.
    pub fn read_line(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let start = cursor.at;
        let key = cursor.key();
        let info = &mut self.info;
        let is_compute = info.shader_stage == ShaderStage::Compute;
        if key == b"decl_var" {
            return self.read_variable(cursor);
        }
        match if cursor.eat(b':') { key } else { b"" } {
            b"name" => info.name = Some(cursor.line().into()),
            b"target" => {
                info.target = Some(String::from_utf8_lossy(cursor.key()).into_owned().into())
            }
            b"after_pass" => {
                info.after_pass = Some(String::from_utf8_lossy(cursor.key()).into_owned().into())
            }
            b"source_sha1" | b"source_blake3" => {
                self.has_source_hash = true;
                cursor.skip_line();
            }
            b"wave_size" => match cursor.number()? {
                size @ (32 | 64) => info.wave_size = Some(size),
                size => {
                    return Err(Diagnostic::at(
                        start,
                        format!("a wave has 32 or 64 lanes, not {size}"),
                    ));
                }
            },
            b"subgroup_size" => {
                self.required_subgroup_size =
                    cursor.number().ok().filter(|size| matches!(size, 32 | 64));
                cursor.skip_line();
            }
            b"min_subgroup_size" => self.min_subgroup_size = Some(cursor.number()?),
            b"max_subgroup_size" => self.max_subgroup_size = Some(cursor.number()?),
            b"args" => {
                let at = cursor.at;
                let line = cursor.line();
                let place =
                    |(entry, cause)| Diagnostic::at(at + line.find(entry).unwrap_or(0), cause);
                info.args = Some(Arg::parse_list(line).map_err(place)?);
            }
            b"kernargs" => {
                let at = cursor.at;
                let kernargs = cursor.line().parse();
                info.kernargs = Some(kernargs.map_err(|cause| Diagnostic::at(at, cause))?);
            }
            b"derivative_group" => {
                let unknown = cursor.expected("1 for quads or 2 for linear groups");
                info.derivative_group =
                    spelling::find(&spelling::DERIVATIVE_GROUPS, cursor.word()).ok_or(unknown)?;
            }
            b"linkage" => {
                let at = cursor.at;
                info.linkage = cursor
                    .line()
                    .parse()
                    .map_err(|cause| Diagnostic::at(at, cause))?;
            }
            b"push_size" => info.push_size = cursor.number()?,
            b"workgroup_size" | b"workgroup-size" | b"local-size"
                if info.shader_stage.has_workgroups() =>
            {
                for (axis, size) in info.workgroup_size.iter_mut().enumerate() {
                    if axis > 0 {
                        cursor.expect(b',')?;
                    }
                    *size = cursor.number()?;
                }
                if cursor.eat_text(b"(variable)") {
                    return Err(Diagnostic::at(
                        start,
                        "a variable workgroup size is not supported",
                    ));
                }
                self.has_workgroup_size = true;
            }
            b"shared_size" | b"shared-size" | b"shared" => {
                info.shared_size = info.shared_size.max(cursor.number()?)
            }
            b"scratch" | b"scratch_size" => info.scratch_size = cursor.number()?,
            b"constants" => self.constants = Some((start, cursor.number()?)),
            b"constant_data" => {
                while cursor.peek().is_ascii_hexdigit() {
                    cursor.eat_text(b"0x");
                    let too_long = cursor.error("constant data is written as words of 32 bits");
                    let word = u32::try_from(cursor.digits::<16>()?).map_err(|_| too_long)?;
                    info.constant_data.extend(word.to_le_bytes());
                }
            }
            b"float_controls_execution_mode" => {
                self.float_controls = Some((cursor.at, cursor.number()?))
            }
            b"bindings" => {
                self.has_bindings = true;
                while cursor.peek().is_ascii_digit() {
                    let set = cursor.number()?;
                    cursor.expect(b':')?;
                    let binding = cursor.number()?;
                    let count = if cursor.eat_text(b"[]") {
                        Binding::UNSIZED
                    } else {
                        array_length(cursor)?
                    };
                    if cursor.eat(b':') {
                        let at = cursor.at;
                        let kind = String::from_utf8_lossy(cursor.key()).parse();
                        let kind = kind.map_err(|cause| Diagnostic::at(at, cause))?;
                        info.declare_kind(set, binding, kind);
                    }
                    info.bindings.push(Binding {
                        set,
                        binding,
                        count,
                    });
                }
            }
            _ if is_compute => cursor.skip_line(),
            key => graphics::header::read_line(info, key, cursor)?,
        }
        cursor.expect_line_end().and_then(|()| {
            crate::validate::limits(info).map_err(|cause| Diagnostic::at(start, cause))
        })
    }

    /// `decl_var ssbo QUALIFIERS TYPE[LENGTH] NAME (LOCATION, DRIVER_LOCATION, BINDING)`
    fn read_variable(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let mode = cursor.word();
        if matches!(mode, b"uniform" | b"image" | b"fb_fetch_output") {
            // The type stands among qualifiers, and before the name.
            while let word @ [_, ..] = cursor.key() {
                self.declared_shapes.declare(word);
            }
        } else if matches!(mode, b"ssbo" | b"ubo") {
            let up_to = |cursor: &mut Cursor, stop| {
                cursor
                    .take_while(|byte| ![stop, b'(', b'\n'].contains(&byte))
                    .len()
            };
            up_to(cursor, b'[');
            let count = array_length(cursor)?;
            up_to(cursor, b'(');
            if cursor.eat(b'(') {
                for _ in 0..2 {
                    up_to(cursor, b',');
                    cursor.expect(b',')?;
                }
                self.declared.push((cursor.number()?, count));
            }
        }
        cursor.skip_line();
        Ok(())
    }

    pub fn is_of_mesa_26(&self) -> bool {
        self.max_subgroup_size.is_some()
    }

    /// Fills in what the header's own lines leave out.
    pub fn complete_from(&mut self, aco: &AcoProgram, main: &Function, callees: &[Function]) {
        let info = &mut self.info;
        // A log does not name its chip, but only gfx12 has a wave's ids there.
        if aco.has_trap_registers {
            info.target.get_or_insert("gfx1200".into());
        }
        let chosen = self
            .max_subgroup_size
            .filter(|&size| matches!(size, 32 | 64) && self.min_subgroup_size == Some(size));
        info.wave_size = info
            .wave_size
            .or(self.required_subgroup_size)
            .or(chosen)
            .or(aco.wave_size);
        let constant_bytes = self
            .constants
            .map_or(0, |(_, size)| size as usize)
            .next_multiple_of(4);
        if info.constant_data.is_empty() && aco.constant_data.len() == constant_bytes {
            info.constant_data.clone_from(&aco.constant_data);
        }
        // A shader with arguments can be launched, which one whose data is missing must not be.
        if info.shader_stage == ShaderStage::Compute
            && info.args.is_none()
            && callees.is_empty()
            && info.constant_data.len() >= constant_bytes
        {
            info.args = aco.args_of(main);
        }
    }

    /// Completes the header with what the code says about it.
    pub fn finish<'a>(mut self, functions: impl Iterator<Item = &'a Function>) -> Parsed<Info> {
        if !self.has_workgroup_size {
            return Err(Diagnostic::at(
                self.info.source as usize,
                "the shader has no `workgroup_size:` line",
            ));
        }
        if let Some((at, controls)) = self.float_controls {
            let read = if self.is_of_mesa_26() {
                spelling::float_modes_of_mesa_26
            } else {
                spelling::float_modes
            };
            let unknown = || {
                Diagnostic::at(
                    at,
                    "these float controls are unknown or contradict each other",
                )
            };
            self.info.float_modes = read(controls).ok_or_else(unknown)?;
        }
        if self.info.shader_stage == ShaderStage::Task {
            // RADV has one name for the first argument of every stage of a draw.
            let args = self.info.args.iter_mut().flatten();
            (args.filter(|arg| arg.kind == ArgKind::Rings))
                .for_each(|arg| arg.kind = ArgKind::Scratch);
        }
        let mut loads_args = false;
        let mut listed = self.info.bindings.clone();
        merge(&mut listed);
        let mut indexed = std::collections::BTreeSet::new();
        for function in functions {
            for (value, inst) in function.insts.enumerated() {
                loads_args |= matches!(inst.attrs, Attrs::Arg { .. });
                if let (Some(BindingKind { set, binding, kind }), &[element]) =
                    (inst.attrs.as_resource(), function.args(value))
                {
                    self.info.declare_kind(set, binding, kind);
                    indexed.extend(
                        function
                            .constant(element)
                            .is_none()
                            .then_some((set, binding)),
                    );
                    let count = (function.constant(element).unwrap_or(0) as u32).saturating_add(1);
                    self.info.bindings.push(Binding {
                        set,
                        binding,
                        count: count.min(MAX_DESCRIPTORS),
                    });
                }
            }
        }
        let is_drivers_copy = loads_args
            && self.info.shader_stage == ShaderStage::Vertex
            && self.info.name.as_deref() == Some("gs_copy");
        if is_drivers_copy {
            self.info.shader_stage = ShaderStage::GeometryCopy;
        }
        // The first half of a merged stage may have nothing left to do.
        let is_empty_half = self.info.shader_stage == ShaderStage::Vertex
            && self.info.args.is_some()
            && self.info.outputs_written.is_empty();
        self.info.is_from_driver =
            ((loads_args || is_empty_half) && self.has_source_hash) || is_drivers_copy;
        if loads_args && self.info.after_pass.is_none() {
            // RADV clears shared memory 16 bytes at a time, even past the size that it prints.
            self.info.shared_size = self.info.shared_size.next_multiple_of(16);
        }
        merge(&mut self.info.bindings);
        if !self.has_bindings {
            self.add_declared_bindings();
        }
        // The code shows how long an array is only if all its indices are constants.
        for entry in &mut self.info.bindings {
            let key = (entry.set, entry.binding);
            let is_unsized =
                match listed.binary_search_by_key(&key, |other| (other.set, other.binding)) {
                    Ok(at) => listed[at].count == Binding::UNSIZED,
                    Err(_) => {
                        indexed.contains(&key)
                            && !self
                                .declared
                                .iter()
                                .any(|&(at, count)| at == key.1 && count > 1)
                    }
                };
            if is_unsized {
                entry.count = Binding::UNSIZED;
            }
        }
        if let Some((at, size)) = self
            .constants
            .filter(|&(_, size)| size as usize > self.info.constant_data.len())
        {
            // Such a dump cannot be launched, so only the size of its data matters.
            if !(loads_args && self.info.args.is_none()) || size > 1 << 24 {
                return Err(Diagnostic::at(
                    at,
                    format!("a `constant_data:` line must give these {size} bytes"),
                ));
            }
            self.info.constant_data.resize(size as usize, 0);
        }
        Ok(self.info)
    }

    /// A variable is in each set where the code uses its binding, or else in the first set that the
    /// shader has.
    fn add_declared_bindings(&mut self) {
        let Info { bindings, args, .. } = &mut self.info;
        let arg_sets = args.iter().flatten().filter_map(|arg| match arg.kind {
            ArgKind::Set(set) => Some(u32::from(set)),
            _ => None,
        });
        let first_set = arg_sets
            .chain(bindings.first().map(|first| first.set))
            .min()
            .unwrap_or(0);
        let used = bindings.len();
        for &(binding, count) in &self.declared {
            let before = bindings.len();
            for set in 0..shc_abi::MAX_SETS {
                if bindings[..used]
                    .binary_search_by_key(&(set, binding), |used| (used.set, used.binding))
                    .is_ok()
                {
                    bindings.push(Binding {
                        set,
                        binding,
                        count,
                    });
                }
            }
            if bindings.len() == before {
                bindings.push(Binding {
                    set: first_set,
                    binding,
                    count,
                });
            }
        }
        merge(bindings);
    }
}

/// Sorts, and keeps the longest of the entries for one binding.
fn merge(bindings: &mut Vec<Binding>) {
    bindings
        .sort_unstable_by_key(|entry| (entry.set, entry.binding, std::cmp::Reverse(entry.count)));
    bindings.dedup_by_key(|entry| (entry.set, entry.binding));
}

/// The product of any `[N]` here.
fn array_length(cursor: &mut Cursor) -> Parsed<u32> {
    let mut count = 1u32;
    while cursor.eat(b'[') {
        if cursor.peek() != b']' {
            count = count.saturating_mul(cursor.number::<u32>()?.max(1));
        }
        cursor.expect(b']')?;
    }
    Ok(count)
}
