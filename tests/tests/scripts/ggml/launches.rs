//! Reads the table of launches, whose head explains its notation.

const TABLE: &str = include_str!("launches.txt");

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub groups: [u32; 3],
    pub push_constants: Vec<u32>,
    /// Whether the first two push constants are to hold a buffer's address.
    pub takes_address: bool,
    pub positive: bool,
    pub endless: bool,
    /// Buffers that hold indices: each with its one value, or with none if it counts up.
    pub indices: Vec<(usize, Option<u32>)>,
}

fn number(text: &str) -> u32 {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).unwrap(),
        None if text.contains('.') => text.parse::<f32>().unwrap().to_bits(),
        None => text.parse().unwrap(),
    }
}

fn list<const N: usize>(text: &str, separator: char) -> [u32; N] {
    text.trim()
        .split(separator)
        .map(number)
        .collect::<Vec<_>>()
        .try_into()
        .unwrap()
}

/// `n / divisor` is `(mul_high(n, multiplier) + n) >> shift`.
fn divider(divisor: u32) -> [u32; 2] {
    let power = u64::from(divisor.next_power_of_two());
    [
        (((power - u64::from(divisor)) << 32) / u64::from(divisor) + 1) as u32,
        power.ilog2(),
    ]
}

impl Launch {
    fn read(groups: &str, words: &str) -> Self {
        let mut launch = Self {
            groups: list(groups, ' '),
            ..Self::default()
        };
        for word in words.split_whitespace() {
            let push = &mut launch.push_constants;
            if let Some(divisors) = word.strip_prefix("//") {
                let [a, b, c] = list(divisors, ',').map(divider);
                push.extend([a[0], b[0], c[0], a[1] | b[1] << 8 | c[1] << 16]);
            } else if let Some(divisor) = word.strip_prefix('/') {
                push.extend(divider(number(divisor)));
            } else if word.starts_with('[') {
                let [a, b, c, d] = list(word.trim_matches(['[', ']']), ',');
                push.extend([a, b, c, d, 1, a, a * b, a * b * c]);
            } else if let Some((buffer, value)) = word.split_once('=') {
                launch.indices.push((
                    number(buffer) as usize,
                    (value != "..").then(|| number(value)),
                ));
            } else if word == "@" {
                push.extend([0, 0]);
                launch.takes_address = true;
            } else if word == "positive" {
                launch.positive = true;
            } else if word == "endless" {
                launch.endless = true;
            } else {
                push.push(number(word));
            }
        }
        launch
    }

    pub fn all_of(kernel: &str) -> Vec<Self> {
        let table = TABLE.replace("\n ", " ");
        let rows = table
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let rows: Vec<[&str; 3]> = rows
            .map(|row| row.split('|').collect::<Vec<_>>().try_into().unwrap())
            .collect();
        let fit = |names: &str| {
            names
                .split_whitespace()
                .filter(|name| kernel.starts_with(name))
                .map(str::len)
                .max()
        };
        let best = rows.iter().map(|[names, ..]| fit(names)).max().flatten();
        let rows = rows
            .iter()
            .filter(|[names, ..]| best.is_some() && fit(names) == best);
        rows.map(|[_, groups, words]| Self::read(groups, words))
            .collect()
    }
}
