//! land's server in Codex's `config.toml`.

use toml_edit::{Array, DocumentMut, Item};

use super::Edited;

const SERVERS: &str = "mcp_servers";
const TABLE: &str = r#"[mcp_servers.land]
command = "land"
args = ["mcp"]
env_vars = ["LAND_AGENT", "LAND_CACHE_DIR"]
tool_timeout_sec = 600
default_tools_approval_mode = "approve"
"#;
const OWN_VARIABLES: &str = r#"["LAND_AGENT", "LAND_CACHE_DIR"]"#;
const CHANGED: &str = "it has an MCP server `land` that is not the one that land writes";

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let line = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default().matches('\n').count() + 1;
        format!("it is not valid TOML: {} on line {line}", cause.message())
    })
}

fn server(document: &DocumentMut) -> Option<&Item> {
    document.get(SERVERS)?.get("land")
}

/// Its other keys are the user's to tune.
fn starts_land(server: &Item) -> bool {
    let last_argument = server.get("args").and_then(Item::as_array).and_then(|args| args.iter().last()?.as_str());
    server.get("command").and_then(Item::as_str).is_some_and(|command| command.ends_with("land"))
        && last_argument == Some("mcp")
}

/// Whether it has land's server, whatever variables that gets.
pub fn has_server(text: &str) -> bool {
    parse(text).is_ok_and(|document| server(&document).is_some_and(starts_land))
}

/// Adds the server, and has Codex pass these variables on to it.
pub fn add(text: &str, variables: &[String], force: bool) -> Edited {
    let text = add_server(text, force)?;
    let mut document = parse(&text)?;
    let server = document.get_mut(SERVERS).and_then(|servers| servers.get_mut("land")?.as_table_like_mut());
    let names = server.ok_or(CHANGED)?.entry("env_vars").or_insert(toml_edit::value(Array::new()));
    let names = names.as_array_mut().ok_or("`env_vars` is not a list")?;
    let lacking = Vec::from_iter(variables.iter().filter(|name| !names.iter().any(|it| it.as_str() == Some(name))));
    if lacking.is_empty() {
        return Ok(text);
    }
    names.extend(lacking);
    Ok(document.to_string())
}

fn add_server(text: &str, force: bool) -> Edited {
    let mut document = parse(text)?;
    match server(&document) {
        Some(found) if starts_land(found) => return Ok(text.into()),
        Some(_) if !force => return Err(CHANGED.into()),
        _ => {}
    }
    // Appending leaves every other byte as it is, and works unless the servers are an inline table.
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let appended = format!("{text}{gap}{TABLE}");
    if parse(&appended).is_ok_and(|document| server(&document).is_some()) {
        return Ok(appended);
    }
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut).ok_or("`mcp_servers` is not a table")?;
    let ours = server(&parse(TABLE)?).cloned().and_then(|table| table.into_value().ok());
    servers.insert("land", ours.map_or(Item::None, Item::Value));
    Ok(document.to_string())
}

pub fn remove(text: &str, force: bool) -> Edited {
    let mut document = parse(text)?;
    match server(&document) {
        None => return Ok(text.into()),
        Some(found) if !starts_land(found) && !force => return Err(CHANGED.into()),
        Some(_) => {}
    }
    // The table as land wrote it, with whatever variables the policy named then.
    let variables = server(&document).and_then(|found| found.get("env_vars")).map(ToString::to_string);
    let table = TABLE.replace(OWN_VARIABLES, variables.as_deref().map_or(OWN_VARIABLES, str::trim));
    if let Some((before, after)) = text.split_once(&table) {
        let before = before.strip_suffix('\n').filter(|rest| rest.ends_with('\n')).unwrap_or(before);
        if after.trim().is_empty() || after.trim_start().starts_with('[') && !after.contains("mcp_servers.land") {
            return Ok(format!("{before}{after}"));
        }
    }
    document.get_mut(SERVERS).and_then(Item::as_table_like_mut).and_then(|servers| servers.remove("land"));
    Ok(document.to_string())
}
