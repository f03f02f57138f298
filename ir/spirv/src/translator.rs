//! The state of a translation, and the order of its phases.

use crate::binary::{HEADER_WORDS, Result, ensure};
use crate::control::Control;
use crate::decorations::{Decorated, Decorations};
use crate::entry::EntryPoint;
use crate::globals::Globals;
use crate::ids::{Facts, Ids};
use crate::images::Images;
use crate::interface::Interface;
use crate::locals::Locals;
use crate::options::Options;
use crate::pointers::Pointer;
use crate::rays::Rays;
use crate::source_map::Sources;
use crate::structure::Structure;
use crate::survey::{Module, Survey};
use crate::types::{TypeId, Types};
use shc_nir::simplify::Simplifier;
use shc_nir::{Flags, Info, MAX_INSTRUCTIONS, MAX_OPERANDS, Shader, Value};
use shc_support::Pool;

/// Bounds the time and the memory that go into moving scalars about, which leaves no instruction to
/// count.
const MAX_WORK: u64 = 8 * MAX_INSTRUCTIONS as u64;

#[derive(Default)]
pub struct Translator {
    /// The word at which the instruction in hand starts.
    pub at: u32,
    pub wave_size: u8,
    pub is_robust: bool,
    pub info: Info,
    pub nir: Simplifier,
    pub entry: EntryPoint,
    pub ids: Ids,
    pub decorations: Decorations,
    pub types: Types,
    pub survey: Survey,
    pub structure: Structure,
    pub control: Control,
    pub globals: Globals,
    pub images: Images,
    pub interface: Interface,
    pub locals: Locals,
    pub rays: Rays,
    pub mesh: crate::mesh::Mesh,
    pub sources: Sources,
    pub scalars: Pool<Value>,
    pub pointers: Vec<Pointer>,
    /// Scratch: the members of a struct, the parts of an object or a type still to be visited, and
    /// those of a value.
    pub members: Vec<(TypeId, Decorated)>,
    pub pointer_walk: Vec<(Pointer, u32)>,
    pub type_walk: Vec<(TypeId, u32)>,
    pub pieces: Vec<shc_support::List>,
    work: u64,
}

impl Translator {
    pub fn translate(&mut self, words: &[u32], options: &Options, shader: &mut Shader) -> Result {
        self.reset(words, options);
        self.read_preamble(words, options)?;
        // Specialization needs folding, whatever is asked for the code.
        self.nir.restart(&self.info);
        (self.nir.verbatim, self.nir.flags, self.nir.source) = (false, Flags::empty(), 0);
        self.read_declarations(words, options)?;
        self.nir.verbatim = !options.simplify;

        let mut module = Module {
            words,
            ids: &mut self.ids,
            types: &self.types,
            at: &mut self.at,
        };
        self.survey.find_functions(&mut module)?;
        let entry = self.complete_entry_point(words, options)?;
        let mut module = Module {
            words,
            ids: &mut self.ids,
            types: &self.types,
            at: &mut self.at,
        };
        self.survey.follow_calls(&mut module, entry)?;

        self.prepare_functions(words)?;
        self.prepare_globals()?;
        self.prepare_interface(words)?;
        self.prepare_locals(words)?;
        self.initialize_shared_outputs()?;
        self.begin_task()?;
        self.run(words, entry)?;
        self.end_task()?;
        self.store_outputs()?;
        self.list_opaque_bindings();
        self.map_lines(words)?;

        self.nir.finish_into(&mut shader.main);
        self.images.mark_unwritten(&mut shader.main);
        self.settle_invariance(&mut shader.main);
        self.settle_emitted_outputs(&mut shader.main)?;
        shader.callees.clear();
        std::mem::swap(&mut shader.info, &mut self.info);
        std::mem::swap(&mut shader.source_map, &mut self.sources.map);
        Ok(())
    }

    fn reset(&mut self, words: &[u32], options: &Options) {
        let Info {
            mut constant_data,
            mut bindings,
            mut kinds,
            mut inputs,
            mut outputs,
            ..
        } = std::mem::take(&mut self.info);
        constant_data.clear();
        bindings.clear();
        kinds.clear();
        inputs.clear();
        outputs.clear();
        self.info.inputs = inputs;
        self.info.outputs = outputs;
        self.info.kinds = kinds;
        self.info.constant_data = constant_data;
        self.info.bindings = bindings;
        self.info.wave_size = Some(options.wave_size);
        (self.at, self.work) = (HEADER_WORDS, 0);
        (self.wave_size, self.is_robust) = (options.wave_size as u8, options.robust_buffer_access);
        self.ids.reset(words[3], words.len());
        self.types.reset();
        self.sources.clear();
        self.entry.clear();
        self.decorations.clear();
        self.survey.clear();
        self.structure.clear();
        self.control.clear();
        self.globals.clear();
        self.images.clear();
        self.interface.clear();
        self.locals.clear();
        self.rays = Rays {
            layout: options.instance_layout,
            query_type: None,
        };
        self.mesh = Default::default();
        self.scalars.clear();
        self.pointers.clear();
    }

    /// Makes the instruction at this word the one that errors and new instructions refer to.
    #[inline]
    pub fn move_to(&mut self, at: u32) {
        (self.at, self.nir.source) = (at, 4 * at);
    }

    /// Accounts for work that is about to be done, and stops a shader that has outgrown the limit.
    #[inline]
    pub fn spend(&mut self, work: u32) -> Result {
        self.work += u64::from(work);
        let function = self.nir.function();
        let fits = self.work <= MAX_WORK && !function.is_too_large();
        ensure!(
            fits,
            "inlined and split into scalars, the shader exceeds the limit of {MAX_INSTRUCTIONS} instructions \
             or {MAX_OPERANDS} operands"
        );
        Ok(())
    }

    #[inline]
    pub fn decorated(&self, id: u32) -> Decorated {
        if self.ids.get(id).facts.contains(Facts::DECORATED) {
            self.decorations.of(id)
        } else {
            Decorated::default()
        }
    }

    /// Emits with these flags besides the instruction's own.
    pub fn with_flags<T>(&mut self, flags: Flags, emit: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.nir.flags;
        self.nir.flags |= flags;
        let result = emit(self);
        self.nir.flags = before;
        result
    }
}
