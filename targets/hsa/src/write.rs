//! Writes the ELF file: a shared object with a segment each for what is read, what is executed, and
//! `.dynamic`.

use crate::descriptor::DESCRIPTOR_BYTES;
use crate::target_id::TargetId;
use crate::{ENTRY_ALIGNMENT, Kernel, metadata};
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

pub const OS_ABI: elf::OsAbi = elf::OsAbi(64);
pub const NOTE_OWNER: &[u8] = b"AMDGPU";
pub const NOTE_TYPE: u32 = 32;
/// The header's ABI version is the code object's, less this.
pub const FIRST_VERSION: u8 = 2;
/// Each segment's addresses lie one more page past its place in the file, so that no two share a
/// page.
const PAGE: u64 = 0x1000;

pub struct Contents<'a> {
    pub id: TargetId,
    pub version: u8,
    pub code: &'a [u32],
    /// Their entries count from the start of the code.
    pub kernels: &'a [Kernel],
    /// The bytes of each kernel's instructions.
    pub sizes: Vec<usize>,
    pub metadata: Option<rmpv::Value>,
}

impl Contents<'_> {
    pub fn write(&self) -> Vec<u8> {
        let mut file = Vec::new();
        self.write_into(&mut file)
            .expect("the tables are within what ELF allows");
        file
    }

    fn note(&self) -> Vec<u8> {
        let Some(document) = self.metadata.as_ref().map(metadata::encode) else {
            return Vec::new();
        };
        let header = [
            NOTE_OWNER.len() as u32 + 1,
            document.len() as u32,
            NOTE_TYPE,
        ]
        .map(u32::to_le_bytes);
        let mut note = [header.as_flattened(), NOTE_OWNER, &[0; 2], &document].concat();
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }

    /// The writer wants everything reserved first, and then written in the same order.
    fn write_into(&self, file: &mut Vec<u8>) -> object::write::Result<()> {
        let names: Vec<_> = self
            .kernels
            .iter()
            .flat_map(|it| [it.name.clone(), format!("{}.kd", it.name)])
            .collect();
        let note = self.note();
        let code_bytes = 4 * self.code.len() as u64;
        let symbols = names.len() as u32 + 1;
        let descriptor_bytes = (DESCRIPTOR_BYTES * self.kernels.len()) as u64;
        let mut writer = Writer::new(Endianness::Little, true, file);

        writer.reserve_null_section_index();
        let [note_name, rodata_name, text_name] =
            [".note", ".rodata", ".text"].map(|name| writer.add_section_name(name.as_bytes()));
        writer.reserve_section_index();
        writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        let rodata_index = writer.reserve_section_index();
        let text_index = writer.reserve_section_index();
        writer.reserve_dynamic_section_index();
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_null_symbol_index();
        writer.reserve_null_dynamic_symbol_index();
        let mut strings = Vec::new();
        for name in &names {
            writer.reserve_symbol_index(None);
            writer.reserve_dynamic_symbol_index();
            strings.push((
                writer.add_string(name.as_bytes()),
                writer.add_dynamic_string(name.as_bytes()),
            ));
        }

        writer.reserve_file_header();
        writer.reserve_program_headers(5);
        let note_at = writer.reserve(note.len() as u64, 4);
        let dynsym_at = writer.reserve_dynsym();
        let hash_at = writer.reserve_hash(symbols, symbols);
        let dynstr_at = writer.reserve_dynstr()?;
        let rodata_at = writer.reserve(descriptor_bytes, DESCRIPTOR_BYTES as u64);
        let text_at = writer.reserve(code_bytes, ENTRY_ALIGNMENT as u64);
        let dynamic = [
            (elf::DT_SYMTAB, dynsym_at),
            (elf::DT_SYMENT, size_of::<elf::Sym64<Endianness>>() as u64),
            (elf::DT_STRTAB, dynstr_at),
            (elf::DT_STRSZ, writer.dynstr_len().into()),
            (elf::DT_HASH, hash_at),
            (elf::DT_NULL, 0),
        ];
        let dynamic_at = writer.reserve_dynamic(dynamic.len());
        let dynamic_bytes = writer.reserved_len() - dynamic_at;
        writer.reserve_symtab();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        writer.write_file_header(&FileHeader {
            os_abi: OS_ABI,
            abi_version: self.version - FIRST_VERSION,
            e_type: elf::ET_DYN,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(self.id.flags()),
        })?;
        writer.write_align_program_headers();
        for (p_type, p_flags, p_offset, bytes, pages, p_align) in [
            (
                elf::PT_LOAD,
                elf::PF_R,
                0,
                rodata_at + descriptor_bytes,
                0,
                PAGE,
            ),
            (
                elf::PT_LOAD,
                elf::PF_R | elf::PF_X,
                text_at,
                code_bytes,
                1,
                PAGE,
            ),
            (
                elf::PT_LOAD,
                elf::PF_R | elf::PF_W,
                dynamic_at,
                dynamic_bytes,
                2,
                PAGE,
            ),
            (
                elf::PT_DYNAMIC,
                elf::PF_R | elf::PF_W,
                dynamic_at,
                dynamic_bytes,
                2,
                8,
            ),
            (elf::PT_NOTE, elf::PF_R, note_at, note.len() as u64, 0, 4),
        ] {
            let p_vaddr = p_offset + pages * PAGE;
            let p_filesz = bytes;
            let p_memsz = bytes;
            let header = ProgramHeader {
                p_type,
                p_flags,
                p_offset,
                p_vaddr,
                p_paddr: p_vaddr,
                p_filesz,
                p_memsz,
                p_align,
            };
            writer.write_program_header(&header);
        }

        let entry_of = |kernel: usize| text_at + PAGE + self.kernels[kernel].entry as u64;
        let descriptor_of = |kernel: usize| rodata_at + (DESCRIPTOR_BYTES * kernel) as u64;
        let symbol = |index: usize, st_name: u32| {
            let (section, kind, st_value, size) = match index % 2 {
                0 => (
                    text_index,
                    elf::STT_FUNC,
                    entry_of(index / 2),
                    self.sizes[index / 2],
                ),
                _ => (
                    rodata_index,
                    elf::STT_OBJECT,
                    descriptor_of(index / 2),
                    DESCRIPTOR_BYTES,
                ),
            };
            Sym {
                section: Some(section.0),
                st_name,
                st_info: elf::STB_GLOBAL | kind,
                st_other: elf::SymbolOther(0).with_visibility(elf::STV_PROTECTED),
                st_shndx: elf::SHN_UNDEF,
                st_value,
                st_size: size as u64,
            }
        };
        writer.pad_until(note_at);
        writer.write(&note);
        writer.write_null_dynamic_symbol();
        for (index, &(_, name)) in strings.iter().enumerate() {
            writer.write_dynamic_symbol(&symbol(index, writer.dynamic_string_offset(Some(name))));
        }
        writer.write_hash(symbols, symbols, |index| {
            Some(elf::hash(names[index.checked_sub(1)? as usize].as_bytes()))
        });
        writer.write_dynstr();
        writer.pad_until(rodata_at);
        for (index, kernel) in self.kernels.iter().enumerate() {
            writer.write(
                &kernel
                    .descriptor
                    .to_bytes((entry_of(index) - descriptor_of(index)) as i64),
            );
        }
        writer.pad_until(text_at);
        writer.write(
            &self
                .code
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect::<Vec<_>>(),
        );
        writer.write_align_dynamic();
        dynamic
            .into_iter()
            .try_for_each(|(tag, value)| writer.write_dynamic(tag, value))?;
        writer.write_null_symbol();
        for (index, &(name, _)) in strings.iter().enumerate() {
            writer.write_symbol(&symbol(index, writer.string_offset(Some(name))));
        }
        writer.write_strtab();
        writer.write_shstrtab();

        let section = |name, sh_type, sh_offset, sh_size, sh_addralign| SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type,
            sh_flags: elf::SHF_ALLOC,
            sh_addr: sh_offset,
            sh_offset,
            sh_size,
            sh_addralign,
            ..SectionHeader::default()
        };
        let note = section(note_name, elf::SHT_NOTE, note_at, note.len() as u64, 4);
        let rodata = section(
            rodata_name,
            elf::SHT_PROGBITS,
            rodata_at,
            descriptor_bytes,
            DESCRIPTOR_BYTES as u64,
        );
        let mut text = section(
            text_name,
            elf::SHT_PROGBITS,
            text_at,
            code_bytes,
            ENTRY_ALIGNMENT as u64,
        );
        text.sh_flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        text.sh_addr = text_at + PAGE;
        writer.write_null_section_header();
        writer.write_section_header(&note);
        writer.write_dynsym_section_header(dynsym_at, 1);
        writer.write_hash_section_header(hash_at);
        writer.write_dynstr_section_header(dynstr_at);
        writer.write_section_header(&rodata);
        writer.write_section_header(&text);
        writer.write_dynamic_section_header(dynamic_at + 2 * PAGE);
        writer.write_symtab_section_header(1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(())
    }
}
