//! The ways to take an input through the passes: all of them or some, watched or not.

use crate::pass::{Form, Pass};
use crate::{Assumption, Binary, Compiler, Error, Input, Options, Statistics, registers};
use shc_machine::{Bank, Program};
use shc_machine_passes::Usage;
use std::fmt::Display;

/// Does one pass.
pub(crate) type Runner<'a> = &'a mut dyn FnMut(&mut Compiler, Pass, &Options) -> Result<(), Error>;

impl Compiler {
    /// A compiler that holds no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same input and options always give the same bytes.
    pub fn compile(&mut self, input: Input, options: &Options) -> Result<Binary, Error> {
        self.compile_traced(input, options, &mut |_, _| {})
    }

    /// Calls `observer` after each of [`PASSES`](crate::PASSES) that runs, with its name and the
    /// program as it left it. That text can be edited, and compiled on from there.
    pub fn compile_observed(
        &mut self,
        input: Input,
        options: &Options,
        observer: &mut dyn FnMut(&'static str, &dyn Display),
    ) -> Result<Binary, Error> {
        self.compile_traced(input, options, &mut |name, program| {
            if crate::PASSES.iter().any(|pass| pass.name == name) {
                observer(name, program);
            }
        })
    }

    /// As [`compile_observed`](Self::compile_observed), and also calls `observer` after each member
    /// of a group. The call for the group follows that for its last member.
    pub fn compile_traced(
        &mut self,
        input: Input,
        options: &Options,
        observer: &mut dyn FnMut(&'static str, &dyn Display),
    ) -> Result<Binary, Error> {
        self.drive(input, options, &mut |compiler, pass, options| {
            compiler.run(pass, options)?;
            observer(pass.name(), &compiler.display(pass));
            Ok(())
        })?;
        self.binary()?.permitted_by(options)
    }

    /// Runs only these passes or groups, and gives the program's text. No pass that a later one
    /// needs may be missing. If the first is `link`, NIR text may hold both stages of a pipeline.
    pub fn run_passes(
        &mut self,
        input: Input,
        options: &Options,
        passes: &[&str],
    ) -> Result<String, Error> {
        if let (Input::NirText(text), ["link", ..]) = (input, passes) {
            let shaders = self.parse_and_link(text, options)?;
            let run = |shader| self.run_passes(Input::Nir(shader), options, passes);
            return shaders.iter().map(run).collect();
        }
        let mut done = self.read(input, options)?;
        for (index, name) in passes.iter().enumerate() {
            let named = Pass::named(name)?;
            // Nothing checks that text is in LCSSA form, so a dump that says so is closed again.
            if index == 0 && named.may_take(Form::Lcssa).is_ok() && self.claims_lcssa(done) {
                self.run(Pass::Lcssa, options)?;
                done = Pass::Lcssa;
            }
            named.may_take(done.form())?;
            for pass in named.with_members() {
                if pass != named && pass.is_named_in(&options.skip) {
                    continue;
                }
                self.step(pass, input, options, &mut Self::run)?;
            }
            done = named;
        }
        Ok(self.display(done).to_string())
    }

    fn claims_lcssa(&self, done: Pass) -> bool {
        let stated = self.shader.info.after_pass.as_deref().map(Pass::named);
        done.form() == Form::Lowered
            && matches!(stated, Some(Ok(pass)) if pass.form() == Form::Lcssa)
    }

    /// What the last compile, or the last run of passes, has assumed of its input.
    pub fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    /// Takes the input through the passes that it has still to go through.
    pub(crate) fn drive(
        &mut self,
        input: Input,
        options: &Options,
        run: Runner,
    ) -> Result<(), Error> {
        let done = self.begin(input, options, run)?;
        self.run_until(done, Pass::Emit, input, options, run)
    }

    /// Reads the input, and gives the last pass that it has been through.
    pub(crate) fn begin(
        &mut self,
        input: Input,
        options: &Options,
        run: Runner,
    ) -> Result<Pass, Error> {
        for name in &options.skip {
            Pass::named(name)?.may_be_skipped()?;
        }
        let done = self.read(input, options)?;
        // Any NIR is shown and checked as it was read, however far it has come.
        if done < Pass::Select {
            self.step(Pass::Read, input, options, run)?;
        }
        Ok(done)
    }

    /// Runs the passes after `done` and up to `last`.
    pub(crate) fn run_until(
        &mut self,
        done: Pass,
        last: Pass,
        input: Input,
        options: &Options,
        run: Runner,
    ) -> Result<(), Error> {
        for pass in Pass::all().filter(|&pass| done < pass && pass <= last) {
            if !pass.is_named_in(&options.skip) && !pass.outermost().is_named_in(&options.skip) {
                self.step(pass, input, options, run)?;
            }
        }
        Ok(())
    }

    /// Gathers what the passes have left, once all have run.
    pub(crate) fn binary(&self) -> Result<Binary, Error> {
        let Program {
            config,
            resources,
            ref args,
            stage,
            ..
        } = self.program;
        let Usage {
            sgprs,
            vgprs,
            agprs,
            waves,
        } = Usage::of(&self.program);
        let statistics = Statistics {
            instructions: self.output.instructions,
            code_size: 4 * self.output.code_words as u32,
            sgprs,
            vgprs,
            agprs,
            shared_vgprs: resources.shared_vgprs,
            spilled_sgprs: resources.spilled[Bank::Sgpr],
            spilled_vgprs: resources.spilled[Bank::Vgpr],
            lds: resources.lds_bytes,
            scratch: resources.scratch_bytes,
            waves,
        };
        let registers = registers::encode(&self.program, &statistics)?;
        Ok(Binary {
            config,
            words: self.output.words.clone(),
            data_start: self.output.data_start,
            args: args.clone(),
            bindings: self.program.bindings.clone(),
            kinds: self.program.kinds.clone(),
            relocations: self.output.relocations.clone(),
            kernargs: self.program.kernargs.clone(),
            interface: self.program.interface.clone(),
            workgroup_size: stage.workgroup_size(),
            rsrc: registers.rsrc,
            tmpring_size: registers.tmpring_size,
            dispatch_initiator: registers.dispatch_initiator,
            statistics,
            assumptions: self.assumptions.clone(),
        })
    }
}
