//! At each limit a module is read, on a small stack; past it, it is refused by name. No claimed
//! size is allocated.

use crate::assembler::bytes;
use crate::kernel::{Kernel, LANES, assert_refused};
use shc_nir::{MAX_CALL_DEPTH, MAX_NESTING};
use shc_spirv::{Options, Reader};

/// So small that a frame for each level of the input would overflow it.
const STACK: usize = 64 << 10;

fn assert_read(words: &[u32]) {
    let module = bytes(words);
    let read = move || Reader::default().read(&module, &Options::default());
    let shader = std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(read)
        .unwrap()
        .join()
        .unwrap()
        .unwrap();
    shc_nir::validate(&shader).unwrap();
}

#[track_caller]
fn refused(kernel: Kernel, cause: &str) {
    assert_refused(&bytes(&kernel.words()), &Options::default(), cause);
}

fn repeated(count: usize, part: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|this| part(this - 1, this)).collect()
}

fn nest(depth: usize) -> String {
    let opening = repeated(depth, |last, this| {
        format!(
            "%x{this} = OpIMul %u64 %x{last} %b\n%if{this} = OpULessThan %bool %x{this} %c
            OpSelectionMerge %merge{this} None\nOpBranchConditional %if{this} %arm{this} %merge{this}
            %arm{this} = OpLabel\n"
        )
    });
    let closing = repeated(depth, |last, _| {
        format!("OpBranch %merge{0}\n%merge{0} = OpLabel\n", depth - last)
    });
    format!(
        "%x0 = OpNot %u64 %a\n{opening}OpStore %place %inputs\n{closing}{}",
        Kernel::PLAIN.body
    )
}

#[test]
fn nesting() {
    assert_read(
        &Kernel {
            body: &nest(MAX_NESTING),
            ..Kernel::PLAIN
        }
        .words(),
    );
    refused(
        Kernel {
            body: &nest(MAX_NESTING + 1),
            ..Kernel::PLAIN
        },
        "nested deeper than the limit of 1023",
    );
}

/// `%g0` is a few instructions, and each later function calls the one before `calls` times.
fn with_calls<T>(depth: usize, calls: usize, check: impl FnOnce(Kernel) -> T) -> T {
    let function = |this, body: String| {
        format!(
            "%g{this} = OpFunction %u64 None %unary\n%g{this}_0 = OpFunctionParameter %u64\n%start{this} = OpLabel
            {body}OpReturnValue %g{this}_{calls}\nOpFunctionEnd\n"
        )
    };
    let leaf = function(
        0,
        repeated(calls, |last, this| {
            format!("%g0_{this} = OpIMul %u64 %g0_{last} %g0_0\n")
        }),
    );
    let callers = repeated(depth - 1, |callee, caller| {
        let call = |last, this| {
            format!("%g{caller}_{this} = OpFunctionCall %u64 %g{callee} %g{caller}_{last}\n")
        };
        function(caller, repeated(calls, call))
    });
    let body = &format!("%result = OpFunctionCall %u64 %g{} %a", depth - 1);
    check(Kernel {
        globals: "%unary = OpTypeFunction %u64 %u64",
        body,
        functions: &(leaf + &callers),
        ..Kernel::PLAIN
    })
}

#[test]
fn depth_of_calls() {
    assert_read(&with_calls(MAX_CALL_DEPTH, 1, |kernel| kernel.words()));
    with_calls(MAX_CALL_DEPTH + 1, 1, |kernel| {
        refused(kernel, "deeper than the limit of 1024")
    });
}

#[test]
fn exponential_inlining() {
    let inputs = std::array::from_fn::<_, LANES, _>(|lane| [2 * lane as u64 + 3, 0, 0]);
    for (engine, results) in with_calls(3, 2, |kernel| kernel.run(&inputs, 0).collect::<Vec<_>>()) {
        assert_eq!(
            results,
            inputs.map(|[a, ..]| a.wrapping_pow(81)),
            "{engine}"
        );
    }
    for (depth, calls) in [(24, 2), (200, 2), (1000, 9)] {
        with_calls(depth, calls, |kernel| {
            refused(kernel, "inlining gives more than the limit of 4000000")
        });
    }
}

#[test]
fn a_huge_bound_and_far_ids_cost_nothing() {
    let mut words = Kernel {
        globals: "%far = OpConstant %u32 0xfeed",
        ..Kernel::PLAIN
    }
    .words();
    let value = words.iter().position(|&word| word == 0xfeed).unwrap();
    words[value - 1] = u32::MAX - 1;
    assert_refused(
        &bytes(&words),
        &Options::default(),
        "outside the module's bound",
    );
    words[3] = u32::MAX;
    assert_read(&words);
}

#[test]
fn huge_types() {
    let array = |length: u32| {
        format!(
            "%length = OpConstant %u32 {length}\n%huge = OpTypeArray %u64 %length\n%null = OpConstantNull %huge\n"
        )
    };
    let variable = |length, class| {
        array(length)
            + &format!(
                "%to_huge = OpTypePointer {class} %huge\n%to_word = OpTypePointer {class} %u64
                %variable = OpVariable %to_huge {class}"
            )
    };
    let body = "%word = OpAccessChain %to_word %variable %id\n%result = OpLoad %u64 %word";
    assert_read(
        &Kernel {
            globals: &variable(u32::MAX, "Private"),
            ..Kernel::PLAIN
        }
        .words(),
    );
    refused(
        Kernel {
            globals: &variable(u32::MAX, "Private"),
            body,
            ..Kernel::PLAIN
        },
        "limit of 1048576 scalars",
    );
    refused(
        Kernel {
            globals: &variable(1 << 20, "Private"),
            body,
            ..Kernel::PLAIN
        },
        "bytes for an invocation",
    );
    assert_read(
        &Kernel {
            globals: &variable(8192, "Workgroup"),
            body,
            ..Kernel::PLAIN
        }
        .words(),
    );
    refused(
        Kernel {
            globals: &variable(8193, "Workgroup"),
            body,
            ..Kernel::PLAIN
        },
        "limit of 65536 bytes",
    );
    let body = "%result = OpCompositeExtract %u64 %null 7";
    refused(
        Kernel {
            globals: &array(1 << 30),
            body,
            ..Kernel::PLAIN
        },
        "limit of 1048576 scalars",
    );
}

#[test]
fn deep_and_doubling_structs() {
    let nested = |depth, members| {
        let wrap = |last, this| {
            format!(
                "%s{this} = OpTypeStruct{}\n",
                format!(" %s{last}").repeat(members)
            )
        };
        format!(
            "%s0 = OpTypeStruct %u64\n{}%to_struct = OpTypePointer Private %s{depth}
            %null = OpConstantNull %s{depth}\n%variable = OpVariable %to_struct Private",
            repeated(depth, wrap)
        )
    };
    let body = "OpStore %variable %null\n%result = OpCopyObject %u64 %a";
    assert_read(
        &Kernel {
            globals: &nested(20_000, 1),
            body,
            ..Kernel::PLAIN
        }
        .words(),
    );
    refused(
        Kernel {
            globals: &nested(99, 2),
            body,
            ..Kernel::PLAIN
        },
        "limit of 1048576 scalars",
    );
}

#[test]
fn size_of_the_module() {
    let mut module = vec![0; (64 << 20) + 4];
    module[..20].copy_from_slice(&bytes(&Kernel::PLAIN.words()[..5]));
    assert_refused(&module, &Options::default(), "limit of 64 MiB");
}
