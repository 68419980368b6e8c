//! JSON schemas from the tools' types, in the plain subset that every client and model accepts.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// A tool's arguments, and the `worktree` that all of them take.
pub fn input<T: JsonSchema>() -> JsonObject {
    let optional_is_not_nullable = |schema: &mut Schema| {
        if let Some([kind, _null]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
            schema.insert("type".into(), kind.clone());
        }
        schema.remove("default");
    };
    let mut schema =
        generate::<T>(SchemaSettings::default().with_transform(RecursiveTransform(optional_is_not_nullable)));
    let description = "Absolute path of the worktree that you work in, which says who you are. Give it unless that \
                       is where your client started. Relative paths in other arguments start here.";
    schema["properties"]["worktree"] = json!({"type": "string", "description": description});
    schema
}

/// A reply's fields, any of which an error may lack, beside those that every result has.
pub fn output<R: JsonSchema>() -> JsonObject {
    let mut schema = generate::<R>(SchemaSettings::default().for_serialize());
    let texts = |names: [&str; 3]| Value::from_iter(names.map(|name| (name, json!({"type": "string"}))));
    let properties = &mut schema["properties"];
    properties["ok"] = json!({"type": "boolean"});
    properties["error"] = json!({"type": "object", "properties": texts(["code", "message", "hint"])});
    properties["warnings"] = json!({"type": "array", "items": {"type": "string"}});
    properties["truncated"] = json!({"type": "boolean", "description": "Lists or texts were cut to keep this short."});
    properties["notices"] = json!({"type": "array", "items": {"type": "object"}});
    schema.insert("required".into(), json!(["ok", "notices"]));
    schema
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    // Validators complain of formats such as `uint32`.
    let settings = settings.with_transform(RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format"))));
    let mut schema = std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object());
    schema.retain(|key, _| key != "title" && key != "description");
    schema.entry("properties").or_insert(json!({}));
    schema
}
