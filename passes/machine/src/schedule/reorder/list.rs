//! List scheduling: takes one node after another, from those whose predecessors have all gone.
//!
//! A clock counts issue slots, and a node is *ready* once its sources have arrived by that clock.
//! In order of preference, the next node is:
//!
//! 1. a load that is ready, or something that a load waits for;
//! 2. the oldest node that is ready;
//! 3. the node that will be ready soonest.
//!
//! The loads of a [clause](super::clauses) go together, once all their addresses are made.
//!
//! The oldest node is always allowed, so the old order is the fallback. Any other overtakes some,
//! and must fit its cap at each of them.

use super::clauses::LONGEST_CLAUSE;
use super::graph::{Dependence, DependenceGraph, Node};
use super::latency::FAR_REACH;
use super::{Caps, Pressure};
use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use shc_machine::{Bank, InstFlags, InstId, PerBank};

/// How many of the oldest nodes each step looks at.
const WINDOW: usize = 16;
/// How many of the next loads and their feeders each step looks at besides.
const URGENT_WINDOW: usize = 16;
/// The slots that a wave may stall to keep a clause together.
const STALL_FOR_CLAUSE: u32 = 8;
/// A wait of this many slots is worth a longer search for other work.
const LONG_WAIT: u32 = 40;
/// How many nodes ahead that search goes.
const LONG_SEARCH: usize = FAR_REACH as usize / 2;

#[derive(Clone, Copy)]
struct Choice {
    node: usize,
    /// What its going now adds to the pressure at the nodes that it overtakes.
    growth: Pressure,
}

pub struct ListScheduler<'a> {
    graph: DependenceGraph<'a>,
    caps: Caps,
    clock: u32,
    /// The first node of the old order that is not scheduled yet.
    oldest: usize,
    /// The loads and their feeders that are not scheduled yet. The oldest is last, where it is
    /// cheap to remove.
    urgent: BumpVec<'a, usize>,
    /// Where the last long search ended. The next goes on from there, which keeps the pass linear.
    searched: usize,
}

impl<'a> ListScheduler<'a> {
    pub fn new(graph: DependenceGraph<'a>, caps: Caps, arena: &'a Bump) -> Self {
        let urgent = (0..graph.nodes.len())
            .rev()
            .filter(|&node| graph.nodes[node].reach > 0);
        let urgent = BumpVec::from_iter_in(urgent, arena);
        Self {
            graph,
            caps,
            clock: 0,
            oldest: 0,
            urgent,
            searched: 0,
        }
    }

    /// Adds the instructions of all nodes, in their new order.
    pub fn append_to(mut self, order: &mut Vec<InstId>) {
        while self.oldest < self.graph.nodes.len() {
            let choice = self.choose();
            let node = &self.graph.nodes[choice.node];
            match node.clause {
                Some(clause) if node.is_far_load() => self.issue_clause(clause, choice, order),
                _ => self.issue(choice, order),
            }
        }
    }

    /// Issues what feeds the clause, and then its loads, as far as each can go now.
    #[cold]
    fn issue_clause(&mut self, clause: u32, first: Choice, order: &mut Vec<InstId>) {
        let before = order.len();
        while let Some(feeder) = self.next_of_clause(clause, |node| !node.is_far_load()) {
            self.issue(feeder, order);
        }
        while let Some(load) = self.next_of_clause(clause, Node::is_far_load) {
            self.issue(load, order);
        }
        if order.len() == before {
            // It has to wait for long, but nothing else can go sooner.
            self.issue(first, order);
        }
    }

    /// The wanted node of the clause that will be ready soonest, if it can go about now.
    fn next_of_clause(&mut self, clause: u32, is_wanted: impl Fn(&Node) -> bool) -> Option<Choice> {
        let mut soonest: Option<(u32, Choice)> = None;
        for &index in self
            .urgent
            .iter()
            .rev()
            .take(LONGEST_CLAUSE + URGENT_WINDOW)
        {
            let node = &self.graph.nodes[index];
            let ready_at = node.ready_at.max(self.clock);
            let latest = soonest.map_or(self.clock + STALL_FOR_CLAUSE, |(at, _)| at);
            if node.clause != Some(clause)
                || !is_wanted(node)
                || node.unmet > 0
                || ready_at >= latest
            {
                continue;
            }
            let choice = try_to_overtake(&mut self.graph, index, self.oldest, self.caps.far_loads);
            soonest = choice.map(|choice| (ready_at, choice)).or(soonest);
        }
        soonest.map(|(_, choice)| choice)
    }

    fn choose(&mut self) -> Choice {
        let oldest = self.oldest;
        let mut soonest = Choice {
            node: oldest,
            growth: Pressure::default(),
        };
        let mut soonest_at = self.graph.nodes[oldest].ready_at;

        let urgent = self.urgent.iter().rev().take(URGENT_WINDOW).copied();
        let starts_chain =
            |&node: &usize| self.graph.nodes[node].leads_chain && self.graph.nodes[node].unmet == 0;
        let chain_leader = urgent.clone().find(starts_chain);
        let window = oldest..self.graph.nodes.len().min(oldest + WINDOW);
        for index in chain_leader.into_iter().chain(urgent).chain(window) {
            let Node {
                is_scheduled,
                unmet,
                reach,
                ready_at,
                ..
            } = self.graph.nodes[index];
            let is_within_reach = index - oldest < WINDOW.max(reach as usize);
            let is_ready = ready_at <= self.clock;
            if is_scheduled || unmet > 0 || !is_within_reach || !(is_ready || ready_at < soonest_at)
            {
                continue;
            }
            let cap = match reach {
                0 => self.caps.arithmetic,
                FAR_REACH => self.caps.far_loads,
                _ => self.caps.near_loads,
            };
            let Some(choice) = try_to_overtake(&mut self.graph, index, oldest, cap) else {
                continue;
            };
            if is_ready {
                return choice;
            }
            soonest = choice;
            soonest_at = ready_at;
        }
        if soonest_at > self.clock + LONG_WAIT {
            return self.search_further().unwrap_or(soonest);
        }
        soonest
    }

    /// All that is near waits for a load, so work from further on may fill the time.
    fn search_further(&mut self) -> Option<Choice> {
        let first = self.searched.max(self.oldest + WINDOW);
        let end = self.graph.nodes.len().min(self.oldest + LONG_SEARCH);
        (first..end).find_map(|index| {
            self.searched = index + 1;
            let node = &self.graph.nodes[index];
            if node.is_scheduled || node.unmet > 0 || node.ready_at >= self.clock + LONG_WAIT / 2 {
                return None;
            }
            try_to_overtake(&mut self.graph, index, self.oldest, self.caps.near_loads)
        })
    }

    fn issue(
        &mut self,
        Choice {
            node: index,
            growth,
        }: Choice,
        order: &mut Vec<InstId>,
    ) {
        let graph = &mut self.graph;
        for overtaken in &mut graph.nodes[self.oldest..index] {
            overtaken.pressure = overtaken.pressure + growth;
        }
        let node = &mut graph.nodes[index];
        node.is_scheduled = true;
        if node.reach > 0 {
            let place = self.urgent.iter().rposition(|&urgent| urgent == index);
            self.urgent.remove(place.expect("an urgent node"));
        }
        // The wave stalls until the node is ready, and then takes a slot for each instruction.
        self.clock = self.clock.max(node.ready_at) + node.insts.len() as u32;
        let result_arrives = self.clock + node.latency;

        for &inst in &graph.insts[node.insts.clone()] {
            order.push(inst);
            for (temp, _) in graph
                .program
                .srcs(inst)
                .iter()
                .filter_map(|src| src.allocatable())
            {
                graph.temps[temp].unscheduled_uses -= 1;
            }
        }
        graph.for_each_dependent(index, |kind, dependent| {
            dependent.unmet -= 1;
            if kind == Dependence::Data {
                dependent.ready_at = dependent
                    .ready_at
                    .max(result_arrives + u32::from(dependent.extra_wait));
            }
        });
        self.oldest += graph.nodes[self.oldest..]
            .iter()
            .take_while(|node| node.is_scheduled)
            .count();
    }
}

/// Lets the node go now, if the pressure stays within the cap at every node that it would overtake.
fn try_to_overtake(
    graph: &mut DependenceGraph,
    index: usize,
    oldest: usize,
    cap: Pressure,
) -> Option<Choice> {
    if index == oldest {
        return Some(Choice {
            node: index,
            growth: Pressure::default(),
        });
    }
    if graph.nodes[index].held_back_until > oldest {
        return None;
    }
    let growth = growth_of(graph, &graph.nodes[index])?;
    // A bank that does not grow is no obstacle, even where it is over the cap already.
    let has_no_room = |other: &Node| {
        let pressure = other.pressure + growth;
        let too_many_sgprs = growth.sgprs > 0 && pressure.sgprs > cap.sgprs;
        let too_many_vgprs = growth.vgprs > 0 && pressure.vgprs > cap.vgprs;
        !other.is_scheduled && (too_many_sgprs || too_many_vgprs)
    };
    if let Some(obstacle) = graph.nodes[oldest..index].iter().rposition(has_no_room) {
        // Remembering that saves the same search at each step until then.
        graph.nodes[index].held_back_until = oldest + obstacle + 1;
        return None;
    }
    Some(Choice {
        node: index,
        growth,
    })
}

/// The node's results, less the sources of which it is the last reader. None if it would need more
/// AGPRs.
fn growth_of(graph: &DependenceGraph, node: &Node) -> Option<Pressure> {
    let program = graph.program;
    let mut growth = PerBank([0; Bank::ALL.len()]);
    for &inst in &graph.insts[node.insts.clone()] {
        let (defs, srcs) = program.operands(inst);
        for (temp, bank) in defs.iter().filter_map(|def| def.allocatable()) {
            growth[bank] += program.footprint(temp) as i32;
        }
        // Such results cannot take the registers of the sources.
        if program.insts[inst].flags.contains(InstFlags::EARLY_CLOBBER) {
            continue;
        }
        for (temp, bank) in srcs
            .iter()
            .filter(|src| src.dies())
            .filter_map(|src| src.allocatable())
        {
            // The last use in the old order ends the temp only if the others have gone by now.
            if graph.temps[temp].unscheduled_uses == 1 {
                growth[bank] -= program.footprint(temp) as i32;
            }
        }
    }
    (growth[Bank::Agpr] <= 0).then_some(Pressure {
        sgprs: growth[Bank::Sgpr],
        vgprs: growth[Bank::Vgpr],
    })
}
