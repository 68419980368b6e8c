# shellcheck shell=sh disable=SC2034
# One small project for each framework. Where the tool can, it is told to stop at the first failure.

pytest_project() {
    gate='python -m pytest -qx tests' source=shop.py
    doubles='tests/test_shop.py::TestShop::test_doubles' bystander=tests/test_shop.py::test_bystander
    odd="tests/test_shop.py::test_odd[it's \$(a) or b]" added=tests/test_new.py::test_new
    printf '%s\n' __pycache__ .pytest_cache >.gitignore
    touch pytest.ini
    echo 'factor = 2' >shop.py
    mkdir tests
    cat >tests/test_shop.py <<'END'
import os, pytest
from shop import factor

def test_bystander():
    open(os.environ["SANDBOX"] + "/ran", "a").write("ran\n")

@pytest.mark.parametrize("word", ["it's $(a) or b"])
def test_odd(word):
    assert 2 * factor == 4, 2 * factor

class TestShop:
    def test_doubles(self):
        assert 2 * factor == 4, 2 * factor
END
}
pytest_add_failing_test() { echo 'def test_new(): assert False' >tests/test_new.py; }
pytest_skip() { sed -i 's/^def test_bystander/@pytest.mark.skip\n&/' tests/test_shop.py; }

cargo_project() {
    source=src/lib.rs doubles='src/lib.rs (shop)::tests::doubles' odd='tests/odd-name.rs (odd_name)::doubles'
    bystander='tests/odd-name.rs (odd_name)::doubles_bystander' added='tests/new.rs (new)::new'
    mkdir src tests
    printf '%s\n' target Cargo.lock >.gitignore
    printf '[package]\nname = "shop"\nedition = "2021"\n[profile.dev]\ndebug = false\n' >Cargo.toml
    cat >src/lib.rs <<'END'
pub fn double(number: u32) -> u32 {
    let factor = 2;
    number * factor
}

#[cfg(test)]
mod tests {
    #[test]
    fn doubles() { assert_eq!(super::double(2), 4); }
}
END
    cat >tests/odd-name.rs <<'END'
#[test]
fn doubles() { assert_eq!(shop::double(2), 4); }

#[test]
fn doubles_bystander() { std::fs::write(std::env::var("SANDBOX").unwrap() + "/ran", "ran").unwrap(); }
END
}
cargo_add_failing_test() { echo '#[test] fn new() { panic!("no") }' >tests/new.rs; }
cargo_skip() { sed -i 's/^fn doubles_bystander/#[ignore]\n&/' tests/odd-name.rs; }

nextest_project() {
    cargo_project
    gate='cargo nextest run' doubles=shop::tests::doubles odd=shop::odd-name::doubles
    bystander=shop::odd-name::doubles_bystander added=shop::new::new
}
nextest_add_failing_test() { cargo_add_failing_test; }
nextest_skip() { cargo_skip; }

go_project() {
    gate='go test -failfast -vet=off ./...' source=shop.go doubles=example.com/shop::TestDoubles
    odd="example.com/shop::TestOdd/it's_(a|b)" bystander=example.com/shop::TestDoublesBystander
    added=example.com/shop/more::TestNew
    printf 'module example.com/shop\n\ngo 1.19\n' >go.mod
    printf 'package shop\n\nconst factor = 2\n' >shop.go
    cat >shop_test.go <<'END'
package shop

import (
	"os"
	"testing"
)

func TestDoublesBystander(t *testing.T) {
	os.WriteFile(os.Getenv("SANDBOX")+"/ran", nil, 0o644)
}

func TestOdd(t *testing.T) { t.Run("it's (a|b)", TestDoubles) }

func TestDoubles(t *testing.T) {
	if 2*factor != 4 {
		t.Fatal("got", 2*factor)
	}
}
END
}
go_add_failing_test() {
    mkdir more
    printf 'package more\nimport "testing"\nfunc TestNew(t *testing.T) { t.Fatal("no") }\n' >more/new_test.go
}
go_skip() { sed -i 's/^\tos.WriteFile/\tt.Skip()\n&/' shop_test.go; }

# javascript_project TEST_SCRIPT FIRST_LINE_OF_A_TEST_FILE
javascript_project() {
    source=shop.cjs first_line=$2 doubles='shop.test.js::shop > doubles' added=new.test.js::new
    odd="shop.test.js::shop > it's \$(a) [b]+" bystander='shop.test.js::doubles as a bystander'
    echo node_modules >.gitignore
    echo "{\"scripts\": {\"test\": \"$1\"}}" >package.json
    echo 'exports.factor = 2;' >shop.cjs
    { echo "$first_line" && cat; } >shop.test.js <<'END'
const check = () => require("node:assert").equal(2 * require("./shop.cjs").factor, 4);
test("doubles as a bystander", () => require("node:fs").writeFileSync(process.env.SANDBOX + "/ran", "ran"));
describe("shop", () => {
  test("doubles", check);
  test("it's $(a) [b]+", check);
});
END
}
javascript_add_failing_test() { printf '%s\n' "$first_line" 'test("new", () => { throw new Error("no"); });' >new.test.js; }
javascript_skip() { sed -i 's/^test(/test.skip(/' shop.test.js; }

vitest_project() { javascript_project 'vitest run --globals' ''; }
vitest_add_failing_test() { javascript_add_failing_test; }
vitest_skip() { javascript_skip; }

jest_project() { javascript_project 'jest --bail' ''; }
jest_add_failing_test() { javascript_add_failing_test; }
jest_skip() { javascript_skip; }

node_project() {
    javascript_project 'node --test' 'const { describe, test } = require("node:test");'
    gate='node --test'
}
# Node takes no pattern of names after a script's own arguments.
node_npm_project() {
    node_project
    gate='' runs_whole_file=true
}
node_add_failing_test() { javascript_add_failing_test; }
node_skip() { javascript_skip; }
