//! What a mistyped name may have meant.

/// The most similar of the known names, if any is close.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 64;
    let close = word.len() / 4 + 1;
    let distances = known
        .into_iter()
        .filter(|_| word.len() <= LONGEST_NAME)
        .map(|name| (strsim::damerau_levenshtein(word, name), name));
    distances
        .min()
        .filter(|&(distance, _)| distance <= close)
        .map(|(_, name)| name)
}
