//! Reads a test's file: the lines at its top, the input, and the expected output.

use crate::launch::Launch;
use shc::{Config, Options, Target};
use std::str::FromStr;

/// What the passes are to do with the input.
#[derive(Clone, Copy)]
pub enum Verdict {
    Gives,
    Refuses,
}

impl Verdict {
    /// The line between the input and what is expected.
    pub fn divider(self) -> &'static str {
        match self {
            Self::Gives => "// gives:\n",
            Self::Refuses => "// refuses:\n",
        }
    }
}

pub struct Case<'a> {
    /// All above the divider.
    pub text: &'a str,
    pub verdict: Verdict,
    pub expected: &'a str,
    pub passes: Vec<&'a str>,
    pub options: Options,
    pub launch: Launch,
    /// Those on which the input is launched.
    pub configs: Vec<Config>,
    target: Option<Target>,
    wave_size: Option<u32>,
}

pub fn parsed<T: FromStr>(word: &str) -> Result<T, String> {
    let parsed = word.trim().parse();
    parsed.map_err(|_| format!("cannot read `{word}`"))
}

impl<'a> Case<'a> {
    pub fn parse(pass: &'a str, whole: &'a str) -> Result<Self, String> {
        let verdict = if whole.contains(Verdict::Refuses.divider()) {
            Verdict::Refuses
        } else {
            Verdict::Gives
        };
        let (text, expected) = whole.split_once(verdict.divider()).unwrap_or((whole, ""));
        let mut case = Self {
            text,
            verdict,
            expected,
            passes: vec![pass],
            options: Options::default(),
            launch: Launch::default(),
            configs: Vec::new(),
            target: None,
            wave_size: None,
        };
        case.options.validate = true;

        let mut comments = text.lines().map_while(|line| line.strip_prefix("//"));
        let title = comments.next().unwrap_or_default().trim();
        if !title.ends_with('.') || title.split(' ').count() < 4 {
            return Err("the first line must be a comment with a whole sentence".into());
        }
        for (key, value) in comments.filter_map(|line| line.split_once(':')) {
            case.read_line(key.trim(), value)?;
        }
        if !case.passes.contains(&pass) {
            return Err(format!("`passes:` lacks `{pass}`, the folder's pass"));
        }
        case.choose_configs()?;
        Ok(case)
    }

    fn read_line(&mut self, key: &str, value: &'a str) -> Result<(), String> {
        match key.split(' ').collect::<Vec<_>>()[..] {
            ["passes"] => self.passes = value.split(',').map(str::trim).collect(),
            ["options"] => {
                for option in value.split_whitespace() {
                    self.set(option)?;
                }
            }
            ["groups"] => self.launch.groups = Some(parsed(value)?),
            ["buffer", binding] => self.launch.fill(parsed(binding)?, value)?,
            ["expect", binding] => self.launch.expect(parsed(binding)?, value)?,
            // Prose starts with a capital, or has more words before its colon.
            [word] | [word, _] if word.starts_with(char::is_lowercase) => {
                return Err(format!("there is no line `// {key}:`"));
            }
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, option: &str) -> Result<(), String> {
        let options = &mut self.options;
        match option.split_once('=').unwrap_or((option, "")) {
            ("target", name) => self.target = Some(parsed(name)?),
            ("wave", size) => self.wave_size = Some(parsed(size)?),
            ("max-vgprs", count) => options.max_vgprs = Some(parsed(count)?),
            ("max-sgprs", count) => options.max_sgprs = Some(parsed(count)?),
            ("branch-range", dwords) => options.branch_range = Some(parsed(dwords)?),
            ("skip", names) => options.skip = names.split(',').map(String::from).collect(),
            ("hsa", "") => options.hsa = true,
            ("no-optimize", "") => options.optimize = false,
            ("always-compact", "") => options.always_compact = true,
            _ => return Err(format!("there is no option `{option}`")),
        }
        Ok(())
    }

    fn choose_configs(&mut self) -> Result<(), String> {
        let own = |key| {
            let mut lines = self.text.lines();
            lines.find_map(|line| line.trim().strip_prefix(key))
        };
        let target = self.target.or(own("target:").map(parsed).transpose()?);
        let wave_size = self
            .wave_size
            .or(own("wave_size:").map(parsed).transpose()?);
        let usual = Config::default();
        let config = Config::new(
            target.unwrap_or(usual.target),
            wave_size.unwrap_or(usual.wave_size),
        );
        self.options.config = config.map_err(|fault| fault.to_string())?;

        // Launch arguments are laid out for one configuration, and so is all that follows them.
        let is_portable = own("shader:").is_some() && own("args:").is_none();
        let is_open = |config: &Config| {
            is_portable
                && *config != self.options.config
                && target.is_none_or(|target| target == config.target)
                && wave_size.is_none_or(|size| size == config.wave_size)
        };
        self.configs = Config::ALL.into_iter().filter(is_open).collect();
        self.configs.push(self.options.config);
        Ok(())
    }
}
