//! Where a shader that is compiled for HSA finds what Vulkan would bind.

use crate::{Binding, MAX_PUSH_BYTES, MAX_SETS};
use std::fmt;
use std::str::FromStr;

/// The kernarg segment of a shader: the 64-bit address of each buffer, the push constants, the
/// 32-bit size of each buffer, and then HSA's hidden workgroup counts.
///
/// As text, on the `kernargs:` line of a dump, it is for example `0:3 1:0[2] push=8 grid`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernargs {
    /// In order of set and binding. Each element of an array is a buffer.
    pub bindings: Vec<Binding>,
    /// A multiple of 4.
    pub push_bytes: u32,
    /// Whether the workgroup counts are there.
    pub has_grid: bool,
}

impl Kernargs {
    /// The segment's alignment, of which its size is a multiple too.
    pub const ALIGNMENT: u32 = 16;
    const MAX_BUFFERS: u32 = 1024;

    /// A segment with these buffers and nothing else. The error says that they are too many.
    pub fn of_buffers(bindings: &[Binding]) -> Result<Self, String> {
        let mut kernargs = Self {
            bindings: bindings.to_vec(),
            ..Self::default()
        };
        kernargs.bindings.sort_unstable();
        if kernargs.buffers() > Self::MAX_BUFFERS {
            let most = Self::MAX_BUFFERS;
            return Err(format!(
                "a kernel can have at most {most} buffers as arguments"
            ));
        }
        Ok(kernargs)
    }

    /// How many buffers there are. They are numbered from 0, through all sets.
    pub fn buffers(&self) -> u32 {
        self.buffers_before(u32::MAX)
    }

    /// The number of a set's first buffer.
    pub fn buffers_before(&self, set: u32) -> u32 {
        let earlier = self.bindings.iter().filter(|binding| binding.set < set);
        earlier
            .map(|binding| binding.count)
            .fold(0, u32::saturating_add)
    }

    /// The byte at which the address of the buffer with this number starts.
    pub fn address_offset(&self, buffer: u32) -> u32 {
        8 * buffer
    }

    /// The byte at which the push constants start.
    pub fn push_offset(&self) -> u32 {
        self.address_offset(self.buffers())
    }

    /// The byte at which the size of the buffer with this number starts.
    pub fn size_offset(&self, buffer: u32) -> u32 {
        self.push_offset() + self.push_bytes + 4 * buffer
    }

    /// The end of the arguments that are not hidden.
    pub fn explicit_bytes(&self) -> u32 {
        self.size_offset(self.buffers())
    }

    /// The byte at which the workgroup counts start, if they are there.
    pub fn grid_offset(&self) -> u32 {
        self.explicit_bytes().next_multiple_of(8)
    }

    /// The size of the whole segment.
    pub fn bytes(&self) -> u32 {
        let grid_bytes = if self.has_grid { 12 } else { 0 };
        (self.grid_offset() + grid_bytes).next_multiple_of(Self::ALIGNMENT)
    }
}

impl fmt::Display for Kernargs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Binding {
            set,
            binding,
            count,
        } in &self.bindings
        {
            match count {
                1 => write!(f, "{set}:{binding} ")?,
                _ => write!(f, "{set}:{binding}[{count}] ")?,
            }
        }
        write!(f, "push={}", self.push_bytes)?;
        if self.has_grid {
            f.write_str(" grid")
        } else {
            Ok(())
        }
    }
}

impl FromStr for Kernargs {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut bindings = Vec::new();
        let mut push_bytes = 0;
        let mut has_grid = false;
        for entry in text.to_ascii_lowercase().split_whitespace() {
            let malformed = || {
                format!(
                    "`{entry:.40}` is not a kernel argument such as `0:1[2]`, `push=8` or `grid`"
                )
            };
            if entry == "grid" {
                has_grid = true;
            } else if let Some(bytes) = entry.strip_prefix("push=") {
                let fits = |bytes: &u32| *bytes <= MAX_PUSH_BYTES && bytes.is_multiple_of(4);
                push_bytes = bytes.parse().ok().filter(fits).ok_or_else(malformed)?;
            } else {
                bindings.push(parse_binding(entry).ok_or_else(malformed)?);
            }
        }
        Ok(Self {
            push_bytes,
            has_grid,
            ..Self::of_buffers(&bindings)?
        })
    }
}

/// `SET:BINDING`, or `SET:BINDING[COUNT]`.
fn parse_binding(text: &str) -> Option<Binding> {
    let (set, rest) = text.split_once(':')?;
    let (binding, count) = match rest.strip_suffix(']') {
        Some(array) => array.split_once('[')?,
        None => (rest, "1"),
    };
    Some(Binding {
        set: set.parse().ok().filter(|&set| set < MAX_SETS)?,
        binding: binding.parse().ok()?,
        count: count.parse().ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn the_text_gives_the_whole_layout() {
        let text = "0:3 1:0[2] push=8 grid";
        let kernargs: Kernargs = text.parse().unwrap();
        assert_eq!(kernargs.to_string(), text);
        // Three addresses, two dwords of push constants and three sizes come before the counts.
        assert_eq!((kernargs.size_offset(0), kernargs.grid_offset()), (32, 48));
    }

    #[test]
    fn an_impossible_segment_is_refused() {
        for text in [
            "0",
            "0:0[",
            "40:0",
            "0:0[2000]",
            "push=3",
            "push=260",
            "grid=1",
        ] {
            assert!(text.parse::<Kernargs>().is_err(), "{text}");
        }
    }
}
