use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn car(path: &str, before: &str, after: &str) -> CarChanges {
    let side = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    CarChanges(vec![ChangedFile::new(path.into(), side(before), side(after))])
}

#[test]
fn a_removal_shows_in_the_file_that_the_name_points_at() {
    for (class, name, path, function) in [
        ("tests/test_cart.py::TestCart", "test_total[a/b::c]", "tests/test_cart.py", "test_total"),
        ("src/lib.rs (shop)", "cart::tests::adds_up", "src/cart/tests.rs", "adds_up"),
        ("example.com/shop/cart", "TestTotal/empty", "cart/total_test.go", "TestTotal"),
        ("src/cart.test.js", "cart > adds up (twice)", "src/cart.test.js", "adds up (twice)"),
        ("com.shop.CartTest", "total(int)[1]", "src/test/java/com/shop/CartTest.java", "total"),
    ] {
        let (test, source) = (TestName::new(class, name), format!("x\n'{function}'\n"));
        assert!(car(path, &source, "x\n").removes(&test) && car(path, &source, "").removes(&test), "{test}");
        assert!(car(path, "x\n", &source).adds(&test), "{test}");
        assert!(!car(path, &source, &format!("skip '{function}'\n")).removes(&test), "{test}");
        assert!(!car("docs/notes.txt", &source, "").removes(&test), "{test}");
    }
}

#[test]
fn a_new_test_stands_for_a_removed_one_only_if_it_is_much_the_same() {
    let test = |name| TestName::new("t.py", name);
    let lost = |after: &str| {
        let change =
            car("t.py", "def test_a():\n    assert add(1, 2) == 3\n", &format!("def test_b():\n    {after}\n"));
        without_renamed(vec![test("test_a")], vec![test("test_b")], &change)
    };
    assert_eq!(lost("assert add(1, 2) == 3"), []);
    assert_eq!(lost("assert plus(1, 2) == 3"), []);
    assert_eq!(lost("assert True"), [test("test_a")]);
    assert_eq!(lost("assert sub(5, 4) == 1"), [test("test_a")]);
}

#[test]
fn one_new_parameter_stands_for_one_that_is_gone() {
    let tests = |names: &[&str]| Vec::from_iter(names.iter().map(|name| TestName::new("t.py", name)));
    let (mut gone, mut new) = (tests(&["x[1]", "x[2]", "y"]), tests(&["x[one]", "z"]));
    pair_variants(&mut gone, &mut new);
    assert_eq!((gone, new), (tests(&["x[2]", "y"]), tests(&["z"])));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_test_is_traced_to_its_car_whichever_car_changes_its_file(
        culprits in prop::collection::vec(0..16_usize, 1..5), decoy in 0..16_usize,
    ) {
        let cars = Vec::from_iter((0..16).map(|position| car(if position == decoy { "t.py" } else { "other" }, "a", "b")));
        let test = |number: usize| TestName::new("t.py", &number.to_string());
        let mut runs = 0;
        let run = |length: usize, _: &[TestName]| {
            runs += 1;
            let running = (0..culprits.len()).filter(|&number| culprits[number] >= length);
            Ok::<_, ()>(Some(TestResults(running.map(|number| (test(number), TestOutcome::Passed)).collect())))
        };
        let mut traced = trace((0..culprits.len()).map(test).collect(), &cars, run).unwrap();
        traced.sort_by_key(|(_, test)| test.clone());
        prop_assert_eq!(Vec::from_iter(traced.into_iter().map(|(position, _)| position)), culprits.clone());
        let most_runs = if culprits == [decoy] { 2 } else { 2 + 4 * culprits.len() };
        prop_assert!(runs <= most_runs);
    }

    #[test]
    fn no_name_or_source_is_too_odd_to_read(name in "[a-bé:/\\[( >]{0,8}", before in "[a-bé:/( \n]{0,20}", after in "[a-bé:/( \n]{0,20}") {
        let gone = vec![TestName::new("a", &name)];
        prop_assert!(without_renamed(gone, vec![TestName::new("a", "b")], &car("a", &before, &after)).len() <= 1);
    }
}
