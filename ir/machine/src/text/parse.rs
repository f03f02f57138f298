//! Reads a whole program. What a person would rather leave out gets a default.

use super::instruction::{Names, Statement, temp_name};
use super::{Fault, Parsed, expected, facts, number, phase, words};
use crate::{BlockId, BlockKind, Class, File, Graph, InstId, Op, Program, Pseudo, Temp};
use shc_abi::Stage;
use shc_isa::{self as isa, Config, Target};
use shc_support::{Diagnostic, HashMap, IdVec, without_line_number, without_log_marks};

/// The highest number of a temp or a block.
const MAX_NUMBER: u32 = 1 << 24;

/// The default `float_mode`, which keeps the denormals of halves and doubles.
const FLUSH_32_BIT_DENORMALS: u8 = 0xc0;

struct Block<'a> {
    id: BlockId,
    label: &'a str,
    comment: Option<&'a str>,
    statements: Vec<(&'a str, Statement<'a>)>,
}

fn label(line: &str) -> Option<&str> {
    let label = line.strip_suffix(':').unwrap_or(line);
    label
        .get(..2)
        .filter(|start| start.eq_ignore_ascii_case("bb"))?;
    Some(label)
        .filter(|label| label.len() > 2 && label[2..].bytes().all(|byte| byte.is_ascii_digit()))
}

fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let bare = text
        .split(['\n', '\r'])
        .map(|line| line.split("//").next().unwrap_or(line));
    let trimmed =
        bare.map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
    trimmed
        .map(without_line_number)
        .filter(|line| !line.is_empty())
}

/// If the text is machine IR, the configuration that it names. It is machine IR if it has a block's
/// label, and is not a log with NIR as well.
pub fn machine_text_config(text: &str) -> Option<Result<Config, Diagnostic>> {
    let text = &*without_log_marks(text);
    let is_nir = |line: &str| {
        line.split_once(':').is_some_and(|(_, stage)| {
            stage
                .trim_start()
                .get(..11)
                .is_some_and(|word| word.eq_ignore_ascii_case("MESA_SHADER"))
        })
    };
    (!lines(text).any(is_nir) && lines(text).any(|line| label(line).is_some())).then(|| {
        let text = text.to_ascii_lowercase();
        own_config(&text).map_err(|fault| fault.place(&text))
    })
}

fn find_fact<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    lines(text)
        .filter_map(fact)
        .find(|&(key, _)| key == name)
        .map(|(_, value)| value)
}

fn own_config(text: &str) -> Parsed<'_, Config> {
    let name = find_fact(text, "target");
    let size = find_fact(text, "wave_size");
    let target = name
        .map(|name| {
            name.parse::<Target>()
                .map_err(|fault| Fault(name, fault.message))
        })
        .transpose()?;
    Config::new(target.unwrap_or_default(), size.map_or(Ok(64), number)?)
        .map_err(|fault| Fault(size.unwrap_or(text), fault.message))
}

/// Reads a text into `program`, without validating it. `config` overrides the text's own.
pub fn parse(
    text: &str,
    config: Option<Config>,
    program: &mut Program,
) -> Result<Places, Diagnostic> {
    let text = without_log_marks(text).to_ascii_lowercase();
    let mut reader = Reader {
        text: &text,
        program,
        names: Names::default(),
        places: Places::default(),
    };
    reader.read(config).map_err(|fault| fault.place(&text))?;
    for inst in reader.program.insts.iter_mut() {
        if inst
            .op
            .hardware()
            .is_some_and(|op| op.is(isa::Flags::WMMA | isa::Flags::MFMA))
        {
            inst.flags |= crate::InstFlags::ACCUMULATES;
            reader.program.has_matrices = true;
        }
        let row = inst.op.hardware().map(isa::Op::info);
        reader.program.has_images |= row.is_some_and(|row| row.image.is_some());
    }
    Ok(reader.places)
}

/// Where in the text each part of the program stands, for messages.
#[derive(Default)]
pub struct Places {
    /// The byte offset of each instruction.
    pub insts: IdVec<InstId, usize>,
    /// The byte offset of each block's label.
    pub blocks: IdVec<BlockId, usize>,
}

struct Reader<'a, 'b> {
    text: &'a str,
    program: &'b mut Program,
    names: Names<'a>,
    places: Places,
}

/// A `key: value` line. `v1: %a = ...` is none.
fn fact(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':').filter(|_| label(line).is_none())?;
    let is_key = key
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        && !key.is_empty();
    is_key.then(|| (key, value.trim()))
}

fn block_id(label: &str) -> Parsed<'_, BlockId> {
    let id = label
        .strip_prefix("bb")
        .and_then(|digits| digits.parse().ok());
    id.filter(|&id| id < MAX_NUMBER)
        .map(BlockId)
        .ok_or_else(|| expected("a block such as BB1", label))
}

impl<'a> Reader<'a, '_> {
    fn offset(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    fn read(&mut self, config: Option<Config>) -> Parsed<'a, ()> {
        let config = config.map_or_else(|| own_config(self.text), Ok)?;

        self.program.reset(config);
        self.program.stage = Stage::compute([config.wave_size, 1, 1]);
        self.program.float_mode = FLUSH_32_BIT_DENORMALS;

        let blocks = self.split()?;
        self.declare_temps(&blocks, find_fact(self.text, "lane_masks").unwrap_or(""))?;
        let last = blocks.last().ok_or_else(|| {
            Fault(
                self.text,
                "no machine IR here: a block starts with a label such as `BB0`".into(),
            )
        })?;
        self.program
            .blocks
            .resize(last.id.0 as usize + 1, Default::default());
        self.places.blocks.refill(self.program.blocks.len(), 0);
        for (index, block) in blocks.iter().enumerate() {
            self.build(block, blocks.get(index + 1).map(|next| next.id), &blocks)?;
        }
        self.link(&blocks)?;
        self.program.phase = phase::settle(self.program, find_fact(self.text, "after_pass"))?;
        Ok(())
    }

    /// Whatever stands above the first label and is no known fact is a title.
    fn split(&mut self) -> Parsed<'a, Vec<Block<'a>>> {
        let hardware = isa::Op::ALL.iter().flat_map(|&op| {
            [
                (op.mnemonic(self.program.config.target), op.into()),
                (op.name(), op.into()),
            ]
        });
        let pseudo =
            Pseudo::all(self.program.config.wave_size as u8).map(|op| (op.name(), op.into()));
        let ops: HashMap<&str, Op> = hardware.chain(pseudo).collect();
        let mut blocks: Vec<Block> = Vec::new();
        for line in lines(self.text) {
            match (label(line), fact(line), blocks.last_mut()) {
                (Some(label), _, last) => {
                    let id = block_id(label)?;
                    if last.map_or(id != BlockId(0), |last| last.id >= id) {
                        return Err(Fault(
                            label,
                            "blocks are numbered upwards from BB0, and a text holds one program"
                                .into(),
                        ));
                    }
                    blocks.push(Block {
                        id,
                        label,
                        comment: None,
                        statements: Vec::new(),
                    });
                }
                (_, Some((key, value)), last) => match facts::read(self.program, key, value) {
                    Err(Fault(at, _)) if last.is_none() && std::ptr::eq(at, key) => {}
                    outcome => outcome?,
                },
                (.., None) => {}
                (.., Some(block)) if line.starts_with("/*") => block.comment = Some(line),
                (.., Some(block)) => block.statements.push((line, Statement::new(line, &ops)?)),
            }
        }
        Ok(blocks)
    }

    /// A temp keeps its number, since the order of temps decides the allocator's ties. Named temps
    /// come after all numbered ones.
    fn declare_temps(&mut self, blocks: &[Block<'a>], masks: &'a str) -> Parsed<'a, ()> {
        let config = self.program.config;
        let mut declared = Vec::new();
        for (_, statement) in blocks.iter().flat_map(|block| &block.statements) {
            for (index, name) in statement
                .defs
                .iter()
                .enumerate()
                .filter_map(|(index, def)| Some((index, temp_name(def.1)?)))
            {
                declared.push((
                    name[1..]
                        .parse::<u32>()
                        .ok()
                        .filter(|id| (1..MAX_NUMBER).contains(id)),
                    name,
                    statement.class(index, config)?,
                ));
            }
        }
        let numbered = declared
            .iter()
            .filter_map(|&(id, ..)| id)
            .max()
            .unwrap_or(0);
        self.program.temps.resize(numbered as usize + 1, Class::S1);
        for (id, name, class) in declared {
            if !self.names.contains_key(name) {
                let temp = id.map_or_else(|| self.program.temps.push(class), Temp);
                self.program.temps[temp] = class;
                self.names.insert(name, temp);
            }
        }
        for temp in words(masks).filter_map(|name| self.names.get(name)) {
            if self.program.temps[*temp] == Class::scalar(config.mask_dwords()) {
                self.program.temps[*temp].file = File::Mask;
            }
        }
        Ok(())
    }

    fn build(
        &mut self,
        block: &Block<'a>,
        next: Option<BlockId>,
        blocks: &[Block],
    ) -> Parsed<'a, ()> {
        let (mut insts, mut targets, mut scc) = (Vec::new(), Vec::new(), None);
        for (line, statement) in &block.statements {
            let built = statement.build(self.program, &self.names, &mut scc)?;
            insts.extend(built.implied_write);
            insts.push(built.inst);
            let offset = self.offset(line);
            self.places.insts.resize(self.program.insts.len(), offset);
            for label in built.targets {
                let id = block_id(label)?;
                if !statement.op.is_branch()
                    || targets.len() == 2
                    || blocks.binary_search_by_key(&id, |block| block.id).is_err()
                {
                    return Err(Fault(
                        label,
                        "a branch names one or two blocks that exist".into(),
                    ));
                }
                targets.push(id);
            }
        }
        // A block that is not ended goes on to the next, as does a branch that is not taken.
        let ending = insts
            .last()
            .map(|&last| self.program.op(last))
            .filter(|&op| op.is_branch() || op == isa::Op::s_endpgm);
        if ending.is_none() {
            if let Some((last, _)) = block.statements.last().filter(|_| !targets.is_empty()) {
                return Err(Fault(
                    last,
                    "a branch ends its block, so this needs a label above it".into(),
                ));
            }
            insts.push(self.program.new_inst(
                next.map_or(isa::Op::s_endpgm.into(), |_| Op::from(Pseudo::Branch)),
                &[],
                &[],
            ));
        }
        let is_conditional = ending.is_some_and(|op| op.is_branch() && op != Pseudo::Branch);
        targets.extend(next.filter(|_| ending.is_none() || (is_conditional && targets.len() == 1)));
        targets.reverse();
        self.program.set_succs(block.id, &targets, Graph::Linear);

        let op = |inst: &InstId| self.program.op(*inst);
        if block.comment.is_none()
            && !self.names.is_empty()
            && !insts.iter().any(|inst| op(inst) == Pseudo::LogicalStart)
        {
            let start = insts
                .iter()
                .take_while(|inst| op(inst).is_phi() || op(inst) == Pseudo::StartProgram)
                .count();
            insts.insert(
                insts.len() - 1,
                self.program.new_inst(Pseudo::LogicalEnd, &[], &[]),
            );
            insts.insert(start, self.program.new_inst(Pseudo::LogicalStart, &[], &[]));
        }
        self.places.blocks[block.id] = self.offset(block.label);
        self.places
            .insts
            .resize(self.program.insts.len(), self.places.blocks[block.id]);
        self.program.set_insts(block.id, &insts);
        Ok(())
    }

    /// Without a comment that lists others, lanes come from where the wave does.
    fn link(&mut self, blocks: &[Block<'a>]) -> Parsed<'a, ()> {
        self.program.link_preds(Graph::Linear);
        for block in blocks {
            let fields = || {
                block
                    .comment
                    .unwrap_or("")
                    .split('/')
                    .filter_map(|field| field.split_once(':'))
            };
            let field = |name| {
                fields()
                    .find(|(key, _)| key.contains(name))
                    .map(|(_, value)| value)
            };
            let preds = match field("logical") {
                Some(list) => words(list)
                    .filter(|word| *word != "*")
                    .map(block_id)
                    .collect::<Result<_, _>>()?,
                None => self.program.preds(block.id, Graph::Linear).to_vec(),
            };
            for pred in preds {
                if pred.0 as usize >= self.program.blocks.len()
                    || self.program.succs(pred, Graph::Logical).len() == 2
                {
                    return Err(Fault(
                        block.label,
                        format!("{pred} does not exist, or has two logical successors already"),
                    ));
                }
                self.program.add_edge(pred, block.id, Graph::Logical);
            }
            for word in
                words(field("kind").unwrap_or("")).filter(|word| !matches!(*word, "uniform" | "*"))
            {
                let kind = BlockKind::from_name(&word.to_uppercase().replace('-', "_"));
                self.program.blocks[block.id].kind |=
                    kind.ok_or_else(|| expected("a kind of block", word))?;
            }
        }
        self.program.link_preds(Graph::Logical);
        Ok(())
    }
}
