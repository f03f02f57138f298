//! Long lists of operands are kept whole or refused, and never cut short.

use shc_isa::hazards::{Roles, Survey};
use shc_isa::{Config, Inst, Op, Operand, Reg, VgprList, encode};

const NUMBERS: [u32; 13] = [9, 2, 255, 4, 0, 30, 31, 7, 100, 11, 12, 5, 64];

fn load_from_a_list() -> Inst {
    let address = Operand::List(VgprList::new(&NUMBERS.map(Reg::vgpr)).unwrap());
    Inst::new(Op::global_load_dword, &[Operand::vgpr(1)], &[address])
}

#[test]
fn a_list_holds_only_vgprs_and_only_so_many() {
    assert_eq!(VgprList::new(&[]), None);
    assert_eq!(VgprList::new(&[Reg::vgpr(0); 14]), None);
    assert_eq!(VgprList::new(&[Reg::vgpr(0), Reg::sgpr(1)]), None);
    assert_eq!(VgprList::new(&[Reg::agpr(0)]), None);
    let list = Operand::List(VgprList::new(&[Reg::vgpr(9), Reg::vgpr(2)]).unwrap());
    assert_eq!(list.dwords(), 2);
    assert_eq!(list.to_string(), "[v9, v2]");
}

#[test]
fn every_register_of_a_list_counts_as_read() {
    let expected = NUMBERS.map(Reg::vgpr);
    let mut read = Vec::new();
    load_from_a_list().for_each_read(Config::default(), |reg, _| read.push(reg));
    read.retain(|reg| reg.is_vgpr());
    assert_eq!(read, expected);

    let mut survey = Survey::default();
    survey.reset(Config::default());
    let index = survey.push(&[load_from_a_list()]);
    let spans = survey.spans(survey.facts(index), Roles::READS_VECTOR);
    assert_eq!(
        spans.map(|span| Reg(span.start)).collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn an_op_that_takes_no_list_refuses_one() {
    let error = encode(&load_from_a_list(), Config::default(), &mut Vec::new()).unwrap_err();
    assert!(
        error
            .message
            .ends_with("source 0 cannot be a list of registers"),
        "{error}"
    );
}

#[test]
#[should_panic(expected = "too many operands")]
fn a_fifth_source_is_not_dropped() {
    Inst::new(Op::v_fma_f32, &[], &[Operand::vgpr(0); 5]);
}
