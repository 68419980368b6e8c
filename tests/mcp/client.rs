//! The least that an MCP client is: JSON-RPC, one message a line.

use std::io::{PipeWriter, Write};

use serde_json::{Value, json};

use crate::support::{Background, Finished, Place, wait_for};

pub struct Client {
    pub server: Background,
    input: PipeWriter,
    last_id: i64,
}

impl Client {
    /// A server that has not been greeted.
    pub fn start(place: &Place) -> Self {
        let (reader, input) = std::io::pipe().unwrap();
        Self { server: Background::start_with(&mut place.command("land", ["mcp"]), reader.into()), input, last_id: 0 }
    }

    pub fn connect(place: &Place) -> Self {
        let mut client = Self::start(place);
        let info = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        assert_eq!(client.request("initialize", hello)["result"]["serverInfo"]["name"], "land");
        client.notify("notifications/initialized", json!({}));
        client
    }

    pub fn write_line(&mut self, line: &str) {
        writeln!(self.input, "{line}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Gives the request's id.
    pub fn send(&mut self, method: &str, params: Value) -> i64 {
        self.last_id += 1;
        self.write_line(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    /// Waits for a message. Anything on stdout that is not one fails the test.
    #[track_caller]
    pub fn receive(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        wait_for("the server has answered", || {
            let output = self.server.stdout();
            let lines = output.split_inclusive('\n').filter(|line| line.ends_with('\n'));
            lines.map(|line| serde_json::from_str(line).unwrap()).find(&is_wanted)
        })
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.receive(|message| message["id"] == id)
    }

    /// The structured reply of a call that is no error, though it may be a refusal.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.reply(tool, arguments, false)
    }

    /// The code of a call that is an error.
    #[track_caller]
    pub fn error_of(&mut self, tool: &str, arguments: Value) -> Value {
        self.reply(tool, arguments, true)["error"]["code"].take()
    }

    #[track_caller]
    fn reply(&mut self, tool: &str, arguments: Value, is_error: bool) -> Value {
        let mut result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take();
        assert_eq!(result["isError"], is_error, "{result}");
        let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(text, result["structuredContent"].take());
        text
    }

    pub fn hang_up(self) -> Finished {
        drop(self.input);
        self.server.finish()
    }
}
