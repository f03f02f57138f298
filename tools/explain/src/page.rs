//! One page that needs nothing else: four listings linked line to line, the register pressure, and
//! the CFGs.
//!
//! A row lists, for its own column and those to its left, the lines that it comes from. All that
//! the shader says goes through `encode_text` into an element's content, and none of it into an
//! attribute, a style or the script.

use crate::table::printable;
use crate::{Explanation, graphs};
use html_escape::encode_text;
use shc::research::Divergence;
use shc::research::machine::{Bank, InstId};
use shc::research::nir::{ConstructKind, Value};
use shc_support::HashMap;

/// The rows of each table in the page's report.
const REPORT_ROWS: usize = 24;

/// The line of the NIR listing on which each value is defined.
type NirLines = HashMap<Value, usize>;

impl Explanation {
    /// An HTML page that needs no other file, in which source, IR and assembly are linked.
    pub fn page(&self, title: &str) -> String {
        let (nir, lines) = self.nir_column();
        let cfgs = graphs::GRAPHS.map(|(graph, name, meaning)| {
            let svg = graphs::svg(&self.record.allocated, graph);
            format!("<section><h2>The {name} CFG <small>{meaning}</small></h2><div>{svg}</div></section>")
        });
        format!(
            include_str!("page.html"),
            title = encode_text(&printable(title)),
            config = self.binary.config,
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            charts = [Bank::Vgpr, Bank::Agpr, Bank::Sgpr]
                .map(|bank| self.chart(bank))
                .concat(),
            source = self.source_column(),
            nir = nir,
            machine = self.machine_column(&lines),
            assembly = self.assembly_column(&lines),
            report = encode_text(&self.report(title, REPORT_ROWS)),
            cfgs = cfgs.concat(),
        )
    }

    fn source_column(&self) -> String {
        let lines = self.source.lines.iter().enumerate();
        lines
            .map(|(index, (margin, text))| {
                row(&format!("s{index}"), &[format!("s{index}")], margin, text)
            })
            .collect()
    }

    fn nir_column(&self) -> (String, NirLines) {
        let shader = &self.record.lowered;
        let function = &self.record.lowered.main;
        let divergence = Divergence::of(function);
        let text = shader
            .with_divergence(|value| divergence.is_divergent(value))
            .to_string();
        let text: Vec<&str> = text
            .lines()
            .skip_while(|line| !line.starts_with("impl "))
            .collect();
        let starting = |starts: &'static [&str]| {
            let text = &text;
            (0..text.len()).rev().filter(move |&at| {
                starts
                    .iter()
                    .any(|start| text[at].trim_start().starts_with(start))
            })
        };
        // The constants, which belong to no block, are listed first; so the rest is counted from
        // the end.
        let lines: NirLines = function
            .values()
            .rev()
            .zip(starting(&["con ", "div ", "@"]))
            .collect();
        let conditions =
            function
                .constructs
                .iter()
                .rev()
                .filter_map(|construct| match construct.kind {
                    ConstructKind::If { condition, .. } => Some(condition),
                    _ => None,
                });
        let defined = lines.iter().map(|(&value, &line)| (line, value));
        let values: HashMap<usize, Value> =
            defined.chain(starting(&["if "]).zip(conditions)).collect();
        let rows = text.iter().enumerate().map(|(at, text)| {
            let links = values
                .get(&at)
                .map(|&value| self.links_of_value(value, &lines))
                .unwrap_or_default();
            row(&format!("n{at}"), &links, "", &text.replace("    ", " "))
        });
        (rows.collect(), lines)
    }

    fn links_of_value(&self, value: Value, lines: &NirLines) -> Vec<String> {
        let source = self
            .source
            .span(&self.record.lowered.main, value)
            .and_then(|span| span.line);
        source
            .map(|line| format!("s{line}"))
            .into_iter()
            .chain(lines.get(&value).map(|at| format!("n{at}")))
            .collect()
    }

    fn links_of_inst(&self, inst: InstId, lines: &NirLines) -> Vec<String> {
        let value = self.record.origins.of_inst(inst);
        let mut links = value
            .map(|value| self.links_of_value(value, lines))
            .unwrap_or_default();
        links.push(format!("m{}", inst.0));
        links
    }

    fn machine_column(&self, lines: &NirLines) -> String {
        let program = &self.record.allocated;
        let mut rows = String::new();
        let demands: HashMap<_, _> = self
            .points()
            .map(|(_, inst)| (inst, self.record.liveness.inst_demand[inst]))
            .collect();
        for block in program.blocks.ids() {
            rows += &row(&block.to_string(), &[], "", &format!("{block}:"));
            for &inst in program.block_insts(block) {
                let vgprs = demands
                    .get(&inst)
                    .map(|demand| demand[Bank::Vgpr].to_string())
                    .unwrap_or_default();
                let text = format!("  {}", program.display_inst(inst));
                rows += &row(
                    &format!("m{}", inst.0),
                    &self.links_of_inst(inst, lines),
                    &vgprs,
                    &text,
                );
            }
        }
        rows
    }

    fn assembly_column(&self, lines: &NirLines) -> String {
        let rows = self.assembly.iter().enumerate().map(|(index, line)| {
            let links: Vec<_> = line
                .origins
                .iter()
                .flat_map(|&inst| self.links_of_inst(inst, lines))
                .collect();
            row(&format!("a{index}"), &links, "", &line.text)
        });
        rows.collect()
    }

    /// A bar for each instruction, which links to it.
    fn chart(&self, bank: Bank) -> String {
        let most = self.record.liveness.demand[bank];
        let limit = self.limits().0[bank];
        if most == 0 {
            return String::new();
        }
        let bar = |(x, (_, inst)): (usize, (_, InstId))| {
            let height = self.record.liveness.inst_demand[inst][bank];
            let class = if height > limit {
                r#" class="over""#
            } else {
                ""
            };
            format!(
                r##"<a href="#m{}"><path{class} d="M{x} {most}v-{height}h1v{height}"/></a>"##,
                inst.0
            )
        };
        format!(
            r#"<figure><figcaption>{} pressure<br><small>peak {most}, limit {limit}</small></figcaption><svg viewBox="0 0 {} {most}" preserveAspectRatio="none">{}</svg></figure>"#,
            bank.name(),
            self.points().count(),
            self.points().enumerate().map(bar).collect::<String>(),
        )
    }
}

fn row(id: &str, links: &[String], margin: &str, text: &str) -> String {
    let links = links.join(" ");
    let text = printable(&text.replace('\t', "    "));
    format!(
        "<p id=\"{id}\" data-from=\"{links}\"><i>{margin}</i>{}</p>\n",
        encode_text(&text)
    )
}
