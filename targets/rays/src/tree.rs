//! Groups leaves into a tree with four children to a box.
//!
//! The leaves of a box are cut in half along the axis on which their centres spread furthest, and
//! each half once more. So the shape of the tree depends only on the number of leaves, and an
//! update of a compacted structure fits where the structure lies.

use crate::Bounds;

#[derive(Clone, Copy)]
pub enum Child {
    Leaf(usize),
    Box(usize),
}

pub type Children = [Option<(Child, Bounds)>; 4];

/// A leaf's index, and its box.
pub type Leaf = (usize, Bounds);

/// Every box but a root has at least two children.
pub fn most_boxes(leaves: u64) -> u64 {
    leaves.saturating_sub(1).max(1)
}

/// The boxes, of which the first is the root.
pub fn arrange(leaves: &mut [Leaf]) -> Vec<Children> {
    let mut boxes = Vec::new();
    let mut waiting = std::collections::VecDeque::from([leaves]);
    while let Some(leaves) = waiting.pop_front() {
        let [[first, second], [third, fourth]] = halves(leaves).map(halves);
        let children = [first, second, third, fourth].map(|group| match *group {
            [] => None,
            [(index, bounds)] => Some((Child::Leaf(index), bounds)),
            _ => {
                let bounds = Bounds::around(group.iter().map(|&(_, bounds)| bounds));
                waiting.push_back(group);
                Some((Child::Box(boxes.len() + waiting.len()), bounds))
            }
        });
        boxes.push(children);
    }
    boxes
}

fn halves(leaves: &mut [Leaf]) -> [&mut [Leaf]; 2] {
    let middle = leaves.len() / 2;
    if middle > 0 {
        let centres = leaves.iter().map(|(_, it)| Bounds::of_point(it.centre()));
        let axis = Bounds::around(centres).longest_axis();
        let place = |(_, bounds): &Leaf| bounds.centre()[axis];
        leaves.select_nth_unstable_by(middle, |a, b| place(a).total_cmp(&place(b)));
    }
    leaves.split_at_mut(middle).into()
}
