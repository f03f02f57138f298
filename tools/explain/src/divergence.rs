//! Why a value is divergent: a shortest chain back to something that differs between lanes by
//! nature.
//!
//! The compiler's own analysis says what is divergent. This walks its edges backwards, breadth
//! first.

use crate::Explanation;
use crate::table::{printable, table};
use shc::research::nir::{
    Cfg, ConstructId, ConstructKind, Function, Jump, Op, Properties, Type, Value,
};
use shc::research::{Divergence, Lcssa};
use shc::{Diagnostic, Shader};
use shc_support::HashMap;
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    Construct(ConstructId),
}

impl Explanation {
    /// `wanted` is a variable's name, a result's `%id` in the input, or the number of a line.
    pub fn why(&self, wanted: &str) -> Result<String, Diagnostic> {
        if let Some(answer) = self.why_in(&self.record.lowered, wanted) {
            return Ok(answer);
        }
        // The analysis does not look into callees.
        let mut read = self.record.read.clone();
        let cfg = Cfg::of(&read.main);
        Lcssa::default().run(&mut read.main, &cfg)?;
        if let Some(answer) = read
            .callees
            .is_empty()
            .then(|| self.why_in(&read, wanted))
            .flatten()
        {
            return Ok(answer
                + "  The compiler has rewritten or dropped that value, so this is the shader as it was read.\n");
        }
        let names = read
            .main
            .values()
            .filter_map(|value| self.source.name(&read.main, value));
        let hint = shc_support::nearest(wanted, names).map_or_else(
            || "a constant or a plain copy leaves none, and a SPIR-V module may have lost its names".into(),
            |near| format!("did you mean `{near}`?"),
        );
        Err(Diagnostic::new(format!(
            "no value is known as `{wanted:.80}`; {hint}"
        )))
    }

    fn why_in(&self, shader: &Shader, wanted: &str) -> Option<String> {
        let function = &shader.main;
        let line = wanted.parse::<u32>().ok();
        let is_wanted = |&value: &Value| {
            let is_there = |span: &crate::source::Span| {
                span.id == wanted || line.is_some_and(|_| span.number == line)
            };
            function[value].ty != Type::VOID
                && (self.source.span(function, value).is_some_and(is_there)
                    || self.source.name(function, value) == Some(wanted))
        };
        let values = function.values().filter(is_wanted).collect::<Vec<_>>();
        let causes = Causes::of(function);
        let divergent: Vec<_> = values
            .iter()
            .copied()
            .filter(|&value| causes.analysis.is_divergent(value))
            .collect();
        let subject = line.map_or_else(
            || format!("`{}`", printable(wanted)),
            |line| format!("Line {line}"),
        );
        let Some(&last) = divergent.last() else {
            return values.first().map(|_| {
                format!("{subject} is uniform: all active lanes of a wave have one value.\n")
            });
        };
        let share = match (divergent.len(), values.len()) {
            (_, 1) => String::new(),
            (some, all) => format!(" in {some} of its {all} values. The last of those"),
        };
        let table = self.chain_as_table(shader, &causes.chain(last));
        Some(format!("{subject} is divergent{share}:\n{table}"))
    }

    /// For each of these divergent values of the lowered shader, why it is.
    pub(crate) fn chains(&self, values: impl Iterator<Item = Value>) -> Vec<String> {
        let shader = &self.record.lowered;
        let causes = Causes::of(&shader.main);
        values
            .map(|value| self.chain_as_table(shader, &causes.chain(value)))
            .collect()
    }

    fn chain_as_table(&self, shader: &Shader, chain: &[Node]) -> String {
        let next = chain.iter().skip(1).map(Some).chain([None]);
        let rows: Vec<_> = chain
            .iter()
            .zip(next)
            .map(|(&node, next)| self.link(shader, node, next.copied()))
            .collect();
        table(
            &["value", "place", "made by", "because", "source"],
            &rows,
            usize::MAX,
        )
    }

    fn link(&self, shader: &Shader, node: Node, cause: Option<Node>) -> Vec<String> {
        let [name, place, op, text] = match node {
            Node::Value(value) => self.source.describe(shader, value),
            Node::Construct(id) => match shader.main.constructs[id].kind {
                ConstructKind::If { condition, .. } => {
                    let [_, place, _, text] = self.source.describe(shader, condition);
                    [String::new(), place, "if".into(), text]
                }
                ConstructKind::Loop => ["", "", "loop", ""].map(String::from),
                ConstructKind::Scope => ["", "", "scope", ""].map(String::from),
            },
        };
        let because = match (node, cause) {
            (_, None) => "it differs between lanes by nature",
            (Node::Value(_), Some(Node::Value(_))) => "it is computed from",
            (Node::Value(_), Some(Node::Construct(_))) => "it joins lanes that parted in",
            (Node::Construct(_), Some(Node::Value(_))) => "it branches on",
            (Node::Construct(_), Some(Node::Construct(_))) => "lanes leave it apart, under",
        };
        vec![name, place, op, because.into(), text]
    }
}

struct Causes<'a> {
    function: &'a Function,
    analysis: Divergence,
    /// The edges that control flow adds to those from operands.
    control: HashMap<Node, Vec<Node>>,
}

impl<'a> Causes<'a> {
    fn of(function: &'a Function) -> Self {
        let analysis = Divergence::of(function);
        let mut control = HashMap::<Node, Vec<Node>>::default();
        let mut add = |effect, cause| control.entry(effect).or_default().push(cause);
        for (id, construct) in function.constructs.enumerated() {
            function
                .phis(construct.after)
                .iter()
                .for_each(|&phi| add(Node::Value(phi), Node::Construct(id)));
            if let ConstructKind::If { condition, .. } = construct.kind {
                add(Node::Construct(id), Node::Value(condition));
            }
        }
        for block in function.blocks.iter() {
            let Some(jump @ (Jump::Break(target) | Jump::Continue(target))) = block.jump else {
                continue;
            };
            let around = std::iter::successors(block.parent, |&id| function.constructs[id].parent);
            let Some(crossed) = around
                .take_while(|&id| id != target)
                .find(|&id| analysis.splits_lanes(id))
            else {
                continue;
            };
            add(Node::Construct(target), Node::Construct(crossed));
            if jump == Jump::Continue(target) {
                let phis = function.phis(function.constructs[target].first);
                phis.iter()
                    .for_each(|&phi| add(Node::Value(phi), Node::Construct(crossed)));
            }
        }
        Self {
            function,
            analysis,
            control,
        }
    }

    /// None for what is divergent whatever it is given.
    fn of_node(&self, node: Node) -> Vec<Node> {
        let operands = match node {
            Node::Value(value) if self.function[value].op.is(Properties::DIVERGENT) => {
                return Vec::new();
            }
            Node::Value(value) if self.function[value].op == Op::Reduce => return Vec::new(),
            Node::Value(value) => self.function.args(value),
            Node::Construct(_) => &[],
        };
        let control = self.control.get(&node).into_iter().flatten().copied();
        let is_divergent = |cause: &Node| match *cause {
            Node::Value(value) => self.analysis.is_divergent(value),
            Node::Construct(id) => self.analysis.splits_lanes(id),
        };
        operands
            .iter()
            .map(|&operand| Node::Value(operand))
            .chain(control)
            .filter(is_divergent)
            .collect()
    }

    /// From the value to its cause.
    fn chain(&self, value: Value) -> Vec<Node> {
        let mut last = Node::Value(value);
        let mut effects = HashMap::from_iter([(last, None)]);
        let mut queue = VecDeque::from([last]);
        while let Some(node) = queue.pop_front() {
            let causes = self.of_node(node);
            last = node;
            if causes.is_empty() {
                break;
            }
            for cause in causes {
                effects.entry(cause).or_insert_with(|| {
                    queue.push_back(cause);
                    Some(node)
                });
            }
        }
        let mut chain: Vec<_> = std::iter::successors(Some(last), |node| effects[node]).collect();
        chain.reverse();
        chain
    }
}
