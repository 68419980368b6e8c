//! A `land serve` on a free port, and a client that sends exactly what a test says.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

use crate::support::{Background, TestRepo, wait_until};

pub struct Server {
    pub process: Background,
    /// `127.0.0.1:PORT`
    pub address: String,
    pub token: String,
    pub token_file: String,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Server {
    pub fn start(repo: &TestRepo) -> Self {
        let process = repo.spawn(["serve", "--json", "--port", "0"]);
        wait_until("the server has said where it is", || process.stdout().ends_with('\n'));
        let hello: Value = serde_json::from_str(&process.stdout()).unwrap();
        let address = hello["url"].as_str().unwrap().strip_prefix("http://").unwrap().to_owned();
        let token_file = hello["token_file"].as_str().unwrap().to_owned();
        Self { process, address, token: std::fs::read_to_string(&token_file).unwrap(), token_file }
    }

    /// With the right `Host` and token, unless `headers` has its own. HTTP/1.0 spares the client from chunks.
    pub fn send(&self, request: &str, headers: &[(&str, &str)], body: &[u8]) -> BufReader<TcpStream> {
        let (bearer, length) = (format!("Bearer {}", self.token), body.len().to_string());
        let mut all = vec![("Host", &*self.address), ("Authorization", &bearer), ("Content-Length", &length)];
        all.retain(|(usual, _)| headers.iter().all(|(name, _)| name != usual));
        all.extend(headers.iter().filter(|(_, value)| !value.is_empty()));
        let head: String = all.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut connection = TcpStream::connect(&self.address).unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        connection.write_all(&[format!("{request} HTTP/1.0\r\n{head}\r\n").as_bytes(), body].concat()).unwrap();
        BufReader::new(connection)
    }

    pub fn ask(&self, request: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Response {
        let mut text = String::new();
        self.send(request, headers, body.as_ref()).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Response { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head: head.into(), body: body.into() }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ask(&format!("GET {path}"), &[], "").json(200)
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.ask(&format!("POST {path}"), &[], body.to_string()).json(200)
    }

    /// Returns once the server has taken the stream's starting point.
    pub fn stream(&self, query: &str, headers: &[(&str, &str)]) -> impl Iterator<Item = Value> + use<> {
        let mut lines = self.send(&format!("GET /v1/events/stream{query}"), headers, b"").lines().map(Result::unwrap);
        assert!(lines.next().unwrap().contains("200"));
        lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
    }
}

impl Response {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn fails_with(&self, status: u16, code: &str) -> Value {
        let reply = self.json(status);
        assert_eq!((&reply["ok"], &reply["error"]["code"]), (&false.into(), &code.into()), "{reply}");
        assert!(
            ["message", "hint"].iter().all(|field| reply["error"][field].as_str().is_some_and(|text| !text.is_empty()))
        );
        reply
    }
}
