//! The page: its links, that it is safe to open, and how it behaves in a browser.

use crate::*;
use pretty_assertions::assert_eq;
use std::process::Command;

const MARKUP: &str =
    "</p><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">";

struct Row<'a> {
    id: &'a str,
    links: Vec<&'a str>,
    is_linked: bool,
    text: &'a str,
}

fn page_rows(page: &str) -> Vec<Row<'_>> {
    fn row(line: &str) -> Option<Row<'_>> {
        let (tag, rest) = line.strip_prefix("<p ")?.split_once('>')?;
        let values: Vec<_> = tag.split('"').collect();
        let text = rest.split_once("</i>")?.1.strip_suffix("</p>")?.trim();
        Some(Row {
            id: values[1],
            links: values[3].split(' ').collect(),
            is_linked: tag.contains("linked"),
            text,
        })
    }
    page.lines().filter_map(row).collect()
}

/// Each vector instruction leads to a machine instruction that is a pseudo-op or writes the same
/// register.
#[track_caller]
pub fn assert_vector_code_is_linked(page: &str) {
    let rows = page_rows(page);
    let by_id: std::collections::HashMap<_, _> =
        rows.iter().map(|row| (row.id, row.text)).collect();
    // The others are hazard fixes, or were made of two instructions after allocation.
    let is_own = |text: &str| {
        text.starts_with("v_") && !text.starts_with("v_nop") && !text.starts_with("v_cmpx")
    };
    for row in rows
        .iter()
        .filter(|row| row.id.starts_with('a') && is_own(row.text))
    {
        let origin = row.links.iter().find(|link| link.starts_with('m'));
        let origin = by_id[origin.unwrap_or_else(|| panic!("`{}` has no origin", row.text))];
        let (results, rest) = origin.split_once(" = ").unwrap_or(("", origin));
        let written = row
            .text
            .split([' ', ','])
            .nth(1)
            .and_then(|reg| reg.strip_prefix('v')?.parse::<u32>().ok());
        if let Some(number) = written.filter(|_| !rest.starts_with("p_")) {
            assert!(
                results.contains(&format!(":v[{number}]")),
                "`{}` is not `{origin}`",
                row.text
            );
        }
    }
}

/// The first word after any `=` of the rows that come from the source's line with `source` in it.
fn made_from<'a>(rows: &[Row<'a>], source: &str, column: char) -> Vec<&'a str> {
    let line = rows
        .iter()
        .find(|row| row.text.contains(source))
        .unwrap()
        .id;
    let made = rows
        .iter()
        .filter(|row| row.id.starts_with(column) && row.links.contains(&line));
    made.map(|row| {
        row.text
            .split_once(" = ")
            .map_or(row.text, |(_, op)| op)
            .split(' ')
            .next()
            .unwrap()
    })
    .collect()
}

#[test]
fn a_line_leads_through_every_stage() {
    for (target, wave_size, load) in [
        (Target::Gfx900, 64, "buffer_load_dword"),
        (Target::Gfx1100, 32, "buffer_load_b32"),
    ] {
        let page = explain(COLLATZ, &options(target, wave_size)).page("collatz");
        let rows = page_rows(&page);
        assert!(made_from(&rows, "%7 = @load_ssbo", 'n').contains(&"@load_ssbo"));
        assert!(made_from(&rows, "%7 = @load_ssbo", 'm').contains(&"buffer_load_dword"));
        assert!(made_from(&rows, "%7 = @load_ssbo", 'a').contains(&load));
        assert!(made_from(&rows, "%22 = @shuffle", 'a').contains(&"ds_bpermute_b32"));
        assert_vector_code_is_linked(&page);
    }
}

#[test]
fn paired_and_spilled_code_keeps_its_links() {
    let mut options = options(Target::Gfx1100, 32);
    options.max_vgprs = Some(16);
    let page = explain(
        &many_sums(20, "workgroup_size: 64, 1, 1").replace("imul", "fmul"),
        &options,
    )
    .page("sums");
    let rows = page_rows(&page);
    let linked_to = |start: &str, stage: char| -> Vec<usize> {
        let own = rows
            .iter()
            .filter(|row| row.id.starts_with('a') && row.text.starts_with(start));
        let mut counts: Vec<_> = own
            .map(|row| {
                row.links
                    .iter()
                    .filter(|link| link.starts_with(stage))
                    .count()
            })
            .collect();
        counts.dedup();
        counts
    };
    assert_eq!(
        [linked_to("v_dual", 'm'), linked_to("scratch_", 's')],
        [[2], [1]]
    );
    assert_vector_code_is_linked(&page);
}

fn page_with_markup() -> String {
    explain(
        &COLLATZ.replace("// the value", &format!("// {MARKUP}")),
        &Options::default(),
    )
    .page(MARKUP)
}

#[test]
fn what_the_shader_says_stays_text() {
    let page = page_with_markup();
    assert_eq!(
        ["<script", "<img", "http:", "https:"].map(|tag| page.matches(tag).count()),
        [1, 0, 0, 0]
    );
    // The title, the heading, the source and the report.
    assert_eq!(page.matches("&lt;img src=x").count(), 4);
}

#[test]
#[ignore = "needs Chromium"]
fn a_click_in_a_browser_marks_the_line_in_every_column() {
    let folder = tempfile::tempdir().unwrap();
    let page = page_with_markup();
    let load = page_rows(&page)
        .iter()
        .find(|row| row.text.starts_with("buffer_load_dword"))
        .unwrap()
        .id;
    let click = format!("<script>document.getElementById('{load}').click()</script></body>");
    let path = folder.path().join("page.html");
    std::fs::write(&path, page.replace("</body>", &click)).unwrap();

    // Chromium's sandbox does not start for root.
    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--dump-dom",
    ]);
    browser
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().display()));
    let output = browser
        .arg(format!("file://{}", path.display()))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");

    let dom = String::from_utf8(output.stdout).unwrap();
    let marked: Vec<_> = page_rows(&dom)
        .into_iter()
        .filter(|row| row.is_linked)
        .map(|row| row.text)
        .collect();
    assert_eq!(marked.len(), 4, "{marked:?}");
    for (text, op) in marked.iter().zip([
        "%7 = @load_ssbo",
        "@load_ssbo",
        "= buffer_load_dword",
        "buffer_load_dword v",
    ]) {
        assert!(text.contains(op), "{marked:?}");
    }
    assert!(!dom.contains("<title>ran") && !dom.contains("<img"));
}

#[test]
#[ignore = "needs TypeScript and ESLint"]
fn the_script_passes_its_type_checker_and_linter() {
    for command in [
        "tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2020 --lib es2020,dom src/page.js",
        "eslint --no-eslintrc --config tests/explain/eslint.json src/page.js",
    ] {
        let words: Vec<_> = command.split(' ').collect();
        // Only Debian's own build of Node knows where Debian keeps modules.
        let output = Command::new(words[0])
            .args(&words[1..])
            .env("NODE_PATH", "/usr/share/nodejs")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
