//! Reads an ELF file, linked or not, and places its sections in memory.

use crate::descriptor::{Descriptor, ENTRY_DISTANCE};
use crate::target_id::TargetId;
use crate::write::{FIRST_VERSION, NOTE_OWNER, NOTE_TYPE, OS_ABI};
use crate::{CodeObject, ENTRY_ALIGNMENT, Function, Kernel, metadata, quoted};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};
use shc_support::Diagnostic;
use std::ops::Range;

const MAX_IMAGE_BYTES: u64 = 128 << 20;
/// Sections may overlap and symbols may share a name, so a small file could otherwise ask for much
/// work.
const MAX_SECTIONS: usize = 1 << 16;
const BUNDLES: [&[u8]; 2] = [b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"];

/// The relocations that need no load address.
const RELATIVE_32: u32 = 4;
const RELATIVE_64: u32 = 5;
const RELATIVE_LOW: u32 = 10;
const RELATIVE_HIGH: u32 = 11;

type Header = elf::FileHeader64<LE>;

fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("the ELF file is damaged: {cause}"))
}

impl CodeObject {
    /// Whether the bytes are meant as a code object, sound or not.
    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(&elf::ELFMAG) || BUNDLES.iter().any(|magic| bytes.starts_with(magic))
    }

    /// Takes versions 3 to 6.
    pub fn read(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let header = header(bytes)?;
        let version = header.e_ident.abi_version + FIRST_VERSION;
        let flags = header.e_flags(LE).0;
        // Version 3 has other bits for the features.
        let id = TargetId::from_flags(flags).map(|id| {
            if version == 3 {
                TargetId::new(id.target)
            } else {
                id
            }
        })?;
        let sections = header.sections(LE, bytes).map_err(damaged)?;
        let is_linked = header.e_type(LE) != elf::ET_REL;
        let mut loader = Loader {
            bytes,
            sections,
            is_linked,
            addresses: Vec::new(),
            image: Vec::new(),
            copied: 0,
        };
        let text = loader.place_sections()?;
        let unlinked = loader.relocate()?;
        let metadata = loader.metadata()?;
        let (functions, mut kernels) = loader.symbols(id, &text)?;
        if let Some(document) = &metadata {
            let mut signatures = metadata::signatures(document)?;
            kernels.iter_mut().for_each(|it| {
                it.signature = signatures.remove(format!("{}.kd", it.name).as_str())
            });
        }
        Ok(Self {
            id,
            version,
            image: loader.image,
            text,
            functions,
            kernels,
            metadata,
            unlinked,
        })
    }
}

fn header(bytes: &[u8]) -> Result<&Header, Diagnostic> {
    let refuse = |cause: &str| Err(Diagnostic::new(cause));
    if BUNDLES.iter().any(|magic| bytes.starts_with(magic)) {
        return refuse(
            "this is an offload bundle; `clang-offload-bundler --unbundle` takes its code object out",
        );
    }
    let header = Header::parse(bytes).map_err(damaged)?;
    header.endian().map_err(damaged)?;
    match header.e_ident.abi_version {
        _ if header.e_machine(LE) != elf::EM_AMDGPU => {
            refuse("this ELF file is not for an AMD GPU")
        }
        _ if header.e_ident.os_abi != OS_ABI => {
            refuse("this ELF file is not for HSA: its triple must be amdgcn-amd-amdhsa")
        }
        0 => refuse("code objects of version 2 are not supported, though their listings are"),
        5.. => refuse("code objects after version 6 are not supported"),
        _ => Ok(header),
    }
}

struct Loader<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    is_linked: bool,
    /// By section; absent for one that is not loaded.
    addresses: Vec<Option<u64>>,
    image: Vec<u8>,
    /// The bytes taken from the file so far.
    copied: usize,
}

impl<'a> Loader<'a> {
    fn spend(&mut self, bytes: usize) -> Result<(), Diagnostic> {
        self.copied += bytes;
        if self.copied > 8 * self.bytes.len() {
            Err(damaged("its parts overlap"))
        } else {
            Ok(())
        }
    }

    /// Returns the span of the executable sections. Those of an unlinked file come first, and so
    /// lie together.
    fn place_sections(&mut self) -> Result<Range<usize>, Diagnostic> {
        if self.sections.len() > MAX_SECTIONS {
            return Err(Diagnostic::new(format!(
                "the code object has more than {MAX_SECTIONS} sections"
            )));
        }
        let has = |section: &elf::SectionHeader64<LE>, flag| section.sh_flags(LE).contains(flag);
        let mut loaded: Vec<_> = self
            .sections
            .enumerate()
            .filter(|(_, it)| has(it, elf::SHF_ALLOC))
            .collect();
        loaded.sort_by_key(|(_, section)| !has(section, elf::SHF_EXECINSTR));
        self.addresses = vec![None; self.sections.len()];
        let mut text: Option<Range<usize>> = None;
        for (index, section) in loaded {
            let next =
                (self.image.len() as u64).checked_next_multiple_of(section.sh_addralign(LE).max(4));
            let start = if self.is_linked {
                section.sh_addr(LE)
            } else {
                next.unwrap_or(u64::MAX)
            };
            let Some(end) = start
                .checked_add(section.sh_size(LE))
                .filter(|&end| end <= MAX_IMAGE_BYTES)
            else {
                return Err(Diagnostic::new(format!(
                    "the code object takes more than {} MiB",
                    MAX_IMAGE_BYTES >> 20
                )));
            };
            self.addresses[index.0] = Some(start);
            let start = start as usize;
            let end = end as usize;
            let data = section.data(LE, self.bytes).map_err(damaged)?;
            self.spend(data.len())?;
            self.image.resize(self.image.len().max(end), 0);
            self.image[start..][..data.len()].copy_from_slice(data);
            if has(section, elf::SHF_EXECINSTR) && !data.is_empty() {
                text =
                    Some(text.map_or(start..end, |text| text.start.min(start)..text.end.max(end)));
            }
        }
        let text = text.ok_or_else(|| Diagnostic::new("the code object has no code"))?;
        if (text.start | text.end) % 4 == 0 {
            Ok(text)
        } else {
            Err(damaged("its code is not in whole dwords"))
        }
    }

    fn address_of(&self, table: &SymbolTable<'a, Header>, index: SymbolIndex) -> Option<u64> {
        let symbol = table.symbol(index).ok()?;
        let section = (*self
            .addresses
            .get(table.symbol_section(LE, symbol, index).ok()??.0)?)?;
        symbol
            .st_value(LE)
            .checked_add(if self.is_linked { 0 } else { section })
    }

    /// Returns a complaint about the first relocation that could not be applied.
    fn relocate(&mut self) -> Result<Option<String>, Diagnostic> {
        let mut unlinked = None;
        let kind = if self.is_linked {
            elf::SHT_DYNSYM
        } else {
            elf::SHT_SYMTAB
        };
        let table = self
            .sections
            .symbols(LE, self.bytes, kind)
            .map_err(damaged)?;
        for section in self.sections.iter() {
            let Some((relocations, _)) = section.rela(LE, self.bytes).map_err(damaged)? else {
                continue;
            };
            self.spend(size_of_val(relocations))?;
            let base = match self.is_linked {
                true => section.sh_flags(LE).contains(elf::SHF_ALLOC).then_some(0),
                false => self
                    .addresses
                    .get(section.info_link(LE).0)
                    .copied()
                    .flatten(),
            };
            let Some(base) = base else { continue };
            for relocation in relocations {
                let index = SymbolIndex(relocation.r_sym(LE, false) as usize);
                let kind = relocation.r_type(LE, false).0;
                let place = base.saturating_add(relocation.r_offset(LE));
                let address = self.address_of(&table, index);
                let distance = address.map(|at| {
                    at.wrapping_add_signed(relocation.r_addend(LE))
                        .wrapping_sub(place)
                });
                let (distance, bytes) = match (distance.map(u64::to_le_bytes), kind) {
                    (Some(distance), RELATIVE_32 | RELATIVE_LOW) => (distance, 0..4),
                    (Some(distance), RELATIVE_HIGH) => (distance, 4..8),
                    (Some(distance), RELATIVE_64) => (distance, 0..8),
                    _ => {
                        unlinked.get_or_insert_with(|| {
                            match table.symbol(index).and_then(|it| table.symbol_name(LE, it)) {
                                Ok(name) if address.is_none() => {
                                    format!("the symbol {} is not defined", quoted(&String::from_utf8_lossy(name)))
                                }
                                _ => format!(
                                    "relocations of type {kind} are not supported, only those relative to the code"
                                ),
                            }
                        });
                        continue;
                    }
                };
                let room = self
                    .image
                    .get_mut(place as usize..)
                    .and_then(|rest| rest.get_mut(..bytes.len()));
                room.ok_or_else(|| damaged("a relocation lies outside every section"))?
                    .copy_from_slice(&distance[bytes]);
            }
        }
        Ok(unlinked)
    }

    /// A linker leaves a note for each of its inputs, so their kernels are gathered in the first.
    fn metadata(&mut self) -> Result<Option<rmpv::Value>, Diagnostic> {
        let mut documents = Vec::new();
        for section in self.sections.iter() {
            let Some(mut notes) = section.notes(LE, self.bytes).map_err(damaged)? else {
                continue;
            };
            self.spend(section.sh_size(LE) as usize)?;
            while let Some(note) = notes.next().map_err(damaged)? {
                if note.name() == NOTE_OWNER && note.n_type(LE).0 == NOTE_TYPE {
                    documents.push(metadata::decode(note.desc())?);
                }
            }
        }
        Ok(documents.into_iter().reduce(metadata::merge))
    }

    /// Both by address.
    fn symbols(
        &mut self,
        id: TargetId,
        text: &Range<usize>,
    ) -> Result<(Vec<Function>, Vec<Kernel>), Diagnostic> {
        let table = |kind| self.sections.symbols(LE, self.bytes, kind).map_err(damaged);
        let table = match table(elf::SHT_SYMTAB)? {
            stripped if stripped.is_empty() => table(elf::SHT_DYNSYM)?,
            full => full,
        };
        let mut functions = Vec::new();
        let mut kernels = Vec::new();
        for (index, symbol) in table.enumerate() {
            let Some(address) = self
                .address_of(&table, index)
                .map(|address| address as usize)
            else {
                continue;
            };
            let name = String::from_utf8_lossy(table.symbol_name(LE, symbol).map_err(damaged)?);
            self.spend(name.len())?;
            if let Some(name) = name.strip_suffix(".kd") {
                kernels.push(self.kernel(name, address, id, text)?);
            } else if symbol.st_type() == elf::STT_FUNC
                && text.contains(&address)
                && address % 4 == 0
            {
                let end = address
                    .saturating_add(symbol.st_size(LE) as usize / 4 * 4)
                    .min(text.end);
                functions.push(Function {
                    name: name.into(),
                    code: address..end,
                });
            }
        }
        // A hand-written kernel's label need not be marked as a function.
        functions.extend(kernels.iter().map(|it| Function {
            name: it.name.clone(),
            code: it.entry..it.entry,
        }));
        functions.sort_by(|a, b| (a.code.start, &a.name).cmp(&(b.code.start, &b.name)));
        functions.dedup_by(|a, b| (a.code.start, &a.name) == (b.code.start, &b.name));
        kernels.sort_by_key(|kernel| kernel.entry);
        Ok((functions, kernels))
    }

    fn kernel(
        &self,
        name: &str,
        address: usize,
        id: TargetId,
        text: &Range<usize>,
    ) -> Result<Kernel, Diagnostic> {
        let fault =
            |cause: &str| damaged(format_args!("the descriptor of {} {cause}", quoted(name)));
        let bytes = self
            .image
            .get(address..)
            .and_then(<[u8]>::first_chunk)
            .ok_or_else(|| fault("is cut short"))?;
        let distance = i64::from_le_bytes(bytes.as_chunks().0[ENTRY_DISTANCE / 8]);
        let entry = address
            .checked_add_signed(distance as isize)
            .filter(|entry| text.contains(entry));
        let entry = entry.ok_or_else(|| fault("points outside the code"))?;
        let kernel = Kernel {
            name: name.into(),
            entry,
            descriptor: Descriptor::from_bytes(id.target, bytes),
            signature: None,
        };
        if entry % ENTRY_ALIGNMENT != 0 || !text.contains(&kernel.start()) {
            return Err(fault("has an entry at which no wave can start"));
        }
        Ok(kernel)
    }
}
