//! Why a compile gave no code.

use shc_support::Diagnostic;
use std::fmt;

/// Why a compile gave no code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The input is malformed, unsupported or past a limit. An offset counts bytes of the input.
    Input(Diagnostic),
    /// A check of [`Options::validate`](crate::Options::validate) failed, which is a bug in shc.
    Internal {
        /// The pass whose result was checked.
        pass: &'static str,
        /// The rule that was broken, and where.
        cause: String,
    },
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic)
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(diagnostic) => diagnostic,
            internal => Self::new(internal.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(diagnostic) => diagnostic.fmt(f),
            Self::Internal { pass, cause } => {
                write!(f, "a bug in shc, found after the pass `{pass}`: {cause}")
            }
        }
    }
}

impl std::error::Error for Error {}
