//! land's parts of a JSON settings file. All else keeps its order, its layout and its comments.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::Edited;

/// A value, and the keys that lead to it.
pub struct Part {
    pub kind: Kind,
    pub keys: Vec<String>,
    pub value: Value,
    /// The client works with `land` without it, only less well.
    pub is_extra: bool,
}

impl Part {
    pub fn new(kind: Kind, keys: &[&str], value: Value) -> Self {
        Self { kind, keys: keys.iter().map(ToString::to_string).collect(), value, is_extra: false }
    }

    pub fn extra(self) -> Self {
        Self { is_extra: true, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// land's MCP server.
    Server,
    /// The file is not valid without it, whoever wrote the rest.
    Required,
    /// One element of an allow-list.
    Permission,
    /// One element of an event's list, known by its command.
    Hook,
    /// A hook for an event that has another of ours, known by its matcher.
    SecondHook,
    /// A key inside land's server, which goes when that does.
    InServer,
    /// The element of a list that names the folder of land's worktrees; empty if there is none to name.
    /// Each clone has its own name for it.
    WorktreesFolder,
}

const CHANGED: &str = "it has an MCP server `land` that is not the one that land writes";

fn parse(text: &str) -> Result<(CstRootNode, CstObject), String> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options).map_err(|cause| format!("it is not valid JSON: {cause}"))?;
    let object = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    Ok((root, object))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(keys) => {
            CstInputValue::Object(keys.iter().map(|(key, item)| (key.clone(), input(item))).collect())
        }
    }
}

/// Its other keys are the user's to tune.
fn starts_land(server: &Value) -> bool {
    server["command"].as_str().is_some_and(|command| command.ends_with("land"))
        && server["args"].as_array().and_then(|args| args.last()).is_some_and(|last| last == "mcp")
}

fn is_our_hook(hook: &Value) -> bool {
    let command = hook["command"].as_str().or(hook["bash"].as_str());
    let words: Vec<&str> = command.unwrap_or_default().split_whitespace().collect();
    words.windows(2).any(|pair| pair[0].rsplit('/').next() == Some("land") && pair[1] == "hook")
}

fn is_same_hook(group: &Value, ours: &Value) -> bool {
    group["matcher"] == ours["matcher"] && group["hooks"].as_array().is_some_and(|hooks| hooks.iter().any(is_our_hook))
}

fn value_of(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

/// land's hooks in an event's list, or in the groups of that list.
fn our_hooks(list: &CstArray) -> Vec<CstNode> {
    let within = |element: CstNode| match element.as_object().and_then(|group| group.array_value("hooks")) {
        Some(hooks) => hooks.elements(),
        None => vec![element],
    };
    list.elements().into_iter().flat_map(within).filter(|hook| is_our_hook(&value_of(hook))).collect()
}

fn is_worktrees_folder(folder: &Value) -> bool {
    let name = folder.as_str().and_then(|folder| folder.strip_prefix("../"));
    name.is_some_and(|name| name.ends_with(".worktrees") && !name.contains('/'))
}

/// Earlier releases wrote the command without its `|| true`. One that the user has changed stays.
fn renew_commands(list: &CstArray, wanted: &Value) {
    let Some(command) = wanted["hooks"][0]["command"].as_str() else { return };
    for found in our_hooks(list).iter().filter_map(|hook| hook.as_object()?.get("command")) {
        if command.strip_suffix(" || true").is_some_and(|old| found.to_serde_value() == Some(old.into())) {
            found.set_value(command.into());
        }
    }
}

/// Whether the text has every part that is no extra, in this release's form or an earlier one's.
pub fn has_essentials(text: &str, parts: &[Part]) -> bool {
    insert(text, parts.iter().filter(|part| !part.is_extra), false, false).is_ok_and(|new| new == text)
}

/// A client takes the last of two equal keys, and we would edit the first.
fn check_once(object: &CstObject, key: &str) -> Result<(), String> {
    let uses = object.properties().iter().filter(|found| found.decoded_name().as_deref() == Some(key)).count();
    if uses > 1 { Err(format!("it has the key `{key}` twice")) } else { Ok(()) }
}

pub fn add(text: &str, parts: &[Part], force: bool) -> Edited {
    insert(text, parts.iter(), force, true)
}

fn insert<'a>(text: &str, parts: impl Iterator<Item = &'a Part>, force: bool, renew: bool) -> Edited {
    let (root, top) = parse(text)?;
    for Part { kind, keys, value, .. } in parts.filter(|part| part.value != "") {
        let Some((key, above)) = keys.split_last() else { continue };
        let object = above.iter().try_fold(top.clone(), |object, key| {
            check_once(&object, key)?;
            let inner = if force { Some(object.object_value_or_set(key)) } else { object.object_value_or_create(key) };
            inner.ok_or(format!("`{key}` is not an object"))
        })?;
        check_once(&object, key)?;
        let list = || {
            let list = if force { Some(object.array_value_or_set(key)) } else { object.array_value_or_create(key) };
            list.ok_or(format!("`{key}` is not a list"))
        };
        match (kind, object.get(key)) {
            (Kind::Server | Kind::Required | Kind::InServer, None) => drop(object.append(key, input(value))),
            (Kind::Server, Some(found)) if !found.to_serde_value().is_some_and(|server| starts_land(&server)) => {
                force.then(|| found.set_value(input(value))).ok_or(CHANGED)?;
            }
            (Kind::Permission | Kind::WorktreesFolder, _)
                if !list()?.elements().iter().any(|found| value_of(found) == *value) =>
            {
                list()?.ensure_multiline();
                list()?.append(input(value));
            }
            (Kind::Hook, _) if our_hooks(&list()?).is_empty() => drop(list()?.append(input(value))),
            (Kind::Hook, _) if renew => renew_commands(&list()?, value),
            (Kind::SecondHook, _) if !list()?.elements().iter().any(|found| is_same_hook(&value_of(found), value)) => {
                list()?.append(input(value));
            }
            _ => {}
        }
    }
    Ok(root.to_string())
}

pub fn remove(text: &str, parts: &[Part], force: bool) -> Edited {
    let (root, top) = parse(text)?;
    let before = root.to_string();
    for part in parts {
        remove_part(&top, &part.keys, part, force)?;
    }
    let after = root.to_string();
    let left = top.to_serde_value().unwrap_or_default();
    let is_scaffolding = |text: &str| {
        let required: Vec<&Part> = parts.iter().filter(|part| part.kind == Kind::Required).collect();
        !text.contains('/') && holds_only(&left, &mut Vec::new(), &required)
    };
    Ok(match after {
        _ if after == before => text.into(),
        _ if is_scaffolding(&after) => String::new(),
        _ => after,
    })
}

fn holds_only<'a>(value: &'a Value, keys: &mut Vec<&'a str>, required: &[&Part]) -> bool {
    let Some(object) = value.as_object() else {
        return required.iter().any(|part| part.keys == *keys && part.value == *value);
    };
    object.iter().all(|(key, inner)| {
        keys.push(key);
        let holds = holds_only(inner, keys, required);
        keys.pop();
        holds
    })
}

/// Takes along whatever it leaves empty.
fn remove_part(object: &CstObject, keys: &[String], part: &Part, force: bool) -> Result<(), String> {
    let Some((found, below)) = keys.split_first().and_then(|(key, below)| Some((object.get(key)?, below))) else {
        return Ok(());
    };
    let before = found.to_string();
    match (part.kind, found.object_value(), found.array_value()) {
        (_, Some(inner), _) if !below.is_empty() => remove_part(&inner, below, part, force)?,
        _ if !below.is_empty() => {}
        (Kind::Server, ..) if force || found.to_serde_value().is_some_and(|server| starts_land(&server)) => {
            found.remove();
            return Ok(());
        }
        (Kind::Server, ..) => return Err(CHANGED.into()),
        (Kind::Permission, _, Some(list)) => {
            list.elements().into_iter().filter(|element| value_of(element) == part.value).for_each(CstNode::remove);
        }
        (Kind::WorktreesFolder, _, Some(list)) => {
            list.elements().into_iter().filter(|it| is_worktrees_folder(&value_of(it))).for_each(CstNode::remove);
        }
        (Kind::Hook, _, Some(list)) => {
            let is_all_ours = |group: &CstNode| {
                value_of(group)["hooks"]
                    .as_array()
                    .is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(is_our_hook))
            };
            list.elements().into_iter().filter(is_all_ours).for_each(CstNode::remove);
            our_hooks(&list).into_iter().for_each(CstNode::remove);
        }
        _ => {}
    }
    let is_empty = |value: CstNode| value.to_string().chars().all(|c| c.is_whitespace() || "[]{}".contains(c));
    if found.to_string() != before && found.value().is_some_and(is_empty) {
        found.remove();
    }
    Ok(())
}
