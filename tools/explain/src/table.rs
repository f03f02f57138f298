//! Text in columns.

/// A cell is cut to this many characters.
const WIDEST: usize = 72;

/// Without what a terminal would act on.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The first `limit` rows under their headings, and a count of the rest. An empty column is left
/// out.
pub fn table(headings: &[&str], rows: &[Vec<String>], limit: usize) -> String {
    let shown = &rows[..rows.len().min(limit)];
    let width = |column: usize| {
        shown
            .iter()
            .map(|row| row[column].chars().count().min(WIDEST))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let headings: Vec<String> = headings.iter().map(|&heading| heading.into()).collect();
    let mut text = String::new();
    for row in std::iter::once(&headings).chain(shown) {
        let mut line = String::new();
        for ((cell, heading), &width) in row
            .iter()
            .zip(&headings)
            .zip(&widths)
            .filter(|(_, width)| **width > 0)
        {
            line += &format!("  {:1$.WIDEST$}", printable(cell), width.max(heading.len()));
        }
        text = text + line.trim_end() + "\n";
    }
    if shown.len() < rows.len() {
        text += &format!(
            "  and {} more, which `--all` lists\n",
            rows.len() - shown.len()
        );
    }
    text
}

/// `1 wave`, `2 waves`.
pub fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
