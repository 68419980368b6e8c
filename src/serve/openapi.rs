//! The OpenAPI 3.1 description, drawn from the types of the requests and replies.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::api::AGENT_HEADER;
use super::guard::GUARDED;

#[derive(Clone, Copy)]
pub(super) struct Endpoint {
    pub id: &'static str,
    pub path: &'static str,
    pub summary: &'static str,
}

pub(super) struct Description {
    paths: Map<String, Value>,
    replies: SchemaGenerator,
}

impl Default for Description {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let replies =
            settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
        Self { paths: Map::new(), replies }
    }
}

impl Description {
    pub(super) fn add_get<Q: JsonSchema, R: JsonSchema>(&mut self, endpoint: Endpoint) {
        let reply = self.json_reply::<R>();
        self.add(endpoint, "get", query_parameters::<Q>(), reply);
    }

    pub(super) fn add_post<B: JsonSchema, R: JsonSchema>(&mut self, endpoint: Endpoint) {
        let (reply, schema) = (self.json_reply::<R>(), request_schema::<B>());
        let body =
            json!({"required": schema["required"].is_array(), "content": {"application/json": {"schema": schema}}});
        self.add(endpoint, "post", Vec::new(), reply)["requestBody"] = body;
    }

    /// Server-sent events whose data is an `E`.
    pub(super) fn add_stream<Q: JsonSchema, E: JsonSchema>(&mut self, endpoint: Endpoint) {
        let mut parameters = query_parameters::<Q>();
        let (about, schema) = ("Takes the place of `after`", json!({"type": "integer", "minimum": 0}));
        parameters.push(json!({"name": "Last-Event-ID", "in": "header", "description": about, "schema": schema}));
        let content = json!({"schema": {"type": "string"}, "x-event-data": self.replies.subschema_for::<E>()});
        self.add(endpoint, "get", parameters, json!({"text/event-stream": content}));
    }

    fn json_reply<R: JsonSchema>(&mut self) -> Value {
        let mut parts = vec![json!({"$ref": "#/components/schemas/Envelope"})];
        parts.extend(Some(self.replies.subschema_for::<R>().to_value()).filter(|fields| fields["type"] != "null"));
        json!({"application/json": {"schema": {"allOf": parts}}})
    }

    fn add(&mut self, endpoint: Endpoint, method: &str, mut parameters: Vec<Value>, content: Value) -> &mut Value {
        let Endpoint { id, path, summary } = endpoint;
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        parameters.extend(
            names.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}})),
        );
        let is_guarded = path.starts_with(GUARDED);
        parameters.extend(is_guarded.then(|| json!({"$ref": "#/components/parameters/Agent"})));
        let failure = json!({"$ref": "#/components/responses/Failure"});
        let operation = &mut self.paths.entry(path).or_insert(json!({}))[method];
        *operation = json!({
            "operationId": id,
            "summary": summary,
            "security": if is_guarded { json!([{"token": []}]) } else { json!([]) },
            "parameters": parameters,
            "responses": {"200": {"description": "Done", "content": content}, "4XX": failure, "5XX": failure},
        });
        operation
    }

    pub(super) fn finish(mut self) -> Value {
        let (mut schemas, text) = (self.replies.take_definitions(true), json!({"type": "string"}));
        let error = json!({
            "type": "object",
            "required": ["code", "message", "hint"],
            "properties": {"code": text, "message": text, "hint": text},
        });
        let properties =
            json!({"ok": {"type": "boolean"}, "error": error, "warnings": {"type": "array", "items": text}});
        schemas.insert("Envelope".into(), json!({"type": "object", "required": ["ok"], "properties": properties}));
        let failure = json!({"allOf": [{"$ref": "#/components/schemas/Envelope"}], "required": ["error"]});
        json!({
            "openapi": "3.1.0",
            "info": {"title": "land", "description": env!("CARGO_PKG_DESCRIPTION"), "version": env!("CARGO_PKG_VERSION")},
            "paths": self.paths,
            "components": {
                "schemas": schemas,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "parameters": {
                    "Agent": {"name": AGENT_HEADER, "in": "header", "description": "Who is asking", "schema": text},
                },
                "responses": {
                    "Failure": {"description": "Refused or failed", "content": {"application/json": {"schema": failure}}},
                },
            },
        })
    }
}

fn request_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn query_parameters<Q: JsonSchema>() -> Vec<Value> {
    let schema = request_schema::<Q>();
    let parameter = |(name, field): (&String, &Value)| {
        let mut field = field.clone();
        // A query has no null: an optional value is left out.
        if let Some(only) = field["type"].get(0).cloned() {
            field["type"] = only;
        }
        let about = field.as_object_mut().and_then(|field| field.remove("description")).unwrap_or(json!(""));
        json!({"name": name, "in": "query", "description": about, "schema": field})
    };
    schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
}
