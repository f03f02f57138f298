//! The op table.

use crate::OpInfo;

#[allow(non_camel_case_types)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    s_nop,
}

pub(crate) const ABSENT: u16 = u16::MAX;
pub(crate) static NAMES: &[&str] = &[];
pub(crate) static INFO: &[OpInfo] = &[];
