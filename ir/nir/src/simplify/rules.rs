//! The algebraic rules.

use super::Rules;

pub static RULES: Rules = crate::rules! {
    [s, a, b, c, d, K, L, k, l, size, bits]

    (Iadd a 0) => a;
    (Inot (Ieq a b)) => (Ine a b);
};
