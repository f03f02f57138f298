//! Writes a shader in today's dialect, so that it parses back.
//!
//! Values are numbered afresh in the order of the text, constants first. A `mov` that only ALU ops
//! read is written as a swizzle on their operands.

use super::graphics;
use super::image::print::image_op;
use super::spelling::{self, ACCESS, ATOMICS, FLAGS, HINTS, SCOPES};
use crate::*;
use shc_abi::ShaderStage;
use shc_support::{IdVec, hex_dwords};
use std::fmt::{self, Display, Formatter, Write};

/// Deeper nests are not indented further, which keeps the text's size linear.
const MAX_INDENT: usize = 40;

impl Display for Shader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print(self, None, f)
    }
}

impl Shader {
    /// The shader's text, with each value of `main` marked `div` if it can differ between lanes and
    /// `con` if not.
    pub fn with_divergence<'a>(
        &'a self,
        is_divergent: impl Fn(Value) -> bool + 'a,
    ) -> impl Display + 'a {
        fmt::from_fn(move |f| print(self, Some(&is_divergent), f))
    }
}

type Marks<'a> = Option<&'a dyn Fn(Value) -> bool>;

fn print(shader: &Shader, marks: Marks, f: &mut Formatter<'_>) -> fmt::Result {
    header(&shader.info, f)?;
    f.write_str("decl_function main () (entrypoint)\n\nimpl main {\n")?;
    // Once lowered, where a `mov` stands and how often it is used decide the code, so it keeps its
    // own line.
    let folds_moves = shader.info.after_pass.is_none() || shader.info.args.is_none();
    Printer::new(&shader.main, marks, folds_moves).body(f)?;
    for (index, callee) in shader.callees.iter().enumerate() {
        writeln!(f, "\nimpl f{index} {{")?;
        Printer::new(callee, None, true).body(f)?;
    }
    Ok(())
}

fn header(info: &Info, f: &mut Formatter<'_>) -> fmt::Result {
    let stage = graphics::modes::stage_word(info.shader_stage);
    writeln!(f, "shader: MESA_SHADER_{stage}")?;
    if let Some(target) = &info.target {
        writeln!(f, "target: {target}")?;
    }
    if let Some(size) = info.wave_size {
        writeln!(f, "wave_size: {size}")?;
    }
    if let Some(pass) = &info.after_pass {
        writeln!(f, "after_pass: {pass}")?;
    }
    if let Some(args) = &info.args {
        line(f, "args", args)?;
    }
    if let Some(kernargs) = &info.kernargs {
        writeln!(f, "kernargs: {kernargs}")?;
    }
    if !info.linkage.is_empty() {
        writeln!(f, "linkage: {}", info.linkage)?;
    }
    if !info.constant_data.is_empty() {
        line(f, "constant_data", hex_dwords(&info.constant_data))?;
    }
    if let Some(name) = &info.name {
        writeln!(f, "name: {}", name.replace(char::is_control, " ").trim())?;
    }
    if info.shader_stage.has_workgroups() {
        let [x, y, z] = info.workgroup_size;
        writeln!(f, "workgroup_size: {x}, {y}, {z}")?;
    }
    if info.shader_stage != ShaderStage::Compute {
        graphics::header::print(info, f)?;
    }
    let mut groups = spelling::DERIVATIVE_GROUPS.iter();
    if let Some((number, Some(_))) = groups.find(|row| row.1 == info.derivative_group) {
        writeln!(f, "derivative_group: {number}")?;
    }
    for (key, bytes) in [
        ("shared_size", info.shared_size),
        ("scratch", info.scratch_size),
        ("push_size", info.push_size),
    ] {
        if bytes != 0 {
            writeln!(f, "{key}: {bytes}")?;
        }
    }
    match spelling::float_controls(info.float_modes) {
        0 => {}
        controls => writeln!(f, "float_controls_execution_mode: {controls:#010x}")?,
    }
    if !info.bindings.is_empty() {
        let entries = info.bindings.iter().map(|entry| {
            let shc_abi::Binding {
                set,
                binding,
                count,
            } = *entry;
            let length = match count {
                1 => String::new(),
                shc_abi::Binding::UNSIZED => "[]".into(),
                count => format!("[{count}]"),
            };
            match info.kind_of(set, binding) {
                shc_abi::DescriptorKind::Buffer => format!("{set}:{binding}{length}"),
                kind => format!("{set}:{binding}{length}:{kind}"),
            }
        });
        line(f, "bindings", entries)?;
    }
    Ok(())
}

pub fn line(
    f: &mut Formatter<'_>,
    key: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> fmt::Result {
    write!(f, "{key}:")?;
    items
        .into_iter()
        .try_for_each(|item| write!(f, " {item}"))?;
    f.write_char('\n')
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Readers {
    None,
    OnlyAlu,
    Others,
}

struct Printer<'a> {
    function: &'a Function,
    marks: Marks<'a>,
    cfg: Cfg,
    readers: IdVec<Value, Readers>,
    numbers: IdVec<Value, Option<u32>>,
    /// The constants and undefined values in use.
    floating: Vec<Value>,
    number_width: usize,
    /// The innermost loop around each construct's inside: where a jump without a label goes.
    innermost_loop: IdVec<ConstructId, Option<ConstructId>>,
    labelled: IdVec<ConstructId, bool>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, marks: Marks<'a>, folds_moves: bool) -> Self {
        let mut printer = Self {
            function,
            marks,
            cfg: Cfg::of(function),
            readers: IdVec::filled(function.insts.len(), Readers::None),
            numbers: IdVec::filled(function.insts.len(), None),
            floating: Vec::new(),
            number_width: 0,
            innermost_loop: IdVec::default(),
            labelled: IdVec::filled(function.constructs.len(), false),
        };
        printer.number_values(folds_moves);
        printer.choose_labels();
        printer
    }

    fn number_values(&mut self, folds_moves: bool) {
        let function = self.function;
        let uses = || {
            let operands = function.values().flat_map(|user| {
                let takes_swizzles =
                    folds_moves && function[user].op.is_alu() && function[user].op != Op::Mov;
                function
                    .args(user)
                    .iter()
                    .map(move |&value| (value, takes_swizzles))
            });
            operands.chain(function.constructs.iter().filter_map(
                |construct| match construct.kind {
                    ConstructKind::If { condition, .. } => Some((condition, false)),
                    _ => None,
                },
            ))
        };
        for (value, takes_swizzles) in uses() {
            let only_alu = takes_swizzles && self.readers[value] != Readers::Others;
            self.readers[value] = if only_alu {
                Readers::OnlyAlu
            } else {
                Readers::Others
            };
        }
        // Looking through folded moves makes the order that of the text, wherever the moves stood.
        let folded = |value| self.is_folded(value);
        let printed: Vec<_> = function.values().filter(|&value| !folded(value)).collect();
        let operands = printed
            .iter()
            .flat_map(|&user| function.args(user).iter().copied());
        let through = |value| {
            if folded(value) {
                function.args(value)[0]
            } else {
                value
            }
        };
        let candidates: Vec<_> = operands
            .map(through)
            .chain(uses().map(|(value, _)| value))
            .collect();
        let mut count = 0;
        for value in candidates
            .into_iter()
            .filter(|&value| function.is_floating(value))
            .chain(printed)
        {
            if self.numbers[value].is_none() && function[value].ty != Type::VOID {
                self.numbers[value] = Some(count);
                self.floating
                    .extend(function.is_floating(value).then_some(value));
                count += 1;
            }
        }
        self.number_width = count.saturating_sub(1).to_string().len() + 1;
    }

    fn is_folded(&self, value: Value) -> bool {
        self.function[value].op == Op::Mov && self.readers[value] == Readers::OnlyAlu
    }

    fn choose_labels(&mut self) {
        for (id, construct) in self.function.constructs.enumerated() {
            let outer = construct
                .parent
                .and_then(|parent| self.innermost_loop[parent]);
            self.innermost_loop
                .push(if construct.kind == ConstructKind::Loop {
                    Some(id)
                } else {
                    outer
                });
        }
        for block in self.function.blocks.iter() {
            if let Some(target) = self.far_target(block) {
                self.labelled[target] = true;
            }
        }
    }

    /// The target of a block's jump, if it is not the innermost loop.
    fn far_target(&self, block: &Block) -> Option<ConstructId> {
        let (Jump::Break(target) | Jump::Continue(target)) = block.jump?;
        (self.innermost_loop[block.parent?] != Some(target)).then_some(target)
    }

    fn body(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut depth = 1;
        let indent =
            |depth: usize| fmt::from_fn(move |f| write!(f, "{:1$}", "", 4 * depth.min(MAX_INDENT)));
        for (id, block) in self.function.blocks.enumerated() {
            write!(f, "{}block {id}:", indent(depth))?;
            if self.cfg.preds(id).len() > 1 {
                f.write_str("  // preds:")?;
                self.cfg
                    .preds(id)
                    .iter()
                    .try_for_each(|pred| write!(f, " {pred}"))?;
            }
            f.write_char('\n')?;
            let floating = if id == BlockId(0) {
                &self.floating[..]
            } else {
                &[]
            };
            for &value in floating
                .iter()
                .chain(self.function.block_insts(id))
                .filter(|&&value| !self.is_folded(value))
            {
                indent(depth).fmt(f)?;
                self.instruction(id, value, f)?;
                f.write_char('\n')?;
            }
            if let Some(jump) = block.jump {
                write!(
                    f,
                    "{}{}",
                    indent(depth),
                    if matches!(jump, Jump::Break(_)) {
                        "break"
                    } else {
                        "continue"
                    }
                )?;
                self.far_target(block)
                    .map_or(Ok(()), |target| write!(f, " {target}"))?;
                f.write_char('\n')?;
            }
            match block.next {
                Marker::Open(construct) => {
                    match self.function.constructs[construct].kind {
                        ConstructKind::If { condition, .. } => {
                            write!(f, "{}if {}", indent(depth), self.operand(condition))?
                        }
                        ConstructKind::Loop => write!(f, "{}loop", indent(depth))?,
                        ConstructKind::Scope => write!(f, "{}scope", indent(depth))?,
                    }
                    if self.labelled[construct] {
                        write!(f, " {construct}")?;
                    }
                    if let Some((hint, _)) = HINTS
                        .iter()
                        .find(|row| row.1 == self.function.constructs[construct].hint)
                    {
                        write!(f, " ({hint})")?;
                    }
                    f.write_str(" {\n")?;
                    depth += 1;
                }
                Marker::Else(_) => writeln!(f, "{}}} else {{", indent(depth - 1))?,
                Marker::Close(_) | Marker::End => {
                    depth -= 1;
                    writeln!(f, "{}}}", indent(depth))?;
                }
            }
        }
        Ok(())
    }

    fn name(&self, value: Value) -> String {
        // A value that no block lists appears only in a broken function, which is worth printing
        // all the same.
        self.numbers[value].map_or_else(|| format!("%?{}", value.0), |number| format!("%{number}"))
    }

    fn operand(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            if self.is_folded(value) {
                self.swizzled(value, f)
            } else {
                self.whole(value, f)
            }
        })
    }

    fn whole(&self, value: Value, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name(value))?;
        match self.function.constant(value) {
            Some(bits) if self.function[value].ty.bits == 1 => write!(f, " ({})", bits != 0),
            Some(bits) => write!(f, " ({bits:#x})"),
            None => Ok(()),
        }
    }

    fn swizzled(&self, mov: Value, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, source) = (&self.function[mov], self.function.args(mov)[0]);
        let components = self.function[source].ty.components;
        self.whole(source, f)?;
        let Attrs::Swizzle(swizzle) = inst.attrs else {
            return Ok(());
        };
        let taken = (0..inst.ty.components).map(|component| swizzle.get(component));
        if taken.clone().eq(0..components) {
            Ok(())
        } else {
            write!(f, ".{}", letters(components, taken))
        }
    }

    fn instruction(&self, block: BlockId, value: Value, f: &mut Formatter<'_>) -> fmt::Result {
        let Inst {
            op,
            ty,
            flags,
            attrs,
            ..
        } = self.function[value];
        let args = self.function.args(value);
        let mark = self.marks.map_or("", |is_divergent| {
            if ty != Type::VOID && is_divergent(value) {
                "div "
            } else {
                "con "
            }
        });
        if ty == Type::VOID {
            write!(f, "{:1$}", "", mark.len() + self.number_width + 9)?;
        } else {
            write!(
                f,
                "{mark}{ty:<5} {:>1$} = ",
                self.name(value),
                self.number_width
            )?;
        }
        let operands = separated(", ", args.iter().map(|&arg| self.operand(arg)));
        match (op, attrs) {
            (_, Attrs::Constant(bits)) if ty.bits == 1 => {
                write!(f, "load_const ({})", bits.get() != 0)
            }
            (_, Attrs::Constant(bits)) => write!(
                f,
                "load_const (0x{:01$x})",
                bits.get(),
                usize::from(ty.bits / 4)
            ),
            (Op::Undef, _) => f.write_str(op.name()),
            (Op::Mov, _) => f.write_str("mov ").and_then(|()| self.swizzled(value, f)),
            (Op::Call, Attrs::Index(callee)) if args.is_empty() => write!(f, "call f{callee}"),
            (Op::Call, Attrs::Index(callee)) => write!(f, "call f{callee} {operands}"),
            (Op::Phi, _) => {
                let pairs = self.cfg.preds(block).iter().zip(args);
                write!(
                    f,
                    "phi {}",
                    separated(
                        ", ",
                        pairs.map(|(pred, &arg)| format!("{pred}: {}", self.operand(arg)))
                    )
                )
            }
            (_, Attrs::Image(_)) if !args.is_empty() => {
                image_op(self.function, value, |arg| self.operand(arg), f)
            }
            _ if op.is(Properties::INTRINSIC) => {
                write!(f, "@{}", op.name())?;
                if !args.is_empty() {
                    write!(f, " ({operands})")?;
                }
                let stored = args.first().map_or(ty, |&first| self.function[first].ty);
                if attrs == Attrs::None {
                    Ok(())
                } else if op.is(Properties::GRAPHICS) {
                    let data = if ty == Type::VOID { stored } else { ty };
                    write!(f, " ({})", graphics::print::attributes(op, attrs, data))
                } else {
                    write!(f, " ({})", attributes(op, attrs, stored))
                }
            }
            _ => {
                f.write_str(op.name())?;
                if op == Op::Vec || op.is(Properties::CONVERSION) {
                    write!(
                        f,
                        "{}",
                        if op == Op::Vec {
                            ty.components
                        } else {
                            ty.bits
                        }
                    )?;
                }
                if flags.contains(Flags::EXACT) {
                    f.write_char('!')?;
                }
                FLAGS
                    .iter()
                    .filter(|(_, flag)| flags.contains(*flag))
                    .try_for_each(|(name, _)| write!(f, ".{name}"))?;
                write!(f, " {operands}")
            }
        }
    }
}

fn separated(separator: &str, items: impl Iterator<Item = impl Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.clone().enumerate();
        items.try_for_each(|(index, item)| {
            write!(f, "{}{item}", if index == 0 { "" } else { separator })
        })
    })
}

pub fn letters(components: u8, taken: impl Iterator<Item = u8>) -> String {
    let letters = spelling::component_letters(components);
    taken
        .map(|component| {
            letters
                .get(usize::from(component))
                .map_or('?', |&letter| letter.into())
        })
        .collect()
}

/// The names whose switches are on, with `|` between them.
fn switches<'a>(none: &str, all: impl IntoIterator<Item = (&'a str, bool)>) -> String {
    let names: Vec<_> = all
        .into_iter()
        .filter(|&(_, on)| on)
        .map(|(name, _)| name)
        .collect();
    if names.is_empty() {
        none.into()
    } else {
        names.join("|")
    }
}

fn attributes(op: Op, attrs: Attrs, stored: Type) -> String {
    let scope = |scope: Scope| SCOPES[scope as usize].0;
    match attrs {
        Attrs::None | Attrs::Constant(_) | Attrs::Swizzle(_) | Attrs::Image(_) => String::new(),
        Attrs::Io(_) | Attrs::Barycentric(_) | Attrs::Export(_) | Attrs::Typed(_) => {
            graphics::print::attributes(op, attrs, stored)
        }
        Attrs::Memory(memory) => memory_attributes(op, memory, stored),
        Attrs::Pair {
            offsets: [first, second],
            stride64,
        } => {
            format!(
                "offset0={first}, offset1={second}, st64={}",
                u8::from(stride64)
            )
        }
        Attrs::Barrier(barrier) => format!(
            "execution_scope={}, memory_scope={}, mem_semantics={}, mem_modes={}",
            scope(barrier.execution),
            scope(barrier.memory),
            switches("NONE", [("ACQ", barrier.acquire), ("REL", barrier.release)]),
            switches(
                "0",
                [
                    ("ssbo", barrier.buffers),
                    ("shared", barrier.shared),
                    ("global", barrier.buffers)
                ]
            ),
        ),
        Attrs::Reduce {
            op: combine,
            cluster_size: 0,
        } if op != Op::Reduce => {
            format!("reduction_op={}", combine.name())
        }
        Attrs::Reduce { op, cluster_size } => {
            format!("reduction_op={}, cluster_size={cluster_size}", op.name())
        }
        Attrs::Resource { set, binding } => format!("desc_set={set}, binding={binding}"),
        Attrs::Opaque { set, binding, kind } => {
            format!("desc_set={set}, binding={binding}, desc_type={kind}")
        }
        Attrs::Arg { index, upper_bound } => {
            format!("base={index}, arg_upper_bound_u32_amd={upper_bound}")
        }
        Attrs::Lanes { pattern, .. } if op == Op::Dpp16ShiftAmd => format!("base={pattern}"),
        Attrs::Lanes {
            pattern,
            fetch_inactive,
        } => {
            let mask = match op {
                Op::QuadSwizzleAmd => (0..4)
                    .map(|lane| (pattern >> (2 * lane) & 3).to_string())
                    .collect(),
                _ => format!(
                    "((id & {}) | {}) ^ {}",
                    pattern & 31,
                    pattern >> 5 & 31,
                    pattern >> 10 & 31
                ),
            };
            format!(
                "swizzle_mask={mask}, fetch_inactive={}",
                u8::from(fetch_inactive)
            )
        }
        Attrs::Index(size) if op == Op::Rotate => format!("cluster_size={size}"),
        Attrs::Index(index) => format!("param_idx={index}"),
        Attrs::Product(Product {
            factor_bits,
            sum_bits,
            signed: [a, b],
            saturates,
            in_order,
        }) => {
            let mut text = format!(
                "saturate={}, cmat_signed={}",
                u8::from(saturates),
                switches("0", [("A", a), ("B", b)])
            );
            let own = [
                ("factor_bits", factor_bits),
                ("sum_bits", sum_bits),
                ("in_order", in_order.into()),
            ];
            text.extend(
                own.iter()
                    .filter(|(_, value)| *value != 0)
                    .map(|(name, value)| format!(", {name}={value}")),
            );
            text
        }
        Attrs::Register { ty, length } => {
            format!(
                "num_components={}, num_array_elems={length}, bit_size={}",
                ty.components, ty.bits
            )
        }
    }
}

pub fn access_words(access: Access) -> String {
    switches(
        "none",
        ACCESS.map(|(name, flag)| (name, access.contains(flag))),
    )
}

fn memory_attributes(op: Op, memory: Memory, stored: Type) -> String {
    let mut parts = Vec::new();
    let in_buffer = op.info().operands.contains(&BUFFER);
    if memory.base != 0 || !(in_buffer || op == Op::LoadSmemAmd) {
        parts.push(format!("base={}", memory.base));
    }
    if !op.is(Properties::READS) {
        let written =
            (0..stored.components).filter(|component| memory.write_mask >> component & 1 != 0);
        parts.push(format!("wrmask={}", letters(stored.components, written)));
    }
    if !memory.access.is_empty() || op.is(Properties::IN_BUFFERS) {
        parts.push(format!("access={}", access_words(memory.access)));
    }
    if let Some((name, ..)) = ATOMICS.iter().find(|row| Some(row.2) == memory.atomic) {
        parts.push(format!("atomic_op={name}"));
    } else if !op.is(Properties::IN_REGISTERS | Properties::CONVERGENT) {
        parts.push(format!(
            "align_mul={}, align_offset={}",
            1 << memory.align_log2,
            memory.align_offset
        ));
    }
    parts.join(", ")
}
