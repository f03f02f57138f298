//! Shrinks a shader while it keeps a property, by delta debugging on its structure.
//!
//! Requires: a valid shader that has the property.
//! Ensures:  every shader that is tried is valid, and the last one that had the property is
//!           returned. None of the edits, made alone, gives a smaller one that has it.

mod edit;
mod tidy;

use crate::*;
use edit::{Cut, Edit, Stand};
use shc_support::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// How many earlier values are tried in the place of one.
const SUBSTITUTES: usize = 8;

impl Shader {
    /// The instructions of all functions, with the constants that they use.
    pub fn instruction_count(&self) -> usize {
        let count = |function: &Function| {
            let operands = function
                .values()
                .flat_map(|value| function.args(value))
                .copied();
            let floating = operands
                .chain(conditions(function))
                .filter(|&value| function.is_floating(value));
            function.values().count() + floating.collect::<HashSet<_>>().len()
        };
        functions(self).map(count).sum()
    }
}

/// The callees, then the entry point. An edit names a function by its place here.
fn functions(shader: &Shader) -> impl Iterator<Item = &Function> {
    shader.callees.iter().chain([&shader.main])
}

fn conditions(function: &Function) -> impl Iterator<Item = Value> {
    function
        .constructs
        .iter()
        .filter_map(|construct| match construct.kind {
            ConstructKind::If { condition, .. } => Some(condition),
            _ => None,
        })
}

/// What each step must lower, so that the search ends.
fn weight(shader: &Shader) -> usize {
    functions(shader)
        .map(|function| function.values().count() + function.blocks.len())
        .sum()
}

/// A loop that nothing leaves would only make the test wait for its time limit.
fn endless_loops(shader: &Shader) -> usize {
    let count = |function: &Function| {
        let is_left = |construct: &Construct| {
            (construct.first.0..construct.after.0).any(|block| {
                match function.blocks[BlockId(block)].jump {
                    Some(Jump::Break(target)) => {
                        function.constructs[target].first <= construct.first
                    }
                    Some(Jump::Continue(target)) => {
                        function.constructs[target].first < construct.first
                    }
                    None => false,
                }
            })
        };
        function
            .constructs
            .iter()
            .filter(|it| it.kind == ConstructKind::Loop && !is_left(it))
            .count()
    };
    functions(shader).map(count).sum()
}

/// A kind of edit.
#[derive(Clone, Copy)]
enum Move {
    DropEffect,
    Cut(Cut),
    Inline,
    Constant(u64),
    /// The value gives way to this one of its [`substitutes`].
    Substitute(usize),
}

impl Move {
    /// Those that take away most come first. 1 is for where 0 hides the fault, as a factor or a
    /// divisor.
    fn all() -> impl Iterator<Item = Self> {
        let cuts = [Cut::Whole, Cut::ToThen, Cut::ToElse, Cut::Unwrap].map(Self::Cut);
        let values = (0..SUBSTITUTES)
            .map(Self::Substitute)
            .chain([Self::Constant(0), Self::Constant(1)]);
        [Self::DropEffect]
            .into_iter()
            .chain(cuts)
            .chain([Self::Inline])
            .chain(values)
    }

    /// Everywhere that it applies, in program order.
    fn sites(self, shader: &Shader) -> Vec<(usize, Edit)> {
        let mut sites = Vec::new();
        for (index, function) in functions(shader).enumerate() {
            if let Self::Cut(cut) = self {
                let fitting = function
                    .constructs
                    .enumerated()
                    .filter(|(_, construct)| cut.fits(construct.kind));
                sites.extend(fitting.map(|(id, _)| (index, Edit::Construct(id, cut))));
                continue;
            }
            let mut stored = None;
            for value in function.values() {
                let Inst { op, ty, .. } = function[value];
                let stand = match self {
                    Self::DropEffect if is_droppable(function[value]) => Some(Stand::Constant(0)),
                    Self::Inline if op == Op::Call => Some(Stand::Body),
                    Self::Constant(bits) if ty != Type::VOID => Some(Stand::Constant(bits)),
                    Self::Substitute(rank) => substitutes(function, value, stored)
                        .get(rank)
                        .copied()
                        .map(Stand::Value),
                    _ => None,
                };
                sites.extend(stand.map(|stand| (index, Edit::Value(value, stand))));
                if op.is(Properties::WRITES) && ty == Type::VOID {
                    stored = match function.image_op(value) {
                        Some((_, operands)) => operands.data,
                        None => function.args(value).first().copied(),
                    };
                }
            }
        }
        sites
    }
}

/// What a vertex without a position draws is undefined.
fn is_droppable(inst: Inst) -> bool {
    let is_position = matches!(inst.attrs, Attrs::Io(io) if io.location == Location::Position);
    inst.op.is(Properties::EFFECT) && !is_position
}

/// Whether it names a descriptor. Its bits are then the compiler's choice, and must not be data.
fn is_handle(function: &Function, value: Value) -> bool {
    let is_made = |value: Value| {
        let op = function[value].op;
        matches!(op, Op::VulkanResourceIndex | Op::VulkanResourceReindex)
    };
    let is_chosen = function[value].op == Op::Bcsel && is_made(function.args(value)[1]);
    is_made(value) || is_chosen
}

/// The values of the same type that flow into one: its operands, for a load what was last stored,
/// then their operands.
fn substitutes(function: &Function, value: Value, stored: Option<Value>) -> Vec<Value> {
    let stored = stored.filter(|_| function[value].op.is(Properties::READS));
    let near = function.args(value).iter().copied().chain(stored);
    let far = near
        .clone()
        .flat_map(|operand| function.args(operand))
        .copied();
    let mut found = Vec::new();
    for other in near
        .chain(far)
        .filter(|&other| function[other].ty == function[value].ty && other != value)
        .filter(|&other| is_handle(function, other) == is_handle(function, value))
    {
        if found.len() < SUBSTITUTES && !function.is_floating(other) && !found.contains(&other) {
            found.push(other);
        }
    }
    found
}

/// Shrinks `shader` for as long as `still_fails` holds. An error from it ends the search.
pub fn reduce<E>(
    shader: Shader,
    still_fails: impl FnMut(&Shader) -> Result<bool, E>,
) -> Result<Shader, E> {
    let mut search = Search {
        best: shader,
        still_fails,
        tried: HashSet::default(),
        drops_unused: true,
    };
    let mut tidied = search.best.clone();
    tidy::drop_unused(&mut tidied);
    // The fault may lie in code whose result nothing uses.
    search.drops_unused = weight(&tidied) == weight(&search.best) || search.attempt(tidied)?;
    loop {
        let before = weight(&search.best);
        let mut run = before.next_power_of_two();
        while run > 0 {
            Move::all().try_for_each(|kind| search.sweep(kind, run))?;
            run = (run / 2).min(weight(&search.best).next_power_of_two());
        }
        if !search.simplify_header()? && weight(&search.best) == before {
            return Ok(search.best);
        }
    }
}

struct Search<F> {
    best: Shader,
    still_fails: F,
    /// The hashes of their texts.
    tried: HashSet<u64>,
    drops_unused: bool,
}

impl<E, F: FnMut(&Shader) -> Result<bool, E>> Search<F> {
    /// Tries one kind of edit at `run` neighbouring sites at a time. It goes backwards, since an
    /// edit near the end takes with it all that fed it.
    fn sweep(&mut self, kind: Move, run: usize) -> Result<(), E> {
        let mut sites = kind.sites(&self.best);
        let mut end = sites.len();
        while end > 0 {
            let start = end.saturating_sub(run);
            let mut candidate = edit::apply(&self.best, &sites[start..end]);
            if self.drops_unused {
                tidy::drop_unused(&mut candidate);
            }
            tidy::drop_uncalled(&mut candidate);
            let is_better = weight(&candidate) < weight(&self.best)
                && endless_loops(&candidate) <= endless_loops(&self.best);
            if is_better && self.attempt(candidate)? {
                sites = kind.sites(&self.best);
            }
            end = start.min(sites.len());
        }
        Ok(())
    }

    fn simplify_header(&mut self) -> Result<bool, E> {
        let changes: [fn(&mut Info); 6] = [
            |info| info.workgroup_size = [1; 3],
            |info| info.workgroup_size = info.workgroup_size.map(|size| size.div_ceil(2)),
            |info| info.shared_size = 0,
            |info| info.scratch_size = 0,
            |info| info.constant_data.clear(),
            |info| info.float_modes = Default::default(),
        ];
        let mut changed = false;
        for change in changes {
            let mut candidate = self.best.clone();
            change(&mut candidate.info);
            changed |= candidate.info != self.best.info && self.attempt(candidate)?;
        }
        Ok(changed)
    }

    /// Edits do not look at dominance or at what an op demands of its operands: the validator
    /// judges that here.
    fn attempt(&mut self, candidate: Shader) -> Result<bool, E> {
        if validate(&candidate).is_err() {
            return Ok(false);
        }
        let (text, mut hasher) = (candidate.to_string(), DefaultHasher::new());
        text.hash(&mut hasher);
        let is_kept = self.tried.insert(hasher.finish())
            && parse(&text).is_ok()
            && (self.still_fails)(&candidate)?;
        if is_kept {
            self.best = candidate;
        }
        Ok(is_kept)
    }
}
