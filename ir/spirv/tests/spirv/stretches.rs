//! Long else-if chains and switches, in which each arm changes a variable of its own.

use crate::kernel::{Kernel, LANES, read};
use pretty_assertions::assert_eq;
use std::fmt::Write;

#[derive(Clone, Copy, Debug)]
enum Shape {
    Chain,
    /// Each condition uses a value that the one before it computed, so no cut is possible.
    DependentChain,
    /// Every third case falls through, and the default stands among the cases.
    Switch,
}

struct Text {
    globals: String,
    variables: String,
    body: String,
}

/// Variable N starts as `b + N`. The arm that `a` selects adds `c` to its variable, and the result
/// is a hash of all.
fn text(shape: Shape, arms: u64) -> Text {
    let mut globals =
        "%local = OpTypePointer Function %u64\n%odd = OpConstant %u64 0x9e3779b1\n".to_owned();
    let mut variables = String::new();
    let mut body = String::new();
    for arm in 0..=arms {
        writeln!(globals, "%n{arm} = OpConstant %u64 {arm}").unwrap();
        writeln!(variables, "%v{arm} = OpVariable %local Function").unwrap();
        writeln!(
            body,
            "%start{arm} = OpIAdd %u64 %b %n{arm}\nOpStore %v{arm} %start{arm}"
        )
        .unwrap();
    }
    let add = |arm: u64| {
        format!(
            "%arm{arm} = OpLabel\n%old{arm} = OpLoad %u64 %v{arm}\n%new{arm} = OpIAdd %u64 %old{arm} %c
            OpStore %v{arm} %new{arm}\n"
        )
    };
    if let Shape::Switch = shape {
        let cases: String = (0..arms)
            .filter(|&arm| arm != arms / 2)
            .map(|arm| format!(" {arm} %arm{arm}"))
            .collect();
        writeln!(
            body,
            "%key = OpUConvert %u32 %a\nOpSelectionMerge %end None\nOpSwitch %key %arm{}{cases}",
            arms / 2
        )
        .unwrap();
        for arm in 0..arms {
            let next = if arm % 3 == 0 {
                format!("%arm{}", arm + 1)
            } else {
                "%end".into()
            };
            writeln!(body, "{}OpBranch {next}", add(arm)).unwrap();
        }
        body += "%end = OpLabel\n";
    } else {
        for arm in 0..arms {
            match shape {
                Shape::DependentChain if arm > 0 => {
                    writeln!(body, "%left{arm} = OpISub %u64 %left{} %n1", arm - 1)
                }
                _ => writeln!(body, "%left{arm} = OpISub %u64 %a %n{arm}"),
            }
            .unwrap();
            writeln!(
                body,
                "%is{arm} = OpIEqual %bool %left{arm} %n0\nOpSelectionMerge %end{arm} None
                OpBranchConditional %is{arm} %arm{arm} %else{arm}\n{}OpBranch %end{arm}\n%else{arm} = OpLabel",
                add(arm)
            )
            .unwrap();
        }
        writeln!(body, "OpBranch %arm{arms}\n{}", add(arms)).unwrap();
        (0..arms)
            .rev()
            .for_each(|arm| writeln!(body, "OpBranch %end{arm}\n%end{arm} = OpLabel").unwrap());
    }
    body += "%hash0 = OpCopyObject %u64 %n0\n";
    for arm in 0..=arms {
        writeln!(
            body,
            "%last{arm} = OpLoad %u64 %v{arm}\n%scaled{arm} = OpIMul %u64 %hash{arm} %odd
            %hash{} = OpIAdd %u64 %scaled{arm} %last{arm}",
            arm + 1
        )
        .unwrap();
    }
    writeln!(body, "%result = OpCopyObject %u64 %hash{}", arms + 1).unwrap();
    Text {
        globals,
        variables,
        body,
    }
}

fn kernel(text: &Text) -> Kernel<'_> {
    Kernel {
        globals: &text.globals,
        variables: &text.variables,
        body: &text.body,
        ..Kernel::PLAIN
    }
}

fn on_host(shape: Shape, arms: u64, [a, b, c]: [u64; 3]) -> u64 {
    let runs = |arm: u64| match shape {
        Shape::Switch => {
            let first = if a < arms { a } else { arms / 2 };
            arm == first || (first % 3 == 0 && arm == first + 1)
        }
        _ => arm == a.min(arms),
    };
    let values = (0..=arms).map(|arm| b + arm + if runs(arm) { c } else { 0 });
    values.fold(0, |hash, value| {
        hash.wrapping_mul(0x9e37_79b1).wrapping_add(value)
    })
}

#[test]
fn each_lane_takes_its_own_arm() {
    for (turn, (shape, arms)) in [
        (Shape::Chain, 70),
        (Shape::DependentChain, 70),
        (Shape::Switch, 150),
    ]
    .into_iter()
    .enumerate()
    {
        let inputs: Vec<[u64; 3]> = (0..5 * LANES as u64)
            .map(|lane| [lane * 7 % 160, 1000 * lane, lane + 5])
            .collect();
        let expected: Vec<u64> = inputs
            .iter()
            .map(|&input| on_host(shape, arms, input))
            .collect();
        for (engine, results) in kernel(&text(shape, arms)).run(&inputs, 3 * turn) {
            assert_eq!(results, expected, "{shape:?}: {engine}");
        }
    }
}

#[test]
fn the_operands_of_phis_grow_as_the_arms_do() {
    for shape in [Shape::Chain, Shape::Switch] {
        let [small, large] = [150, 1500].map(|arms| {
            let main = read(&kernel(&text(shape, arms)).words(), &Default::default())
                .unwrap()
                .main;
            main.values()
                .map(|value| main.args(value).len())
                .sum::<usize>()
        });
        assert!(large < 13 * small, "{shape:?}: {small} and {large}");
    }
}

/// Arm 40 leaves the chain for a block that stands early in the module, and whose phi takes a
/// value from the condition of arm 20.
#[test]
fn a_phi_that_stands_before_its_source_prevents_a_cut() {
    let mut text = text(Shape::Chain, 50);
    let early_block =
        "%out = OpLabel\n%extra = OpPhi %u64 %left20 %arm40 %n0 %end0\nOpBranch %rest\n";
    let edits = [
        (
            "%left0 =",
            "OpSelectionMerge %out None\nOpSwitch %u32_0 %chain\n%chain = OpLabel\n%left0 =".into(),
        ),
        ("OpBranch %end40\n%else40", "OpBranch %out\n%else40".into()),
        ("%else0 =", format!("{early_block}%else0 =")),
        (
            "%hash0 =",
            "OpBranch %out\n%rest = OpLabel\n%hash0 =".into(),
        ),
        (
            "OpCopyObject %u64 %hash51",
            "OpIAdd %u64 %hash51 %extra".into(),
        ),
    ];
    for (old, new) in edits {
        assert_eq!(text.body.matches(old).count(), 1, "{old}");
        text.body = text.body.replace(old, &new);
    }
    let inputs: Vec<[u64; 3]> = (0..2 * LANES as u64).map(|lane| [lane, 9, 5]).collect();
    let extra = |[a, ..]: [u64; 3]| if a == 40 { a - 20 } else { 0 };
    let with_extra = |&input| on_host(Shape::Chain, 50, input).wrapping_add(extra(input));
    let expected: Vec<u64> = inputs.iter().map(with_extra).collect();
    for (engine, results) in kernel(&text).run(&inputs, 0) {
        assert_eq!(results, expected, "{engine}");
    }
}
