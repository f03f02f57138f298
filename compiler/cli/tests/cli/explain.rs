//! `shc explain` and `--dump-cfg`.

use crate::Folder;

const SHADER: &str = include_str!("../../../../corpora/compute.nir");

#[test]
fn each_form_of_answer_has_its_option() {
    let folder = Folder::new();
    folder.write("a.nir", SHADER);
    for (arguments, start, part) in [
        (
            "explain a.nir --target gfx900",
            "a.nir: ",
            "Occupancy: 10 of 10 waves",
        ),
        (
            "explain a.nir --max-vgprs 4 --all",
            "a.nir: ",
            "`--max-vgprs` allows 4",
        ),
        (
            "explain a.nir --why %7 --why %17",
            "`%7` is divergent",
            "`%17` is uniform",
        ),
        ("explain a.nir --html", "<!DOCTYPE html>", "The linear CFG"),
        ("a.nir --dump-cfg", "digraph", "cluster_linear"),
    ] {
        let run = folder.shc(arguments);
        assert!(
            run.status == 0 && run.stdout.starts_with(start) && run.stdout.contains(part),
            "{run:?}"
        );
    }
}

#[test]
fn a_refusal_names_its_cause_and_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("two.nir", SHADER.repeat(2));
    folder.write("a.mir", "BB0:\n  s_endpgm\n");
    folder.write("out", "kept");
    for (arguments, status, cause) in [
        ("two.nir --html", 2, "--shader N"),
        (
            "two.nir --shader 2 --why total",
            1,
            "no value is known as `total`",
        ),
        ("a.mir", 1, "give the NIR or SPIR-V"),
    ] {
        let run = folder.shc(&format!("explain {arguments} -o out"));
        assert!(
            run.status == status && run.stderr.contains(cause),
            "{run:?}"
        );
    }
    assert_eq!(folder.read("out"), b"kept");
    assert!(
        folder
            .shc("explain two.nir")
            .stdout
            .contains("two.nir, shader 2: ")
    );
}
