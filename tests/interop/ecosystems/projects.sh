# shellcheck shell=sh disable=SC2034
# Small projects, as each tool's users have them. `try_project` in ./run says what each has to set.

# Python

# python_code FOLDER_OF_THE_MODULE
python_code() {
    mkdir -p "$1" tests
    sources=${1#./}/__init__.py failed=doubles packages='six sniffio'
    printf '%s\n' __pycache__ .pytest_cache '*.egg-info' .venv >.gitignore
    echo 'factor = 2' >"$sources"
    printf 'from shop import factor\ndef test_doubles(): assert 2 * factor == 4\n' >tests/test_shop.py
}

# pyproject NAME: more tables come on stdin.
pyproject() {
    { printf '[project]\nname = "%s"\nversion = "1"\nrequires-python = ">=3.11,<4"\n' "$1" && cat; } >pyproject.toml
}

hatchling() { printf '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'; }

# It starts with a dependency, since no rule joins two additions to an empty list.
uv_extra_project() {
    from_conda uv
    python_code src/shop
    { printf 'dependencies = ["idna"]\n[project.optional-dependencies]\ntest = ["pytest"]\n' && hatchling; } | pyproject shop
    exits 0 uv lock
    lock=uv.lock add='uv add --no-sync'
}

uv_workspace_project() {
    from_conda uv
    mkdir -p packages/shop
    cd packages/shop || exit
    python_code src/shop
    hatchling | pyproject shop
    mv .gitignore ../..
    cd ../..
    printf '[tool.uv.workspace]\nmembers = ["packages/*"]\n' | pyproject all
    exits 0 uv lock
    sources=packages/shop/$sources
}

# poetry_code VERSION FOLDER_OF_THE_MODULE NAME
poetry_code() {
    from_conda uv
    poetry=$(mktemp -d "$SANDBOX/tools/poetry.XXXXXX")
    exits 0 uv venv "$poetry"
    exits 0 uv pip install --compile-bytecode --python "$poetry" "poetry==$1.*"
    # The user has an environment active, which the gate has to leave alone.
    export VIRTUAL_ENV="$poetry" PATH="$poetry/bin:$PATH"
    python_code "$2"
    cat >pyproject.toml <<END
[tool.poetry]
name = "$3"
version = "1"
description = ""
authors = []

[tool.poetry.dependencies]
python = "^3.11"

[tool.poetry.group.test]
optional = true

[tool.poetry.group.test.dependencies]
pytest = "*"

[build-system]
requires = ["poetry-core"]
build-backend = "poetry.core.masonry.api"
END
    exits 0 poetry lock
}

poetry_no_package_project() { poetry_code 2 shop shop-service && lock=poetry.lock add='poetry add --lock'; }
poetry_package_project() { poetry_code 2 src/shop shop; }
poetry_1_project() { poetry_code 1 src/shop shop && lock=poetry.lock add='poetry add --lock'; }

pip_project() {
    python_code src/shop
    { printf '[dependency-groups]\ntest = ["pytest", "six"]\n' && hatchling; } | pyproject shop
    echo 'import six' >>tests/test_shop.py
}

django_project() {
    python_code shop
    rm -r tests
    failed=''
    echo django >requirements.txt
    echo 'SECRET_KEY = "for tests"' >settings.py
    cat >manage.py <<'END'
import os, django.core.management
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.core.management.execute_from_command_line()
END
    cat >shop/tests.py <<'END'
import django.test, shop
class Shop(django.test.SimpleTestCase):
    def test_doubles(self): self.assertEqual(2 * shop.factor, 4)
END
}

# JavaScript

# javascript_code TEST_SCRIPT [MODULE_WITH_TEST]
javascript_code() {
    # In this order, the joined package.json is not sorted as the tools would sort it.
    sources=shop.mjs failed=doubles packages='is-obj is-number'
    printf '%s\n' node_modules '.pnp.*' .yarn >.gitignore
    jq -n --arg test "$1" '{name: "shop", version: "1.0.0", type: "module", scripts: {$test}, dependencies: {ms: "2"}}
        | del(.scripts.test | select(. == ""))' >package.json
    echo 'export const factor = 2;' >shop.mjs
    cat >shop.test.mjs <<END
import "ms";
import assert from "node:assert";
import { test } from "${2:-node:test}";
import { factor } from "./shop.mjs";
test("doubles", () => assert.equal(2 * factor, 4));
END
}

# The root has no test script, and neither has one member.
javascript_workspace() {
    mkdir -p packages/shop packages/untested
    cd packages/shop || exit
    javascript_code 'node --test'
    mv .gitignore ../..
    cd ../..
    echo '{"name": "untested", "version": "1.0.0"}' >packages/untested/package.json
    jq -n '{private: true, type: "module", workspaces: ["packages/*"], dependencies: {ms: "2"}}' >package.json
    sources=packages/shop/shop.mjs failed=''
}

use_yarn() {
    from_npm "$1"
    registry=$(npm config get registry)
    case $1 in
    yarn@1) export YARN_REGISTRY="$registry" ;;
    *) export YARN_NPM_REGISTRY_SERVER="$registry" YARN_GLOBAL_FOLDER="$SANDBOX/yarn-data" YARN_ENABLE_TELEMETRY=0 ;;
    esac
}

use_bun() {
    from_conda bun
    export BUN_INSTALL_CACHE_DIR="$SANDBOX/caches/bun"
}

use_deno() {
    from_conda deno
    export DENO_NO_UPDATE_CHECK=1 DENO_TLS_CA_STORE=system
}

npm_workspace_project() {
    javascript_workspace
    exits 0 npm install
    lock=package-lock.json add='npm install'
}

pnpm_workspace_project() {
    from_npm pnpm@10
    javascript_workspace
    echo 'packages: ["packages/*"]' >pnpm-workspace.yaml
    exits 0 pnpm install
    lock=pnpm-lock.yaml add='pnpm add --workspace-root'
}

yarn_1_workspace_project() {
    use_yarn yarn@1
    javascript_workspace
    exits 0 yarn install
    lock=yarn.lock add='yarn add -W'
}

# It has no .yarnrc.yml.
yarn_project() {
    use_yarn @yarnpkg/cli-dist@4
    javascript_code 'node --test'
    exits 0 yarn install
    lock=yarn.lock add='yarn add'
}

yarn_workspace_project() {
    use_yarn @yarnpkg/cli-dist@4
    javascript_workspace
    exits 0 yarn install
}

bun_project() {
    use_bun
    javascript_code '' bun:test
    exits 0 bun install
    lock=bun.lock add='bun add'
}

bun_script_project() {
    use_bun
    javascript_code 'node --test'
    exits 0 bun install
}

bun_workspace_project() {
    use_bun
    javascript_workspace
    exits 0 bun install
}

deno_project() {
    use_deno
    javascript_code ''
    rm package.json
    jq -n '{imports: {ms: "npm:ms@2"}}' >deno.json
    exits 0 deno install
    lock=deno.lock add='deno add --npm'
}

deno_task_project() {
    use_deno
    javascript_code ''
    rm package.json
    jq -n '{tasks: {test: "deno test --allow-env"}, imports: {ms: "npm:ms@2"}}' >deno.json
    failed=''
}

# Go

# go_module FOLDER
go_module() {
    mkdir "$1"
    printf 'module example.com/%s\n\ngo 1.19\n' "$1" >"$1/go.mod"
    printf 'package shop\n\nconst factor = 2\n' >"$1/shop.go"
    cat >"$1/shop_test.go" <<'END'
package shop

import "testing"

func TestDoubles(t *testing.T) {
	if 2*factor != 4 {
		t.Fail()
	}
}
END
}

use_go() {
    need go golang-go
    export GOPATH="$SANDBOX/go-path" GOFLAGS=-modcacherw GOPROXY="file://$SANDBOX/go-proxy" GOSUMDB=off
}

# go_publish NAME: puts a module where GOPROXY finds it.
go_publish() (
    versions=$SANDBOX/go-proxy/example.com/$1/@v module=example.com/$1@v1.0.0
    mkdir -p "$versions/$module"
    cd "$versions" || exit
    echo v1.0.0 >list
    echo '{"Version": "v1.0.0"}' >v1.0.0.info
    echo "module example.com/$1" | tee v1.0.0.mod >"$module/go.mod"
    echo "package $1" >"$module/$1.go"
    python3 -c 'import sys, zipfile
with zipfile.ZipFile("v1.0.0.zip", "w") as archive:
    for name in sys.argv[1:]: archive.write(name)' "$module"/*
)

go_add() (
    cd cart || exit
    printf 'package shop\n\nimport _ "example.com/%s"\n' "$1" >"$1.go"
    go mod tidy
)

go_work_project() {
    use_go
    go_module cart
    go_module till
    go work init cart till
    for name in north south east west; do go_publish $name; done
    # Two make a `require` block. No rule joins two branches that each turn a lone `require` line into one.
    for name in east west; do exits 0 go_add $name; done
    sources='cart/shop.go till/shop.go' failed=doubles lock=cart/go.sum add=go_add packages='north south'
}

# Ruby. The gems are Debian's.

# ruby_code GEM...
ruby_code() {
    need rspec ruby ruby-bundler ruby-rspec ruby-minitest rake
    sources=shop.rb failed='' packages='matrix minitest'
    printf 'gem "%s"\n' "$@" >Gemfile
    echo 'Factor = 2' >shop.rb
    exits 0 bundle install
}

ruby_add() {
    sed -i "1i gem \"$1\"" Gemfile
    bundle lock
}

ruby_and_node_project() {
    javascript_code 'node --test'
    exits 0 npm install
    ruby_code rspec
    mkdir spec
    printf 'require "./shop"\ndescribe("shop") { it("doubles") { expect(2 * Factor).to eq 4 } }\n' >spec/shop_spec.rb
    sources='shop.rb shop.mjs' lock=Gemfile.lock add=ruby_add
}

rake_project() {
    ruby_code minitest rake
    mkdir test
    printf 'require "rake/testtask"\nRake::TestTask.new\n' >Rakefile
    printf 'require "minitest/autorun"\nrequire "./shop"\ndescribe("shop") { it("doubles") { assert_equal 4, 2 * Factor } }\n' \
        >test/test_shop.rb
}

# The JVM. JUnit and Maven's plug-ins are Debian's.

java_code() {
    [ -e /usr/share/java/junit4.jar ] || need JUnit junit4
    mkdir -p core/src/main/java core/src/test/java
    sources=core/src/main/java/Shop.java failed=doubles
    printf '%s\n' target build .gradle >.gitignore
    echo 'class Shop { static int factor() { return 2; } }' >"$sources"
    cat >core/src/test/java/ShopTest.java <<'END'
public class ShopTest {
    @org.junit.Test public void doubles() { org.junit.Assert.assertEquals(4, 2 * Shop.factor()); }
}
END
}

maven_project() {
    need mvn maven
    [ -d /usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin ] ||
        need "Maven's plug-ins" libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java
    need javac default-jdk-headless
    java_code
    cp -rL /usr/share/maven-repo "$SANDBOX/maven-repo" 2>/dev/null || :
    mkdir .mvn
    printf '%s\n' --offline "-Dmaven.repo.local=$SANDBOX/maven-repo" >.mvn/maven.config
    name='<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>'
    cat >pom.xml <<END
<project>
  <modelVersion>4.0.0</modelVersion>$name<packaging>pom</packaging>
  <modules><module>core</module></modules>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
</project>
END
    echo "<project><modelVersion>4.0.0</modelVersion><parent>$name</parent><artifactId>core</artifactId></project>" >core/pom.xml
}

gradle_project() {
    from_conda gradle
    export GRADLE_USER_HOME="$SANDBOX/caches/gradle" JAVA_HOME="$SANDBOX/tools/gradle/lib/jvm"
    java_code
    echo 'include "core"' >settings.gradle
    cat >core/build.gradle <<'END'
plugins { id "java" }
dependencies { testImplementation files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }
END
}

# C, and task runners

cmake_project() {
    from_conda cmake
    sources=shop.c failed=doubles
    echo build >.gitignore
    printf 'int factor = 2;\nint main(void) { return factor + factor != 4; }\n' >shop.c
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(shop C)
enable_testing()
add_executable(shop shop.c)
add_test(NAME doubles COMMAND shop)
END
}

just_project() {
    from_conda just
    sources=shop.txt
    echo 'factor = 2' >shop.txt
    printf 'expected := "2"\n\n[group("checks")]\n@test *options:\n    grep {{options}} {{expected}} shop.txt\n' >justfile
}

make_project() {
    sources=shop.txt
    echo 'factor = 2' >shop.txt
    printf 'check:\n\tgrep 2 shop.txt\n' >Makefile
}

# Four projects in one repository, with nothing at its root.
subfolders_project() {
    use_go
    from_conda uv
    go_module till
    mkdir -p 'apps/web' api core/src
    (cd apps/web && javascript_code 'node --test' && exits 0 npm install)
    (cd api && python_code shop && echo 'dependencies = ["pytest"]' | pyproject api && exits 0 uv lock)
    echo target >core/.gitignore
    printf '[package]\nname = "core-shop"\nedition = "2021"\n' >core/Cargo.toml
    printf 'pub const fn factor() -> u8 { 2 }\n#[test]\nfn doubles() { assert_eq!(factor().pow(3), 8) }\n' >core/src/lib.rs
    sources='till/shop.go apps/web/shop.mjs api/shop/__init__.py core/src/lib.rs' failed=doubles
    lock=apps/web/package-lock.json add='npm --prefix apps/web install' packages='is-number is-obj'
}
