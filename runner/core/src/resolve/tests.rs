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
fn each_addition_goes_where_it_still_means_the_same() {
    for (path, file, first, second) in [
        ("a.py", "import os\n\n§def delete():\n    go()\n", "def view():\n    see()\n\n", "@admin_only\n"),
        ("a.rs", "use a;\n§fn old() {}\n", "fn new() {}\n", "#[cfg(unix)]\n"),
        ("a.js", "go()\n§function old() {}\n", "function young() {}\n", "/**\n * Text.\n */\n"),
        ("a.py", "if x:\n    a()\n§z()\n", "else:\n    fallback()\n", "if debug:\n    log()\n"),
        ("a.py", "def f(x):\n    a(x)\n§", "    audit(x)\n", "    return x\n"),
        ("a.py", "def f(xs):\n    a(xs)\n§", "    audit(xs)\n", "    return [x for x in xs if x]\n"),
        ("a.py", "import os\n§def wipe():\n    go()\n", "def health():\n    ok()\n", "@login  # admins only\n"),
        ("a.py", "if x:\n    a()\n§", "elif y:\n    b()\n", "else:\n    stop()\n"),
        ("a.py", "def f(a§):\n", ", limit=3", ", **kwargs"),
        ("a.py", "def f(a§):\n", ", limit", ", strict=False"),
        ("a.py", "def f(\n    a,\n§):\n", "    limit=3,\n", "    **kwargs,\n"),
    ] {
        keeps_both(path, file, first, second);
        assert_eq!(at_one_place(path, file, second, first), Some(format!("{first}{second}")));
    }
    keeps_both("a.py", "import os\n§def f():\n    go()\n", "@cached\n", "@logged\n");
    keeps_both("a.h", "int a;\n§", "#ifdef B\nint b;\n#endif\n", "#if C\nlong c;\n#endif\n");
    keeps_both("a.rb", "def f(u)\n§end\n", "  return unless u.admin?\n", "  wipe_cache(u)\n");
    keeps_both("Makefile", "a:\n\tx\n§", "lint:\n\t@ruff\n", "docs:\n\t@mkdocs\n");
    keeps_both("a.py", "import os\n§", "one()\n# end of the first\n", "other()\n# that was all\n");
    keeps_both("a.py", "if x:\n    a()\n§", "elif y:\n    b()\n", "elif z > 1:\n    stop()\n");
    refuses("a.py", "if x:\n    a()\n§", "else:\n    b()\n", "else:\n    stop()\n");
    refuses("a.py", "def f(x):\n    a(x)\n§", "    return x\n", "    raise Stop\n");
}

#[test]
fn an_item_whose_meaning_depends_on_its_neighbours_stays_twice() {
    keeps_both("a.py", "cmd = [\n§]\n", "  '-v',\n  '/cache',\n", "  '-v',\n  '/data',\n");
    keeps_both("a.yml", "args:\n  - run\n§", "  - --tag\n  - fast\n", "  - --tag\n  - nightly\n");
    keeps_both("a.py", "widths = [\n§]\n", "  20,\n  5,\n", "  30,\n  5,\n");
    refuses("a.py", "x = [a§]\n", ", '--env', 'prod'", ", '--profile', 'prod'");
    refuses("a.py", "x = [a§]\n", ", route('/a', admin, one)", ", route('/b', admin, other)");
    let kinds = at_one_place("a.rs", "enum A {\n§}\n", "    Text,\n    Null,\n", "    Text,\n    Bytes,\n");
    assert_eq!(kinds.as_deref(), Some("    Text,\n    Null,\n    Bytes,\n"));
}

#[test]
fn two_objects_at_the_end_of_an_object_both_stay_closed() {
    let [one, other] = ["needs", "engines"].map(|key| format!(",\n  \"{key}\": {{\n    \"of {key}\": 1\n  }}"));
    keeps_both("a.json", "{\n  \"scripts\": {\n    \"test\": 1\n  }§\n}\n", &one, &other);
}

#[test]
fn brackets_in_strings_and_comments_do_not_count() {
    for body in ["assert not balanced(\"(\")", "assert red() == '\\033[31m\\''", "go()  # 1) first"] {
        let test = format!("\ndef test_one():\n    {body}\n");
        keeps_both("a.py", "import a\n§", &test, "\ndef test_other():\n    pass\n");
    }
    refuses("a.py", "import a\n§", "x = (\n", "y = 2\n");
    keeps_both("a.rs", "fn f<'a>(x: &'a str, y: &'a str§) {\n}\n", ", z: u8", ", w: bool");
}

#[test]
fn a_byte_order_mark_stays_at_the_start() {
    keeps_both("a.py", "\u{feff}§import os\n", "import re\n", "import sys\n");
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
    keeps_both("Makefile", "a:\n\tx\n§", "\n.PHONY: lint\nlint:\n\truff\n", "\n.PHONY: docs\ndocs:\n\tmkdocs\n");
    for (file, ahead, behind, both) in [
        ("import { a§ } from 'x'\n", ", memo, ref", ", effect, ref", ", memo, ref, effect"),
        ("from x import a§\n", ", b, c", ", c", ", b, c"),
        ("use x::{a, §z};\n", "b, c, ", "b, d, ", "b, c, d, "),
        ("needs = [§]\n", "'one'", "'two', 'three'", "'one', 'two', 'three'"),
    ] {
        assert_eq!(at_one_place("a.code", file, ahead, behind).as_deref(), Some(both));
    }
    refuses("a.py", "x = [§]\n", "u for u in users", "root");
    refuses("a.go", "x := [§]byte{}\n", "16", "32");
    refuses("a.py", "f(a§)\n", ", 1, b", ", 1, c");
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
    refuses(
        "a.ts",
        "class A {\n§}\n",
        "  size(): number {\n    return 1\n  }\n",
        "  size(): bigint {\n    go()\n  }\n",
    );
    refuses("a.ts", "class A {\n§}\n", "  get size() {\n    return 1\n  }\n", "  get size() {\n    go()\n  }\n");
    refuses("a.ts", "d = {\n§}\n", "  [K.B]: 1,\n", "  [K.B]: other,\n");
    refuses("a.py", "d = {\n§}\n", "  ('GET', '/'): one,\n", "  ('GET', '/'): other,\n");
    refuses("a.rs", "match k {\n§}\n", "    K::B => 1,\n", "    K::B => other(),\n");
    refuses("a.yml", "env:\n§", "  - TIMEOUT=30\n", "  - TIMEOUT=60\n");
    refuses("a.yml", "env:\n§", "  - name: TIMEOUT\n    value: 30\n", "  - name: TIMEOUT\n    value: 60\n");
    refuses("go.mod", "require (\n§)\n", "\texample.org/a v1.2.0\n", "\texample.org/a v1.3.0\n");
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
