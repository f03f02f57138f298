//! The words of a module: its header, its instructions and their operands.

use shc_support::Diagnostic;
use spirv::{MAGIC_NUMBER, Op};
use std::sync::LazyLock;

/// The largest module that is read.
pub const MAX_BYTES: usize = 64 << 20;
pub const HEADER_WORDS: u32 = 5;

/// Why the instruction being read is refused. The reader adds its name and place.
#[derive(Debug)]
pub struct Fault(pub Box<str>);

pub type Result<T = (), E = Fault> = std::result::Result<T, E>;

#[cold]
#[inline(never)]
pub fn fault(message: std::fmt::Arguments) -> Fault {
    Fault(message.to_string().into())
}

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::binary::fault(format_args!($($message)*)))
    };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            $crate::binary::refuse!($($message)*);
        }
    };
}

pub(crate) use {ensure, refuse};

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// Checks the header, and puts the module into `words` in the host's byte order.
pub fn decode(bytes: &[u8], words: &mut Vec<u32>) -> Result<(), Diagnostic> {
    let refused = |word: usize, cause: &str| Err(Diagnostic::at(4 * word, cause));
    if bytes.is_empty() {
        return refused(0, "the module is empty");
    }
    if !is_spirv(bytes) {
        let is_text = std::str::from_utf8(bytes).is_ok_and(|text| !text.contains('\0'));
        let advice = "this is text, not a SPIR-V module; compile GLSL with glslangValidator and assembly with spirv-as";
        return refused(
            0,
            if is_text {
                advice
            } else {
                "not a SPIR-V module: the magic number is missing"
            },
        );
    }
    if bytes.len() > MAX_BYTES {
        return refused(
            MAX_BYTES / 4,
            &format!(
                "the module is larger than the limit of {} MiB",
                MAX_BYTES >> 20
            ),
        );
    }
    let (whole, rest) = bytes.as_chunks::<4>();
    if !rest.is_empty() || whole.len() < HEADER_WORDS as usize {
        let part = if rest.is_empty() {
            "its header"
        } else {
            "a word"
        };
        return refused(
            whole.len(),
            &format!("the module is truncated: it ends inside {part}"),
        );
    }
    words.clear();
    words.extend(whole.iter().map(|&word| u32::from_le_bytes(word)));
    if words[0] != MAGIC_NUMBER {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    match words[1].to_be_bytes() {
        [_, 1, 0..=6, _] => Ok(()),
        [_, major, minor, _] => refused(
            1,
            &format!("SPIR-V {major}.{minor} is not supported, only 1.0 to 1.6"),
        ),
    }
}

/// A fault of the instruction that starts at word `at`.
pub fn locate(words: &[u32], at: u32, Fault(cause): Fault) -> Diagnostic {
    let op = words
        .get(at as usize)
        .filter(|_| at >= HEADER_WORDS)
        .and_then(|word| Op::from_u32(word & 0xffff));
    let name = op.map(|op| format!("Op{op:?}: ")).unwrap_or_default();
    Diagnostic::at(4 * at as usize, format!("{name}{cause}"))
}

#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    /// The offset of its first word in the module.
    pub at: u32,
    pub operands: &'a [u32],
}

/// The words of the instruction at `at`, which lies in the module, after its first.
#[inline]
pub fn operands_at(words: &[u32], at: u32) -> Result<&[u32]> {
    let (start, length) = (at as usize, (words[at as usize] >> 16) as usize);
    match words.get(start + 1..start + length) {
        Some(operands) => Ok(operands),
        None if length == 0 => refuse!("the instruction has a length of 0 words"),
        None => refuse!(
            "the module is truncated: the instruction has {length} words, {} remain",
            words.len() - start
        ),
    }
}

/// Looking a core opcode up here spares the search through ranges that `Op::from_u32` makes.
static CORE_OPS: LazyLock<[Option<Op>; 512]> =
    LazyLock::new(|| std::array::from_fn(|code| Op::from_u32(code as u32)));

impl<'a> Inst<'a> {
    #[inline]
    pub fn at(words: &'a [u32], at: u32) -> Result<Self> {
        let operands = operands_at(words, at)?;
        let code = words[at as usize] & 0xffff;
        let op = CORE_OPS
            .get(code as usize)
            .copied()
            .unwrap_or_else(|| Op::from_u32(code));
        let Some(op) = op else {
            refuse!("unknown opcode {code}")
        };
        Ok(Self { op, at, operands })
    }

    /// Where the next instruction starts.
    #[inline]
    pub fn end(self) -> u32 {
        self.at + 1 + self.operands.len() as u32
    }

    /// The first `N` operands, and the others.
    #[inline]
    pub fn split<const N: usize>(self) -> Result<([u32; N], &'a [u32])> {
        split(self.operands)
    }

    #[inline]
    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        Ok(self.split()?.0)
    }
}

#[inline]
pub fn split<const N: usize>(operands: &[u32]) -> Result<([u32; N], &[u32])> {
    let Some((first, rest)) = operands.split_first_chunk() else {
        refuse!("an operand is missing")
    };
    Ok((*first, rest))
}

#[inline]
pub fn first<const N: usize>(operands: &[u32]) -> Result<[u32; N]> {
    Ok(split(operands)?.0)
}

/// The bytes of the literal string that the operands start with.
pub fn string_bytes(operands: &[u32]) -> impl Iterator<Item = u8> {
    operands
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take_while(|&byte| byte != 0)
}

pub fn string(operands: &[u32]) -> String {
    String::from_utf8_lossy(&string_bytes(operands).collect::<Vec<_>>()).into_owned()
}

/// An operand that is one of the specification's enumerants.
pub fn enumerant<T>(word: u32, from_u32: fn(u32) -> Option<T>, what: &str) -> Result<T> {
    from_u32(word).ok_or_else(|| fault(format_args!("unknown {what} {word}")))
}
