//! What the targets share.

use shc::{Compiler, Config, Error, Input, Options};

/// The input's length picks the configuration, so that ordinary files are seeds as they are.
pub fn config_for(data: &[u8]) -> Config {
    Config::ALL[data.len() / 4 % Config::ALL.len()]
}

/// The compiler may refuse the input, but none of its own checks may fail.
pub fn compile(input: Input, config: Config) {
    let mut options = Options::new(config);
    options.validate = true;
    options.allow_assumptions = true;
    match Compiler::new().compile(input, &options) {
        Ok(_) | Err(Error::Input(_)) => {}
        Err(bug) => panic!("{bug}"),
    }
}
