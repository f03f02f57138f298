//! Writes a source program as GLSL.

use super::tree::*;
use super::types::STRUCTS;
use std::fmt::{self, Display};

const HEADER: &str = "#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_memory_scope_semantics : require
";

impl Place {
    /// The first two arguments of an image function, if the place lies in a texel.
    fn texel(&self) -> Option<String> {
        match (self.variable.memory, self.path.first()?) {
            (Memory::Texels(_), Step::Element { index, .. }) => {
                Some(format!("{}, int({index})", self.variable.name))
            }
            _ => None,
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut path = &self.path[..];
        if let Some(texel) = self.texel() {
            write!(f, "imageLoad({texel})")?;
            path = &path[1..];
        } else {
            write!(f, "{}", self.variable.name)?;
        }
        path.iter().try_for_each(|step| match step {
            Step::Member { index, .. } => write!(f, ".m{index}"),
            Step::Element { index, .. } => write!(f, "[{index}]"),
        })
    }
}

impl Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(word) => write!(f, "{word}u"),
            Self::Load(place) => write!(f, "{place}"),
            Self::Apply(operator, operands) => {
                let operands: Vec<_> = operands
                    .iter()
                    .map(|operand| operand as &dyn Display)
                    .collect();
                write!(f, "{}", fill(operator.glsl, &operands))
            }
            Self::Construct(ty, parts) => write!(f, "{ty}({})", list(parts)),
        }
    }
}

impl Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} = {}",
            self.variable.ty, self.variable.name, self.value
        )
    }
}

/// Puts the operands in place of `$0`, `$1` and `$2`.
fn fill(template: &str, operands: &[&dyn Display]) -> String {
    let put = |text: String, (index, operand): (usize, &&dyn Display)| {
        text.replace(&format!("${index}"), &operand.to_string())
    };
    operands.iter().enumerate().fold(template.into(), put)
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// The whole shader, without the functions that nothing calls.
pub fn glsl(program: &Program) -> String {
    let mut main = Writer::default();
    main.main(program);
    let mut code = main.text;
    for (index, function) in program.functions.iter().enumerate().rev() {
        if code.contains(&format!("function{index}(")) {
            let mut callee = Writer::default();
            callee.function(index, function);
            code.insert_str(0, &callee.text);
        }
    }
    let mut declarations = Writer::default();
    declarations.declarations(program);
    [HEADER, &declarations.text, &code].concat()
}

#[derive(Default)]
struct Writer {
    text: String,
    depth: usize,
}

impl Writer {
    /// Braces at either end of a line set the indentation.
    fn line(&mut self, line: impl Display) {
        let line = line.to_string();
        self.depth -= usize::from(line.starts_with('}'));
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
        self.depth += usize::from(line.ends_with('{'));
    }

    fn declarations(&mut self, program: &Program) {
        self.line(format!("layout(local_size_x = {}) in;", program.group_size));
        for ty in STRUCTS {
            let members: String = ty
                .parts()
                .iter()
                .zip(0..)
                .map(|(ty, index)| format!(" {ty} m{index};"))
                .collect();
            self.line(format!("struct {ty} {{{members} }};"));
        }
        program.interface.iter().for_each(|line| self.line(line));
        self.definitions(&program.globals);
    }

    fn definitions(&mut self, definitions: &[Definition]) {
        definitions
            .iter()
            .for_each(|definition| self.line(format!("{definition};")));
    }

    fn function(&mut self, index: usize, function: &Function) {
        let parameters = list(function.parameters.iter().map(|(direction, variable)| {
            let qualifier = match direction {
                Direction::In => "in",
                Direction::Out => "out",
                Direction::InOut => "inout",
            };
            format!("{qualifier} {} {}", variable.ty, variable.name)
        }));
        let result = function
            .result
            .as_ref()
            .map_or("void".into(), |(ty, _)| ty.to_string());
        self.line(format!("{result} function{index}({parameters}) {{"));
        self.definitions(&function.locals);
        self.block(&function.prologue);
        self.block(&function.body);
        function
            .result
            .iter()
            .for_each(|(_, value)| self.line(format!("return {value};")));
        self.line("}");
    }

    fn main(&mut self, program: &Program) {
        self.line("void main() {");
        self.definitions(&program.locals);
        self.block(&program.prologue);
        self.phases(&program.phases);
        self.line("}");
    }

    fn phases(&mut self, phases: &[Phase]) {
        for phase in phases {
            match phase {
                Phase::Work(block) => self.block(block),
                Phase::Barrier(barrier) => self.line(barrier),
                Phase::Repeat {
                    counter,
                    trips,
                    phases,
                } => {
                    let counter = &counter.name;
                    self.line(format!(
                        "for (uint {counter} = 0u; {counter} < {trips}; {counter}++) {{"
                    ));
                    self.phases(phases);
                    self.line("}");
                }
                Phase::Handoff(handoff) => self.handoff(handoff),
            }
        }
    }

    fn handoff(&mut self, handoff: &Handoff) {
        let Handoff {
            sends,
            receives,
            flag,
            mailbox,
            message,
            destination,
            ..
        } = handoff;
        let mut sides = [
            (
                sends,
                format!("{mailbox} = {message};"),
                fill(handoff.signal, &[flag]),
            ),
            (
                receives,
                fill(handoff.wait, &[flag]),
                format!("{destination} = {mailbox};"),
            ),
        ];
        if handoff.is_wait_written_first {
            sides.reverse();
        }
        for (condition, first, second) in sides {
            self.line(format!("if ({condition}) {{"));
            self.line(first);
            self.line("memoryBarrier();");
            self.line(second);
            self.line("}");
        }
    }

    fn block(&mut self, block: &Block) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(place, value) => match place.texel() {
                Some(texel) => self.line(format!("imageStore({texel}, {value});")),
                None => self.line(format!("{place} = {value};")),
            },
            Statement::Atomic(operator, place, operand) => {
                let call = match place.texel() {
                    Some(texel) => fill(
                        &operator.glsl.replace("atomic", "imageAtomic"),
                        &[&texel, operand],
                    ),
                    None => fill(operator.glsl, &[place, operand]),
                };
                self.line(call + ";")
            }
            Statement::Let(definition, body) => {
                self.line(format!("{definition};"));
                self.block(body);
            }
            Statement::If(condition, then, otherwise) => {
                self.line(format!("if ({condition}) {{"));
                self.block(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.block(otherwise);
                }
                self.line("}");
            }
            Statement::Switch(selector, cases) => {
                self.line(format!("switch ({selector}) {{"));
                for case in cases {
                    self.line(
                        case.label
                            .map_or("default: {".into(), |label| format!("case {label}u: {{")),
                    );
                    self.block(&case.body);
                    self.line("}");
                }
                self.line("break;");
                self.line("}");
            }
            Statement::Loop(counted) => self.counted_loop(counted),
            Statement::Call {
                function,
                arguments,
                result,
            } => {
                let assigned = result
                    .as_ref()
                    .map_or(String::new(), |place| format!("{place} = "));
                self.line(format!(
                    "{assigned}function{function}({});",
                    list(arguments)
                ));
            }
            Statement::Break => self.line("break;"),
            Statement::Continue => self.line("continue;"),
            Statement::Return(None) => self.line("return;"),
            Statement::Return(Some(value)) => self.line(format!("return {value};")),
        }
    }

    fn counted_loop(&mut self, counted: &Loop) {
        let Loop {
            hint,
            counter,
            next,
            stays,
            test,
            body,
        } = counted;
        let step = format!("{} = {next}", counter.variable.name);
        match test {
            Test::First => self.line(format!("{hint}for ({counter}; {stays}; {step}) {{")),
            Test::After(head) => {
                self.line(format!("{hint}for ({counter};; {step}) {{"));
                self.block(head);
                self.line(format!("if (!{stays}) break;"));
            }
            Test::Last => {
                self.line(format!("{counter};"));
                self.line(format!("{hint}do {{"));
            }
        }
        self.block(body);
        match test {
            Test::First | Test::After(_) => self.line("}"),
            Test::Last => self.line(format!("}} while ({step}, {stays});")),
        }
    }
}
