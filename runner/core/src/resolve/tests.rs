//! One example for each rule, and for each refusal.

use super::{MAX_BYTES, resolve};

fn joined(path: &str, base: &str, ahead: &str, behind: &str) -> Option<String> {
    let joined = resolve(path, base.as_bytes(), ahead.as_bytes(), behind.as_bytes())?;
    Some(String::from_utf8(joined).expect("text"))
}

/// The sides put `ahead` and `behind` where `file` has a `§`. Gives what stands there once they are joined.
fn at_one_place(path: &str, file: &str, ahead: &str, behind: &str) -> Option<String> {
    let (before, after) = file.split_once('§').expect("a place");
    let [base, ahead, behind] = ["", ahead, behind].map(|inserted| file.replace('§', inserted));
    let joined = joined(path, &base, &ahead, &behind)?;
    Some(joined.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).expect("the rest is kept").to_owned())
}

#[track_caller]
fn keeps_both(path: &str, file: &str, ahead: &str, behind: &str) {
    assert_eq!(at_one_place(path, file, ahead, behind), Some(format!("{ahead}{behind}")));
}

#[track_caller]
fn refuses(path: &str, file: &str, ahead: &str, behind: &str) {
    assert_eq!(at_one_place(path, file, ahead, behind), None);
    assert_eq!(at_one_place(path, file, behind, ahead), None);
}

#[test]
fn two_insertions_both_stay_with_the_side_ahead_first() {
    keeps_both("CHANGES.md", "# Changes\n\n§- Old.\n", "- Add feature 2.\n", "- Add feature 1.\n");
    keeps_both("CHANGES.md", "# Changes\n§", "- Füße zählen.\n", "- 日本語\n");
    keeps_both("a.py", "import os\n§\nrun()\n", "import sys\n", "import re\n");
    keeps_both("a.py", "def f(\n    a,\n§):\n    pass\n", "    b: int = 1,\n", "    c: int = 1,\n");
    keeps_both("lib.rs", "pub mod a;\n§", "pub mod b;\n", "pub mod c;\n");
}

#[test]
fn insertions_that_begin_and_end_alike_stay_whole() {
    let test =
        |name: &str| format!("#[test]\nfn {name}() {{\n    let x = start();\n    {name}(x);\n    stop();\n}}\n\n");
    keeps_both("a.rs", &format!("{}§", test("old")), &test("one"), &test("two"));
    keeps_both("a.rs", &format!("§{}", test("old")), &test("one"), &test("two"));
    keeps_both("a.rs", &format!("{}§{}", test("old"), test("last")), &test("one"), &test("two"));
    keeps_both("a.toml", "[old]\non = true\n§", "\n[one]\non = true\n", "\n[two]\non = true\n");
    keeps_both("a.toml", "[old]\n§", "[[bin]]\nname = 'a'\ntest = false\n", "[[bin]]\nname = 'b'\ntest = false\n");
    keeps_both("a.json", "[\n§  {}\n]\n", "  {\n    \"id\": 1\n  },\n", "  {\n    \"id\": 2\n  },\n");
    keeps_both("a.md", "# Notes\n§", "## One\n- Yes\n- None\n", "## Two\n- No\n- None\n");
}

#[test]
fn an_import_or_item_that_both_added_stands_once() {
    let imports = at_one_place("a.py", "import os\n§", "import re\nimport sys\n", "import io\nimport sys\n");
    assert_eq!(imports.as_deref(), Some("import re\nimport sys\nimport io\n"));
    let items = at_one_place("a.py", "all = [\n§]\n", "  'a',\n  'b',\n", "  'a',\n  'c',\n");
    assert_eq!(items.as_deref(), Some("  'a',\n  'b',\n  'c',\n"));
    let section = at_one_place("CHANGES.md", "# Log\n\n§## 1.0\n", "## Next\n\n- One\n\n", "## Next\n\n- Two\n\n");
    assert_eq!(section.as_deref(), Some("## Next\n\n- One\n- Two\n\n"));
}

#[test]
fn lines_stay_in_the_block_or_section_that_they_were_added_to() {
    for (path, file, new_block, more) in [
        ("a.py", "def f():\n    one()\n§", "\ndef g():\n    two()\n", "    three()\n"),
        ("a.toml", "[one]\na = 1\n§", "\n[two]\nb = 2\n", "c = 3\n"),
        ("CHANGES.md", "## Next\n§- Old\n", "\n## 1.0\n", "- New\n"),
    ] {
        assert_eq!(at_one_place(path, file, new_block, more), Some(format!("{more}{new_block}")));
    }
}

#[test]
fn a_list_with_no_last_comma_gets_one_between_the_new_items() {
    let object = |rest: &str| format!("{{\n  \"a\": 1{rest}\n}}\n");
    let both = joined("a.json", &object(""), &object(",\n  \"b\": 2"), &object(",\n  \"c\": 3"));
    assert_eq!(both, Some(object(",\n  \"b\": 2,\n  \"c\": 3")));
}

#[test]
fn changes_that_merely_touch_are_both_taken() {
    let base = "a = 1\nb = 1\n";
    assert_eq!(joined("a.py", base, "a = 2\nb = 1\n", "a = 1\nb = 3\n").as_deref(), Some("a = 2\nb = 3\n"));
    assert_eq!(joined("a.py", base, "b = 1\n", "a = 1\nb = 3\n").as_deref(), Some("b = 3\n"));
    let inserted = joined("a.py", base, "a = 2\nb = 1\n", "a = 1\nc = 1\nb = 1\n");
    assert_eq!(inserted.as_deref(), Some("a = 2\nc = 1\nb = 1\n"));
}

#[test]
fn two_additions_to_a_list_on_one_line_are_joined() {
    keeps_both("a.py", "def f(a§) -> None:\n", ", b=1", ", c=2");
    keeps_both("a.py", "from x import a§\n", ", b", ", c");
    keeps_both("a.rs", "use x::{a, §z};\n", "b, ", "c, ");
    refuses("a.py", "def f(a§):\n", ", b=1", ", b=2");
    refuses("a.py", "f(§)\n", "a", "b");
    refuses("a.py", "say(\"hello§, you\")\n", ", dear", ", old");
    refuses("a.md", "Bring (bread§) along.\n", ", wine", ", cheese");
}

#[test]
fn a_list_that_one_side_wrapped_takes_the_others_item() {
    let (base, wrapped) = ("x = f(a, b)\n", "x = f(\n    a,\n    b,\n    c=1,\n)\n");
    let both = joined("a.py", base, "x = f(a, b, d=g(1, 2))\n", wrapped);
    assert_eq!(both.as_deref(), Some("x = f(\n    a,\n    b,\n    d=g(1, 2),\n    c=1,\n)\n"));
    assert_eq!(joined("a.py", base, "x = f(a, b, c=2)\n", wrapped), None);
    assert_eq!(joined("a.py", base, "x = f(a)\n", wrapped), None);
}

#[test]
fn one_line_changed_two_ways_stays_a_conflict() {
    assert_eq!(joined("a.py", "x = f(1, 2)\n", "x = f(3, 2)\n", "x = f(1, 4)\n"), None);
    assert_eq!(joined("a.py", "a\nx = 1\n", "a\nx = 2\n", "a\n"), None);
    assert_eq!(joined("a.txt", "old\n", "one\n", "two\nthree\n"), None);
}

#[test]
fn a_name_defined_two_ways_stays_a_conflict() {
    refuses("a.py", "import os\n§", "def f():\n    return 1\n", "def f(x):\n    print(x)\n");
    refuses("a.py", "import os\n§", "from json import load\n", "from pickle import load\n");
    refuses("a.py", "d = {\n§}\n", "    'k': 1,\n", "    'k': 2,\n");
    refuses("a.yml", "jobs:\n§", "  test:\n    run: a\n", "  test:\n    script: b\n");
    refuses("a.toml", "[a]\n§", "[b]\nx = 1\n", "[b]\ny = 2\n");
    refuses("a.sh", "set -e\n§", "build() {\n  make\n}\n", "build() {\n  ninja\n}\n");
    refuses("requirements.txt", "one\n§", "two==1.0\n", "two>=2.0\n");
    refuses("settings.txt", "one\n§", "limit = 1\n", "limit = 2\n");
    assert_eq!(joined("a.py", "a = 1\n", "k = 1\na = 1\n", "a = 1\nk = 2\n"), None);
}

#[test]
fn insertions_that_are_nearly_the_same_stay_a_conflict() {
    refuses("CHANGES.md", "# Log\n§", "- Fix teh crash\n", "- Fix the crash\n");
    refuses("CHANGES.md", "# Log\n§", "- One\n- Recieve mail\n", "- Receive mail.\n- Two\n");
    refuses("CHANGES.md", "# Log\n§", "- Fix the crash at start\n", "- Fix the rare crash at start\n");
    refuses("a.py", "start()\n§", "log('colour')\n", "log(\"color\")\n");
}

#[test]
fn an_insertion_that_lost_its_place_stays_a_conflict() {
    let base = "a\nb\nc\nd\n";
    for inserted in ["a\nnew\nb\nc\nd\n", "a\nb\nnew\nc\nd\n", "a\nb\nc\nnew\nd\n"] {
        assert_eq!(joined("a.txt", base, "a\nd\n", inserted), None);
        assert_eq!(joined("a.txt", base, inserted, "a\nd\n"), None);
    }
    assert_eq!(joined("a.py", "a()\nb()\n", "if x:\n  a()\n  b()\n", "a()\nnew()\nb()\n"), None);
    assert_eq!(joined("a.c", "log();\ngoto out;\n", "log();\nfree(p);\ngoto out;\n", "log();\ngoto out_free;\n"), None);
}

#[test]
fn a_line_that_one_side_moved_and_the_other_deleted_stays_a_conflict() {
    assert_eq!(joined("a.txt", "a\nb\nc\nd\n", "b\nc\nd\na\n", "b\nc\nd\n"), None);
}

#[test]
fn a_file_that_both_added_is_joined_only_if_it_is_one_list() {
    assert_eq!(joined("NEWS.md", "", "# News\n- a\n", "# News\n- b\n").as_deref(), Some("# News\n- a\n- b\n"));
    assert_eq!(joined("a.txt", "", "one\n", "two\n"), None);
}

#[test]
fn binary_and_oversized_files_and_markers_stay_conflicts() {
    refuses("a.txt", "\0\n§", "one\n", "two\n");
    refuses("a.txt", "old\n§", "<<<<<<< ours\n", "two\n");
    keeps_both("a.txt", &format!("{}\n§", "-".repeat(MAX_BYTES - 5)), "one\n", "two\n");
    refuses("a.txt", &format!("{}\n§", "-".repeat(MAX_BYTES - 4)), "one\n", "two\n");
}

#[test]
fn bytes_that_are_not_utf8_come_back_as_they_were() {
    let both = resolve("a.txt", b"\xe9\n", b"\xe9\n\xff one\n", b"\xe9\n\xa0 two\n");
    assert_eq!(both.as_deref(), Some(&b"\xe9\n\xff one\n\xa0 two\n"[..]));
}
