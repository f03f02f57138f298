//! What a mistyped name may have meant.

/// The most similar of the known names, if any is close.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 64;
    let close = word.len() / 4 + 1;
    let distances = known
        .into_iter()
        .filter(|name| word.len() <= LONGEST_NAME && unmatched(word, name) <= close)
        .map(|name| (strsim::damerau_levenshtein(word, name), name));
    distances
        .min()
        .filter(|&(distance, _)| distance <= close)
        .map(|(_, name)| name)
}

/// The letters of one text that the other has no match for, whatever their order. Each takes an
/// edit, and counting them is far quicker than finding the edits.
fn unmatched(word: &str, name: &str) -> usize {
    let mut spare = [0u32; 256];
    word.bytes()
        .for_each(|letter| spare[usize::from(letter)] += 1);
    let mut matched = 0;
    for letter in name.bytes().filter(u8::is_ascii) {
        let count = &mut spare[usize::from(letter)];
        matched += usize::from(*count > 0);
        *count = count.saturating_sub(1);
    }
    let letters = |text: &str| text.bytes().filter(u8::is_ascii).count();
    letters(word).max(letters(name)) - matched
}
