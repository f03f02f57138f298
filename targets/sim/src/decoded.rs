//! Decoded instructions, kept from one launch to the next. An application draws with the same few
//! shaders again and again, and a small draw would spend most of its time decoding them.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use shc_support::HashMap;

use crate::kernel::Kernel;
use crate::program::Step;

/// With more bytes of code than this, all is forgotten. A decoded instruction takes about a hundred
/// times the room of its bytes.
const MOST_BYTES: usize = 2 << 20;

/// For each dword of some code, the instruction that starts there, once a wave has reached it.
pub type Steps = Arc<[OnceLock<Box<Step>>]>;

/// The instructions that earlier launches have decoded. Clones share them.
///
/// Code is found by its bytes and its [`Kernel`], not by its address, so nothing can go stale.
#[derive(Clone, Default)]
pub struct DecodedCode(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    programs: HashMap<Kernel, HashMap<Vec<u8>, Steps>>,
    bytes: usize,
}

impl DecodedCode {
    pub(crate) fn steps_of(&self, kernel: &Kernel, code: &[u8]) -> Steps {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(steps) = known.programs.get(kernel).and_then(|all| all.get(code)) {
            return steps.clone();
        }
        if known.bytes + code.len() > MOST_BYTES {
            *known = Known::default();
        }
        let steps = undecoded(code);
        known.bytes += code.len();
        let of_kernel = known.programs.entry(kernel.clone()).or_default();
        of_kernel.insert(code.to_vec(), steps.clone());
        steps
    }
}

pub fn undecoded(code: &[u8]) -> Steps {
    (0..code.len() / 4).map(|_| OnceLock::new()).collect()
}

impl fmt::Debug for DecodedCode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("DecodedCode").finish_non_exhaustive()
    }
}
