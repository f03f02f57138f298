//! Every hazard between two instructions, as data.
//!
//! Where ACO and LLVM differ there are two rows of one name: what both avoid, which is an error and
//! is `implied`, and what either avoids, which is `disputed` and is what shc's own code obeys. On
//! gfx942 LLVM is the only witness.

use super::facts::{Kinds, Roles};
use super::rule::Level::{Pedantic, Warning};
use super::rule::{BlindSpot, Fix, Link, Past, Pattern, Rule};
use crate::{Chips, Features, Generation};

/// `an!(VALU)` is any VALU instruction, and `an!(VALU: WRITES_VCC)` one that writes vcc, with that
/// register.
macro_rules! an {
    ($($kind:ident)|+) => { an!($($kind)|+: ITSELF) };
    ($($kind:ident)|+: $($role:ident)|+) => {
        Pattern { kinds: kinds!($($kind)|+), unless: Kinds::empty(), roles: Roles::empty()$(.union(Roles::$role))+ }
    };
}

macro_rules! kinds {
    ($($kind:ident)|+) => { Kinds::empty()$(.union(Kinds::$kind))+ };
}

pub(super) fn all() -> impl Iterator<Item = &'static Rule> {
    [GFX9_RULES, CDNA3_RULES, MFMA_RULES, XNACK_RULES, GFX10_RULES, GFX11_RULES, GFX12_RULES, DIRECT_LOAD_RULES]
        .into_iter().flatten()
}

/// The chips that have a feature.
macro_rules! with {
    ($feature:ident) => { |chip| chip.has(Features::$feature) };
}

const GFX9: Chips = |chip| chip.generation == Generation::Gfx9;
/// gfx9 falls into these two.
const GCN: Chips = |chip| GFX9(chip) && !CDNA3(chip);
const CDNA3: Chips = with!(CDNA3_HAZARDS);
const GFX10: Chips = |chip| chip.generation == Generation::Gfx10;
const GFX11: Chips = |chip| chip.generation == Generation::Gfx11;
const FROM_GFX11: Chips = |chip| chip.generation >= Generation::Gfx11;

const SGPR_FOR_VMEM: Rule = Rule::new(
    "valu-sgpr-vmem", GFX9, an!(VALU: WRITES_SCALAR), an!(VMEM: READS_SCALAR),
    "vector memory reads an SGPR before a VALU write of it has landed",
).wait_states(5);

const VGPR_FOR_DPP: Rule = Rule::new(
    "valu-vgpr-dpp", GFX9, an!(VALU: WRITES_VECTOR), an!(DPP: READS_VECTOR | OLD_VALUE),
    "DPP reads a VGPR before a VALU write of it has landed",
).wait_states(2);

const SETREG: Rule = Rule::new(
    "setreg", GFX9, an!(SALU: SETS_HWREG), an!(SALU: SETS_HWREG | GETS_HWREG),
    "a hardware register is accessed before an s_setreg has landed",
).wait_states(2);

const STORE_DATA: Rule = Rule::new(
    "store-data", GFX9, an!(VMEM: WIDE_DATA).unless(Kinds::SCALAR_OFFSET), an!(VALU: WRITES_VECTOR),
    "the data of a store of over 64 bits is overwritten before it has been read",
);

const GFX9_RULES: &[Rule] = &[
    SGPR_FOR_VMEM,
    SGPR_FOR_VMEM.on(GCN).then(an!(VMEM: OBEYS_EXEC)).disputed(Pedantic, "ACO does not count exec as read"),
    SGPR_FOR_VMEM.on(CDNA3).then(an!(VMEM: OBEYS_EXEC)),
    Rule::new(
        "valu-sgpr-lane", GFX9, an!(VALU: WRITES_SCALAR), an!(VALU: LANE_NUMBER),
        "a lane number is read before a VALU write of it has landed",
    ).wait_states(4),
    Rule::new(
        "valu-vcc-div-fmas", GFX9, an!(VALU: WRITES_VCC), an!(DIV_FMAS),
        "v_div_fmas reads vcc before a VALU write of it has landed",
    ).wait_states(4),
    Rule::new(
        "valu-exec-dpp", GFX9, an!(VALU: WRITES_EXEC), an!(DPP),
        "DPP reads exec before a VALU write of it has landed",
    ).wait_states(5),
    VGPR_FOR_DPP.on(GCN).then(an!(DPP: DPP_SOURCE)).implied(),
    VGPR_FOR_DPP.on(GCN).disputed(Pedantic, "ACO counts only the first source"),
    VGPR_FOR_DPP.on(CDNA3),
    SETREG,
    SETREG.on(GCN).link(Link::Unrelated).disputed(Warning, "LLVM waits only for the same register"),
    Rule::new(
        "salu-m0", GFX9, an!(SALU: WRITES_M0), an!(EARLY_M0_READER),
        "m0 is read before a SALU write of it has landed",
    ).wait_states(1),
    STORE_DATA.on(GCN).wait_states(1),
    Rule::new(
        "vskip", GFX9, an!(SETS_VSKIP), an!(VALU | VMEM | DS),
        "a vector instruction issues before a change of the vskip mode has landed",
    ).wait_states(2).disputed(Warning, "LLVM does not wait"),
];

const DOT_RESULT: Rule = Rule::new(
    "dot-result", CDNA3, an!(DOT: WRITES_VECTOR), an!(DOT: FACTOR),
    "the result of a dot product is touched before it has landed",
).wait_states(3);

const CDNA3_RULES: &[Rule] = &[
    STORE_DATA.on(CDNA3).wait_states(2),
    STORE_DATA.on(CDNA3).first(an!(SCALAR_OFFSET: WIDE_DATA)).wait_states(1)
        .disputed(Warning, "LLVM 22 does not wait when the store has a scalar offset; later versions do"),
    Rule::new(
        "valu-sgpr-valu", CDNA3, an!(VALU: WRITES_SCALAR), an!(VALU: READS_SCALAR),
        "a VALU instruction reads an SGPR before a VALU write of it has landed",
    ).wait_states(2),
    Rule::new(
        "valu-vgpr-readlane", CDNA3, an!(VALU: WRITES_VECTOR), an!(LANE_READ: READS_VECTOR),
        "a lane is read before a VALU write of its VGPR has landed",
    ).wait_states(1),
    Rule::new(
        "valu-exec-lane", CDNA3, an!(VALU: WRITES_EXEC), an!(LANE_ACCESS),
        "a lane is accessed before a VALU write of exec has landed",
    ).wait_states(4),
    Rule::new(
        "trans-use", CDNA3, an!(TRANS: WRITES_VECTOR), an!(VALU: READS_VECTOR).unless(Kinds::TRANS),
        "a transcendental's result is read before it has landed",
    ).wait_states(1),
    Rule::new(
        "partial-write", CDNA3, an!(PARTIAL_WRITE: WRITES_VECTOR), an!(VALU: READS_VECTOR | WRITES_VECTOR),
        "a VGPR is touched before a write of a part of it has landed",
    ).wait_states(1),
    DOT_RESULT,
    DOT_RESULT.then(an!(VALU | VMEM | DS: READS_VECTOR | WRITES_VECTOR)).link(Link::OtherOp),
];

const NARROW_RESULT: Pattern = an!(MFMA: WRITES_VECTOR).unless(Kinds::F32_MFMA);
const F32_RESULT: Pattern = an!(F32_MFMA: WRITES_VECTOR);
const OTHER_USE: Pattern = an!(VALU | VMEM | DS: READS_VECTOR | WRITES_VECTOR).unless(Kinds::MFMA);

const MFMA_ADDEND: Rule = Rule::new(
    "mfma-addend", with!(MFMA), NARROW_RESULT, an!(MFMA: ADDEND),
    "an MFMA's addend overlaps an earlier MFMA's result, which cannot be forwarded to it",
);

const MFMA_RESULT: Rule = Rule::new(
    "mfma-result", with!(MFMA), NARROW_RESULT, an!(MFMA: FACTOR),
    "an MFMA's result is touched before it has landed",
);

const MFMA_RULES: &[Rule] = &[
    Rule::new(
        "valu-vgpr-mfma", with!(MFMA), an!(VALU: WRITES_VECTOR).unless(Kinds::MFMA), an!(MFMA: READS_VECTOR),
        "an MFMA reads a register before a VALU write of it has landed",
    ).wait_states(2),
    Rule::new(
        "valu-exec-mfma", with!(MFMA), an!(VALU: WRITES_EXEC), an!(MFMA),
        "an MFMA issues before a VALU write of exec has landed",
    ).wait_states(4),
    MFMA_ADDEND.first(an!(TWO_PASS_MFMA: WRITES_VECTOR)).wait_states(2),
    MFMA_ADDEND.link(Link::PartOverlap).passes_plus(1),
    MFMA_ADDEND.link(Link::PartOverlap).first(F32_RESULT).passes_plus(0),
    MFMA_RESULT.passes_plus(3),
    MFMA_RESULT.first(F32_RESULT).passes_plus(2),
    MFMA_RESULT.then(OTHER_USE).passes_plus(3),
    MFMA_RESULT.then(OTHER_USE).first(F32_RESULT).passes_plus(2),
    Rule::new(
        "mfma-addend-overwrite", with!(MFMA), an!(MFMA: ADDEND).unless(Kinds::F32_MFMA),
        an!(VALU | VMEM | DS: WRITES_VECTOR).unless(Kinds::MFMA),
        "an MFMA's addend is overwritten before it has been read",
    ).passes_plus(-1),
];

/// After a page fault a run of adjacent instructions of one unit starts again, and needs its
/// sources as they were.
const fn replays(unit: Kinds, chips: Chips) -> [Rule; 3] {
    let others = Kinds::ANY.difference(unit);
    let why = "with XNACK this run of memory instructions may be replayed, which it would not survive";
    let rule = Rule::new("xnack-replay", chips, an!(LOAD).unless(others), an!(STORE | OVERWRITES_SOURCE).unless(others), why);
    let rule = Rule { xnack_only: true, ..rule.wait_states(1).until(others) };
    let whole_run = Rule { counts: [(others, 1); 2], ..rule };
    [
        whole_run,
        rule.first(an!(OVERWRITES_SOURCE).unless(others)).then(an!(ANY).unless(others)),
        whole_run.first(an!(LOAD: READS).unless(others)).then(an!(LOAD: WRITES).unless(others)).link(Link::Overlap),
    ]
}

const XNACK_RULES: &[Rule] = [replays(Kinds::SMEM, with!(XNACK)), replays(Kinds::VMEM, GFX9)].as_flattened();

const SCALAR_AFTER_VMEM: Rule = Rule::new(
    "vmem-sgpr-overwrite", with!(VMEM_SGPR_HAZARD), an!(VMEM | DS: READS_SCALAR | OBEYS_EXEC), an!(SALU | SMEM: NAMED_SCALAR_RESULT),
    "a scalar register is overwritten before a vector memory or LDS instruction has read it",
).depctr(Kinds::VM_VSRC).until(kinds!(VALU | WAITCNT_ZERO));

const VALU_AFTER_SMEM: Rule = Rule::new(
    "smem-sgpr-overwrite", with!(SMEM_SGPR_HAZARD), an!(SMEM: READS_SCALAR), an!(VALU: WRITES_SCALAR),
    "a VALU instruction overwrites an SGPR before a scalar load has read it",
).fix(Fix::ScalarMove).until(kinds!(DRAINS_LDS | SALU_WITH_RESULT));

const EXEC_OVERWRITE: Rule = Rule::new(
    "exec-overwrite", with!(EXEC_OVERWRITE_HAZARD), an!(SALU | SMEM: READS_EXEC), an!(VALU: WRITES_EXEC),
    "a VALU instruction overwrites exec before another unit has read it",
).link(Link::Unrelated).depctr(Kinds::SA_SDST).until(Kinds::VALU_WRITING_MASK);

const LDS_BRANCH_VMEM: Rule = Rule {
    across: Kinds::BRANCH,
    ..Rule::new(
        "lds-branch-vmem", with!(LDS_BRANCH_HAZARD), an!(DS), an!(BUFFER | GLOBAL),
        "LDS and vector memory instructions with a branch between them may overtake each other",
    ).fix(Fix::StoreWait).until(kinds!(DRAINS_STORES | DS | BUFFER | GLOBAL))
};

const FLAT_DISPUTE: &str = "LLVM counts a flat access as vector memory, and ACO ignores it";

const CMPX_PERMLANE: Rule = Rule::new(
    "cmpx-permlane", with!(CMPX_PERMLANE_HAZARD), an!(COMPARE: WRITES_EXEC), an!(PERMLANE),
    "v_permlane reads exec before a v_cmpx has written it",
).fix(Fix::VectorMove).until(Kinds::WORKING_VALU);

const GFX10_RULES: &[Rule] = &[
    SCALAR_AFTER_VMEM.first(an!(VMEM: READS_SCALAR | OBEYS_EXEC).unless(Kinds::LOAD)).until(Kinds::DRAINS_STORES).implied(),
    SCALAR_AFTER_VMEM.first(an!(LOAD: READS_SCALAR | OBEYS_EXEC).unless(kinds!(DS | SMEM))).until(Kinds::DRAINS_LOADS).implied(),
    SCALAR_AFTER_VMEM.first(an!(DS: READS_SCALAR | OBEYS_EXEC)).until(Kinds::DRAINS_LDS).implied(),
    SCALAR_AFTER_VMEM.then(an!(SALU | SMEM: WRITES_SCALAR))
        .disputed(Pedantic, "ACO accepts a wait for that instruction's counter, and LLVM overlooks a saveexec"),
    VALU_AFTER_SMEM.until(Kinds::WORKING_SALU).implied(),
    VALU_AFTER_SMEM.disputed(Warning, "LLVM accepts a SALU instruction without a result between them"),
    EXEC_OVERWRITE.until(Kinds::LANE_READ).implied(),
    EXEC_OVERWRITE.first(an!(ANY: READS_EXEC | OBEYS_EXEC).unless(Kinds::VALU))
        .disputed(Pedantic, "ACO counts only instructions that name exec, and accepts a v_readlane between them"),
    LDS_BRANCH_VMEM.until(Kinds::FLAT).implied(),
    LDS_BRANCH_VMEM.until(Kinds::FLAT).first(an!(BUFFER | GLOBAL)).then(an!(DS)).implied(),
    LDS_BRANCH_VMEM.then(an!(VMEM)).disputed(Pedantic, FLAT_DISPUTE),
    LDS_BRANCH_VMEM.first(an!(VMEM)).then(an!(DS)).disputed(Pedantic, FLAT_DISPUTE),
    CMPX_PERMLANE,
    Rule::new(
        "writelane-scattered", with!(SCATTERED_ADDRESS_HAZARDS), an!(LANE_WRITE), an!(SCATTERED),
        "an image instruction with a scattered address can hang the wave right after a v_writelane",
    ).wait_states(1).disputed(Warning, "LLVM does not wait"),
    Rule::new(
        "scattered-buffer", with!(SCATTERED_ADDRESS_HAZARDS), an!(LONG_SCATTERED), an!(ODD_BUFFER_OFFSET),
        "a buffer access whose offset has bit 1 or 2 goes wrong right after an image instruction of four words",
    ).wait_states(1),
    Rule::new(
        "atomic-denorm-mode", GFX10, an!(FLOAT_ATOMIC), an!(SETS_DENORM_MODE),
        "the denormal mode changes before a float atomic has read it",
    ).wait_states(3).until(kinds!(VALU | COUNTER_WAIT)),
];

/// These wait for every VALU result by themselves.
const AWAITS_VGPRS: Kinds = kinds!(VMEM | DS | EXPORT);
/// By ACO's account these wait for SALU results, and for the scalar results of VALU instructions.
const AWAITS_SALU: Kinds = kinds!(VMEM | SMEM | VALU_WRITING_SCALAR | BRANCH_ON_SCC_OR_VCC);
const AWAITS_VALU_SGPR: Kinds = kinds!(VMEM | SMEM | SALU_USING_SGPR);
const AWAITS_VALU_VCC: Kinds = kinds!(VMEM | SMEM | SALU_USING_VCC);

const TRANS_USE: Rule = Rule::new(
    "trans-use", with!(TRANS_USE_HAZARD), an!(TRANS: WRITES_VECTOR), an!(VALU: READS_VECTOR),
    "a transcendental's result is read before it has landed",
).within(6, Kinds::VALU).within(2, Kinds::TRANS).depctr(Kinds::VA_VDST).until(AWAITS_VGPRS);

const FORWARDING: Rule = Rule {
    wave64_only: true,
    across: Kinds::SALU_WRITING_EXEC,
    second_write: Some(5),
    ..Rule::new(
        "partial-forwarding", GFX11, an!(VALU: WRITES_VECTOR), an!(VALU: READS_VECTOR),
        "two fresh VGPRs that were written under different exec masks cannot both be forwarded",
    ).within(3, Kinds::VALU).depctr(Kinds::VA_VDST).until(AWAITS_VGPRS)
};

const SALU_WRITE: Pattern = an!(SALU: WRITES_SGPR | WRITES_VCC);
const ALU_READ: Pattern = an!(SALU | VALU: READS_SGPR | READS_VCC);
const VALU_READ: Pattern = an!(VALU: READS_SGPR | READS_VCC);

const fn mask_write(past: Past, write: Pattern, field: Kinds) -> Rule {
    let why = "a VALU read of a lane mask may still be under way when the SGPR is overwritten, and spoil the next read";
    Rule { past, wave64_only: true, ..Rule::new("mask-overwrite", GFX11, write, ALU_READ, why).depctr(field) }
}

const MASK_DISPUTE: &str = "ACO and LLVM differ on when that read is over";

const GFX11_RULES: &[Rule] = &[
    CMPX_PERMLANE.on(FROM_GFX11).until(Kinds::VALU).implied(),
    CMPX_PERMLANE.on(FROM_GFX11).disputed(Warning, "ACO accepts a v_nop between them"),
    TRANS_USE.implied(),
    TRANS_USE.then(an!(VALU: READS_VECTOR | OLD_VALUE)).disputed(Pedantic, "ACO overlooks DPP's old destination"),
    FORWARDING.link(Link::SeparateOperands).missed_at(BlindSpot::Lap).implied(),
    FORWARDING.then(an!(VALU: READS_VECTOR | OLD_VALUE))
        .disputed(Pedantic, "LLVM takes the registers of one operand for one, and ACO overlooks DPP's old destination"),
    mask_write(Past::MaskReadForBoth, SALU_WRITE, Kinds::SA_SDST)
        .then(ALU_READ.unless(Kinds::BRANCH)).until(AWAITS_SALU).implied(),
    mask_write(Past::MaskReadForBoth, an!(VALU: WRITES_SGPR), Kinds::VA_SDST)
        .then(VALU_READ).until(AWAITS_VALU_SGPR).until(kinds!(DS | VA_VDST)).implied(),
    mask_write(Past::MaskReadForBoth, an!(VALU: WRITES_VCC), Kinds::VA_VCC)
        .then(VALU_READ).until(AWAITS_VALU_VCC).until(kinds!(DS | VA_VDST)).implied(),
    mask_write(Past::MaskReadForEither, SALU_WRITE, Kinds::SA_SDST).disputed(Pedantic, MASK_DISPUTE),
    mask_write(Past::MaskReadForEither, an!(VALU: WRITES_SGPR), Kinds::VA_SDST).disputed(Pedantic, MASK_DISPUTE),
    mask_write(Past::MaskReadForEither, an!(VALU: WRITES_VCC), Kinds::VA_VCC).disputed(Pedantic, MASK_DISPUTE),
    Rule::new(
        "wmma-factor", FROM_GFX11, an!(WMMA: WRITES_VECTOR), an!(WMMA: FACTOR),
        "a WMMA's A or B is the result of the WMMA just before it",
    ).fix(Fix::VectorNop).until(Kinds::VALU),
    Rule::new(
        "vgpr-release", FROM_GFX11, an!(ANY).unless(Kinds::NOP), an!(FREES_VGPRS),
        "the message that frees the VGPRs must follow an s_nop",
    ).wait_states(1),
];

const VALU_USE: Pattern = an!(VALU: READS_VECTOR | WRITES_VECTOR);
const DIRECT_LOAD: Pattern = an!(DIRECT_LOAD: WRITES_VECTOR);

/// The load's own `wait_vdst` counts to 15. Both compilers look only at the register's last use.
const DIRECT_AFTER_VALU: Rule = Rule {
    replaced_by: Kinds::VALU,
    ..Rule::new(
        "valu-direct-load", FROM_GFX11, VALU_USE, DIRECT_LOAD.unless(Kinds::VA_VDST),
        "a direct load from the LDS may overtake a VALU instruction that uses its destination",
    ).within(15, Kinds::VALU).depctr(Kinds::VA_VDST).until(AWAITS_VGPRS)
};

const DIRECT_AFTER_MEMORY: Rule = Rule::new(
    "memory-direct-load", FROM_GFX11, an!(VMEM | DS: READS_VECTOR), DIRECT_LOAD.unless(Kinds::VM_VSRC),
    "a direct load from the LDS may overwrite a VGPR before a memory instruction has read it",
).depctr(Kinds::VM_VSRC).until(kinds!(VALU | EXPORT | WAITCNT_ZERO));

const DIRECT_LOAD_RULES: &[Rule] = &[
    DIRECT_AFTER_VALU.link(Link::Unfinished),
    // A transcendental runs beside other VALU instructions, so no count but 0 proves anything.
    DIRECT_AFTER_VALU.first(an!(TRANS: READS_VECTOR | WRITES_VECTOR)),
    Rule { across: Kinds::TRANS, ..DIRECT_AFTER_VALU },
    DIRECT_AFTER_MEMORY.first(an!(VMEM: READS_VECTOR).unless(Kinds::LOAD)).until(Kinds::DRAINS_STORES).implied(),
    DIRECT_AFTER_MEMORY.first(an!(LOAD: READS_VECTOR).unless(kinds!(DS | SAMPLE | RAY))).until(Kinds::DRAINS_LOADS).implied(),
    DIRECT_AFTER_MEMORY.first(an!(SAMPLE | RAY: READS_VECTOR)).until(Kinds::COUNTER_WAIT).implied(),
    DIRECT_AFTER_MEMORY.first(an!(DS: READS_VECTOR)).until(Kinds::DRAINS_LDS).implied(),
    DIRECT_AFTER_MEMORY.first(an!(VMEM | DS: READS_VECTOR | WRITES_VECTOR))
        .disputed(Pedantic, "ACO accepts a wait for that instruction's counter"),
];

const fn sgpr_write(write: Pattern, read: Pattern, field: Kinds) -> Rule {
    let why = "once a VALU instruction has read an SGPR pair, reads of it no longer wait for writes of it";
    let rule = Rule::new("sgpr-overwrite", |chip| chip.tracks_valu_sgpr_reads, write, read, why).depctr(field).until(kinds!(SMEM | BUFFER));
    Rule { past: Past::PairRead, ..rule }
}

const VALU_SGPR_WRITE: Rule =
    sgpr_write(an!(VALU: WRITES_SGPR), VALU_READ, Kinds::VA_SDST).until(AWAITS_VALU_SGPR).implied();
const VALU_VCC_WRITE: Rule =
    sgpr_write(an!(VALU: WRITES_VCC), VALU_READ, Kinds::VA_VCC).until(AWAITS_VALU_VCC).implied();

const CARRY_DISPUTE: &str = "the ACO of Mesa 25.0 overlooks a carry-out; later versions and LLVM wait";
const SGPR_DISPUTE: &str = "ACO and LLVM differ on what else waits for the write";

const GFX12_RULES: &[Rule] = &[
    sgpr_write(SALU_WRITE, an!(WORKING_SALU: READS_SGPR | READS_VCC), Kinds::SA_SDST)
        .within(10, Kinds::WORKING_SALU).until(AWAITS_SALU).missed_at(BlindSpot::MixedVcc).implied(),
    sgpr_write(SALU_WRITE, VALU_READ, Kinds::SA_SDST)
        .within(11, Kinds::WORKING_SALU).until(AWAITS_SALU).missed_at(BlindSpot::MixedVcc).implied(),
    VALU_SGPR_WRITE.first(VALU_SGPR_WRITE.first.unless(Kinds::CARRY_OUT)),
    VALU_VCC_WRITE.first(VALU_VCC_WRITE.first.unless(Kinds::CARRY_OUT)),
    VALU_SGPR_WRITE.first(an!(CARRY_OUT: WRITES_SGPR)).disputed(Warning, CARRY_DISPUTE),
    VALU_VCC_WRITE.first(an!(CARRY_OUT: WRITES_VCC)).disputed(Warning, CARRY_DISPUTE),
    sgpr_write(SALU_WRITE, ALU_READ, Kinds::SA_SDST).disputed(Pedantic, SGPR_DISPUTE),
    sgpr_write(an!(VALU: WRITES_SGPR), VALU_READ, Kinds::VA_SDST).disputed(Pedantic, SGPR_DISPUTE),
    sgpr_write(an!(VALU: WRITES_VCC), VALU_READ, Kinds::VA_VCC).disputed(Pedantic, SGPR_DISPUTE),
];
