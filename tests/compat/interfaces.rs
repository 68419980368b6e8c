//! Flags, configuration keys, MCP tools and HTTP routes.

use serde_json::{Value, json};

use super::ledger::{Ledger, in_checkout};
use super::manual::help_pages;
use crate::mcp::client::Client;
use crate::support::TestRepo;

#[test]
fn every_command_keeps_its_flags() {
    let mut ledger = Ledger::default();
    for (command, help) in help_pages() {
        let options = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        for flag in options.flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-'))) {
            ledger.note(format!("land {command}").trim_end(), flag.trim_end_matches(','));
        }
    }
    ledger.assert_keeps("flags");
}

#[test]
fn a_policy_with_every_key_is_still_read() {
    let repo = TestRepo::plain(&[]);
    std::fs::copy(in_checkout("tests/compat/promised/policy.toml"), repo.path(".land.toml")).unwrap();
    let reply = repo.json(["init", "--no-hooks"]);
    assert_eq!((&reply["staging"], &reply["gate"]), (&json!("next"), &json!(["cargo test", "npm test"])));
}

/// Notes each property of a JSON schema with its types. A required input is exact, since a new one breaks callers.
fn note_schema(ledger: &mut Ledger, subject: &str, (schema, root): (&Value, &Value), is_input: bool) {
    for form in forms(schema, root) {
        if let Some(items) = form.get("items") {
            note_schema(ledger, &format!("{subject}[]"), (items, root), is_input);
        }
        if is_input && form["type"] == "object" {
            ledger.note(subject, format!("required:{}", form.get("required").unwrap_or(&json!([]))));
        }
        for (name, property) in form["properties"].as_object().into_iter().flatten() {
            ledger.note(subject, name);
            let types = forms(property, root).into_iter().map(|form| &form["type"]);
            let types = types.flat_map(|kind| kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice));
            for kind in types.filter_map(Value::as_str).filter(|kind| *kind != "null") {
                ledger.note(subject, format!("{name}={kind}"));
            }
            note_schema(ledger, &format!("{subject}.{name}"), (property, root), is_input);
        }
    }
}

/// The schema, and all that it refers to or is made of.
fn forms<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let referred = schema["$ref"].as_str().map(|reference| root.pointer(&reference[1..]).unwrap());
    let parts = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    std::iter::once(schema).chain(referred.into_iter().chain(parts).flat_map(|part| forms(part, root))).collect()
}

#[test]
fn every_mcp_tool_keeps_its_schemas() {
    let (repo, mut ledger) = (TestRepo::new(), Ledger::default());
    for tool in Client::connect(&repo).request("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        for (side, key) in [("input", "inputSchema"), ("output", "outputSchema")] {
            let subject = format!("{} {side}", tool["name"].as_str().unwrap());
            note_schema(&mut ledger, &subject, (&tool[key], &tool[key]), side == "input");
        }
    }
    ledger.assert_keeps("mcp");
}

#[test]
fn every_http_route_keeps_its_parameters_and_schemas() {
    let described: Value =
        serde_json::from_str(&TestRepo::new().land(["serve", "--openapi"]).success().stdout).unwrap();
    let mut ledger = Ledger::default();
    for (path, methods) in described["paths"].as_object().unwrap() {
        for (method, route) in methods.as_object().unwrap() {
            let subject = format!("{} {path}", method.to_uppercase());
            ledger.note(&subject, "served");
            for parameter in route["parameters"].as_array().into_iter().flatten().filter_map(|one| one["name"].as_str())
            {
                ledger.note(&subject, parameter);
            }
            for (side, body) in [("request", &route["requestBody"]), ("reply", &route["responses"]["200"])] {
                let schema = &body["content"]["application/json"]["schema"];
                note_schema(&mut ledger, &format!("{subject} {side}"), (schema, &described), side == "request");
            }
        }
    }
    ledger.assert_keeps("http");
}
