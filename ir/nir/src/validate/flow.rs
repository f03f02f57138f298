//! The shape of the control-flow tree, the place of phis, and dominance.

use super::fault;
use crate::*;
use shc_support::{Diagnostic, Dominance, Id, IdVec};

pub fn check(function: &Function) -> Result<(), Diagnostic> {
    let broken = |cause| Diagnostic::new(format!("the control flow is malformed: {cause}"));
    tree(function).map_err(broken)?;
    let cfg = Cfg::of(function);
    for (id, block) in function.blocks.enumerated() {
        if block.reachable != (id == BlockId(0) || !cfg.preds(id).is_empty()) {
            return Err(broken(format!(
                "{id} is wrongly marked as reachable or not"
            )));
        }
    }
    uses(
        function,
        &cfg,
        Dominance::of(function.blocks.len(), |block| cfg.preds(block)),
    )
}

fn tree(function: &Function) -> Result<(), String> {
    let mut open: Option<ConstructId> = None;
    let mut opened = 0;
    let construct = |id: ConstructId| {
        function
            .constructs
            .get(id.index())
            .ok_or_else(|| format!("{id} does not exist"))
    };
    for (id, block) in function.blocks.enumerated() {
        let next = BlockId(id.0 + 1);
        let require = |holds: bool, cause: &str| {
            if holds {
                Ok(())
            } else {
                Err(format!("{id} {cause}"))
            }
        };
        require(block.parent == open, "has the wrong parent")?;
        require(
            block.reachable || block.insts.len == 0 && block.jump.is_none(),
            "is unreachable but not empty",
        )?;
        require(
            (block.next == Marker::End) == (next.index() == function.blocks.len()),
            "misplaces the end",
        )?;
        if let Some(jump @ (Jump::Break(target) | Jump::Continue(target))) = block.jump {
            let kind = construct(target)?.kind;
            let fits = kind == ConstructKind::Loop
                || kind == ConstructKind::Scope && jump == Jump::Break(target);
            require(
                fits && construct(target)?.contains(id),
                "jumps to a construct that it cannot",
            )?;
        }
        match block.next {
            Marker::Open(inner) => {
                let Construct {
                    kind,
                    first,
                    after,
                    parent,
                    ..
                } = *construct(inner)?;
                require(
                    block.reachable && block.jump.is_none(),
                    "opens a construct that nothing reaches",
                )?;
                require(
                    inner.index() == opened && first == next && parent == open,
                    "opens the wrong construct",
                )?;
                if let ConstructKind::If { first_else, .. } = kind {
                    let before_else = function
                        .blocks
                        .get(first_else.index().wrapping_sub(1))
                        .map(|block| block.next);
                    require(
                        first_else < after && before_else == Some(Marker::Else(inner)),
                        "opens an if with no else",
                    )?;
                }
                (open, opened) = (Some(inner), opened + 1);
            }
            Marker::Else(inner) => {
                let divides = matches!(construct(inner)?.kind, ConstructKind::If { first_else, .. } if first_else == next);
                require(
                    open == Some(inner) && divides,
                    "is followed by a stray else",
                )?;
            }
            Marker::Close(inner) => {
                require(
                    open == Some(inner) && construct(inner)?.after == next,
                    "closes the wrong construct",
                )?;
                open = construct(inner)?.parent;
            }
            Marker::End => require(
                open.is_none() && opened == function.constructs.len(),
                "leaves a construct open",
            )?,
        }
    }
    if function.blocks.is_empty() {
        Err("there is no block".into())
    } else {
        Ok(())
    }
}

fn uses(
    function: &Function,
    cfg: &Cfg,
    mut dominance: Dominance<BlockId>,
) -> Result<(), Diagnostic> {
    type Homes = IdVec<Value, Option<BlockId>>;
    let mut homes: Homes = IdVec::filled(function.insts.len(), None);
    let mut available = |homes: &Homes, value: Value, block| match homes.get(value.index()) {
        Some(&Some(home)) => {
            (home == block || dominance.holds(home, block)) && function[value].ty != Type::VOID
        }
        Some(None) => function.is_floating(value),
        None => false,
    };
    let unavailable = |user, index: usize| {
        fault(
            function,
            user,
            &format!(
                "operand {} is not defined on every path to this use",
                index + 1
            ),
        )
    };
    for (id, block) in function.blocks.enumerated() {
        let phis = function.phis(id).len();
        for (place, &value) in function.block_insts(id).iter().enumerate() {
            let args = function.args(value);
            if place >= phis {
                if function[value].op == Op::Phi {
                    return Err(fault(function, value, "phis come first in their block"));
                }
                if let Some(index) = args.iter().position(|&arg| !available(&homes, arg, id)) {
                    return Err(unavailable(value, index));
                }
            } else if args.len() != cfg.preds(id).len() || args.is_empty() {
                let cause = format!(
                    "{} operand(s) for {} predecessor(s)",
                    args.len(),
                    cfg.preds(id).len()
                );
                return Err(fault(function, value, &cause));
            }
            if function.is_floating(value) || homes[value].replace(id).is_some() {
                return Err(fault(
                    function,
                    value,
                    "a block lists a constant, or an instruction is listed twice",
                ));
            }
        }
        if let Marker::Open(construct) = block.next
            && let ConstructKind::If { condition, .. } = function.constructs[construct].kind
            && !(available(&homes, condition, id) && function[condition].ty == Type::BOOL)
        {
            let mut fault = Diagnostic::new(
                "an `if` tests this value, which is not a boolean defined on every path to it",
            );
            let definition = function.insts.get(condition.index());
            fault.offset = definition.map(|inst| inst.source as usize);
            return Err(fault);
        }
    }
    for id in function.blocks.ids() {
        for &phi in function.phis(id) {
            let mut operands = function.args(phi).iter().zip(cfg.preds(id));
            if let Some(index) = operands.position(|(&arg, &pred)| !available(&homes, arg, pred)) {
                return Err(unavailable(phi, index));
            }
        }
    }
    Ok(())
}
